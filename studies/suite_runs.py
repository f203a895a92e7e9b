"""Runs of the suite. Each is a line of a log that is kept with the docs, so the suite resumes on any machine."""

import csv
import json
import math
import tempfile
from dataclasses import replace
from pathlib import Path

from sign_data import holistic
from sign_network import accuracy
from suite_tasks import EVERY_TASK

import skelaug as sa
from skelaug.choosing.result_files import folder_name
from skelaug_models import Runtime, Settings, train
from skelaug_models.recipes import final_fit
from skelaug_models.run_plan import TrainingTask

LOG = Path(__file__).parents[1] / "docs/results/suite.jsonl"


def logged():
    return [json.loads(line) for line in LOG.read_text("utf-8").splitlines()] if LOG.exists() else []


def run_of(task, column, policy, updates, seed, choosing=False, settings=None):
    """One model's record. It is trained unless the log has a run with the same steps and settings."""
    steps = folder_name("", sa.with_donors(policy, None).to_dict())
    key = {"task": task, "choosing": choosing, "steps": steps, "updates": updates, "seed": seed}
    if not (run := next((e for e in logged() if key.items() <= e.items() and e.get("settings") == settings), None)):
        result = _trained(EVERY_TASK[task], policy, updates, seed, choosing, settings or {})
        run = {**key, **({"settings": settings} if settings else {}), "column": column, **result}
        with LOG.open("a", encoding="utf-8") as file:
            file.write(json.dumps(run) + "\n")
    return {**run, "column": column}


def _trained(task, policy, updates, seed, choosing, given):
    data, settings = task.data(seed, choosing), Settings(model=task.model, **given)
    if task.model == "conv1d":
        return _on_raw_rows(data, sa.with_donors(policy, data), updates, seed)
    if updates is not None:
        settled = TrainingTask.settle(data, settings, seed)
        steps = max(1, settled.facts["train_clips"] // settled.recipe.batch_size)
        settings = replace(settings, epochs=math.ceil(updates / steps))
    runtime = Runtime(precision="float32", threads=1, eval_every=10**6, save_every=math.inf, progress=False)
    with tempfile.TemporaryDirectory() as folder:
        result = train(data, settings, policy=policy, seed=seed, out=folder, runtime=runtime)
        with Path(folder, "curves.csv").open(newline="") as file:
            fit = final_fit(list(csv.DictReader(file)))
    return {
        "accuracy": round(result["accuracy"], 2),
        "train_accuracy": round(fit, 2),
        **{name: result[name] for name in ("train_clips", "test_clips", "epochs", "cpu_seconds")},
        "device": result["hardware"]["device"],
    }


def _on_raw_rows(data, policy, updates, seed):
    fold = [data.splits == split for split in ("train", "test")]
    counts = {"train_clips": int(fold[0].sum()), "test_clips": int(fold[1].sum())}
    return {"accuracy": round(accuracy(holistic(), fold, policy, "raw", updates, seed), 2), **counts}
