"""The jobs for which the design sets targets of their own."""

from functools import partial

import cv2
import numpy as np
import open3d
import peers
import scipy.io
import transform_peers
from encoder_peers import opencv_views
from inputs import BATCH, RNG, SEEDS, joints, points, samples
from sklearn.cluster import DBSCAN
from table import Job
from timing import real_data
from transform_peers import pyg

import skelaug as sa

POLICY = sa.preset("augmentgest")
PYG_RECIPE = transform_peers.with_pyg(pyg.Center(), pyg.RandomRotate(15, axis=2), pyg.RandomScale((0.9, 1.1)))


def one_clip():
    clip, name = joints()[0], "One 60×22 clip, `augmentgest`"
    body = transform_peers.NumPyPoseBody(30, clip[:, None], np.ones((60, 1, 22), np.float32))
    libraries = {"PyG": partial(PYG_RECIPE, [clip]), "pose-format": partial(body.augment2d, 0.15, 0, 0.06)}
    job = partial(Job, ours=lambda: POLICY(clip, seed=next(SEEDS)), size=clip.nbytes, seconds=0.2)
    yield job(name, peers=libraries, target=4)
    yield job(f"{name}, against NumPy", peers={"NumPy": lambda: peers.numpy_recipe(clip, next(SEEDS))})


def batch_of_clips(count):
    policy, clips = sa.Compose([sa.Resample(32), sa.Rotate(15), sa.Zoom()]), joints(count=count)

    def ours():
        return sa.jcd(policy.batch(clips, seed=next(SEEDS), threads=1))

    batched = {"NumPy + torch.cdist": partial(peers.batched_features, clips, RNG)}
    return Job(f"Resample, affine and JCD, {count} clips", ours, batched, ours().nbytes, count, 15, 0.4)


def batch_of_clouds():
    arrays = points(512)
    clouds = [sa.Cloud(each, unit="m") for each in arrays]
    anchored = [sa.Cloud(each, unit="m", anchor=cloud.anchor) for each, cloud in zip(arrays, clouds, strict=True)]

    def measuring():
        for cloud in clouds:
            cloud.track.anchors = None  # Or only the first round would pay for them.
        return POLICY.batch(clouds, seed=next(SEEDS), threads=1)

    def stored():
        return POLICY.batch(anchored, seed=next(SEEDS), threads=1)

    numpy = {"NumPy": lambda: peers.numpy_affine(arrays, peers.turn_and_zoom_matrices(BATCH, RNG))}
    yield Job("64 clouds of 32×512, measuring anchors", measuring, numpy, arrays.nbytes, BATCH, 3, 0.4)
    yield Job("64 clouds of 32×512, stored anchors", stored, {"a copy": arrays.copy}, arrays.nbytes, BATCH, 0.4, 0.4)


def _clustering(name, frames, eps, target):
    clouds = [open3d.geometry.PointCloud(open3d.utility.Vector3dVector(frame)) for frame in frames]
    others = {
        "Open3D": lambda: [cloud.cluster_dbscan(eps, 5) for cloud in clouds],
        "scikit-learn": lambda: [DBSCAN(eps, min_samples=5).fit_predict(frame) for frame in frames],
    }
    size = sum(frame.nbytes for frame in frames)
    return Job(name, lambda: [sa.dbscan(frame, eps, 5) for frame in frames], others, size, len(frames), target)


def dbscan():
    paths = sorted((real_data() / "Processed_SHREC2017").glob("*/*/*/*/*.npy"))[::88]
    frames = [np.ascontiguousarray(np.load(path)[slot, :, :3], float) for slot, path in enumerate(paths)]
    yield _clustering("DBSCAN, real 256-point frame", frames, 75, 100)
    depth = scipy.io.loadmat(min((real_data() / "samples/utd-mhad").glob("*depth.mat")))["d_depth"][:, :, 10]
    for scale in (1, 3):
        large = cv2.resize(depth, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        rows, columns = np.nonzero(large)
        rays = np.column_stack([columns / scale - 160, rows / scale - 120, np.full(len(rows), 285)]) / 285
        yield _clustering(f"DBSCAN, Kinect frame of {len(rows):,} points", [rays * large[rows, columns, None]], 30, 5)


def views():
    skeletons = [sample.skeleton for sample in samples()[::8]]
    drawn = {"OpenCV": lambda: [opencv_views(skeleton, 224).shape for skeleton in skeletons]}
    size = len(skeletons) * 3 * 224 * 224 * 3
    return Job("Three 224 px views", lambda: [sa.render(s).shape for s in skeletons], drawn, size, 8, 20, 0.3)


def picture(size, target):
    pixels = sa.render(samples()[0], "front-away", size)[0]
    others = {
        "Albumentations": partial(peers.albumentations_recipe(), image=pixels),
        "Pillow": partial(peers.pillow_recipe, pixels, RNG),
    }
    name = f"The paper's recipe on a {size} px picture"
    return Job(name, lambda: POLICY(sa.Image(pixels), seed=next(SEEDS)), others, pixels.nbytes, 1, target, 0.4)


def jobs():
    yield from one_clip()
    yield from map(batch_of_clips, (64, 512))
    yield from batch_of_clouds()
    yield from dbscan()
    yield views()
    yield picture(224, 2)
    yield picture(960, 1)
