import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

import skelaug as sa
from skelaug.synthetic import gestures


@pytest.fixture(scope="module")
def data():
    return sa.as_dataset(gestures(subjects=6, clouds=False))


def calls_of(data, *arguments, **options):
    calls = []

    def score(*given):
        calls.append(given)
        return 0.5

    sa.compare(data, *arguments, score=score, **options)
    return calls


def test_the_test_split_is_never_shown_and_subjects_stay_on_one_side(data):
    ((policy, train, held_out, seed),) = calls_of(data, ["hand"], seeds=1)
    assert (policy, seed) == (sa.preset("hand"), 0)
    assert len(held_out) and not set(train.subjects) & set(held_out.subjects)
    assert sorted([*train.ids, *held_out.ids]) == sorted(data.ids[data.indices("train")])


def test_folds_hold_out_each_training_clip_once(data):
    held_out = [id for _, _, clips, _ in calls_of(data, ["none"], seeds=1, folds=2) for id in clips.ids]
    assert sorted(held_out) == sorted(data.ids[data.indices("train")])


def test_the_test_split_is_scored_only_on_request_and_without_its_variants(data, tmp_path):
    sa.augment(data, tmp_path / "more.h5", "hand", copies=1, splits=("train", "test"))
    ((_, train, held_out, _),) = calls_of(tmp_path / "more.h5", ["none"], seeds=1, on="test")
    assert list(held_out.ids) == list(data.ids[data.indices("test")])
    assert len(train) == 2 * len(data.indices("train"))


def test_the_interval_is_that_of_a_paired_t_test(data):
    scores = {0: [0.61, 0.58, 0.66], 1: [0.70, 0.64, 0.71]}
    result = sa.compare(
        data, ["none", sa.Rotate(5)], score=lambda policy, *given: scores[policy != sa.preset("none")][given[2]]
    )
    expected = stats.ttest_rel(scores[1], scores[0]).confidence_interval()
    np.testing.assert_allclose(result["policies"][1]["interval"], expected)
    assert "| Rotate(degrees=(-5.0, 5.0), axis='z') | 0.6833 | 0.0379 | +0.0667" in repr(result)


def test_a_folder_resumes_and_refuses_another_model(data, tmp_path):
    seen = []

    def score(policy, train, held_out, seed, width):
        seen.append(seed)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return seed + width

    def compare(width):
        return sa.compare(data, ["none", "hand"], score=partial(score, width=width), seeds=2, out=tmp_path)

    with pytest.raises(KeyboardInterrupt):
        compare(10)
    assert compare(10)["policies"][1]["scores"] == [10, 11] and seen == [0, 0, 1, 1, 1]
    with pytest.raises(sa.InputError, match="differs in score"):
        compare(20)


def first_number(policy, train, held_out, seed):
    return policy(train[0], seed=0).skeleton.points[0, 0, 0]


def times(factor):
    return sa.Lambda(lambda joints: joints * factor)


def test_a_folder_keeps_functions_apart_whatever_the_policies_are_called(data, tmp_path):
    def means(policies, **more):
        return [row["mean"] for row in sa.compare(data, policies, score=first_number, seeds=1, **more)["policies"]]

    for policies in ({"x1.1": times(2), "x1.5": times(3)}, {"x1.1": times(4), 7: sa.Lambda(lambda joints: -joints)}):
        assert means(policies, out=tmp_path) == means(policies)
        assert len(set(means(policies))) == 2


def test_a_folder_refuses_other_tables_and_other_bound_values(data, tmp_path):
    def sized(hidden):
        return lambda policy, train, held_out, seed: sum(hidden)

    sa.compare(data, ["none"], score=sized((8,)), seeds=1, out=tmp_path)
    with pytest.raises(sa.InputError, match="differs in score"):
        sa.compare(data, ["none"], score=sized((8, 8)), seeds=1, out=tmp_path)
    with pytest.raises(sa.InputError, match="differs in classes"):
        sa.compare(replace(data, classes=sa.Classes(data.classes.names)), ["none"], score=sized((8,)), out=tmp_path)


def test_a_search_keeps_a_step_that_no_file_can_hold(data, tmp_path):
    start = sa.Compose([sa.Rotate(10), doubled := times(2)])
    found = sa.tune(data, start, score=lambda *_: 1, trials=2, out=tmp_path)
    assert found.policy.steps[1] is doubled and found["policy_file"] is None


def test_a_search_trains_no_policy_twice_and_finds_a_known_optimum(data, tmp_path, monkeypatch):
    tried = []

    def score(policy, train, held_out, seed):
        tried.append((policy, seed))
        return -abs(sum(step.degrees[1] for step in policy.leaves()) - 15)

    monkeypatch.chdir(tmp_path)
    assert sa.tune(data, sa.Rotate(10), score=score).policy == sa.Compose([sa.Rotate(15)])
    assert len(set(tried)) == len(tried) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": lambda policy: 1}, "policy, train, held_out, seed"),
        ({"score": 3}, "policy, train, held_out, seed"),
        *(({"score": lambda *_, bad=bad: bad}, "one finite number") for bad in (None, np.nan, "0.9", [0.3, 0.9])),
        ({"policies": ["none", "hnad"]}, "unknown policy"),
        ({"policies": [sa.Rotate().on(layout="shrec22")]}, "the policy alone"),
        ({"policies": "hand"}, "a list"),
        ({"on": "train"}, "validation, test"),
        ({"on": "test", "folds": 2}, "folds"),
    ],
)
def test_bad_arguments_name_their_cause(options, message, data):
    with pytest.raises(sa.InputError, match=message):
        sa.compare(data, **{"policies": ["none"], "score": lambda *_: 1, **options})


def test_one_clip_a_class_leaves_nothing_to_compare_on(data):
    with pytest.raises(sa.InputError, match="no class has both"):
        calls_of(data[:14], ["none"])


def test_neither_needs_torch():
    program = """
import sys, skelaug as sa
data = sa.synthetic.gestures(subjects=3, clouds=False)
print(sa.compare(data, ["none"], score=lambda *_: 7)["policies"][0]["mean"])
print(len(sa.tune(data, score=lambda *_: 7, trials=2)["trials"]), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["7.0", "2", "False"]
