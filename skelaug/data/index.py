"""An index: a table with a row for each clip, which names its file and says what it is."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.data.catalogue import report_left_out
from skelaug.data.containers import DAMAGE
from skelaug.data.containers.tables import read_parquet, read_rows
from skelaug.data.containers.text import read_json
from skelaug.data.folders import without_suffix
from skelaug.data.propose.rows import propose_index_roles
from skelaug.data.propose.words import (
    SPLIT_ROLES,
    plain_values,
    split_in,
    split_named,
    splits_from,
)
from skelaug.data.request import Request
from skelaug.errors import InputError, blame

Columns = dict[Any, list[Any]]
Row = dict[str, Any]  # By role.
_SPAN = ("label", "first", "last")


def read_index(request: Request, ids: Sequence[str]) -> dict[str, list[Row]] | None:
    """The rows for each of these ids that the index names; None if there is no index."""
    if (index := request.take("index").get("index")) is None:
        return None
    is_list = isinstance(index, list | tuple) and all(isinstance(each, str | PathLike) for each in index)
    found: dict[str, list[Row]] = {}
    for each in index if is_list else [index]:
        path = request.file("index", each) if isinstance(each, str | PathLike) else None
        finder = _Finder(ids, Path(relpath(path.parent, request.folder)).as_posix() if path else ".")
        with blame(path or "index", *DAMAGE):
            columns = _in_file(path, finder, request.description.roles or {}) if path else _in_records(each)
            rows = _rows(columns, _roles(request, columns, finder))
            named = [(finder.find(row.setdefault("path", "")), row) for row in rows]
            if not any(id for id, _ in named):
                raise InputError(f"it names none of the clips, such as {ids[0]}")
        report_left_out([row["path"] for id, row in named if not id], "rows of the index whose files are absent")
        of_file = {"split": split} if is_list and len(index) > 1 and path and (split := split_in(path.stem)) else {}
        for id, row in named:
            if id:
                found.setdefault(id, []).append(
                    of_file | row | {end: _frame(row[end]) for end in row.keys() & _SPAN[1:]}
                )
    return found


def _frame(cell: Any) -> int:
    if not re.fullmatch(r"\d{1,15}(\.0+)?", str(cell)):
        raise InputError(f"index: expected a span's first and last frame as whole numbers from 0, got {cell!r}")
    return int(float(cell))


class _Finder:
    """Finds a clip by its path, with more or fewer folders in front, and with any suffix or none."""

    def __init__(self, ids: Sequence[str], home: str) -> None:
        self._home, self._whole = home, {_key(id): id for id in ids}  # `home` is the index's folder.
        counts = Counter(tail for key in self._whole for tail in _tails(key))
        self._tails = {tail: id for key, id in self._whole.items() for tail in _tails(key) if counts[tail] == 1}

    def find(self, path: Any) -> str | None:
        for key in (_key(path), _key(without_suffix(str(path)))):
            if found := next(filter(None, map(self._whole.get, _tails(f"{self._home}/{key}"))), self._tails.get(key)):
                return found
        return None


def _key(path: Any) -> str:
    """Spreadsheets drop a number's leading zeros."""
    return re.sub(r"(?<![^/])0+(?=\d+$)", "", str(path).strip().replace("\\", "/"))


def _tails(key: str) -> list[str]:
    return [key.split("/", count)[-1] for count in range(key.count("/") + 1)]


def _in_file(path: Path, finder: _Finder, roles: Mapping[Any, str]) -> Columns:
    if path.suffix.lower() == ".json":
        return _in_records(read_json(path))
    if path.suffix.lower() == ".parquet":
        table = read_parquet(path)
        return {name: plain_values(table.cells(column)) for column, name in enumerate(table.header or ())}
    if not (rows := [[*map(_whole, row)] for row in read_rows(path)]):
        raise InputError("it is empty")
    start = next((row for row, cells in enumerate(rows) if any(map(finder.find, cells))), 0)
    width = Counter(map(len, rows[start:])).most_common(1)[0][0]
    # Rows above the first that is found may be titles, or name absent files.
    header = next((row for row in range(start) if sum(map(bool, rows[row])) >= width - (not rows[row][0])), None)
    if header is not None and (width > 1 or header + 1 == start) and not any(map(str.isdecimal, rows[header])):
        return _in_rows(rows[header], rows[header + 1 :])
    rows = rows[start if header is None else header :]
    span = sorted(column for column, role in roles.items() if role in _SPAN and isinstance(column, int))
    if len(span) == len(_SPAN):  # A row may go on with further spans of its recording.
        lead = span[0]
        rows = [[*row[:lead], *row[at : at + 3]] for row in rows for at in range(lead, len(row), 3) if row[at]]
    return _in_rows(range(max(map(len, rows))), rows)


def _whole(cell: str) -> str:
    """7 for 7.0, and for 7.000e+00 as NumPy writes it."""
    return f"{float(cell):.0f}" if re.fullmatch(r"\d{1,15}\.\d+([eE]\+?\d\d?)?", cell) and not float(cell) % 1 else cell


def _in_rows(names: Iterable[Any], rows: list[list[str]]) -> Columns:
    columns = {name: [row[place] if place < len(row) else "" for row in rows] for place, name in enumerate(names)}
    return {name: cells for name, cells in columns.items() if any(cells)}


def _in_records(content: Any) -> Columns:
    """From a dict of columns, a list of records, or a dict from each clip to its record or label."""
    if hasattr(content, "keys"):
        values = [content[name] for name in content]
        if all(split_named(str(name)) for name in content):
            content = [{"path": path, "split": name} for name in content for path in content[name]]
        elif all(hasattr(each, "__len__") and not isinstance(each, str | dict) for each in values):
            if len(set(map(len, values))) > 1:
                raise InputError("its columns differ in length")
            return {name: plain_values(np.fromiter(content[name], object)) for name in content}
        else:
            records = (each if isinstance(each, dict) else {"label": each} for each in values)
            content = [{"path": path} | record for path, record in zip(content, records, strict=True)]
    cells = [{key: cell for name in record for key, cell in _spread(name, record[name])} for record in content]
    return {name: [record.get(name) for record in cells] for name in {name: 0 for each in cells for name in each}}


def _spread(name: str, value: Any) -> list[tuple[str, Any]]:
    """The entries of a list become the columns name, name.1, name.2 and so on."""
    entries = value if isinstance(value, list) else [value]
    return [(f"{name}.{place}" if place else name, entry) for place, entry in enumerate(entries)]


def _roles(request: Request, columns: Columns, finder: _Finder) -> dict[Any, str]:
    roles = {name: role for name in columns if (role := request.role(name))}
    guesses = propose_index_roles(columns, roles, finder.find)
    request.guess_roles(guesses, "columns of the index")
    if odd := {*roles.values()} - {*_SPAN, *SPLIT_ROLES, "subject", "path", "ignore"}:
        raise InputError(f"an index has no use for the role {odd.pop()}")
    return roles | guesses


def _rows(columns: Columns, roles: dict[Any, str]) -> list[Row]:
    told = {
        role: plain_values(np.fromiter(columns[name], object))
        for name, role in roles.items()
        if role not in (*SPLIT_ROLES, "ignore")
    }
    markers = {name: (role, np.array(columns[name], object)) for name, role in roles.items() if role in SPLIT_ROLES}
    if splits := splits_from(markers, len(told["path"])):
        told["split"] = splits
    rows = zip(*told.values(), strict=True)
    return [{role: cell for role, cell in zip(told, row, strict=True) if cell not in ("", None)} for row in rows]
