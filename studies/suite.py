"""Thirteen tasks under no augmentation, three other projects' recipes, the task's preset and `auto`."""

import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from suite_runs import run_of
from suite_tasks import TASKS

import skelaug as sa
from skelaug_models.recipes import FITTED_ACCURACY

SEEDS = 3
UPDATES = {"ddnet": 1800, "conv1d": 900, "fppr": 1000, "e2eet": 1000}  # The trainer's least, for its three models.
SHORTER = (3, 9)  # `none` also trains for a third and a ninth as long, and its best counts.
PEERS = ("paper", "pyskl", "CTR-GCN")
COLUMNS = ("none", *PEERS, "preset", "auto")


def suite(lab):
    """After each task, all runs so far. Those that are logged already are not trained again."""
    runs = []
    with ProcessPoolExecutor(lab.jobs, get_context("spawn")) as pool:  # CUDA does not survive a fork
        for name, task in TASKS.items():
            for seed in range(SEEDS):
                task.whole(seed)  # writes the store before any worker asks for it
            updates = updates_for(name)
            jobs = [
                pool.submit(_run, name, column, updates // divisor, seed)
                for column in COLUMNS
                for divisor in ((1, *SHORTER) if column == "none" else (1,))
                for seed in range(SEEDS)
            ]
            yield (runs := runs + [job.result() for job in jobs])


def _run(name, column, updates, seed):
    return run_of(name, column, policy_of(column, TASKS[name], seed), updates, seed)


def updates_for(name):
    """A built-in model gets three times as many if it underfits the training clips under the task's preset."""
    task = TASKS[name]
    updates = UPDATES[task.model]
    if task.model == "conv1d":
        return updates
    fit = run_of(name, "preset", sa.preset(task.preset), updates, seed=0)["train_accuracy"]
    return updates if fit >= FITTED_ACCURACY else 3 * updates


def policy_of(column, task, seed):
    data = task.data(seed)
    if column == "auto":
        return sa.fit(data, quiet=True)
    turns = sa.Rotate(round(math.degrees(0.3), 2), "xyz" if data.skeleton_format.dimensions == 3 else "z")
    return {
        "none": sa.preset("none"),
        "paper": sa.preset("augmentgest"),
        "pyskl": sa.Compose([sa.Stretch((0.9, 1.1)), turns, sa.Resample(32, "random")]),
        "CTR-GCN": sa.Compose([sa.TemporalCrop((0.5, 1)), turns]),
        "preset": sa.preset(task.preset),
    }[column]
