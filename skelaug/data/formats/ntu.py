"""NTU RGB+D's `.skeleton` files, for 60 or 120 actions."""

import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.catalogue import Entry, catalogue
from skelaug.data.containers.text import read_lines, read_text
from skelaug.data.dataset import TEST, TRAIN, Dataset
from skelaug.data.description import MAX_PEOPLE
from skelaug.data.folders import is_clutter
from skelaug.data.formats.people import skeleton_of_people
from skelaug.data.formats.recordings import MadeClips, entries_among, unless_blank
from skelaug.data.request import Request
from skelaug.errors import InputError, blame
from skelaug.geometry.clips import Skeleton
from skelaug.geometry.sample import Classes

# The Kinect's pictures are mirrored, and its x points to their right.
KINECT: dict[str, Any] = {"layout": "ntu25", "axes": "RUF", "unit": "m"}
NAME, JOINTS, FRAME_RATE = "NTU RGB+D", 25, 30
_CLIP = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}A(\d{3})", re.IGNORECASE)
_TRAINING_SUBJECTS = {1, 2, 4, 5, 8, 9, *range(13, 20), 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, *range(52, 60)}
_TRAINING_SUBJECTS |= {70, 74, 78, *range(80, 87), 89, *range(91, 96), 97, 98, 100, 103}
_TRAINS: dict[str, Callable[[int, int, int], bool]] = {
    "xsub": lambda setup, camera, subject: subject in _TRAINING_SUBJECTS,
    "xview": lambda setup, camera, subject: camera != 1,
    "xset": lambda setup, camera, subject: setup % 2 == 0,
}
_IGNORE_LIST = "samples_with_missing_skeletons.txt"
_LIST_NAME = re.compile("missing_skeletons|ntu.*missing", re.IGNORECASE)  # Its authors have used several.
_LISTED = "clips that NTU's list says to ignore"
_MAX_FRAMES, _JOINT_CELLS = 100_000, 12
Body = tuple[Array, Array]  # The frames in which it is seen, and its joints in those.


def ntu_subject(name: str) -> int | None:
    match = _CLIP.match(name)
    return int(match[3]) if match else None


def ntu_classes(highest_label: int) -> Classes:
    """No action is told from another by left and right, so a mirror keeps all labels."""
    count = 60 if highest_label < 60 else max(120, highest_label + 1)
    return Classes(tuple(f"A{action + 1:03}" for action in range(count)), mirror=())


@lru_cache(maxsize=64)  # Each frame has the same few.
def _count(line: str, what: str, least: int, most: int) -> int:
    if not ((text := line.strip()).isdecimal() and len(text) < 20 and least <= int(text) <= most):
        raise InputError(f"expected a count of {what} from {least} to the limit of {most:,}, got {text!r:.40}")
    return int(text)


def _poses(lines: list[str], firsts: Collection[int], fault: Callable[[int, object], InputError]) -> Array:
    """(frames, J, 3). The last cell of a line is read only to see that it is there."""
    read = partial(np.loadtxt, usecols=(0, 1, 2, _JOINT_CELLS - 1), comments=None)
    try:
        joints = read([*chain.from_iterable(lines[first : first + JOINTS] for first in firsts)])[:, :3]
    except ValueError:
        for place in (first + joint for first in firsts for joint in range(JOINTS)):
            try:
                read([lines[place]])
            except ValueError:
                raise fault(place, f"expected {_JOINT_CELLS} numbers") from None
        raise
    if (np.abs(joints) > np.finfo(np.float32).max).any():
        raise InputError("it holds an infinite number")
    return joints.astype(np.float32).reshape(-1, JOINTS, 3)


def _read_bodies(path: Path) -> tuple[int, list[Body]]:
    """The number of frames, and each tracked body."""
    every_line, bodies = read_lines(path), dict[str, dict[int, int]]()
    lines, place = list(filter(str.strip, every_line)), 0

    def fault(place: int, message: object) -> InputError:
        return InputError(f"line {[n for n, line in enumerate(every_line, 1) if line.strip()][place]}: {message}")

    with blame(path):
        try:
            for frame in range(frames := _count(lines[0], "frames", 0, _MAX_FRAMES)):
                for _ in range(_count(lines[place := place + 1], "people", 0, MAX_PEOPLE)):
                    tracking_id = lines[place + 1].split(maxsplit=1)[0]
                    while frame in (body := bodies.setdefault(tracking_id, {})):  # Converted files give all one id.
                        tracking_id += "'"
                    body[frame] = (place := place + 2) + 1
                    place += _count(lines[place], "joints", JOINTS, JOINTS)
        except InputError as error:
            raise fault(place, error) from None
        except IndexError:
            place = len(lines)
        if place >= len(lines):
            raise InputError("it ends too early; is it truncated?")
        if place + 1 < len(lines):
            raise fault(place + 1, f"there is more after the {frames} frames that it declares")
        return frames, [(np.array([*body]), _poses(lines, body.values(), fault)) for body in bodies.values()]


def _motion(body: Body) -> float:
    poses = np.nan_to_num(body[1]).astype(np.float64)
    return float(poses.var(axis=0).sum() * len(poses))


def _read(path: Path, people: int) -> Skeleton:
    frames, bodies = _read_bodies(path)
    slots, used = np.zeros((frames, people, JOINTS, 3), np.float32), np.zeros((frames, people), bool)
    # The sensor takes furniture for people, and gives a new id to someone whom it had lost. So those who move most
    # come first, and each takes the free slot whose joints, at the nearest time, lie nearest.
    for when, poses in sorted(bodies, key=_motion, reverse=True) if len(bodies) > 1 else bodies:
        free = np.flatnonzero(~used[when].any(axis=0))
        if len(free):
            slot = min(free, key=lambda slot: _gap(slots[:, slot], used[:, slot], when[0], poses[0]))
            slots[when, slot], used[when, slot] = poses, True
    return skeleton_of_people(slots, None, missing="zero", times=np.arange(frames) / FRAME_RATE, **KINECT)


def _gap(slot: Array, used: Array, frame: int, pose: Array) -> float:
    """Metres from the slot's occupant. An empty slot counts as half a metre away."""
    frames = np.flatnonzero(used)
    if not len(frames):
        return 0.5
    return float(np.linalg.norm(slot[frames[np.abs(frames - frame).argmin()]] - pose, axis=1).mean())


def _ignored(request: Request, highest_action: int) -> set[str]:
    """The clips that the data set's authors say to ignore, from their lists in or above the folder."""
    given, root = request.take("ignore_list").get("ignore_list"), request.path
    if given is not None and str(given).lower() in ("false", "none"):
        return set()
    above = [path for folder in root.parents[:3] for path in folder.glob("*.txt") if not is_clutter(path.name)]
    found = [path for path in (*request.files(".txt"), *above) if _LIST_NAME.search(path.name)]
    lists = found if given is None else [request.file("ignore_list", given)]
    names = {match[0].upper() for path in lists for match in _CLIP.finditer(read_text(path))}
    if given is not None and not names:
        raise InputError(f"ignore_list: {given} names no clip such as S001C002P003R002A013")
    if given is None and (not names or highest_action > 60 >= max(int(name[-3:]) for name in names)):
        warnings.warn(
            f"NTU's authors list clips with missing skeletons, which published results leave out. Save NTU_RGBD"
            f"{'120' * (highest_action > 60)}_{_IGNORE_LIST} from github.com/shahroudy/NTURGB-D (in Matlab/) in "
            f"{root}, or name it with --ignore-list (ignore_list=); `none` keeps all clips",
            stacklevel=2,
        )
    return names


def _checked(entry: Entry, path: Path) -> Entry:
    return unless_blank(entry, path, lambda: [poses for _, poses in _read_bodies(path)[1]])


def open_skeletons(request: Request) -> Dataset | None:
    if not request.names(".skeleton"):
        return None
    paths, root = request.files(".skeleton"), request.path
    people, matches = request.take("people").get("people", 2), [_CLIP.fullmatch(path.stem) for path in paths]
    source = MadeClips(paths, [partial(_read, path, people) for path in paths])
    if not any(matches):
        entries = list(map(_checked, entries_among(request, paths, ()), paths, strict=True))
        return catalogue(request, source, root.stem, entries)
    if None in matches:
        raise InputError(f"{paths[matches.index(None)]}: expected a name such as S001C002P003R002A013.skeleton")
    protocol = request.protocol_among([*_TRAINS, "official"]).replace("official", "xsub")
    actions, is_tree, entries = max(int(path.stem[-3:]) for path in paths), root.is_dir(), []
    ignored = _ignored(request, actions) if is_tree else set()
    for path, match in zip(paths, filter(None, matches), strict=True):
        (setup, camera, subject, action), id = map(int, match.groups()), match[0].upper()
        split = TRAIN if _TRAINS[protocol](setup, camera, subject) else TEST
        entry = Entry(id, action - 1, split if is_tree else None, subject)
        entries.append(entry._replace(left_out=_LISTED) if id in ignored else _checked(entry, path))
    data = catalogue(request, source, NAME, entries, ntu_classes(actions - 1))
    return replace(data, protocol=protocol if is_tree else None)
