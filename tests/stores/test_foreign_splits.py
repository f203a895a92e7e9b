"""Splits and the marks of variants in other programs' HDF5 files."""

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import skelaug as sa
from foreign_files import CLOUDS, HANDS, POLICY, RNG
from hdf5 import contents
from skelaug.data.store.foreign.marks import read_marks


def augment_again(tmp_path, policy=POLICY, **description):
    sa.augment(tmp_path / "out.h5", tmp_path / "again.h5", policy, copies=1, **description)
    return contents(tmp_path / "again.h5")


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
