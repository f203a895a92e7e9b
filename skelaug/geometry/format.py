"""What a track's numbers mean: axes, unit, layout and array order."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from skelaug.array_or_tensor import as_numbers
from skelaug.arrays import Array
from skelaug.errors import InputError, look_up
from skelaug.geometry.layout import Layout, Piece

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_UNITS = {unit: unit for unit in (*METRES, "px")}
_DIRECTIONS = {"R": (0, 1), "L": (0, -1), "D": (1, 1), "U": (1, -1), "F": (2, 1), "B": (2, -1)}


@dataclass(frozen=True, eq=False)
class Format:
    """Made by `intern_format`, so that equal formats are one object and comparing or hashing them costs nothing."""

    role: str  # "skeleton", "cloud" or "picture"
    axes: str
    unit: str | None
    image_size: tuple[float, float] | None
    dims: str
    dtype: str
    layout: Layout | None = None
    people: int = 1
    joints: int = 0  # Of one person. Clouds have none.

    @cached_property
    def dimensions(self) -> int:
        return len(self.axes)

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """The kernels' `axes` argument."""
        return (0,) * self.dimensions

    @cached_property
    def width(self) -> int:
        """A skeleton's points per frame."""
        return self.people * self.joints

    @cached_property
    def frame_shape(self) -> tuple[int, int, int]:
        return self.people, self.joints, self.dimensions

    @cached_property
    def basis(self) -> Array:
        """The 3×3 matrix from stored columns to the camera frame: right, down, forward, in metres if metric."""
        basis = np.zeros((3, 3))
        basis[2, 2] = self.dimensions == 2
        for column, letter in enumerate(self.axes):
            axis, sign = _DIRECTIONS[letter]
            basis[axis, column] = sign * METRES.get(self.unit or "", 1.0)
        if self.image_size is not None:
            basis[1] *= self.image_size[1] / self.image_size[0]  # MediaPipe's x and z are in widths, y in heights.
        return basis

    @cached_property
    def scales(self) -> Array:
        scales: Array = np.abs(self.basis).sum(axis=0)
        return scales

    @cached_property
    def inverse_basis(self) -> Array:
        inverse: Array = np.sign(self.basis.T) / self.scales[:, None]
        return inverse

    @cached_property
    def conversions(self) -> Array:
        """Two rows, each a flat 3×4 matrix: into the camera frame, and out of it."""
        return np.pad([self.basis, self.inverse_basis], ((0, 0), (0, 0), (0, 1))).reshape(2, 12)

    @cached_property
    def is_camera_frame(self) -> bool:
        return self.dimensions == 3 and np.array_equal(self.basis, np.eye(3))

    @cached_property
    def bodies(self) -> Array:
        """Offsets of a skeleton's people, or separate hands, into the points of a frame."""
        starts = self.layout.body_starts if self.layout else 0
        return np.append(np.arange(self.people)[:, None] * self.joints + starts, self.width)

    @cached_property
    def hanging(self) -> tuple[Piece, ...]:
        """The pieces that hang from a joint of another, as the hands and face of a whole body do."""
        return tuple(piece for piece in self.layout.pieces if piece.hangs_from is not None) if self.layout else ()

    def of_part(self, people: int, joints: int) -> Format:
        """For so many of the joints, which have no layout."""
        space = self.axes, self.unit, self.image_size
        return intern_format("skeleton", *space, "TMJC", self.dtype, None, people, joints)

    @cached_property
    def hanging_joints(self) -> Array:
        """A mask over one person's joints."""
        return np.isin(np.arange(self.joints), [joint for piece in self.hanging for joint in piece.joints])

    @cached_property
    def own_depths(self) -> tuple[Piece, ...]:
        """The pieces that measure depth from a point of their own. In a metric unit, a standing one has true depths."""
        pieces = self.layout.pieces if self.layout else ()
        return tuple(piece for piece in pieces if piece.depth_from and not (piece.standing and self.unit in METRES))

    @cached_property
    def standing_origins(self) -> Array:
        """(pieces, 2): the origins of those of them that are standing."""
        return np.array([piece.origin for piece in self.own_depths if piece.standing], np.int64).reshape(-1, 2)

    @cached_property
    def depth_column(self) -> int:
        return int(np.abs(self.basis[2]).argmax())

    @cached_property
    def lost_together(self) -> Array:
        """As `bodies`, but for a whole body's pieces, if each lies in one run. Trackers zero a lost one."""
        pieces = self.layout.pieces if self.layout and self.hanging else ()
        if not pieces or not all(isinstance(piece.index, slice) and len(piece.joints) > 1 for piece in pieces):
            return self.bodies
        starts = sorted(piece.joints[0] for piece in pieces)
        return np.append(np.arange(self.people)[:, None] * self.joints + starts, self.width)

    @cached_property
    def mirror_pairs(self) -> Array:
        """The points of a frame that exchange in a mirror: left and right joints, and the slots of two hands."""
        twins = np.arange(self.width).reshape(self.people, self.joints)
        if self.layout is not None:
            twins = twins[:: -1 if self.layout.hand and self.people == 2 else 1, self.layout.twins]
        pairs = np.column_stack([np.arange(self.width), twins.ravel()])
        return np.ascontiguousarray(pairs[pairs[:, 0] < pairs[:, 1]])

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"layout": self.layout and self.layout.to_dict()}

    @staticmethod
    def from_dict(values: Mapping[str, Any]) -> Format:
        layout = values["layout"] and Layout.from_dict(values["layout"])
        space = (values["axes"], values["unit"], image_size_pair(values["image_size"]), len(values["axes"]))
        rest = (values["dims"], np.dtype(values["dtype"]).name, layout, int(values["people"]), int(values["joints"]))
        if layout and len(layout) != values["joints"]:
            raise InputError(f"its layout has {len(layout)} joints, but it declares {values['joints']}")
        return intern_format(values["role"], *checked_space(*space), *rest)

    def differences(self, other: Format) -> str:
        """In words, how `other` differs; empty if it does not."""
        pairs = {field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)}
        return ", ".join(f"{name} {its!r} instead of {own!r}" for name, (own, its) in pairs.items() if own != its)

    def __reduce__(self) -> tuple[Any, ...]:
        return intern_format, tuple(getattr(self, field.name) for field in fields(self))


@lru_cache(maxsize=None)  # noqa: UP033
def intern_format(*values: Any) -> Format:
    """The one Format with these values, all nine given in order."""
    return Format(*values)


def image_size_pair(image_size: Any) -> tuple[float, float] | None:
    if image_size is None:
        return None
    size = as_numbers("image_size", image_size)
    if size.shape != (2,) or not (np.isfinite(size) & (size > 0)).all():
        raise InputError(f"image_size: expected (width, height) in pixels, got {image_size!r}")
    return float(size[0]), float(size[1])


def checked_space(
    axes: str | None, unit: str | None, image_size: tuple[float, float] | None, dimensions: int
) -> tuple[str, str | None, tuple[float, float] | None]:
    letters = "RDF" if axes is None else str(axes).upper()
    found = [_DIRECTIONS.get(letter, (-1, 0))[0] for letter in letters]
    if sorted(found) not in ([0, 1], [0, 1, 2]) or sorted(found[:dimensions]) != list(range(dimensions)):
        choices = "R/L and D/U" if dimensions == 2 else "R/L, D/U and F/B"
        raise InputError(f"axes: expected one letter each of {choices}, for {dimensions} coordinates, got {axes!r}")
    if unit is not None and image_size is not None:
        raise InputError("image_size is for coordinates normalised to the image, which have no unit; drop one of them")
    return letters[:dimensions], None if unit is None else look_up("unit", unit, _UNITS), image_size


def check_same_space(first: Format, second: Format) -> None:
    """Parts of one scene must be comparable in length."""
    if first.dimensions != second.dimensions:
        raise InputError(f"a {first.dimensions}D {first.role} cannot go with a {second.dimensions}D {second.role}")
    if (first.image_size is None) != (second.image_size is None):
        raise InputError(f"of the {first.role} and the {second.role}, only one is normalised to an image_size")
    if (first.unit in METRES) != (second.unit in METRES):
        raise InputError(
            f"the {first.role} has unit={first.unit!r} and the {second.role} unit={second.unit!r}; "
            f"give both one of {', '.join(METRES)}, or neither"
        )
