"""A run goes on for longer while its model has not fitted the training clips."""

from dataclasses import replace

import pytest
import torch

import skelaug as sa
from skelaug_models import Phase, Recipe, Runtime, Settings, compare, run_plan
from skelaug_models.networks.ddnet import MODEL
from skelaug_models.optimiser import PhaseOptimiser


@pytest.fixture(autouse=True)
def two_epochs_by_default(monkeypatch):
    brief = replace(MODEL.sizes["small"], fast=Recipe((Phase(2, 5e-3),), batch_size=8), least_steps=0)
    monkeypatch.setitem(MODEL.sizes, "small", brief)


def test_a_model_that_underfits_trains_three_times_as_long_unless_the_epochs_are_given(quick, capsys):
    assert quick("grown", epochs=None, runtime={"progress": True})["epochs"] == 6
    assert "goes on to 6 epochs" in capsys.readouterr().err
    assert quick("fixed", epochs=2)["epochs"] == 2


def test_a_model_that_fits_stops(quick, monkeypatch):
    monkeypatch.setattr(run_plan, "FITTED_ACCURACY", 0)
    assert quick(epochs=None)["epochs"] == 2


@pytest.mark.parametrize("killed_at", [11, 12])  # An epoch has five steps.
def test_a_growing_run_resumes_to_the_same_weights(killed_at, quick, weights, monkeypatch):
    quick("whole", epochs=None)
    real_step, taken = PhaseOptimiser.step, []

    def step(*arguments):
        taken.append(1)
        if len(taken) == killed_at:
            raise KeyboardInterrupt
        return real_step(*arguments)

    monkeypatch.setattr(PhaseOptimiser, "step", step)
    with pytest.raises(KeyboardInterrupt):
        quick(epochs=None, runtime={"save_every": 0})
    assert quick(epochs=None)["epochs"] == 6
    torch.testing.assert_close(weights(), weights("whole"), rtol=0, atol=0)


def test_mixed_clips_have_no_one_class_to_get_right_and_so_do_not_count(quick):
    assert quick(epochs=None, policy=sa.MixUp())["epochs"] == 2


def test_all_policies_of_a_comparison_get_as_many_updates(data, tmp_path):
    settings, quiet = Settings(network={"width": 4}), Runtime(progress=False, threads=1)
    assert compare(data, ["none"], settings, seeds=1, out=tmp_path / "runs", runtime=quiet)["runs"][0]["epochs"] == 2
