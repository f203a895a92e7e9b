"""Each reader, from a path to all of its clips in memory, beside the library call that parses the same files.

Formats of which there is no real data set at hand are written here, from real clips. The peers also do what a reader
must: they convert to float32, look for values that are not finite, and measure the anchor.
"""

import json
import pickle
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import h5py
import numpy as np
import open3d
import pyarrow
import pyarrow.csv
import pyarrow.parquet
import scipy.io
from inputs import BATCH, RNG, as_layout, folder, joints, samples
from sklearn.cluster import DBSCAN
from table import Job, size_on_disk
from timing import real_data

import skelaug as sa
from depth import KINECT, kinect_video, published_pipeline

TARGET = 1 / 1.3  # At most 1.3 times the library call.
HAND = {"layout": "shrec22"}


def measured(clip, dimensions=3):
    """The clip as float32, with its centre, size and canvas."""
    clip = np.asarray(clip, np.float32).reshape(len(clip), -1, dimensions)
    assert np.isfinite(clip).all()
    middles = np.full((1, clip.shape[1]), 1 / clip.shape[1], np.float32) @ clip
    # Repeated, as broadcasting over an axis of three takes twice as long.
    offsets, centre = (clip - middles.repeat(clip.shape[1], axis=1)).ravel(), middles.mean(axis=0)
    reach = np.abs(clip - centre.repeat(clip.shape[1], axis=0)).max()
    return clip, centre, np.sqrt(offsets @ offsets / offsets.size), reach


def read_all(path, **options):
    data = sa.open(path, **options)
    return [len(batch) for _, batch in data.blocks(np.arange(len(data)))]


def reading(name, path, peer_name, peer, **options):
    count = sum(read_all(path, **options))
    return Job(name, partial(read_all, path, **options), {peer_name: peer}, size_on_disk(path), count, TARGET)


def new_file(*parts):
    path = folder().joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def file_for_each(name, pattern, write, parse, clips, **options):
    """`pattern` makes a file's path from its clip's number, and `parse` is a peer's name and its function."""
    root = folder() / "".join(filter(str.isalnum, name))
    paths = [new_file(root, pattern.format(number + 1)) for number in range(len(clips))]
    for path, clip in zip(paths, clips, strict=True):
        write(path, clip)
    return reading(name, root, parse[0], lambda: [parse[1](path) for path in paths], **options)


def hand_trees():
    root = real_data() / "HandGestureDataset_SHREC2017"
    paths = sorted(root.glob("*/*/*/*/skeletons_world.txt"))
    yield reading("SHREC'17, 2,800 files", root, "numpy.loadtxt", lambda: [measured(np.loadtxt(p)) for p in paths])

    def largest_clusters(path):
        for frame in np.load(path):
            labels = DBSCAN(75, min_samples=5).fit_predict(frame[:, :3]) + 1
            yield frame[RNG.choice(np.flatnonzero(labels == np.bincount(labels).argmax()), len(frame)), 4:7]

    tables = map(np.load, sorted((real_data() / "Processed_SHREC2017").glob("*/*/*/*/*.npy"))[::700])
    pattern, parse = "gesture_1/finger_1/subject_{}/essai_1/pts_label.npy", lambda p: measured([*largest_clusters(p)])
    yield file_for_each("`pts_label.npy`, segmented", pattern, np.save, ("scikit-learn", parse), list(tables))


def recordings():
    clips = [sample.skeleton.points for sample in samples()]
    names = ",".join(f"{axis}{joint}" for joint in range(22) for axis in "xyz")

    def write_csv(path, clip):
        np.savetxt(path, clip.reshape(len(clip), -1), "%.6f", ",", header=names, comments="")

    parse = "numpy.loadtxt", lambda path: measured(np.loadtxt(path, delimiter=",", skiprows=1))
    yield file_for_each("CSV files", "wave/{}.csv", write_csv, parse, clips, **HAND)
    parse = "numpy.load", lambda path: measured(np.load(path))
    yield file_for_each("`.npy` files", "wave/{}.npy", np.save, parse, clips, **HAND)
    stack, labels = joints(count=512), np.arange(512) % 14
    np.savez(archive := new_file("stack.npz"), x=stack, y=labels)
    yield reading("`.npz` stack", archive, "numpy.load", lambda: [*map(measured, np.load(archive)["x"])], **HAND)
    with h5py.File(foreign := new_file("stack.h5"), "w") as file:
        file["x"], file["y"] = stack, labels
    yield reading("`.h5` stack", foreign, "h5py", lambda: [*map(measured, h5py.File(foreign)["x"][:])], **HAND)


def large_tables():
    clips, names = joints(count=1024), [f"{axis}{joint}" for joint in range(22) for axis in "xyz"]
    about = {"clip": np.arange(1024).repeat(60), "label": np.repeat(["wave", "fist"], 512 * 60)}
    table = pyarrow.table(about | dict(zip(names, clips.reshape(-1, 66).T, strict=True)))

    def cut(table):
        rows = np.column_stack([table[name] for name in names])
        return [*map(measured, np.split(rows, np.flatnonzero(np.diff(table["clip"])) + 1))]

    pyarrow.csv.write_csv(table, text := new_file("table.csv"))
    yield reading("One CSV table, 1,024 clips", text, "pyarrow", lambda: cut(pyarrow.csv.read_csv(text)), **HAND)
    pyarrow.parquet.write_table(table, packed := new_file("table.parquet"))
    yield reading("The same as Parquet", packed, "pyarrow", lambda: cut(pyarrow.parquet.read_table(packed)), **HAND)

    def write_long(path, clip):
        counts = {"face": 468, "left_hand": 21, "pose": 33, "right_hand": 21}
        columns = {
            "frame": np.arange(len(clip)).repeat(543),
            "type": np.tile(np.repeat(list(counts), list(counts.values())), len(clip)),
            "landmark_index": np.tile(np.concatenate([np.arange(count) for count in counts.values()]), len(clip)),
        }
        columns["row_id"] = ["-".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
        pyarrow.parquet.write_table(pyarrow.table(columns | dict(zip("xyz", clip.reshape(-1, 3).T, strict=True))), path)

    def parse_long(path):
        table = pyarrow.parquet.read_table(path)
        return measured(np.column_stack([table[axis] for axis in "xyz"]).reshape(-1, 543, 3))

    signs = RNG.random((32, 100, 543, 3))
    yield file_for_each("Kaggle's long Parquet tables", "wave/{}.parquet", write_long, ("pyarrow", parse_long), signs)
    root = real_data() / "Holistic/signer0/MP_Data"

    def takes():
        return [measured([np.load(take / f"{frame}.npy") for frame in range(30)]) for take in root.glob("*/*")]

    yield reading("`MP_Data`, 2,700 one-frame files", root, "numpy.load", takes)
    paths = sorted((real_data() / "NW-UCLA").glob("*/*.json"))[:256]
    parse = "json", lambda path: measured(json.loads(path.read_bytes())["joints"])
    texts = [json.dumps({"joints": json.loads(path.read_bytes())["skeletons"]}) for path in paths]
    yield file_for_each("JSON files", "wave/{}.json", Path.write_text, parse, texts, layout="kinect20", missing="zero")


def _unpickled(path):
    return pickle.loads(path.read_bytes())


def pickles():
    path = real_data() / "JHMDB/GT_train_1.pkl"
    yield reading("DD-Net pickle", path, "pickle", lambda: [measured(clip, 2) for clip in _unpickled(path)["pose"]])
    rows = [clip.reshape(60, 66).astype(float) for clip in joints(count=256)]
    content = {}
    for subject, part in enumerate(("train", "valid"), 1):
        names = [f"Grab-f1s{subject}e{trial + 1}" for trial in range(256)]
        content |= {f"X_{part}": rows, f"y_{part}_14": [1] * 256, f"{part}_str_labels": names}
    (e2eet := new_file("SHREC2017.pckl")).write_bytes(pickle.dumps(content))

    def both_parts():
        return [measured(clip) for name, clips in _unpickled(e2eet).items() if name[0] == "X" for clip in clips]

    yield reading("e2eET pickle", e2eet, "pickle", both_parts)
    bodies = as_layout(joints(count=512), sa.layout("ntu25"))
    entries = [{"frame_dir": str(n), "label": n % 14, "keypoint": body[None]} for n, body in enumerate(bodies)]
    content = {"split": {"xsub_train": [entry["frame_dir"] for entry in entries], "xsub_val": []}}
    (pyskl := new_file("pyskl.pkl")).write_bytes(pickle.dumps(content | {"annotations": entries}))
    annotations = lambda: [measured(entry["keypoint"][0]) for entry in _unpickled(pyskl)["annotations"]]  # noqa: E731
    yield reading("pyskl pickle", pyskl, "pickle", annotations)


def _write_ntu(path, clip):
    lines = [str(len(clip))]
    for pose in clip:
        lines += ["1", "72057594037930001 0 1 1 1 1 0 0.02 0.05 2", "25"]
        lines += [f"{x:.7f} {y:.7f} {z:.7f} 277.4 191.8 1036.2 519.1 -0.2 0.05 0.96 -0.1 2" for x, y, z in pose]
    path.write_text("\r\n".join(lines) + "\r\n")


def _parse_ntu(path):
    rows = np.loadtxt([line for line in path.read_text().splitlines() if line.count(" ") == 11], usecols=(0, 1, 2))
    return measured(rows.reshape(-1, 25, 3))


def bodies():
    clips = as_layout(joints(), sa.layout("ntu25"))
    pattern = "S001C001P{:03}R001A001.skeleton"
    yield file_for_each("NTU `.skeleton` files", pattern, _write_ntu, ("numpy.loadtxt", _parse_ntu), clips[:32])
    rows, labels = np.pad(clips.reshape(BATCH, 60, 75), ((0, 0), (0, 240), (0, 75))), np.eye(60)[:1].repeat(BATCH, 0)
    np.savez(archive := new_file("NTU60_CS.npz"), x_train=rows, y_train=labels, x_test=rows, y_test=labels)

    def unpadded():
        parts = np.load(archive)
        return [measured(clip[clip.any(axis=1)]) for name in ("x_train", "x_test") for clip in parts[name]]

    yield reading("CTR-GCN archive", archive, "numpy.load", unpadded)
    content = (real_data() / "samples/jhmdb-mat/joint_positions.mat").read_bytes()
    parse = "scipy.io.loadmat", lambda path: measured(scipy.io.loadmat(path)["pos_world"].T, 2)
    pattern, copies = "run/{}/joint_positions.mat", [content] * BATCH
    yield file_for_each("JHMDB `.mat` files", pattern, Path.write_bytes, parse, copies, test_fraction=0.2)
    video = real_data() / "samples/openpose/kick"

    def first_person(video):
        frames = [json.loads(path.read_text())["people"] for path in sorted(video.iterdir())]
        return measured([people[0]["pose_keypoints_2d"] for people in frames])

    yield reading("OpenPose, 40 frames", video, "json", partial(first_person, video))
    for number, path in enumerate(sorted(video.iterdir()) * 50):
        new_file("openpose", f"kick_{number:012}_keypoints.json").write_bytes(path.read_bytes())
    yield reading("OpenPose, 2,000 frames", folder() / "openpose", "json", partial(first_person, folder() / "openpose"))


def clouds():
    sizes = {"32×256": samples()[0].cloud, "8×100,000": sa.Cloud(RNG.random((8, 100_000, 3), np.float32))}
    for format, (size, cloud) in product(("ply", "pcd"), sizes.items()):
        sa.write_points(path := folder() / f"{format}{size}", cloud, format=format)

        def peer(path=path):
            return [np.asarray(open3d.io.read_point_cloud(str(frame)).points) for frame in sorted(path.iterdir())]

        ours = partial(sa.read_points, path)
        yield Job(f"{format.upper()} files, {size} points", ours, {"Open3D": peer}, size_on_disk(path), target=TARGET)
    frames = [new_file("depth", f"{number}.png") for number in range(len(kinect_video()))]
    for path, depth in zip(frames, kinect_video(), strict=True):
        cv2.imwrite(str(path), depth.astype(np.uint16))

    def segmented():
        return [published_pipeline(cv2.imread(str(path), -1), (0, 0, 320, 240), KINECT) for path in frames]

    name = f"Depth PNGs, {len(frames)} frames, segmented"
    yield reading(name, frames[0].parent, "OpenCV + scikit-learn", segmented, intrinsics=KINECT)


def jobs():
    for group in (hand_trees, recordings, large_tables, pickles, bodies, clouds):
        yield from group()
