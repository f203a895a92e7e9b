"""The sign language study. Each run is trained once and kept in a folder, unless the published results have it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sign_data import SETS
from sign_network import INPUTS, accuracy

import skelaug as sa
from skelaug.choosing.result_files import folder_name, read_json, write_json

SEEDS = 3
_KEPT = Path(__file__).parents[1] / "docs/results"
RESULTS = {"reporting": _KEPT / "sign.json", "choosing": _KEPT / "sign-search.json"}
PRESETS = ("none", "hand", "body", "strong", "sign")


@dataclass(frozen=True)
class Trial:
    name: str
    policy: sa.Policy
    inputs: str = "raw"
    budget: float = 1.0  # The share of the set's updates.


def sign(lab, seeds=SEEDS):
    """The presets on the signers for reporting, and `none` also with every form of input and other budgets."""
    return [
        scored(lab.folder / "sign", data, "reporting", trial, seeds) for data in SETS for trial in _trials(SETS[data]())
    ]


def _trials(signs):
    for inputs in INPUTS if signs.scores else INPUTS[:-1]:
        names = PRESETS if inputs in ("raw", "normalised") else ("none", "sign")
        yield from (Trial(name, sa.preset(name), inputs) for name in names)
        yield Trial("none", sa.preset("none"), inputs, budget=0.25)
    yield from (Trial(name, sa.preset(name), budget=3) for name in ("none", "sign"))


def scored(folder, data, part, trial, seeds):
    """The trial's record. `scores` has a row for each fold and a column for each seed."""
    signs = SETS[data]()
    updates = round(trial.budget * signs.updates)
    settings = {"inputs": trial.inputs, "updates": updates}
    record = json.loads(json.dumps({"data": data, "policy": trial.name, **settings, "steps": trial.policy.to_dict()}))
    for published in json.loads(RESULTS[part].read_text("utf-8")) if RESULTS[part].exists() else ():
        if record.items() <= published.items() and len(published["scores"][0]) == seeds:
            return published

    def score(number, seed):
        title = f"{data} {part} fold{number} seed{seed}"
        file = folder / f"{folder_name(title, [title, settings, trial.policy.to_dict()])}.json"
        if not file.exists():
            result = accuracy(signs, signs.folds[part][number], trial.policy, trial.inputs, updates, seed)
            write_json(file, {"accuracy": result})
        return read_json(file)["accuracy"]

    folder.mkdir(parents=True, exist_ok=True)
    scores = np.array([[score(number, seed) for seed in range(seeds)] for number in range(len(signs.folds[part]))])
    return {**record, "scores": scores.round(2).tolist()}
