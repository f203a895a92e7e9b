import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.cluster import DBSCAN

import skelaug as sa
from depth.scenes import save_pngs
from skelaug.data.formats.shrec import has_depth, read_raw_table
from skelaug.depth.fppr import hand_mask, slot_rows

KEY, FOLDER = np.uint64(7), "gesture_{}/finger_1/subject_{}/essai_1"


def scipy_mask(crop):
    crop = ndimage.median_filter(crop, 3, mode="nearest")
    square = np.ones((7, 7))
    pieces, _ = ndimage.label(ndimage.binary_erosion(ndimage.binary_dilation(crop > 0, square), square, border_value=1))
    return crop, (crop > 0) & (pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax())


@given(st.integers(0, 2**32), st.integers(1, 90), st.integers(1, 90), st.floats(0, 1))
def test_the_mask_equals_scipy_s(seed, height, width, level):
    rng = np.random.default_rng(seed)
    shape = ndimage.gaussian_filter(rng.normal(size=(height, width)), 3) * 10 > level
    crop = (shape * rng.integers(400, 600, shape.shape)).astype(np.uint16)
    for own, expected in zip(hand_mask(crop), scipy_mask(crop), strict=True):
        np.testing.assert_array_equal(own, expected)


def test_a_small_hand_gives_exactly_scikit_learn_s_largest_cluster():
    depth = np.zeros((480, 640), np.uint16)
    depth[100:115, 200:220], depth[115:120, 200:220], depth[135:139, 235:240] = 500, 900, 500
    crop, mask = scipy_mask(depth[90:140, 190:240])
    points = np.column_stack([*np.nonzero(mask), crop[mask]])
    labels = DBSCAN(75, min_samples=5).fit_predict(points)
    expected = points[labels == np.bincount(labels).argmax()] + np.array([90, 190, 0])
    rows = slot_rows(depth, np.array([190, 90, 240, 140]), 5, 512, KEY)
    assert len(expected) < len(points) < 512
    assert set(map(tuple, rows[:, :3].tolist())) == set(map(tuple, expected.tolist()))
    assert (rows[:, [3, 7]] == 5).all()


def test_real_rows_come_out_again_from_their_pixels(real_data):
    table = np.load(real_data / "Processed_SHREC2017/gesture_10/finger_2/subject_7/essai_2/pts_label.npy")
    for slot, points in enumerate(table):
        for real in points[::32] if slot != 19 else ():
            depth, (row, column) = np.full((480, 640), real[2], np.uint16), real[:2]
            assert (slot_rows(depth, np.array([column, row, column + 1, row + 1]), slot, 8, KEY) == real).all()
    row, column = table[19, 0, :2]  # This frame has no depth.
    empty = slot_rows(np.zeros((480, 640), np.uint16), np.array([column, row, column + 9, row + 9]), 19, 256, KEY)
    np.testing.assert_array_equal(empty, table[19])


def write_sequence(folder, frames, dhg=False):
    """A square hand that is 500 + t mm away in frame t, with the skeleton that SHREC's files would give it."""
    depth = np.zeros((frames, 480, 640), np.uint16)
    depth[:, 220:260, 300:340], depth[:, :100] = 500 + np.arange(frames)[:, None, None], 400
    save_pngs(folder, depth, *(("depth_{}.png", 1) if dhg else ("{}_depth.png", 0)))
    boxes = np.column_stack([np.arange(frames), np.tile([290, 210, 60, 60], (frames, 1))])
    np.savetxt(folder / f"general_information{'' if dhg else 's'}.txt", boxes, "%d")
    joints = np.array([0.363, -0.26, 0.5]) + np.random.default_rng(0).uniform(-0.015, 0.015, (frames, 22, 3))
    np.savetxt(folder / f"skeleton{'' if dhg else 's'}_world.txt", joints.reshape(frames, 66))
    return folder


@pytest.mark.parametrize(("frames", "dhg", "trim"), [(7, False, None), (45, False, None), (20, True, (3, 12))])
def test_slots_show_the_right_frames(tmp_path, frames, dhg, trim):
    assert not has_depth(tmp_path)
    assert has_depth(write_sequence(tmp_path, frames, dhg))
    table, (first, last) = read_raw_table(tmp_path, "a", trim), trim or (0, frames - 1)
    assert (table.shape, table.dtype) == ((32, 512, 8), np.int64)
    assert [set(slot[:, 2]) for slot in table] == [{500 + first + j * (last - first + 1) // 32} for j in range(32)]
    assert all(len(np.unique(slot, axis=0)) == 512 for slot in table)
    np.testing.assert_array_equal(read_raw_table(tmp_path, "a", trim), table)
    assert not np.array_equal(read_raw_table(tmp_path, "b", trim), table)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "2_depth.png").unlink(), r"2_depth\.png: no such file"),
        (lambda folder: (folder / "2_depth.png").write_bytes(b"x"), r"2_depth\.png: not a PNG"),
        (lambda folder: (folder / "general_informations.txt").unlink(), "no general_informations"),
        (lambda folder: (folder / "general_informations.txt").write_text("0 1 2 30 40"), "more depth frames"),
        (lambda folder: save_pngs(folder, np.ones((1, 20, 20), np.uint16), "{}_depth.png"), "640×480, got 20×20"),
    ],
)
def test_damaged_sequences(tmp_path, damage, message):
    damage(write_sequence(tmp_path, 4))
    with pytest.raises(sa.InputError, match=message):
        read_raw_table(tmp_path, "a")


def assert_hand_at_skeleton(sample, depths):
    assert sample.cloud.points.shape == (32, 512, 3)
    np.testing.assert_allclose(sample.cloud.points[[0, -1], :, 2].mean(axis=1), depths, atol=1e-5)
    np.testing.assert_allclose(sample.cloud.points.mean(axis=(0, 1)), sample.skeleton.anchor.centre, atol=0.01)


def test_a_raw_shrec_tree_imports(tmp_path, skelaug):
    for number, split in enumerate(("train", "test"), 1):
        write_sequence(tmp_path / "raw" / FOLDER.format(number, number), 5)
        (tmp_path / "raw" / f"{split}_gestures.txt").write_text(f"{number} 1 {number} 1 {number} {2 * number - 1} 5")
    skelaug("import", tmp_path / "raw", tmp_path / "out.h5")
    with sa.open(tmp_path / "out.h5") as data:
        assert [(sample.label, sample.split) for sample in data] == [(0, "train"), (1, "test")]
        assert_hand_at_skeleton(data[1], (0.5, 0.504))


def test_a_raw_dhg_tree_imports_trimmed(tmp_path, skelaug):
    for number in (1, 2):
        write_sequence(tmp_path / "raw" / FOLDER.format(number, number), 8, dhg=True)
    (tmp_path / "raw/informations_troncage_sequences.txt").write_text("1 1 1 1 2 5\n2 1 2 1 0 7\n")
    skelaug("import", tmp_path / "raw", tmp_path / "out.h5", "--protocol", "loso:2")
    with sa.open(tmp_path / "out.h5") as data:
        assert len(data[0].skeleton) == 4
        assert_hand_at_skeleton(data[0], (0.502, 0.505))
