"""Recombination: a clip takes on some of the manner of another. Its label stays, and its cloud follows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.engine.bone_stage import shift_joints
from skelaug.engine.draws import Draws
from skelaug.engine.hooks import Drawn, Kind
from skelaug.engine.timelines import timelines
from skelaug.errors import InputError, blame
from skelaug.geometry.format import Format
from skelaug.geometry.sample import NO_LABEL, Batch
from skelaug.kernels.recombination import bone_changes, joint_shifts, nearest_donors
from skelaug.transforms.amounts import Amount, flag, level, setting, signed
from skelaug.transforms.base import Transform
from skelaug.transforms.donors import SKETCH, Donors, outlines_of, parents_of, trees_of
from skelaug.transforms.policy import Policy
from skelaug.transforms.streams import Random


def _read_donors(source: Any) -> Donors | None:
    return None if source is None else Donors.of(source)


@dataclass(frozen=True)
class _Recombination(Transform):
    donors: Any = field(default=None, kw_only=True, metadata={"read": _read_donors})
    _anchor_columns = ()

    def draw(self, random: Random) -> Drawn:
        return {**super().draw(random), "partner": [random(), random(), random()]}

    def _weights(self, format: Format, draws: Draws) -> Array:
        """(clips, joints of all people): how far each bone goes towards the partner's."""
        raise NotImplementedError

    def _partners(self, classes: Array, numbers: Array) -> tuple[Array, Array]:
        """Two donors of each clip's class, as it may itself be the first; and no bases."""
        return self._two_of(classes, numbers), np.full(len(classes), -1)

    def _two_of(self, classes: Array, numbers: Array) -> Array:
        starts, counts = self.donors.offsets[classes], np.diff(self.donors.offsets)[classes]
        first = (numbers[:, 0] * counts).astype(np.int64)
        second = (first + 1 + (numbers[:, 1] * (counts - 1)).astype(np.int64)) % counts
        return np.column_stack([starts + first, starts + second])

    def _check(self, kind: Kind) -> None:
        if kind.skeleton is None:
            raise InputError("it moves bones, so it needs a skeleton: call policy(skeleton, cloud), or drop the step")
        bones = len(trees_of(kind.skeleton).bones)
        if not self.p:
            return
        if self.donors is None:
            raise InputError("it needs training clips to take from: call sa.with_donors(policy, data) first")
        if bones != self.donors.outlines.shape[2]:
            raise InputError(
                f"its donors have {self.donors.outlines.shape[2]} bones and roots, and this clip has {bones}"
            )
        if self.donors.parents not in ((), parents_of(kind.skeleton)):
            raise InputError("its donors have another layout than this clip")
        if kind.flat and not self.donors.flat:
            raise InputError("its donors are 3D, and this clip is 2D")

    def _apply(self, batch: Batch, draws: Draws) -> None:
        if not len(chosen := np.flatnonzero(draws.active)):
            return
        skeleton, trees = batch.leader, trees_of(batch.leader.format)
        own = outlines_of(skeleton.take(chosen))
        classes = self._classes(None if batch.labels is None else batch.labels[chosen], own, trees.is_root)
        partners, bases = self._partners(classes, draws["partner"][chosen])
        bone_changes(own, self.donors.outlines, trees.is_root, partners, bases, changes := np.empty_like(own))
        weights = np.ascontiguousarray(self._weights(skeleton.format, draws)[chosen][:, trees.bones])
        phases, order = timelines(batch)[0].phases, (trees.columns, trees.parents, trees.descent)
        shifts = np.zeros((len(phases), skeleton.format.width, 3), skeleton.points.dtype)
        joint_shifts(changes, weights, chosen, skeleton.clips, phases, *order, shifts)
        shift_joints(batch, shifts)

    def _classes(self, labels: Array | None, own: Array, is_root: Array) -> Array:
        """Each clip's place among the donors' classes. A clip with no label goes by the donor that is most like it."""
        if labels is not None and (labels.ndim != 1 or labels.dtype.kind not in "iu"):
            raise InputError(f"{type(self).__name__}: expected class numbers as labels; put it before MixUp and CutMix")
        labels = np.full(len(own), NO_LABEL) if labels is None else labels.astype(np.int64)
        if len(unknown := np.flatnonzero(labels == NO_LABEL)):
            sketches, nearest = np.ascontiguousarray(own[unknown, SKETCH]), np.empty_like(unknown)
            nearest_donors(sketches, self.donors.sketches, is_root, nearest)
            labels[unknown] = self.donors.labels[nearest]
        if len(lacking := np.setdiff1d(labels, self.donors.classes)):
            raise InputError(f"{type(self).__name__}: none of its donors has the label {lacking[0]}")
        places: Array = np.searchsorted(self.donors.classes, labels)
        return places


@dataclass(frozen=True)
class Splice(_Recombination):
    """Let some limbs move as they do in another training clip of the same class.

    The partner is first aligned to the clip by dynamic time warping, and brought to its size. Put the step first.

    Args:
        rate: the chance of each limb. If it is above 0, at least one limb is taken.
        donors: a Dataset or labelled Samples. Loaders, training and `sa.augment` use their own training clips instead.
        p: the probability that it acts on a clip.

    Example:
        >>> import skelaug as sa
        >>> data = sa.synthetic.gestures(clouds=False)
        >>> sa.Splice(donors=data)(data[0], seed=0).label == data[0].label
        True
    """

    rate: Amount = level(0.5, most=1)

    def _weights(self, format: Format, draws: Draws) -> Array:
        assert format.layout is not None
        limb_of, limbs, rate = format.layout.part_of, len(format.layout.limbs), draws["rate"][:, None]
        numbers = draws.uniform(format.people * limbs)
        taken = (numbers < rate) | ((numbers == numbers.min(axis=1, keepdims=True)) & (rate > 0))
        in_limb = (limb_of >= 0) & (format.layout.parents >= 0)
        return np.asarray(taken.reshape(len(taken), -1, limbs)[..., limb_of] & in_limb, float).reshape(len(taken), -1)


@dataclass(frozen=True)
class Blend(_Recombination):
    """Move a clip's bones and path towards those of another training clip of the same class, or away from them.

    The partner is first aligned to the clip by dynamic time warping, and brought to its size. Put the step first.

    Args:
        share: the part of the way to the partner; below 0, away from it. A lone number m means −m to m.
        borrowed: add that share of the difference between two clips of any one class instead.
        donors: a Dataset or labelled Samples. Loaders, training and `sa.augment` use their own training clips instead.
        p: the probability that it acts on a clip.

    Example:
        >>> import skelaug as sa
        >>> data = sa.synthetic.gestures(clouds=False)
        >>> sa.Blend(0.5, donors=data)(data[0], seed=0).label == data[0].label
        True
    """

    share: Amount = signed(0.5)
    borrowed: bool = setting(False, flag)

    def _weights(self, format: Format, draws: Draws) -> Array:
        return np.broadcast_to(draws["share"][:, None], (len(draws["share"]), format.width))

    def _partners(self, classes: Array, numbers: Array) -> tuple[Array, Array]:
        if not self.borrowed:
            return super()._partners(classes, numbers)
        with_pairs = np.flatnonzero(np.diff(self.donors.offsets) > 1)
        pairs = self._two_of(with_pairs[(numbers[:, 2] * len(with_pairs)).astype(np.int64)], numbers)
        return pairs[:, 1:].repeat(2, axis=1), pairs[:, 0].copy()


def recombines(policy: Policy) -> bool:
    return any(isinstance(step, _Recombination) for step in policy.leaves())


def with_donors(policy: Policy, data: Any) -> Policy:
    """The policy with these donors for all of its Splice and Blend steps.

    Args:
        policy: any policy.
        data: a Dataset or a list of labelled Samples, of which only the originals in the training split are used. None
            takes the donors away, as before you share a policy file.

    Example:
        >>> import skelaug as sa
        >>> sa.with_donors(sa.Splice(), sa.synthetic.gestures(subjects=3, clouds=False))
        Splice(rate=(0.5, 0.5), donors=<28 clips of 14 classes>)
    """
    if not recombines(policy):
        return policy
    with blame("donors of Splice and Blend"):
        return policy._where(_Recombination, donors=_read_donors(data))


def without_recombination(policy: Policy) -> Policy:
    """For held-out clips, to which a partner of their own class would give the label away."""
    return policy._where(_Recombination, donors=None, p=0.0) if recombines(policy) else policy
