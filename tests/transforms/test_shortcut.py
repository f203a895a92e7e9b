"""A single call that takes the shortcut cannot be told from a row of a batch, which never does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import skelaug as sa
from skelaug.engine.keys import one_key
from skelaug.engine.pipeline import Call
from skelaug.engine.shortcut import by_shortcut
from skelaug.transforms.policy import pipeline_of

POLICIES = [sa.preset("augmentgest"), sa.Translate(p=0.5), sa.Normalize(), sa.Crop((0.3, 0.9)), sa.Occlude()]


def joints(frames=9, count=11, dimensions=3):
    return np.random.default_rng(0).uniform(1, 2, (frames, count, dimensions)).astype(np.float32)


@given(
    st.sampled_from(POLICIES), st.integers(1, 20), st.integers(1, 20), st.sampled_from([1.5, np.nan]),
    st.sampled_from([{}, {"axes": "DLB", "unit": "mm"}, {"image_size": [640, 480], "missing": "zero"}]),
)  # fmt: skip
def test_it_gives_what_a_batch_gives(policy, frames, count, value, description):
    clip = joints(frames + 1, count)[::-1]
    clip[0, 0, 0] = value
    expected = policy.batch(clip[None], seed=4, **description)[0]
    assert_allclose(policy(clip, seed=(4, 0), **description), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("hands", [1, 2])
def test_each_hand_gets_its_own_depth_back(hands):
    clip, options = joints(count=21 * hands), {"layout": f"mediapipe{21 * hands}"}
    clip[..., 2] -= clip[:, ::21, 2].repeat(21, axis=1) - 0.001
    clip[2, 0] = np.nan
    turn = sa.Rotate((20, 30), "xyz")
    result = by_shortcut(Call(pipeline_of(turn), one_key((4, 0))), clip, options)
    assert_allclose(result[:, ::21, 2], clip[:, ::21, 2], atol=1e-6)
    assert_allclose(result, turn.batch(clip[None], seed=4, **options)[0], atol=1e-5)


def test_the_papers_recipe_takes_it():
    assert by_shortcut(Call(pipeline_of(POLICIES[0]), one_key(0)), joints(), {}).shape == (9, 11, 3)


@pytest.mark.parametrize("missing", ["zero", "nan"])
def test_a_clip_with_gaps_takes_it(missing):
    clip = joints()
    clip[1, 2], clip[3, 4], clip[-1] = np.nan, 0, 0
    result = by_shortcut(Call(pipeline_of(sa.Center()), one_key(0)), clip, {"missing": missing})
    valid = sa.Skeleton(clip, missing=missing).valid
    assert valid.sum() == 8 * 11 - 1 - (missing == "zero")
    assert_allclose(result, np.where(valid[..., None], clip - clip[valid].mean(axis=0), clip), atol=1e-6)


@pytest.mark.parametrize(
    ("clip", "description", "cause"),
    [
        (joints(0), {}, "no frames"),
        (joints()[0], {}, "expected joints of shape"),
        (joints() * np.inf, {}, "infinite"),
        (joints() * np.arange(11, dtype="f4")[:, None], {}, "exactly zero"),
        (joints(), {"layout": "shrec22"}, "has 22 joints"),
        (joints(), {"missing": "often"}, "missing= rule"),
        (joints(), {"missing": np.ones((9, 11))}, "a mask goes in valid="),
    ],
)
def test_it_hides_no_error(clip, description, cause):
    with pytest.raises(sa.InputError, match=cause):
        POLICIES[0](clip, seed=0, **description)
