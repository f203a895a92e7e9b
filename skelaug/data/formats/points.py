"""PLY and PCD files: one frame a file, and a sequence as a folder of numbered files.

The export has a folder of frames for each cloud, and a file for each skeleton.
"""

import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from skelaug.arrays import Array, offsets_from_counts
from skelaug.data.catalogue import catalogue
from skelaug.data.clouds.numbered import in_frame_order, series_of
from skelaug.data.containers.points import Columns, encode_pcd, encode_ply, read_pcd, read_ply
from skelaug.data.dataset import Dataset
from skelaug.data.folders import files_in
from skelaug.data.formats.exports import Export, Exported, distinct, joints_of, safe_name
from skelaug.data.formats.recordings import MadeClips, entries_among, unless_blank
from skelaug.data.propose.files import are_sequences
from skelaug.data.propose.point_columns import MARK, STANDARD, XYZ, Frame, frame_from_columns
from skelaug.data.request import Request
from skelaug.encoders.e2eet import figure_of
from skelaug.errors import InputError, blame, look_up
from skelaug.geometry.anchor import Anchor
from skelaug.geometry.channels import white_level
from skelaug.geometry.clips import Cloud
from skelaug.geometry.open3d_bridge import arguments_from_frames, spatial_track
from skelaug.geometry.sample import NO_LABEL, Sample
from skelaug.geometry.track import Track
from skelaug.safe_files import scratch, whole_or_absent

_READERS, _ENCODERS = {".ply": read_ply, ".pcd": read_pcd}, {"ply": encode_ply, "pcd": encode_pcd}
_FRAME_SERIES = tuple(f"frame_#.{format}" for format in _ENCODERS)
_SPACE = ("axes", "unit", "image_size")
_TAKEN = (*XYZ, *STANDARD["normal"], *STANDARD["colour"], "rgb", "rgba", "normal_x", "normal_y", "normal_z", "_")


class PointFileOptions(TypedDict, total=False):
    """What `read_points` passes on to `Cloud`."""

    axes: str | None
    unit: str | None
    missing: str | float | None
    image_size: tuple[float, float] | None
    times: Any
    valid: Any
    channels: Mapping[str, Any] | None
    anchor: Anchor | None


def read_points(
    path: str | PathLike[str], *, kinds: Mapping[str, str] | None = None, **options: Unpack[PointFileOptions]
) -> Cloud:
    """A .ply or .pcd file as one frame, or a folder of numbered ones as a sequence, with all per-point values.

    Args:
        path: the file or folder.
        kinds: the kinds of your own per-point values. `{"wind": "vector"}` makes `wind_x`, `wind_y` and `wind_z` turn
            with the points. Normals, colours, intensity, flow and velocity are known by their names.
        options: a Cloud's arguments, such as `axes` and `unit`. Files from `write_points` and RealSense state both.

    Example:
        >>> import skelaug as sa
        >>> sa.write_points("corner.ply", sa.Cloud([[0.0, 0, 500], [10, 0, 500]], unit="mm"))
        >>> cloud = sa.read_points("corner.ply")
        >>> cloud.points.shape, cloud.unit
        ((2, 3), 'mm')
    """
    found, description = Path(path).expanduser(), dict[str, Any](options)
    with blame(found, OSError):
        files = in_frame_order(files_in(found, *_READERS)) if found.is_dir() else [found]
        if not files or files[0].suffix.lower() not in _READERS:
            raise InputError("expected a .ply or .pcd file, or a folder of them")
        frames = [_read_frame(file, kinds or {}) for file in files]
        for name in _SPACE:
            stated = [frame.notes[name] for frame in frames if frame.notes.get(name) is not None]
            stated += [description[name]] if name != "image_size" and description.get(name) is not None else []
            stated = stated or [frame.hints[name] for frame in frames if name in frame.hints]
            if len({str(value).lower() for value in stated}) > 1:
                raise InputError(f"{name} is stated as {' and as '.join(sorted(set(map(str, stated))))}")
            description[name] = stated[0] if stated else description.get(name)
        if frames[0].unread and not (description["axes"] and description["unit"]):
            advice = "if that changes the axes or unit, give them as --axes and --unit (axes=, unit=)"
            warnings.warn(f"the header says {'; '.join(frames[0].unread)!r}; {advice}", stacklevel=2)
        if None not in (times := [frame.notes.get("time") for frame in frames]):
            description.setdefault("times", times)
        contents = [(frame.points, frame.channels) for frame in frames]
        return Cloud(**arguments_from_frames(contents, not found.is_dir(), description))


def _read_frame(path: Path, kinds: Mapping[str, str]) -> Frame:
    with blame(path, OSError):
        return frame_from_columns(*_READERS[path.suffix.lower()](path.read_bytes()), kinds)


def write_points(
    path: str | PathLike[str], cloud: Cloud, *, format: str | None = None, overwrite: bool = False
) -> None:
    """Write a cloud's visible points with their channels, in its own axes and unit. Colours are kept to 8 bits.

    Args:
        path: a .ply or .pcd file, for a cloud of one frame. Any other path becomes a folder of frame_0000.ply onwards.
            Either appears only when it is complete.
        cloud: a 3D Cloud.
        format: "ply" (the default) or "pcd", for a folder.
        overwrite: whether to replace a file, or a folder that holds nothing but frames.

    Example:
        >>> import numpy as np, skelaug as sa
        >>> sa.write_points("clip", sa.Cloud(np.random.default_rng(0).random((4, 100, 3))))
        >>> len(sa.read_points("clip"))
        4
    """
    target, track = Path(path).expanduser(), spatial_track(cloud)
    single = target.suffix.lower() in _READERS
    encode = look_up("format", format := format or (target.suffix[1:] if single else "ply"), _ENCODERS)
    if single and target.suffix[1:].lower() != format.lower():
        raise InputError(f"{target}: its suffix does not fit format {format!r}")
    if single:
        if len(cloud) > 1:
            raise InputError(f"{target}: a file holds one frame, and the cloud has {len(cloud)}; give a folder's name")
        with whole_or_absent(target, overwrite) as partial:
            partial.write_bytes(encode(*next(_columns_of_frames(track))))
        return
    _check_folder(target := target.resolve(), overwrite)
    with scratch(target) as work:
        _write_frames(new := work / "new", track, format.strip().lower())
        _check_folder(target, overwrite)
        if target.exists():
            target.rename(work / "old")
        new.rename(target)


def _write_frames(folder: Path, cloud: Track, format: str) -> None:
    folder.mkdir(parents=True)
    digits = max(4, len(str(cloud.lengths.item())))
    for frame, content in enumerate(_columns_of_frames(cloud)):
        (folder / f"frame_{frame:0{digits}}.{format}").write_bytes(_ENCODERS[format](*content))


def _check_folder(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: it is a file; give a folder's name, or one that ends in .ply or .pcd")
    entries = list(folder.iterdir()) if folder.exists() else []
    if others := [entry.name for entry in entries if entry.is_dir() or series_of(entry) not in _FRAME_SERIES]:
        raise InputError(f"{folder}: it holds other files, such as {min(others)}; give a new folder")
    if entries and not overwrite:
        raise InputError(f"{folder}: it holds frames already; pass --overwrite (overwrite=True) to replace them")


def _columns_of_frames(cloud: Track) -> Iterator[tuple[Columns, list[str]]]:
    """The columns and comments for each frame's visible points."""
    format, rows = cloud.format, slice(None) if cloud.state is None else cloud.visible
    offsets = cloud.frames if cloud.state is None else offsets_from_counts(rows)[cloud.frames]
    space, (columns, comments) = {name: getattr(format, name) for name in _SPACE}, _columns(cloud, rows)
    for frame, (first, last) in enumerate(pairwise(offsets.tolist())):
        time = None if cloud.times is None or math.isnan(cloud.times[frame]) else cloud.times.item(frame)
        own = {name: values[first:last] for name, values in columns.items()}
        yield own, [_comment(space | {"time": time}), *comments]


def _comment(note: dict[str, Any]) -> str:
    return MARK[:-1] + json.dumps(note)


def _columns(cloud: Track, rows: Array | slice) -> tuple[Columns, list[str]]:
    """With a comment for each channel."""
    columns, standard, comments = dict(zip(XYZ, cloud.points[rows].T, strict=True)), dict(STANDARD), []
    for name, (kind, stored) in cloud.channels.items():
        values = _portable(stored[rows]).reshape(len(columns["x"]), stored[0].size)
        if kind in standard:
            names = standard.pop(kind)[: values.shape[1]]
            if kind == "colour":  # Other programs read nothing but bytes.
                values = np.nan_to_num(values * (255 / white_level(stored.dtype))).round().clip(0, 255).astype(np.uint8)
            elif kind == "normal":
                values = values.astype(cloud.points.dtype)
        else:
            stem = re.sub(r"\W", "_", name, flags=re.ASCII)[:64]
            while not stem or stem in _TAKEN or any(re.fullmatch(rf"{stem}(_\d+)?", other) for other in columns):
                stem += "_"
            names = (stem,) if stored.ndim == 1 else tuple(f"{stem}_{part}" for part in range(values.shape[1]))
        columns |= dict(zip(names, values.T, strict=True))
        comments.append(_comment({"channel": name, "kind": kind, "columns": names, "shape": stored.shape[1:]}))
    return columns, comments


def _portable(values: Array) -> Array:
    """In a type that both formats have."""
    if values.dtype.kind == "b" or values.dtype == np.float16:
        return values.astype(np.uint8 if values.dtype.kind == "b" else np.float32)
    if values.dtype.kind in "iu" and values.itemsize == 8:
        if not np.array_equal(values.astype(np.int32), values):
            raise InputError("a channel has integers beyond 32 bits, which PLY and PCD files do not hold")
        return values.astype(np.int32)
    return values


def open_point_files(request: Request) -> Dataset | None:
    """Each folder as one sequence, or each file as one sample: as `sequences` says, or else as their names tell."""
    root = request.path
    if not request.names(*_READERS):
        return None
    files, sequences = request.files(*_READERS), root.is_dir() and request.take("sequences").get("sequences")
    sequences = are_sequences(root, files) if sequences is None else sequences
    clips = {file.parent if sequences else file: file for file in files}
    makers = [partial(read_points, path, **request.take("axes", "unit", "missing")) for path in clips]
    entries = [
        unless_blank(entry, file, partial(_frames_at, path))
        for entry, (path, file) in zip(
            entries_among(request, list(clips), tuple(_READERS), sequences), clips.items(), strict=True
        )
    ]
    return catalogue(request, MadeClips(list(clips), makers), root.stem, entries)


def _frames_at(path: Path) -> Iterator[Array]:
    return (_read_frame(file, {}).points for file in (files_in(path, *_READERS) if path.is_dir() else [path]))


def _skeleton_file(skeleton: Track) -> bytes:
    """Measured joints as vertices that know their frame and number, and bones as edges."""
    joints, valid = joints_of(skeleton, 0.0)
    (bones, _, colours), valid = figure_of(skeleton.format), valid.reshape(len(valid), -1)
    frame, joint = valid.nonzero()
    points = np.pad(joints.reshape(*valid.shape, -1)[valid], ((0, 0), (0, 3 - joints.shape[-1])))
    columns = dict(zip(("x", "y", "z"), points.T, strict=True))
    columns |= dict(zip(("red", "green", "blue"), colours[joint].astype(np.uint8).T, strict=True))
    columns |= {"frame": frame.astype(np.int32), "joint": joint.astype(np.int32)}
    edges = (valid.cumsum().reshape(valid.shape) - 1)[:, bones][valid[:, bones].all(axis=2)]
    element = f"element edge {len(edges)}\nproperty int vertex1\nproperty int vertex2\nend_header\n"
    return encode_ply(columns).replace(b"end_header\n", element.encode(), 1) + bytes(edges.astype("<i4", order="C"))


def write(export: Export, folder: Path) -> None:
    data = export.data
    classes = dict(enumerate(distinct(map(safe_name, data.classes.names if data.classes else ())))) | {NO_LABEL: "."}
    places = zip(data.labels.tolist(), export.names(), strict=True)
    export.places = [f"{export.split_of[row]}/{classes[label]}/{name}" for row, (label, name) in enumerate(places)]

    def save(row: int, sample: Sample) -> None:
        if sample.skeleton is not None:
            export.check_carried(track := export.with_lost(sample.skeleton.track, None))
            (path := folder / "skeletons" / f"{export.places[row]}.ply").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_skeleton_file(track))
        if sample.cloud is not None:
            export.check_carried(sample.cloud.track, tuple(sample.cloud.track.channels))
            _write_frames(folder / "clouds" / export.places[row], spatial_track(sample.cloud), "ply")

    export.each(save, clouds=True)


def read_back(exported: Exported, row: int) -> Sample:
    place, skeleton, cloud = exported.place(row), None, None
    if exported.manifest["skeleton"]:
        columns = read_ply((exported.path / "skeletons" / f"{place}.ply").read_bytes())[0]
        format = exported.format("skeleton")
        if not 0 <= columns["frame"].max() < 1 << 20:
            raise InputError("its frame numbers are out of range")
        joints = np.full((columns["frame"].max() + 1, format.width, format.dimensions), np.nan, np.float32)
        joints[columns["frame"], columns["joint"]] = np.column_stack([columns[a] for a in "xyz"[: format.dimensions]])
        skeleton = exported.skeleton(joints)
    if exported.manifest["cloud"]:
        cloud = read_points(exported.path / "clouds" / place, missing="nan")
    return Sample(skeleton=skeleton, cloud=cloud)
