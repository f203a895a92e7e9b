"""JHMDB as it is published: `joint_positions/<class>/<clip>/joint_positions.mat` and the lists in `splits/`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skelaug.data.catalogue import Entry
from skelaug.data.containers.mat import read_mat
from skelaug.data.containers.text import read_lines
from skelaug.data.dataset import TEST, TRAIN, UNUSED, Dataset
from skelaug.data.folders import child
from skelaug.data.formats.recordings import Tracked, open_recordings
from skelaug.data.request import Request
from skelaug.errors import InputError, look_up
from skelaug.geometry.sample import Classes

FILE_NAME = "joint_positions.mat"
PROTOCOLS = ("split1", "split2", "split3")
JOINTS: dict[str, Any] = {"layout": "jhmdb15", "missing": "nan"}  # The origin is the picture's centre, a real position.
# DD-Net reads the first: positions about the picture's centre, over the person's scale.
_UNITS = {"pos_world": None, "pos_img": "px"}
_LONGEST_ROW = 1000
_FLAGS = {"1": TRAIN, "2": TEST, "0": UNUSED}
_ROW = re.compile(r"""["']?(.+?)(?:\.avi)?["']?[\s,;|]+["']?([012])["']?[\s,;|]*""", re.IGNORECASE)


def jhmdb_classes(names: set[str]) -> Classes:
    """No action is told from another by left and right, so a mirror keeps all labels."""
    return Classes(tuple(sorted(names)), mirror=())


def _read(path: Path, array: str) -> Tracked:
    positions = read_mat(path, [array]).get(array)
    if positions is None or positions.shape[:2] != (2, 15) or positions.ndim > 3 or positions.dtype.kind not in "fiu":
        raise InputError(f"{path}: expected a variable {array} of shape (2, 15, T)")
    return Tracked(positions.reshape(2, 15, -1).T[:, None], None, JOINTS | {"unit": _UNITS[array]})


def _read_lists(folder: Path, names: set[str], protocol: str) -> dict[str, str]:
    """The split of each `class/clip`."""
    splits: dict[str, str] = {}
    for name in sorted(names):
        path, started = child(folder, f"{name}_test_{protocol}.txt"), False
        for number, line in enumerate(map(str.strip, read_lines(path)), 1):
            if len(line) > _LONGEST_ROW:
                raise InputError(f"{path}: line {number} is longer than any file's name")
            if (row := _ROW.fullmatch(line)) and (started or ".avi" in line.lower()):
                split, started = _FLAGS[row[2]], True
                if splits.setdefault(f"{name}/{row[1]}", split) != split:
                    raise InputError(f"{path}: line {number}: {row[1]} is in both splits")
            elif line.strip(",;|\t ") and line[0] != "#" and (started or ".avi" in line.lower()):
                raise InputError(
                    f"{path}: line {number}: expected a clip's name and 1 (train) or 2 (test), got {line!r}"
                )
    return splits


def open_joint_positions(request: Request) -> Dataset | None:
    root = request.path
    home = inner if (inner := child(root, "joint_positions")).is_dir() else root
    if not any(name.lower().endswith(FILE_NAME) for name in request.names(".mat")):
        return None
    paths = [path for path in request.files(".mat") if path.name.lower() == FILE_NAME]
    depth, above = len(home.parts), home.parts
    if not (paths := [path for path in paths if path.parts[:depth] == above]):
        return None
    array = look_up("array", request.take("array").get("array", "pos_world"), {name: name for name in _UNITS})
    readers = [partial(_read, path, array) for path in paths]
    if len(paths) == 1 and len(paths[0].parts) < depth + 3:
        return open_recordings(request, "JHMDB", [Entry(paths[0].parent.name)], readers)
    if stray := [path for path in paths if len(path.parts) != depth + 3]:
        raise InputError(f"{stray[0]}: expected <class>/<clip>/{FILE_NAME} below {home}")
    ids, names = ["/".join(path.parts[-3:-1]) for path in paths], {path.parts[-3] for path in paths}
    lists = next((path for path in (child(root, "splits"), child(home.parent, "splits")) if path.is_dir()), None)
    protocol, splits = None, {}
    if not request.resplit:
        if lists is None:
            raise InputError("there is no folder splits beside the joint positions; add it, or give --test-fraction")
        splits = _read_lists(lists, names, protocol := request.protocol_among(PROTOCOLS))
        if absent := sorted(splits.keys() - set(ids)):
            raise InputError(f"{home / absent[0] / FILE_NAME}: no such file, though the {protocol} list names the clip")
        if unlisted := sorted(set(ids) - splits.keys()):
            raise InputError(f"{home / unlisted[0]}: no {protocol} list in {lists} names this clip")
    entries = [Entry(id, id.partition("/")[0], splits.get(id)) for id in ids]
    data = open_recordings(request, f"JHMDB-{len(names)}", entries, readers, jhmdb_classes(names))
    return replace(data, protocol=protocol)
