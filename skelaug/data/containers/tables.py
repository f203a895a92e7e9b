"""Tables: Parquet, and text as programs write it and as people save it.

PyArrow parses the cells. The code here finds the separator and the header, and tidies rows that it would not take.
"""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skelaug.arrays import Array
from skelaug.data.containers.npy import check_size
from skelaug.data.containers.text import read_utf8
from skelaug.errors import InputError, blame

_SEPARATORS = (";", "\t", ",", "|", " ")  # Ties go to the earlier one.
_BLANKS = {"", "na", "n/a", "#n/a", "<na>", "null", "none"}
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])", re.I)  # Not a spreadsheet's #N/A or #DIV/0!
_GROUPED = re.compile(r"[-−]?[1-9]\d{0,2},\d{3}")
_AXIS = re.compile(r"(?<![A-Za-z])[xX](?![a-z])|[a-z]X")
_HEAD_ROWS = 32  # In which the data must start.
_SMALL_BYTES = 1 << 20  # Below this, NumPy has read plain numbers before PyArrow has set up its columns.


@dataclass
class Table:
    """Columns, perhaps with names. The last `spare` ones are empty, and may be no more than trailing separators."""

    header: Sequence[str] | None
    values: Any  # An array (..., columns), or a PyArrow table.
    line: Callable[[int], int] = lambda row: row + 1
    spare: int = 0
    empty_lines: Sequence[int] = ()  # Between the rows, those with nothing but a full row's separators.
    unread: Mapping[int, Callable[[], Any]] = field(default_factory=dict)  # Each gives a table of that one column.
    titles: Sequence[str] = ()  # The rows above the data.

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[-1])

    def cells(self, column: int) -> Array:
        """A column as numbers if it holds nothing else, and otherwise as text."""
        if isinstance(self.values, np.ndarray):
            return self.values[..., column]
        cells = self.unread[column]().column(0) if column in self.unread else self.values.column(int(column))
        if _is_numeric(cells):
            return np.asarray(cells.to_numpy())
        coded = (
            cells if hasattr(cells.type, "index_type") else cells.cast("string").dictionary_encode()
        ).combine_chunks()
        names = [unicodedata.normalize("NFC", str(name).strip()) for name in coded.dictionary.to_numpy(False).tolist()]
        return np.asarray(np.array([*names, ""], object).take(coded.indices.fill_null(-1).to_numpy()))

    def numbers(self, columns: Sequence[int] | Array) -> Array:
        """(rows, columns), with NaN for empty cells."""
        if isinstance(self.values, np.ndarray):
            return self.values.take(columns, axis=-1)
        chosen = self.values.select(list(map(int, columns)))
        if all(map(_is_numeric, chosen.columns)) and len(chosen):
            return np.concatenate([batch.to_tensor(null_to_nan=True).to_numpy() for batch in chosen.to_batches()])
        cells = np.column_stack([self.cells(column).astype(object) for column in columns])
        numbers = {cell: number_in(cell) for cell in set(cells.flat) if isinstance(cell, str)}
        commas = {cell for cell in numbers if "," in cell}
        if words := {cell for cell, number in numbers.items() if number is None}:
            raise InputError("{}: expected a number, got {!r}".format(*self._first(words, cells, columns)))
        if commas and _may_group_thousands(commas, set(cells.flat) - commas):
            raise InputError(
                "{}: the comma in {!r} may mark decimals or thousands; save the numbers with one decimal mark and no "
                "digit grouping".format(*self._first(commas, cells, columns))
            )
        return np.array([numbers.get(cell, cell) for cell in cells.flat], np.float64).reshape(cells.shape)

    def _first(self, wanted: set[str], cells: Array, columns: Sequence[int] | Array) -> tuple[str, str]:
        row, place = divmod(next(at for at, cell in enumerate(cells.flat) if cell in wanted), len(columns))
        return f"line {self.line(row)}, column {columns[place] + 1}", cells[row, place]


def _is_numeric(column: Any) -> bool:
    from pyarrow import types

    return bool(types.is_floating(column.type) or types.is_integer(column.type))


def _may_group_thousands(commas: set[str], others: set[Any]) -> bool:
    numbers = [number for cell in others if (number := number_in(str(cell)))]
    if any(number % 1 > 0 for number in numbers) or any("." in cell for cell in commas):
        return True
    return any(abs(number) >= 1 for number in numbers) and all(map(_GROUPED.fullmatch, commas))


def number_in(cell: str) -> float | None:
    if cell.lower() in _BLANKS:
        return math.nan
    try:
        return None if "_" in cell else float(cell.lstrip("'").replace(",", ".").replace("−", "-"))  # Not 1_000.
    except ValueError:
        return None


def read_parquet(path: Path) -> Table:
    """Columns of text, which are slow and often of no use, are read only when asked for."""
    import pyarrow as arrow
    import pyarrow.parquet as parquet

    damage = blame(f"{path}: not a whole Parquet file", OSError, ValueError, LookupError, arrow.ArrowException)

    def read(names: list[str]) -> Any:
        with damage:
            table = parquet.ParquetFile(path, metadata=about, read_dictionary=texts).read(names)
            table.validate(full=True)
            if table.num_rows != about.num_rows or table.column_names != names:
                raise InputError("its columns are not those that it lists")
            return table

    with damage:
        about = parquet.read_metadata(path)
        names, paths = about.schema.to_arrow_schema().names, [column.path for column in about.schema]
        texts = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
    check_size(8 * about.num_rows * about.num_columns)
    if nested := set(names).difference(paths):
        raise InputError(f"{path}: column {min(nested)!r} holds lists; give each coordinate a column of its own")
    numbers = read([name for name in names if name not in texts])
    values = arrow.table([arrow.nulls(len(numbers)) if name in texts else numbers[name] for name in names], names)
    unread = {names.index(name): partial(read, [name]) for name in texts}
    return Table([name.replace("__index_level_0__", "") for name in names], values, unread=unread)


def read_table(path: Path, columns: int) -> Array:
    """(rows, columns) float64. Empty cells are NaN; blank rows, comments, and words above the numbers are skipped."""
    with blame(path):
        table = read_cells(path, columns)
        return table.numbers(range(columns)).astype(np.float64, copy=False)


def read_cells(path: Path, columns: int | None = None) -> Table:
    """A text file's rows, below any titles and header. Each must have `columns` cells, or as many as most have."""
    data = read_utf8(path)
    with blame(path, csv.Error, ValueError):
        table = _plain(data)
        return table if table is not None and columns in (None, table.width) else _any(data, columns)


def read_rows(path: Path) -> list[list[str]]:
    """The rows of a list of clips, which may hold no number and differ in length."""
    data = read_utf8(path)
    lines = [line for line in data[: 1 << 16].decode(errors="ignore").split("\n") if line.strip()]
    separator = next((each for each in _SEPARATORS if 2 * sum(each in line for line in lines) > len(lines)), ",")
    with blame(path, csv.Error):
        rows = [row.cells for row in _rows(data, separator) if any(row.cells) and not row.is_comment]
    return [cells[: _extent(cells)] for cells in rows]


class _Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool


def _rows(data: bytes, separator: str) -> Iterator[_Row]:
    """All but blank lines. A quoted cell may span several."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.BytesIO(data):
            taken.append(" ".join(line.decode().split()) + "\n" if separator == " " else line.decode())
            yield taken[-1]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if taken[0].strip("\n "):
            cells = cells[1:] if separator == " " and cells[0] == "#" else cells
            yield _Row(reader.line_num - len(taken) + 1, [*map(str.strip, cells)], bool(_COMMENT.match(taken[0])))
        taken.clear()


def _plain(data: bytes) -> Table | None:
    """What `_any` finds, but sooner, if there are only full rows of numbers below at most one line of names."""
    first, second, *_ = *data[: 1 << 18].split(b"\n", 2), b""
    separator = next((each for each in _SEPARATORS if each.encode() in (second or first)), " ")
    if (len(data) > _SMALL_BYTES and separator != " ") or not first.strip():
        return None
    ending = separator.encode() + b"\n"
    if separator != " " and (first + b"\n").endswith(ending) and data.count(ending) == data.count(b"\n"):
        data, first = data.replace(ending, b"\n"), first[:-1]
    header = _lone_header(first, separator) if re.search(rb"[xX]", first) and second.strip() else None
    with suppress(ValueError):
        delimiter, skipped = separator.strip(" ") or None, 1 if header else 0
        values = np.loadtxt(io.BytesIO(data), comments=None, delimiter=delimiter, skiprows=skipped, ndmin=2)
        if header and len(header) == values.shape[1] and not re.search(rb"(?<![\d.eE+-])0\d", second):
            return Table(header, values, partial(_line_of, partial(_data_rows, data, separator, 2)))
        if not header and not _counts_columns(values[0].tolist()):
            return Table(None, values, partial(_line_of, partial(_data_rows, data, separator, 1)))
    return None


@lru_cache(maxsize=16)  # Most files of a tree have the same.
def _lone_header(line: bytes, separator: str) -> Sequence[str] | None:
    rows = list(_rows(line, separator))
    numbers = ["0.5"] * len(rows[0].cells)
    return _find_header([*rows, _Row(2, numbers, False)], numbers)[1]


def _any(data: bytes, columns: int | None) -> Table:
    heads = {each: _head(data, each) for each in _SEPARATORS if each == ";" or each.encode() in data[: 1 << 20]}
    bodies = {each: [row.cells for row in head if not row.is_comment] for each, head in heads.items()}
    trials = {each: body[-1:] + body[len(body) // 2 :][:1] + body[1:2] for each, body in bodies.items()}
    separator = max(heads, key=lambda each: sum(map(_count, trials[each])))
    head = heads[separator]
    fullest = max(trials[separator], key=_count, default=[])
    start, header = _find_header(head, fullest)
    if not _count(fullest) or start == len(head):
        raise InputError("it holds no rows of numbers; if it lists the clips, give it as --index")
    first, body = head[start], io.BytesIO(data)
    for _ in range(first.line - 1):
        body.readline()
    rows = partial(_data_rows, data, separator, first.line)
    width, titles = columns or _extent(header or []), [" ".join(row.cells).strip() for row in head[:start]]
    if separator != " " and data.find(b"#", body.tell()) < 0 and len(first.cells) == (width or _extent(first.cells)):
        with suppress(ValueError):
            table = _parsed(memoryview(data)[body.tell() :], separator, first.cells, quoted=False)
            if not (table.column(0).null_count and table.column(len(first.cells) - 1).null_count):  # No empty row.
                return Table(header, table, partial(_line_of, rows), titles=titles)
    return replace(_tidied(header, list(rows(empty=True)), columns), titles=titles)


def _head(data: bytes, separator: str) -> list[_Row]:
    try:
        return list(islice((row for row in _rows(data, separator) if any(row.cells)), _HEAD_ROWS))
    except csv.Error:  # With the wrong separator, a long row is one overlong cell.
        return []


def _data_rows(data: bytes, separator: str, start: int, empty: bool = False) -> Iterator[_Row]:
    rows = _rows(data, separator)
    return (row for row in rows if row.line >= start and not row.is_comment and (empty or any(row.cells)))


def _line_of(rows: Callable[[], Iterator[_Row]], row: int) -> int:
    return next((each.line for each in islice(rows(), row, None)), row + 1)


def _parsed(body: Any, separator: str, first: list[str], quoted: bool) -> Any:
    """Unless `quoted`, which is slower, a line break within a cell may raise a ValueError."""
    import pyarrow as arrow
    import pyarrow.csv as arrow_csv

    names = [str(column) for column in range(len(first))]
    codes = {name: arrow.string() for name, cell in zip(names, first, strict=True) if re.fullmatch(r"0\d+", cell)}
    block = min(max(1 << 20, 512 * len(",".join(first))), 1 << 28)  # Each column of each block has a cost.
    return arrow_csv.read_csv(
        arrow.BufferReader(body),
        arrow_csv.ReadOptions(use_threads=len(body) > block, block_size=block, column_names=names),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
        arrow_csv.ConvertOptions(column_types=codes, true_values=[], false_values=[]),
    )


def _tidied(header: Sequence[str] | None, all_rows: list[_Row], columns: int | None) -> Table:
    """From rows with comments or empty rows between them, or with more or fewer separators at their ends."""
    rows = [row for row in all_rows if any(row.cells)]
    lengths = Counter(len(row.cells) for row in rows)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    width = columns or _extent(header or []) or max(_extent(row.cells) for row in rows if len(row.cells) == usual)
    if columns is None and header is not None and not any(header[1:]):
        width = len(header)
    for line, cells, _ in rows:
        # Where rows end in a separator, a short row would pass for one whose last cell is empty.
        count = len(cells) - (len(cells) < usual and usual > width and not cells[-1])
        if count < width or _extent(cells) > width:
            raise InputError(f"line {line}: expected {width} cells, got {count if count < width else _extent(cells)}")
    full, text = width if columns or header else max(width, usual), io.StringIO()
    squared = [(row.cells + [""] * full)[:full] for row in rows]
    csv.writer(text).writerows(squared)
    table = _parsed(text.getvalue().encode(), ",", squared[0], quoted=True)
    empty = [line for line, cells, _ in all_rows if not any(cells) and len(cells) >= width and line < rows[-1].line]
    return Table(header and header[:full], table, [row.line for row in rows].__getitem__, full - width, empty)


def _find_header(rows: list[_Row], fullest: list[str]) -> tuple[int, list[str] | None]:
    """Where the data starts, and the columns' names. The rows of a header that has several are joined."""
    wordy = {column for column, cell in enumerate(fullest) if number_in(cell) is None}
    names: list[list[str]] = []
    start, most = 0, _count(fullest)
    for _, cells, is_comment in rows:
        words = {column for column, cell in enumerate(cells) if number_in(cell) is None}
        numbers = _count(cells)
        strange = words - wordy or (words and not names and not numbers)
        # A row that was cut short and has a word in it is a fault, and no title.
        is_cut = numbers >= len(words) and number_in(cells[0]) is not None and re.search(r"[.,]", cells[0])
        if _counts_columns([number_in(cell) for cell in cells if cell]) and not names:
            names = [["index"] * (not cells[0]) + [""] * numbers]  # pandas' default header
        elif not is_comment and not (strange and 2 * numbers < most and not is_cut):
            break
        elif 2 * len(words) > most and len(cells) >= _extent(fullest) and not numbers:
            names = [*names[-3:], [cells[0].lstrip("# "), *cells[1:]]]
        start += 1
    if not names or not any(names[-1]):
        return start, None
    while len(names) > 1 and not any(map(_AXIS.search, names[-1])):  # Such as a row of units.
        names.pop()
    alike = [row for row in names if len(row) == len(names[-1])]
    return start, [" ".join(filter(None, parts)) for parts in zip(*alike, strict=True)]


def _counts_columns(values: Sequence[float | None]) -> bool:
    return len(values) > 7 and list(values) == list(range(len(values)))


def _extent(cells: Sequence[str]) -> int:
    """The length without trailing empty cells."""
    return next((index + 1 for index in reversed(range(len(cells))) if cells[index]), 0)


def _count(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and number_in(cell) is not None)
