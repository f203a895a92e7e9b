"""Finding missing points and measuring anchors."""

import math
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels import MISSING
from skelaug.kernels.jit import kernel
from skelaug.kernels.lanewise import block_at, read_joint, transpose
from skelaug.kernels.points import Axes, load, measured
from skelaug.kernels.vectors import LANES, greater, largest, lesser, magnitude, read, spread, total, where

ANCHOR_WIDTH = 6  # Centre x, y and z, size, canvas, reach.
CANVAS_MARGIN = 1.25
FINE, INFINITE, LONE_ZERO = range(3)
ZEROS_UNSTATED, ZEROS_MISSING, ZEROS_REAL = range(3)
MAY_HAVE_GAPS, MAY_BE_PIXELS = 1, 2  # The bits of a survey.
PIXEL_SIZED = 20
_SUSPECT = 128  # A bit of the state, within `mark_missing`: the point is infinite, or a zero that may be lost.


@kernel
def survey(flat: Array) -> int:
    """A quick pass that spares most data a closer look: is a number zero or not finite, and is one large?"""
    real, whole = flat.dtype.type, len(flat) // (2 * LANES) * 2 * LANES
    lows, highs, sums = spread(real(1)), spread(real(0)), spread(real(0))
    for i in range(0, whole, 2 * LANES):
        first, second = magnitude(read(flat, i)), magnitude(read(flat, i + LANES))
        lows, highs = lesser(lows, lesser(first, second)), greater(highs, greater(first, second))
        sums = sums + (first + second)
    low, high, summed = -largest(lows * real(-1)), largest(highs), total(sums)
    for i in range(whole, len(flat)):
        low, high, summed = lesser(low, abs(flat[i])), greater(high, abs(flat[i])), summed + abs(flat[i])
    if not summed < np.inf:  # Beside a NaN, the extremes mean nothing.
        return MAY_HAVE_GAPS | (MAY_BE_PIXELS if _has_large(flat) else 0)
    return (0 if low > 0 else MAY_HAVE_GAPS) | (MAY_BE_PIXELS if high > PIXEL_SIZED else 0)


@kernel
def _has_large(flat: Array) -> bool:
    large = False
    for i in range(len(flat)):
        large |= abs(flat[i]) > flat.dtype.type(PIXEL_SIZED)
    return large


@kernel
def mark_missing(
    flat: Array, frames: Array, bodies: Array | None, zeros: int, axes: Axes, state: Array
) -> tuple[int, int]:
    """Add NaN points and all-zero bodies to `state`. Returns the first fault and its point, or FINE and the bits set.

    `bodies` are offsets into a frame, and None for a cloud.
    """
    suspect, any_zero, real_zeros = False, False, zeros == ZEROS_REAL
    for i in range(len(state)):
        x, y, z = load(flat, i, axes)
        length = abs(x) + abs(y) + abs(z)
        state[i] |= np.uint8(MISSING if length != length else 0)
        odd = (state[i] & MISSING == 0) & (((length == 0) & (not real_zeros)) | (length == np.inf))
        state[i] |= np.uint8(_SUSPECT if odd else 0)
        suspect, any_zero = suspect | odd, any_zero | (length == 0)
    for frame in range(len(frames) - 1 if suspect or any_zero else 0):
        for body in range(1 if bodies is None else len(bodies) - 1):
            first = frames[frame] + (0 if bodies is None else bodies[body])
            last = frames[frame + 1] if bodies is None else frames[frame] + bodies[body + 1]
            odd = suspect and _cleared(state[first:last])
            if odd or (real_zeros and _all_zero(flat, first, last, axes, state)):
                fault, point = _mark_zeros(flat, first, last, zeros, bodies is None, axes, state)
                if fault != FINE:
                    return fault, point
    bits = np.uint8(0)
    for i in range(len(state)):
        bits = np.uint8(bits | state[i])
    return FINE, int(bits)


@kernel
def _all_zero(flat: Array, first: int, last: int, axes: Axes, state: Array) -> bool:
    for i in range(first, last):
        x, y, z = load(flat, i, axes)
        if abs(x) + abs(y) + abs(z) > 0 and measured(state, np.uint64(i)):
            return False
    return True


@kernel
def _cleared(state: Array) -> bool:
    """Take the mark off the suspect points, and say whether there were any."""
    marks = np.uint8(0)
    for i in range(len(state)):
        marks = np.uint8(marks | state[i])
        state[i] &= np.uint8(255 - _SUSPECT)
    return bool(marks & _SUSPECT)


@kernel
def _mark_zeros(
    flat: Array, first: int, last: int, zeros: int, cloud: bool, axes: Axes, state: Array
) -> tuple[int, int]:
    """A cloud has no root, so several of a frame's points at zero are padding, unless zeros are said to be real."""
    zero, at_zero, others = -1, 0, 0
    for i in range(first, last):
        if state[i] & MISSING:
            continue
        x, y, z = load(flat, i, axes)
        length = abs(x) + abs(y) + abs(z)
        if math.isinf(length):
            return INFINITE, i
        if length == 0:
            zero, at_zero = i if zero < 0 else zero, at_zero + 1
        else:
            others += 1
    if zero < 0:
        return FINE, 0
    padding = cloud and at_zero > 1 and zeros == ZEROS_UNSTATED
    lone = (others > 0 or last - first == 1) and not padding
    if lone and zeros == ZEROS_UNSTATED:
        return LONE_ZERO, zero
    if not lone or zeros == ZEROS_MISSING:
        for i in range(zero, last):
            x, y, z = load(flat, i, axes)
            if x == 0 and y == 0 and z == 0:
                state[i] |= MISSING
    return FINE, 0


@kernel
def _first_measured(state: Array | None, first: int, last: int) -> int:
    while first < last and not measured(state, first):
        first += 1
    return first


@kernel
def measure_extents(
    flat: Array, state: Array | None, frames: Array, clips: Array, basis: Array, axes: Axes, centred: bool, out: Array
) -> int:
    """Write each clip's centre (unless `centred` says it is there) and the canvas about it, in the camera frame.

    Returns the first clip with no measured point, or -1.
    """
    n, real, empty = len(axes), flat.dtype.type, -1
    for clip in range(len(clips) - 1):
        last = frames[clips[clip + 1]]
        first = _first_measured(state, frames[clips[clip]], last)
        if first == last:
            empty = clip if empty < 0 else empty
            continue
        x0, y0, z0 = load(flat, first, axes)
        low_x, low_y, low_z, high_x, high_y, high_z = x0, y0, z0, x0, y0, z0
        total_x, total_y, total_z, count = 0.0, 0.0, 0.0, 0
        # Short runs, summed about one of the points, keep float32 sums accurate.
        for start in range(first, last, 4096):
            run = flat[n * start : n * min(start + 4096, last)]
            sum_x, sum_y, sum_z = real(0), real(0), real(0)
            for i in range(len(run) // n):
                x, y, z = load(run, i, axes)
                there = measured(state, np.uint64(start + i))
                x, y, z = x if there else x0, y if there else y0, z if there else z0
                sum_x, sum_y, sum_z, count = sum_x + (x - x0), sum_y + (y - y0), sum_z + (z - z0), count + there
                low_x, low_y, low_z = lesser(x, low_x), lesser(y, low_y), lesser(z, low_z)
                high_x, high_y, high_z = greater(x, high_x), greater(y, high_y), greater(z, high_z)
            total_x, total_y, total_z = total_x + sum_x, total_y + sum_y, total_z + sum_z
        farthest = 0.0
        for axis in range(3):
            if not centred:
                mean = _along(basis, axis, x0 + total_x / count, y0 + total_y / count, z0 + total_z / count)
                out[clip, axis] = mean
            low = _along(basis, axis, np.float64(low_x), np.float64(low_y), np.float64(low_z))
            high = _along(basis, axis, np.float64(high_x), np.float64(high_y), np.float64(high_z))
            farthest = max(farthest, max(abs(low - out[clip, axis]), abs(high - out[clip, axis])))
        if not centred:
            out[clip, 4] = 2 * CANVAS_MARGIN * farthest
        out[clip, 5] = max(out[clip, 4], 2 * CANVAS_MARGIN * farthest)
    return empty


@kernel
def _along(basis: Array, axis: int, x: Any, y: Any, z: Any) -> Any:
    return basis[axis, 0] * x + basis[axis, 1] * y + basis[axis, 2] * z


@kernel
def measure_sizes(
    flat: Array, state: Array | None, frames: Array, clips: Array, joints: int, scales: Array, axes: Axes, out: Array
) -> None:
    """Write each clip's RMS distance of points from their frame's centre or, if that is 0, from the clip's.

    `joints` are a skeleton's points in a frame, or 0, and `scales` are the columns' units.
    """
    real, n = flat.dtype.type, len(axes)
    units, columns = (
        (real(scales[0]), real(scales[1]), real(scales[2] * (n - 2))),
        np.zeros(LANES * n * joints, flat.dtype),
    )
    for clip in range(len(clips) - 1):
        first, last, variation, count = clips[clip], clips[clip + 1], 0.0, 0
        if state is None and joints:
            for frame in range(first, last, LANES):
                start, length = block_at(frame, first, last)
                transpose(flat, (start * n * joints, n * joints), (length, n * joints), columns, (0, LANES))
                fresh = (1 << length) - (1 << (frame - start))  # The lanes that no earlier block has covered.
                variation += total(where(fresh, _block_variation(columns, joints, n, units), spread(real(0))))
            count = (last - first) * joints
        else:
            for frame in range(first, last):
                own, number = _frame_variation(flat, state, frames[frame], frames[frame + 1], units, axes)
                variation, count = variation + own, count + number
        if variation <= 0:
            variation, count = _frame_variation(flat, state, frames[first], frames[last], units, axes)
        out[clip, 3] = math.sqrt(max(variation, 0.0) / max(count, 1))


@kernel
def _with_point(sums: Any, point: Any, origin: Any, units: Any) -> Any:
    """The sums of x, y, z and the squares, with one more point. Taken about one of the points, they stay accurate."""
    x, y, z = (point[0] - origin[0]) * units[0], (point[1] - origin[1]) * units[1], (point[2] - origin[2]) * units[2]
    return sums[0] + x, sums[1] + y, sums[2] + z, sums[3] + (x * x + y * y + z * z)


@kernel
def _variation(sums: Any, share: Any) -> Any:
    """The sum of squared distances from the mean, where each point has this `share` in it."""
    return sums[3] - (sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2]) * share


@kernel
def _frame_variation(flat: Array, state: Array | None, first: int, last: int, units: Any, axes: Axes) -> Any:
    first, zero = _first_measured(state, first, last), flat.dtype.type(0)
    if first == last:
        return zero, 0
    sums, origin, count = (zero, zero, zero, zero), load(flat, first, axes), 0
    for i in range(first, last):
        point, there = load(flat, i, axes), measured(state, np.uint64(i))
        sums, count = _with_point(sums, point if there else origin, origin, units), count + there
    return _variation(sums, flat.dtype.type(1 / count)), count


@kernel
def _block_variation(columns: Array, joints: int, dimensions: int, units: Any) -> Any:
    zero, origin = spread(columns.dtype.type(0)), read_joint(columns, 0, dimensions)
    sums = zero, zero, zero, zero
    for joint in range(1, joints):
        sums = _with_point(sums, read_joint(columns, joint, dimensions), origin, units)
    return _variation(sums, columns.dtype.type(1 / joints))


@kernel
def count_live_frames(state: Array | None, frames: Array, clips: Array, live: Array) -> None:
    """Each clip's length without its trailing frames that hold no measured point; at least 1."""
    for clip in range(len(clips) - 1):
        frame, point = clips[clip + 1] - 1, frames[clips[clip + 1]] - 1
        while point >= frames[clips[clip]] and not measured(state, point):
            point -= 1
        while frame > clips[clip] and frames[frame] > point:
            frame -= 1
        live[clip] = frame + 1 - clips[clip]
