"""The anchor, to which all magnitudes are relative."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skelaug.array_or_tensor import joined, on_the_host
from skelaug.arrays import Array
from skelaug.backend import backend_of
from skelaug.errors import InputError
from skelaug.geometry.channels import score_channel
from skelaug.geometry.track import Track
from skelaug.kernels import MISSING, inspect

CENTRE, SIZE, CANVAS, REACH = slice(0, 3), 3, 4, 5
ANCHOR_WIDTH = inspect.ANCHOR_WIDTH
LEAST_SCORE = 0.1  # Below it, a tracker has only guessed the joint, as MediaPipe does with legs outside the picture.


@dataclass(frozen=True)
class Anchor:
    """Where a clip is and how large, in the camera frame: right, down, forward, and metres if it has a metric unit.

    Every magnitude of a step is relative to it. It is measured once, and results carry it. Joints with a score
    below 0.1 count for the reach only, and the hands and face of a whole body do not sway its centre and size.

    Args:
        centre: the mean of the valid points, as (x, y, z).
        size: their RMS distance from their frame's centre; for one tracked point, from the centre of its path.
        canvas: the side of the cube about the centre that holds the clip, widened by a quarter.
        reach: the side at which a crop cuts: the canvas, or more if a cloud or such guessed joints reach further.

    Example:
        >>> import skelaug as sa
        >>> sa.Skeleton([[[1.0, 5.0], [3.0, 5.0]]]).anchor
        Anchor(centre=(2.0, 5.0, 0.0), size=1.0, canvas=2.5, reach=2.5)
    """

    centre: tuple[float, float, float]
    size: float
    canvas: float
    reach: float

    def __post_init__(self) -> None:
        lengths = (self.size, self.canvas, self.reach)
        if len(self.centre) != 3 or not all(map(math.isfinite, (*self.centre, *lengths))) or min(lengths) < 0:
            raise InputError(f"anchor: expected a centre of three finite numbers and lengths of 0 or more, got {self}")

    @staticmethod
    def checked(anchor: object) -> Anchor:
        if not isinstance(anchor, Anchor):
            raise InputError(f"anchor: expected another clip's .anchor, got {type(anchor).__name__}")
        return anchor

    @staticmethod
    def from_row(row: Array) -> Anchor:
        x, y, z, size, canvas, reach = row.tolist()
        return Anchor((x, y, z), size, canvas, reach)

    def rows(self) -> Array:
        return np.array([[*self.centre, self.size, self.canvas, self.reach]], np.float64)


def anchors_of(track: Track, sized: bool = True, bounded: bool = True) -> Array:
    """The track's anchors, measured if it carries none.

    Without `sized` the size, which costs most, is left at 0; without `bounded`, the canvas and reach may be.
    """
    if track.anchors is not None:
        return track.anchors
    backend, sure = track.backend, _without(track, _guessed(track)) if track.channels else track
    sizing = _standing_part(sure) if track.format.hanging else sure
    anchors, empty = backend.measure(sizing, sized, bounded)
    if empty and track.format.role == "cloud":  # Empty joints can only be a bare array, which stays as it is.
        raise InputError("the cloud is empty: all of its points are missing (NaN, masked or zero)")
    if bounded and sizing is not sure:
        anchors = backend.with_canvas(sure, anchors)
    track.anchors = anchors = backend.with_reach(track, anchors) if bounded and sure is not track else anchors
    return anchors


def _guessed(track: Track) -> Array | None:
    """(frames × people, joints): the joints of a skeleton whose score is near zero."""
    if not track.format.width or (name := score_channel(track)) is None:
        return None
    guessed: Array = on_the_host(track.channels[name].values < LEAST_SCORE).reshape(-1, track.format.joints)
    return guessed


def _standing_part(track: Track) -> Track:
    """The track without the hands and face that hang from its body, in each clip that shows the body."""
    hanging, body = track.format.hanging_joints, track.copy()
    body.channels = {}
    body.keep_joints(np.flatnonzero(~hanging))
    if body.state is None or np.logical_or.reduceat(body.valid, body.spans[:-1]).all():
        return body
    return _without(track, hanging)


def _without(track: Track, joints: Array | None) -> Track:
    """The track with these joints marked as missing, in each clip that has others."""
    if joints is None or not np.count_nonzero(joints):
        return track
    valid = track.valid.reshape(-1, track.format.joints)
    if not np.count_nonzero(dropped := (valid & joints).ravel()):
        return track
    if not (has_others := np.logical_or.reduceat(valid.ravel() ^ dropped, track.spans[:-1])).all():
        dropped &= track.per_point(has_others)
    rest = track.copy()
    rest.state = track.new_state() | dropped * np.uint8(MISSING)
    return rest


def followed_anchors(before: Track, after: Track) -> Array:
    """The anchors of `before`, shifted and scaled as its points were on their way to `after`."""
    counted = after.visible | ~after.per_point(np.logical_or.reduceat(after.visible, after.spans[:-1]))
    state = before.new_state() | ~counted * np.uint8(MISSING)
    carried, (old, new) = (
        anchors_of(before),
        (anchors_of(replace(each, state=state, anchors=None)) for each in (before, after)),
    )
    ratios = np.divide(new, old, out=np.ones_like(new), where=old > 0)[:, SIZE:]
    centres = carried[:, CENTRE] + (new - old)[:, CENTRE] + (carried - old)[:, CENTRE] * (ratios[:, :1] - 1)
    return np.column_stack([centres, np.where(old[:, SIZE:] > 0, carried[:, SIZE:] * ratios, new[:, SIZE:])])


def anchor_row(track: Track) -> Array:
    """The first clip's anchor as plain numbers, on the host."""
    row: Array = on_the_host(anchors_of(track)[0])
    return row


def adopt_anchors(track: Track, anchors: Array) -> None:
    """Give the track these anchors, with its own reach about them. It follows them to their device."""
    backend = backend_of(anchors)
    backend.bring(track, anchors)
    track.anchors = backend.with_reach(track, anchors)


def pooled_anchor(tracks: Sequence[Track]) -> Array:
    """One anchor for several single clips that are equals, whatever their order."""
    return tracks[0].backend.pooled(joined([anchors_of(track) for track in tracks]))
