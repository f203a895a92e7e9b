"""Proposing what a row holds: the order of an array's axes, the joints' columns, and the roles of the others."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.catalogue import class_key
from skelaug.data.containers.tables import Table, number_in
from skelaug.data.described.columns import ADVICE, Joint, from_header, group_of, joint_and_part, parse_columns, spelled
from skelaug.data.description import Description
from skelaug.data.propose.words import SPLIT_ROLES, role_named, role_of, two_readings, without_rivals, words_of
from skelaug.errors import InputError
from skelaug.geometry.columns import SCORE, third_may_be_score
from skelaug.geometry.format import METRES
from skelaug.geometry.layouts import LAYOUTS, layout, layout_of_width, row_columns

Roles = dict[int, str]
_PARTS = {"pose", "body", "face", "left_hand", "right_hand", "left", "right"}
_NO_POSITIONS = {
    *("bbox", "box", "size", "scale", "normal", "direction", "dir", "gaze", "vel", "velocity", "acc", "accel"),
    *("acceleration", "gyro", "mag", "rot", "rotation", "quat", "quaternion", "q", "orientation", "angle", "euler"),
}
_SPACES = {"world", "pixel", "screen", "image", "color", "depth", "norm", "normalized", "smooth", "filtered"}
_ENDS = {"first": "first", "start": "first", "begin": "first", "last": "last", "end": "last", "stop": "last"}


def propose_dims(shape: tuple[int, ...], given: Description, is_stack: bool, is_frame: bool) -> str:
    """The axes of one clip. `is_stack` says that labels or the like go with the first axis."""
    shaped = len(shape) > 1 and shape[-1] <= 4
    if len(shape) < 2 or (len(shape) == 2 and shaped and is_frame):
        return "JC" if shaped else "F"
    if len(shape) == 4 and shaped and shape[1] <= 4 and not is_stack:
        doubt = f"shape {shape} may be frames of people, or clips of frames"
        raise two_readings(doubt, {"dims": "TMJC"}, {"dims": "TJC"})
    if len(shape) > 3 + shaped:
        raise InputError(
            f"expected (T, J, 2 or 3), flat rows or a stack of either, got {shape}; or give --dims (dims=)"
        )
    return "TJC" if shaped and len(shape) > 2 else "TF"


def is_one_frame(shape: tuple[int, ...], given: Description) -> bool:
    if given.dims is not None:
        return "T" not in given.dims.upper() and len(shape) == len(given.dims)
    if len(shape) != 2 or shape[-1] > 5:
        return len(shape) == 1 or shape[:1] == (1,)
    return shape[0] in ({len(given.joints)} if given.joints else {len(layout(name)) for name in LAYOUTS})


def rows_are_samples(labels: int, runs: int, rows: int, named: bool) -> bool:
    """For labelled rows with no clip or time column. Below a header, long runs of one label are clips."""
    if labels < 2 or runs == rows:
        return False
    are_samples = not named or rows < 3 * runs
    reading, other = ("each row", "TF (or TJC)") if are_samples else ("each run of rows with one label", "F")
    warnings.warn(f"took {reading} for a clip, as no column tells clips apart; else give --dims {other}", stacklevel=2)
    return are_samples


def propose_layout(joints: Sequence[Joint]) -> str | None:
    """For joints that are named by MediaPipe Holistic's parts."""
    parts = set(map(group_of, joints))
    if parts - {"face"} != {"body", "left_hand", "right_hand"}:
        return None
    return next((name for name in ("holistic75", "holistic543") if len(layout(name)) == len(joints)), None)


def propose_columns(table: Table, given: Description, told: Roles, one_joint: bool) -> tuple[dict[str, Any], Roles]:
    """Fields of the Description, and a role for each column that is not among the joints' or `told` already."""
    chosen, parts = parse_columns(given.columns, table.header, table.width)
    unclaimed = [column for column in range(table.width) if column not in told]
    roles = _by_name(table, sorted(set(unclaimed).difference(chosen)), told)
    free = [column for column in chosen or unclaimed if column not in roles and column not in told]
    named = table.header and from_header(table.header, free if chosen else _positions(table.header, free, given), parts)
    if named:
        fields, used = {"layout": propose_layout(named.joints or ())}, named.used
        if not given.keys() & {"image_size", "scale"}:
            fields["unit"] = _unit([(table.header or ())[column] for column in named.coordinates.ravel()])
    else:
        is_long = "joint" in (*told.values(), *roles.values()) or (len(free) <= 4 and len(given.joints or ()) > 2)
        fields, columns = _by_count(table, given, free, bool(chosen), parts, one_joint or is_long)
        used = set(columns)
    rest = [column for column in unclaimed if column not in used and column not in roles]
    clocks = [column for place, column in enumerate(rest[:2]) if column == place and _rises(table, column)]
    if not named and clocks and not {"time", "frame"} & {*told.values(), *roles.values()}:
        roles |= dict(zip(clocks, ("frame", "time"), strict=False))
    return fields, dict.fromkeys((column for column in rest if column < table.width - table.spare), "ignore") | roles


def propose_index_roles(
    columns: Mapping[Any, list[Any]], told: Mapping[Any, str], find: Callable[[Any], str | None]
) -> dict[Any, str]:
    """For an index's columns that were not `told`. `find` gives the clip that a cell names."""
    guesses: dict[Any, str] = {}
    if "path" not in told.values():
        hits = {name: len(set(map(find, cells)) - {None}) for name, cells in columns.items()}
        guesses["path" if "path" in hits else max(hits, key=hits.__getitem__)] = "path"
    others = []
    for name in (name for name in columns if name not in told and name not in guesses):
        words, cells = [word for word in words_of(str(name)) if word != "frame"], np.array(columns[name], object)
        role = _ENDS.get("".join(words)) or role_of(str(name), cells)
        if name == 1 and len(columns) == 2:  # The usual list of paths and labels.
            role = role or "label"
        is_used = role in ("label", "first", "last", "subject", *SPLIT_ROLES)
        others.append((name, str(role) if is_used else "ignore", cells))
    return guesses | dict(zip((name for name, _, _ in others), without_rivals(others, told.values()), strict=True))


def _unit(names: Sequence[str]) -> str | None:
    """Of coordinates called x0_mm or "wrist x (px)"."""
    units = {unit for name in names if (unit := words_of(name)[-1]) in (*METRES, "px")}
    if len(units) > 1:
        raise InputError(f"its coordinates are in {' and '.join(sorted(units))}; {ADVICE}, or give a `scale`")
    return min(units, default=None)


def _by_name(table: Table, columns: list[int], told: Roles) -> Roles:
    if table.header is None and isinstance(table.values, np.ndarray):
        return {}
    names, guesses = table.header or [""] * table.width, {}
    for column in sorted(columns, key=lambda column: (words_of(names[column]) in (["index"], ["idx"]), column)):
        if joint_and_part(names[column]):
            continue
        cells = table.cells(column)
        has_words = cells.dtype == object and all(number_in(cell) is None for cell in cells[:16] if cell) and any(cells)
        role = role_of(names[column], cells) if has_words or role_named(names[column]) else None
        if has_words and role is None:
            is_part = "joint" in map(role_named, names) and not _PARTS.isdisjoint(map(str.lower, set(cells[:4096])))
            role = "part" if is_part else None if table.header else "label"
        if (role in ("time", "frame") and has_words) or (table.header and not column and not names[0] and names[1]):
            role = "ignore"  # A reading of the clock, or the row numbers of pandas.
        if role is not None:
            guesses[column] = names[column] or column, "ignore" if role == "length" else role, cells
    return dict(zip(guesses, without_rivals([*guesses.values()], told.values()), strict=True))


def _positions(header: Sequence[str], columns: list[int], given: Description) -> list[int]:
    """Without bbox_x, velocity_x and the like, world_x0 beside x0, or a center_x among numbered joints."""
    joints = {column: named[0] for column in columns if (named := joint_and_part(header[column]))}
    kept = [column for column, joint in joints.items() if not _NO_POSITIONS & set(joint)]
    kept = [column for column in kept if not _SPACES & set(joints[column])] or kept
    numbered = [column for column in kept if any(map(str.isdecimal, joints[column]))]
    is_whole = len({joints[column] for column in kept}) == len(given.joints or ())
    return numbered if len(numbered) > 0.8 * len(kept) and not is_whole else kept or list(joints)


def _rises(table: Table, column: int) -> bool:
    values = table.cells(column)
    values = values.reshape(-1, *values.shape[1:2])[0] if values.ndim > 1 else values  # The first clip of a stack.
    values = table.numbers([column])[:, 0] if values.dtype == object and number_in(values[0]) is not None else values
    return values.dtype != object and len(values) > 1 and bool((np.diff(values[np.isfinite(values)]) > 0).all())


def _by_count(
    table: Table, given: Description, free: list[int], is_chosen: bool, parts: Sequence[str], one_joint: bool
) -> tuple[dict[str, Any], list[int]]:
    """Columns with no telling names: two or three coordinates a joint, then perhaps a score."""
    filled = [column for column in free if column < table.width - table.spare]
    fields: dict[str, Any] = {}
    for leading in range(0 if one_joint or given.joints or is_chosen else 3):
        if known := layout_of_width(len(filled) - leading):
            fields = {"layout": known.name, "missing": "zero"}
    joints = layout(fields["layout"]) if fields else given.joints
    if joints is not None and not one_joint and not parts and layout_of_width(len(filled)) == joints:
        fields["missing"] = "zero"
    count = 1 if one_joint else len(joints) * (given.people or 1) if joints else None
    if fields.get("layout") and parts:
        raise two_readings(f"rows of {len(filled)} numbers are MediaPipe Holistic's, where only the pose has a "
                           "visibility", {"layout": fields["layout"]}, {"columns": spelled(filled, parts)})  # fmt: skip
    if parts:
        columns = free[: count * len(parts)] if count else filled
        if not columns or len(columns) % len(parts) or len(columns) < (count or 0) * len(parts):
            raise InputError(f"{len(free)} columns do not hold {count or 'whole'} joints of {len(parts)} columns each")
        if not is_chosen and len(filled) > len(columns) and _rises(table, free[0]):
            raise InputError("columns: column 0 looks like a frame number or time; say where joints start, as 1:,xyz")
        return {"columns": spelled([] if len(columns) == table.width else columns, parts)}, columns
    if not count and given.axes is None:
        raise InputError(
            "its rows are flat and have no header such as x0,y0,z0; name the joints with --layout (layout=)"
        )
    columns = _fitting(table, given, free, len(filled), count, joints, is_chosen)
    step, rest = divmod(len(columns), count) if count else (len(given.axes or ""), 0)
    is_flat = bool(joints and joints.flat)
    parts = () if rest else _parts(table.numbers(columns).reshape(-1, step), given, is_flat, not one_joint)
    return fields | {"columns": spelled([] if parts and len(columns) == table.width else columns, parts)}, columns


def _fitting(
    table: Table, given: Description, free: list[int], filled: int, count: int | None, joints: Any, is_chosen: bool
) -> list[int]:
    """All columns but trailing separators, and up to two in front that count frames or time."""

    def fits(width: int) -> bool:
        if not count:
            return width > 0 and not width % len(given.axes or "x")
        if count > 1 and width % count and not width % (given.people or 1):
            with suppress(InputError):
                return bool(row_columns(joints, width // (given.people or 1)))
        return width in (2 * count, 3 * count, 4 * count)

    def is_whole(column: int) -> bool:
        return bool((np.nan_to_num(table.numbers([column])) % 1 == 0).all())

    for leading in range(1 if is_chosen or not count else 3):
        for end in (end for end in range(filled, len(free) + 1) if fits(end - leading)):
            # A coordinate may rise throughout too, while the extra column is a label at the end.
            if all(_rises(table, column) for column in free[:leading]) and (
                not leading or is_whole(free[0]) or not (is_whole(free[end - 1]) or _rises(table, free[end - 1]))
            ):
                return free[leading:end]
    doubt = f"its {filled} columns are not just the coordinates of {f'{count} joints' if count else 'whole joints'}"
    if fits(filled - 1) and (odd := [column for column in (free[0], free[filled - 1]) if is_whole(column)]):
        readings = ({"role": f"{odd[0]}={role}"} for role in ("label", "clip", "ignore"))
        raise two_readings(f"{doubt}, and column {odd[0]} holds whole numbers", *readings)
    raise InputError(f"{doubt}; {ADVICE}")


def _parts(values: Array, given: Description, is_flat: bool, is_row: bool) -> tuple[str, ...]:
    """What each joint has, from (joints, 2 to 4) values."""
    last = np.nan_to_num(values[:, -1])
    if values.shape[1] == 4:
        if not 0 <= last.min() <= last.max() <= 1.1:
            raise InputError(f"it has four columns a joint, and the fourth is no visibility; {ADVICE}")
        is_open = is_row and not given.keys() & {"axes", "people"}
        if is_open and np.nanmin(values[:, 2], initial=0) == 0 < np.nanmax(values[:, 2], initial=0) <= 1.1:
            doubt = "each joint's third number is from 0 to 1, so a row may as well hold two hands or people in 2D"
            raise two_readings(doubt, {"columns": "x,y,z,visibility"}, {"people": 2, "columns": "x,y"})
        return "x", "y", "z", SCORE
    if values.shape[1] == 3 and given.axes is None and (last.min() >= 0 if is_flat else third_may_be_score(values)):
        doubt = "each joint's third number may be a score or a depth"
        raise two_readings(doubt, {"columns": "x,y,score"}, {"columns": "x,y,z"})
    return ("x", "y", SCORE if len(given.axes or "") == 2 else "z")[: values.shape[1]]


def refuse_mixtures(ignored: Mapping[Any, Array], cuts: Sequence[int], has_clock: bool) -> None:
    """A column that is passed over must not tell a clip's rows apart, by a few recurring words or whole numbers."""
    for name, cells in ignored.items():
        is_text = cells.dtype == object
        if not is_text and (has_clock or (np.nan_to_num(cells) % 1).any()):
            continue
        for start, stop in pairwise(cuts):
            values = {class_key(str(cell)) for cell in set(cells[start:stop].tolist())} - {"", "nan", "true", "false"}
            numbers = [number_in(value) for value in values]
            is_telling = None in numbers or (not has_clock and not any(number and number % 1 for number in numbers))
            if 1 < len(values) <= (stop - start) // 2 and is_telling:
                doubt = f"column {name!r} changes within a clip, so it may tell classes, takes, hands or people apart"
                raise two_readings(doubt, *({"role": f"{name}={role}"} for role in ("label", "clip", "ignore")))
