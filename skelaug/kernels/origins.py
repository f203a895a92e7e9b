"""Depths that are measured from a joint, as those of MediaPipe's hands are. Points have three coordinates."""

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels.jit import exact_kernel, kernel
from skelaug.kernels.points import measured
from skelaug.kernels.vectors import greater

# MediaPipe gives its origins up to 0.004 of a clip's largest depth, and not exactly zero.
_NEARLY_ZERO = 0.01


@kernel
def find_zero_depths(
    flat: Array, state: Array | None, spans: Array, joints: int, origins: Array, column: int, found: Array
) -> int:
    """Of the clips marked as `found`, keep and count those in which a joint has depth, but no pair of `origins`."""
    count = 0
    for clip in range(len(found)):
        if not found[clip]:
            continue
        largest, found[clip] = 0.0, False
        for first in range(spans[clip], spans[clip + 1], joints):
            for pair in range(len(origins)):
                a, b = first + origins[pair, 0], first + origins[pair, 1]
                if measured(state, a) and measured(state, b):
                    largest = max(largest, abs(flat[3 * a + column] + flat[3 * b + column]) / 2)
        for first in range(spans[clip], spans[clip + 1], joints):
            deepest, depths = flat.dtype.type(0), flat[3 * first + column :]
            for joint in range(joints):  # With no early exit, this vectorises.
                depth = abs(depths[np.uint64(3 * joint)])
                deepest = greater(deepest, depth if measured(state, np.uint64(first + joint)) else flat.dtype.type(0))
            if largest < _NEARLY_ZERO * deepest:
                found[clip], count = True, count + 1
                break
    return count


@exact_kernel
def align_depths(
    flat: Array, state: Array | None, spans: Array, clips: Array, joints: int, moved: Array, column: int,
    pairs: tuple[int, int, int, int], targets: Array,
) -> None:  # fmt: skip
    """In each pose of the marked `clips`, shift the `moved` joints in depth, if all of the `pairs` were measured.

    The middle of the first pair gets the depth that the second has in `targets`, which are flat points or depths.
    """
    stride, source = (3, column) if len(targets) == len(flat) else (1, 0)
    half = flat.dtype.type(0.5)
    for clip in range(len(clips)):
        for first in range(spans[clip], spans[clip + 1] if clips[clip] else 0, joints):
            a, b, c, d = first + pairs[0], first + pairs[1], first + pairs[2], first + pairs[3]
            if not (measured(state, a) and measured(state, b) and measured(state, c) and measured(state, d)):
                continue
            wanted = (targets[stride * c + source] + targets[stride * d + source]) * half
            shift = wanted - (flat[3 * a + column] + flat[3 * b + column]) * half
            for joint in range(len(moved) if shift != 0 else 0):
                i = np.uint64(first + moved[joint])
                if measured(state, i):
                    flat[np.uint64(3) * i + np.uint64(column)] += shift
