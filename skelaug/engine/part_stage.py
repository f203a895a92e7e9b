"""The stage for a step that acts on parts of a skeleton. Each part is cut out and run as a skeleton of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skelaug.array_or_tensor import joined, taken
from skelaug.arrays import Array, even_offsets
from skelaug.engine.displacement import has_directions
from skelaug.engine.draws import Draws, DrawTable
from skelaug.engine.hooks import CENTRE, Kind, Scope, Step
from skelaug.engine.stage import Stage
from skelaug.errors import InputError
from skelaug.geometry.anchor import SIZE, anchors_of
from skelaug.geometry.channels import score_channel
from skelaug.geometry.format import Format
from skelaug.geometry.parts import Part, parts_of
from skelaug.geometry.sample import Batch
from skelaug.geometry.track import Channel, Track

_SIZE_ONLY = np.eye(6)[SIZE]


class PartStage(Stage):
    """A piece stays with the joint that it hangs from: it follows that joint, or takes it along if it is moved."""

    def __init__(self, kind: Kind, index: int, step: Step, scope: Scope, lower: Callable[..., Any]) -> None:
        super().__init__(kind, inverse=False)
        format, self._scope, self._name = kind.skeleton, scope, type(step).__name__
        if format is None:
            raise InputError("only= and a pivot on a joint need a skeleton, and there is none")
        if scope.as_bodies and kind.cloud is not None:
            raise InputError(
                "the cloud cannot follow some joints only; use a bone step such as Reorient or BoneScale with only=, "
                "or pass the skeleton alone"
            )
        self.steps.append((index, step))
        self._parts = parts_of(format, scope.only, scope.as_bodies)
        if isinstance(scope.pivot, int):
            self._parts = [part._replace(pivot=np.array([scope.pivot])) for part in self._parts]
        elif scope.pivot == CENTRE:
            self._parts = [part._replace(pivot=part.joints) for part in self._parts]
        kinds = (Kind(format.of_part(format.people, len(part.joints)), None, part=True) for part in self._parts)
        self._programs = [lower(self.steps, kind=each) for each in kinds]
        self._sources, self._followers = self._attachments(format)

    def _attachments(self, format: Format) -> tuple[Array, list[tuple[int, Array, int]]]:
        """Which column of the parts' shifts each joint takes, 0 being none; and each piece that follows a joint."""
        sources, part_of = np.zeros(format.joints, np.int64), np.full(format.joints, -1)
        for number, part in enumerate(self._parts):
            sources[part.joints], part_of[part.joints] = sources.max() + 1 + np.arange(len(part.joints)), number
        followers = []
        for piece in format.hanging:
            carrier, root, joints = int(piece.hangs_from or 0), piece.root, np.array(piece.joints)
            if self._scope.as_bodies and sources[root] and not sources[carrier]:
                sources[carrier] = sources[root]
            elif part_of[root] < 0 or part_of[root] != part_of[carrier]:
                own = sources[joints]
                if own.any():
                    followers.append((int(sources[root]), own[own > 0], int(sources[carrier])))
                sources[joints[own == 0]] = sources[carrier]
        if sum(bool(root) for root, _, _ in followers) == sources.max():
            raise InputError("only= names nothing but a joint that must stay on the one that it hangs from; name that")
        return sources, followers

    def run(self, batch: Batch, table: DrawTable) -> None:
        skeleton, backend = batch.leader, batch.leader.backend
        if has_directions(skeleton):
            raise InputError(f"{self._name}: normals and vectors cannot follow some joints only; drop those channels")
        moves = [self._shifts(skeleton, number, table) for number in range(len(self._parts))]
        shifts = joined([backend.zeros((len(moves[0]), 1, 3), moves[0]), *moves], 1)
        for root, columns, carrier in self._followers:
            shifts[:, root] = 0
            shifts[:, backend.sent(columns, shifts)] += shifts[:, carrier : carrier + 1]
        backend.displace(skeleton, taken(shifts, self._sources, 1).reshape(-1, 3))
        if batch.cloud is not None and self._scope.only is None:
            index, step = self.steps[0]
            step._apply(Batch(None, batch.cloud), Draws(table, index))

    def _shifts(self, skeleton: Track, number: int, table: DrawTable) -> Any:
        """(frames × people, the part's joints, 3) in the camera frame."""
        part, backend = self._parts[number], skeleton.backend
        track = _cut(skeleton, part.joints)
        before = track.points.reshape(-1, len(part.joints), skeleton.format.dimensions)
        if self._scope.as_bodies:
            before = before - _pivots(skeleton, part, track)
            track.points = before.reshape(track.points.shape)
        track.anchors = _anchors(track if part.sized_by is part.joints else _cut(skeleton, part.sized_by))
        self._programs[number].run(Batch(track), table.keys, table.given, number + 1)
        track.points = backend.where(track.valid[:, None], track.points - before.reshape(track.points.shape), 0.0)
        return track.camera_points().reshape(len(before), -1, 3)


def _cut(skeleton: Track, joints: Array) -> Track:
    """Some of the joints, with their scores. Missing ones are at zero, so that they can be computed on."""
    track, name = skeleton.copy(), score_channel(skeleton)
    track.channels = {} if name is None else {name: Channel("score", skeleton.channels[name].values.reshape(-1))}
    track.keep_joints(joints)
    if track.state is not None:
        track.points = track.backend.where(track.valid[:, None], track.points, 0.0)
    return track


def _anchors(part: Track) -> Any:
    """Anchors at the origin, with the size that the part has in one person."""
    each, people = part.copy(), part.format.people
    each.format, each.clips = part.format.of_part(1, part.format.joints), part.clips * people
    each.frames = even_offsets(each.clips.item(-1), part.format.joints)
    anchors = anchors_of(each, bounded=False)
    return anchors * part.backend.sent(_SIZE_ONLY, anchors)


def _pivots(skeleton: Track, part: Part, track: Track) -> Any:
    """(frames × people, 1, D). Where the pivot is lost, the part's own centre stands in."""
    means = []
    for each in (track, _cut(skeleton, part.pivot)):
        valid = each.valid.reshape(-1, each.format.joints, 1)
        means.append(each.backend.mean_of(each.points.reshape(*valid.shape[:2], -1), valid))
    return track.backend.where(np.asarray(valid.any(axis=1, keepdims=True)), means[1], means[0])
