"""Keeping people in their slots. A pose is (joints, 3): x, y and a score, which is 0 for a joint that was not seen."""

import math

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels.jit import exact_kernel


@exact_kernel
def _extent(pose: Array) -> tuple[int, float, float, float]:
    """How many joints were seen, their centre, and the longer side of their box."""
    count, x, y, left, right, top, bottom = 0, 0.0, 0.0, np.inf, -np.inf, np.inf, -np.inf
    for joint in range(len(pose)):
        if pose[joint, 2] > 0:
            count, x, y = count + 1, x + pose[joint, 0], y + pose[joint, 1]
            left, right = min(left, pose[joint, 0]), max(right, pose[joint, 0])
            top, bottom = min(top, pose[joint, 1]), max(bottom, pose[joint, 1])
    return count, x / max(count, 1), y / max(count, 1), max(right - left, bottom - top)


@exact_kernel
def slot_costs(people: Array, last: Array, speeds: Array, costs: Array, moves: Array) -> None:
    """For each person and slot, the cost of taking it, and the speed that the slot then has, if it follows them."""
    fresh = 1e-9
    for person in range(len(people)):
        fresh = max(fresh, _extent(people[person])[3] / 2)
    for person in range(len(people)):
        seen, x, y, _ = _extent(people[person])
        for slot in range(len(last)):
            known, last_x, last_y, _ = _extent(last[slot])
            shared, gap, across, down = 0, 0.0, 0.0, 0.0
            for joint in range(people.shape[1]):
                if people[person, joint, 2] > 0 and last[slot, joint, 2] > 0:
                    dx, dy = (
                        people[person, joint, 0] - last[slot, joint, 0],
                        people[person, joint, 1] - last[slot, joint, 1],
                    )
                    gap += math.hypot(dx - speeds[slot, 0], dy - speeds[slot, 1])
                    shared, across, down = shared + 1, across + dx, down + dy
            gap = gap / shared if shared else math.hypot(x - last_x, y - last_y)
            empty = fresh * (1 + 1e-6 * slot)  # Lower slots fill first.
            # OpenPose reports fragments of a few joints, which must neither push a person out nor lure them away.
            cost = gap + (1 - shared / seen) * empty / 2 if known else empty
            costs[person, slot], weight = cost * seen, (cost < fresh) / max(shared, 1)
            moves[person, slot, 0], moves[person, slot, 1] = across * weight, down * weight


@exact_kernel
def take_slots(people: Array, slots: Array, frame: int, moves: Array, last: Array, speeds: Array, seen: Array) -> None:
    """Put the people in their slots. `seen` has each slot's last frame; only those seen a frame ago get a speed."""
    for slot in range(len(speeds)):
        speeds[slot, 0] = speeds[slot, 1] = 0.0
    for person in range(len(people)):
        slot = slots[person]
        if seen[slot] == frame - 1:
            speeds[slot, 0], speeds[slot, 1] = moves[person, slot, 0], moves[person, slot, 1]
        seen[slot] = frame
        for joint in range(people.shape[1]):
            for part in range(3):
                last[slot, joint, part] = people[person, joint, part]
