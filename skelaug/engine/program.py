"""A policy lowered for one kind of input: one formula and a few stages."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property, partial
from itertools import count, groupby

import numpy as np

from skelaug.arrays import Array
from skelaug.engine.bone_stage import BoneStage
from skelaug.engine.depth_origins import keep_measured_from_origins, restore_depths, share_depths
from skelaug.engine.draws import DrawTable
from skelaug.engine.formula import Formula, Source
from skelaug.engine.hooks import Drawn, Kind, MatrixStep, PoseStep, Step, TimeStep, ToneStep
from skelaug.engine.matrix_stage import MatrixStage
from skelaug.engine.part_stage import PartStage
from skelaug.engine.stage import GIVEN, PLACEMENT, ROOTED, Stage, Trace
from skelaug.engine.symbols import Number
from skelaug.engine.tone_stage import ToneStage
from skelaug.errors import InputError, blame
from skelaug.geometry.anchor import ANCHOR_WIDTH, CANVAS, REACH, SIZE, adopt_anchors, anchors_of
from skelaug.geometry.picture import Placement
from skelaug.geometry.sample import Batch
from skelaug.geometry.track import Track

type Drawing = Callable[[Source], list[tuple[Number, Drawn]]]  # For each step: whether it acts, and its values.
_MOVED = "moved"  # The formula's output that says whether any step moves a clip in space.


class Mode(IntEnum):
    DRAW = 0
    REPLAY = 1  # Values come from a plan.
    INVERSE = 2


class Program:
    """With `bare`, only coordinates are wanted, so nothing that merely travels with a clip is worked out."""

    def __init__(
        self, steps: Sequence[tuple[int, Step]], draw: Drawing, traceable: bool, kind: Kind, bare: bool, mode: Mode
    ) -> None:
        self._steps, self._draw, self._kind, self._mode = steps, draw, kind, mode
        lower_part = partial(Program, draw=draw, traceable=traceable, bare=True, mode=mode)
        self.stages = _stages(steps, kind, bare, mode == Mode.INVERSE, lower_part)
        whole = [step for stage in self.stages if not isinstance(stage, PartStage) for _, step in stage.steps]
        read = {column for step in whole for column in step._anchor_columns}
        self._anchor_wanted = not bare or bool(read)
        own_depths = () if kind.skeleton is None or kind.flat else kind.skeleton.own_depths
        self._always_own = any(not piece.standing for piece in own_depths)
        free = kind.cloud is None and not any(step._moves_depth_origin for _, step in steps)
        self.holds_standing = free and any(piece.standing for piece in own_depths)
        self._movers = [index for index, step in steps if step._moves and (self._always_own or self.holds_standing)]
        runs = groupby(self.stages, lambda stage: bool(self._movers) and not stage.steps[0][1]._reads_own_depths)
        self._runs = [(shared, list(stages)) for shared, stages in runs]  # By whether all pieces share one depth.
        self.formula = Formula(lambda uniform, input: self._trace(uniform, input).outputs, traceable)
        for stage in self.stages:
            stage.prepare(self.formula, self._trace)
        self._times_follow = any(isinstance(stage, MatrixStage) and stage.per_frame for stage in self.stages)
        read.update(column for column in range(ANCHOR_WIDTH) if self.formula.reads(column) or self._times_follow)
        self._needs_anchor, self.needs_size = not bare or bool(read), not bare or SIZE in read
        self.needs_canvas = not bare or CANVAS in read or REACH in read
        formulas = [self.formula, *(each for stage in self.stages for each in stage.frame_formulas.values())]
        in_sizes = any(each.traced and each.reads(SIZE) for each in formulas)
        in_sizes |= any(step._needs_extent for step in whole)
        self._needs_extent = in_sizes and not kind.part

    def _trace(self, uniform: Source, input: Source) -> Trace:
        draws, columns = self._draw(uniform), count(GIVEN)

        def given(value: Number) -> Number:
            return [input(next(columns)) for _ in value] if isinstance(value, list) else input(next(columns))

        if self._mode != Mode.DRAW:
            draws = [(given(active), {name: given(each) for name, each in drawn.items()}) for active, drawn in draws]
        anchor = [input(column) for column in range(ANCHOR_WIDTH)]
        trace = Trace(draws, input, anchor, next(columns), self._anchor_wanted)
        for stage in self.stages:
            stage.work_out(trace)
        if self._movers:
            trace.outputs[_MOVED] = sum(draws[index][0] for index in self._movers)
        return trace

    def _table(
        self, keys: Array, anchors: Array, given: Array | None, rooted: Array | bool, placement: Placement | None = None
    ) -> DrawTable:
        inputs = anchors
        if given is not None or placement is not None or self._times_follow or self._kind.rooted is None:
            inputs = np.zeros((len(keys), GIVEN + (0 if given is None else len(given))))
            inputs[:, :ANCHOR_WIDTH] = anchors
            if rooted is not False:
                inputs[:, ROOTED] = rooted
            if placement is not None:
                inputs[:, PLACEMENT] = placement
            if given is not None:
                inputs[:, GIVEN:] = given
        return DrawTable(keys, given, inputs, self.formula(keys, inputs), self.formula.columns, self.formula.ones)

    def run(self, batch: Batch, keys: Array, given: Array | None = None, part: int = 0) -> None:
        """Change the batch's tracks, though never their arrays. Each `part` of a skeleton has noise of its own."""
        on_host = (leader := batch.leader).backend.on_host
        if not on_host and self._obstacle:
            return self._run_on_host(batch, keys, given)
        anchors = self._anchors(leader, batch.cloud) if self._needs_anchor else np.zeros((len(keys), ANCHOR_WIDTH))
        rooted = self._kind.rooted is None and leader.rooted_clips()
        table = self._table(keys, anchors if on_host else np.zeros(anchors.shape), given, rooted)
        table.part = part
        if not on_host:
            table.device_anchors = leader.backend.sent(anchors, leader.points)
            table.device_values = self.formula.on_device(keys, table.inputs, table.device_anchors)
        chosen = self._moved_clips(leader, table) if self._movers else None
        for shared, stages in self._runs:
            if shared and chosen is not None:
                share_depths(leader, chosen[0], self._mode == Mode.INVERSE)
            for stage in stages:
                stage.run(batch, table)
                if stage.moves_anchor:
                    table = self._table(keys, anchors_of(leader), given, leader.rooted_clips())
            if shared and chosen is not None:
                restore_depths(leader, *chosen)

    def _moved_clips(self, skeleton: Track, table: DrawTable) -> tuple[Array, Array] | None:
        """Those that are moved, and those of them whose standing pieces are held; None if no depth needs restoring."""
        moved = table[_MOVED] > 0
        held = moved.copy() if self.holds_standing else np.zeros(len(moved), bool)
        count = self.holds_standing and keep_measured_from_origins(skeleton, held)
        return (moved, held) if self._always_own or count else None

    def _anchors(self, leader: Track, cloud: Track | None) -> Array:
        paired = cloud is not None and cloud is not leader
        anchors = anchors_of(leader, paired or self.needs_size, paired or self.needs_canvas)
        if self._needs_extent and leader.backend.lacks_size(anchors):
            leader.anchors = anchors = _with_sizes(leader, anchors)
        if cloud is not None and paired:
            adopt_anchors(cloud, anchors)
            anchors = anchors_of(cloud)
        return anchors

    @cached_property
    def _obstacle(self) -> str | None:
        """Why the program cannot run on a device."""
        if names := sorted({type(step).__name__ for _, step in self._steps if not step._differentiable}):
            return f"gradients do not pass through {', '.join(names)}"
        if not self.formula.traced:
            return "gradients do not pass through a `draw` or `matrix` that cannot be traced, such as one with an `if`"
        return None

    def _run_on_host(self, batch: Batch, keys: Array, given: Array | None) -> None:
        if any(track.needs_gradient for track in batch.tracks):
            raise InputError(f"{self._obstacle}; take that step out of the policy, or call .detach() on the tensor")
        beside, backend = batch.leader.points, batch.leader.backend
        for track in batch.tracks:
            backend.read_back(track)
        self.run(batch, keys, given)
        for track in batch.tracks:
            backend.bring(track, beside)

    def paint(self, pixels: Array, anchor: Array, placement: Placement, keys: Array, given: Array | None) -> Array:
        table, source = self._table(keys, anchor, given, False, placement), pixels
        for stage in self.stages:
            if isinstance(stage, ToneStage) and pixels is source:
                pixels = pixels.copy()
            pixels = stage.paint(pixels, anchor[0], table)
        return pixels.copy() if pixels is source else pixels


def _with_sizes(track: Track, anchors: Array) -> Array:
    """The anchors, with sizes of 0 measured again: stores of version 1 gave that size to one tracked point."""
    fresh, anchors = track.copy(), anchors.copy()
    fresh.anchors = None
    anchors[:, SIZE] = np.where(anchors[:, SIZE] > 0, anchors[:, SIZE], anchors_of(fresh)[:, SIZE])
    if (np.logical_or.reduceat(track.valid, track.spans[:-1]) & (anchors[:, SIZE] == 0)).any():
        raise InputError(
            "the clip is one point that never moves, so it has no size for Translate, Jitter and their like to go by; "
            "leave it out, or give it one with sa.Skeleton(joints, anchor=...)"
        )
    return anchors


def _stages(
    steps: Sequence[tuple[int, Step]], kind: Kind, bare: bool, inverse: bool, lower_part: Callable[..., Program]
) -> list[Stage]:
    stages: list[Stage] = []
    tone = ToneStage(kind, inverse)
    for index, step in steps[:: -1 if inverse else 1]:
        with blame(type(step).__name__):
            if not kind.part:
                step._check(kind)
            if isinstance(step, ToneStep):
                tone.steps.append((index, step))
            elif not kind.part and (scope := step._scope(kind)) is not None:
                if inverse:
                    raise InputError(
                        "the plan has no inverse: a step with only= or a pivot on a joint cannot be undone"
                    )
                stages.append(PartStage(kind, index, step, scope, lower_part))
            else:
                if not stages or not stages[-1].accepts(step):
                    stages.append(_stage_for(step)(kind, inverse))
                stages[-1].add(index, step)
    return [*stages, tone] if tone.steps and not bare else stages


def _stage_for(step: Step) -> type[Stage]:
    return (
        MatrixStage if isinstance(step, MatrixStep | TimeStep) else BoneStage if isinstance(step, PoseStep) else Stage
    )
