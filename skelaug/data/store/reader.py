"""Reading the HDF5 store. Kernels trust offsets, so all of them are checked here."""

import json
import os
import sys
import threading
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skelaug.arrays import Array, counts_from_offsets, even_offsets, offsets_from_counts, working_dtype
from skelaug.data.containers import DAMAGE
from skelaug.data.containers.hdf5 import check_declared_size, check_text_lengths, guarded, opened
from skelaug.data.dataset import Dataset, Source
from skelaug.data.request import Request
from skelaug.data.store import format as stored
from skelaug.data.store.raw import RawArray
from skelaug.errors import InputError, blame
from skelaug.geometry.anchor import ANCHOR_WIDTH
from skelaug.geometry.channels import DIRECTED
from skelaug.geometry.format import Format
from skelaug.geometry.sample import Batch
from skelaug.geometry.track import Channel, Track
from skelaug.safe_files import open_readers

MAX_CLIP_POINTS = 1 << 28
_OPENING = threading.Lock()


class StoredTrack:
    """One role's group of an open store."""

    def __init__(self, group: Any, count: int, format: Format, channels: list[dict[str, str]]) -> None:
        self.format, descriptor = format, group.file.id.get_vfd_handle()
        self.frame_offsets, self.point_offsets = (
            _checked(group, name, (count + 1,), np.int64)[:] for name in ("frame_offsets", "point_offsets")
        )
        frames, points = int(self.frame_offsets[-1]), int(self.point_offsets[-1])
        lengths, sizes = counts_from_offsets(self.frame_offsets), counts_from_offsets(self.point_offsets)
        if self.frame_offsets[0] or self.point_offsets[0] or lengths.min() < 1 or sizes.min() < 0:
            raise InputError("its offsets do not increase from 0")
        if max(sizes.max(), lengths.max()) > MAX_CLIP_POINTS:
            raise InputError(f"it declares a clip of more than {MAX_CLIP_POINTS:,} points or frames")
        if (format.role == "skeleton") != (format.width > 0) or (
            format.width and (sizes != lengths * format.width).any()
        ):
            raise InputError("its offsets do not fit its number of joints")

        def rows(name: str, shape: tuple[int, ...], dtype: Any) -> RawArray:
            return RawArray(_checked(group, name, shape, dtype), descriptor)

        self._points = rows("points", (points, format.dimensions), working_dtype(np.dtype(format.dtype)))
        self._counts = rows("counts", (frames,), np.int64)
        self._state = rows("state", (points,), np.uint8) if "state" in group else None
        self._times = rows("times", (frames,), np.float64) if "times" in group else None
        self._anchors, self._tones = rows("anchors", (count, ANCHOR_WIDTH), float), rows("tones", (count, 2), float)
        self._checksums, self._channels = _checked(group, "checksums", (count,), np.uint64)[:], {}
        for number, channel in enumerate(channels):
            array, kind = group[f"channels/{number}"], channel["kind"]
            shape = (points, format.dimensions) if kind in DIRECTED else (points, *array.shape[1:])
            self._channels[channel["name"]] = kind, rows(array.name, shape, array.dtype)

    def is_ragged(self) -> bool:
        """Whether the frames of some clip differ in their number of points."""
        lengths, sizes = counts_from_offsets(self.frame_offsets), counts_from_offsets(self.point_offsets)
        for start in range(0, 0 if self.format.width else len(lengths), 4096):
            clips = slice(start, start + 4096)
            first, count = self.frame_offsets.item(start), int(lengths[clips].sum())
            even = (sizes[clips] / lengths[clips]).repeat(lengths[clips])
            if (self._counts.read([(first, first + count)], count) != even).any():
                return True
        return False

    def read(self, rows: Array, labels: Array) -> Track:
        runs: list[tuple[int, int]] = []
        for row in rows.tolist():
            runs.append((runs.pop()[0] if runs and runs[-1][1] == row else row, row + 1))
        frame_runs, length = _runs_in(self.frame_offsets, runs)
        point_runs, size = _runs_in(self.point_offsets, runs)
        clips = even_offsets(1, length)
        if len(rows) > 1:
            clips = offsets_from_counts(self.frame_offsets[rows + 1] - self.frame_offsets[rows])
        if self.format.width:
            frames = even_offsets(length, self.format.width)
        else:
            frames = offsets_from_counts(counts := self._counts.read(frame_runs, length))
            if frames[-1] != size or counts.view(np.uint64).max() > MAX_CLIP_POINTS:
                raise DamagedSample(rows)
        state = None if self._state is None else self._state.read(point_runs, size)
        track = Track(
            self.format,
            self._points.read(point_runs, size),
            frames,
            clips,
            state if state is not None and np.count_nonzero(state) else None,
            None if self._times is None else self._times.read(frame_runs, length),
            self._anchors.read(runs, len(rows)),
            self._tones.read(runs, len(rows)),
            {name: Channel(kind, values.read(point_runs, size)) for name, (kind, values) in self._channels.items()},
        )
        if (sums := stored.checksums(track, labels)).tobytes() != self._checksums[rows].tobytes():
            raise DamagedSample(rows[sums != self._checksums[rows]])
        return track


def _runs_in(offsets: Array, runs: list[tuple[int, int]]) -> tuple[list[tuple[int, int]], int]:
    """Runs of clips as runs of their frames or points, and how many those are."""
    inner, total = [], 0
    for first, last in runs:
        start, stop = offsets.item(first), offsets.item(last)
        inner.append((start, stop))
        total += stop - start
    return inner, total


class DamagedSample(InputError):
    def __init__(self, rows: Any) -> None:
        super().__init__(rows)

    def __str__(self) -> str:
        rows = self.args[0]
        which = f"sample {rows[0]}" if len(rows) == 1 else f"at least one of samples {', '.join(map(str, rows[:8]))}"
        return f"{which}{' …' if len(rows) > 8 else ''} is damaged: it fails its checksum. Run `skelaug verify`"


def _checked(group: Any, name: str, shape: tuple[int, ...], dtype: Any) -> Any:
    array = group[name]
    if array.shape != shape or array.dtype != dtype or array.dtype.kind not in "biuf" or 0 in shape[1:]:
        raise InputError(f"{array.name} is {array.dtype} {array.shape}, where {np.dtype(dtype)} {shape} is expected")
    check_declared_size(array)
    return array


def is_hdf5(path: Any) -> bool:
    import h5py

    return isinstance(path, str | os.PathLike) and h5py.is_hdf5(Path(path).expanduser())


def is_foreign(path: Any) -> bool:
    """Whether this is the path of an HDF5 file that is no store."""
    if not is_hdf5(path):
        return False
    with guarded(Path(path).expanduser()) as file, blame(path), blame("its header is damaged", *DAMAGE):
        return str(file.attrs.get("format")) != stored.FORMAT


def is_store(path: Path) -> bool:
    return is_hdf5(path) and not is_foreign(path)


class _Handles(NamedTuple):
    process: int
    file: Any
    labels: Array
    parts: dict[str, StoredTrack]


class StoreSource(Source):
    """Each process opens the file for itself, as an HDF5 handle survives neither a fork nor a pickle."""

    def __init__(self, path: Path) -> None:
        self.path, self._identity = path, _identity(path)
        self._handles: _Handles | None = None

    def parts(self) -> dict[str, StoredTrack]:
        return self.handles().parts

    def handles(self) -> _Handles:
        if self._handles is None or self._handles.process != os.getpid():
            with _OPENING, blame(self.path, *DAMAGE):
                if self._handles is None or self._handles.process != os.getpid():
                    self._handles = self._open()
                    open_readers.add(self)
        return self._handles

    def _open(self) -> _Handles:
        if _identity(self.path) != self._identity:
            raise InputError("it has changed since it was opened; open it again")
        formats, file = _formats(self.path), opened(self.path)
        count = len(file["samples/label"])
        if not 0 < count <= min(stored.MAX_SAMPLES, self._identity[0]):
            raise InputError(f"it declares {count:,} samples; a store holds 1 to {stored.MAX_SAMPLES:,}")
        parts = {role: StoredTrack(file[role], count, *described) for role, described in formats.items()}
        if not parts or any(part.format.role != role for role, part in parts.items()):
            raise InputError("it has neither skeletons nor clouds")
        return _Handles(os.getpid(), file, _checked(file, "samples/label", (count,), np.int64)[:], parts)

    def read(self, rows: Array, clouds: bool) -> Batch:
        _, _, labels, parts = self.handles()
        labels, skeleton, cloud = labels[rows], parts.get("skeleton"), parts.get("cloud")
        try:
            return Batch(
                None if skeleton is None else skeleton.read(rows, labels),
                cloud.read(rows, labels) if cloud is not None and (clouds or skeleton is None) else None,
                labels,
            )
        except DAMAGE as error:
            raise InputError(f"{self.path}: {error}") from error

    def close(self) -> None:
        if self._handles is not None:
            self._handles.file.close()
        self._handles = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_handles": None}


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _formats(path: Path) -> dict[str, tuple[Format, list[dict[str, str]]]]:
    """Each role's format and channels. Version 1 has no checksum of these."""
    with guarded(path) as file:
        if "formats_checksum" in file.attrs and file.attrs["formats_checksum"] != stored.formats_checksum(file):
            raise InputError("the description of its axes, unit, layout and channels is damaged: it fails its checksum")
        texts = {role: file[role].attrs for role in stored.ROLES if role in file}
        return {
            role: (Format.from_dict(json.loads(text["format"])), json.loads(text["channels"]))
            for role, text in texts.items()
        }


def open_store(request: Request) -> Dataset | None:
    path = request.path
    if not path.is_file() or not (path.suffix.lower() in (".h5", ".hdf5") or is_hdf5(path)):
        return None
    if is_foreign(path):
        raise InputError(
            "this HDF5 file is not a skelaug store. To import its joints, describe them with --layout (layout=) "
            "and perhaps --array; `skelaug augment --points NAME` keeps the file's own layout"
        )
    with guarded(path) as file, blame(path, *DAMAGE):
        if str(version := file.attrs.get("version")) not in ("1", str(stored.VERSION)):
            raise InputError(f"it has store format version {version}, which this skelaug cannot read; upgrade skelaug")
        source = StoreSource(path.resolve())
        labels = source.handles().labels
        with blame("its table of samples is damaged", *DAMAGE):
            return _dataset(file, source, labels)


def _dataset(file: Any, source: StoreSource, labels: Array) -> Dataset:
    variants = _checked(file, "samples/variant", labels.shape, np.int64)[:]
    columns: dict[str, Any] = {}
    checksum = stored.text_checksum([file.attrs["about"]], zlib.crc32(variants.tobytes()))
    if "samples/start" in file:
        columns["starts"] = _checked(file, "samples/start", labels.shape, np.int64)[:]
        checksum = zlib.crc32(columns["starts"].tobytes(), checksum)
    for name, column in stored.TEXT_COLUMNS.items():
        columns[column], array = np.empty(len(labels), object), file[f"samples/{name}"]
        check_text_lengths(array, source.path)
        for start in range(0, len(labels), stored.TABLE_BLOCK):
            block = slice(start, start + stored.TABLE_BLOCK)
            joined = b"\0".join(array[block].tolist())
            checksum = zlib.crc32(joined + b"\0", checksum)
            columns[column][block] = list(map(sys.intern, joined.decode().split("\0")))  # Splits and subjects repeat.
    if checksum != file.attrs["checksum"]:
        raise InputError("it fails its checksum")
    about = json.loads(file.attrs["about"])
    return Dataset.from_about(source, about, labels=labels.copy(), variants=variants, **columns)
