"""Intrinsics and boxes in users' files."""

import math
import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.containers import DAMAGE
from skelaug.data.containers.tables import read_cells
from skelaug.data.containers.text import read_json
from skelaug.data.propose.words import words_of
from skelaug.depth.camera import SizedIntrinsics, positive_number
from skelaug.errors import InputError, blame

# Keys and columns are compared in lower case and without separators.
_CAMERAS = ("fx fy cx cy", "fx fy ppx ppy", "intrinsicmatrix", "cameramatrix", "camk", "k")
_IMAGE_SIZES = ("width height", "w h", "imagewidth imageheight")
_DEPTH_SCALES = ("depthscale", "pngdepthscale", "depthfactor", "depthmapfactor")
_MAY_SCALE = re.compile("scal|unit|factor")
_LENS = re.compile(r"coeffs|dist.*|d|[kp]\d|skew")
_LENS_MODELS = ("model", "distortionmodel")
_SIZED = ("x y width height", "x y w h", "left top width height")
_CORNERED = ("x1 y1 x2 y2", "x0 y0 x1 y1", "xmin ymin xmax ymax", "left top right bottom")


def _plain(name: str) -> str:
    return "".join(words_of(name))


def _first_form(forms: tuple[str, ...], names: Collection[str]) -> list[str]:
    return next((form.split() for form in forms if set(form.split()) <= set(names)), [])


def read_camera(path: Path, depth_scale: float | None) -> dict[str, Any]:
    """The `intrinsics` of a JSON file or table, and its `depth_scale` unless one is given. Other keys get a note."""
    if not path.is_file():
        raise InputError(f"intrinsics: expected FX,FY,CX,CY or a file, got {str(path)!r}")
    with blame(path), blame("expected Open3D's intrinsic_matrix, or fx, fy, cx and cy", *DAMAGE):
        stated = read_json(path) if path.suffix.lower() == ".json" else _camera_in_table(path)
        spelt, left = {_plain(key): key for key in stated}, {_plain(key): value for key, value in stated.items()}
        camera = np.array([left.pop(key) for key in _first_form(_CAMERAS, left) or ["fx"]], float).ravel()
        size = [int(left.pop(key)) for key in _first_form(_IMAGE_SIZES, left)]
        scales = {spelt[key]: float(left.pop(key)) for key in _DEPTH_SCALES if key in left}
    with blame(path):
        own = _metres_in_a_unit(scales)
        if own is None and depth_scale is None and (unclear := [spelt[key] for key in left if _MAY_SCALE.search(key)]):
            raise InputError(
                f"its {unclear[0]!r} may be the scale of the depth; give the metres in one unit of depth as "
                "--depth-scale (depth_scale=)"
            )
    if own is not None and depth_scale is not None and not math.isclose(own, depth_scale, rel_tol=1e-4):
        warnings.warn(f"{path}: it gives a depth scale of {own:g} m; the given {depth_scale:g} is used", stacklevel=2)
    lens = [key for key in left if _LENS.fullmatch(key) and key not in _LENS_MODELS]
    if bent := [spelt[key] for key in lens if left[key] is not None and np.any(np.array(left[key], object) != 0)]:
        advice = "undistort the frames first, or points near their edges will be displaced"
        warnings.warn(f"{path}: its lens distortion ({', '.join(bent)}) is not corrected; {advice}", stacklevel=2)
    if unused := [spelt[key] for key in left if key not in lens and not (lens and key in _LENS_MODELS)]:
        warnings.warn(f"{path}: not used: {', '.join(unused)}", stacklevel=2)
    options: dict[str, Any] = {"intrinsics": SizedIntrinsics(camera, *size) if size else camera}
    return options if own is None or depth_scale is not None else options | {"depth_scale": own}


def _camera_in_table(path: Path) -> dict[str, Any]:
    """One row under its names, or else four numbers or a matrix."""
    table = read_cells(path)
    columns = range(table.width - table.spare)
    if not _first_form(_CAMERAS[:2], [*map(_plain, table.header or ())]):
        return {"intrinsic_matrix": table.numbers(columns)}
    stated: dict[str, Any] = dict.fromkeys(name for name in table.header or () if name)
    known = " ".join(_CAMERAS + _IMAGE_SIZES + _DEPTH_SCALES).split()
    for column, name in enumerate(table.header or ()):
        if _plain(name) in known or (_LENS.fullmatch(_plain(name)) and _plain(name) not in _LENS_MODELS):
            stated[name] = table.numbers([column]).item()
    return stated


def _metres_in_a_unit(scales: dict[str, Any]) -> float | None:
    """RealSense states the metres in a unit (0.001), and Open3D the units in a metre (1000), under the same name."""
    numbers = [positive_number(key, value, "a number") for key, value in scales.items()]
    metres = [min(number, 1 / number) for number in numbers]
    if metres and not math.isclose(min(metres), max(metres), rel_tol=1e-4):
        raise InputError(f"its {' and '.join(scales)} disagree")
    return metres[0] if metres else None


def read_boxes(path: Path) -> Array:
    """Rows of x, y, width and height. Without a header, a first of five columns numbers the frames."""
    with blame(path):
        table = read_cells(path)
        names, width = [*map(_plain, table.header or ())], table.width - table.spare
        if form := _first_form(_SIZED + _CORNERED, names):
            boxes, frames = table.numbers([names.index(name) for name in form]), None
            if " ".join(form) in _CORNERED:
                boxes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
            if "frame" in names:
                frames = table.numbers([names.index("frame")])
            if unused := [name for name in names if name not in (*form, "frame", "")]:
                warnings.warn(f"boxes: not used: {', '.join(unused)}", stacklevel=2)
        elif width in (4, 5) and not any(names):
            boxes, frames = table.numbers(range(width - 4, width)), table.numbers([0]) if width == 5 else None
        else:
            raise InputError(
                f"expected the columns x, y, width and height of each box's top left corner, or x1, y1, x2 and y2, "
                f"got {', '.join(names) or width}"
            )
        if frames is not None and not np.isfinite(frames).all():
            raise InputError(f"line {table.line(int(np.isfinite(frames).argmin()))}: expected a frame number")
        if frames is not None and ((frames % 1).any() or (np.diff(np.sort(frames.ravel())) != 1).any()):
            raise InputError(
                "expected one row for each frame, numbered in steps of 1; if the first column is no frame number, "
                "name the columns in a header, as in x,y,width,height,score"
            )
        return boxes if frames is None else boxes[np.argsort(frames.ravel(), kind="stable")]
