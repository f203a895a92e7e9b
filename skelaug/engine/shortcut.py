"""One bare array through a policy that comes to one matrix, as the paper's does.

The kernels of such a call take less time than the Python between them, so here one kernel calls them all. Whatever is
out of the ordinary, errors included, is left to the usual way.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from skelaug.arrays import FLOAT32, FLOAT64, Array, even_offsets, offsets_from_counts
from skelaug.engine.inputs import ArrayOptions
from skelaug.engine.matrix_stage import MatrixStage
from skelaug.engine.pipeline import Call, Pipeline
from skelaug.engine.program import Mode
from skelaug.geometry.array_form import ArrayForm, form_of
from skelaug.geometry.columns import in_pixels, third_may_be_score
from skelaug.geometry.format import Format
from skelaug.kernels.inspect import FINE, MAY_BE_PIXELS, MAY_HAVE_GAPS, ZEROS_REAL, mark_missing
from skelaug.kernels.shortcut import UNFINISHED, Standing, move_clip


def by_shortcut(call: Call, joints: Array, options: ArrayOptions) -> Array | None:
    """The result, or None if the call must go the usual way."""
    if call.given is not None or type(joints) is not np.ndarray:
        return None
    try:
        route = _route(call.pipeline, joints.shape[1:], joints.dtype, **options)
    except TypeError, ValueError:
        return None
    if route is None or not len(joints):
        return None
    (form, arguments), joints, out = route, np.ascontiguousarray(joints), np.empty(joints.shape, joints.dtype)
    found = move_clip(joints, None, False, call.keys, out, *arguments)
    if found & MAY_BE_PIXELS and (
        in_pixels(joints) if form.format.image_size else form.third_unsaid and third_may_be_score(joints)
    ):
        return None
    if found & MAY_HAVE_GAPS:
        format, flat = form.format, joints.ravel()
        marks, frames = np.zeros(len(joints) * format.width, np.uint8), even_offsets(len(joints), format.width)
        fault, marked = mark_missing(flat, frames, format.lost_together, form.lost.zeros, format.columns, marks)
        if fault != FINE:
            return None
        found = move_clip(joints, marks if marked else None, True, call.keys, out, *arguments)
    return None if found & UNFINISHED else out


@lru_cache(maxsize=256, typed=True)
def _route(
    pipeline: Pipeline, pose: tuple[int, ...], dtype: Any, /, **options: Any
) -> tuple[ArrayForm, tuple[Any, ...]] | None:
    """The form and the kernel's arguments that never change, or None."""
    if dtype not in (FLOAT32, FLOAT64):
        return None
    form = form_of(np.empty((1, 1, *pose), dtype), options)
    format = form.format
    if format.dims != "TJC" or form.columns or form.lost.by_marker or format.hanging:
        return None
    if not all(piece.standing for piece in format.own_depths):
        return None
    program = pipeline.lowered(True, Mode.DRAW, format, None, None if form.lost.zeros == ZEROS_REAL else False)
    if len(program.stages) != 1 or not isinstance(stage := program.stages[0], MatrixStage):
        return None
    if not program.formula.traced or (columns := stage.lone_matrix(format)) is None:
        return None
    scales, formula = format.scales if program.needs_size else None, program.formula
    arguments = format.basis, scales, format.columns, formula.code, formula.constants, formula.width, *columns
    return form, (*arguments, _standing(format) if program.holds_standing else None)


def _standing(format: Format) -> Standing:
    members = [piece.numbers for piece in format.own_depths]
    firsts = offsets_from_counts([*map(len, members)])
    return format.standing_origins, np.concatenate(members), firsts, format.depth_column
