"""`sa.windows`: long recordings, cut into clips that keep their recording's id."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, overload

import numpy as np

from skelaug.array_or_tensor import as_coordinates, is_tensor, like, on_the_host
from skelaug.arrays import Array, offsets_from_counts, ranges
from skelaug.backend import backend_of
from skelaug.data.dataset import RESIDENT_BYTES, Dataset, Source, check_ids
from skelaug.data.open import as_dataset
from skelaug.data.report import digests
from skelaug.engine.timelines import timelines
from skelaug.errors import InputError, blame, whole_number
from skelaug.geometry.anchor import adopt_anchors, anchors_of
from skelaug.geometry.array_form import order_of
from skelaug.geometry.clips import Clip, Cloud
from skelaug.geometry.gaps import measured_frames
from skelaug.geometry.sample import MAX_CLASSES, NO_LABEL, Batch, Classes, Sample
from skelaug.geometry.track import Track, join_tracks

Recordings = Dataset | str | PathLike[str] | Sequence[Sample]


@overload
def windows[OneClip: Sample | Clip](
    recording: OneClip, length: int, stride: int | None = None, *, tail: bool = False
) -> list[OneClip]: ...
@overload
def windows(recording: Recordings, length: int, stride: int | None = None, *, tail: bool = False) -> Dataset: ...
@overload
def windows(
    recording: Array, length: int, stride: int | None = None, *, tail: bool = False, dims: str | None = None
) -> Array: ...
@overload
def windows(
    recording: Any, length: int, stride: int | None = None, *, frame_labels: Any = None, tail: bool = False,
    dims: str | None = None,
) -> Any: ...  # fmt: skip
def windows(
    recording: Any, length: int, stride: int | None = None, *, frame_labels: Any = None, tail: bool = False,
    dims: str | None = None,
) -> Any:  # fmt: skip
    """Cut long recordings into clips of one length. A recording that is shorter gives one window, which is all of it.

    A Sample's windows have its id, subject and split, so no split parts them; `start` is each one's first frame, and
    gives it draws of its own. Windows in which nothing was measured are left out, except from a bare array.

    Args:
        recording: an array or tensor, which gives a stack of windows; a Skeleton, Cloud or Sample, which gives a list
            of its kind; or a Dataset, its path or a list of Samples, which gives a Dataset.
        length: the frames in a window.
        stride: the frames from one window's start to the next. The default is `length`.
        frame_labels: (T,) labels or (T, classes) weights, and for a data set a list with those of each recording. The
            result is then a pair: the windows and their frames' labels. A Sample's windows get the label that most
            of their frames have.
        tail: whether frames that are left over at the end get one more window, which ends with the recording.
        dims: the axes of a bare array, if time is not the first.

    Example:
        >>> import numpy as np
        >>> import skelaug as sa
        >>> joints = np.random.default_rng(0).normal(size=(60, 21, 3))
        >>> sa.windows(joints, length=30, stride=10).shape
        (4, 30, 21, 3)
        >>> clips, _ = sa.windows(sa.Sample(skeleton=joints, id="talk"), 30, frame_labels=[0] * 20 + [1] * 40)
        >>> [(clip.id, clip.start, clip.label) for clip in clips]
        [('talk', 0, 0), ('talk', 30, 1)]
    """
    length = whole_number("length", length, 1)
    grid = _Grid(length, length if stride is None else whole_number("stride", stride, 1), bool(tail))
    is_list = isinstance(recording, list | tuple) and any(isinstance(each, Sample | Clip) for each in recording)
    if not (is_list or isinstance(recording, Dataset | str | PathLike | Sample | Clip)):
        cut, labels = _of_array(recording, grid, frame_labels, dims)
    elif dims is not None:
        raise InputError("dims= describes bare arrays; give it to sa.Skeleton or sa.open instead")
    elif isinstance(recording, Sample | Clip):
        cut, labels = _of_clip(recording, grid, frame_labels)
    else:
        named = [_with_id(each) if isinstance(each, Sample) else each for each in recording] if is_list else recording
        cut, labels = _of_dataset(as_dataset(named), grid, frame_labels, labelled=True)
    return cut if frame_labels is None else (cut, labels)


@dataclass(frozen=True)
class _Grid:
    length: int
    stride: int
    tail: bool

    def frames(self, count: int) -> Array:
        """(windows, length): the frames of each window of a recording."""
        last = max(count - self.length, 0)
        starts = np.arange(0, last + 1, self.stride)
        starts = np.append(starts, last) if self.tail and starts[-1] < last else starts
        return starts[:, None] + np.arange(min(self.length, count))


def _of_array(recording: Any, grid: _Grid, frame_labels: Any, dims: str | None) -> tuple[Any, Any]:
    if dims is None and isinstance(recording, list | tuple) and any(map(_is_more_than_a_frame, recording[:1])):
        raise InputError(
            "recording: this looks like a list of recordings; cut each by itself, or pass a list of sa.Sample. If it "
            "lists the frames of one, give dims="
        )
    array, order = as_coordinates("recording", recording), order_of(dims or "TJC").dims
    if dims is not None and ("T" not in order or len(order) != array.ndim):
        raise InputError(f"dims: expected a T, and a letter for each axis of shape {tuple(array.shape)}, got {dims!r}")
    if not array.ndim or not array.shape[axis := order.index("T")]:
        raise InputError(f"recording: expected an array with frames, got shape {tuple(array.shape)}")
    frames, backend = grid.frames(array.shape[axis]), backend_of(array)
    cut = backend.taken(array, frames.ravel(), axis).reshape(
        *array.shape[:axis], *frames.shape, *array.shape[axis + 1 :]
    )
    cut = backend.contiguous(backend.permuted(cut, (axis, *range(axis), *range(axis + 1, cut.ndim))))
    if frame_labels is None:
        return like(recording, cut), None
    return like(recording, cut), _as_given(frame_labels, _checked_labels(frame_labels, array.shape[axis])[frames])


def _is_more_than_a_frame(item: Any) -> bool:
    """A frame is a flat row, or joints with at most three coordinates and a score."""
    shape: tuple[int, ...] = getattr(item, "shape", ())
    return len(shape) > 2 or (len(shape) == 2 and shape[1] > 4)


def _of_clip(clip: Sample | Clip, grid: _Grid, frame_labels: Any) -> tuple[list[Any], Any]:
    if isinstance(clip, Sample):
        sample = _with_id(clip)
    else:
        sample = Sample(cloud=clip) if isinstance(clip, Cloud) else Sample(skeleton=clip)  # type: ignore[arg-type]
    given = None if frame_labels is None else [frame_labels]
    data, labels = _of_dataset(as_dataset([sample]), grid, given, labelled=isinstance(clip, Sample))
    batch = data.batch(np.arange(len(data)))
    cut = [sample.with_results(batch, row) for row in range(len(data))]
    if isinstance(clip, Sample):
        pairs = zip(cut, data.starts.tolist(), strict=True)
        return [replace(each, start=start) for each, start in pairs], _as_given(frame_labels, labels)
    return [each.skeleton or each.cloud for each in cut], _as_given(frame_labels, labels)


def _with_id(sample: Sample) -> Sample:
    """Windows with no id would each get their own in a data set, so the recording is named after its coordinates."""
    if sample.id is not None:
        return sample
    return replace(sample, id=f"recording-{digests(sample.packed().leader)[0]:x}")


def _of_dataset(data: Dataset, grid: _Grid, frame_labels: Any, labelled: bool) -> tuple[Dataset, Any]:
    """With `labelled`, the frames' labels also decide each window's."""
    if frame_labels is not None and (not hasattr(frame_labels, "__len__") or len(frame_labels) != len(data)):
        raise InputError(f"frame_labels: expected a list with the labels of each of the {len(data)} recordings")
    places, labels = [], []
    for block, batch in data.blocks(np.arange(len(data)), clouds=False):
        for index, row in enumerate(block.tolist()):
            track = batch.leader.clip(index)
            frames = grid.frames(track.live.item())
            frames = frames[measured_frames(track)[frames].any(axis=1)]
            places += [(row, own[0], len(own)) for own in frames]
            if frame_labels is not None:
                with blame(f"recording {data.ids[row]!r}"):
                    labels += list(_checked_labels(frame_labels[row], track.lengths.item())[frames])
    if not places:
        raise InputError("no window holds a measured point; use a smaller stride, or tail=True")
    rows, firsts, counts = np.array(places, np.int64).T
    cut = data.subset(rows)
    origin = data.origin and data.origin._replace(settings=f"{data.origin.settings} {grid}")
    source = WindowSource(data, rows, firsts, counts)
    cut = replace(cut, source=source, starts=np.maximum(cut.starts, 0) + firsts, origin=origin)
    check_ids(cut.ids, cut.variants, cut.splits, cut.starts)
    if frame_labels is None:
        return cut, None
    return _relabelled(cut, labels) if labelled else cut, np.stack(labels) if len(set(counts)) == 1 else labels


def _checked_labels(frame_labels: Any, frames: int) -> Array:
    with blame("frame_labels: expected a label or a row of weights for each frame", ValueError):
        labels = np.asarray(on_the_host(frame_labels))
    if labels.ndim not in (1, 2) or len(labels) != frames:
        raise InputError(f"frame_labels: expected one for each of the {frames} frames, got shape {labels.shape}")
    return labels


def _as_given(frame_labels: Any, labels: Array) -> Any:
    return like(frame_labels, labels) if is_tensor(frame_labels) else labels


def _relabelled(data: Dataset, frame_labels: list[Array]) -> Dataset:
    """Each window with the label that most of its frames have."""
    labels, limit = np.empty(len(data), np.int64), len(data.classes or range(MAX_CLASSES))
    for row, own in enumerate(frame_labels):
        if own.dtype.kind not in ("iu" if own.ndim == 1 else "biuf"):
            raise InputError(f"frame_labels: expected class numbers or rows of class weights, got {own.dtype} values")
        values, votes = np.unique(own, return_counts=True) if own.ndim == 1 else (range(own.shape[1]), own.sum(axis=0))
        if not NO_LABEL <= values[0] <= values[-1] < limit:
            raise InputError(
                f"frame_labels: expected labels from 0 to {limit - 1:,}, or -1 for none; a further class, such as one "
                "for pauses, must be among the recordings' classes"
            )
        labels[row] = values[votes.argmax()]
    numbered = Classes(tuple(map(str, range(labels.max() + 1)))) if labels.max() >= 0 else None
    return replace(data, labels=labels, classes=data.classes or numbered)


@dataclass
class WindowSource(Source):
    """Runs of frames of another data set's clips. Those last read are kept, as their other windows will follow."""

    recordings: Dataset
    rows: Array
    firsts: Array
    counts: Array
    _kept: dict[tuple[int, bool], Batch] = field(default_factory=dict)
    _kept_bytes: int = 0

    def read(self, rows: Array, clouds: bool) -> Batch:
        runs = np.split(rows, 1 + np.flatnonzero(np.diff(self.rows[rows])))
        parts = [
            _cut(self._recording(self.rows.item(run[0]), clouds), self.firsts[run], self.counts[run]) for run in runs
        ]
        tracks = [join_tracks(alike) for alike in zip(*parts, strict=True)]
        anchors = anchors_of(tracks[0])
        for cloud in tracks[1:]:
            adopt_anchors(cloud, anchors)
        return Batch(*tracks) if tracks[0].format.role == "skeleton" else Batch(None, *tracks)  # type: ignore[arg-type]

    def _recording(self, row: int, clouds: bool) -> Batch:
        if (batch := self._kept.get((row, clouds))) is None:
            if self._kept_bytes > RESIDENT_BYTES:
                self._kept, self._kept_bytes = {}, 0
            self._kept[row, clouds] = batch = self.recordings.batch(np.array([row]), clouds)
            self._kept_bytes += sum(track.points.nbytes for track in batch.tracks)
        return batch

    def close(self) -> None:
        self._kept, self._kept_bytes = {}, 0
        self.recordings.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": {}, "_kept_bytes": 0}


def _cut(recording: Batch, firsts: Array, counts: Array) -> list[Track]:
    """Each track's windows. A cloud with a frame rate of its own gives the frames nearest to the skeleton's."""
    leader, *others = recording.tracks
    tracks = [_runs_of(leader, firsts, counts)]
    for cloud in others:
        if cloud.lengths != leader.lengths:
            joints, points = timelines(recording)
            phases = points.phases[: points.live.item()]
            ends = np.searchsorted((phases[1:] + phases[:-1]) / 2, joints.phases[[firsts, firsts + counts - 1]])
            firsts, counts = ends[0], ends[1] - ends[0] + 1
        tracks.append(_runs_of(cloud, firsts, counts))
    return tracks


def _runs_of(recording: Track, firsts: Array, counts: Array) -> Track:
    """Each run as a clip of its own, whose anchor is still to be measured."""
    track, rooted = recording.copy(), recording.rooted_clips()
    track.keep_frames(ranges(firsts, counts), offsets_from_counts(counts))
    track.anchors, track.rooted = None, False if rooted is False else rooted.repeat(len(firsts))
    track.tones = None if track.tones is None else track.tones.repeat(len(firsts), axis=0)
    return track
