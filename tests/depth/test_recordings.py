import json
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest
import scipy.io

import skelaug as sa
from depth.scenes import CAMERA, KINECT, save_pngs, shown

INTRINSICS = ",".join(map(str, CAMERA))


def save_mat(path, depth):
    scipy.io.savemat(path, {"video": np.moveaxis(depth, 0, -1), "rate": 30}, do_compression=True)


def save_new_mat(path, depth):
    with h5py.File(path, "w", userblock_size=512) as file:  # As MATLAB's -v7.3 does.
        file["video"] = np.moveaxis(depth, 0, -1).T


def save_beside_others(path, depth):
    save_pngs(path, depth, "Depth_{}.PNG", first=1)
    save_pngs(path, np.zeros((2, 8, 8, 3), np.uint8), "color_{}.png")
    save_pngs(path, np.ones((2, 8, 8), np.uint16), "ir_{}.png")
    (path / "._Depth_1.PNG").write_bytes(b"macOS")


def save_by_time(path, depth):
    for frame, image in enumerate(depth):
        save_pngs(path, [image], f"{9.5 + frame / 8}.png")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        *(("clip", save) for save in (save_pngs, save_beside_others, save_by_time)),
        *(("clip.npy", np.save), ("clip.mat", save_mat), ("clip.mat", save_new_mat)),
    ],
)
def test_every_kind_of_file_gives_the_array_s_cloud(tmp_path, hand_scene, skelaug, name, save):
    depth, owners = hand_scene
    save(tmp_path / name, depth)
    np.testing.assert_array_equal(sa.from_depth(tmp_path / name, CAMERA).points, sa.from_depth(depth, CAMERA).points)
    assert "--intrinsics" in skelaug("import", tmp_path / name, tmp_path / "out.h5", status=1)
    skelaug("import", tmp_path / name, tmp_path / "out.h5", "--intrinsics", INTRINSICS, "--points", 100)
    with sa.open(tmp_path / "out.h5") as data:
        assert data[0].cloud.points.shape == (12, 100, 3)
        assert shown(data[0].cloud, owners) == [{0}] * 12


def test_a_tree_gives_classes_and_splits_and_flags_reach_the_conversion(tmp_path, hand_scene, skelaug):
    depth, owners = hand_scene[0][:2] * 5, hand_scene[1][:2]
    for place in ("train/wave/a", "train/push/b", "test/push/c/depth"):
        save_pngs(tmp_path / "tree" / place, depth)
    np.save(tmp_path / "tree/train/push/d.npy", depth)
    flags = "--depth-scale", 0.0002, "--depth-range", "0.3,1.5", "--segment", "largest", "--radius", 0.05
    skelaug("import", tmp_path / "tree", tmp_path / "out.h5", "--intrinsics", INTRINSICS, *flags)
    with sa.open(tmp_path / "out.h5") as data:
        assert data.classes.names == ("push", "wave")
        found = {sample.id: (sample.label, sample.split) for sample in data}
        assert all(shown(sample.cloud, owners) == [{1}] * 2 for sample in data)
    expected = {"test/push/c": (0, "test"), "train/push/b": (0, "train"), "train/push/d": (0, "train")}
    assert found == expected | {"train/wave/a": (1, "train")}


def test_intrinsics_and_boxes_from_files(tmp_path, hand_scene):
    (fx, fy, cx, cy), clip = CAMERA, save_pngs(tmp_path / "clip", hand_scene[0][:2])
    files = {
        "open3d.json": json.dumps({"intrinsic_matrix": [fx, 0, 0, 0, fy, 0, cx, cy, 1]}),
        "realsense.json": json.dumps({"fx": fx, "fy": fy, "ppx": cx, "ppy": cy}),
        "matrix.txt": f"{fx} 0 {cx}\n0 {fy} {cy}\n0 0 1\n",
        "row.csv": f"fx,fy,cx,cy\n{INTRINSICS}\n",
    }
    (clip / "boxes.txt").write_text("0 0 0 30 30\n1 0 0 30 30\n")
    expected = sa.open(clip, intrinsics=CAMERA, boxes="0,0,30,30")[0].cloud.points
    assert expected[..., 2].min() > 1.9
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        cloud = sa.open(clip, intrinsics=str(tmp_path / name), boxes="boxes.txt")[0].cloud
        np.testing.assert_array_equal(cloud.points, expected)


def hand_distance(tmp_path, stated, name="camera.json", **options):
    """The frames count tenths of a millimetre."""
    np.save(tmp_path / "a.npy", np.full((1, 48, 64), 4000, np.uint16))
    stated = {"fx": 60, "fy": 60, "ppx": 32, "ppy": 24} | stated
    table = f"{','.join(stated)}\n{','.join(map(str, stated.values()))}\n"
    (tmp_path / name).write_text(json.dumps(stated) if name.endswith(".json") else table)
    return sa.open(tmp_path / "a.npy", intrinsics=tmp_path / name, **options)[0].cloud.points[..., 2].mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["camera.json", "camera.csv"])
@pytest.mark.parametrize(
    "stated",
    [{"depth_scale": 1e-4}, {"depth_scale": 10_000}, {"DepthMapFactor": 10_000, "Width": 64, "Height": 48, "k1": 0}],
)
def test_a_camera_file_gives_the_depth_scale(tmp_path, name, stated):
    assert hand_distance(tmp_path, stated, name) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("stated", "options", "note"),
    [
        ({"depth_scale": 0.001}, {"depth_scale": 1e-4}, "scale of 0.001 m; the given 0.0001 is used"),
        ({"depth_scale": 1e-4, "model": "brown", "coeffs": [0.1, 0, 0, 0, 0]}, {}, r"lens distortion \(coeffs\)"),
        ({"depth_scale": 1e-4, "extrinsic": [1, 0, 0], "serial": "a"}, {}, "not used: extrinsic, serial"),
        ({"depthUnits": 100}, {"depth_scale": 1e-4}, "not used: depthUnits"),
    ],
)
def test_a_camera_file_s_other_keys_get_a_note(tmp_path, stated, options, note):
    with pytest.warns(UserWarning, match=note):
        assert hand_distance(tmp_path, stated, **options) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"width": 640, "height": 480}, "for 640×480 images, but the frames are 64×48"),
        ({"depthUnits": 100}, "'depthUnits' may be the scale"),
        ({"depth_scale": 1000, "depth_factor": 5000}, "disagree"),
        ({"depth_scale": "mm"}, r"camera\.json: .*'mm'"),
        ({"fx": "wide"}, r"camera\.json: expected Open3D's"),
    ],
)
def test_a_camera_file_that_does_not_fit_is_refused(tmp_path, stated, message):
    with pytest.raises(sa.InputError, match=message):
        hand_distance(tmp_path, stated)


def test_real_utd_mhad_pairs_skeletons_with_bodies(real_data, utd_videos, tmp_path, skelaug):
    skelaug("import", real_data / "samples/utd-mhad", tmp_path / "utd.h5", "--intrinsics", ",".join(map(str, KINECT)))
    with sa.open(tmp_path / "utd.h5") as data:
        assert [(sample.label, sample.subject) for sample in data] == [(0, 1), (3, 3), (8, 5), (21, 7)]
        assert data.classes.names[21] == "a22"
        for sample in data:
            joints, points = sample.skeleton.points, sample.cloud.points
            assert points.shape == (len(joints), 512, 3)
            assert np.median(np.linalg.norm(joints[:, :, None] - points[:, None], axis=-1).min(axis=2)) < 0.08
            assert (joints[:, 0, 1] < joints[:, 15, 1]).all()  # The head is above the foot.
    for path in utd_videos:
        shutil.copy(path, tmp_path)
    shutil.copy(real_data / "samples/utd-mhad/a1_s1_t1_skeleton.mat", tmp_path)
    with pytest.raises(sa.InputError, match="has no skeleton, while other"):
        sa.open(tmp_path, intrinsics=KINECT)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def declare_huge(path):
    content = path.read_bytes()
    header = content[12:16] + struct.pack(">II", 50_000, 50_000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda clip: cut(clip / "1.png"), r"1\.png: the PNG file is damaged"),
        (lambda clip: declare_huge(clip / "0.png"), "too many pixels"),
        (lambda clip: save_pngs(clip, np.ones((1, 20, 20), np.uint16), first=2), r"2\.png: it is 20×20"),
        (lambda clip: save_pngs(clip, np.ones((2, 240, 320), np.uint8)), "one channel of 16 bits"),
        (lambda clip: shutil.copy(clip / "1.png", clip / "01.png"), "same frame number"),
        (lambda clip: shutil.copy(clip / "1.png", clip / "left1.png"), "differ only in a number"),
        (shutil.rmtree, "no such file"),
    ],
)
def test_damaged_png_folders(tmp_path, hand_scene, damage, message):
    damage(save_pngs(tmp_path / "clip", hand_scene[0][:2]))
    with pytest.raises(sa.InputError, match=message):
        sa.from_depth(tmp_path / "clip", CAMERA)


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.mat", save_mat), ("a.mat", save_new_mat)])
def test_cut_files(tmp_path, hand_scene, name, save):
    save(tmp_path / name, hand_scene[0][:2])
    cut(tmp_path / name)
    with pytest.raises(sa.InputError, match=f"{name}: not a whole"):
        sa.from_depth(tmp_path / name, CAMERA)


def test_two_takes_in_one_folder_are_not_merged(tmp_path):
    for take in (1, 2):
        save_pngs(tmp_path, np.full((2, 48, 64), 500, np.uint16), f"take{take}_{{}}.png")
    with pytest.raises(sa.InputError, match=r"take1_0\.png and take2_0\.png each seem to start a recording"):
        sa.from_depth(tmp_path, (60, 60, 32, 24))


def test_a_takes_folder_is_no_subject(tmp_path):
    for place in ("clap/take1/depth_raw", "clap/take2/depth_raw", "wave/take1/depth"):
        save_pngs(tmp_path / place, np.full((1, 48, 64), 500, np.uint16))
    data = sa.open(tmp_path, intrinsics=(60, 60, 32, 24))
    assert list(data.ids) == ["clap/take1", "clap/take2", "wave/take1"] and not any(data.subjects)


@pytest.mark.parametrize(
    "boxes",
    ["4 8 20 10\n", "7,4,8,20,10,\n", "Height;Width;note;Y;X\n10;20;ok;8;4\n", "x_min,y_min,x_max,y_max\n4,8,24,18\n"],
)
def test_columns_of_boxes_and_intrinsics_go_by_their_names(tmp_path, boxes):
    np.save(tmp_path / "a.npy", np.full((1, 48, 64), 1000, np.uint16))
    (tmp_path / "boxes.csv").write_text(boxes)
    (tmp_path / "camera.csv").write_text("cx,cy,fx,fy\n0,0,100,100\n")
    files = {"intrinsics": tmp_path / "camera.csv", "boxes": tmp_path / "boxes.csv"}
    points = sa.open(tmp_path / "a.npy", segment="all", **files)[0].cloud.points[0]
    assert np.allclose([points.min(axis=0), points.max(axis=0)], [[0.04, 0.08, 1], [0.23, 0.17, 1]])


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ("x_center,y_center,width,height\n14,13,20,10\n14,13,20,10\n", "top left corner"),
        ("ymin,xmin,h,w\n8,4,10,20\n8,4,10,20\n", "top left corner"),
        ("4,8,20,10,0.9\n7,8,20,10,0.8\n", "no frame number"),
        ("frame,x,y,w,h\n0,4,8,20,10\n0,4,8,20,10\n", "one row for each frame"),
    ],
)
def test_boxes_of_another_kind_are_refused(tmp_path, boxes, cause):
    np.save(tmp_path / "a.npy", np.full((2, 48, 64), 1000, np.uint16))
    (tmp_path / "boxes.csv").write_text(boxes)
    with pytest.raises(sa.InputError, match=cause):
        sa.open(tmp_path / "a.npy", intrinsics=(60, 60, 32, 24), boxes=tmp_path / "boxes.csv")[0]


def test_intrinsics_of_a_larger_camera_get_a_note():
    with pytest.warns(UserWarning, match="outside the 64×48 frames"):
        sa.from_depth(np.full((1, 48, 64), 1000, np.uint16), (1380, 1380, 960, 540))
