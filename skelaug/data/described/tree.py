"""A file or a tree of tables and arrays as a data set."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skelaug.data.catalogue import NOTHING_DETECTED, Entry, catalogue, report_left_out
from skelaug.data.containers import HDF5_SUFFIXES, SUFFIXES
from skelaug.data.containers.npy import archive_names
from skelaug.data.dataset import Dataset
from skelaug.data.described.file_clips import Cutter
from skelaug.data.described.source import Files
from skelaug.data.formats.exports import KEY
from skelaug.data.path_fields import ClipFiles, matched, places_of, report_unfit, with_known
from skelaug.data.patterns import Patterns
from skelaug.data.propose.files import are_frames, are_one_archive, pairing_key, recordings_among
from skelaug.data.propose.paths import check_subjects, labels_are_in_files, propose_pattern
from skelaug.data.request import Request, listed
from skelaug.data.store.reader import is_store
from skelaug.errors import InputError, blame
from skelaug.geometry.sample import Classes

_KEPT_BYTES = 1 << 27


class _Scanned(NamedTuple):
    """What its file says of one row of the source."""

    name: str
    known: dict[str, Any]
    is_empty: bool


def open_described(request: Request) -> Dataset | None:
    if not (names := _recordings_in(request)):
        return None
    given = request.description
    request.take("axes", "unit", "image_size", "missing", "scale", "offset")
    # In a lone HDF5 file, a pattern is about the groups.
    outer = replace(request, options={**request.options, "pattern": "*"}) if _is_nested(request) else request
    frames = Patterns(outer.options["pattern"]).have("frame") if given.pattern else are_frames(request, names)
    if given.pattern is None and given.index is None and are_one_archive(names):
        places = [ClipFiles(Entry(request.path.name), ["."])]
    else:
        report_unfit(names, places := places_of(outer, names, frames))
    source = Files(request.folder, _cutter(request, frames))
    clips = list(_scanned(request, source, places))
    for note, files in source.cutter.notes.items():
        warnings.warn(f"{listed(list(dict.fromkeys(files)), 3)}: {note}", stacklevel=2)
    entries, labels = [place.entry for place, _ in source.rows], [clip.known.get("label") for clip in clips]
    if labels_are_in_files(entries, labels, given.pattern is not None or given.index is not None):
        if not any(entry.subject or "subject" in clip.known for entry, clip in zip(entries, clips, strict=True)):
            advice = "as the files have labels; if they are subjects, say so with {subject} in --pattern"
            warnings.warn(f"folders such as {entries[0].label!r} are not used, {advice}", stacklevel=2)
        anew = {place.names[0]: place.entry for place in places_of(request, names, frames, labelled=True)}
        entries = [anew[place.names[0]] for place, _ in source.rows]
    entries = _with_groups(request, source, entries, clips)
    if source.cutter.guessed_subject is not None and given.subject_pattern is None:
        check_subjects(entries, [clip.known.get("subject") for clip in clips], source.cutter.guessed_subject)
    entries = list(map(_with_clip, entries, clips, strict=True))
    if request.clouds is not None:
        entries = _paired(request, request.clouds, source, entries)
    data = catalogue(request, source, request.path.stem, entries, _listed_classes(entries, clips))
    data.batch(np.zeros(1, np.int64))  # A wrong description shows now, and the first clip settles the dtype.
    return replace(data, history=source.history)


def _is_nested(request: Request) -> bool:
    return request.path.is_file() and request.path.suffix.lower() in HDF5_SUFFIXES


def _cutter(request: Request, frames: bool) -> Cutter:
    """The numbers of columns that the index has taken do not mean the files' columns too."""
    roles = (request.description.roles or {}).items()
    left = {name: role for name, role in roles if isinstance(name, str) or f"role {name}" not in request.taken}
    inner = replace(request, options={**request.options, "roles": left}, progress=None)
    return Cutter(inner, inner.description, frames)


def _recordings_in(request: Request) -> list[str]:
    """The files that may hold clips. Those that options name do not."""
    if request.path.is_file():
        return request.names(*SUFFIXES)
    given, prefixes = request.description, []
    for name, value in (("index", given.index), ("class_names", given.class_names)):
        for each in value if isinstance(value, list) and name == "index" else [value]:
            if isinstance(each, str | Path):
                request.file(name, each)
    for path in request.inputs:
        with suppress(ValueError):
            prefixes.append(path.resolve().relative_to(request.path.resolve()).as_posix() + "/")
    names = [name for name in request.names() if not f"{name}/".startswith(tuple(prefixes))]
    names = _without_outputs(request.folder, names)
    return recordings_among(names) if given.pattern is None else names


def _without_outputs(folder: Path, names: list[str]) -> list[str]:
    """A store or export among recordings would bring them in again. The usual files of subfolders are not opened."""
    kinds = Counter(name.rpartition(".")[2] for name in names)
    usual = max(kinds, key=kinds.__getitem__, default="")
    outputs = [
        name
        for name in names
        if name.lower().endswith((*HDF5_SUFFIXES, ".npz")) and not ("/" in name and name.endswith(usual))
        if is_store(folder / name) or KEY in archive_names(folder / name)
    ]
    report_left_out(outputs, "stores and exports, which open by their own paths")
    return list(filterfalse(set(outputs).__contains__, names))


def _scanned(request: Request, source: Files, places: list[ClipFiles]) -> Iterator[_Scanned]:
    """Gives the source its rows. Of a clip's frames, only as many are read as it takes to see something."""
    size, overlong = 0, []
    for place in request.counted(places):
        name = place.names[0]
        if place.entry.left_out:
            source.rows.append((place, 0))
            yield _Scanned("", {}, False)
            continue
        found = source.in_file(name)
        if not place.frames and name not in source.kept:
            size += sum(each.nbytes for each in found)
            source.kept |= {name: found} if size <= _KEPT_BYTES else {}
        if place.span is not None:
            with blame(name):
                found = [source.at(place, 0)]
            overlong += [place.entry.id] * (place.span[0] + found[0].length <= (place.span[1] or 0))
        missing = source.cutter.description.missing
        for index, each in enumerate(found):
            source.rows.append((place, index))
            later = (source.in_file(other)[0] for other in place.names[1:] if place.span is None)
            yield _Scanned(
                each.name, each.known, each.is_empty(missing) and all(one.is_empty(missing) for one in later)
            )
    if overlong:
        warnings.warn(f"cut spans short that go on past their recording's end: {listed(overlong)}", stacklevel=2)


def _with_groups(request: Request, source: Files, entries: list[Entry], clips: list[_Scanned]) -> list[Entry]:
    """The groups above a clip in its file tell what folders would."""
    nests = (place.names[0].lower().endswith((*HDF5_SUFFIXES, ".json")) for place, _ in source.rows)
    paths = list(dict.fromkeys(clip.name for clip, is_nest in zip(clips, nests, strict=True) if is_nest and clip.name))
    given = request.take("pattern") if _is_nested(request) else {}
    if not given and not any("/" in path for path in paths):
        return entries
    labelled = any("label" in clip.known for clip in clips) or any(entry.label for entry in entries)
    pattern = given or propose_pattern(paths, request.description.subject_pattern, labelled=labelled)
    request.found.update(pattern if _is_nested(request) and not given else {})
    told = {
        place.names[0]: {role: value for role, value in place.entry._asdict().items() if value is not None}
        for place in matched(paths, pattern, True)
    }
    unfit = "clips that the pattern does not fit" if given else None
    return [
        with_known(entry, told[clip.name]) if clip.name in told else entry._replace(left_out=entry.left_out or unfit)
        for entry, clip in zip(entries, clips, strict=True)
    ]


def _with_clip(entry: Entry, clip: _Scanned) -> Entry:
    """A label that the path gives stays, as it may name what the file only numbers."""
    if not any(clip):
        return entry
    known = with_known(entry, clip.known if entry.label is None else clip.known | {"label": entry.label})
    id, left_out = (
        f"{entry.id}/{clip.name}".rstrip("/"),
        entry.left_out or (NOTHING_DETECTED if clip.is_empty else None),
    )
    return known._replace(id=id, variant=clip.known.get("variant", 0), left_out=left_out)


def _listed_classes(entries: list[Entry], clips: list[_Scanned]) -> Classes | None:
    lists = dict.fromkeys(clip.known.get("classes", ()) for clip in clips)
    names = dict.fromkeys(name for each in lists for name in each)
    if names and (bare := next((entry for entry in entries if isinstance(entry.label, int)), None)):
        raise InputError(f"{bare.id}: its label is a number, and only other files list `classes`; list them in each")
    return Classes(tuple(names)) if all(entry.label in names or entry.left_out for entry in entries) else None


def _paired(request: Request, folder: Path, source: Files, entries: list[Entry]) -> list[Entry]:
    request.take("clouds")
    other = Request(folder)
    clouds = {pairing_key(name): other.folder / name for name in other.names(*SUFFIXES)}
    source.clouds = [None if index else clouds.get(pairing_key(place.names[0])) for place, index in source.rows]
    if not any(source.clouds):
        raise InputError(
            f"clouds: no file in {folder} is named like a skeleton's, such as {source.rows[0][0].names[0]}"
        )
    used = set(source.clouds)
    report_left_out([path.name for path in clouds.values() if path not in used], "clouds that have no skeleton")
    why = "clips that have no cloud"
    return [
        e if path or e.left_out else e._replace(left_out=why) for e, path in zip(entries, source.clouds, strict=True)
    ]
