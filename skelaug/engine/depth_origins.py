"""Hands and faces that measure depth from a point of their own, as MediaPipe's do.

Turned as they are, they would fly off the body. So they share its depth while a policy runs, and get their own back.
Standing pieces, which are the body itself and hands without one, only get it back.
"""

from typing import Any

from skelaug.arrays import Array
from skelaug.errors import InputError
from skelaug.geometry.format import Format
from skelaug.geometry.layout import Piece
from skelaug.geometry.track import Channel, Track
from skelaug.kernels import MISSING
from skelaug.kernels.origins import find_zero_depths

# Channels, so that the old depths follow their frames and joints, and the old line of sight the matrices.
_KEPT, _SIGHT = "\0depth", "\0sight"


def keep_measured_from_origins(skeleton: Track, clips: Array) -> int:
    """Of the marked clips, keep and count those whose standing pieces are. The same layouts also hold true depths."""
    format, flat = skeleton.format, skeleton.backend.on_the_host(skeleton.points).ravel()
    origins, column = format.standing_origins, format.depth_column
    return find_zero_depths(flat, skeleton.state, skeleton.spans, format.joints, origins, column, clips)


def share_depths(skeleton: Track, chosen: Array, inverse: bool = False) -> None:
    """In the chosen clips, put each such piece's root at the depth of the joint that it hangs from."""
    format, backend = skeleton.format, skeleton.backend
    kept = backend.copied(skeleton.points[:, format.depth_column])
    skeleton.points, skeleton.channels = (
        backend.copied(skeleton.points),
        skeleton.channels | {_KEPT: Channel("score", kept)},
    )
    if inverse:
        sight = backend.zeros(skeleton.points.shape, skeleton.points)
        sight[:, format.depth_column] = 1
        skeleton.channels[_SIGHT] = Channel("vector", sight)
    for piece in format.own_depths:
        if piece.hangs_from is not None:
            pairs = piece.root, piece.root, piece.hangs_from, piece.hangs_from
            backend.align_depths(skeleton, chosen, piece.numbers, pairs, skeleton.points)


def restore_depths(skeleton: Track, chosen: Array, held: Array) -> None:
    """Give each such piece its own origin again: in the chosen clips or, if it is standing, in the `held` ones."""
    format, backend, skeleton.channels = skeleton.format, skeleton.backend, dict(skeleton.channels)
    if not backend.on_host:  # Arrays are the run's own since `share_depths`, but a gradient may need a tensor.
        skeleton.points = backend.copied(skeleton.points)
    before, sight = skeleton.channels.pop(_KEPT).values.reshape(-1, 1), skeleton.channels.pop(_SIGHT, None)
    for piece in format.own_depths if sight is not None else ():
        depths, poses = _depths(skeleton), _poses_of(skeleton, held if piece.standing else chosen)
        if piece.hangs_from is None:
            pair, gaps = piece.origin, _of_origin(before.reshape(depths.shape), piece) - _of_origin(depths, piece)
        else:
            pair, gaps = (piece.hangs_from, piece.root), depths[:, piece.hangs_from] - depths[:, piece.root]
        _shift_along(skeleton, piece, gaps, sight, poses & _measured(format, skeleton.state, pair))
    for piece in format.own_depths:
        backend.align_depths(skeleton, held if piece.standing else chosen, piece.numbers, piece.origin * 2, before)


def _depths(skeleton: Track) -> Any:
    """(poses, joints): a view of the depths."""
    return skeleton.points.reshape(-1, skeleton.format.joints, 3)[:, :, skeleton.format.depth_column]


def _of_origin(depths: Any, piece: Piece) -> Any:
    first, second = piece.origin
    return depths[:, first] if first == second else (depths[:, first] + depths[:, second]) / 2


def _poses_of(skeleton: Track, chosen: Array) -> Array:
    return chosen.repeat(skeleton.lengths * skeleton.format.people)


def _measured(format: Format, state: Array | None, pair: tuple[int, int]) -> Array | bool:
    """The poses in which both joints were."""
    return state is None or (state[pair[0] :: format.joints] | state[pair[1] :: format.joints]) & MISSING == 0


def _shift_along(skeleton: Track, piece: Piece, gaps: Any, sight: Any, known: Array) -> None:
    """Undo the shift in depth that followed a plan's matrices. Their inverse has turned its direction to `sight`."""
    format, backend = skeleton.format, skeleton.backend
    directions = sight.values.reshape(-1, format.joints, 3)[:, piece.origin[0]]
    slopes = backend.where(known, directions[:, format.depth_column], 1.0)
    if (abs(slopes) < 1e-3).any():
        raise InputError(
            "the plan has no inverse: it turns the clip's path into depth, which this layout does not keep"
        )
    changing = skeleton.valid.reshape(-1, format.joints, 1)[:, piece.index] & known[:, None, None]
    moves = backend.where(changing, (directions * (gaps / slopes)[:, None])[:, None], 0.0)
    skeleton.points.reshape(-1, format.joints, 3)[:, piece.index] += moves
