"""Transforms in vectorised NumPy, on a batch (B, T, N, 3). None checks its input or knows missing points."""

import numpy as np
from inputs import RNG
from scipy.spatial.transform import Rotation


def uniform(low, high, *shape):
    return RNG.uniform(low, high, shape).astype(np.float32)


def points_of(clips):
    return clips.reshape(len(clips), -1, 3)


def centres(clips):
    """The mean as a matrix product, which is several times faster than `.mean`."""
    points = points_of(clips)
    return np.full((1, points.shape[1]), 1 / points.shape[1], np.float32) @ points


def spread(shifts, clips):
    """(B, 1, 3) shifts for each of a frame's points. Broadcasting over an axis of three would take twice as long."""
    return np.tile(shifts.astype(clips.dtype, copy=False), (1, clips.shape[2], 1))[:, None]


def sizes(clips):
    offsets = clips - np.full((1, clips.shape[2]), 1 / clips.shape[2], np.float32) @ clips
    return np.sqrt(np.einsum("btjc,btjc->b", offsets, offsets) / offsets[0, ..., 0].size)[:, None, None]


def crop(clips):
    ratios, middle = uniform(0.9, 0.95, len(clips), 1, 1), centres(clips)
    half = 1.25 * np.abs(clips - spread(middle, clips)).max(axis=(1, 2, 3))[:, None, None]
    source = middle + uniform(-1, 1, len(clips), 1, 3) * np.float32([1, 1, 0]) * (1 - ratios) * half
    return clips / ratios[:, None] + spread(middle - source / ratios, clips)


def drift(clips):
    t = np.linspace(0, 1, clips.shape[1], dtype=np.float32)[:, None]
    curves = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]) @ uniform(
        -1, 1, len(clips), 4, 5
    )
    matrices, angles = np.zeros((*clips.shape[:2], 3, 3), np.float32), 0.09 * curves[..., 0]
    matrices[..., 0, 0] = matrices[..., 1, 1] = np.cos(angles)
    matrices[..., 0, 1], matrices[..., 1, 0], matrices[..., 2, 2] = -np.sin(angles), np.sin(angles), 1
    matrices *= 1 + 0.05 * curves[..., 1, None, None]
    middle = centres(clips)[:, None]
    return clips @ matrices + (middle - middle @ matrices + (0.2 * sizes(clips) * curves[..., 2:])[:, :, None])


def turns(degrees, *shape):
    vectors = uniform(-1, 1, np.prod(shape), 3) * np.radians(degrees)
    return Rotation.from_rotvec(vectors).as_matrix().astype(np.float32).reshape(*shape, 3, 3)


class Bones:
    """Body steps for one layout, whose root is joint 0."""

    def __init__(self, layout):
        self.count, self.parents, self.ancestors = len(layout), layout.parents.clip(0), np.eye(len(layout), dtype="f4")
        for joint in layout.descent[1:]:
            self.ancestors[joint] += self.ancestors[self.parents[joint]]
        depths = self.ancestors.sum(axis=1)
        self.levels = [np.flatnonzero(depths == depth) for depth in np.unique(depths)[1:]]

    def of(self, clips):
        return clips - clips[:, :, self.parents]

    def rebuilt(self, clips, bones):
        """Joints from changed bones: by one product with the matrix of ancestors or, if that is large, by levels."""
        if self.count <= 64:
            return clips[:, :, :1] + self.ancestors @ bones
        bones[:, :, 0] = clips[:, :, 0]
        for level in self.levels:
            bones[:, :, level] += bones[:, :, self.parents[level]]
        return bones

    def scale(self, clips):
        return self.rebuilt(clips, self.of(clips) * uniform(0.9, 1.1, len(clips), 1, self.count, 1))

    def rotate(self, clips):
        matrices = turns(8, len(clips), self.count)
        for level in self.levels:
            matrices[:, level] = matrices[:, level] @ matrices[:, self.parents[level]]
        return self.rebuilt(clips, (self.of(clips).swapaxes(1, 2) @ matrices[:, self.parents]).swapaxes(1, 2))

    def retarget(self, clips):
        bones, donor = self.of(clips), uniform(1, 2, self.count)
        own = np.sqrt(np.einsum("btjc,btjc->btj", bones, bones)).mean(axis=1) + 1e-9
        factors = donor / own * (own.sum(axis=1, keepdims=True) / donor.sum())
        return self.rebuilt(clips, bones * factors[:, None, :, None])

    def skinned(self, clips, clouds):
        """BoneScale with inverse-distance skinning, for clips that have their clouds' frames."""
        factors, parents = uniform(0.9, 1.1, len(clips), 1, self.count, 1), self.parents[1:]
        bones, starts = self.of(clips)[:, :, 1:], clips[:, :, parents]
        moved, squares = self.rebuilt(clips, self.of(clips) * factors), (bones * bones).sum(-1)[:, :, None]
        along = clouds @ bones.swapaxes(2, 3) - (starts * bones).sum(-1)[:, :, None]
        share = (along / squares).clip(0, 1)
        to_start = (clouds * clouds).sum(-1)[..., None] - 2 * clouds @ starts.swapaxes(2, 3)
        near = 1 / (to_start + (starts**2).sum(-1)[:, :, None] - share * (2 * along - share * squares) + 1e-4)
        weights = near * near * near
        shifts = weights @ (moved - clips)[:, :, parents] + (weights * share) @ (bones * (factors[:, :, 1:] - 1))
        return moved, clouds + shifts / weights.sum(-1, keepdims=True)


def amplitude(clips):
    path = clips[:, :, :1]
    return clips + (path - path.mean(axis=1, keepdims=True)) * uniform(-0.2, 0.25, len(clips), 1, 1, 1)


def reorient(clips):
    return (points_of(clips - clips[:, :, :1]) @ turns(20, len(clips))).reshape(clips.shape) + clips[:, :, :1]


def held(clips, hidden):
    """Hidden joints stay where they were last seen: a cheaper fill than interpolation."""
    frames = np.maximum.accumulate(np.arange(clips.shape[1])[:, None] * ~hidden, axis=1)
    return clips[np.arange(len(clips))[:, None, None], frames, np.arange(clips.shape[2])]


def occlude(clips):
    centred = points_of(clips - spread(centres(clips), clips))
    side = 2.5 * np.abs(centred).max(axis=(1, 2), keepdims=True)
    inside = np.abs(centred[..., :2] - uniform(-1, 1, len(clips), 1, 2) * side / 6) < 0.1 * side
    return held(clips, (inside[..., 0] & inside[..., 1]).reshape(clips.shape[:3]))


def elastic(clips):
    points, size = points_of(clips), sizes(clips)
    waves = np.sin(points @ (uniform(-1, 1, len(clips), 3, 4) / size) + uniform(0, 6.28, len(clips), 1, 4))
    return points + waves @ (uniform(-0.06, 0.06, len(clips), 4, 3) * size)


def mixed(clips, weights):
    partners, labels = RNG.permutation(len(clips)), np.eye(14, dtype=np.float32)[np.arange(len(clips)) % 14]
    aligned = clips[partners] + spread(centres(clips) - centres(clips)[partners], clips)
    shares = weights.mean(axis=(1, 2))
    return clips + weights * (aligned - clips), labels + shares * (labels[partners] - labels)


def mixup(clips):
    return mixed(clips, RNG.beta(1, 1, (len(clips), 1, 1, 1)).astype(np.float32))


def cutmix(clips):
    side, start = np.sqrt(RNG.beta(1, 1, (len(clips), 1))), RNG.random((2, len(clips), 1))
    frames, joints = (
        np.abs(np.linspace(0, 1, clips.shape[1 + n]) - start[n] * (1 - side) - side / 2) < side / 2 for n in (0, 1)
    )
    return mixed(clips, (frames[:, :, None] & joints[:, None])[..., None].astype(np.float32))
