"""How hidden and missing points of a track get a place, or come out as lost."""

import math
from typing import Any, Literal

import numpy as np

from skelaug.array_or_tensor import on_the_host, taken
from skelaug.arrays import Array, counts_from_offsets, offsets_from_counts
from skelaug.backend import backend_of
from skelaug.errors import look_up
from skelaug.geometry.channels import score_channel
from skelaug.geometry.track import Track
from skelaug.kernels import HIDDEN, MISSING
from skelaug.kernels.fill import choose_donors, kinds_of_gaps

type Hidden = Literal["fill", "zero", "nan"]
type Look = float | Literal["fill"] | None  # The value that hidden points take. None: as each clip's lost ones.
_LOOKS: dict[str, Look] = {"fill": "fill", "zero": 0.0, "zeros": 0.0, "nan": math.nan}


def look_of(hidden: object) -> Look:
    return look_up("hidden= rule", hidden, _LOOKS)


def filled(track: Track, missing: bool) -> Track:
    """Hidden points, and with `missing` also missing ones, where visible ones are. One with no donor stays as it is."""
    if track.state is None or not (missing or kinds_of_gaps(track.state) & HIDDEN):
        return track.copy()
    return _filled(track, missing)


def _filled(track: Track, missing: bool) -> Track:
    track, state = track.copy(), track.state
    assert state is not None
    if width := track.format.width:
        track.state = state.copy()
        track.points = track.backend.fill_joints(track, track.state.reshape(-1, width), missing)
    else:
        donors = np.empty(len(track.points), np.int64)
        choose_donors(state, track.frames, missing, donors)
        track.rearrange(lambda values: taken(values, donors))
    if track.state is not None and not np.count_nonzero(track.state):
        track.state = None
    return track


def completed(skeleton: Track) -> tuple[Array, Array]:
    """(frames, joints, 3) in the camera frame with no gaps, and which joints each clip shows at all.

    A joint that is missing or hidden throughout sits at the mean of the others.
    """
    whole, width = filled(skeleton, missing=True), skeleton.format.width
    joints = whole.camera_points().reshape(-1, width, 3)
    if whole.state is None:
        return joints, np.ones((len(whole), width), bool)
    marks = whole.state.reshape(-1, width)
    return whole.backend.moved_to_means(joints, marks, missing_too=True), marks[whole.clips[:-1]] == 0


def blanked(track: Track, value: Any, chosen: Array | None = None) -> Track:
    """The track in which hidden points, or the `chosen` of them, are missing: they hold `value`, and a score of 0."""
    if track.state is None or not kinds_of_gaps(track.state) & HIDDEN:
        return track
    lost, track = (track.state == HIDDEN) if chosen is None else (track.state == HIDDEN) & chosen, track.copy()
    track.points = track.backend.where(lost[:, None], value, track.points)
    track.state = track.new_state() | lost * np.uint8(MISSING)
    if (name := score_channel(track)) is not None:
        scores = track.channels[name].values
        scores = backend_of(scores).where(lost.reshape(scores.shape), 0, scores)
        track.channels = track.channels | {name: track.channels[name]._replace(values=scores)}
    return track


def shown(track: Track, look: Look) -> Track:
    """The track for someone who reads its points only, and so must see in them what the steps have hidden."""
    if track.state is None or not (kinds := kinds_of_gaps(track.state)) & HIDDEN:
        return track
    if look is None and kinds & MISSING:
        has_lost, values = lost_values(track)
        for value in np.unique(values[has_lost]).tolist():
            alike = np.isnan(values) if math.isnan(value) else values == value
            track = blanked(track, value, track.per_point(has_lost & alike))
    elif look not in (None, "fill"):
        return blanked(track, look)
    track = _filled(track, missing=False)
    if track.state is not None and track.format.width and kinds_of_gaps(track.state) & HIDDEN:
        joints, state = track.points.reshape(-1, track.format.width, track.format.dimensions), track.state
        joints = track.backend.moved_to_means(joints, state.reshape(len(joints), -1), missing_too=False)
        track.points = joints.reshape(track.points.shape)
        track.state = state & MISSING
    return track


def measured_frames(track: Track) -> Array:
    measured: Array = counts_from_offsets(offsets_from_counts(track.valid)[track.frames]) > 0
    return measured


def lost_values(track: Track) -> tuple[Array, Array]:
    """Which clips have a missing point before their padding, and the value that the first one holds."""
    missing, ends = np.flatnonzero(~track.valid), track.frames[track.clips[:-1] + track.live]
    first = np.append(missing, len(track.points))[np.searchsorted(missing, track.spans[:-1])]
    has_lost = first < ends
    values = np.zeros(len(track))
    if has_lost.any():
        values[has_lost] = on_the_host(taken(track.points, first[has_lost])).min(axis=1)
    return has_lost, values
