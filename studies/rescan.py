"""A simulated depth camera at a new viewpoint, as a trial. Its clips are made beforehand and stored as variants.

It takes metres from the camera, with z as depth, and clouds with as many points in each frame.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import skelaug as sa

VARIANTS = 4
TURNS = (15, 25)  # The most degrees about x and y.
HAND_NOISE, BODY_NOISE = 0.004, 0.0015  # The deviation along a ray, in metres at one metre. It grows with the square.
LEAST_POINTS = 32


def with_rescans(data, seed):
    """The used clips, and variants of those that train."""
    random, samples = np.random.default_rng(seed), []
    for row in np.flatnonzero(data.splits != "unused"):
        samples.append(sample := data[row])
        if sample.split == "train":
            samples += [replace(rescanned(sample, random), variant=1 + number) for number in range(VARIANTS)]
    return sa.as_dataset([_rebuilt(each, each.skeleton.points, each.cloud.points) for each in samples])


def rescanned(sample, random):
    turn = Rotation.from_euler("xy", random.uniform(-1, 1, 2) * TURNS, degrees=True).as_matrix()
    centre = np.nanmean(sample.cloud.points, axis=(0, 1))
    joints, frames = ((each.points - centre) @ turn.T + centre for each in (sample.skeleton, sample.cloud))
    size, is_hand = sample.skeleton.anchor.size, sample.skeleton.layout.hand
    forearm = random.uniform(0, size)
    for number, points in enumerate(frames):
        lost = _behind_others(points, size / 4)
        if is_hand:
            wrist, palm = joints[number * len(joints) // len(frames), :2]
            lost |= (points - wrist) @ (wrist - palm) > forearm * np.linalg.norm(wrist - palm)
        if (~lost).sum() > LEAST_POINTS:
            points[lost] = random.choice(points[~lost], lost.sum())
        points *= 1 + random.normal(0, HAND_NOISE if is_hand else BODY_NOISE, (len(points), 1)) * points[:, 2:]
    return _rebuilt(sample, joints, frames)


def _behind_others(points, gap):
    """Those with a point on nearly the same ray that is nearer to the camera by more than `gap`."""
    rays = points[:, :2] / points[:, 2:]
    apart = cdist(rays, rays, "sqeuclidean")
    np.fill_diagonal(apart, np.inf)
    return ((apart < 2 * np.median(apart.min(axis=1))) & (points[:, 2:] - points[:, 2] > gap)).any(axis=1)


def _rebuilt(sample, joints, frames):
    """With anchors of their own, and all clips in one format."""
    old = sample.skeleton
    described = {"axes": old.axes, "unit": old.unit, "missing": "nan"}
    skeleton = sa.Skeleton(np.where(old.valid[..., None], joints, np.nan).astype(np.float32), old.layout, **described)
    return replace(sample, skeleton=skeleton, cloud=sa.Cloud(np.asarray(frames, np.float32), **described))
