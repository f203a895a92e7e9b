"""A whole preset in vectorised NumPy, fused as a careful author would: frames are picked once and multiplied once.

It has the preset's kinds of steps, at fixed magnitudes. It checks nothing and knows no missing points.
"""

import numpy as np
import numpy_peers as plain
from inputs import RNG
from numpy_peers import uniform

_EYE, _FLIP = np.eye(3, dtype=np.float32), np.diag(np.float32([-1, 1, 1]))


def _turn(count):
    angles, matrices = uniform(-0.26, 0.26, count), np.zeros((count, 3, 3), np.float32)
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(angles)
    matrices[:, 1, 0], matrices[:, 0, 1], matrices[:, 2, 2] = np.sin(angles), -np.sin(angles), 1
    return matrices


def _window(t, count):
    position = uniform(0, 1, count, 1)
    return position + uniform(0.8, 1, count, 1) * (t - position)


def _warp(t, count):
    a, b, c, d = uniform(0.5, 1.5, 4, count, 1)
    return t * (4 * a + t * (6 * (b - a) + t * (4 * (a - 2 * b + c) + t * (d - a + 3 * (b - c))))) / (a + b + c + d)


MATRICES = {
    "Rotate": _turn,
    "Zoom": lambda count: _EYE * uniform(0.9, 1.1, count, 1, 1),
    "Crop": lambda count: _EYE / uniform(0.9, 0.95, count, 1, 1),
    "Stretch": lambda count: _EYE * uniform(0.85, 1.15, count, 1, 3),
    "Shear": lambda count: _EYE + (1 - _EYE) * uniform(-0.15, 0.15, count, 3, 3),
    "Mirror": lambda count: np.where(RNG.random((count, 1, 1)) < 0.5, _FLIP, _EYE),
}
TIME_MAPS = {"TemporalCrop": _window, "TimeWarp": _warp}


def _retimed(clips, maps, blend):
    count, length = clips.shape[:2]
    t, rows = np.linspace(0, 1, length, dtype=np.float32), np.arange(count)[:, None]
    for time_map in maps:
        t = time_map(t, count)
    positions = t * (length - 1)
    if not blend:
        return clips[rows, (positions + 0.5).astype(int)]
    before = np.minimum(positions.astype(int), length - 2)
    first = clips[rows, before]
    return first + (positions - before).astype(np.float32)[..., None, None] * (clips[rows, before + 1] - first)


def _moved(clips, names, size):
    count, points, middle = len(clips), plain.points_of(clips), plain.centres(clips)
    matrices, *others = (MATRICES[name](count) for name in names if name in MATRICES)
    for other in others:
        matrices = matrices @ other
    source, target = middle, middle
    if "Crop" in names:
        half = 1.25 * np.abs(clips - plain.spread(middle, clips)).max(axis=(1, 2, 3))[:, None, None]
        source = middle + uniform(-0.1, 0.1, count, 1, 3) * half
    if "Translate" in names:
        target = middle + uniform(-0.2, 0.2, count, 1, 3) * size
    moved = (points @ matrices).reshape(clips.shape)
    moved += plain.spread(target - source @ matrices, clips)
    return moved


def _smooth_noise(clips, size, period=8):
    count, length = clips.shape[:2]
    knots = RNG.standard_normal((count, length // period + 2, clips[0, 0].size), np.float32)
    knot, rest = np.divmod(np.arange(length), period)
    weights = np.zeros((length, knots.shape[1]), np.float32) if length < 256 else None
    ease = (rest / period).astype(np.float32)
    if weights is None:
        noise = knots[:, knot] * (1 - ease[:, None]) + knots[:, knot + 1] * ease[:, None]
    else:  # For short clips, one product is faster than two gathers.
        weights[np.arange(length), knot], weights[np.arange(length), knot + 1] = 1 - ease, ease
        noise = weights @ knots
    return clips + (0.03 * size * noise).reshape(clips.shape)


def numpy_policy(policy, layout=None):
    """A function of a batch (B, T, N, 3): of joints if they have a layout, and else of clouds."""
    names = [type(step).__name__ for step in policy.leaves()]
    bones = layout and plain.Bones(layout)
    body = {"Reorient": plain.reorient, "Amplitude": plain.amplitude}
    body |= {"BoneScale": bones.scale, "JointRotate": bones.rotate} if bones else {}
    if unknown := set(names) - {*MATRICES, *TIME_MAPS, *body, "Translate", "Jitter", "BrightnessContrast"}:
        raise NotImplementedError(f"the NumPy peer has no {min(unknown)} yet")
    steps, maps = ([table[name] for name in names if name in table] for table in (body, TIME_MAPS))
    sized = "Jitter" in names or "Translate" in names

    def run(clips):
        size = plain.sizes(clips) if sized else None
        for step in steps:
            clips = step(clips)
        clips = _moved(_retimed(clips, maps, bones is not None) if maps else clips, names, size)
        return _smooth_noise(clips, size) if "Jitter" in names else clips

    return run
