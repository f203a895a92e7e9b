"""The accuracy pages show what the raw results hold, and those were trained with today's presets."""

import json
from itertools import product
from pathlib import Path

import pytest

import skelaug as sa
from skelaug.transforms.presets import PRESETS

ROOT = Path(__file__).parents[2]
NAMES = ("presets", "ensemble", "table1", "table2", "table3", "table4", "figure3")


@pytest.fixture(autouse=True)
def studies_on_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "studies")


@pytest.mark.parametrize("name", NAMES)
def test_a_page_shows_its_raw_results(name):
    import pages

    comparisons = json.loads((ROOT / f"docs/results/{name}.json").read_text("utf-8"))
    assert pages.section(name, comparisons) in pages.page_of(name).read_text("utf-8")
    for row in (row for comparison in comparisons for row in comparison["policies"]):
        if row["policy"] in PRESETS and "steps" in row:
            assert sa.Policy.from_dict(row["steps"]) == sa.preset(row["policy"])


def test_the_sign_language_page_shows_its_raw_results():
    import pages

    records = json.loads((ROOT / "docs/results/sign.json").read_text("utf-8"))
    assert pages.section("sign", records) in pages.page_of("sign").read_text("utf-8")
    assert all(sa.Policy.from_dict(record["steps"]) == sa.preset(record["policy"]) for record in records)


def test_a_gain_on_signs_is_taken_against_the_strongest_baseline_too():
    import sign_tables

    runs = [
        ("none", "raw", 8, 50),
        ("sign", "raw", 8, 80),
        ("none", "normalised", 2, 60),
        ("sign", "normalised", 8, 70),
    ]
    records = [
        {"data": "set", "policy": policy, "inputs": inputs, "updates": updates, "scores": [[score - 1, score + 1]]}
        for policy, inputs, updates, score in runs
    ]
    assert [row[1:] for row in sign_tables.gains(records)[1:]] == [
        ["Plain: raw, 8 updates", "50.0", "80.0", "+30.0 (+30.0 to +30.0)", "60%"],
        ["Strongest: normalised, 2 updates", "60.0", "70.0", "+10.0 (+10.0 to +10.0)", "25%"],
    ]


def test_the_suites_headline_is_a_geometric_mean_against_the_best_budget_of_none():
    import suite_tables

    scores = [
        ("a", "none", 9, 50),
        ("a", "none", 3, 60),
        ("a", "auto", 9, 90),
        ("b", "none", 9, 80),
        ("b", "auto", 9, 80),
    ]
    names, clips = ("task", "column", "updates", "accuracy"), {"train_clips": 20, "test_clips": 100}
    assert suite_tables.table([dict(zip(names, each, strict=True)) | clips for each in scores])[1:] == [
        ["a", "20 / 100", "9", "60.0", "90.0"],
        ["b", "20 / 100", "9", "80.0", "80.0"],
        ["Mean", "", "", "70.0", "85.0"],
        ["Fewer errors than none", "", "", "0%", "50%"],
    ]


def test_arms_are_paired_by_seed_and_share_their_runs(store, tmp_path):
    from lab import Arm, Lab

    (tmp_path / "shrec-14.h5").symlink_to(store)
    lab, tiny = Lab(tmp_path), {"epochs": 1, "network": {"width": 4}}
    arms = [Arm("none", 90.0), Arm("the same", policy="none"), Arm("turned", policy=sa.Rotate())]
    plain, same, turned = (result := lab.compare("SHREC-14", "ddnet", arms, seeds=2, **tiny))["policies"]
    assert plain["scores"] == same["scores"] and plain["published"] == 90
    assert turned["scores"] == [run["accuracy"] for run in result["runs"] if run["policy"] == "turned"]
    assert len(list(tmp_path.glob("*/model.pt"))) == 4


def test_the_full_size_study_scores_the_models_together_by_their_mean_probabilities(store, tmp_path):
    import full_size
    import pages
    from lab import Lab

    (tmp_path / "shrec-14.h5").symlink_to(store)
    (tmp_path / "full-size").mkdir()
    # Two clips of class 0. DD-Net alone has the first right, and is sure enough to outvote the others.
    first_clip, lab = {"ddnet": [0.9, 0.1], "e2eet": [0.4, 0.6], "fppr": [0.4, 0.6]}, Lab(tmp_path)
    for model, policy, seed in product(first_clip, ("none", "hand"), range(2)):
        second_clip = [1, 0] if policy == "hand" else [0, 1]
        result = {"size": "paper", "train_clips": 8, "test_clips": 2, "epochs": 1}
        record = {"result": result, "labels": [0, 0], "probabilities": [first_clip[model], second_clip]}
        full_size._file(lab, model, policy, seed).write_text(json.dumps(record))
    comparisons = full_size.full_size(lab, ("none", "hand"), seeds=2)
    means = {each["model"]: [row["mean"] for row in each["policies"]] for each in comparisons}
    assert means == {"ddnet": [50, 100], "e2eet": [0, 50], "fppr": [0, 50], "together": [50, 100]}
    assert "| All three, SHREC-14 | 8 / 2 | 1 | none | 50.00 ± 0.00 |" in pages.section("full_size", comparisons)
