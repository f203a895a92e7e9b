"""What the columns and arrays beside the joints say: where clips begin, what each is, and its times."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.catalogue import class_key
from skelaug.data.described.columns import Joint
from skelaug.data.propose.rows import rows_are_samples
from skelaug.data.propose.words import SPLIT_ROLES, label_column, plain_values, splits_from, words_of
from skelaug.errors import InputError, whole_number

Fields = dict[Any, tuple[str, Array]]  # By name or column: its role, and its values.
Line = Callable[[int], int]
_TOLD = ("label", "subject", *SPLIT_ROLES)


def _with_role(fields: Fields, *roles: str) -> list[Array]:
    return [values for role in roles for its, values in fields.values() if its == role]


def _changes(values: Array) -> Array:
    """Whether each row but the first differs from the one before."""
    before, after = values[:-1], values[1:]
    differs = (
        (before != after) & ((before == before) | (after == after)) if values.dtype.kind == "f" else before != after
    )
    return np.asarray(differs.any(axis=tuple(range(1, values.ndim))))


def known_of(fields: Fields, count: int) -> list[dict[str, Any]]:
    """For each of that many clips, its label, subject and split, from one value for each or one for all."""
    columns: dict[str, Sequence[Any]] = {}
    for name, (role, values) in fields.items():
        if isinstance(name, int) and values.ndim > 1 and role in _TOLD:  # A column of a stack's rows.
            if (values != values[:, :1]).any():
                raise InputError(f"column {name} changes within a clip, so it is no {role}")
            fields = fields | {name: (role, values := values[:, 0])}
        if role in ("label", "subject") and role not in columns:
            column = label_column(name, values, count) if role == "label" else plain_values(values)
            if len(column) != count and len(set(map(str, column))) != 1:
                raise InputError(f"it has {count:,} clips, and {name} has {len(column):,} {role}s")
            columns[role] = column if len(column) == count else column[:1] * count
        elif role in ("joint", "part", "path", "first", "last"):
            raise InputError(f"{name} cannot have the role {role} here")
    columns["split"] = splits_from({name: each for name, each in fields.items() if each[0] in SPLIT_ROLES}, count) or ()
    for listed in _with_role(fields, "classes")[: "label" in columns]:
        names, last = tuple(map(str, plain_values(listed))), listed.size - 1
        columns["classes"] = [names] * count  # A number means something only beside its own file's list.
        labels = columns["label"]
        columns["label"] = [n if isinstance(n, str) else names[whole_number("label", n, 0, last)] for n in labels]
    columns = {role: column for role, column in columns.items() if column}
    return [
        {role: column[index] for role, column in columns.items() if column[index] not in (None, "")}
        for index in range(count)
    ]


def names_of(fields: Fields, count: int) -> list[str]:
    """For the clips of a stack: what a clip array calls them, with their numbers where that is not enough."""
    columns = [plain_values(values) for values in _with_role(fields, "clip") if values.size == count > 1]
    names = ["_".join(map(str, row)) for row in zip(*columns, strict=True)]
    if len(set(names)) == count:
        return names
    return [f"{name}_{number}".lstrip("_") for number, name in enumerate(names or [""] * count)]


def runs_of(
    fields: Fields, count: int, each_row: bool | None, named: bool
) -> tuple[list[str], list[int], list[dict[str, Any]]]:
    """The clips' names, the rows at which they begin and the last ends, and what is known of each."""
    if not fields and not each_row:
        return [""], [0, count], [{}]
    fields = {
        name: (role, values.ravel() if values.size == count else values)
        for name, (role, values) in fields.items()
        if role not in ("joint", "part")
    }
    by_row = {name: each for name, each in fields.items() if each[1].shape[:1] == (count,)}
    told, naming = _with_role(by_row, *_TOLD), _with_role(by_row, "clip")
    # A column "sample" may count the rows, and one called "file" name each frame's picture.
    lasting = [values for values in naming if not _changes(values).all()]
    naming = lasting or (naming if any(_changes(values).any() for values in told) else [])
    lengths = next((values.ravel() for values in _with_role(fields, "length")), None)
    if lengths is not None:
        if lengths.dtype.kind not in "iuf" or lengths.sum() != count or not (lengths > 0).all() or (lengths % 1).any():
            raise InputError(f"expected lengths that add up to its {count:,} frames")
        starts, naming = np.cumsum(lengths).astype(np.int64) - lengths.astype(np.int64), []
    else:
        starts = _starts([*naming, *told], count)
        if each_row is None and not naming and not _with_role(by_row, "time", "frame"):
            each_row = rows_are_samples(len(_starts(_with_role(by_row, "label"), count)), len(starts), count, named)
        starts, naming = (np.arange(count), []) if each_row else (starts, naming)
    known = known_of(fields | {name: (role, values[starts]) for name, (role, values) in by_row.items()}, len(starts))
    cells = zip(*(plain_values(values[starts]) for values in naming), strict=True)
    names = ["_".join(str(cell) for cell in row if cell not in (None, "")) for row in cells]
    if len(set(names)) < len(names):
        told_by = [[str(each[role]) for role in ("split", "subject", "label") if role in each] for each in known]
        names = ["/".join([*before, name]) for before, name in zip(told_by, names, strict=True)]
    names = [name or str(number) for number, name in enumerate(names or [""] * len(starts))]
    return names if len(names) > 1 else [""], [*starts.tolist(), count], known


def _starts(columns: list[Array], count: int) -> Array:
    """The rows at which any column changes, other than in spelling."""
    is_start = np.arange(count) == 0
    for values in columns:
        rows = np.flatnonzero(_changes(values)) + 1
        if values.dtype.kind in "OU" and values.ndim == 1:
            rows = rows[[class_key(str(values[row])) != class_key(str(values[row - 1])) for row in rows]]
        is_start[rows] = True
    return np.flatnonzero(is_start)


def refuse_repeats(fields: Fields, cuts: list[int], line: Line) -> None:
    for frames in (values.ravel() for values in _with_role(fields, "frame")):
        twice = np.flatnonzero(frames[1:] == frames[:-1]) + 1
        # Now and then a clip of one frame may be followed by another.
        if 0 < len(twice) < len(frames) - 1 and (not np.isin(twice, cuts).all() or 4 * len(twice) > len(frames)):
            raise InputError(
                f"line {line(int(twice[0]))}: the frame number repeats, as if for another hand or person; put all of "
                "a frame's joints in one row, name each row's joint in a column named joint, or keep each one's rows "
                "together under a column named clip"
            )


def clock(fields: Fields, span: slice, count: int, line: Line | None = None) -> tuple[Array | None, bool]:
    """A clip's times from 0, by its time or else its frame numbers, and whether blank ones were filled in."""
    for values in _with_role(fields, "time", "frame"):
        if values.size != count or values.dtype.kind not in "fiu":
            name = next(name for name, (_, its) in fields.items() if its is values)
            raise InputError(f"{name} is no time for each of its {count:,} frames; give --role {name}=ignore")
        times = values.ravel()[span].astype(np.float64)
        if is_mended := not np.isfinite(times).all():
            if len(known := np.flatnonzero(np.isfinite(times))) < 2:
                continue
            pace, rows = (times[known[-1]] - times[known[0]]) / (known[-1] - known[0]), np.arange(len(times))
            times = np.interp(rows, known, times[known]) + pace * (rows - rows.clip(known[0], known[-1]))
        if line is not None and len(back := np.flatnonzero(np.diff(times) < 0)):
            raise InputError(
                f"line {line(int(span.start + back[0] + 1))}: the time or frame number goes back; keep a file for "
                "each clip, or tell clips apart in a column named clip"
            )
        if (first := times.min()) < times.max():
            return times - first, is_mended
    return None, False


def numbered_joints(fields: Fields, span: slice) -> tuple[Array, tuple[Joint, ...]]:
    """For each row the number of its joint, and the joints' names in the order in which they first appear."""
    columns = [values.ravel()[span] for values in _with_role(fields, "part", "joint")]
    # Most tables list the same joints for each frame, so that only the first frame's need be looked at.
    firsts = np.flatnonzero(np.logical_and.reduce([values[: 1 << 12] == values[0] for values in columns]))
    period, count = int(firsts[1]) if len(firsts) > 1 else len(columns[0]), len(columns[0])
    # A column's equal texts are one object, so that their addresses can be compared.
    if any(values.tobytes() != values[:period].tobytes() * (count // period) for values in columns):
        period = count
    numbers, joints = _ranked(tuple(tuple(values[:period].tolist()) for values in columns))
    return np.tile(numbers, count // period), joints


@lru_cache(maxsize=1)  # Most files of a tree list the same.
def _ranked(columns: tuple[tuple[Any, ...], ...]) -> tuple[Array, tuple[Joint, ...]]:
    keys = list(zip(*(plain_values(np.array(column)) for column in columns), strict=True))
    joints = {key: tuple(word for cell in key for word in words_of(str(cell))) for key in dict.fromkeys(keys)}
    ranks = {joint: rank for rank, joint in enumerate(dict.fromkeys(joints.values()))}
    return np.array([ranks[joints[key]] for key in keys]), tuple(ranks)


def rows_by_joint(numbers: Array, times: Array | None, order: list[int], line: Line) -> tuple[Array, Array | None]:
    """(T, 1, J): the row of each frame's joints, in that `order` of their numbers, or -1. And the frames' times.

    Without times, a frame begins where the first joint recurs.
    """
    if times is None:
        frames = np.cumsum(numbers == numbers[0]) - 1
    elif (times[1:] >= times[:-1]).all():
        starts = np.append(0, np.flatnonzero(times[1:] > times[:-1]) + 1)
        times, frames = times[starts], np.arange(len(starts)).repeat(np.diff(starts, append=len(times)))
    else:
        times, frames = np.unique(times, return_inverse=True)
    count, width = frames.max() + 1, numbers.max() + 2  # With one joint more, for those that are absent.
    if count * max(width, len(order)) > 1000 * len(numbers):
        raise InputError("it has a joint a row, but hardly any two rows share a frame and a joint's name")
    sources, places, rows = np.full(count * width, -1), frames * width + numbers, np.arange(len(numbers))
    sources[places] = rows
    if np.count_nonzero(sources >= 0) < len(rows):
        raise InputError(f"line {line(int((sources[places] != rows).argmax()))}: its frame has this joint twice")
    return sources.reshape(count, 1, width).take(order, axis=2), times
