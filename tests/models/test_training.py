import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.metrics import confusion_matrix

import skelaug as sa
from skelaug.choosing.result_files import check_home
from skelaug.errors import InputError
from skelaug.synthetic import gestures
from skelaug_models import load_model
from skelaug_models.optimiser import PhaseOptimiser
from tiny_models import TINY


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def more_data():
    return gestures(subjects=6, trials=2)


@pytest.mark.parametrize("model", TINY)
def test_each_model_learns_synthetic_gestures_and_its_checkpoint_agrees(model, quick, more_data, tmp_path):
    result = quick(source=more_data, model=model, epochs=20, batch_size=16, runtime={"eval_every": 10}, **TINY[model])
    assert result["accuracy"] > 50  # chance is 7%

    trained, test = load_model(tmp_path / "run"), more_data.indices("test")
    guesses = trained.predict([more_data[row] for row in test]).argmax(1)
    assert 100 * np.mean(guesses == more_data.labels[test]) == pytest.approx(result["accuracy"])
    header, *rows = rows_of(tmp_path / "run/confusion.csv")
    assert header[1:] == trained.classes == list(more_data.classes.names)
    np.testing.assert_array_equal(np.array(rows)[:, 1:].astype(int), confusion_matrix(more_data.labels[test], guesses))
    if model == "e2eet":
        assert trained.network.log_variances.all()  # they start at zero


@pytest.mark.plots
def test_the_run_folder_and_the_result_say_what_was_done(quick, data, tmp_path):
    result = quick(epochs=3, policy="augmentgest", seed=4)
    files = ["confusion.csv", "confusion.png", "curves.csv", "curves.png", "model.pt", "result.json", "settings.json"]
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == files
    stated = {
        "dataset": data.name,
        "protocol": data.protocol,
        "classes": 14,
        "epochs": 3,
        "policy": "augmentgest",
        "seed": 4,
    }
    stated |= {f"{split}_clips": len(data.indices(split)) for split in ("train", "test")}
    assert stated.items() <= json.loads((tmp_path / "run/result.json").read_text()).items()
    header, *epochs = rows_of(tmp_path / "run/curves.csv")
    assert len(epochs) == 3 and float(epochs[-1][header.index("test_accuracy")]) == result["accuracy"]


def test_the_seed_and_the_policy_decide_the_weights_and_nothing_else_does(quick, weights):
    before = torch.get_rng_state()
    quick(policy="augmentgest")
    assert torch.equal(before, torch.get_rng_state())
    quick("again", policy="augmentgest", runtime={"workers": 2, "eval_every": 5, "save_every": 0})
    torch.testing.assert_close(weights(), weights("again"), rtol=0, atol=0)
    for out, change in {"seed": {"seed": 1}, "policy": {"policy": "none"}, "copies": {"copies": 1}}.items():
        quick(out, **{"policy": "augmentgest", **change})
        assert not torch.equal(weights()["blocks.0.weight"], weights(out)["blocks.0.weight"])


@pytest.mark.parametrize("policy", [sa.MixUp(), sa.CutMix()], ids=["mixup", "cutmix"])
def test_soft_labels_reach_the_loss(policy, quick, monkeypatch):
    seen, cross_entropy = [], torch.nn.functional.cross_entropy

    def spy(logits, labels, **options):
        seen.append(labels)
        return cross_entropy(logits, labels, **options)

    monkeypatch.setattr("torch.nn.functional.cross_entropy", spy)
    quick(policy=policy)
    assert ((torch.cat(seen) > 0).sum(1) == 2).any()


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        pytest.param({"epochs": 3, "policy": "augmentgest"}, [2, 5, 1], id="fast"),
        pytest.param({"epochs": 4, "recipe": "published", "batch_size": None}, [1, 1, 1], id="across-phases"),
        pytest.param({"model": "fppr", "recipe": "published", **TINY["fppr"]}, [6], id="noisy-lstm"),
    ],
)
def test_an_interrupted_run_ends_exactly_as_an_unbroken_one(settings, steps, quick, weights, tmp_path, monkeypatch):
    quick("unbroken", **settings)
    real_step, left, taken = PhaseOptimiser.step, [], []

    def step(*arguments):
        if left and len(taken) == left[0]:
            raise KeyboardInterrupt
        taken.append(1)
        return real_step(*arguments)

    monkeypatch.setattr(PhaseOptimiser, "step", step)
    for limit in np.cumsum(steps):
        left[:] = [limit]
        with pytest.raises(KeyboardInterrupt):
            quick(runtime={"save_every": 0}, **settings)
    left.clear()
    quick(**settings)
    torch.testing.assert_close(weights(), weights("unbroken"), rtol=0, atol=0)
    assert rows_of(tmp_path / "run/curves.csv") == rows_of(tmp_path / "unbroken/curves.csv")
    norm = next(name for name in reversed(weights()) if name.endswith("num_batches_tracked"))
    assert len(taken) == weights()[norm]  # no step was taken twice


def test_a_finished_run_is_returned_untouched(quick, tmp_path):
    first, written = quick(), (tmp_path / "run/model.pt").stat().st_mtime_ns
    assert quick() == first and (tmp_path / "run/model.pt").stat().st_mtime_ns == written


def test_a_folder_with_other_settings_or_data_is_refused_and_kept(quick, data, tmp_path):
    samples = list(data)
    quick(source=samples)
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    moved = [replace(samples[0], skeleton=sa.Rotate(degrees=(1, 1))(samples[0].skeleton)), *samples[1:]]
    changes = {
        "seed": {"seed": 1},
        "epochs": {"epochs": 3},
        "policy": {"policy": "augmentgest"},
        "data": {"source": moved},
    }
    for named, change in changes.items():
        with pytest.raises(InputError, match=f"differs in {named}"):
            quick(**{"source": samples, **change})
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before


def test_a_run_outlives_the_name_of_its_size(quick, tmp_path):
    first, stored = quick(model="e2eet", epochs=1, **TINY["e2eet"]), tmp_path / "run/settings.json"
    settings = json.loads(stored.read_text())
    stored.write_text(json.dumps(settings | {"size": "small"}))
    assert quick(model="e2eet", epochs=1, **TINY["e2eet"]) == first
    stored.write_text(json.dumps({"format": settings.pop("format"), "splits": {"1": settings | {"size": "small"}}}))
    check_home(stored.parent, {"splits": {"1": settings}})  # As a comparison has them.
    stored.write_text(json.dumps({"format": 1, **settings}))
    with pytest.raises(InputError, match=r"differs in card\.network"):
        quick(model="e2eet", epochs=1, **TINY["e2eet"] | {"size": "small"})


def test_someone_elses_model_file_is_not_overwritten(quick, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/model.pt").write_text("precious")
    with pytest.raises(InputError, match=r"holds model\.pt"):
        quick()


def test_default_folders_differ_by_settings(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [quick(None, epochs=epochs)["out"] for epochs in (1, 2, 1)]
    assert folders[0] == folders[2] != folders[1] and len(list((tmp_path / "runs").iterdir())) == 2


def test_a_run_keeps_the_folder_that_the_first_release_gave_it_and_so_resumes(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips = (np.arange(4 * 9 * 21 * 3) * 37 % 101 + 1.0).reshape(4, 9, 21, 3)
    samples = [sa.Sample(skeleton=sa.Skeleton(clip, "mediapipe21"), label=row % 2) for row, clip in enumerate(clips)]
    assert (
        Path(quick(None, source=samples, policy=sa.Rotate(), epochs=1)["out"]).name
        == "samples-ddnet-custom-seed0-9f21e02a"
    )


def test_data_without_a_test_split_trains_and_claims_no_accuracy(quick, data):
    result = quick(source=[replace(sample, split=None) for sample in data])
    assert result["accuracy"] is None and result["train_clips"] == len(data)


@pytest.mark.plots
def test_class_names_stay_text(quick, data, tmp_path):
    classes = sa.Classes(("=1+1", r"$\nonsense{$", *data.classes.names[2:]))
    quick(source=[replace(sample, classes=classes) for sample in data])
    assert rows_of(tmp_path / "run/confusion.csv")[0][1:3] == ["'=1+1", r"$\nonsense{$"]
    assert load_model(tmp_path / "run").classes[0] == "=1+1"


def test_a_diverging_run_stops_without_a_model(quick, tmp_path):
    with pytest.raises(InputError, match="loss became nan"):
        quick(learning_rate=1e30)
    assert not (tmp_path / "run/model.pt").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "resnet"}, "model.*ddnet, e2eet, fppr"),
        ({"size": "huge"}, "size.*small, paper"),
        ({"recipe": "slow"}, "recipe.*fast, published"),
        ({"epochs": 0}, "epochs"),
        ({"batch_size": 1}, "batch_size"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"validation_subjects": 9}, "validation_subjects.*at least 10"),
        ({"network": {"depth": 3}}, "no setting 'depth'"),
        ({"network": {"width": "wide"}}, "cannot build ddnet"),
        ({"policy": "no-such-preset"}, "no-such-preset"),
        ({"runtime": {"device": "cuda:99"}}, "cuda:99"),
        ({"runtime": {"precision": "int8"}}, "precision"),
        ({"model": "fppr", "source": gestures(clouds=False)}, "fppr reads clouds"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(change, message, quick, tmp_path):
    with pytest.raises(InputError, match=message):
        quick(**change)
    assert not (tmp_path / "run").exists()


def test_after_one_step_the_norms_hold_that_steps_statistics_and_no_trace_of_their_start(quick, weights, monkeypatch):
    seen, forward = [], torch.nn.BatchNorm2d.forward
    monkeypatch.setattr(torch.nn.BatchNorm2d, "forward", lambda *given: (seen.append(given[1]), forward(*given))[1])
    quick(epochs=1, batch_size=42)
    variance = weights()["branches.jcd.1.running_var"]
    torch.testing.assert_close(variance, seen[0].var(dim=(0, 2, 3)), rtol=1e-3, atol=0)


def test_on_pictures_the_policy_alters_the_rendered_views(quick, monkeypatch):
    seen, step = [], PhaseOptimiser.step
    monkeypatch.setattr(PhaseOptimiser, "step", lambda *given: (seen.append(given[1][0]["views"]), step(*given))[1])
    tiny = {"model": "e2eet", **TINY["e2eet"], "network": {"stages": 1}, "batch_size": 42}
    quick("plain", epochs=1, **tiny)
    quick("turned", epochs=1, policy=sa.Rotate(degrees=(90, 90)), on_pictures=True, **tiny)
    torch.testing.assert_close(seen[1], seen[0].rot90(1, (2, 3)))
    for policy, message in [("hand", "skeleton|picture"), (sa.Mirror(), "changes labels"), (sa.Center(), "prepares")]:
        with pytest.raises(InputError, match=message):
            quick(policy=policy, on_pictures=True, **tiny)
    with pytest.raises(InputError, match="needs e2eet"):
        quick(on_pictures=True)
