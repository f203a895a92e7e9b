import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import skelaug as sa
from hdf5 import contents
from skelaug.data.store.foreign.marks import read_marks

RNG, POLICY = np.random.default_rng(0), sa.preset("augmentgest")
CLOUDS = RNG.normal(size=(10, 64, 3)).astype("f4")


@pytest.fixture
def augment(tmp_path):
    def run(arrays, policy=POLICY, prepare=lambda file: None, **description):
        with h5py.File(tmp_path / "in.h5", "w") as file:
            file.update(arrays)
            prepare(file)
        before = (tmp_path / "in.h5").read_bytes()
        try:
            sa.augment(tmp_path / "in.h5", tmp_path / "out.h5", policy, copies=2, overwrite=True, **description)
        finally:
            assert (tmp_path / "in.h5").read_bytes() == before
        return {name: values for name, values in contents(tmp_path / "out.h5").items() if "@skelaug_" not in name}

    return run


def variant(clip, copy, name, policy=POLICY):
    return policy(clip, seed=(0, copy, sa.id_key(name)))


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


def augment_again(tmp_path, policy=POLICY, **description):
    sa.augment(tmp_path / "out.h5", tmp_path / "again.h5", policy, copies=1, **description)
    return contents(tmp_path / "again.h5")


HANDS = RNG.normal(size=(10, 6, 21, 3)).astype("f4")
FILES = {
    "arrays": ({"x": HANDS, "y": np.arange(10) % 2}, "x"),
    "groups": ({f"take {row}/x": clip for row, clip in enumerate(HANDS)}, "x"),
    "numbered groups": ({f"{row}/x": clip for row, clip in enumerate(HANDS)}, "x"),
    "bare arrays": ({f"clips/{row}": clip for row, clip in enumerate(HANDS)}, "clips/*"),
}


def source_of(sample):
    return np.abs(HANDS - sample.skeleton.points).max(axis=(1, 2, 3)).argmin()


@pytest.mark.parametrize(("arrays", "points"), FILES.values(), ids=FILES)
def test_variants_stay_with_their_sources_when_opened_split_and_augmented_again(augment, tmp_path, arrays, points):
    shift = sa.Translate(1e-4)
    augment(arrays, shift, points=points, dims="TJC")
    augment_again(tmp_path, shift, points=points, dims="TJC")
    data = sa.open(tmp_path / "again.h5", layout="mediapipe21", axes="RDF")
    source = list(map(source_of, data))
    assert sorted(zip(source, data.variants, strict=True)) == [(row, n) for row in range(10) for n in range(4)]
    assert len(set(zip(source, data.ids, strict=True))) == len(set(data.ids)) == 10
    assert [record["first_variant"] for record in data.history] == [1, 3]
    with pytest.warns(UserWarning, match="left out 12 variants"):
        data = sa.open(tmp_path / "again.h5", layout="mediapipe21", axes="RDF", test_fraction=0.4)
    train, test = ({source_of(data[row]) for row in data.indices(split)} for split in ("train", "test"))
    assert (len(train), len(test), train & test) == (6, 4, set())


def test_augmenting_twice_equals_augmenting_once_with_all_copies(augment, tmp_path):
    augment({"x": HANDS}, points="x", dims="TJC")
    twice = augment_again(tmp_path, points="x", dims="TJC")
    sa.augment(tmp_path / "in.h5", tmp_path / "direct.h5", POLICY, copies=3, points="x", dims="TJC")
    assert_array_equal(twice["x"], contents(tmp_path / "direct.h5")["x"])
    assert twice["x@skelaug_rows"][[3, 13, 39]].tolist() == [[3, 0], [3, 1], [9, 3]]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=2, max_size=40), st.lists(st.integers(1, 3), min_size=1, max_size=2), st.data())
def test_every_row_is_marked_with_the_source_that_it_repeats(tmp_path_factory, held, rounds, data):
    folder, held, parts = tmp_path_factory.mktemp("rounds"), np.array([False, *held]), data.draw(st.integers(1, 3))
    with h5py.File(folder / "0.h5", "w") as file:
        file.create_dataset("x", data=RNG.normal(size=(len(held), 5, 3)), chunks=(data.draw(st.integers(1, 3)), 5, 3))
        file["row"], file["is_test"] = np.arange(len(held)), held
    for done, copies in enumerate(rounds):
        for part in range(parts):
            files = folder / f"{done}.h5", folder / f"{done + 1}.h5"
            sa.augment(*files, sa.Center(), copies, points="x", dims="NC", shard=(part, parts))
    result = contents(folder / f"{len(rounds)}.h5")
    sources, variants = result["x@skelaug_rows"].T
    assert_array_equal(sources, result["row"])
    assert_array_equal(np.bincount(sources), np.where(held, 1, 1 + sum(rounds)))
    assert len(set(zip(sources, variants, strict=True))) == len(sources)
    assert_allclose(result["x"], result["x"][sources], atol=1e-9)


def test_the_marks_of_many_rows_fit_and_notice_lost_rows(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("x", data=np.ones((9000, 2, 3), "f4"), maxshape=(None, 2, 3))
        file["is_test"] = np.arange(9000) > 1
    sa.augment(tmp_path / "in.h5", tmp_path / "out.h5", POLICY, copies=1, points="x", dims="NC")
    assert read_marks(tmp_path / "out.h5").stacks["x"][-3:].tolist() == [[8999, 0], [0, 1], [1, 1]]
    with h5py.File(tmp_path / "out.h5", "r+") as file:
        file["x"].resize(50, axis=0)
    with pytest.raises(sa.InputError, match="lost rows"):
        read_marks(tmp_path / "out.h5")


def test_variants_of_the_first_release_are_known_by_their_names(augment):
    result = augment({"wave/x": CLOUDS[0], "wave_aug1/x": CLOUDS[1]}, points="x", dims="NC")
    assert set(result) == {"wave/x", "wave_aug1/x", "wave_aug2/x", "wave_aug3/x"}


HELD = np.arange(10) >= 7
WORDS = np.where(HELD, "Test", "train").astype("S")


@pytest.mark.parametrize(
    "marker",
    [{name: WORDS} for name in ("set", "subset", "partition", "meta/usage")]
    + [{"is_test": HELD}, {"train_mask": ~HELD}, {"test_idx": [7, 8, 9]}]
    + [{"records": np.array(list(zip(range(10), WORDS, strict=True)), [("id", "i4"), ("split", "S5")])}],
    ids=lambda marker: min(marker),
)
def test_a_split_is_honoured_under_any_name(augment, marker):
    result = augment({"data": CLOUDS, "row": np.arange(10)} | marker, points="data", dims="NC")
    assert result["row"][10:].tolist() == [*range(7)] * 2


def test_lists_of_rows_gain_their_variants(augment):
    lists = {"train_idx": np.array([0, 1, 2, 3, 4, 5, 9], "u1"), "test_idx": [6, 7, 8]}
    result = augment({"data": CLOUDS} | lists, points="data", dims="NC")
    assert result["train_idx"].tolist() == [0, 1, 2, 3, 4, 5, 9, *range(10, 24)]
    assert result["test_idx"].tolist() == [6, 7, 8]


def test_a_list_in_an_attribute_gains_its_variants(augment):
    result = augment({"x": CLOUDS}, prepare=lambda file: file.attrs.create("train_idx", [4]), points="x", dims="NC")
    assert (result["@train_idx"].tolist(), len(result["x"])) == ([4, 10, 11], 12)


@pytest.mark.parametrize("name", ["up_axis", "units", "test_subject"])
def test_an_attribute_that_may_matter_is_noted(augment, name):
    with pytest.warns(UserWarning, match=f"attribute {name} is not used"):
        augment({"x": CLOUDS}, prepare=lambda file: file.attrs.create(name, 2), points="x", dims="NC")


def test_the_nearest_word_on_a_split_counts(augment):
    def prepare(file):
        file.attrs["split"], file["c/x"].attrs["split"] = "train", "val"

    result = augment(dict.fromkeys(("a/x", "test/b/x", "c/x"), CLOUDS[0]), prepare=prepare, points="x", dims="NC")
    assert {name for name in result if "aug" in name} == {"a_aug1/x", "a_aug2/x"}


def test_roles_say_what_no_name_does(augment):
    arrays = {"data": CLOUDS, "unseen": HELD, "fold": np.arange(10), "valid": ~HELD}
    result = augment(arrays, points="data", dims="NC", roles={"unseen": "test", "fold": "ignore", "valid": "ignore"})
    assert len(result["data"]) == len(result["valid"]) == 24


@pytest.mark.parametrize("attributes", [{"subset": "test"}, {"is_test": True}, {"usage": np.bytes_("val")}], ids=min)
def test_a_group_is_held_out_by_any_attribute(augment, attributes):
    arrays = {"a/x": CLOUDS[0], "b/x": CLOUDS[1]}
    result = augment(arrays, prepare=lambda file: file["b"].attrs.update(attributes), points="x", dims="NC")
    assert {name.split("/")[0] for name in result if name.endswith("/x")} == {"a", "b", "a_aug1", "a_aug2"}


PREPARING = sa.Compose([sa.Normalize(), sa.Resample(4), sa.Rotate()])


def assert_prepared(result, clips):
    expected = [sa.preparation(PREPARING)(clip, seed=0) for clip in clips]
    assert_allclose(result, expected, atol=1e-6)
    assert np.shape(result)[1] == 4


@pytest.mark.parametrize(("train", "test"), [("x_train", "x_test"), ("train/x", "test/x"), ("x", "valX")])
def test_preparing_steps_reach_the_arrays_of_all_splits(augment, tmp_path, train, test):
    result = augment({train: HANDS[:5], test: HANDS[5:]}, PREPARING, points=train, dims="TJC")
    assert_prepared(result[train][:5], HANDS[:5])
    assert_prepared(result[test], HANDS[5:])
    assert result[train].shape == (15, 4, 21, 3)
    assert_array_equal(augment_again(tmp_path, PREPARING, points=train, dims="TJC")[train][:15], result[train])


@pytest.mark.parametrize("points", ["*/*", "train/*"])
def test_preparing_steps_reach_held_out_groups(augment, points):
    result = augment({"train/a": HANDS[0], "test/b": HANDS[1, :5]}, PREPARING, points=points, dims="TJC")
    assert set(result) == {"train/a", "train/a_aug1", "train/a_aug2", "test/b"}
    assert_prepared([result["train/a"], result["test/b"]], [HANDS[0], HANDS[1, :5]])


def test_sampled_points_keep_their_channels_in_every_split(augment):
    parts = np.tile(np.arange(64), (5, 1))
    arrays = {"train/x": CLOUDS[:5], "train/part": parts, "test/x": CLOUDS[5:], "test/part": parts}
    result = augment(arrays, sa.SamplePoints(8), points="train/x", dims="NC", channels={"train/part": "label"})
    assert result["test/x"].shape == (5, 8, 3)
    assert_array_equal(result["test/x"][2], CLOUDS[7][result["test/part"][2]])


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
