"""Training clips in outline, from which Splice and Blend take bones."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skelaug.arrays import Array, offsets_from_counts
from skelaug.engine.bone_stage import movable_bones, whole_joints
from skelaug.engine.timelines import timelines
from skelaug.errors import InputError, blame
from skelaug.geometry.format import Format
from skelaug.geometry.sample import NO_LABEL, Batch, Sample
from skelaug.geometry.track import Track
from skelaug.kernels.recombination import outlines

SLOTS = 32
SKETCH = slice(2, None, 4)  # Slots enough to recognise a clip by.
MAX_VALUES = 4_000_000  # As text, they fit a policy file.


class Trees(NamedTuple):
    """The bones of all of a frame's people, with a root counted as a bone from the middle of the first root's path."""

    parents: Array
    descent: Array
    bones: Array  # The joints whose bones may change.
    columns: Array  # For each joint, its place among those, or -1.
    is_root: Array  # For each of those.


@lru_cache(maxsize=64)
def trees_of(format: Format) -> Trees:
    layout, starts = format.layout, format.joints * np.arange(format.people)[:, None]
    if layout is None or not layout.bones:
        raise InputError("it needs to know the bones: pass layout=, as in sa.Skeleton(joints, 'shrec22'), or --layout")
    parents, movable = np.where(layout.parents < 0, -1, layout.parents + starts).ravel(), movable_bones(format, None)
    free = (parents < 0) | (movable is None or np.tile(movable.scaled, format.people))
    columns = np.where(free, free.cumsum() - 1, -1)
    return Trees(parents, (layout.descent + starts).ravel(), np.flatnonzero(free), columns, parents[free] < 0)


def parents_of(format: Format) -> tuple[int, ...]:
    """Equal for layouts whose joints hang together alike."""
    return tuple(trees_of(format).parents.tolist())


def outlines_of(skeleton: Track) -> Array:
    """(clips, SLOTS, bones, 3) in the camera frame. A bone that a clip lacks throughout is NaN."""
    trees, (line,) = trees_of(skeleton.format), timelines(Batch(skeleton))
    joints, present = whole_joints(skeleton)
    joints, ends = joints.reshape(len(joints), -1, 3), trees.parents[trees.bones]
    bones = joints.take(trees.bones, axis=1) - joints.take(ends, axis=1) * ~trees.is_root[:, None]
    out = np.empty((len(skeleton), SLOTS, *bones.shape[1:]), np.float32)
    outlines(bones, line.clips, np.maximum(line.live, 1), line.phases, out)
    if present is not None:
        seen = present.reshape(len(joints), -1)[skeleton.clips[:-1]]
        out[np.broadcast_to(~(seen[:, trees.bones] & (seen[:, ends] | trees.is_root))[:, None], out.shape[:3])] = np.nan
    roots = out[:, :, trees.is_root]
    middles = roots.mean(axis=1)
    first_seen = np.isnan(middles[..., 0]).argmin(axis=1)
    out[:, :, trees.is_root] = roots - middles[np.arange(len(out)), first_seen][:, None, None]
    return out


class Donors:
    """Outlines in the order of their labels, each divided by its largest number and rounded to half precision."""

    def __init__(self, values: Array, labels: Array, parents: tuple[int, ...] = ()) -> None:
        self._values, self.labels, self.parents = values, labels, parents  # A policy file need not give the parents.
        self.classes, counts = np.unique(labels, return_counts=True)
        self.offsets = offsets_from_counts(counts)

    @classmethod
    def of(cls, source: Any) -> Donors:
        """From the labelled training originals of a Dataset or of Samples, or from plain data."""
        if isinstance(source, Donors):
            return source
        if isinstance(source, Mapping):
            return cls._from_plain(source)
        if not isinstance(source, Iterable) or isinstance(source, str):
            raise InputError(f"expected a Dataset, as from sa.open, or a list of Samples, got {source!r:.60}")
        labels, skeletons = _from_dataset(source) if hasattr(source, "blocks") else _from_samples(list(source))
        first = next(skeletons)
        values = np.concatenate([outlines_of(each) for each in chain([first], skeletons)])
        sizes = np.nan_to_num(np.abs(values)).max(axis=(1, 2, 3), keepdims=True)
        return cls((values / np.where(sizes > 0, sizes, 1)).astype("<f2"), labels, parents_of(first.format))

    @cached_property
    def outlines(self) -> Array:
        return self._values.astype(np.float32)

    @cached_property
    def sketches(self) -> Array:
        return np.ascontiguousarray(self.outlines[:, SKETCH])

    @cached_property
    def flat(self) -> bool:
        return not np.nan_to_num(self._values[..., 2]).any()

    def _plain(self) -> dict[str, Any]:
        packed = base64.b64encode(self._values.tobytes()).decode()
        return {"labels": self.labels.tolist(), "parents": list(self.parents), "outlines": packed}

    @classmethod
    def _from_plain(cls, plain: Mapping[str, Any]) -> Donors:
        with blame("they are damaged", KeyError, TypeError, ValueError, OverflowError):
            labels = np.array(plain["labels"], np.int64)
            values = np.frombuffer(base64.b64decode(plain["outlines"], validate=True), "<f2")
            if labels.ndim != 1 or (np.diff(labels) < 0).any() or np.isinf(values).any():
                raise InputError("expected labels in order, and finite numbers")
            return cls(values.reshape(len(labels), SLOTS, -1, 3), labels, tuple(map(int, plain.get("parents", ()))))

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(self._values.tobytes() + self.labels.tobytes() + repr(self.parents).encode()).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Donors) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Donors, (self._values, self.labels, self.parents)

    def __repr__(self) -> str:
        return f"<{len(self.labels):,} clips of {len(self.classes):,} classes>"


def _from_dataset(data: Any) -> tuple[Array, Iterator[Track]]:
    rows = data.indices("train")
    rows = rows[data.variants[rows] == 0]
    rows = rows[_chosen(data.labels[rows], data.skeleton_format)]
    return data.labels[rows], (batch.leader for _, batch in data.blocks(rows, clouds=False))


def _from_samples(samples: list[Any]) -> tuple[Array, Iterator[Track]]:
    if not all(isinstance(sample, Sample) and sample.skeleton is not None for sample in samples):
        raise InputError("expected Samples that have a skeleton and a label")
    samples = [sample for sample in samples if sample.split in (None, "train") and not sample.variant]
    labels = np.array([NO_LABEL if sample.label is None else sample.label for sample in samples], np.int64)
    tracks = [sample.skeleton.track for sample in samples]
    if len({parents_of(track.format) for track in tracks}) > 1:
        raise InputError("expected Samples with one layout and one number of people")
    rows = _chosen(labels, tracks[0].format if tracks else None)
    return labels[rows], (tracks[row] for row in rows)


def _chosen(labels: Array, format: Format | None) -> Array:
    """The places of the labelled clips, by label. If they are too many, each class keeps some, evenly spread."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels[labels != NO_LABEL])]
    if format is None or max(map(len, classes), default=0) < 2:
        raise InputError("expected skeletons with labels, and a class that has two clips in the training split")
    room = MAX_VALUES // (3 * SLOTS * len(trees_of(format).bones))
    if room < 2 * len(classes):
        raise InputError(
            f"there is room for two clips each of {room // 2:,} classes, and the data has {len(classes):,}"
        )
    most = len(labels) if len(labels) <= room else room // len(classes)
    return np.concatenate([rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)] for rows in classes])
