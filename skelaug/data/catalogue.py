"""Making a data set's table from what is known about each clip."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from skelaug.data.containers import DAMAGE
from skelaug.data.containers.text import read_lines
from skelaug.data.dataset import TEST, TRAIN, VALIDATION, WHOLE, Dataset, Source, Subset, check_ids, text_column
from skelaug.data.folders import natural_key, plain_name
from skelaug.data.request import Request, listed
from skelaug.errors import InputError, blame, whole_number
from skelaug.geometry.sample import MAX_CLASSES, NO_LABEL, Classes

NOTHING_DETECTED = "clips in which nothing was detected"
_COPY = re.compile(r"(?:_aug([1-9]\d{0,5})|[_-](?:aug|augmented|flip|flipped|mirror|mirrored)[_-]?\d*)(?=$|[./])")


def report_left_out(names: Sequence[object], why: str) -> None:
    if names:
        warnings.warn(f"left out {len(names):,} {why}: {listed(names)}", stacklevel=2)


class Entry(NamedTuple):
    """What is known about one row of a source. A label is a class's name, or its 0-based number."""

    id: str
    label: str | int | None = None
    split: str | None = None
    subject: str | int | None = None
    variant: int = 0
    left_out: str | None = None  # Why, as in "clips that are noisy".
    fields: Mapping[str, str] | None = None  # Of its path.
    start: int = WHOLE  # Its first frame, if it is a span of a recording.


def catalogue(
    request: Request, source: Source, name: str, entries: Sequence[Entry], classes: Classes | None = None
) -> Dataset:
    """The data set of these clips. Where it has a validation split and no test split, that one is the test split."""
    leave_out = request.take("leave_out").get("leave_out", {})
    rows = _kept(entries, leave_out, is_shipped=leave_out == request.shipped.get("leave_out"))
    if len(rows) < len(entries):
        source, entries = Subset(source, np.array(rows, np.int64)), [entries[row] for row in rows]
    if pattern := request.take("subject_pattern").get("subject_pattern"):
        entries = [entry._replace(subject=subject_in(entry.id, pattern)) for entry in entries]
    ids, labels, splits, subjects, variants, *_, starts = zip(*_with_variants(entries), strict=True)
    spellings: dict[str, Any] = {}  # Ann and ann, or 01 and 1, must not land on both sides of a split.
    same = {each: spellings.setdefault(class_key(str(each)).lstrip("0"), each) for each in dict.fromkeys(subjects)}
    subjects = tuple(each if each is None else same[each] for each in subjects)
    protocol = "official"
    if protocols := request.take("protocols").get("protocols"):
        with blame("protocols", *DAMAGE):
            if tested := protocols[protocol := request.protocol_among(list(protocols))]:
                splits = tuple(TEST if _is_among(entry, tested) else TRAIN for entry in entries)
                if TEST not in splits and protocols != request.shipped.get("protocols"):
                    raise InputError(f"{protocol} tests {tested}, which fits none of the clips")
    for what, column in (("class", labels), ("split", splits)):
        if None in column and any(value is not None for value in column):
            raise InputError(
                f"{ids[column.index(None)]} has no {what}, while other clips have one. Move or label it, choose the "
                "clips with --pattern, or, if it lists them, give it as --index"
            )
    if TEST not in splits:
        splits = tuple(TEST if split == VALIDATION else split for split in splits)
    if (names := request.take("class_names").get("class_names")) is not None:
        labels, classes = _named(request, labels, names)
    numbers, classes = _numbered(labels, classes)
    table = text_column(ids), np.array(numbers, np.int64), text_column(splits), text_column(subjects)
    check_ids(table[0], np.array(variants), table[2], np.array(starts))
    numbered = () if any(isinstance(subject, str | float) for subject in same) else ("subject",)
    data = Dataset(source, name, *table, np.array(variants, np.int64), classes, splits[0] and protocol, numbered)
    return replace(data, starts=np.array(starts, np.int64))


def _kept(entries: Sequence[Entry], leave_out: Mapping[str, Sequence[str]], is_shipped: bool) -> list[int]:
    """The rows that stay. The others get one note for each reason."""
    with blame("leave_out", *DAMAGE):
        unwanted = [(why, f"*/{name}") for why, names in leave_out.items() for name in np.atleast_1d(names)]
    reasons = [
        next((why for why, name in unwanted if fnmatchcase(f"/{entry.id}", name)), entry.left_out) for entry in entries
    ]
    if not is_shipped and (idle := [name[2:] for why, name in unwanted if why not in reasons]):
        raise InputError(f"leave_out: {idle[0]!r} fits none of the clips' ids, such as {entries[0].id!r}")
    if all(reasons):
        raise InputError(f"it holds only {reasons[0]}" if reasons else "it holds no clips")
    for reason in dict.fromkeys(filter(None, reasons)):
        report_left_out([entry.id for entry, why in zip(entries, reasons, strict=True) if why == reason], reason)
    return [row for row, why in enumerate(reasons) if not why]


def _with_variants(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Beside wave/1, wave/1_aug2 is its variant, so that no split parts them."""
    ids, copies = {entry.id for entry in entries}, []
    for entry in entries:
        if (mark := _COPY.search(entry.id)) and (id := entry.id[: mark.start()] + entry.id[mark.end() :]) in ids:
            copies += [entry.id] * (not mark[1])
            entry = entry._replace(id=id, variant=int(mark[1])) if mark[1] else entry
        yield entry
    if copies:
        advice = "split first and augment afterwards, or name them NAME_aug1 and so on"
        warnings.warn(f"a split may part copies such as {copies[0]} from their originals; {advice}", stacklevel=2)


def _is_among(entry: Entry, tested: Mapping[str, Sequence[Any]]) -> bool:
    known = {**(entry.fields or {}), "id": entry.id, "subject": entry.subject, "split": entry.split}
    if absent := [name for name in tested if known.get(name) is None]:
        raise InputError(f"{entry.id} has no {absent[0]}")
    return all(
        any(fnmatchcase(plain_name(known[name]), plain_name(value)) for value in values)
        for name, values in tested.items()
    )


def _named(request: Request, labels: Sequence[Any], names: Any) -> tuple[tuple[str, ...], Classes]:
    """A file may list the classes of a larger set, so those after the last one in use are dropped."""
    if is_file := isinstance(names, str | PathLike):
        lines = filter(None, map(str.strip, read_lines(request.file("class_names", names))))
        pairs = [re.split(r"(?<=\d)[\s,;:]+", line, maxsplit=1) for line in lines]
        numbered = all(len(pair) == 2 and pair[0].isdecimal() for pair in pairs)
        names = {pair[0]: pair[1] for pair in pairs} if numbered else [" ".join(pair) for pair in pairs]
    with blame("class_names", TypeError):
        pairs = [
            [str(key), str(name)] for key, name in (names.items() if hasattr(names, "items") else enumerate(names))
        ]
    table = {plain_name(name): name for _, name in pairs} | {plain_name(key): name for key, name in pairs}
    if None in labels:
        raise InputError("class_names: the clips have no labels to name")
    if unknown := [label for label in labels if plain_name(label) not in table]:
        raise InputError(f"class_names: it has no name for the label {unknown[0]!r}")
    named, order = tuple(table[plain_name(label)] for label in labels), list(dict.fromkeys(name for _, name in pairs))
    return named, Classes(tuple(order[: max(map(order.index, set(named))) + 1] if is_file else order))


def _numbered(labels: Sequence[Any], classes: Classes | None) -> tuple[list[int], Classes | None]:
    if labels[0] is None:
        return [NO_LABEL] * len(labels), None
    if classes is None and any(isinstance(label, str) for label in labels):
        spellings: dict[str, str] = {}
        texts = (unicodedata.normalize("NFC", str(label)) for label in labels)
        labels = [spellings.setdefault(class_key(text), text) for text in texts]
        classes = Classes(tuple(sorted(set(labels), key=natural_key)))
    ranks = {name: rank for rank, name in enumerate(classes.names if classes else ())}
    most = len(classes or range(MAX_CLASSES)) - 1
    numbers = [
        whole_number("label", ranks.get(each, each) if isinstance(each, str) else each, 0, most) for each in labels
    ]
    return numbers, classes or Classes(tuple(map(str, range(max(numbers) + 1))))


def subject_in(id: str, pattern: str) -> str:
    with blame("subject_pattern", re.error, TypeError):
        if not (match := re.search(pattern, id)) or not (subject := match[min(1, match.re.groups)]):
            raise InputError(f"{pattern!r} finds no subject in {id!r}")
    return subject


def class_key(name: str) -> str:
    """Wave, wave and wave. are one class, but the letters A and a are two."""
    name = unicodedata.normalize("NFKC", name).rstrip(". \0") or name
    return name.casefold() if len(name) > 1 else name
