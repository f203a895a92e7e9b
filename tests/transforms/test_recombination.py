from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import skelaug as sa
from skelaug.kernels.recombination import warp
from skelaug.testing import example_joints

ARMS = sa.Layout(["neck", "left", "right"], bones=[(0, 1), (0, 2)])
HALF_PRECISION = 4e-3


def person(left, right, label=0, size=1, **more):
    """A neck at (5, 5), with arms of one length at these angles in degrees."""
    angles = np.radians(np.stack(np.broadcast_arrays(left, right, np.zeros(8))[:2], axis=1))
    arms = size * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return sa.Sample(skeleton=sa.Skeleton(np.pad(arms, ((0, 0), (1, 0), (0, 0))) + 5, ARMS), label=label, **more)


def test_a_blend_goes_its_share_of_the_way_at_the_clips_own_size():
    own, partner, other_class = person(0, 90), person(90, 180, size=7), person(45, 45, label=1)
    blended = sa.Blend((0.25, 0.25), donors=[own, partner, other_class])
    for seed in range(6):  # The clip is one of the two donors of its class, and is never its own partner.
        assert_allclose(
            blended(own, seed=seed).skeleton.points[3] - 5, [[0, 0], [0.75, 0.25], [-0.25, 0.75]], atol=HALF_PRECISION
        )


def test_a_splice_takes_whole_limbs_and_at_least_one():
    own, partner = person(0, 90), person(90, 180)
    step, taken = sa.Splice(0.3, donors=[own, partner]), set()
    for seed in range(40):
        arms = step(own, seed=seed).skeleton.points[:, 1:]
        near = [np.abs(arms - each.skeleton.points[:, 1:]).max(axis=(0, 2)) < HALF_PRECISION for each in (own, partner)]
        assert (near[0] ^ near[1]).all()
        taken.add(tuple(near[1].tolist()))
    assert taken == {(True, False), (False, True), (True, True)}


def test_a_borrowed_difference_is_that_between_two_clips_of_one_class():
    step = sa.Blend((1, 1), borrowed=True, donors=[person(0, 0, 1), person(90, 0, 1), own := person(180, 180, 0)])
    changes = {
        tuple((step(own, seed=seed).skeleton.points - own.skeleton.points)[0].round(2).ravel()) for seed in range(20)
    }
    assert changes == {(0, 0, -1, 1, 0, 0), (0, 0, 1, -1, 0, 0)}


def test_a_partner_that_only_differs_in_pace_changes_little():
    t = np.linspace(0, 1, 8)
    own, late = person(90 * t, 0), person(90 * t**2, 0)
    moved = np.abs(sa.Blend((1, 1), donors=[late, late])(own, seed=0).skeleton.points - own.skeleton.points)
    assert moved.max() < 0.15 * np.abs(late.skeleton.points - own.skeleton.points).max()


@given(st.integers(0, 2**32))
def test_warping_finds_the_cheapest_path(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 6, 2, 3)).astype(np.float32)

    def paths(i, j):
        if min(i, j) < 0 or abs(i - j) > 2:
            return []
        earlier = [[]] if i == j == 0 else [*paths(i - 1, j), *paths(i, j - 1), *paths(i - 1, j - 1)]
        return [[*path, (i, j)] for path in earlier]

    distances = np.linalg.norm((first[:, None] - second).reshape(6, 6, -1), axis=2)
    best = min(paths(5, 5), key=lambda path: sum(distances[pair] for pair in path))
    warp(first, second, matches := np.empty(6))
    assert_allclose(matches, [np.mean([j for i, j in best if i == slot]) for slot in range(6)])


def test_a_clip_without_a_label_goes_by_the_donor_most_like_it():
    donors = [person(0, 90), person(10, 80), person(180, 90, 1), person(170, 60, 1)]
    step = sa.Blend(donors=donors)
    for donor in donors:
        assert_array_equal(step(donor.skeleton.points, seed=1, layout=ARMS), step(donor, seed=1).skeleton.points)


def test_a_bone_that_the_partner_lacks_stays():
    joints = person(90, 180).skeleton.points.copy()
    joints[:, 2] = np.nan
    partner, own = sa.Sample(skeleton=sa.Skeleton(joints, ARMS), label=0), person(0, 90)
    result = sa.Blend((1, 1), donors=[partner, partner])(own, seed=0).skeleton.points
    assert_allclose(result, person(90, 90).skeleton.points, atol=HALF_PRECISION)


def test_the_cloud_turns_with_its_bone():
    stick = sa.Layout(["root", "tip"], bones=[(0, 1)])
    along_x, along_y = (sa.Skeleton(np.array([[[1.0, 1, 1], tip]]), stick) for tip in ([2, 1, 1], [1, 2, 1]))
    own = sa.Sample(skeleton=along_x, cloud=sa.Cloud(np.array([[[1.5, 1.1, 1.2]]])), label=0)
    result = sa.Splice(donors=[own, sa.Sample(skeleton=along_y, label=0)])(own, seed=0)
    assert_allclose(result.cloud.points, [[[0.9, 1.5, 1.2]]], atol=1e-6)


def test_a_whole_body_keeps_its_wrists_together_and_its_face_rigid():
    clips = np.random.default_rng(0).uniform(0.2, 0.8, (2, 5, 543, 3))
    layout = sa.layout("holistic543")
    own, partner = (sa.Sample(skeleton=sa.Skeleton(clip, layout), label=0) for clip in clips)
    moves = (sa.Blend((1, 1), donors=[own, partner])(own, seed=0).skeleton.points - clips[0])[..., :2]
    assert np.abs(moves[:, 15]).min() > 0 and np.ptp(moves[:, layout.groups["face"]], axis=1).max() < 1e-9
    assert_allclose(moves[:, layout.groups["left_hand"][0]], moves[:, 15], atol=1e-9)


@pytest.fixture(scope="module")
def data():
    splits = ["train"] * 4 + ["test"] * 2
    clips = (sa.Skeleton(example_joints(seed=seed), "shrec22") for seed in range(6))
    return sa.as_dataset(
        [sa.Sample(skeleton=clip, label=row % 2, split=splits[row], id=row) for row, clip in enumerate(clips)]
    )


def test_held_out_clips_are_never_donors_whatever_the_policy_came_with(data, tmp_path):
    everyone = sa.Blend(donors=[replace(sample, split="train") for sample in data])
    fair = sa.Blend(donors=data[:4])
    assert sa.Blend(donors=data) == fair != everyone
    sa.augment(data, tmp_path / "more.h5", everyone, copies=3)
    with sa.open(tmp_path / "more.h5") as more:
        for variant in more[6:]:
            expected = fair(data[variant.id], seed=(0, variant.variant, sa.id_key(variant.id)))
            assert_allclose(variant.skeleton.points, expected.skeleton.points, atol=1e-6)
        assert "donors" not in more.history[-1]["policy"]


def test_held_out_clips_are_never_recombined(data, tmp_path):
    with pytest.raises(sa.InputError, match="only vary training clips"):
        sa.augment(data, tmp_path / "more.h5", sa.Splice(), splits=["train", "test"])


def test_what_cannot_work_names_the_fix(data):
    step = sa.Splice(donors=data)
    for call, message in [
        (lambda: sa.Splice()(data[0]), "with_donors"),
        (lambda: step(example_joints()), "layout="),
        (lambda: step(person(0, 0)), "22 bones and roots, and this clip has 3"),
        (lambda: step(example_joints()[..., :2], layout="shrec22"), "3D"),
        (lambda: step(replace(data[0], label=7, classes=None)), "label 7"),
        (lambda: sa.Splice(donors=data[:2]), "two clips"),
        (lambda: sa.Splice(donors="clips.h5"), "sa.open"),
        (lambda: sa.Splice(donors={"labels": [0, 0], "outlines": "AAAA"}), "damaged"),
    ]:
        with pytest.raises(sa.InputError, match=message):
            call()


def test_donors_of_another_layout_with_as_many_bones_are_refused_also_from_a_file():
    chain = sa.Layout(ARMS.names, bones=[(0, 1), (1, 2)])
    clip = sa.Sample(skeleton=sa.Skeleton(person(0, 90).skeleton.points, chain), label=0)
    blend = sa.Policy.from_json(sa.Blend(donors=[person(0, 90), person(90, 180)]).to_json())
    with pytest.raises(sa.InputError, match="another layout"):
        blend(clip, seed=0)
    with pytest.raises(sa.InputError, match="one layout"):
        sa.Blend(donors=[clip, person(0, 90)])
