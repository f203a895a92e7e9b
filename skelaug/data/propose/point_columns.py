"""Proposing what the columns and comments of a PLY or PCD file hold.

skelaug's own files say what the formats cannot (axes, unit, time, channels) in comments: `skelaug {JSON}`.
"""

import json
import re
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from skelaug.arrays import Array
from skelaug.data.containers.points import Columns
from skelaug.errors import InputError, blame
from skelaug.geometry.open3d_bridge import kind_of_attribute

XYZ = ("x", "y", "z")
STANDARD = {"normal": ("nx", "ny", "nz"), "colour": ("red", "green", "blue", "alpha")}
MARK = "skelaug {"
_COLOURS = (STANDARD["colour"], tuple(f"diffuse_{part}" for part in STANDARD["colour"]), ("r", "g", "b", "a"))
_NORMAL = re.compile(r"n|norm|normals?")
_VECTOR = re.compile(r"[vdf]|vel|velocity|(scene_?)?flow|motion|displacement|dir|direction|tangent|gradient")
_FIRST_OF_THREE = re.compile(r"(?P<stem>.+?)_?(?P<axis>x|0)|(?P<leading>x)_(?P<rest>.+)")
_SPATIAL_PROPERTY = re.compile(r"radius|size|range|distance|depth|height|(scale|rot|quat)(_?\w)?")
_SPATIAL_COMMENT = re.compile(
    r"\b(ax[ie]s|units?|scale[ds]?|offset|origin|[xyz].?up|(left|right).handed|transform\w*|blender)\b"
)
_STATED_UNIT = re.compile(r"units?\W+(?:is |are |in )?(?:(m)illi|(c)enti|([mc]))?m(?:et(?:er|re)s?)?")


class Frame(NamedTuple):
    points: Array
    channels: dict[str, tuple[str, Array]]
    notes: dict[str, Any]  # Any of axes, unit, image_size and time, as skelaug wrote them.
    hints: dict[str, str]  # Axes and unit, as another program's comments suggest them.
    unread: list[str]  # Other comments that may tell of either.


def frame_from_columns(columns: Columns, comments: list[str], kinds: Mapping[str, str]) -> Frame:
    """`kinds` gives the kind of a column, or of the three that share a stem, such as `flow` in `flow_x`."""
    columns, channels = dict(columns), {}
    spelt = {name.lower().removeprefix("scalar_"): name for name in columns} | {name: name for name in columns}
    notes: dict[str, Any] = {}

    def has(names: Any) -> bool:
        return all(spelt.get(name) in columns for name in names)

    def taken(names: Any) -> Array:
        return np.column_stack([columns.pop(spelt[name]) for name in names])

    if not has(XYZ):
        raise InputError(f"its points need x, y and z, and have {', '.join(columns)}")
    points = taken(XYZ)
    for note in (comment for comment in comments if comment.startswith(MARK)):
        with blame(f"its comment {note!r} does not fit it", ValueError, LookupError, TypeError):
            if "channel" not in (facts := json.loads(note[len(MARK) - 1 :])):
                notes |= facts
            else:
                values = taken(facts["columns"]).reshape(len(points), *facts["shape"])
                channels[facts["channel"]] = (facts["kind"], values)
    spatial, threes = [], [*filter(None, map(_three_from, spelt if columns or kinds else ()))]
    if absent := kinds.keys() - {*columns, *channels, *(stem for stem, _ in threes)}:
        raise InputError(f"kinds: its points have no {min(absent)!r}")
    for stem, names in threes:
        kind = kinds.get(stem, "normal" if _NORMAL.fullmatch(stem) else "vector" if _VECTOR.fullmatch(stem) else None)
        if has(names) and kind and not has([names[0][:-1] + "3"]):
            channels["normals" if kind == "normal" and "normals" not in channels else stem] = (kind, taken(names))
        elif has(names) and not names[0].endswith("0"):
            spatial.append(stem)
    if colour := next((parts for parts in _COLOURS if has(parts[:3])), ()):
        values = taken([name for name in colour if has([name])])
        is_bytes = values.dtype.kind == "f" and values.max(initial=0) > 1
        channels["colors"] = ("colour", values / 255 if is_bytes else values)
    for name, values in columns.items():
        channels[name] = (kinds.get(name, kind_of_attribute(name.removeprefix("scalar_"), values)), values)
    if spatial := spatial + [name for name in columns if _SPATIAL_PROPERTY.fullmatch(name) and name not in kinds]:
        warnings.warn(
            f"{', '.join(dict.fromkeys(spatial))} may be directions or lengths, but will not change with the points; "
            f"read_points(..., kinds={{{spatial[0]!r}: 'vector'}}) makes three columns turn with them",
            stacklevel=2,
        )
    return Frame(points, channels, notes, *_hints(points, [text for text in comments if not text.startswith(MARK)]))


def _three_from(name: str) -> tuple[str, list[str]] | None:
    """The stem and the three names of which this may be the first, as in nx, flow_x, x_flow and normal_0."""
    if not (match := _FIRST_OF_THREE.fullmatch(name)):
        return None
    if match["leading"]:
        return match["rest"], [axis + name[1:] for axis in XYZ]
    return match["stem"], [name[:-1] + axis for axis in ("012" if match["axis"] == "0" else XYZ)]


def _hints(points: Array, comments: list[str]) -> tuple[dict[str, str], list[str]]:
    hints, unread = dict[str, str](), []
    for comment in comments:
        if "saved from realsense" in (text := comment.lower()) and len(points):
            # Newer versions of its SDK turn y up and z backward; older ones write the same comment and do not.
            hints |= {"axes": "RUB" if (points[:, 2] < 0).any() else "RDF", "unit": "m"}
        elif unit := _STATED_UNIT.fullmatch(text):
            hints["unit"] = "".join(filter(None, unit.groups())) + "m"
        elif _SPATIAL_COMMENT.search(text.replace("_", " ")):
            unread.append(comment)
    return hints, unread
