"""Several people in one clip: giving each a slot and keeping them in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.geometry.clips import Skeleton
from skelaug.kernels.person_slots import slot_costs, take_slots


def in_slots(values: Array, people: int) -> Array:
    """(T, M, ...) with that many people: the first ones, then zeros."""
    if values.shape[1] == people:
        return values
    slots = np.zeros((len(values), people, *values.shape[2:]), values.dtype)
    slots[:, : values.shape[1]] = values[:, :people]
    return slots


def skeleton_of_people(joints: Array, scores: Array | None, **description: Any) -> Skeleton:
    """From (T, M, J, C) and (T, M, J). Data with one slot gets the ordinary shape (T, J, C)."""
    alone = joints.shape[1] == 1
    channels = None if scores is None else {"score": (scores[:, 0] if alone else scores).astype(np.float32)}
    return Skeleton(
        joints[:, 0] if alone else joints, dims="TJC" if alone else "TMJC", channels=channels, **description
    )


def slot_order(frames: Sequence[Array]) -> list[Array]:
    """The slot of each person in each frame's (people, J, 3) of x, y and score.

    Each frame is matched to where the slots' people were last seen, moved on at their last speed. Someone further than
    half a body from all of those takes a fresh slot if there is one.
    """
    from scipy.optimize import linear_sum_assignment

    count, order = max(map(len, frames)), list[Array]()
    last, speeds, seen = np.zeros((count, *frames[0].shape[1:])), np.zeros((count, 2)), np.full(count, -2)
    costs, moves = np.empty((count, count)), np.empty((count, count, 2))
    first = next((frame for frame, people in enumerate(frames) if len(people)), 0)
    for frame, people in enumerate(np.ascontiguousarray(each, np.float64) for each in frames):
        if frame <= first or not len(people):
            order.append(np.arange(len(people)))
        else:
            slot_costs(people, last, speeds, costs, moves)
            order.append(linear_sum_assignment(costs[: len(people)])[1])
        if len(people):
            take_slots(people, order[-1], frame, moves, last, speeds, seen)
    return order
