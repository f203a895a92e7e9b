"""Giving hidden (and, on request, missing) points the place of visible ones, in place."""

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels import HIDDEN, MISSING
from skelaug.kernels.jit import kernel
from skelaug.kernels.points import Axes, load, store


@kernel
def kinds_of_gaps(state: Array) -> int:
    """MISSING if a point is missing, and HIDDEN if one that was measured is hidden."""
    found = np.uint8(0)
    for i in range(len(state)):
        found = np.uint8(found | (MISSING if state[i] & MISSING else state[i]))
    return int(found)


@kernel
def fill_joints(joints: Array, state: Array, clips: Array, missing_too: bool) -> None:
    """Interpolate each joint between its nearest visible frames, or hold the only one. Clears `state` there."""
    for clip in range(len(clips) - 1):
        first, last = clips[clip], clips[clip + 1]
        gapped, seen = np.zeros(joints.shape[1], np.uint8), np.zeros(joints.shape[1], np.uint8)
        for frame in range(first, last):  # Along the rows, this vectorises.
            for joint in range(len(gapped)):
                gapped[joint] |= state[np.uint64(frame), joint]
                seen[joint] |= state[np.uint64(frame), joint] == 0
        for joint in range(joints.shape[1]):
            start = first if gapped[joint] and seen[joint] else last
            while start < last:
                stop = start
                while stop < last and state[stop, joint]:
                    stop += 1
                if stop > start:
                    before, after = start - 1 if start > first else stop, stop if stop < last else start - 1
                    for frame in range(start, stop):
                        if missing_too or not state[frame, joint] & MISSING:
                            weight = (frame - before) / max(after - before, 1)
                            for k in range(joints.shape[2]):
                                origin = joints[before, joint, k]
                                joints[frame, joint, k] = origin + weight * (joints[after, joint, k] - origin)
                            state[frame, joint] = 0
                start = stop + 1


@kernel
def move_to_means(flat: Array, state: Array, missing_too: bool, axes: Axes) -> None:
    """Put hidden joints, and missing ones too if asked, at the mean of their frame's visible ones, or else at 0.

    In a frame with no visible joint, hidden ones go to their own mean, unless missing ones are to be moved.
    """
    joints, kept, nothing = state.shape[1], np.uint8(0 if missing_too else MISSING), flat.dtype.type(0)
    for frame in range(len(state)):
        marks, first = state[frame], frame * joints
        wanted = seen = np.uint8(0)
        for joint in range(joints):
            wanted, seen = np.uint8(wanted | (marks[joint] & ~kept)), np.uint8(seen | (marks[joint] == 0))
        if not wanted:
            continue
        uncounted = MISSING | HIDDEN if seen or missing_too else MISSING
        x, y, z, count = 0.0, 0.0, 0.0, 0
        for joint in range(joints):  # With no branch, this vectorises.
            (u, v, w), counts = load(flat, first + joint, axes), marks[joint] & uncounted == 0
            x, y = x + (u if counts else nothing), y + (v if counts else nothing)
            z, count = z + (w if counts else nothing), count + counts
        share = 1 / max(count, 1)
        for joint in range(joints):
            if marks[joint] and not marks[joint] & kept:
                store(flat, first + joint, axes, x * share, y * share, z * share)


@kernel
def choose_donors(state: Array, frames: Array, missing_too: bool, donors: Array) -> None:
    """For each point, the point whose place it takes: itself, or visible ones spread evenly over its frame."""
    visible = np.empty(len(state), np.int64)
    for frame in range(len(frames) - 1):
        first, last, count = frames[frame], frames[frame + 1], 0
        for i in range(first, last):
            donors[i] = visible[count] = i
            count += state[i] == 0
        if count == 0 or count == last - first:
            continue
        place, stride = 0.0, count / (last - first - count)
        for i in range(first, last):
            if state[i] and (missing_too or not state[i] & MISSING):
                donors[i] = visible[int(place)]
                place += stride
