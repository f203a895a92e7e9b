"""The kernels of a policy that is one matrix, in a single call."""

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels.affine import multiply
from skelaug.kernels.inspect import ANCHOR_WIDTH, MAY_HAVE_GAPS, measure_extents, measure_sizes, survey
from skelaug.kernels.jit import kernel
from skelaug.kernels.origins import align_depths, find_zero_depths
from skelaug.kernels.points import Axes, flattened
from skelaug.kernels.roots import find_roots
from skelaug.kernels.tape import run_tape

UNFINISHED = 4  # A bit beside those of a survey.
# Pieces that may keep their own origin of depth: the origins, their joints end to end, offsets into those, and the
# column of depth.
type Standing = tuple[Array, Array, Array, int]


@kernel
def _even_offsets(groups: int, size: int) -> Array:
    offsets = np.empty(groups + 1, np.int64)
    for group in range(groups + 1):
        offsets[group] = group * size
    return offsets


@kernel
def move_clip(
    joints: Array, state: Array | None, checked: bool, keys: Array, out: Array, basis: Array, scales: Array | None,
    axes: Axes, code: Array, constants: Array, width: int, column: int, watched: int | None,
    standing: Standing | None,
) -> int:  # fmt: skip
    """Survey (T, J, D) joints, measure them, draw and multiply. `checked` says that `state` has their gaps.

    Returns the survey's bits, and UNFINISHED if there may be gaps, points to hide, or no size.
    """
    flat, (length, count, _) = flattened(joints), joints.shape
    found = 0 if checked else survey(flat)
    if found & MAY_HAVE_GAPS:
        return found | UNFINISHED
    frames, clips = _even_offsets(length, count), _even_offsets(1, length)
    anchors, values = np.zeros((1, ANCHOR_WIDTH + 1)), np.empty((1, width))
    if checked:
        anchors[0, ANCHOR_WIDTH] = find_roots(flat, state, clips, count, axes, np.zeros(1, np.bool_))
    measure_extents(flat, state, frames, clips, basis, axes, False, anchors)
    if scales is not None:
        measure_sizes(flat, state, frames, clips, count, scales, axes, anchors)
        if anchors[0, 3] == 0:
            return found | UNFINISHED
    run_tape(code, constants, keys, anchors, values)
    spans = _even_offsets(1, length * count)
    may_hide = multiply(flat, state, spans, values, column, watched, axes, axes, flattened(out))
    if standing is not None:
        (origins, members, firsts, depth), held = standing, np.ones(1, np.bool_)
        find_zero_depths(flat, state, spans, count, origins, depth, held)
        for piece in range(len(origins)):
            a, b, moved = origins[piece, 0], origins[piece, 1], members[firsts[piece] : firsts[piece + 1]]
            align_depths(flattened(out), state, spans, held, count, moved, depth, (a, b, a, b), flat)
    return found | UNFINISHED if may_hide else found
