"""The layouts of arrays in other programs' HDF5 files."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skelaug as sa
from foreign_files import CLOUDS, HANDS, POLICY, RNG, variant
from hdf5 import contents


def test_modelnet_arrays_keep_their_layout(augment, tmp_path):
    def prepare(file):
        file.create_dataset(
            "data", data=CLOUDS, chunks=(3, 16, 1), compression="gzip", compression_opts=7, shuffle=True
        )
        file.create_dataset("meta/name", data=[f"né{row}" for row in range(10)], dtype=h5py.string_dtype())
        file.attrs["source"], file["data"].attrs["scale"], file["meta"].attrs["n"] = "lab", np.float32(2), [1, 2]
        file["alias"] = h5py.SoftLink("/data")

    arrays = {"label": np.arange(10, dtype="u1")[:, None], "classes": [b"a", b"b"], "version": 3}
    result = augment(arrays, prepare=prepare, points="data", dims="NC", axes="RUF")
    assert_array_equal(result["data"][:10], CLOUDS)
    assert_array_equal(result["data"][27], variant(sa.Cloud(CLOUDS[7], axes="RUF"), 2, 7).points)
    assert_array_equal(result["label"], np.tile(arrays["label"], (3, 1)), strict=True)
    assert (result["meta/name"][13].decode(), len(result["classes"]), result["version"]) == ("né3", 2, 3)
    assert (result["@source"], result["data@scale"].dtype, result["meta@n"].tolist()) == ("lab", "f4", [1, 2])
    with h5py.File(tmp_path / "out.h5") as file:
        data = file["alias"]
        assert (data.compression, data.compression_opts, data.shuffle, data.chunks) == ("gzip", 7, True, (3, 16, 1))


def test_channels_follow_their_points_in_any_order_of_axes(augment):
    arrays = {
        "xyz": CLOUDS.transpose(0, 2, 1),
        "normal": CLOUDS.transpose(0, 2, 1) / 2,
        "pid": np.tile(np.arange(64), (10, 1)),
    }
    policy, channels = sa.Compose([sa.Rotate(90), sa.PointDropout(0.5)]), {"normal": "normal", "pid": "label"}
    result = augment(arrays, policy, points="xyz", dims="CN", channels=channels)
    moved = variant(sa.Cloud(CLOUDS[2], channels={"normal": CLOUDS[2] / 2}), 1, 2, policy)
    assert len(set(result["pid"][12])) == moved.visible.sum() < 64
    assert_array_equal(result["xyz"][12].T, moved.points[result["pid"][12]])
    assert_array_equal(result["normal"][12].T, moved.channels["normal"][result["pid"][12]])


def test_columns_after_the_coordinates_are_channels(augment):
    wide = np.concatenate([CLOUDS, CLOUDS / 2, CLOUDS[..., :1]], axis=2)
    result = augment(
        {"data": wide}, sa.Rotate((90, 90)), points="data", dims="NC", channels={"3-5": "normal", "6": "score"}
    )
    assert_allclose(result["data"][10:20, :, 3:], wide[..., [4, 3, 5, 6]] * (1, -1, 1, 1), atol=1e-6)


def test_rows_of_variable_length_are_repeated(augment):
    def prepare(file):
        tags = file.create_dataset("tags", (10,), h5py.vlen_dtype("i4"))
        for row in range(10):
            tags[row] = [row, row]

    assert augment({"data": CLOUDS}, prepare=prepare, points="data", dims="NC")["tags"][23].tolist() == [3, 3]


def test_flat_rows_with_padding_and_integers(augment):
    rows = RNG.integers(1, 500, (10, 8, 63))
    rows[:, 6:] = 0
    result = augment({"x": rows}, "hand", points="x", dims="TF", layout="mediapipe21")["x"]
    assert (result.shape, result.dtype) == ((30, 8, 63), np.float32)
    assert_array_equal(result[:10], rows)
    assert_array_equal(
        result[14].reshape(8, 21, 3),
        variant(sa.Skeleton(rows[4].reshape(8, 21, 3), "mediapipe21"), 1, 4, sa.preset("hand")).points,
    )
    assert not result[:, 6:].any()


def test_held_out_rows_and_arrays_are_left_alone(augment):
    result = augment(
        {"data": CLOUDS, "split": [b"train"] * 7 + [b"Test"] * 3, "x_test": CLOUDS[:9]}, points="data", dims="NC"
    )
    assert (len(result["data"]), result["split"].tolist().count(b"Test"), len(result["x_test"])) == (24, 3, 9)


@pytest.mark.parametrize("labels", [np.arange(10) % 3, np.eye(3)[np.arange(10) % 3]], ids=["numbers", "one-hot"])
def test_a_mirror_exchanges_labels(augment, labels):
    result = augment({"data": CLOUDS, "y": labels}, sa.Mirror(labels=[(0, 1)]), points="data", dims="NC", labels="y")[
        "y"
    ]
    assert_array_equal(result[10:13], labels[[1, 0, 2]], strict=True)


def test_one_group_for_each_sample(augment, tmp_path):
    def prepare(file):
        for name, cloud in zip(("train/wave", "train/clap", "test/bow"), CLOUDS, strict=False):
            group = file.create_group(name)
            group.create_dataset("points", data=cloud[: len(name) * 4].reshape(4, -1, 3), compression="lzf")
            group["subject"], group.attrs["label"] = len(name), np.int16(0)

    policy = sa.Compose([POLICY, sa.Mirror(labels=[(0, 1)])])
    result = augment({}, policy, prepare, points="points", dims="TNC", labels="label")
    assert_array_equal(
        result["train/clap_aug2/points"], variant(sa.Cloud(result["train/clap/points"]), 2, "train/clap", policy).points
    )
    assert (result["train/clap_aug2/subject"], result["train/clap_aug2@label"], result["train/clap@label"]) == (
        10,
        1,
        0,
    )
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file["train"]) == ["clap", "wave", "clap_aug1", "wave_aug1", "clap_aug2", "wave_aug2"]
        assert (list(file["test"]), file["train/wave_aug1/points"].compression) == (["bow"], "lzf")


@pytest.mark.parametrize(("name", "points"), [("{}/xyz", "xyz"), ("clips/sample_{:03}", "clips/*")])
def test_numbered_samples_are_numbered_on(augment, name, points):
    result = augment({name.format(row): cloud for row, cloud in enumerate(CLOUDS)}, points=points, dims="NC")
    assert set(result) == {name.format(row) for row in range(30)}


def test_new_names_make_no_false_identities(augment):
    result = augment(dict(zip(["train/0", "train/1", "test/2"], CLOUDS, strict=False)), points="*/*", dims="NC")
    assert set(result) == {"test/2", *(f"train/{number}" for number in (0, 1, 3, 4, 5, 6))}
    assert "subject01_aug1/xyz" in augment({"subject01/xyz": CLOUDS[0]}, points="xyz", dims="NC")


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({}, {"points": None}, r"--points; it has data \(10, 64, 3\)"),
        ({}, {"points": "cloud"}, "--points cloud names none"),
        ({}, {"dims": None}, "--dims"),
        ({}, {"dims": "TNC"}, "--dims TNC does not fit"),
        ({}, {"dims": "CN"}, "64 columns"),
        ({"normal": CLOUDS}, {}, "--channel normal:KIND"),
        ({"seg": CLOUDS[..., 0]}, {}, "--channel seg:KIND"),
        ({"seg": CLOUDS[..., 0]}, {"channels": {"seg": "part"}}, "unknown kind 'part'"),
        ({}, {"channels": {"pid": "label"}}, "pid is not an array"),
        ({"split": np.zeros(10)}, {}, "split"),
        ({"valid": CLOUDS[..., 0] > 0}, {}, "--channel valid:keep"),
        ({"test_subjects": [1, 2]}, {}, "--role test_subjects=ignore"),
        ({}, {"prepare": lambda file: file.attrs.create("test_subjects", [1, 2])}, "held out"),
        ({"valid": np.ones(10, bool)}, {}, "--role valid=val"),
        ({"test/idx": [1, 2]}, {}, "--role test/idx=test"),
        ({"a/x": CLOUDS[0], "test_names": [b"a"]}, {"points": "x"}, "held out"),
        ({}, {"roles": {"lable": "label"}}, "lable is not an array"),
        ({"unseen": CLOUDS[:4]}, {"policy": sa.Normalize()}, "Normalize would not reach it"),
        ({"label": h5py.ExternalLink("other.h5", "/label")}, {}, "link into other.h5"),
        (
            {"clips/a": CLOUDS[0], "clips/b": CLOUDS[1], "labels": [0, 1]},
            {"points": "clips/*"},
            "--channel labels:keep",
        ),
        ({"clips/a": CLOUDS[0], "labels/a": 0}, {"points": "clips/*"}, "--channel labels:keep"),
        ({}, {"prepare": lambda file: file.attrs.create("split", "test")}, "no rows in split train"),
        (
            {"TestSet/a/xyz": CLOUDS[0], "b/xyz": CLOUDS[0], "b/split": [b"val"]},
            {"points": "xyz"},
            "no samples in split",
        ),
        ({"normal": CLOUDS.reshape(10, -1)}, {}, "--channel normal:KIND"),
        ({}, {"channels": {"maen": "keep"}}, "maen is not an array"),
        ({}, {"policy": sa.Mirror()}, "--labels"),
        ({}, {"policy": sa.SamplePoints(8, p=0.5)}, "another shape"),
        ({}, {"prepare": lambda file: file.create_dataset("huge", (10**7, 10**6), "f4", chunks=(1, 9))}, "declares"),
    ],
)
def test_what_would_need_a_guess_is_refused_with_its_flag(augment, tmp_path, arrays, options, message):
    with pytest.raises(sa.InputError, match=rf"in\.h5: .*{message}"):
        augment({"data": CLOUDS} | arrays, **{"points": "data", "dims": "NC"} | options)
    assert list(tmp_path.iterdir()) == [tmp_path / "in.h5"]


@pytest.mark.parametrize("dims", ["TJC", "TF"])
def test_columns_keep_scores_out_of_the_geometry(augment, dims):
    joints = np.concatenate([HANDS[..., :2], RNG.random((10, 6, 21, 1), "f4")], axis=3)
    rows = joints.reshape(10, 6, -1) if dims == "TF" else joints
    result = augment({"x": rows}, sa.Rotate((90, 90)), points="x", dims=dims, columns="x,y,score")["x"]
    turned = result[13].reshape(6, 21, 3)
    assert_array_equal(turned[..., 2], joints[3, ..., 2])
    assert_allclose(turned[..., :2], sa.Rotate((90, 90))(joints[3, ..., :2]), atol=1e-5)


def test_damage_is_found_by_verify_and_by_plain_h5py(augment, tmp_path):
    augment(
        {}, prepare=lambda file: file.create_dataset("data", data=CLOUDS, chunks=(2, 64, 3)), points="data", dims="NC"
    )
    assert sa.verify(tmp_path / "out.h5") == []
    raw = bytearray((tmp_path / "out.h5").read_bytes())
    raw[raw.index(CLOUDS[4].tobytes()) + 9] ^= 1
    (tmp_path / "out.h5").write_bytes(raw)
    assert sa.verify(tmp_path / "out.h5") == ["row 4 of /data", "row 5 of /data"]
    with h5py.File(tmp_path / "out.h5") as file, pytest.raises(OSError, match="read"):
        file["data"][4]


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("clouds/our_data.h5", {"points": "data", "dims": "NC", "axes": "RUF"}),
        (
            "mediapipe/gesture_dataset_seq.h5",
            {"points": "sequences", "dims": "TF", "layout": "mediapipe21", "missing": "nan"},
        ),
    ],
)
def test_real_files(real_data, tmp_path, name, description):
    sa.augment(real_data / "samples" / name, tmp_path / "out.h5", POLICY, **description)
    before, after = contents(real_data / "samples" / name), contents(tmp_path / "out.h5")
    original, result = before.pop(description["points"]), after.pop(description["points"])
    assert_array_equal(result[: len(original)], original)
    assert len(np.unique(result, axis=0)) == len(np.unique(original, axis=0)) + 3 * len(original)
    for name, values in before.items():
        assert_array_equal(after[name], values if "@" in name else np.concatenate([values] * 4))
    if description["dims"] == "NC":
        assert_array_equal(result.any(axis=-1), np.tile(original.any(axis=-1), (4, 1)))
