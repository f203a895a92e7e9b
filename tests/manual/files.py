"""Small made-up files with the names that the manual uses."""

from itertools import product

import h5py
import numpy as np
from PIL import Image

import made_up
import skelaug as sa
from formats.trees import hand_tree, joints, put


def _write_signers(folder):
    """Rows of MediaPipe Holistic, with no left hand."""
    rng = np.random.default_rng(0)
    poses = {sign: rng.uniform(0.2, 0.8, 1662) for sign in ("hello", "thanks")}
    for signer, sign in product(range(1, 5), poses):
        (take := folder / f"signer{signer}/MP_Data/{sign}/0").mkdir(parents=True)
        for frame, row in enumerate(poses[sign] + rng.normal(0, 0.01, (30, 1662))):
            row[1536:1599] = 0
            np.save(take / f"{frame}.npy", row)


def write_files(folder):
    tree, clouds = folder / "HandGestureDataset_SHREC2017", folder / "Processed_SHREC2017"
    hand_tree(tree, clouds=clouds, subjects=range(1, 11))
    sa.write(folder / "shrec.h5", sa.open(tree, clouds=clouds))
    made_up.mediapipe_recordings(folder / "recordings", takes=5)
    made_up.depth_recordings(folder / "depth", takes=2)
    made_up.pyskl_annotations(folder / "annotations.pkl")
    _write_signers(folder / "signs")

    poses = [100 * joints(seed, frames=20, count=15, dimensions=2) for seed in range(12)]
    for number in (1, 2, 3):
        for split, part in (("test", poses[:4]), ("train", poses[4:])):
            put(folder / f"JHMDB/GT_{split}_{number}.pkl", {"pose": part, "label": ["clap", "wave"] * (len(part) // 2)})
        poses = poses[4:] + poses[:4]

    rng = np.random.default_rng(0)
    for name in ("train/grab", "train/tap", "valid/grab", "valid/tap"):
        (folder / "images" / name).mkdir(parents=True)
        Image.fromarray(rng.integers(256, size=(24, 24, 3), dtype=np.uint8)).save(folder / "images" / name / "1.png")
    with h5py.File(folder / "modelnet.h5", "w") as file:
        file["data"], file["normal"] = rng.normal(size=(2, 6, 64, 3)).astype(np.float32)
        file["label"] = np.arange(6)
