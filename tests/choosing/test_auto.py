from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from typer.testing import CliRunner

import skelaug as sa
from skelaug.choosing.probe import PENALTY, Probe, standardised
from skelaug.cli.main import app
from skelaug.synthetic import gestures
from skelaug.testing import example_joints


def sweeps(angles, count=60, **classes):
    """One hand that sweeps at its class's angle, in degrees."""
    random, names = np.random.default_rng(0), sa.Classes([f"to {angle}" for angle in angles], **classes)

    def sweep(row):
        angle = np.radians(angles[row % len(angles)] + random.normal(0, 0.5))
        path = np.linspace(0, 0.3, 12)[:, None, None] * (np.cos(angle), np.sin(angle), 0)
        clip = sa.Skeleton(example_joints()[0] + path, "shrec22")
        return sa.Sample(skeleton=clip, label=row % len(angles), id=row, subject=row // 12, classes=names)

    return sa.as_dataset([sweep(row) for row in range(count)])


def test_the_probe_is_a_ridge_regression_on_the_other_subjects():
    probe = Probe(sa.as_dataset([each for each in gestures(subjects=4, clouds=False) if each.split == "train"]))
    features, labels = probe.drawn(sa.preset("none"), 0)
    scores, held_out = probe._held_out_scores(features[None], labels[None], features), probe.groups == 0
    features = standardised(features, features[None])
    ridge = Ridge(PENALTY * (~held_out).sum(), fit_intercept=False).fit(
        features[~held_out], np.eye(14)[labels[~held_out]]
    )
    np.testing.assert_allclose(scores[held_out], ridge.predict(features[held_out]), atol=2e-3)


def test_a_step_that_blurs_the_classes_is_left_out(capsys):
    policy = sa.fit(sweeps([0, 4, 8]))
    assert sa.Rotate not in map(type, policy.steps) and sa.BoneScale in map(type, policy.steps)
    assert "Leaving out Rotate is clearly better" in capsys.readouterr().out


def test_the_probe_learns_mirrored_clips_under_their_exchanged_labels():
    probe = Probe(sweeps([0, 180, 90], mirror=[(0, 1)]))
    assert probe.drawn(sa.Mirror(), 0)[1].tolist() == [1, 0, 2] * 20
    assert probe.verdict(sa.Mirror()).hits.all()


@pytest.mark.parametrize(("table", "mirrors"), [("keep", False), ([(0, 1)], True)])
def test_a_mirror_is_left_out_where_the_side_tells_the_class(table, mirrors):
    random, names = np.random.default_rng(0), sa.Classes(["left", "right"], mirror=table)
    pose = random.normal(size=(17, 2))
    pose[2::2], pose[0, 0] = pose[1::2] * (-1, 1), 0

    def raised_wrist(row):
        clip = pose + random.normal(0, 0.01, (12, 17, 2))
        clip[:, 9 + row % 2, 1] += np.linspace(0, 2, 12)
        return sa.Sample(skeleton=sa.Skeleton(clip, "coco17"), label=row % 2, id=row, subject=row // 8, classes=names)

    assert (sa.Mirror in map(type, sa.fit([raised_wrist(row) for row in range(32)], quiet=True).steps)) == mirrors


def test_the_probe_takes_a_lone_hand_alike_in_either_slot():
    clip = np.stack([example_joints()[:, 1:], np.full_like(example_joints()[:, 1:], np.nan)], axis=1)
    clips = [sa.Skeleton(each, "mediapipe21", dims="TMJC") for each in (clip, clip[:, ::-1], 2 * clip, clip[::-1])]
    probe = Probe(sa.as_dataset([sa.Sample(skeleton=each, label=row // 2, id=row) for row, each in enumerate(clips)]))
    features, _ = probe.drawn(sa.preset("none"), 0)
    np.testing.assert_allclose(features[0], features[1], atol=1e-4)


def test_the_preset_stays_without_evidence_and_a_mirror_table_is_proposed(capsys):
    policy = sa.fit(sweeps([0, 180, 90]))
    assert policy.steps[-8:] == sa.preset("hand").steps
    assert "--mirror 'to 0:to 180'" in capsys.readouterr().out


def test_held_out_clips_are_never_read():
    data = sweeps([0, 90], 36)

    class Guarded(sa.Source):
        def load(self, row, clouds):
            assert row < 24
            return data[row]

    guarded = replace(data.with_splits(["train"] * 24 + ["val", "test"] * 6), source=Guarded(), _resident=[])
    assert sa.fit(guarded, quiet=True) == sa.fit(data[:24], quiet=True)


@pytest.mark.parametrize(("layout", "table", "mirrors"), [("coco17", None, False), ("coco17", (), True)])
def test_a_body_is_mirrored_only_with_a_table(layout, table, mirrors):
    classes, clips = sa.Classes(["a"], mirror=table), np.random.default_rng(0).normal(size=(3, 9, 17, 2))
    data = [sa.Sample(skeleton=sa.Skeleton(clip, layout), label=0, classes=classes) for clip in clips]
    assert any(isinstance(step, sa.Mirror) for step in sa.fit(data, quiet=True).steps) == mirrors


def test_clouds_alone_get_a_preset(synthetic_gestures):
    assert sa.fit([replace(each, skeleton=None) for each in synthetic_gestures], quiet=True) == sa.preset("strong")


def test_auto_is_the_fitted_policy_in_commands_and_comparisons(tmp_path):
    sa.write(store := tmp_path / "in.h5", sweeps([0, 90], 24))
    for arguments in (
        ["fit", store, "--out", tmp_path / "fit.json"],
        ["augment", store, tmp_path / "out.h5", "--policy", "auto"],
    ):
        assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    fitted = sa.load_policy(tmp_path / "fit.json")
    assert fitted(example_joints(), layout="shrec22").shape == example_joints().shape
    with sa.open(tmp_path / "out.h5") as out:
        assert sa.Policy.from_dict(out.history[-1]["policy"]) == sa.with_donors(fitted, None)
    result = sa.compare(store, ["auto"], score=lambda policy, train, *_: policy == sa.fit(train, quiet=True), seeds=1)
    assert result["policies"][0]["mean"] == 1
    with pytest.raises(sa.InputError, match=r"sa\.fit"):
        sa.load_policy("auto")
