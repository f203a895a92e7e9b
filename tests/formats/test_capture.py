"""AlphaPose, .pose, BVH and C3D, against values worked out on paper and the libraries' own writers."""

import json
import os
import struct
import sys
import warnings
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import skelaug as sa
from formats.mutating import mutated
from formats.trees import joints, put


def alphapose(people, **more):
    """`people` is (T, M, J, 3), zero where absent. As in AlphaPose's files, frame 10 comes before frame 2."""
    rows = [
        {"image_id": f"{frame}.jpg", "category_id": 1, "keypoints": person.ravel().tolist(), "score": 2.5, "idx": [0.0]}
        for frame in sorted(range(len(people)), key=str)
        for person in people[frame][:: -1 if frame % 2 else 1]
        if person.any()
    ]
    return json.dumps([row | more for row in rows])


def two_people():
    return np.stack([joints(0, 1, 17) * (60, 200, 1) + (start, 50, 0) for start in (0, 400)], 1).repeat(12, axis=0)


@pytest.mark.filterwarnings("error")
def test_alphapose_keeps_frames_and_people_in_order(tmp_path):
    people = two_people() + np.arange(12)[:, None, None, None] * (3, 0, 0)
    people[4] = people[7, 0] = 0
    path, kept = put(tmp_path / "results.json", alphapose(people, box=[0, 0, 9, 9])), np.arange(12) != 4
    with pytest.warns(UserWarning, match="not read from AlphaPose's results: box, score$"):
        skeleton = sa.open(path)[0].skeleton
    np.testing.assert_allclose(skeleton.points, people[kept, ..., :2], rtol=1e-6)
    np.testing.assert_allclose(skeleton.channels["score"], people[kept, ..., 2], rtol=1e-6)
    assert (skeleton.layout.name, skeleton.unit, skeleton.times.tolist()) == ("coco17", "px", [*np.flatnonzero(kept)])


def test_a_tree_of_alphapose_results(tmp_path):
    for place, text in (
        ("bow/a", alphapose(two_people(), rig=3)),
        ("bow/b", "[]"),
        ("wave/c", alphapose(two_people())),
    ):
        put(tmp_path / place / "alphapose-results.json", text)
    with pytest.warns(UserWarning) as notes:
        data = sa.open(tmp_path)
    assert (list(data.ids), data.labels.tolist()) == (["bow/a", "wave/c"], [0, 1])
    assert [any(word in str(note.message) for note in notes) for word in ("results: rig", "bow/b")] == [True, True]


def bvh(rows, order="ZXY", positions=""):
    turns = " ".join(f"{axis}rotation" for axis in order)

    def arm(name, side):
        own = f"CHANNELS {3 + len(positions.split())} {positions} {turns}"
        return f"JOINT {name}\n{{\nOFFSET {side} 10 0\n{own}\nEnd Site\n{{\nOFFSET {2 * side} 0 0\n}}\n}}\n"

    root = f"ROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {turns}\n"
    motion = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    hierarchy = f"HIERARCHY\n{root}{arm('LeftArm', 1)}{arm('RightArm', -1)}}}\n"
    return f"{hierarchy}MOTION\nFrames: {len(rows)}\nFrame Time: 0.04\n{motion}"


BVH_ROWS = [[1, 90, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [1, 90, 0, 90, 0, 0, 0, 0, 90, 0, 0, 0]]


@pytest.fixture
def pybvh():
    return pytest.importorskip("pybvh")


@pytest.mark.filterwarnings("error")
def test_bvh_on_paper(pybvh, tmp_path):
    skeleton = sa.open(put(tmp_path / "A.BVH", "\ufeff" + bvh(BVH_ROWS).replace("\n", "\r\n")))[0].skeleton
    rest = [(1, 90, 0), (2, 100, 0), (4, 100, 0), (0, 100, 0), (-2, 100, 0)]
    turned = [(1, 90, 0), (-9, 91, 0), (-9, 91, -2), (-9, 89, 0), (-9, 87, 0)]
    np.testing.assert_allclose(skeleton.points, [rest, turned], atol=1e-5)
    assert skeleton.layout.names == ("Hips", "LeftArm", "LeftArm_end", "RightArm", "RightArm_end")
    assert (skeleton.layout.mirror, skeleton.layout.parents.tolist()) == (((1, 3), (2, 4)), [-1, 0, 1, 0, 3])
    assert (skeleton.axes, skeleton.times.tolist()) == ("RUB", [0, 0.04])


@given(st.permutations("XYZ"), st.lists(st.integers(-180, 180), min_size=6, max_size=6))
def test_bvh_turns_in_the_order_of_its_channels(tmp_path_factory, order, angles):
    pytest.importorskip("pybvh")
    path = put(tmp_path_factory.getbasetemp() / "turn.bvh", bvh([[0, 0, 0, *angles, 0, 0, 0]], order))
    hips, arm = Rotation.from_euler("".join(order), np.reshape(angles, (2, 3)), degrees=True)
    expected = hips.apply(np.add((1, 10, 0), arm.apply((2, 0, 0))))
    np.testing.assert_allclose(sa.open(path)[0].skeleton.points[0, 2], expected, atol=1e-5)


def test_bvh_names_may_have_spaces(pybvh, tmp_path):
    text = bvh(BVH_ROWS).replace("LeftArm", "Bip01 L Arm").replace("RightArm", "Bip01 R Arm")
    layout = sa.open(put(tmp_path / "a.bvh", text))[0].skeleton.layout
    assert (layout.names[1], layout.mirror) == ("Bip01_L_Arm", ((1, 3), (2, 4)))


def test_bvh_with_position_channels_on_every_joint(pybvh, tmp_path):
    rows = [[*row[:6], 1, 12, 0, *row[6:9], -1, 12, 0, *row[9:]] for row in BVH_ROWS]
    path = put(tmp_path / "a.bvh", bvh(rows, positions="Xposition Yposition Zposition"))
    np.testing.assert_allclose(sa.open(path)[0].skeleton.points[:, 2], [(4, 102, 0), (-11, 91, -2)], atol=1e-5)
    rows[1][7] = 15
    with pytest.raises(sa.InputError, match=r"a\.bvh: .*joints below the root change their position"):
        sa.open(put(path, bvh(rows, positions="Xposition Yposition Zposition")))


def c3d_bytes(markers, labels, screen=("+X", "+Z"), **lists):
    """A C3D file by the format's manual: 100 frames a second, in tenths of a millimetre. NaN is a hidden marker."""
    frames, count = markers.shape[:2]

    def record(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + struct.pack("<h", len(body) + 3) + body + b"\0"

    def texts(values):
        return struct.pack("bBBB", -1, 2, 12, len(values)) + "".join(value.ljust(12) for value in values).encode()

    parameters = {"USED": struct.pack("<bBh", 2, 0, count), "FRAMES": struct.pack("<bBh", 2, 0, frames)}
    parameters |= {"SCALE": struct.pack("<bBf", 4, 0, 0.1), "RATE": struct.pack("<bBf", 4, 0, 100)}
    parameters |= {"DATA_START": struct.pack("<bBh", 2, 0, 3), "UNITS": b"\xff\x01\x02mm", "LABELS": texts(labels)}
    parameters |= {f"{axis}_SCREEN": b"\xff\x01\x02" + way.encode() for axis, way in zip("XY", screen, strict=False)}
    parameters |= {name: texts(values) for name, values in lists.items()}
    section = b"\x01\x50\x01\x54" + record("POINT", -1, b"") + b"".join(record(k, 1, v) for k, v in parameters.items())
    header = struct.pack("<BBHHHHHfHHf", 2, 0x50, count, 0, 1, frames, 0, 0.1, 3, 0, 100)
    words = np.dstack([np.nan_to_num(markers) * 10, -1.0 * np.isnan(markers[..., 0])]).round().astype("<i2")
    return header.ljust(512, b"\0") + section.ljust(512, b"\0") + words.tobytes()


MARKERS = np.arange(36.0).reshape(3, 4, 3) * 10.5 - 99


@pytest.fixture
def c3d():
    return pytest.importorskip("c3d")


@pytest.mark.parametrize(("screen", "axes"), [(("+X", "+Z"), "RFU"), (("+X", "+Y"), "RUB"), (("-Y", "+Z"), "FLU")])
def test_c3d_on_paper(c3d, tmp_path, screen, axes):
    markers = MARKERS.copy()
    markers[1, 2] = np.nan
    content = c3d_bytes(markers, ["Ann:LASI", "Ann:Knee", "Ann:RASI", "*3"], screen, ANGLES=["Ann:Knee"])
    with pytest.warns(UserWarning, match="angles, forces, and unlabelled"):
        skeleton = sa.open(put(tmp_path / "a.c3d", content))[0].skeleton
    np.testing.assert_allclose(skeleton.points, markers[:, [0, 2]], rtol=1e-6)
    assert (skeleton.layout.names, skeleton.layout.mirror) == (("LASI", "RASI"), ((0, 1),))
    assert (skeleton.axes, skeleton.unit, skeleton.times.tolist()) == (axes, "mm", [0, 0.01, 0.02])
    with pytest.raises(sa.InputError, match=r"a\.c3d: not a whole C3D file"):
        sa.open(put(tmp_path / "a.c3d", content[:-8]))


def test_a_c3d_file_without_markers_is_left_out(c3d, tmp_path):
    put(tmp_path / "a.c3d", c3d_bytes(MARKERS, "ABCD"))
    put(tmp_path / "b.c3d", c3d_bytes(MARKERS[:, :0], ""))
    with pytest.warns(UserWarning, match="nothing was detected: b"):
        assert sa.open(tmp_path).ids.tolist() == ["a"]


def test_c3d_markers_go_by_their_names(c3d, tmp_path):
    put(tmp_path / "walk/a.c3d", c3d_bytes(MARKERS, "ABCD"))
    put(tmp_path / "walk/b.c3d", c3d_bytes(MARKERS[:, [3, 0, 1]], "DAB"))
    put(tmp_path / "run/c.c3d", c3d_bytes(MARKERS * np.nan, "ABCD"))
    with pytest.warns(UserWarning, match="run/c"):
        first, second = sa.open(tmp_path)
    np.testing.assert_array_equal(second.skeleton.points, first.skeleton.points * [[1], [1], [np.nan], [1]])


@pytest.fixture
def pose_format():
    return pytest.importorskip("pose_format")


def pose_bytes(components, points, scores):
    """A .pose file of version 0.2 for 640×480 pictures, 25 frames a second. The points are (T, J, 2 or 3)."""

    def text(value):
        return struct.pack("<H", len(value)) + value.encode()

    content = struct.pack("<f4H", 0.2, 640, 480, 0, len(components))
    for name, own in components.items():
        content += text(name) + text("XYZ"[: points.shape[2]] + "C") + struct.pack("<3H", len(own), 0, 0)
        content += b"".join(map(text, own))
    return (
        content + struct.pack("<fIH", 25, len(points), 1) + np.float32(points).tobytes() + np.float32(scores).tobytes()
    )


def test_a_holistic_pose_file(pose_format, tmp_path):
    body, hand = [name.upper() for name in sa.layout("mediapipe33").names], list(map(str, range(21)))
    components = {"POSE_LANDMARKS": body, "FACE_LANDMARKS": list(map(str, range(478)))}
    components |= {"LEFT_HAND_LANDMARKS": hand, "RIGHT_HAND_LANDMARKS": hand, "POSE_WORLD_LANDMARKS": body}
    points, scores = joints(0, 4, 586) * (640, 480, 1), np.ones((4, 586))
    scores[2, 511:532] = 0
    path, kept = put(tmp_path / "a.pose", pose_bytes(components, points, scores)), np.r_[:501, 511:553]
    with pytest.warns(UserWarning) as notes:
        skeleton, small = sa.open(path)[0].skeleton, sa.open(path, layout="holistic75")[0].skeleton
    assert any("POSE_WORLD_LANDMARKS" in str(note.message) for note in notes)
    assert (skeleton.layout, skeleton.times[1]) == (sa.layout("holistic543"), 0.04)
    np.testing.assert_allclose(skeleton.points, (points * (1, 1, 640) * scores[..., None])[:, kept], rtol=1e-6)
    np.testing.assert_array_equal(skeleton.valid, scores[:, kept] > 0)
    np.testing.assert_array_equal(small.points, skeleton.points[:, np.r_[:33, 501:543]])


def test_any_other_pose_file_keeps_its_names(pose_format, tmp_path):
    components = {"body": ["Nose", "LWrist", "RWrist"], "hand_left": ["BASE"], "hand_right": ["BASE"]}
    path = put(tmp_path / "a.pose", pose_bytes(components, joints(0, 4, 5, 2), np.ones((4, 5))))
    skeleton = sa.open(path)[0].skeleton
    assert (skeleton.layout.names[1], skeleton.layout.mirror) == ("body:LWrist", ((1, 2), (3, 4)))
    np.testing.assert_allclose(skeleton.points, joints(0, 4, 5, 2), rtol=1e-6)


def test_the_real_pose_file(pose_format, real_data):
    path = real_data / "samples/sign/mediapipe.pose"
    with pytest.warns(UserWarning, match="z is converted to pixels"):
        skeleton = sa.open(path)[0].skeleton
    body = pose_format.Pose.read(path.read_bytes()).body
    np.testing.assert_array_equal(skeleton.points[..., :2], body.data.filled(0)[:, 0, :, :2])
    np.testing.assert_array_equal(skeleton.valid, body.confidence[:, 0] > 0)
    assert skeleton.layout.names[:2] == ("left_shoulder", "right_shoulder")
    hand = skeleton.points[:, -21:][skeleton.valid[:, -1]]
    assert 0.2 < np.median(np.ptp(hand[..., 2], axis=1) / np.ptp(hand[..., :2], axis=1).max(axis=1)) < 2


@pytest.mark.parametrize(("suffix", "module"), [("pose", "pose_format"), ("bvh", "pybvh"), ("c3d", "c3d")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, suffix, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sa.InputError, match=rf"pip install '\.\[{suffix}\]'"):
        sa.open(put(tmp_path / f"a.{suffix}", b"anything"))


@pytest.mark.parametrize("name", ["a.json", "a.bvh", "a.c3d", "a.pose"])
def test_mutated_files_give_data_or_an_input_error(pybvh, c3d, pose_format, tmp_path, name):
    original = {
        "a.json": alphapose(two_people()[:3]).encode(),
        "a.bvh": bvh(BVH_ROWS).encode(),
        "a.c3d": c3d_bytes(MARKERS, "ABCD"),
        "a.pose": pose_bytes({"body": "abc"}, joints(0, 4, 3), np.ones((4, 3))),
    }[name]
    for seed in range(int(os.environ.get("SKELAUG_FUZZ", "40"))):
        path = put(tmp_path / name, mutated(np.random.default_rng(seed), name[1:], original))
        with suppress(sa.InputError), warnings.catch_warnings(action="ignore"):
            track = sa.open(path)[0].skeleton.track
            assert np.isfinite(track.points[track.valid]).all(), seed


def test_a_table_beside_the_clips_is_named_or_used(pybvh, tmp_path):
    for name in "ab":
        put(tmp_path / f"{name}.bvh", bvh(BVH_ROWS))
    put(tmp_path / "clips.csv", "path,label,split\na.bvh,wave,train\nb.bvh,bow,test\n")
    with pytest.warns(UserWarning, match=r"files of another kind.*clips\.csv"):
        sa.open(tmp_path, pattern="*.bvh")
    with warnings.catch_warnings(action="error"):
        data = sa.open(tmp_path, index="clips.csv")
    assert (data.labels.tolist(), list(data.splits)) == ([1, 0], ["train", "test"])


def test_a_file_that_the_pattern_leaves_out_is_not_read(pybvh, tmp_path):
    put(tmp_path / "wave_1.bvh", bvh(BVH_ROWS))
    put(tmp_path / "calibration.bvh", "HIERARCHY")
    with pytest.warns(UserWarning, match="pattern does not fit"):
        assert sa.open(tmp_path, pattern="{label}_{take}.bvh").classes.names == ("wave",)
