"""What the names of folders and files say: patterns, and what is proposed where there is none."""

import json
import tracemalloc
import warnings
from contextlib import nullcontext
from itertools import product

import numpy as np
import pytest

import skelaug as sa
from formats.descriptions import CLIP, HAND, HELD, SPLITS, STACK, XYZ, plant, readings, table, told
from formats.trees import joints, put, run, text_of

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "form",
    [
        "{c}/S00{t}C001P00{p}R001A001",
        "{c}/s{t}_subject{p}",
        "{c}/take{t}/{name}",
        "{c}/{t}_signer{p}",
        "signer{p}/MP_Data/{c}/{t}",
        "s0{p}s09/{c}/00{t}/poses",
        "my files/day{t}/person_{p}/{c}/a",
        "subject{p}/take{t}/{c}",
    ],
)
def test_the_class_and_the_person_are_found(tmp_path, form):
    cases = {
        form.format(c=c, p=p, t=t, name=["ann", "bob", "cy"][p - 1]): (c, p)
        for c, p, t in product(("wave", "fist"), (1, 2, 3), (1, 2))
    }
    data = sa.open(plant(tmp_path, cases))
    pairs = {(cases[id], (label, subject)) for id, (label, subject, _) in zip(data.ids, told(data), strict=True)}
    assert len(pairs) == 6 == len({found for _, found in pairs})
    assert all(truth[0] == found[0] for truth, found in pairs) and len(set(data.subjects)) == 3


def test_a_subject_pattern_moves_the_class_to_the_next_level(tmp_path):
    plant(tmp_path, [f"{who}/{c}/1" for who in ("ann", "bob") for c in ("fist", "wave")])
    expected = [("fist", "ann", ""), ("wave", "ann", ""), ("fist", "bob", ""), ("wave", "bob", "")]
    assert told(sa.open(tmp_path, subject_pattern="^(\\w+)/")) == expected
    assert told(sa.open(tmp_path, pattern="{subject}/{class}/*")) == expected


@pytest.mark.parametrize(
    ("places", "first", "second"),
    [
        (["wave/s1_p2", "wave/s3_p4"], [("wave", "2", ""), ("wave", "4", "")], [("wave", "1", ""), ("wave", "3", "")]),
        (
            ["a/train/b/1", "c/test/d/1"],
            [("a", "b", "train"), ("c", "d", "test")],
            [("b", "a", "train"), ("d", "c", "test")],
        ),
        (
            ["ann/wave/1", "bob/wave/1"],
            [("ann", "wave", ""), ("bob", "wave", "")],
            [("wave", "ann", ""), ("wave", "bob", "")],
        ),
        (
            ["a/x/1", "a/y/1", "b/x/1"],
            [("a", "x", ""), ("a", "y", ""), ("b", "x", "")],
            [("x", "a", ""), ("y", "a", ""), ("x", "b", "")],
        ),
        (
            ["a/swipe_left_1", "a/swipe_up_2", "b/swipe_left_10", "b/swipe_up_1"],
            [("a", "", "")] * 2 + [("b", "", "")] * 2,
            [(label, who, "") for who in "ab" for label in ("swipe_left", "swipe_up")],
        ),
        (
            ["go_on_test/1", "halt_train/1"],
            [("go_on", "", "test"), ("halt", "", "train")],
            [("go_on_test", "", ""), ("halt_train", "", "")],
        ),
    ],
)
def test_two_readings_are_offered_as_flags_that_work(tmp_path, places, first, second):
    with pytest.raises(sa.InputError) as error:
        sa.open(root := plant(tmp_path / "tree", places))
    for flags, expected in zip(readings(error), (first, second), strict=True):
        assert run("import", root, tmp_path / "a.h5", "--overwrite", *flags).exit_code == 0
        with sa.open(tmp_path / "a.h5") as data:
            assert told(data) == expected


@pytest.mark.parametrize(
    ("form", "subjects", "note"),
    [
        ("{c}/{p}/1", ["ann", "bob"], "'fist' for classes and 'ann' for subjects"),
        ("user_{p}/{c}/1", ["user_ann", "user_bob"], None),
        ("2024-03-1{n}/{c}/1", [""], None),
        ("patient{n}/{c}/1", ["1", "2"], None),
        ("{c}/{p}_1", [""], r"'ann' recur.*--pattern '\{label\}/\{subject\}_\{take\}.npy'"),
    ],
)
def test_a_plain_reading_needs_no_flag(tmp_path, form, subjects, note):
    plant(tmp_path, [form.format(c=c, p=p, n=n) for c in ("wave", "fist") for n, p in enumerate(("ann", "bob"), 1)])
    with pytest.warns(UserWarning, match=note) if note else nullcontext():
        data = sa.open(tmp_path)
    assert data.classes.names == ("fist", "wave") and sorted(set(data.subjects)) == subjects


def test_a_name_that_fits_its_pattern_in_two_ways_gets_a_note(tmp_path):
    with pytest.warns(UserWarning, match="swipe_left_ann.npy in several ways.*label 'swipe', subject 'left_ann'"):
        sa.open(plant(tmp_path, ["swipe_left_ann", "wave_bob"]), pattern="{label}_{subject}.npy")


def test_folders_that_are_not_used_get_a_note(tmp_path):
    for who in ("ann", "bob"):
        table(tmp_path / who / "all.csv", clip=[1, 1, 2, 2], label=list("aabb"))
    with pytest.warns(UserWarning, match="folders such as 'ann' are not used"):
        assert sa.open(tmp_path).classes.names == ("a", "b")


def test_a_subject_is_one_person_however_it_is_spelt(tmp_path):
    data = sa.open(table(tmp_path / "a.csv", clip=np.arange(8) // 2, subject=np.repeat(["Ann", "07", "ann", "7"], 2)))
    assert list(data.subjects) == ["Ann", "07", "Ann", "07"]


def test_a_subject_may_be_any_number_and_a_class_has_one_spelling(tmp_path):
    data = sa.open(plant(tmp_path, "ab"), index={"path": ["a", "b"], "subject": [1.5, 2], "label": ["e\u0301", "é"]})
    assert [each.subject for each in data] == ["1.5", "2"] and data.classes.names == ("é",)


def test_copies_of_a_clip_do_not_cross_a_split(tmp_path):
    plant(tmp_path / "a", [f"wave/{take}{mark}" for take in (1, 2) for mark in ("", "_aug1", "_aug2")])
    with pytest.warns(UserWarning, match="left out 2 variants"):
        data = sa.open(tmp_path / "a", test_fraction=0.5)
    assert len(set(data.ids[data.splits == "train"])) == 1 and data.variants[data.splits == "train"].tolist() == [
        0,
        1,
        2,
    ]
    with pytest.warns(UserWarning, match="copies such as wave/1_flip"):
        sa.open(plant(tmp_path / "b", ["wave/1", "wave/1_flip"]))
    put(plant(tmp_path / "c", ["wave/1"]) / "wave/1.csv", text_of(CLIP))
    with pytest.raises(sa.InputError, match="saved twice") as error:
        sa.open(tmp_path / "c", **HAND)
    with warnings.catch_warnings(action="ignore"):
        assert [len(sa.open(tmp_path / "c", pattern=flags[1], **HAND)) for flags in readings(error)] == [1, 1, 2]


def test_arrays_in_files_of_their_own_go_together(tmp_path):
    for name, rows in (("train", ~HELD), ("test", HELD)):
        put(tmp_path / f"X_{name}.npy", STACK[rows]), put(tmp_path / f"y_{name}.npy", np.arange(4)[rows])
    data = sa.open(tmp_path)
    assert sorted(zip(data.labels.tolist(), data.splits, strict=True)) == list(enumerate(SPLITS))
    assert all(np.array_equal(each.skeleton.points, STACK[each.label]) for each in data)


def test_the_header_tells_the_unit(tmp_path):
    for name, unit in (("a", "mm"), ("b", "cm")):
        put(tmp_path / f"{name}.csv", text_of(CLIP, ",", [f"{column} ({unit})" for column in XYZ]))
    assert [sa.open(tmp_path / "a.csv", unit=unit)[0].skeleton.unit for unit in (None, "m")] == ["mm", "m"]
    with pytest.raises(sa.InputError, match=r"b\.csv: its coordinates are in cm, and an earlier file's in mm"):
        sa.open(tmp_path)


def test_names_of_files_tell_splits(tmp_path):
    for name in ("train", "test"):
        table(tmp_path / f"{name}.csv", clip=[1, 1, 2, 2], label=["a", "a", "b", "b"])
    assert told(sa.open(tmp_path)) == [("a", "", "test"), ("b", "", "test"), ("a", "", "train"), ("b", "", "train")]


def test_folders_that_hold_one_clip_each_are_no_classes(tmp_path):
    assert sa.open(plant(tmp_path, [f"{n:04}/pose" for n in range(5)])).classes is None


def test_folds_are_no_classes(tmp_path):
    with pytest.warns(UserWarning, match="'fold1' may mark a split"):
        assert sa.open(plant(tmp_path, ["fold1/a/1", "fold2/b/1"])).classes.names == ("a", "b")


def test_a_pattern_reads_fields_in_names_and_notes_what_it_leaves(tmp_path):
    plant(tmp_path, ["x/y/Val_g2_u07_e1", "Train_g10_u3_e1", "other"])
    with pytest.warns(UserWarning, match="pattern does not fit: other.npy"):
        data = sa.open(tmp_path, pattern="**/{split}_G{label}_u{subject}_*.npy")
    assert told(data) == [("10", "3", "train"), ("2", "07", "test")]
    for pattern, cause in (("{lable}/*", "did you mean {label}"), ("{label/*", "braces"), ("*.csv", "fits none")):
        with pytest.raises(sa.InputError, match=cause):
            sa.open(tmp_path, pattern=pattern)


@pytest.mark.parametrize("save", ["flat", "shaped", "row", "text", "json"])
@pytest.mark.parametrize("name", ["{}", "frame_{:03}"])
def test_files_of_one_frame_make_one_clip(tmp_path, save, name):
    clips = {"fist/0": joints(1, 12), "wave/0": joints(2, 11), "wave/1": joints(3, 2)}
    for id, clip in clips.items():
        for number, pose in enumerate(clip):
            path = tmp_path / id / name.format(number)
            if save in ("text", "json"):
                points = [dict(zip("xyz", point, strict=True)) for point in pose.tolist()]
                put(
                    path.with_suffix(".txt" if save == "text" else ".json"),
                    text_of(pose) if save == "text" else json.dumps(points),
                )
            else:
                put(path.with_suffix(".npy"), {"flat": pose.ravel(), "shaped": pose, "row": pose.reshape(1, -1)}[save])
    data = sa.open(tmp_path, **HAND)
    assert list(data.ids) == list(clips) and [label for label, _, _ in told(data)] == ["fist", "wave", "wave"]
    assert all(np.array_equal(each.skeleton.points, clip) for each, clip in zip(data, clips.values(), strict=True))


def test_poses_in_a_class_folder_may_be_frames_or_samples(tmp_path):
    for word, number in product(("a", "b"), (0, 1, 3)):
        put(tmp_path / word / f"{number}.npy", CLIP[number].ravel())
    with pytest.raises(sa.InputError) as error:
        sa.open(tmp_path, **HAND)
    frames, samples = (sa.open(tmp_path, pattern=flags[1], **HAND) for flags in readings(error))
    assert (len(frames), len(samples)) == (2, 6) and frames[0].skeleton.times.tolist() == [0, 1, 3]


def holistic(seed, frames):
    """Rows of the tutorial, and their joints. The left hand is lost."""
    points = joints(seed, frames, 543)
    points[:, 501:522] = 0
    pose = np.concatenate([points[:, :33], np.full((frames, 33, 1), 0.5)], 2)
    return np.hstack([pose.reshape(frames, -1), points[:, 33:].reshape(frames, -1)]), points


def test_the_tutorials_tree_needs_no_flag(tmp_path):
    rows, points = holistic(0, 3)
    for word, take, frame in product(("hello", "thanks"), range(2), range(3)):
        put(tmp_path / f"MP_Data/{word}/{take}/{frame}.npy", rows[frame])
    result = run("import", tmp_path / "MP_Data", tmp_path / "x.h5")
    assert "{label}/{take}/{frame}.npy (guessed)" in result.output and "4 train" in result.output
    with sa.open(tmp_path / "x.h5") as data:
        skeleton = data[3].skeleton
    assert data.classes.names == ("hello", "thanks") and skeleton.layout.name == "holistic543"
    assert np.array_equal(skeleton.points, points) and np.array_equal(skeleton.valid, points.any(axis=2))
    assert skeleton.channels["score"][0, [0, 40, 510]].tolist() == [0.5, 1, 1]
    assert ["channels", "score"] in map(str.split, run("info", tmp_path / "x.h5").output.splitlines())


@pytest.mark.parametrize("options", [{}, {"axes": "RDF"}])
def test_holistic_rows_are_not_554_joints(tmp_path, options):
    rows, points = holistic(1, 30)
    np.savez(tmp_path / "a.npz", x=[rows, rows], y=[0, 1])
    for path in (put(tmp_path / "a.npy", rows), put(tmp_path / "b.npy", [rows, rows]), tmp_path / "a.npz"):
        assert np.array_equal(sa.open(path, **options)[0].skeleton.points, points)
    with pytest.raises(sa.InputError, match="Holistic"):
        sa.open(tmp_path / "a.npy", columns="xyz")


def test_a_tree_of_frames_is_not_held_in_memory(tmp_path):
    row = holistic(0, 1)[0][0]
    for take, frame in product(range(40), range(25)):
        put(tmp_path / f"{'ab'[take % 2]}/{take}/{frame}.npy", row)
    sa.open(tmp_path)
    shown = []
    tracemalloc.start()
    data = sa.open(tmp_path, progress=lambda done, total: shown.append((done, total)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(data) == 40 and shown[-1] == (40, 40) and peak < 1000 * row.nbytes / 5


@pytest.mark.parametrize("place", ["all", "out/all"])
def test_a_store_or_export_among_the_recordings_is_left_out(tmp_path, place):
    for label, take in product(("wave", "clap"), range(3)):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / f"{take}.npy", np.random.default_rng(take).random((9, 21, 3)))
    sa.write(tmp_path / f"{place}.h5", before := sa.open(tmp_path))
    sa.export(before, tmp_path / f"{place}.npz", "npz")
    with pytest.warns(UserWarning, match=f"left out 2 stores and exports.*{place}.h5"):
        after = sa.open(tmp_path)
    assert (after.ids.tolist(), after.classes) == (before.ids.tolist(), before.classes)
    sa.write(tmp_path / f"{place}.h5", after, overwrite=True)
