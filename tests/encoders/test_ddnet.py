import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import zoom
from scipy.signal import medfilt
from scipy.spatial.distance import pdist

import skelaug as sa
from skelaug.encoders.ddnet import DDNetEncoder
from skelaug.testing import example_joints


@given(st.integers(1, 40), st.sampled_from([2, 3]), st.sampled_from(["f4", "f8"]), st.sampled_from([(), (3,), (2, 5)]))
def test_jcd_equals_pdist(joints, dimensions, dtype, leading):
    poses = np.random.default_rng(joints).normal(size=(*leading, joints, dimensions)).astype(dtype)
    expected = np.reshape(
        [pdist(pose) for pose in poses.reshape(-1, joints, dimensions)], (*leading, joints * (joints - 1) // 2)
    )
    assert sa.jcd(poses).dtype == dtype
    assert_allclose(sa.jcd(poses), expected, rtol=1e-6 if dtype == "f4" else 1e-14)


def test_jcd_of_an_array_keeps_nan_to_its_pairs():
    assert_array_equal(sa.jcd([[0, 0], [3, 4], [np.nan, 0]]), [5, np.nan, np.nan])


def stretched(rows, length):
    positions = (np.arange(length) + 0.5) * len(rows) / length - 0.5
    return np.column_stack([np.interp(positions, np.arange(len(rows)), column) for column in rows.T])


def published(joints):
    """The preprocessing as DD-Net describes it, with SciPy: SHREC's for 3D and JHMDB's for 2D."""
    channels, flat = joints.reshape(len(joints), -1).T.astype(float), joints.shape[-1] == 2
    for _ in range(1 if flat else 2):
        channels = [medfilt(channel, 3) for channel in channels]
    # The mode is that of zoom's default prefilter; the default itself can round its last sample off the edge, to 0.
    poses = np.column_stack([zoom(channel, 32 / len(joints), mode="mirror") for channel in channels])
    poses = poses.reshape(32, *joints.shape[1:])
    poses -= 0 if flat else poses.mean(axis=(0, 1))
    distances, rows = np.array([pdist(pose) for pose in poses]), poses.reshape(32, -1)
    return {
        "jcd": (distances - distances.mean()) / distances.mean() if flat else distances,
        "slow": stretched(np.diff(rows, axis=0), 32),
        "fast": stretched(np.diff(rows[::2], axis=0), 16),
    }


def assert_as_published(skeleton):
    result = sa.encode("ddnet", skeleton)
    for name, expected in published(skeleton.points).items():
        assert result[name].dtype == np.float32
        assert_allclose(result[name], expected, atol=1e-5)


@given(st.integers(3, 200), st.sampled_from([2, 3]))
def test_the_input_is_the_published_one(frames, dimensions):
    assert_as_published(sa.Skeleton(np.random.default_rng(frames).normal(size=(frames, 6, dimensions))))


def test_the_input_is_the_published_one_on_real_clips(real_data, real_shrec):
    for sample in [*real_shrec[::200], *sa.open(real_data / "JHMDB")[::60]]:
        assert_as_published(sample.skeleton)


def test_axes_units_and_padding_do_not_reach_the_model():
    joints = example_joints(20)
    other = sa.Skeleton(
        np.concatenate([joints[..., ::-1] * (100, -100, 100), np.zeros((9, 22, 3))]), axes="FUR", unit="cm"
    )
    for name, expected in sa.encode("ddnet", joints).items():
        assert_allclose(sa.encode("ddnet", other)[name], expected, atol=1e-6)


@pytest.mark.parametrize("frames", [1, 2])
def test_very_short_clips_keep_their_shape(frames):
    joints = example_joints(frames)
    assert_allclose(sa.encode("ddnet", joints)["jcd"][[0, -1]], sa.jcd(joints)[[0, -1]], atol=1e-6)


def test_a_list_of_clips_is_refused_by_name():
    with pytest.raises(sa.InputError, match="expected one clip"):
        sa.encode("ddnet", [sa.Skeleton(np.ones((4, 3, 3)))])


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        (lambda joints: sa.encode("ddnet", joints - joints[:, :1]), r"sa\.Skeleton\(joints\).*exactly zero"),
        (lambda joints: sa.encode("ddnet", (sa.Skeleton(joints), sa.Cloud(joints))), r"sa\.Sample"),
        (lambda joints: sa.jcd(sa.Sample(skeleton=joints)), r"sample\.skeleton"),
    ],
)
def test_errors_name_a_call_that_works(call, fix):
    with pytest.raises(sa.InputError, match=fix):
        call(example_joints())


def assert_encode_alike(clip, plain, **settings):
    ours, expected = (sa.Skeleton(each, dims="TMJC") for each in (clip, plain))
    for name, values in sa.encode("ddnet", ours, **settings).items():
        assert_allclose(values, sa.encode("ddnet", expected)[name], atol=1e-6)


def test_trim_leaves_out_the_frames_before_the_first_detection():
    hands = np.random.default_rng(0).random((20, 2, 21, 3))
    late = np.pad(hands, ((7, 3), (0, 0), (0, 0), (0, 0)), constant_values=np.nan)
    assert_encode_alike(late, hands, trim=True)
    assert_encode_alike(hands, hands, trim=True)


def test_each_clip_of_a_batch_is_trimmed_by_itself():
    clips = np.random.default_rng(0).random((3, 12, 21, 3))
    clips[0, :4] = clips[2, :9] = np.nan
    data = sa.as_dataset([sa.Sample(skeleton=clip) for clip in clips])
    encoded = DDNetEncoder(trim=True)(data.batch(np.arange(3)))["jcd"]
    for row, first in enumerate((4, 0, 9)):
        assert_allclose(encoded[row], sa.encode("ddnet", clips[row, first:])["jcd"], atol=1e-6)


def test_a_lone_hand_stands_in_for_the_other_in_either_slot():
    hands = np.random.default_rng(0).random((20, 2, 21, 3))
    tracked, doubled = hands.copy(), hands.copy()
    tracked[:5, 0] = tracked[12:, 1] = np.nan
    doubled[:5, 0], doubled[12:, 1] = hands[:5, 1], hands[12:, 0]
    assert_encode_alike(tracked, doubled, stand_in=True)
