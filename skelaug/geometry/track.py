"""The packed form of clips, on which every transform, encoder and store works."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import NoneType
from typing import Any, Literal, NamedTuple

import numpy as np

from skelaug.array_or_tensor import joined, taken
from skelaug.arrays import Array, counts_from_offsets, even_offsets, lengths_of, offsets_from_counts, ranges
from skelaug.backend import HOST, backend_of
from skelaug.backend.host import Backend
from skelaug.geometry.format import Format
from skelaug.kernels import MISSING
from skelaug.kernels.inspect import count_live_frames
from skelaug.kernels.roots import find_roots


class Channel(NamedTuple):
    kind: str
    values: Array  # One row per point.


@dataclass(slots=True)
class Track:
    """The skeletons, or the clouds, of one or more clips, end to end, in the caller's own axes and unit.

    Tracks share arrays freely, so code replaces an array and never writes to one that it did not make. On a device,
    the points, the anchors and the backend's `WITH_POINTS` channels are tensors, and all else is still on the host.
    """

    format: Format
    points: Array  # (points, 2 or 3)
    frames: Array  # Offsets into the points.
    clips: Array  # Offsets into the frames.
    state: Array | None  # MISSING and HIDDEN bits; None if there are none.
    times: Array | None  # One per frame; NaN throughout a clip that has none.
    anchors: Array | None  # Per clip: centre x, y, z, size, canvas, reach. None until measured.
    tones: Array | None  # Per clip: the brightness and contrast that wait for rendering.
    channels: dict[str, Channel]
    rooted: Array | Literal[False] | None = None  # See `rooted_clips`. False for none of them; None until measured.
    backend: Backend = HOST  # The one for its points.

    def __len__(self) -> int:
        return len(self.clips) - 1

    def copy(self) -> Track:
        """Another track over the same arrays."""
        return Track(
            self.format, self.points, self.frames, self.clips, self.state, self.times, self.anchors, self.tones,
            self.channels, self.rooted, self.backend,
        )  # fmt: skip

    @property
    def needs_gradient(self) -> bool:
        arrays = (self.points, self.anchors, *(values for _, values in self.channels.values()))
        return any(each is not None and backend_of(each).needs_gradient(each) for each in arrays)

    @property
    def spans(self) -> Array:
        """Offsets of clips into the points."""
        if len(self.clips) == 2:
            return even_offsets(1, len(self.points))
        spans: Array = self.frames[self.clips]
        return spans

    @property
    def lengths(self) -> Array:
        return lengths_of(self.clips)

    @property
    def live(self) -> Array:
        """Each clip's length without trailing padding."""
        if self.state is None and self.format.width:  # A cloud's frames may have no points at all.
            return lengths_of(self.clips)
        count_live_frames(self.state, self.frames, self.clips, live := np.empty(len(self.clips) - 1, np.int64))
        return live

    @property
    def valid(self) -> Array:
        return np.ones(len(self.points), bool) if self.state is None else self.state & MISSING == 0

    @property
    def visible(self) -> Array:
        return np.ones(len(self.points), bool) if self.state is None else self.state == 0

    def new_state(self) -> Array:
        """A copy of the state to write to."""
        return np.zeros(len(self.points), np.uint8) if self.state is None else self.state.copy()

    def per_frame(self, values: Array) -> Array:
        """Per-clip values, repeated for each frame."""
        return values.repeat(self.lengths, axis=0)

    def per_point(self, values: Array) -> Array:
        """Per-clip values, repeated for each point."""
        return values.repeat(counts_from_offsets(self.spans), axis=0)

    def camera_points(self) -> Array:
        """(points, 3) in the camera frame; possibly the track's own array."""
        return self.backend.camera_points(self)

    def rooted_clips(self, flat: Array | None = None) -> Array | Literal[False]:
        """Which clips have a joint that is at the origin wherever it was measured; False if none has.

        Like the anchor, this is measured once. `flat` may stand in for the points.
        """
        if self.rooted is None:
            found, format = np.zeros(len(self.clips) - 1, bool), self.format
            flat = self.points.ravel() if flat is None and format.width else flat
            count = format.width and find_roots(flat, self.state, self.clips, format.width, format.columns, found)  # type: ignore[arg-type]
            self.rooted = found if count else False
        return self.rooted

    def _rooted_among(self, clips: Array | slice) -> Array | Literal[False] | None:
        return self.rooted if self.rooted is None or self.rooted is False else self.rooted[clips]

    def rearrange(self, pick: Callable[[Array], Array], points: Array | None = None) -> None:
        """Send everything that is stored per point through `pick`; ready-made `points` are taken as they are."""
        self.points = pick(self.points) if points is None else points
        self.state = None if self.state is None else pick(self.state)
        if self.channels:
            self.channels = {name: Channel(kind, pick(values)) for name, (kind, values) in self.channels.items()}

    def keep_frames(self, chosen: Array, clips: Array, points: Array | None = None) -> None:
        """Become the chosen frames, grouped by the offsets `clips`."""
        if width := self.format.width:
            frames, shape = even_offsets(len(chosen), width), (len(self.frames) - 1, width)
            self.rearrange(lambda values: _of_frames(values, shape, chosen), points)
        else:
            starts = self.frames.take(chosen)
            frames = offsets_from_counts(self.frames[1:].take(chosen) - starts)
            self.rearrange(lambda values: take_runs(values, starts, frames), points)
        self.frames, self.clips = frames, clips
        self.times = None if self.times is None else self.times[chosen]

    def keep_joints(self, joints: Array) -> None:
        """Become these joints of each person, with no layout and no anchor."""
        count = self.format.joints

        def pick(values: Any) -> Any:
            return taken(values.reshape(-1, count, *values.shape[1:]), joints, 1).reshape(-1, *values.shape[1:])

        self.rearrange(pick)
        self.format, self.anchors, self.rooted = self.format.of_part(self.format.people, len(joints)), None, False
        self.frames = even_offsets(len(self.frames) - 1, self.format.width)

    def take(self, clips: Array) -> Track:
        """The chosen clips, in arrays of their own."""
        track, first = self.copy(), self.clips[clips]
        lengths, starts = self.clips[clips + 1] - first, self.frames[first]
        spans, frames = offsets_from_counts(self.frames[first + lengths] - starts), ranges(first, lengths)
        track.rearrange(lambda values: take_runs(values, starts, spans))
        track.frames = offsets_from_counts(self.frames[frames + 1] - self.frames[frames])
        track.clips = offsets_from_counts(lengths)
        track.times = None if self.times is None else self.times[frames]
        track.anchors = None if self.anchors is None else self.anchors[clips]
        track.tones = None if self.tones is None else self.tones[clips]
        track.rooted = self._rooted_among(clips)
        return track

    def clip(self, index: int) -> Track:
        """One clip, over views of the same arrays."""
        if len(self.clips) == 2:
            return self.copy()
        first, last, row = self.clips.item(index), self.clips.item(index + 1), slice(index, index + 1)
        own, width = slice(self.frames.item(first), self.frames.item(last)), self.format.width
        return Track(
            self.format,
            self.points[own],
            even_offsets(last - first, width) if width else self.frames[first : last + 1] - own.start,
            even_offsets(1, last - first),
            None if self.state is None else self.state[own],
            None if self.times is None else self.times[first:last],
            None if self.anchors is None else self.anchors[row],
            None if self.tones is None else self.tones[row],
            self.channels and {name: Channel(kind, values[own]) for name, (kind, values) in self.channels.items()},
            self._rooted_among(row),
            self.backend,
        )

    def result(self, index: int) -> Track:
        """As `clip`, for a track that is done with, which a lone clip can therefore keep."""
        return self if len(self.clips) == 2 else self.clip(index)

    def signature(self) -> tuple[object, ...]:
        """Equal for tracks that can be joined."""
        if not self.channels:
            return self.format, self.points.device
        kinds = (
            (name, kind, getattr(values.dtype, "name", values.dtype), values.shape[1:])
            for name, (kind, values) in self.channels.items()
        )
        return self.format, self.points.device, *sorted(kinds)


def _of_frames(values: Array, shape: tuple[int, int], chosen: Array) -> Array:
    """The rows of the chosen frames, of which there are `shape[0]` with `shape[1]` rows each."""
    row = values.shape[1:]
    picked: Array = backend_of(values).taken(values.reshape(shape + row), chosen)
    return picked.reshape((len(chosen) * shape[1], *row))


def take_runs(values: Array, starts: Array, offsets: Array) -> Array:
    """Runs of rows, from `starts` in `values` to `offsets` in the result."""
    return backend_of(values).take_runs(values, starts, offsets)


def join_tracks(tracks: Sequence[Track]) -> Track:
    """Tracks of one signature, end to end. Anchors are kept if all have them."""
    first = tracks[0]
    if len(tracks) == 1:
        return first.copy()

    def optional(name: str, blank: Callable[[Track], Array]) -> Array | None:
        arrays = [getattr(track, name) for track in tracks]
        if set(map(type, arrays)) == {NoneType}:
            return None
        return np.concatenate([blank(t) if array is None else array for t, array in zip(tracks, arrays, strict=True)])

    points = joined([track.points for track in tracks])
    width, anchors = first.format.width, [track.anchors for track in tracks if track.anchors is not None]
    return Track(
        first.format,
        points,
        even_offsets(len(points) // width, width) if width else _join_offsets([track.frames for track in tracks]),
        _join_offsets([track.clips for track in tracks]),
        optional("state", Track.new_state),
        optional("times", lambda track: np.full(len(track.frames) - 1, np.nan)),
        joined(anchors) if len(anchors) == len(tracks) else None,
        optional("tones", lambda track: np.ones((len(track), 2))),
        {
            name: Channel(kind, joined([track.channels[name].values for track in tracks]))
            for name, (kind, _) in first.channels.items()
        },
        _join_rooted(tracks),
        first.backend,
    )


def _join_rooted(tracks: Sequence[Track]) -> Array | Literal[False] | None:
    first = tracks[0].rooted
    if (first is None or first is False) and all(track.rooted is first for track in tracks):
        return first
    return np.concatenate([np.broadcast_to(track.rooted_clips(), len(track)) for track in tracks])


def _join_offsets(parts: Sequence[Array]) -> Array:
    steps = counts_from_offsets(np.concatenate(parts))
    inside = np.ones(len(steps), bool)
    inside[offsets_from_counts(list(map(len, parts)))[1:-1] - 1] = False
    return offsets_from_counts(steps[inside])
