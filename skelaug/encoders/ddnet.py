"""DD-Net's input: joint collection distances (JCD) and motion at two speeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from skelaug.array_or_tensor import as_coordinates, like
from skelaug.arrays import Array
from skelaug.backend import backend_of
from skelaug.encoders.base import Encoder, complete_joints
from skelaug.errors import InputError, whole_number
from skelaug.geometry.clips import Cloud, Skeleton
from skelaug.geometry.format import METRES, Format
from skelaug.geometry.gaps import completed, measured_frames
from skelaug.geometry.sample import Sample
from skelaug.geometry.track import Track
from skelaug.kernels.signal import median_of_three, spline_resample, stretched_differences


@overload
def jcd[Values](joints: Skeleton[Values]) -> Values: ...
@overload
def jcd(joints: Sequence[Any]) -> Array: ...
@overload
def jcd[Values](joints: Values) -> Values: ...
def jcd(joints: Any) -> Any:
    """(..., J(J−1)/2): the distances of all pairs of joints i < j, row by row, as SciPy's pdist orders them.

    Tensors stay on their device and pass gradients; a distance that is zero or NaN passes none.

    Args:
        joints: an array or tensor (..., J, 2 or 3), which is taken as it is, so NaN stays NaN. Or a Skeleton, which is
            filled first, gives one row a frame over the joints of all its people, and is in metres if it is metric.

    Example:
        >>> import skelaug as sa
        >>> sa.jcd([[0.0, 0.0], [3.0, 0.0], [3.0, 4.0]]).tolist()
        [3.0, 5.0, 4.0]
    """
    if isinstance(joints, Skeleton):
        return joints.as_given(_distances(completed(joints.held)[0]))
    if isinstance(joints, Sample | Cloud):
        raise InputError(
            f"joints: expected an array or a Skeleton, such as sample.skeleton, got {type(joints).__name__}"
        )
    array = as_coordinates("joints", joints)
    if array.ndim < 2 or array.shape[-1] not in (2, 3) or not array.shape[-2]:
        raise InputError(f"joints: expected shape (..., J, 2 or 3), got {tuple(array.shape)}")
    return like(joints, _distances(array))


def _distances(joints: Array) -> Array:
    return backend_of(joints).pair_distances(joints)


def _leading_empty_frames(skeleton: Track) -> Array:
    """For each clip, the frames before the first that has a joint; 0 if none has."""
    starts, ends = skeleton.clips[:-1], skeleton.clips[1:]
    found = np.append(np.flatnonzero(measured_frames(skeleton)), ends[-1])
    firsts = found[np.searchsorted(found, starts)]
    return np.where(firsts < ends, firsts - starts, 0)


def _with_stand_ins(skeleton: Track) -> Track:
    track, people, joints = skeleton.copy(), skeleton.format.people, skeleton.format.joints
    present = skeleton.valid.reshape(-1, people, joints).any(axis=2)
    slots = np.where(present, np.arange(people), present.argmax(axis=1)[:, None])
    poses = (people * np.arange(len(slots))[:, None] + slots).ravel()
    track.rearrange(lambda values: values.reshape(len(poses), -1).take(poses, axis=0).reshape(values.shape))
    return track


def settings_for(format: Format) -> dict[str, Any]:
    """The settings that suit such data better than the published ones."""
    # A tracker of hands finds none at a clip's start, puts a lone one in any slot, and measures in the picture.
    if format.layout and format.layout.hand and format.people > 1:
        return {"trim": True, "stand_in": True} | ({} if format.unit in METRES else {"relative": True})
    return {}


@dataclass(frozen=True)
class DDNetEncoder(Encoder):
    """The defaults follow the published recipes: SHREC's for 3D data and JHMDB's for 2D.

    Args:
        frames: the length to which a clip is resampled.
        median_passes: passes of a width-3 median filter before that; 2 for 3D and 1 for 2D.
        relative: whether distances d become (d − mean) / mean, with one mean for the clip; True for 2D.
        trim: whether to leave out the frames before the first in which a joint was found, as those after the last are.
        stand_in: whether a hand or person that a frame lacks is a copy of the first that it has. A lone hand then looks
            the same in either slot.
    """

    frames: int = 32
    median_passes: int | None = None
    relative: bool | None = None
    trim: bool = False
    stand_in: bool = False

    def __post_init__(self) -> None:
        whole_number("frames", self.frames, 4, 100_000)
        whole_number("median_passes", self.median_passes or 0, 0, 100)

    def poses(self, skeleton: Track) -> Array:
        """(clips, frames, joints × dimensions), filtered and resampled. Centring would change neither output."""
        dimensions, firsts, live = skeleton.format.dimensions, skeleton.clips, skeleton.live
        if self.trim:
            skipped = _leading_empty_frames(skeleton)
            firsts, live = firsts[:-1] + skipped, live - skipped
        joints = complete_joints(_with_stand_ins(skeleton) if self.stand_in else skeleton)[0]
        rows = np.ascontiguousarray(joints[..., :dimensions]).reshape(len(joints), -1)
        for _ in range(dimensions - 1 if self.median_passes is None else self.median_passes):
            rows, unfiltered = np.empty_like(rows), rows
            median_of_three(unfiltered, firsts, live, rows)
        poses = np.empty((len(live), self.frames, rows.shape[1]), np.float32)
        spline_resample(rows, firsts, live, poses)
        return poses

    def encode(self, track: Track) -> dict[str, Array]:
        poses, dimensions = self.poses(track), track.format.dimensions
        distances = jcd(poses.reshape(len(poses), self.frames, -1, dimensions))
        if distances.size and (dimensions == 2 if self.relative is None else self.relative):
            distances /= np.maximum(distances.mean(axis=(1, 2), keepdims=True), np.float32(1e-30))
            distances -= 1
        slow, fast = np.empty_like(poses), np.empty((len(poses), self.frames // 2, poses.shape[2]), np.float32)
        stretched_differences(poses, 1, slow)
        stretched_differences(poses, 2, fast)
        return {"jcd": distances, "slow": slow, "fast": fast}
