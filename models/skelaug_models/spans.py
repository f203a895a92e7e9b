"""Finding the gestures in an untrimmed recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

import skelaug as sa
from skelaug.errors import InputError, whole_number
from skelaug.geometry.gaps import measured_frames
from skelaug.geometry.track import Track
from skelaug_models.new_clips import ClipOptions
from skelaug_models.prediction import read_for
from skelaug_models.trained_model import TrainedModel

THRESHOLD = 0.5
_BRIEF = 4  # A span, or a gap in one, is too brief to count below this fraction of a window.


@dataclass(frozen=True)
class Span:
    """A stretch of a recording that shows one class, as `predict_spans` returns it.

    Args:
        clip: the recording's id or path, or its place in a list of arrays or files.
        first, last: its frames, counted from 0. Both belong to it.
        times: those frames' times: in seconds with `fps`, else as the recording has them, or None.
        label, name: the class's number and name.
        probability: the class's mean probability over the frames.

    Example:
        >>> from skelaug_models import Span
        >>> print(Span("talk", 30, 59, (1.0, 1.97), 0, "hello", 0.93))
        talk: frames 30 to 59, time 1.00 to 1.97: hello (93.0%)
    """

    clip: str
    first: int
    last: int
    times: tuple[float, float] | None
    label: int
    name: str
    probability: float

    def __str__(self) -> str:
        when = f", time {self.times[0]:.2f} to {self.times[1]:.2f}" if self.times else ""
        return f"{self.clip}: frames {self.first} to {self.last}{when}: {self.name} ({self.probability:.1%})"


def predict_spans(
    models: TrainedModel | Sequence[TrainedModel],
    recordings: Any,
    window: int,
    stride: int | None = None,
    *,
    threshold: float = THRESHOLD,
    fps: float | None = None,
    split: str | None = None,
    draws: int = 0,
    policy: Any = None,
    seed: int = 0,
    **options: Unpack[ClipOptions],
) -> list[Span]:
    """The gestures in untrimmed recordings, in order. Windows and frames with nobody in them are passed over.

    Each frame gets the mean probabilities of the windows that hold it, and a window counts most at its middle. A span
    is a run of frames with one likeliest class that lasts a quarter of a window or more.

    Args:
        models: one model, or several to average.
        recordings: one or several, in any form that `TrainedModel.predict` takes.
        window: the frames that are classified together; about as many as a training clip has.
        stride: the frames from one window to the next, at most `window`. The default is a quarter of it.
        threshold: frames whose likeliest class has less than this probability belong to no span.
        fps: the frames in a second, to give the spans' times.
        split: take only this split of a data set.
        draws, policy, seed: average over each window and variants of it, as in `predict`.
        **options: as for `TrainedModel.predict`.

    Example:
        >>> import numpy as np
        >>> from skelaug.synthetic import gestures
        >>> from skelaug_models import Runtime, Settings, load_model, predict_spans, train
        >>> data = gestures(subjects=2)
        >>> _ = train(data, Settings(epochs=1), out="run", runtime=Runtime(progress=False))
        >>> recording = np.concatenate([np.full((40, 22, 3), np.nan), data[0].skeleton.points[:20]])
        >>> spans = predict_spans(load_model("run"), recording, window=20, stride=20, threshold=0, fps=20)
        >>> [(span.first, span.last, span.times) for span in spans]
        [(40, 59, (2.0, 2.95))]
    """
    models = [models] if isinstance(models, TrainedModel) else models
    window = whole_number("window", window, 1)
    stride = max(1, window // 4) if stride is None else whole_number("stride", stride, 1, window)
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise InputError(f"threshold: expected a probability from 0 to 1, got {threshold!r}")
    if fps is not None and not (isinstance(fps, Real) and 0 < fps < np.inf):
        raise InputError(f"fps: expected a number above 0, got {fps!r}")
    data, spans = read_for(models, recordings, split, options), []
    if data.has_windows:
        raise InputError(f"{data.name} is cut into spans or windows already; give the recordings' own files")
    for model in models:
        rows = model.rows_of(data, split)
    for row in rows[data.variants[rows] == 0].tolist():
        track = data.batch(np.array([row]), clouds=False).leader
        if not (present := measured_frames(track)).any():
            continue
        windows = sa.windows(data.subset(np.array([row])), window, stride, tail=True)
        each = [
            model.probabilities(windows, windows.indices(None), draws, policy, seed, each=False) for model in models
        ]
        by_frame = frame_probabilities(np.mean(each, axis=0), windows.starts, window, present)
        for first, last, label, probability in runs(by_frame, present, threshold, min(window, len(present)) / _BRIEF):
            times = _times(track, first, last, fps)
            spans.append(Span(data.ids[row], first, last, times, label, models[0].classes[label], probability))
    return spans


def frame_probabilities(
    of_windows: NDArray[Any], starts: NDArray[np.int64], window: int, present: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """(frames, classes). A window's weight rises evenly to its middle, and with the share of it that shows somebody."""
    totals = np.zeros((len(present), of_windows.shape[1]))
    ramp = np.minimum(np.arange(1, window + 1), np.arange(window, 0, -1))
    for start, probabilities in zip(starts.tolist(), of_windows, strict=True):
        seen = present[start : start + window]
        totals[start : start + window] += np.outer(ramp[: len(seen)] * seen.mean(), probabilities)
    totals /= np.maximum(totals.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return totals


def runs(
    probabilities: NDArray[np.float64], present: NDArray[np.bool_], threshold: float, brief: float
) -> Iterator[tuple[int, int, int, float]]:
    """First and last frame, label and mean probability. Gaps of under `brief` frames are bridged, such runs dropped."""
    frames = np.flatnonzero(present & (probabilities.max(axis=1) >= threshold))
    labels = probabilities.argmax(axis=1)
    breaks = (np.diff(labels[frames]) != 0) | (np.diff(frames) - 1 >= brief)
    for run in np.split(frames, np.flatnonzero(breaks) + 1):
        if len(run) >= brief:
            yield int(run[0]), int(run[-1]), int(labels[run[0]]), float(probabilities[run, labels[run[0]]].mean())


def _times(track: Track, first: int, last: int, fps: float | None) -> tuple[float, float] | None:
    if fps is not None:
        return first / fps, last / fps
    return None if track.times is None else (float(track.times[first]), float(track.times[last]))
