"""The `.pose` files of sign-language research, read by pose-format."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from skelaug.data.dataset import Dataset
from skelaug.data.formats.recordings import Tracked, library, named_layout, open_files
from skelaug.data.request import Request
from skelaug.errors import InputError, blame
from skelaug.geometry.layout import Layout
from skelaug.geometry.layouts import layout

Components = tuple[tuple[str, tuple[str, ...], tuple[tuple[int, int], ...]], ...]  # Name, points and lines.
_HANDS = {"LEFT_HAND_LANDMARKS": "left_hand", "RIGHT_HAND_LANDMARKS": "right_hand"}
_HOLISTIC = {"POSE_LANDMARKS", "FACE_LANDMARKS", "POSE_WORLD_LANDMARKS", *_HANDS}
_FLATNESS = 0.02  # Of the joints' extent in the picture. Depth that spans less is not in pixels.


@lru_cache(maxsize=16)
def _joints_of(components: Components) -> tuple[Layout, list[int], list[str]]:
    """The layout, its joints' places in the file, and the components that lose points to it."""
    if not {name for name, _, _ in components} <= _HOLISTIC:
        groups = {name: [f"{name}:{point}" for point in points] for name, points, _ in components}
        names = [name for group in groups.values() for name in group]
        lines = [(groups[name][a], groups[name][b]) for name, _, pairs in components for a, b in pairs if a != b]
        return named_layout(names, groups=groups, outline=lines), list(range(len(names))), []
    whole, places, place, cut = layout("holistic543"), {}, 0, dict[str, None]()
    for name, points, _ in components:
        for number, point in enumerate(points):
            joint = {"POSE_LANDMARKS": point.lower(), "FACE_LANDMARKS": f"face_{point}"}.get(name)
            if name in _HANDS and len(points) == 21:
                joint = whole.names[whole.groups[_HANDS[name]][number]]
            if joint in whole.names:
                places[whole.index(joint)] = place + number
            else:
                cut[name] = None
        place += len(points)
    own = whole.subset(sorted(places))[0]
    own = next((known for known in (whole, layout("holistic75")) if known.names == own.names), own)
    return own, [places[joint] for joint in sorted(places)], list(cut)


def _read(path: Path) -> Tracked:
    read = library("pose_format", "pose").Pose.read
    with blame(path), blame("not a whole .pose file", Exception):
        pose = read(path.read_bytes())
        components = tuple((each.name, tuple(each.points), tuple(each.limbs)) for each in pose.header.components)
        own, places, cut = _joints_of(components)
        joints, scores = np.ma.getdata(pose.body.data).take(places, axis=2), pose.body.confidence.take(places, axis=2)
    if joints.shape[3] not in (2, 3):
        raise InputError(f"{path}: expected points with 2 or 3 coordinates, got {joints.shape[3]}")
    joints.reshape(-1, joints.shape[3])[np.flatnonzero(lost := ~(scores > 0))] = 0  # A mask takes thrice as long.
    notes = [f"points of {name} that are no joints of MediaPipe Holistic's picture are left out" for name in cut]
    if own.name.startswith("holistic") and joints.shape[3] == 3 and not lost.all():
        fullest = lost.sum(axis=(1, 2)).argmin()
        seen = joints[fullest][~lost[fullest]]
        extent, middle = np.ptp(seen, axis=0), seen[:, 2].mean()
        if 0 < extent[2] < _FLATNESS * extent[:2].max():
            shift = middle if abs(middle) > 10 * extent[2] else 0  # Normalised files have it moved with x and y.
            joints[..., 2] = (joints[..., 2] - shift) * ~lost * pose.header.dimensions.width
            notes.append("the .pose files have x and y in pixels and z in picture widths; z is converted to pixels")
    times = np.arange(len(joints)) / pose.body.fps if pose.body.fps > 0 else None
    stated = {"layout": own, "axes": "RDF", "unit": "px", "missing": "zero", "times": times}
    return Tracked(joints, scores, stated, notes)


def open_poses(request: Request) -> Dataset | None:
    return open_files(request, ".pose", _read)
