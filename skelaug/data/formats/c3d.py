"""The markers of C3D motion capture files, read by the library c3d."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.data.dataset import Dataset
from skelaug.data.formats.recordings import Tracked, library, named_layout, open_files
from skelaug.data.request import Request
from skelaug.errors import InputError, blame
from skelaug.geometry.format import METRES

_MODEL_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")  # Stored as if they were markers.
_DIRECTIONS = {f"{sign}{axis}": int(f"{sign}1") * np.eye(3)[n] for n, axis in enumerate("XYZ") for sign in "+-"}


def _texts(reader: Any, name: str) -> list[str]:
    parameter = reader.get(f"POINT:{name}")
    if parameter is None or not parameter.bytes:
        return []
    values = parameter.string_array.ravel() if len(parameter.dimensions) > 1 else [parameter.string_value]
    return [text for value in values if (text := str(value).strip(" \0")) or name.startswith("LABELS")]


def _axes(right: str, up: str) -> str:
    """C3D is right-handed, so the third axis points at the viewer."""
    pointing = np.array([_DIRECTIONS[right], _DIRECTIONS[up], np.cross(_DIRECTIONS[right], _DIRECTIONS[up])])
    return "".join(("RL", "UD", "BF")[np.abs(column).argmax()][int(column.sum() < 0)] for column in pointing.T)


def _read(path: Path) -> Tracked:
    c3d = library("c3d", "c3d")
    with (
        blame(f"{path}: not a whole C3D file", Exception),
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
    ):
        reader = c3d.Reader(file)
        if not reader.point_used:  # As in a recording of force plates or inertial sensors alone.
            return Tracked(np.empty(0), None, {})
        values = reader.frame_count * (4 * int(reader.point_used) + int(reader.analog_used) * reader.analog_per_frame)
        if 2 * values > path.stat().st_size:
            raise InputError(f"it declares {reader.frame_count:,} frames of {reader.point_used:,} markers")
        rows = np.array([points for _, points, _ in reader.read_frames(analog_transform=False)])
        if len(rows) != reader.frame_count or not len(rows):
            raise InputError(f"it declares {reader.frame_count:,} frames and holds {len(rows):,}")
        labels = (_texts(reader, "LABELS") + _texts(reader, "LABELS2") + [""] * rows.shape[1])[: rows.shape[1]]
        outputs = {label for kind in _MODEL_OUTPUTS for label in _texts(reader, kind)}
        screen = [text.upper() for axis in "XY" for text in _texts(reader, f"{axis}_SCREEN")]
        unit, rate = "".join(_texts(reader, "UNITS")).lower() or "mm", float(reader.point_rate)
        axes = _axes(*screen) if len(screen) == 2 else "RFU"
        unread = ["analog channels"] * bool(reader.analog_used) + ["events"] * (reader.get("EVENT:TIMES") is not None)
    labels = labels if any(labels) else [f"marker_{number}" for number in range(len(labels))]
    kept = {place: label for place, label in enumerate(labels) if label[:1] not in "*" and label not in outputs}
    if len({label.rpartition(":")[0] for label in kept.values()}) == 1:  # The one performer's name.
        kept = {place: label.rpartition(":")[2] for place, label in kept.items()}
    markers = {label: place for place, label in kept.items()}
    if len(markers) < len(labels):
        unread.append("angles, forces, and unlabelled or repeated markers")
    notes = [f"not read from the C3D files: {what}" for what in unread]
    if len(screen) != 2:
        notes.append("a C3D file does not say which way is up; z is taken, unless you give --axes")
    if unit not in METRES:
        notes.append(f"a C3D file's unit, {unit!r}, is none of {', '.join(METRES)}; its numbers are kept")
    rows = rows[:, None, list(markers.values())]
    with blame(path):
        stated = {"layout": named_layout(list(markers)), "axes": axes, "unit": unit if unit in METRES else None}
    timing = {"missing": "zero", "times": np.arange(len(rows)) / rate if rate > 0 else None}
    return Tracked(np.where(rows[..., 3:4] < 0, np.nan, rows[..., :3]), None, stated | timing, notes)


def open_markers(request: Request) -> Dataset | None:
    return open_files(request, ".c3d", _read)
