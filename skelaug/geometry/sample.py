"""Labelled clips: one as a Sample, many as a Batch."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.backend import on_one_device
from skelaug.display import Displayed
from skelaug.errors import InputError, whole_number
from skelaug.geometry.anchor import adopt_anchors, anchors_of
from skelaug.geometry.clips import Cloud, Skeleton
from skelaug.geometry.format import check_same_space
from skelaug.geometry.track import Track, join_tracks

NO_LABEL = -1
MAX_CLASSES = 1_000_000


@dataclass(frozen=True)
class Classes:
    """A data set's class names, and what each label becomes when its clip is mirrored or reversed.

    A table lists pairs of labels (or names) that exchange; the rest stay. `()` or "keep" says that all stay, and None
    that nobody knows, in which case labelled clips refuse the step.

    Args:
        names: the name of each label, from 0.
        mirror: the table for Mirror.
        reverse: the table for Reverse.

    Example:
        >>> import skelaug as sa
        >>> sa.Classes(["tap", "swipe left", "swipe right"], mirror=[("swipe left", "swipe right")]).mirror
        ((1, 2),)
    """

    names: tuple[str, ...]
    mirror: tuple[tuple[int, int], ...] | None = None
    reverse: tuple[tuple[int, int], ...] | None = None

    def __post_init__(self) -> None:
        self.__dict__["names"] = names = tuple(str(name) for name in self.names)
        for table in ("mirror", "reverse"):
            if getattr(self, table) is not None:
                self.__dict__[table] = label_pairs(f"Classes {table}", getattr(self, table), names)

    def __len__(self) -> int:
        return len(self.names)


def label_pairs(argument: str, table: Any, names: Sequence[str] = ()) -> tuple[tuple[int, int], ...]:
    """Sorted pairs of labels that exchange, from pairs or a dict of labels or class names; none for "keep"."""
    if isinstance(table, str) and table == "keep":
        return ()
    last = len(names) - 1 if names else MAX_CLASSES - 1
    try:
        entries = [(first, second) for first, second in (table.items() if isinstance(table, Mapping) else table)]
    except (TypeError, ValueError) as error:
        raise InputError(f"{argument}: expected pairs of labels, such as [(6, 7)], got {table!r}") from error
    pairs = set()
    for entry in entries:
        labels = [whole_number(argument, names.index(part) if part in names else part, 0, last) for part in entry]
        if labels[0] != labels[1]:
            pairs.add((min(labels), max(labels)))
    if len({label for pair in pairs for label in pair}) < 2 * len(pairs):
        raise InputError(f"{argument}: a label can exchange with one other only, got {table!r}")
    return tuple(sorted(pairs))


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(Displayed):
    """One recording: a skeleton, a cloud or both, which then share the skeleton's anchor.

    Args:
        skeleton: a Skeleton, or bare joints (T, J, 2 or 3).
        cloud: a Cloud.
        label: a 0-based integer, or class weights after MixUp and CutMix.
        id: the recording's name. Its variants and windows keep it, and so stay in one split.
        variant: the number of a variant; 0 is the original.
        start: for one of `sa.windows` or a span of an index, the frame of the recording at which it begins.
        split: "train", "val", "test" or another name. A sample with none counts as training data.
        subject: who performed it.
        classes: the labels' names, and those that exchange.

    Example:
        >>> import numpy as np
        >>> import skelaug as sa
        >>> sample = sa.Sample(skeleton=np.random.default_rng(0).normal(size=(30, 21, 3)), label=2, id="take 7")
        >>> varied = sa.Rotate()(sample, seed=0)
        >>> varied.id, varied.label, len(varied.skeleton)
        ('take 7', 2, 30)
    """

    skeleton: Skeleton | None = None
    cloud: Cloud | None = None
    label: Any = None
    id: str | int | None = None
    variant: int = 0
    start: int | None = None
    split: str | None = None
    subject: str | int | None = None
    classes: Classes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        values = self.__dict__
        if self.skeleton is None and self.cloud is None:
            raise InputError("a Sample needs a skeleton, a cloud or both")
        if self.skeleton is not None and not isinstance(self.skeleton, Skeleton):
            values["skeleton"] = Skeleton(values["skeleton"])
        if self.cloud is not None and not isinstance(self.cloud, Cloud):
            raise InputError(f"Sample cloud: expected sa.Cloud(points, ...), got {type(self.cloud).__name__}")
        if self.skeleton is not None and self.cloud is not None:
            skeleton, cloud = on_one_device([self.skeleton.held, self.cloud.held.copy()])
            check_same_space(skeleton.format, cloud.format)
            if skeleton is not self.skeleton.held:
                values["skeleton"] = self.skeleton.with_track(skeleton)
            values["cloud"] = self.cloud.with_track(cloud)
            adopt_anchors(cloud, anchors_of(self.skeleton.source))
        if self.label is not None and (type(self.label) is int or np.ndim(self.label) == 0):
            label = self.label.item() if hasattr(self.label, "item") else self.label
            values["label"] = whole_number("Sample label", label, 0, len(self.classes or range(MAX_CLASSES)) - 1)
        values["variant"] = whole_number("Sample variant", self.variant)
        if self.start is not None:
            values["start"] = whole_number("Sample start", self.start)
        for name in ("id", "subject"):
            if values[name] is not None:
                values[name] = operator.index(values[name]) if hasattr(values[name], "__index__") else str(values[name])
        if self.split is not None:
            values["split"] = str(self.split).strip().lower() or None

    def with_results(self, batch: Batch, index: int) -> Sample:
        """The sample as clip `index` of a batch has it. A policy leaves the parts in step, so they are not checked."""
        sample = object.__new__(type(self))
        sample.__dict__.update(self.__dict__)
        # A sample with no skeleton gets none, even if its cloud followed another input's.
        if self.skeleton is not None and batch.skeleton is not None:
            sample.__dict__["skeleton"] = self.skeleton.with_track(batch.skeleton.result(index))
        if self.cloud is not None and batch.cloud is not None:
            sample.__dict__["cloud"] = self.cloud.with_track(batch.cloud.result(index))
        label = batch.label(index)
        unchanged = label is self.label or (type(label) is type(self.label) is int and label == self.label)
        return sample if unchanged else replace(sample, label=label)

    def packed(self, on_host: bool = True) -> Batch:
        """A batch of one, over the sample's own tracks."""
        skeleton = None if self.skeleton is None else self.skeleton.track if on_host else self.skeleton.source
        cloud = None if self.cloud is None else self.cloud.track if on_host else self.cloud.source
        return Batch(skeleton, cloud, np.array([NO_LABEL if self.label is None else self.label]), self.classes)


@dataclass(slots=True)
class Batch:
    """Packed clips. `labels` holds NO_LABEL where there is none, and one row of class weights each once mixed."""

    skeleton: Track | None
    cloud: Track | None = None
    labels: Array | None = None
    classes: Classes | None = None
    frame_labels: Array | None = None  # One, or one row, for each of the leader's frames.

    def __len__(self) -> int:
        return len(self.leader)

    @property
    def leader(self) -> Track:
        """The track that sets the anchor and the clock."""
        return self.cloud if self.skeleton is None else self.skeleton  # type: ignore[return-value]

    @property
    def tracks(self) -> list[Track]:
        if self.skeleton is None:
            return [self.leader]
        return [self.skeleton] if self.cloud is None else [self.skeleton, self.cloud]

    def copy(self) -> Batch:
        skeleton = None if self.skeleton is None else self.skeleton.copy()
        cloud = None if self.cloud is None else self.cloud.copy()
        return Batch(skeleton, cloud, self.labels, self.classes, self.frame_labels)

    def label(self, index: int) -> Any:
        """One clip's label, as a Sample holds it."""
        if self.labels is None:
            return None
        label = self.labels.item(index) if self.labels.ndim == 1 else self.labels[index]
        return None if type(label) is int and label == NO_LABEL else label

    def parts(self, index: int, lost: float | None = None) -> dict[str, Any]:
        """One clip's skeleton, cloud and label, as arguments of a Sample. Hidden joints show as `lost`."""
        return {
            "skeleton": None if self.skeleton is None else Skeleton.from_track(self.skeleton.clip(index), lost),
            "cloud": None if self.cloud is None else Cloud.from_track(self.cloud.clip(index)),
            "label": self.label(index),
        }


def signature_of(sample: Sample) -> tuple[object, ...]:
    """Equal for samples that can share a batch."""
    skeleton = None if sample.skeleton is None else sample.skeleton.held.signature()
    cloud = None if sample.cloud is None else sample.cloud.held.signature()
    whole = sample.label is None or type(sample.label) is int
    return skeleton, cloud, sample.classes, () if whole else np.shape(sample.label)


def batch_from_samples(samples: Sequence[Sample], clouds: bool = True) -> Batch:
    """Samples of one signature. Without `clouds`, a cloud that has a skeleton is left out."""
    skeletons = [sample.skeleton.track for sample in samples if sample.skeleton is not None]
    points = [sample.cloud.track for sample in samples if sample.cloud is not None and (clouds or not skeletons)]
    leaders = skeletons or points
    # Measuring all at once is quicker, and gives the same last digit unless one has gaps.
    together = all(track.anchors is None and track.state is None for track in leaders)
    for track in () if together else leaders:
        anchors_of(track)
    labels = np.array([NO_LABEL if sample.label is None else sample.label for sample in samples])
    skeleton, cloud = (join_tracks(tracks) if tracks else None for tracks in (skeletons, points))
    batch = Batch(skeleton, cloud, labels, samples[0].classes)
    if together:
        for track, anchor in zip(leaders, anchors_of(batch.leader)[:, None], strict=True):
            track.anchors = anchor  # For later calls too.
    return batch
