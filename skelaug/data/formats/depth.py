"""Depth recordings as a data set: one, or a tree of them, each a PNG folder, a .npy array or a .mat video."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.array_or_tensor import as_numbers
from skelaug.data.catalogue import Entry, catalogue, report_left_out
from skelaug.data.clouds import depth_frames
from skelaug.data.clouds.camera_files import read_boxes, read_camera
from skelaug.data.clouds.depth_clouds import from_depth
from skelaug.data.containers.mat import read_mat
from skelaug.data.containers.npy import read_npy
from skelaug.data.dataset import Dataset, Source
from skelaug.data.formats.recordings import unless_blank
from skelaug.data.path_fields import entries_at
from skelaug.data.propose.files import depth_clips
from skelaug.data.request import Request
from skelaug.engine.keys import id_key
from skelaug.errors import InputError, blame
from skelaug.geometry.clips import Skeleton
from skelaug.geometry.layouts import layout_of_width
from skelaug.geometry.sample import Classes, Sample

OPTIONS = ("intrinsics", "depth_scale", "points", "radius", "segment", "boxes", "depth_range", "seed")
_SUFFIXES = (".png", ".npy", ".mat")
_UTD_NAME = re.compile(r"a([1-9]\d?)_s(\d{1,6})_t\d+_depth", re.I)  # Action, subject, trial.
_UTD_JOINTS = "d_skel"


@dataclass
class _DepthVideos(Source):
    paths: list[Path]
    ids: list[str]
    skeletons: dict[Path, Path]
    options: dict[str, Any]

    def load(self, row: int, clouds: bool) -> Sample:
        path, options = self.paths[row], dict(self.options)
        skeleton = _utd_skeleton(self.skeletons[path]) if self.skeletons else None
        if skeleton is not None and not clouds:
            return Sample(skeleton=skeleton, id=self.ids[row])
        with blame(path):
            if isinstance(options.get("boxes"), str | PathLike):
                options["boxes"] = read_boxes(_boxes_file(Path(options["boxes"]), path, alone=len(self.paths) == 1))
            options["seed"] = (options.get("seed", 0), id_key(self.ids[row]))
            return Sample(skeleton=skeleton, cloud=from_depth(path, skeleton=skeleton, **options), id=self.ids[row])


def open_depth(request: Request) -> Dataset | None:
    root, asked = request.path, "intrinsics" in request.options
    if request.options.keys() & {"layout", "columns", "dims", "roles"}:
        return None  # A stack of flat clips has a depth video's shape.
    # Unasked, only the first few files are looked at, so that other formats' trees are passed over quickly.
    if not asked and not _recordings(root, [request.folder / name for name in request.names(*_SUFFIXES)[:8]]):
        return None
    if not (paths := _recordings(root, files := request.files(*_SUFFIXES))):
        raise InputError("intrinsics are for depth, but it holds no 16-bit PNG frames, .npy (T, H, W) or .mat video")
    if not asked:
        raise InputError(
            "depth recordings need their camera's intrinsics: `skelaug import` them with --intrinsics FX,FY,CX,CY "
            "(intrinsics=). Grey 16-bit PNG files are taken for depth; to augment them as pictures, save them in 8 bits"
        )
    skeletons = _utd_skeletons(paths, files)
    if paths != [root]:
        used = {*paths, *skeletons.values()}
        unused = dict.fromkeys(file.parent if file.suffix.lower() == ".png" else file for file in files)
        report_left_out([path.relative_to(root) for path in unused if path not in used], "that are not depth videos")
    clips = depth_clips(paths, root)
    entries = list(map(_entry, paths, entries_at(request, clips, suffixes=all(map(Path.is_dir, clips))), strict=True))
    source = _DepthVideos(paths, [entry.id for entry in entries], skeletons, _parsed(request.take(*OPTIONS)))
    actions = [entry.label for entry in entries if isinstance(entry.label, int)]
    classes = Classes(tuple(f"a{n + 1}" for n in range(max(actions) + 1))) if len(actions) == len(entries) else None
    return catalogue(request, source, root.stem, entries, classes)


def _recordings(root: Path, files: list[Path]) -> list[Path]:
    pngs = {file.parent for file in files if file.suffix.lower() == ".png"}
    places = dict.fromkeys(
        file.parent if file.parent in pngs and file.suffix.lower() == ".png" and file != root else file
        for file in files
    )
    return [place for place in places if _is_recording(place)]


def _is_recording(path: Path) -> bool:
    if path.is_dir():
        return bool(depth_frames.depth_pngs(path))
    if path.suffix.lower() == ".png":
        return depth_frames.png_header(path).is_depth
    with blame(path):
        if path.suffix.lower() == ".mat":
            return bool(depth_frames.mat_videos(path))
        array = read_npy(path)
    is_landmarks = array.ndim == 3 and layout_of_width(array.shape[2])
    return (
        not is_landmarks
        and array.ndim == 3
        and min(array.shape[1:]) >= depth_frames.SMALLEST_SIDE
        and array.dtype.itemsize > 1
    )


def _entry(path: Path, entry: Entry) -> Entry:
    if named := _UTD_NAME.fullmatch(path.stem):
        entry = entry._replace(label=int(named[1]) - 1, subject=int(named[2]))
    file = depth_frames.depth_pngs(path)[0] if path.is_dir() else path
    return unless_blank(entry, file, partial(depth_frames.one_by_one, path))


def _utd_skeletons(paths: list[Path], files: list[Path]) -> dict[Path, Path]:
    """UTD-MHAD's a1_s1_t1_skeleton.mat for each a1_s1_t1_depth.mat, anywhere in the tree or beside a lone video."""
    beside = [path.with_name(path.name.replace("_depth", "_skeleton")) for path in paths if _UTD_NAME.match(path.stem)]
    names = {file.name.lower(): file for file in (*files, *filter(Path.is_file, beside))}
    wanted = {
        path: path.name.lower().replace("_depth.", "_skeleton.") for path in paths if _UTD_NAME.fullmatch(path.stem)
    }
    found = {path: names[name] for path, name in wanted.items() if name in names}
    if found and len(found) < len(paths):
        raise InputError(f"{next(path for path in paths if path not in found)} has no skeleton, while other videos do")
    return found


def _utd_skeleton(path: Path) -> Skeleton:
    with blame(path):
        joints = np.atleast_3d(as_numbers(_UTD_JOINTS, read_mat(path, [_UTD_JOINTS]).get(_UTD_JOINTS)))
        if joints.shape[1] != 3 or joints.ndim > 3:
            raise InputError(f"expected {_UTD_JOINTS} of shape (20, 3, T), got {joints.shape}")
        camera_frame = (np.moveaxis(joints, -1, 0) * (1, -1, 1)).astype(np.float32)  # The files have y up.
        return Skeleton(camera_frame, "utd20", unit="m", missing="zero")


def _parsed(options: dict[str, Any]) -> dict[str, Any]:
    """With the command line's "1,2,3,4" as numbers, and a file of intrinsics read."""
    for name in ("intrinsics", "boxes", "depth_range"):
        if isinstance(options.get(name), str):
            with suppress(ValueError):
                options[name] = [float(part) for part in re.split(r"[,\s]+", options[name].strip("()[] "))]
    if isinstance(options["intrinsics"], str | PathLike):
        options |= read_camera(Path(options["intrinsics"]).expanduser(), options.get("depth_scale"))
    return options


def _boxes_file(name: Path, recording: Path, alone: bool) -> Path:
    """The file of that name in a PNG folder, or `clip.NAME` beside `clip.npy`; for a lone recording, any file."""
    if alone and name.is_file():
        return name
    return recording / name.name if recording.is_dir() else recording.with_name(f"{recording.stem}.{name.name}")
