"""The backend's methods for tensors. `host.Backend` says what each one does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from skelaug.arrays import FLOAT32, FLOAT64, Array, counts_from_offsets, offsets_from_counts
from skelaug.backend.device import affine, distances, fill, frames, inspect, noise, sampling, tape, tracks, transfer
from skelaug.backend.host import Backend, Packed, Waves, chosen_points, drawn_noise
from skelaug.kernels import HIDDEN, MISSING


class TorchBackend(Backend):
    on_host = False
    run_tape = staticmethod(tape.run_tape)
    widened = staticmethod(transfer.widened)

    def copied(self, values: Any) -> Any:
        return values.contiguous().clone()

    def contiguous(self, values: Any, dtype: Any = None) -> Any:
        return values.contiguous()

    def cast(self, values: Any, dtype: Any) -> Any:
        return values

    def numpy_dtype(self, dtype: Any) -> Any:
        return FLOAT64 if dtype.itemsize == 8 else FLOAT32

    def permuted(self, values: Any, axes: Sequence[int]) -> Any:
        return values.permute(axes)

    def taken(self, values: Any, rows: Array, axis: int = 0) -> Any:
        return frames.take(values, rows, axis)

    def joined(self, parts: Sequence[Any], axis: int = 0) -> Any:
        return torch.cat(list(parts), axis)

    def split(self, values: Any, offsets: Array) -> list[Any]:
        return list(values.split(counts_from_offsets(offsets).tolist()))

    def zeros(self, shape: tuple[int, ...], beside: Any) -> Any:
        return beside.new_zeros(shape)

    def where(self, mask: Array, yes: Any, no: Any) -> Any:
        return torch.where(transfer.send(mask, yes if isinstance(yes, torch.Tensor) else no), yes, no)

    def sent(self, values: Any, beside: Any, dtype: Any = None) -> Any:
        return transfer.send(values, beside, dtype)

    def on_the_host(self, values: Any) -> Array:
        return transfer.read_back(values)

    def needs_gradient(self, values: Any) -> bool:
        return transfer.needs_gradient(values)

    def take_runs(self, values: Any, starts: Array, offsets: Array) -> Any:
        return frames.take_runs(values, starts, offsets)

    def bring(self, track: Packed, beside: Any) -> None:
        tracks.bring(track, beside)

    def read_back(self, track: Packed) -> None:
        tracks.read_back(track)

    def readable(self, track: Any) -> Any:
        return tracks.readable(track)

    def measurable(self, track: Any) -> Any:
        return track.copy()

    def inspected(self, points: Any, test: Callable[[Any], Any] | None) -> tuple[Array | None, bool]:
        own = transfer.memory_of(points)
        return inspect.inspected(points.detach(), test) if own is None else super().inspected(own, test)

    def camera_points(self, track: Any) -> Any:
        known, format = affine.where_measured(track.state, track.points, 0.0), track.format
        return known if format.is_camera_frame else affine.converted(known, format.basis[:, : known.shape[1]])

    def measure(self, track: Packed, sized: bool, bounded: bool) -> tuple[Any, bool]:
        state, offsets, clips = track.state, track.frames, track.clips
        before = offsets if state is None else offsets_from_counts(state & MISSING == 0)[offsets]
        anchors = inspect.measure(self.camera_points(track), state, offsets, clips, before, sized, bounded)
        return anchors, not np.diff(before[clips]).all()

    def lacks_size(self, anchors: Any) -> bool:
        return False

    def with_reach(self, track: Any, anchors: Any) -> Any:
        return inspect.adopt(self.camera_points(track), track.state, track.spans, anchors, track.anchors)

    def with_canvas(self, track: Any, anchors: Any) -> Any:
        return inspect.framed(self.camera_points(track), track.state, track.spans, anchors)

    def pooled(self, rows: Any) -> Any:
        return inspect.pooled(rows)

    def pair_distances(self, joints: Any) -> Any:
        return distances.pair_distances(joints)

    def blend_frames(self, track: Any, positions: Array) -> Any:
        return frames.blend_frames(track.points, track.state, track.format.width, positions)

    def fill_joints(self, track: Any, marks: Array, missing_too: bool) -> Any:
        return fill.fill_joints(track.points, marks, track.clips, missing_too)

    def moved_to_means(self, joints: Any, marks: Array, missing_too: bool) -> Any:
        visible, hidden = marks[..., None] == 0, marks[..., None] == HIDDEN
        counted = visible if missing_too else visible | (hidden & ~visible.any(axis=1, keepdims=True))
        return self.where(~visible if missing_too else hidden, self.mean_of(joints, counted), joints)

    def swap_joints(self, values: Any, track: Packed, chosen: Array, pairs: Array) -> Any:
        return frames.take(values, super().swap_joints(np.arange(len(values)), track, chosen, pairs))

    def choose_points(self, track: Packed, keys: Array, active: Array, farthest: bool, offsets: Array) -> Array:
        unread = np.empty((len(track.points), 3), np.float32)  # Only distances between measured points would read it.
        if not farthest:
            return chosen_points(unread, track.state, track, keys, active, False, offsets)
        # The kernel settles the frames that need no distances, and each other frame's candidates and first point.
        state = np.zeros(len(unread), np.uint8) if track.state is None else track.state
        chosen = chosen_points(unread, state | MISSING, track, keys, active, True, offsets)
        shuffled = chosen_points(unread, state, track, keys, active, False, track.frames)
        pool = shuffled[np.sort(np.unique(shuffled, return_index=True)[1])]
        pool = pool[((state & MISSING == 0) & active.repeat(counts_from_offsets(track.spans)))[pool]]
        owners, sizes = np.unique(np.searchsorted(track.frames, pool, "right") - 1, return_counts=True)
        if len(pool):
            count = int(offsets[owners[0] + 1] - offsets[owners[0]])
            ordered = sampling.order_by_distance(self.camera_points(track), pool, sizes, count)
            chosen[offsets[owners, None] + np.arange(count)] = ordered
        return chosen

    def multiply(self, track: Any, spans: Array, values: Any, column: int, windows: range) -> None:
        arguments = (track.points, track.state, spans, values)
        track.points = affine.multiply(*arguments, column)
        if windows and (hidden := affine.hidden(*arguments, windows)) is not None:
            track.state = hidden * np.uint8(HIDDEN) | (0 if track.state is None else track.state)

    def displace(self, track: Any, shifts: Any) -> None:
        track.points = affine.displace(track.points, track.state, shifts, track.format.inverse_basis)

    def align_depths(self, track: Any, clips: Array, joints: Array, pairs: tuple[int, ...], targets: Any) -> None:
        (a, b, c, d), count, column = pairs, track.format.joints, track.format.depth_column
        depths, valid = track.points.reshape(-1, count, 3)[:, :, column], track.valid.reshape(-1, count)
        wanted = targets[:, min(column, targets.shape[1] - 1)].reshape(-1, count)
        known = valid[:, pairs].all(axis=1) & track.per_point(clips)[::count]
        shifts = (wanted[:, c] + wanted[:, d]) / 2 - (depths[:, a] + depths[:, b]) / 2
        depths += self.where(valid & known[:, None] & np.isin(np.arange(count), joints), shifts[:, None], 0.0)

    def in_own_axes(self, matrices: Any, format: Any) -> Any:
        return affine.in_basis(matrices, format.basis, format.inverse_basis)

    def turn(self, stored: Any, state: Array | None, spans: Array, matrices: Any, normals: bool) -> Any:
        return affine.turn(stored, state, spans, matrices, normals)

    def normal_noise(self, track: Any, keys: Array, sigmas: Array, sizes: Any, period: int | None) -> Any:
        shifts = drawn_noise(track, keys, sigmas, period, self.numpy_dtype(track.points.dtype))
        return noise.scaled(shifts, track.spans, sizes, track.points)

    def along_rays(self, track: Packed, shifts: Any) -> Any:
        return affine.unit(self.camera_points(track)) * shifts[:, :1]

    def waves(self, track: Packed, anchors: Any, waves: Waves, slopes: bool) -> tuple[Any, Any]:
        return noise.waves(self.camera_points(track), track.spans, anchors, waves, slopes)
