"""The trees of SHREC'17 and DHG-14/28: skeletons, depth frames, `pts_label.npy` clouds, or some of them together."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.catalogue import Entry, catalogue, report_left_out
from skelaug.data.clouds.depth_frames import read_png
from skelaug.data.containers.npy import map_array
from skelaug.data.containers.tables import read_cells, read_table
from skelaug.data.dataset import TEST, TRAIN, Dataset, Source
from skelaug.data.folders import child, files_in, is_clutter
from skelaug.data.formats import pts_label
from skelaug.data.formats.recordings import unless_blank
from skelaug.data.formats.shrec_facts import (
    DHG_NAME,
    E2EET,
    FOLDER,
    NAME,
    TRIM_FILE,
    sequence_numbers,
    shrec_classes,
    shrec_label,
    shrec_skeleton,
)
from skelaug.data.request import Request
from skelaug.depth.camera import box_edges
from skelaug.depth.fppr import IMAGE_SHAPE, SLOTS, frames_of_slots, slot_rows
from skelaug.engine.keys import id_key, one_key
from skelaug.errors import InputError, blame, whole_number
from skelaug.geometry.clips import Skeleton
from skelaug.geometry.sample import Sample

SKELETON_FILE, DHG_SKELETON_FILE = "skeletons_world.txt", "skeleton_world.txt"
_LEVELS = ("gesture_", "finger_", "subject_", "essai_")
_LEAST, _MOST = (1, 1, 1, 1), (14, 2, 1e9, 1e9)
_BOX_FILES = ("general_informations.txt", "general_information.txt")  # SHREC's, DHG's.
_MAX_POINTS = 1 << 20


def read_skeleton(path: Path, frames: int = 0, trim: tuple[int, int] | None = None) -> Skeleton:
    rows = read_table(path, 66)
    with blame(path):
        return shrec_skeleton(_listed_rows(rows, frames, trim))


def _listed_rows(rows: Array, frames: int, trim: tuple[int, int] | None) -> Array:
    if frames and len(rows) != frames:
        raise InputError(f"it has {len(rows)} frames where the list says {frames}; is it truncated?")
    if trim and len(rows) <= trim[1]:
        raise InputError(f"it has {len(rows)} frames where the list's last is frame {trim[1]}; is it truncated?")
    return rows[trim[0] : trim[1] + 1] if trim else rows


def has_depth(folder: Path) -> bool:
    return folder.is_dir() and any("depth" in path.name.lower() for path in files_in(folder, ".png"))


def read_raw_table(folder: Path, key: str, trim: tuple[int, int] | None = None, points: int = 512) -> Array:
    """The (32, points, 8) `pts_label` table of a sequence, or of its frames `trim` (first and last, counted from 0).

    `key` decides which points are drawn.
    """
    points, draws = whole_number("points", points, 1, _MAX_POINTS), one_key(id_key(key))[0]
    lists = [child(folder, name) for name in _BOX_FILES]
    listed = next((path for path in lists if path.exists()), None)
    if listed is None:
        raise InputError(f"{folder}: it has depth frames but no {' or '.join(_BOX_FILES)} with the hand's boxes")
    rows = read_table(listed, 5)
    with blame(listed):
        boxes = box_edges(rows[:, 1:], len(rows), IMAGE_SHAPE)
        first, last = trim or (0, len(rows) - 1)
        if not 0 <= first <= last < len(rows):
            raise InputError(f"it has {len(rows)} rows, but the sequence is to run from frame {first} to {last}")
    paths, table = _frame_paths(folder, len(rows)), np.empty((SLOTS, points, 8), np.int64)
    shown = first + frames_of_slots(last - first + 1)
    for frame in np.unique(shown):
        depth = read_png(paths[frame])
        if depth.shape != IMAGE_SHAPE:
            raise InputError(f"{paths[frame]}: expected the camera's 640×480, got {depth.shape[1]}×{depth.shape[0]}")
        for slot in np.flatnonzero(shown == frame).tolist():
            table[slot] = slot_rows(depth, boxes[frame], slot, points, draws)
    return table


def _frame_paths(folder: Path, frames: int) -> list[Path]:
    """SHREC counts 0_depth.png onwards and DHG depth_1.png; some copies have depth_0.png."""
    present = {path.name.lower(): path for path in files_in(folder, ".png") if "depth" in path.name.lower()}
    pattern = "depth_{}.png" if any(name.startswith("depth") for name in present) else "{}_depth.png"
    start = int(pattern.startswith("depth") and "depth_0.png" not in present)
    names = [pattern.format(start + frame) for frame in range(frames)]
    if absent := [name for name in names if name not in present]:
        raise InputError(f"{folder / absent[0]}: no such file, though the list of boxes has {frames} rows")
    if pattern.format(start + frames) in present:
        raise InputError(f"{folder}: it has more depth frames than its list of boxes has rows ({frames})")
    return [present[name] for name in names]


@dataclass
class _SequenceFolders(Source):
    root: Path
    skeleton_file: str | None
    clouds: Path | None
    depth: dict[str, Any] | None  # Options for making clouds from the root's depth frames, if that is to be done.
    folders: list[str]
    lengths: list[int]  # 0 where no list gives one.
    trims: list[tuple[int, int] | None]

    def __post_init__(self) -> None:
        self.threaded = self.clouds is not None or self.depth is not None  # Parsing text holds the GIL.

    def load(self, row: int, clouds: bool) -> Sample:
        folder, trim, skeleton, cloud = self.folders[row], self.trims[row], None, None
        if self.skeleton_file is not None:
            skeleton = read_skeleton(child(self.root / folder, self.skeleton_file), self.lengths[row], trim)
        if self.clouds is not None and (clouds or skeleton is None):
            cloud = pts_label.read_cloud(child(self.clouds / folder, pts_label.FILE_NAME), skeleton)
        elif self.depth is not None and (clouds or skeleton is None):
            with blame(self.root / folder):
                table = read_raw_table(self.root / folder, folder, trim, **self.depth)
                cloud = pts_label.segmented_cloud(table, skeleton)
        return Sample(skeleton=skeleton, cloud=cloud, id=folder)

    def entry(self, row: int, label: int, split: str | None, subject: int) -> Entry:
        entry = Entry(folder := self.folders[row], label, split, subject)
        if self.skeleton_file is not None:
            path = f"{self.root}/{folder}/{self.skeleton_file}"
            return unless_blank(
                entry, path, lambda: _listed_rows(read_table(Path(path), 66), self.lengths[row], self.trims[row])
            )
        path = f"{self.clouds}/{folder}/{pts_label.FILE_NAME}"
        return unless_blank(entry, path, lambda: pts_label.table_points(map_array(Path(path))))


def _sequences(root: Path, first_only: bool = False) -> list[str]:
    """The folders that are four levels down and named like sequences."""
    found = [""]
    for level in _LEVELS:
        found = [
            f"{folder}{entry.name}/"
            for folder in (found[:8] if first_only else found)
            for entry in os.scandir(f"{root}/{folder}")
            if entry.name.startswith(level) and entry.is_dir()
        ]
    return [folder[:-1] for folder in found]


def _has(root: Path, name: str) -> bool:
    return root.is_dir() and any(child(root / folder, name).is_file() for folder in _sequences(root, True))


def _cloud_root(folder: Path) -> Path | None:
    """The folder itself, or FPPR's one subfolder of it, if that holds clouds."""
    inner = sorted(path for path in folder.glob("*numPts=*") if not is_clutter(path.name))
    roots = [root for root in (folder, *inner) if _has(root, pts_label.FILE_NAME)]
    if len(roots) > 1 and roots[0] != folder:
        raise InputError(f"{folder} holds several sets of clouds; name one of {', '.join(r.name for r in roots)}")
    return roots[0] if roots else None


def _read_list(path: Path, least: tuple[int, ...], most: tuple[float, ...], meaning: str) -> Array:
    rows = read_table(path, 4 + len(least))
    wrong = ((rows != np.round(rows)) | (rows < _LEAST + least) | (rows > _MOST + most)).any(axis=1)
    if len(least) == 2:
        wrong |= rows[:, 5] < rows[:, 4]
    if wrong.any():
        line = read_cells(path, rows.shape[1]).line(int(wrong.argmax()))
        raise InputError(f"{path}: line {line} is not a gesture (1 to 14), finger (1 or 2), subject, trial, {meaning}")
    return rows.astype(np.int64)


def _numbers_of(root: Path, folders: list[str]) -> Array:
    rows = [sequence_numbers(folder) for folder in folders]
    if None in rows:
        raise InputError(f"{root / folders[rows.index(None)]}: expected folders such as {FOLDER.format(14, 2, 28, 5)}")
    return np.array(sorted(row for row in rows if row))


def open_tree(request: Request) -> Dataset | None:
    root = request.path
    if not root.is_dir() or not (request.clouds or _sequences(root, True) or _cloud_root(root)):
        return None
    lists, trim_list = [child(root, f"{split}_gestures.txt") for split in (TRAIN, TEST)], child(root, TRIM_FILE)
    skeleton_file = next((name for name in (SKELETON_FILE, DHG_SKELETON_FILE) if _has(root, name)), None)
    clouds, listed = _cloud_root(request.clouds or root), any(path.exists() for path in lists)
    depth = clouds is None and any(has_depth(root / folder) for folder in _sequences(root, True))
    if not (skeleton_file or depth or (clouds and (listed or trim_list.exists() or not request.clouds))):
        return None
    request.take("clouds")
    if request.clouds and clouds is None:
        raise InputError(f"clouds: {request.clouds} has no {FOLDER.format(*'****')}/{pts_label.FILE_NAME}")
    is_dhg = skeleton_file == DHG_SKELETON_FILE or (trim_list.exists() and not listed)
    home = root if skeleton_file or clouds is None else clouds
    present, protocol = _sequences(home), None
    if is_dhg and request.protocol:
        raise InputError(f"DHG has no protocol {request.protocol!r}; use loso:N to test on subject N, or e2eet")
    # e2eET reads whole sequences, but clouds that were made beforehand show the listed frames only.
    trimmed = is_dhg and request.take("trim").get("trim", request.general_protocol != E2EET or clouds is not None)
    if trimmed:
        if not trim_list.exists():
            raise InputError(f"{trim_list}: no such file; --no-trim (trim=False) reads whole sequences without it")
        parts = {"": _read_list(trim_list, (0, 0), (1e9, 1e9), "first frame and last frame")}
    elif not is_dhg and (listed or request.protocol or (skeleton_file and not request.resplit)):
        protocol = request.protocol_among(["official"])
        read = [_read_list(path, (1, 1, 1), (14, 28, 1e9), "two labels and a length") for path in lists]
        parts = dict(zip((TRAIN, TEST), read, strict=True))
    else:
        parts = {"": _numbers_of(home, present)}
    rows, splits = np.concatenate(list(parts.values())), [split for split, part in parts.items() for _ in part]
    table, classes = rows.tolist(), shrec_classes(request.classes)
    folders, labels = [FOLDER.format(*row) for row in table], shrec_label(rows[:, 0], rows[:, 1], classes).tolist()
    report_left_out(sorted(set(present) - set(folders)), f"sequences of {home} that no list names")
    lengths = [row[6] if protocol else 0 for row in table]
    trims = [(row[4], row[5]) if trimmed else None for row in table]
    source = _SequenceFolders(
        root, skeleton_file, clouds, request.take("points") if depth else None, folders, lengths, trims
    )
    entries = [source.entry(row, labels[row], splits[row] or None, numbers[2]) for row, numbers in enumerate(table)]
    return replace(catalogue(request, source, DHG_NAME if is_dhg else NAME, entries, classes), protocol=protocol)


def read_sequence(path: Path, described: bool) -> Sample | None:
    """One sequence's folder or file. Any .txt file is taken for one, unless it comes with a description."""
    names = (SKELETON_FILE, DHG_SKELETON_FILE)
    if path.is_dir():
        text = next((text for name in names if (text := child(path, name)).exists()), None)
        skeleton, points = None if text is None else read_skeleton(text), child(path, pts_label.FILE_NAME)
        cloud = pts_label.read_cloud(points, skeleton) if points.exists() else None
        return None if skeleton is None and cloud is None else Sample(skeleton=skeleton, cloud=cloud)
    if path.name.lower() in names or (path.suffix.lower() == ".txt" and not described):
        return Sample(skeleton=read_skeleton(path))
    if path.suffix.lower() == ".npy" and (array := map_array(path)).ndim == 3 and array.shape[2] == 8:
        return Sample(cloud=pts_label.segmented_cloud(array, None))
    return None
