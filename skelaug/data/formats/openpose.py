"""OpenPose's JSON files, one a frame, from version 0.1 to 1.3."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.catalogue import Entry
from skelaug.data.containers import DAMAGE
from skelaug.data.containers.text import read_json
from skelaug.data.dataset import Dataset
from skelaug.data.description import MAX_PEOPLE
from skelaug.data.folders import without_suffix
from skelaug.data.formats.people import slot_order
from skelaug.data.formats.recordings import Tracked, entries_among, open_recordings
from skelaug.data.propose.files import video_clips
from skelaug.data.request import Request
from skelaug.errors import InputError, blame

_FRAME = re.compile(r"(.*?)[_ -]*(\d{1,18})?(?:_keypoints|_pose)?", re.IGNORECASE | re.DOTALL)
_LARGEST = float(np.finfo(np.float32).max)
_BODIES = {25: "body25", 18: "openpose18"}
_HANDS = {"mediapipe42": ("hand_left", "hand_right")}  # OpenPose orders a hand's joints as MediaPipe does.
_KEYS = {part: [f"{part}_keypoints_2d", f"{part}_keypoints"] for part in ("pose", "hand_left", "hand_right")}
_KEYS["pose"] += ["body_parts", "joints"]  # Before version 1.0.


def json_start(path: Path) -> str:
    with blame(path, OSError), path.open("rb") as file:
        return file.read(1 << 14).decode("utf-8-sig", "ignore").strip()


def _as_joints(rows: Sequence[Any]) -> Array:
    """(people, J, 3) from each person's flat list of x, y and score. What was not detected is zero."""
    if len(lengths := set(map(len, rows))) > 1 or len(rows[0]) % 3:
        raise InputError(f"expected three numbers for each joint of every person, got {sorted(lengths)} numbers")
    joints = np.array(rows, np.float64).reshape(len(rows), len(rows[0]) // 3, 3)
    if not np.abs(joints).max() <= _LARGEST:
        joints[np.isnan(joints).any(axis=2)] = 0
        if np.abs(joints).max() > _LARGEST:
            raise InputError("it holds an infinite number")
    joints *= joints[..., 2:] > 0
    return joints


def recording_of(
    frames: Mapping[Any, list[Any]], numbers: Sequence[int], layouts: Mapping[int, str], notes: list[str]
) -> Tracked:
    """From each frame's name with its people's flat lists, and the frames' numbers."""
    if not (rows := [row for people in frames.values() for row in people]):
        return Tracked(np.empty(0), None, {})
    try:
        joints = _as_joints(rows)
    except DAMAGE:
        for name, people in frames.items():  # To name the first that is damaged, or unlike the first person.
            with blame(name, *DAMAGE):
                _as_joints([*people, rows[0]])
        raise
    when = np.arange(len(frames)).repeat([len(people) for people in frames.values()])
    seen = joints[..., 2].any(axis=1)
    joints, counts = joints[seen], np.bincount(when[seen], minlength=len(frames))
    if counts.max() > MAX_PEOPLE:
        raise InputError(f"{[*frames][counts.argmax()]}: it has more than {MAX_PEOPLE} people")
    slots = np.zeros((len(frames), counts.max(), *joints.shape[1:]), np.float32)
    order = np.concatenate(slot_order(np.split(joints, counts.cumsum()[:-1]))) if counts.max() > 1 else 0 * when[seen]
    slots[when[seen], order] = joints
    stated = {"layout": layouts.get(joints.shape[1]), "unit": "px", "missing": "zero"}
    return Tracked(slots[..., :2], slots[..., 2], stated | {"times": np.array(numbers) - numbers[0]}, notes)


def _keypoints(person: dict[str, Any], parts: tuple[str, ...]) -> list[Any]:
    """These parts, which are taken out of `person`."""
    found: list[Any] = []
    for part in parts:
        name = next(filter(person.__contains__, _KEYS[part]), _KEYS[part][0])
        found += person.pop(name) or [0] * 63 * (part != "pose")
    return found


def _read(files: dict[int, str], parts: tuple[str, ...]) -> Tracked:
    frames, unused = {}, set()
    for _, path in sorted(files.items()):
        content = read_json(path)
        with blame(f"{path}: not OpenPose's JSON", *DAMAGE):
            people = content["bodies" if "bodies" in content else "people"]
            frames[path] = [row for person in people if (row := _keypoints(person, parts))]
            unused |= {key for person in people for key, value in person.items() if value and value != [-1]}
    notes = [f"not read from OpenPose's files: {key}" for key in sorted(unused)]
    return recording_of(frames, sorted(files), _BODIES, notes)


def _is_frame(path: Path) -> bool:
    return path.stem.lower().endswith("_keypoints") or bool(re.search('"(people|bodies)"', json_start(path)[:4096]))


def open_frames(request: Request) -> Dataset | None:
    root = request.folder
    if not any(_is_frame(root / name) for name in request.names(".json")[:3]):
        return None
    named: dict[tuple[str, str], dict[int, str]] = {}
    for file in request.names(".json"):
        folder, _, leaf = file.rpartition("/")
        name, number = _FRAME.fullmatch(without_suffix(leaf)).groups()  # type: ignore[union-attr]
        frames, path = named.setdefault((folder, name or "frames"), {}), f"{root}/{file}"
        if (twin := frames.setdefault(int(number or 0), path)) is not path:
            raise InputError(f"{twin} and {leaf} have the same frame number")
    videos = {root.joinpath(*place): frames for place, frames in named.items()}
    places = video_clips(list(videos), root)
    entries = entries_among(request, places, (".json",), True) if root == request.path else [Entry(places[0].name)]
    parts = _HANDS.get(str(request.options.get("layout")).lower(), ("pose",))
    return open_recordings(request, root.name, entries, [partial(_read, files, parts) for files in videos.values()])
