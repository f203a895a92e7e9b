"""Skeleton and Cloud: one clip each, with what its numbers mean."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from skelaug.array_or_tensor import as_coordinates, as_values, copied, is_tensor, joined, like
from skelaug.arrays import Array, counts_from_offsets, even_offsets, result_dtype, working_dtype
from skelaug.backend import backend_of
from skelaug.backend.host import WITH_POINTS
from skelaug.display import Displayed
from skelaug.errors import InputError, blame
from skelaug.geometry import open3d_bridge
from skelaug.geometry.anchor import Anchor, anchor_row
from skelaug.geometry.array_form import (
    Lost,
    checked_times,
    cloud_rows,
    find_missing,
    form_in_order,
    lost_rule,
    order_of,
    unpack_joints,
)
from skelaug.geometry.channels import read_channels
from skelaug.geometry.columns import OTHER
from skelaug.geometry.format import checked_space, image_size_pair, intern_format
from skelaug.geometry.gaps import blanked
from skelaug.geometry.layout import Layout
from skelaug.geometry.track import Track
from skelaug.kernels import MISSING


class Clip(Displayed):
    """What skeletons and clouds have in common. Masks and channels have the shape of the points."""

    __slots__ = ("_lost", "_model", "held")
    held: Track  # On the host or on a device. Code that cannot tell which takes `track`.
    _model: Any  # If the points came as a tensor, an empty one of their device and dtype.
    _lost: float | None  # What hidden points show as, if `missing=` has said how lost ones look.

    @classmethod
    def from_track(cls, track: Track, lost: float | None = None) -> Self:
        clip = cls.__new__(cls)
        clip.held, clip._model, clip._lost = track, None, lost
        return clip

    def with_track(self, track: Track) -> Self:
        """A clip that gives its points as this one does, as arrays or as tensors."""
        clip = object.__new__(type(self))
        clip.held, clip._model, clip._lost = track, self._model, self._lost
        return clip

    @property
    def track(self) -> Track:
        """The track on the host."""
        return self.held.backend.readable(self.held)

    @property
    def source(self) -> Track:
        """The track to measure an anchor on."""
        return self.held.backend.measurable(self.held)

    @property
    def _shown(self) -> Track:
        return self.held if self._lost is None else blanked(self.held, self._lost)

    def as_given(self, values: Array) -> Any:
        """Coordinates, as a tensor of the caller's device and dtype if the points came as one."""
        return values if self._model is None else like(self._model, values)

    def _shaped(self, values: Array) -> Any:
        """Per-point values, arranged as the caller's points were."""
        raise NotImplementedError

    def _rows(self, values: Any, read: Callable[[Any], Array]) -> Array:
        """The reverse of `_shaped`."""
        raise NotImplementedError

    def _as_rows(self, points: Any) -> Array:
        """Finite or missing coordinates that are shaped as `points` is, with a row for each point."""
        rows = self._rows(points, as_values)
        if rows.shape != self.held.points.shape or np.isinf(rows).any():
            raise InputError(f"expected {self.held.format.dimensions} finite or NaN coordinates for each point")
        return rows

    def _describe(
        self, valid: Any, lost: Lost, times: Any, channels: Any, anchor: Anchor | None, third_unsaid: bool = False
    ) -> None:
        track, self._lost = self.held, lost.value
        if valid is not None:
            with blame("valid"):
                mask = self._rows(valid, as_values)
                if mask.ndim != 1 or not np.isin(mask, (0, 1)).all():
                    raise InputError("expected one True or False for each point")
            track.state = np.where(mask, 0, MISSING).astype(np.uint8)
        find_missing(track, lost, third_unsaid)
        track.times = checked_times(times, len(self))
        if channels is not None:
            track.channels = track.channels | read_channels(channels, self._channel_rows, track.format.dimensions)
        if anchor is not None:
            track.anchors = Anchor.checked(anchor).rows()
        track.backend.bring(track, track.points)

    def _channel_rows(self, values: Any, kind: str) -> Array:
        return self._rows(values, partial(as_values, beside=self.held.points) if kind in WITH_POINTS else as_values)

    def __len__(self) -> int:
        """The number of frames."""
        return len(self.held.frames) - 1

    @property
    def valid(self) -> Any:
        """True where a point was measured."""
        return self._shaped(self.held.valid)

    @property
    def visible(self) -> Any:
        """True where a point was measured and no transform hid it."""
        return self._shaped(self.held.visible)

    @property
    def channels(self) -> dict[str, Any]:
        return {name: self._shaped(self._channel(*channel)) for name, channel in self._shown.channels.items()}

    def _channel(self, kind: str, values: Array) -> Any:
        if self._model is None or kind in WITH_POINTS:
            return self.as_given(values)
        return backend_of(self._model).sent(values, self.as_given(self.held.points[:0]))

    @property
    def times(self) -> Array | None:
        times = self.held.times
        return None if times is None or math.isnan(times[0]) else times.copy()

    @property
    def anchor(self) -> Anchor:
        return Anchor.from_row(anchor_row(self.source))

    @property
    def tone(self) -> tuple[float, float]:
        """The brightness and contrast that the clip carries until it is rendered."""
        tones = self.held.tones
        return (1.0, 1.0) if tones is None else (float(tones[0, 0]), float(tones[0, 1]))

    @property
    def axes(self) -> str:
        return self.held.format.axes

    @property
    def unit(self) -> str | None:
        return self.held.format.unit


class Skeleton[Points = Any](Clip):
    """Joints over time, of one or more people or hands.

    Args:
        joints: (T, J, 2 or 3), or as `dims` says; an array or a tensor. They are copied.
        layout: a built-in layout's name, or a Layout.
        axes: where the columns point: R or L, D or U, F or B. The default is "RDF".
        unit: "m", "cm", "mm" or "px". It matters only beside a cloud or picture.
        dims: the array's axes: T frames, M people, J or V joints, C coordinates; or F for a flat row of joints.
        missing: how lost joints are written: "zero", a number such as -1, or "nan" if zeros are real positions.
            Joints that a step hides then look the same in `points`.
        image_size: (width, height), for coordinates that were divided by these, as MediaPipe's are.
        columns: what each joint has, if more than its coordinates: "x,y,score" or "xyzv". A score becomes the
            channel "score".
        times: each frame's time. The default is even spacing.
        valid: a mask of measured joints, shaped like the array without its C axis.
        channels: further per-joint values, as `{name: (kind, values)}`, shaped like the joints or like the mask.
        anchor: an anchor to use instead of measuring one.

    Example:
        >>> import numpy as np
        >>> import skelaug as sa
        >>> sa.Skeleton(np.ones((30, 2, 21, 3)), "mediapipe21", dims="TMJC", unit="m")
        <Skeleton: 30 frames of 2 × mediapipe21, axes RDF, unit m>
    """

    __slots__ = ()

    def __init__(
        self,
        joints: Points | Sequence[Any],
        layout: Layout | str | None = None,
        *,
        axes: str | None = None,
        unit: str | None = None,
        dims: str | None = None,
        missing: str | float | None = None,
        image_size: tuple[float, float] | None = None,
        columns: str | Sequence[str] | None = None,
        times: Any = None,
        valid: Any = None,
        channels: Mapping[str, Any] | None = None,
        anchor: Anchor | None = None,
    ) -> None:
        array, self._model = copied(as_coordinates("joints", joints)[None]), _model_of(joints)
        form = form_in_order(array, layout, axes, unit, dims, missing, image_size, columns)
        self.held = track = form.packed(array)
        if form.columns is not None:
            track.channels.pop(OTHER, None)
        self._describe(valid, form.lost, times, channels, anchor, form.third_unsaid)
        if track.state is not None and not track.valid.any():
            raise InputError("the skeleton is empty: all of its joints are missing (NaN, masked or zero); leave it out")

    @property
    def points(self) -> Points:
        """The joints, in the axes, unit and order in which they were given."""
        points: Points = self.as_given(unpack_joints(self._shown)[0])
        return points

    @property
    def layout(self) -> Layout | None:
        return self.held.format.layout

    def _shaped(self, values: Array) -> Array:
        format = self.held.format
        order = order_of(format.dims)
        shaped: Array = order.original(values.reshape(1, len(self), format.people, format.joints, -1))[0]
        if values.ndim > 1 or "F" in order.dims:
            return shaped
        return shaped.squeeze(order.dims.index("C") - len(order.dims))

    def _rows(self, values: Any, read: Callable[[Any], Array]) -> Any:
        array, format = read(values), self.held.format
        order, mask_shape = order_of(format.dims), self.valid.shape
        if array.shape == mask_shape:
            array = array if "F" in order.dims else array[(*[slice(None)] * order.dims.index("C"), None)]
            return order.standard(array[None]).reshape(-1)
        if array.ndim == len(order.dims):
            standard = order.standard(array[None])
            if "F" in order.dims and standard.shape[3] % format.joints == 0:
                standard = standard.reshape(*standard.shape[:3], format.joints, -1)
            if standard.shape[1:4] == (len(self), format.people, format.joints):
                return standard.reshape(-1, standard.shape[-1])
        raise InputError(f"expected shape {mask_shape}, or that of the joints, got {tuple(array.shape)}")

    def __repr__(self) -> str:
        format = self.held.format
        people = f"{format.people} × " if format.people > 1 else ""
        joints = format.layout.name if format.layout else f"{format.joints} joints"
        return f"<Skeleton: {len(self)} frames of {people}{joints}, axes {self.axes}, unit {self.unit}>"


class Cloud[Points = Any](Clip):
    """Points over time, with no identity from frame to frame.

    Args:
        points: (T, N, 3), a list of (N, 3) arrays of any lengths, or one frame (N, 3); or tensors. They are copied.
        channels: further per-point values, as `{name: (kind, values)}`. The kinds are normal, vector, colour,
            intensity, score and label; a channel named after its kind needs only its values.
        axes, unit, missing, image_size, times, valid, anchor: as for a Skeleton.

    Example:
        >>> import numpy as np
        >>> import skelaug as sa
        >>> sa.Cloud([np.ones((200, 3)), np.ones((150, 3))], unit="mm")
        <Cloud: 350 points in 2 frames, axes RDF, unit mm>
    """

    __slots__ = ()

    def __init__(
        self,
        points: Points,
        *,
        axes: str | None = None,
        unit: str | None = None,
        missing: str | float | None = None,
        image_size: tuple[float, float] | None = None,
        times: Any = None,
        valid: Any = None,
        channels: Mapping[str, Any] | None = None,
        anchor: Anchor | None = None,
    ) -> None:
        rows, frames, dims = cloud_rows(points)
        space = checked_space(axes, unit, image_size_pair(image_size), rows.shape[1])
        backend = backend_of(rows)
        format = intern_format("cloud", *space, dims, result_dtype(backend.numpy_dtype(rows.dtype)).name, None, 1, 0)
        rows = backend.contiguous(
            rows if dims == "list" else copied(rows), working_dtype(backend.numpy_dtype(rows.dtype))
        )
        self.held = Track(
            format, rows, frames, even_offsets(1, len(frames) - 1), None, None, None, None, {}, False, backend
        )
        self._model = _model_of(max(points, key=len) if dims == "list" and isinstance(points, Sequence) else points)
        self._describe(valid, lost_rule(missing), times, channels, anchor)

    @staticmethod
    def from_open3d(geometry: Any, *, kinds: Mapping[str, str] | None = None, **description: Any) -> Cloud:
        """From an Open3D point cloud, legacy or tensor, or a list of them, with colours and normals.

        `kinds` declares a tensor cloud's own attributes.
        """
        return Cloud(**open3d_bridge.arguments_from_open3d(geometry, kinds, description))

    def to_open3d(self, tensor: bool = False) -> Any:
        """The visible points: one Open3D point cloud for a single frame given as (N, 3), and else a list."""
        return open3d_bridge.open3d_from_cloud(self, tensor)

    @property
    def points(self) -> Points:
        """The points, in the axes and unit in which they were given: an array, or a list of frames if they were one."""
        rows = self.held.backend.cast(self._shown.points, self.held.format.dtype)
        points: Points = self._shaped(self.as_given(rows))
        return points

    def _shaped(self, values: Any) -> Any:
        dims, frames = self.held.format.dims, self.held.frames
        counts = counts_from_offsets(frames)
        if dims == "list" or (counts != counts[0]).any():
            return backend_of(values).split(values, frames)
        return values if dims == "NC" and len(self) == 1 else values.reshape(len(self), counts[0], *values.shape[1:])

    def _rows(self, values: Any, read: Callable[[Any], Array]) -> Any:
        parts = [read(part) for part in ([values] if self.held.format.dims == "NC" else values)]
        if [len(part) if part.ndim else -1 for part in parts] != counts_from_offsets(self.held.frames).tolist():
            raise InputError(f"expected values for each of the {len(self.held.points)} points in {len(self)} frames")
        return joined([part for part in parts if len(part)])

    def __repr__(self) -> str:
        return f"<Cloud: {len(self.held.points)} points in {len(self)} frames, axes {self.axes}, unit {self.unit}>"


def _model_of(points: Any) -> Any:
    return None if type(points) is np.ndarray or not is_tensor(points) else points.detach().new_empty(0)
