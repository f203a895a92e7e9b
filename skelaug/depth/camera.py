"""A depth camera's intrinsics, and boxes in its images."""

import math
import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skelaug.array_or_tensor import as_numbers
from skelaug.arrays import Array
from skelaug.errors import InputError


class SizedIntrinsics(NamedTuple):
    """Intrinsics with the size of the images that they were made for, under Open3D's names."""

    intrinsic_matrix: Any
    width: int
    height: int


def positive_number(argument: str, value: object, meaning: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{argument}: expected {meaning}, above 0, got {value!r}")
    return float(value)


def checked_intrinsics(intrinsics: Any, shape: tuple[int, ...]) -> Array:
    """fx, fy, cx, cy for images of this shape, from four numbers, a 3×3 matrix or Open3D's intrinsics."""
    height, width = shape
    intrinsics = getattr(intrinsics, "intrinsic", intrinsics)  # Of a PinholeCameraParameters.
    if hasattr(intrinsics, "intrinsic_matrix"):
        if intrinsics.width > 0 and (intrinsics.width, intrinsics.height) != (width, height):
            made_for = f"{intrinsics.width}×{intrinsics.height}"
            raise InputError(f"intrinsics: they are for {made_for} images, but the frames are {width}×{height}")
        intrinsics = intrinsics.intrinsic_matrix
    elif type(intrinsics).__module__.startswith("open3d") and hasattr(intrinsics, "cpu"):
        intrinsics = intrinsics.cpu().numpy()
    values = as_numbers("intrinsics", intrinsics).astype(np.float64)
    if values.size == 9:
        matrix = values.reshape(3, 3)
        matrix = matrix.T if matrix[2, :2].any() else matrix  # MATLAB and Open3D's files store it by columns.
        if matrix[2].tolist() != [0, 0, 1] or matrix[0, 1] or matrix[1, 0]:
            raise InputError(f"intrinsics: expected [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], got {values.tolist()}")
        values = matrix[(0, 1, 0, 1), (0, 1, 2, 2)]
    if values.size != 4:
        raise InputError(f"intrinsics: expected (fx, fy, cx, cy) or a 3×3 matrix, got shape {values.shape}")
    fx, fy, cx, cy = values.ravel().tolist()
    if not (np.isfinite(values).all() and min(fx, fy) > max(width, height) / 100):
        raise InputError(
            f"intrinsics: expected (fx, fy, cx, cy) in pixels, with fx and fy above 0, got {fx, fy, cx, cy}"
        )
    if not (0 <= cx <= width and 0 <= cy <= height):
        warnings.warn(
            f"intrinsics: their centre ({cx:g}, {cy:g}) lies outside the {width}×{height} frames. Unless those are "
            "cropped, the intrinsics are another camera's, or the frames are not (T, H, W)",
            stacklevel=2,
        )
    return values.ravel()


def box_edges(boxes: Any, frames: int, shape: tuple[int, ...]) -> Array:
    """Each frame's (left, top, right, bottom) within the image, from (x, y, width, height). A NaN box is empty."""
    height, width = shape
    given = as_numbers("boxes", (0, 0, width, height) if boxes is None else boxes).astype(np.float64)
    if given.shape not in ((4,), (1, 4), (frames, 4)):
        raise InputError(f"boxes: expected one (x, y, width, height), or {frames} of them, got shape {given.shape}")
    given = np.where(np.isfinite(given).all(axis=-1, keepdims=True), given, 0).reshape(-1, 4)
    if (given[:, 2:] < 0).any() or (boxes is not None and given.max() <= 1):
        raise InputError("boxes: expected (x, y, width, height) in pixels, with sizes that are not negative or all 0")
    edges = np.column_stack([np.floor(given[:, :2]), np.ceil(given[:, :2] + given[:, 2:])])
    inside: Array = edges.clip(0, (width, height) * 2).astype(np.int64).repeat(frames // len(edges), axis=0)
    return inside
