"""The backend for NumPy arrays. Its methods are also the interface that the one for tensors keeps."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from skelaug.arrays import Array, counts_from_offsets, even_offsets, result_dtype, working_dtype
from skelaug.kernels import affine, distances, fill, frames, inspect, noise, origins, sampling
from skelaug.kernels.products import times_matrices

WITH_POINTS = ("normal", "vector", "score")  # The kinds of channel that go to a device with the points.
_XYZ = (0, 0, 0)


class Packed(Protocol):
    """What a backend reads of a `geometry.Track`."""

    format: Any
    points: Array
    frames: Array
    clips: Array
    state: Array | None
    anchors: Array | None

    @property
    def spans(self) -> Array: ...

    def copy(self) -> Self: ...


class Waves(NamedTuple):
    """Elastic's draws, with an entry for each clip."""

    keys: Array
    uniform: Callable[[int], Array]  # So many of the numbers that each key gives.
    magnitudes: Array
    wavelengths: Array


class Backend:
    on_host = True

    # Arrays and tensors spell these differently.

    def copied(self, values: Any) -> Any:
        return values.copy()

    contiguous: Callable[..., Any] = staticmethod(np.ascontiguousarray)  # A tensor has its working dtype already.

    def cast(self, values: Any, dtype: Any) -> Any:
        """In the caller's dtype. A tensor is computed in its own, and gets it back at the boundary."""
        return values.astype(dtype, copy=False)

    def numpy_dtype(self, dtype: Any) -> Any:
        return dtype

    def permuted(self, values: Any, axes: Sequence[int]) -> Any:
        return values.transpose(axes)

    def taken(self, values: Any, rows: Array, axis: int = 0) -> Any:
        return values.take(rows, axis=axis)

    def joined(self, parts: Sequence[Any], axis: int = 0) -> Any:
        return np.concatenate(parts, axis)

    def split(self, values: Any, offsets: Array) -> list[Any]:
        return np.split(values, offsets[1:-1])

    def zeros(self, shape: tuple[int, ...], beside: Any) -> Any:
        return np.zeros(shape, beside.dtype)

    def where(self, mask: Array, yes: Any, no: Any) -> Any:
        """By a mask that is on the host."""
        return np.where(mask, yes, no)

    def sent(self, values: Any, beside: Any) -> Any:
        """The values, where `beside` is."""
        return values

    def on_the_host(self, values: Any) -> Array:
        """The values as an array, without a gradient and possibly without a copy."""
        array: Array = values
        return array

    def needs_gradient(self, values: Any) -> bool:
        return False

    def take_runs(self, values: Array, starts: Array, offsets: Array) -> Array:
        """Runs of rows, from `starts` in `values` to `offsets` in the result."""
        out = np.empty((offsets[-1], *values.shape[1:]), values.dtype)
        if out.size:
            source, target = values.ravel().view(np.uint8), out.ravel().view(np.uint8)
            frames.copy_runs(source, starts, offsets, out.nbytes // len(out), target)
        return out

    # Whole tracks

    def bring(self, track: Packed, beside: Any) -> None:
        """Move the track to where `beside` is. Beside an array, nothing moves."""

    def read_back(self, track: Packed) -> None:
        """Move the track to the host, leaving any gradient behind."""

    def readable[Track: Packed](self, track: Track) -> Track:
        """The track as arrays. One that needs a gradient is refused."""
        return track

    def measurable[Track: Packed](self, track: Track) -> Track:
        """The track to measure an anchor on. An array's keeps it; a tensor's would keep a graph that goes stale."""
        return track

    # Looking at points

    def inspected(self, points: Array, test: Callable[[Any], Any] | None) -> tuple[Array | None, bool]:
        """Flat numbers on the host that are zero, infinite or NaN where the points are, or None if none of them is.

        Also whether they pass a `test` for pixels, so that a device is waited for only once.
        """
        if not (found := inspect.survey(flat := points.ravel())):
            return None, False
        passed = test is not None and found & inspect.MAY_BE_PIXELS and test(points)
        return flat if found & inspect.MAY_HAVE_GAPS else None, bool(passed)

    def camera_points(self, track: Packed) -> Array:
        """(points, 3) in the camera frame; possibly the track's own array. Missing points may be anywhere."""
        points, format = track.points, track.format
        if format.is_camera_frame:
            return points
        out, whole = np.empty((len(points), 3), points.dtype), even_offsets(1, len(points))
        affine.multiply(points.ravel(), None, whole, format.conversions, 0, None, format.columns, _XYZ, out.ravel())
        return out

    def measure(self, track: Packed, sized: bool, bounded: bool) -> tuple[Array, bool]:
        """Each clip's anchor, and whether a clip has no measured point."""
        format, anchors = track.format, np.zeros((len(track.clips) - 1, inspect.ANCHOR_WIDTH))
        packed = track.points.ravel(), track.state, track.frames, track.clips
        empty = inspect.measure_extents(*packed, format.basis, format.columns, False, anchors) >= 0
        if sized:
            inspect.measure_sizes(*packed, format.width, format.scales, format.columns, anchors)
        return anchors, empty

    def lacks_size(self, anchors: Array) -> bool:
        """Whether a clip is known to have the size 0. A device is not waited for."""
        return not anchors.item(3) if len(anchors) == 1 else 0 in anchors[:, 3].tolist()

    def with_reach(self, track: Packed, anchors: Array) -> Array:
        """The anchors with the track's own reach about them. Those that it has already are kept."""
        own, format = track.anchors, track.format
        if own is None or own[:, :-1].tobytes() != anchors[:, :-1].tobytes():
            own, packed = anchors.copy(), (track.points.ravel(), track.state, track.frames, track.clips)
            inspect.measure_extents(*packed, format.basis, format.columns, True, own)
        return own

    def with_canvas(self, track: Packed, anchors: Array) -> Array:
        """Anchors that were measured on some of the track's points, with a canvas that holds them all."""
        packed, anchors = (track.points.ravel(), track.state, track.frames, track.clips), anchors.copy()
        inspect.measure_extents(*packed, track.format.basis, track.format.columns, True, anchors)
        anchors[:, 4] = anchors[:, 5]
        return anchors

    def pooled(self, rows: Array) -> Array:
        """One anchor for several; equal ones count once."""
        rows = np.unique(rows, axis=0)
        centre = rows[:, :3].mean(axis=0)
        canvas = (rows[:, 4] + 2 * inspect.CANVAS_MARGIN * np.abs(rows[:, :3] - centre).max(axis=1)).max()
        return np.array([[*centre, np.sqrt(np.mean(rows[:, 3] ** 2)), canvas, canvas]])

    def pair_distances(self, joints: Array) -> Array:
        *leading, count, dimensions = joints.shape
        flat, pairs = np.ascontiguousarray(joints, working_dtype(joints.dtype)).reshape(-1), count * (count - 1) // 2
        out = np.empty(len(flat) // (count * dimensions) * pairs, flat.dtype)
        distances.pair_distances(flat, count, (0,) * dimensions, out)
        return out.reshape(*leading, pairs).astype(result_dtype(joints.dtype), copy=False)

    # Frames and joints

    def blend_frames(self, track: Packed, positions: Array) -> Array:
        """A skeleton's points at fractional frames. Beside a missing joint, the nearer frame's is taken."""
        rows, state = track.points.reshape(len(track.frames) - 1, -1), track.state
        out = np.empty((len(positions), rows.shape[1]), rows.dtype)
        frames.blend_frames(rows, None if state is None else state.reshape(len(rows), -1), positions, out)
        return out.reshape(-1, track.format.dimensions)

    def fill_joints(self, track: Packed, marks: Array, missing_too: bool) -> Array:
        """The points with their gaps interpolated. `marks` is (frames, joints), and is cleared where they were."""
        points = track.points.copy()
        fill.fill_joints(points.reshape(*marks.shape, -1), marks, track.clips, missing_too)
        return points

    def mean_of(self, joints: Any, counted: Array) -> Any:
        """(frames, 1, D): the mean of the joints (frames, J, D) that are `counted` (frames, J, 1), or 0 if none is."""
        counts = np.maximum(counted.sum(axis=1, keepdims=True), 1).astype(self.numpy_dtype(joints.dtype))
        return self.where(counted, joints, 0.0).sum(1, keepdims=True) / self.sent(counts, joints)

    def moved_to_means(self, joints: Array, marks: Array, missing_too: bool) -> Array:
        """The joints (frames, J, D), placed as `kernels.fill.move_to_means` says. They may be changed in place."""
        fill.move_to_means(joints.reshape(-1), marks, missing_too, _XYZ[: joints.shape[2]])
        return joints

    def swap_joints(self, values: Array, track: Packed, chosen: Array, pairs: Array) -> Array:
        """Per-point values with each pair of joints exchanged in the chosen clips. They may be changed in place."""
        rows = values.reshape(len(track.frames) - 1, track.format.width, -1)
        frames.swap_joints(rows.view(f"u{rows.itemsize}"), track.clips, chosen, pairs)
        return values

    def choose_points(self, track: Packed, keys: Array, active: Array, farthest: bool, offsets: Array) -> Array:
        """Which points each frame of a cloud keeps, as many as its `offsets` say."""
        points = self.camera_points(track) if farthest else track.points
        return chosen_points(points, track.state, track, keys, active, farthest, offsets)

    # Moving points

    def multiply(self, track: Packed, spans: Array, values: Array, column: int, windows: range) -> None:
        """Apply the 3×4 matrix at `column` of each span's values, and hide what its `windows` hide."""
        flat, axes = track.points.ravel(), track.format.columns
        track.points, watched = np.empty(track.points.shape, flat.dtype), windows.start if windows else None
        cut = affine.multiply(flat, track.state, spans, values, column, watched, axes, axes, track.points.ravel())
        if cut or len(windows) > 1:
            track.state = np.zeros(len(track.points), np.uint8) if track.state is None else track.state.copy()
            for window in windows:
                affine.hide(flat, spans, values, window, axes, track.state)

    def displace(self, track: Packed, shifts: Array) -> None:
        """Add (points, 3) camera-frame shifts, whose memory may be reused. A shift of zero leaves a point as it was."""
        points, format = track.points, track.format
        if format.is_camera_frame and track.state is None:
            shifts += points
            track.points = shifts
        else:
            track.points = out = np.empty(points.shape, points.dtype)
            inverse = format.conversions[1:]
            affine.displace(points.ravel(), track.state, shifts.ravel(), inverse, format.columns, out.ravel())

    def align_depths(self, track: Packed, clips: Array, joints: Array, pairs: tuple[int, ...], targets: Array) -> None:
        """Shift these joints of the marked clips in depth, in place, as `kernels.origins.align_depths` says."""
        count, column, flat = track.format.joints, track.format.depth_column, track.points.ravel()
        origins.align_depths(flat, track.state, track.spans, clips, count, joints, column, pairs, targets.ravel())  # type: ignore[arg-type]

    def in_own_axes(self, matrices: Array, format: Any) -> Array:
        """Camera-frame 3×3 matrices, as they act on stored columns."""
        own: Array = format.inverse_basis @ matrices @ format.basis
        return own

    def turn(self, stored: Array, state: Array | None, spans: Array, matrices: Array, normals: bool) -> Array:
        """Vectors times each span's 3×3 matrix. Normals take the inverse transpose and keep their length."""
        values = stored.astype(working_dtype(stored.dtype), copy=False)
        matrices = _normal_matrices(matrices, values.shape[1]) if normals else matrices
        turned = times_matrices(values, state, spans, matrices)
        if normals:
            before, after = (np.sqrt(np.einsum("ij,ij->i", each, each)) for each in (values, turned))
            turned *= np.divide(before, after, out=np.ones_like(after), where=after > 0)[:, None]
        return turned.astype(stored.dtype, copy=False)

    def normal_noise(self, track: Packed, keys: Array, sigmas: Array, sizes: Array, period: int | None) -> Array:
        """(points, 3) with a deviation of `sigmas` × `sizes`, drawn for each frame or eased over a `period`."""
        return drawn_noise(track, keys, sigmas * sizes, period, track.points.dtype)

    def along_rays(self, track: Packed, shifts: Array) -> Array:
        """Each shift's first component, laid along the ray from the camera to its point."""
        noise.along_rays(self.camera_points(track).ravel(), shifts.ravel())
        return shifts

    def waves(self, track: Packed, anchors: Array, waves: Waves, slopes: bool) -> tuple[Array, Array | None]:
        """Each point's shift, and if `slopes` are wanted the Jacobian of its new place."""

        def field(points: Array) -> Array:
            return wave_shifts(points, track.spans, anchors, waves)

        points = self.camera_points(track)
        return field(points), jacobians(field, points, track.spans, anchors) if slopes else None


def chosen_points(
    points: Array, state: Array | None, track: Packed, keys: Array, active: Array, farthest: bool, offsets: Array
) -> Array:
    state, chosen = np.zeros(len(points), np.uint8) if state is None else state, np.empty(offsets[-1], np.int64)
    sampling.choose_points(points, state, track.frames, track.clips, keys, active, farthest, offsets, chosen)
    return chosen


@cache
def _quantiles() -> Array:
    quantiles = np.array([NormalDist().inv_cdf((rank + 0.5) / noise.QUANTILES) for rank in range(noise.QUANTILES)])
    return np.asarray(quantiles / quantiles.std(), np.float32)


def drawn_noise(track: Packed, keys: Array, sigmas: Array, period: int | None, dtype: Any) -> Array:
    shifts = np.empty((len(track.points), 3), dtype)
    if period is None:
        noise.jitter(keys, track.frames, track.clips, sigmas, _quantiles(), shifts.ravel())
    else:
        noise.smooth_jitter(keys, track.frames, track.clips, sigmas, period, _quantiles(), shifts.ravel())
    return shifts


def wave_shifts(points: Array, spans: Array, anchors: Array, waves: Waves) -> Array:
    shifts = np.zeros(points.shape, points.dtype)
    noise.add_waves(waves.keys, points.ravel(), spans, anchors, waves.magnitudes, waves.wavelengths, shifts.ravel())
    return shifts


def jacobians(field: Callable[[Array], Array], points: Array, spans: Array, anchors: Array) -> Array:
    """Of `points + field(points)`, by finite differences that are small beside each clip's canvas."""
    exact, step = points.astype(np.float64), 1e-6 * np.maximum(anchors[:, 4:5], 1e-9)
    shifts, step = field(exact), step.repeat(counts_from_offsets(spans), axis=0)
    slopes: Array = np.stack([(field(exact + step * axis) - shifts) / step for axis in np.eye(3)], axis=-1)
    return slopes + np.eye(3)


def _normal_matrices(matrices: Array, dimensions: int) -> Array:
    """The inverse transpose up to a positive factor, which exists for singular matrices too."""
    square = np.tile(np.eye(3), (len(matrices), 1, 1))
    square[:, :dimensions, :dimensions] = matrices[:, :dimensions, :dimensions]
    cofactors = np.cross(square[:, [1, 2, 0]], square[:, [2, 0, 1]])
    determinants = (square[:, 0] * cofactors[:, 0]).sum(axis=1)
    return np.where(determinants[:, None, None] < 0, -cofactors, cofactors)
