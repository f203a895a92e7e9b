import json

import numpy as np
import pytest
from scipy import stats

import skelaug as sa
from skelaug.choosing.paired_scores import summarise
from skelaug.errors import InputError
from skelaug_models import Runtime, Settings, compare
from skelaug_models.training_loop import Trainer


@pytest.mark.parametrize(("splits", "seeds", "unit"), [(1, 4, "seed"), (3, 4, "seed"), (5, 1, "split")])
def test_differences_are_those_of_a_paired_t_test(splits, seeds, unit):
    accuracies = np.random.default_rng(0).normal(90, 2, (2, splits, seeds))
    summary = summarise(["a", "b"], accuracies)
    base, other = accuracies.mean(axis=1 if unit == "seed" else 2)
    first, second = summary["policies"]
    assert summary["paired_by"] == unit and first["difference"] is None
    assert second["interval"] == pytest.approx(stats.ttest_rel(other, base).confidence_interval(0.95))
    assert [second["mean"], second["std"]] == pytest.approx([accuracies[1].mean(), stats.tstd(other)])
    assert second["difference"] == pytest.approx((accuracies[1] - accuracies[0]).mean())


def test_a_single_pair_has_no_spread_and_no_interval():
    second = summarise(["a", "b"], np.array([[[90.0]], [[91.0]]]))["policies"][1]
    assert (second["difference"], second["std"], second["interval"]) == (1, None, None)


@pytest.fixture
def run(data, tmp_path):
    def call(policies=("none", "augmentgest"), source=data, epochs=1, train_subjects=None, **options):
        settings = Settings(epochs=epochs, train_subjects=train_subjects, batch_size=8, network={"width": 4})
        runtime = Runtime(device="cpu", threads=1, progress=False)
        return compare(source, policies, settings, out=tmp_path / "out", runtime=runtime, **{"seeds": 1, **options})

    return call


@pytest.mark.plots
def test_a_comparison_trains_only_what_is_missing_and_files_each_score_rightly(run, quick, tmp_path, monkeypatch):
    run()
    trained, fit = [], Trainer.fit
    monkeypatch.setattr(
        Trainer, "fit", lambda self: (trained.append((self.plan.policy_name, self.plan.seed)), fit(self))
    )
    result = run(seeds=2)
    assert trained == [("none", 1), ("augmentgest", 1)]
    for row in result["policies"]:
        assert row["scores"] == [each["accuracy"] for each in result["runs"] if each["policy"] == row["policy"]]
    assert result["policies"][1]["scores"][1] == quick(epochs=1, policy="augmentgest", seed=1)["accuracy"]
    assert json.loads((tmp_path / "out/comparison.json").read_text())["policies"] == result["policies"]
    assert (tmp_path / "out/comparison.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"differs in .*epochs"):
        run(epochs=2)


def test_each_seed_gives_all_policies_the_same_few_subjects(run):
    result = run(seeds=2, train_subjects=1)
    none0, other0, none1, other1 = (each["train_subjects"] for each in result["runs"])
    assert none0 == other0 != none1 == other1 and result["train_subjects"] == [none0, none1]


@pytest.mark.plots
def test_folds_are_scored_on_validation_subjects_and_names_stay_inside_the_folder(run, tmp_path):
    result = run({"../../$x{$": sa.Rotate(degrees=5)}, folds=2)
    assert (result["scored_on"], result["paired_by"]) == ("validation", "split")
    assert result["policies"][0]["scores"] == [each["validation_accuracy"] for each in result["runs"]]
    assert len(list((tmp_path / "out").glob("*/*/model.pt"))) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policies": ["none", "no-such-preset"]}, "no-such-preset"),
        ({"policies": ["none", "none"]}, "different names"),
        ({"seeds": 0}, "seeds"),
        ({"folds": 1}, "folds"),
    ],
)
def test_bad_arguments_are_refused_before_anything_trains(options, message, run, tmp_path):
    with pytest.raises(InputError, match=message):
        run(**options)
    assert not (tmp_path / "out").exists()


def test_there_must_be_held_out_clips_and_protocols_must_differ(run, data):
    with pytest.raises(InputError, match="no test split"):
        run(source=data.with_splits(np.full(len(data), "train")))
    with pytest.raises(InputError, match="same way"):
        run(source=[data, data])
