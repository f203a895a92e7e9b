"""The suite's thirteen tasks. Where a task uses only part of its training data, the seed chooses which."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from rescan import with_rescans

import skelaug as sa
from skelaug.choosing.result_files import folder_name
from skelaug.choosing.splits import with_some_validation, with_train_subjects
from skelaug.choosing.trials import without_test

STORES = Path("runs/studies")


@dataclass(frozen=True)
class Task:
    model: str
    preset: str
    whole: Callable[[int], sa.Dataset]  # From the seed, the data with its official split.
    subjects: int | None = None
    clips_a_class: int | None = None

    def data(self, seed, choosing=False):
        """For choosing, training clips that the task leaves unused stand in for the test split, or else a quarter."""
        whole = self.whole(seed)
        data = with_train_subjects(whole, self.subjects, seed)
        if self.clips_a_class:
            data = _with_few_clips(data, self.clips_a_class, seed)
        if not choosing:
            return data
        spare = (data.splits == "unused") & np.isin(np.arange(len(data)), whole.indices("train"))
        data = without_test(data)
        if not spare.any():
            data = with_some_validation(data)
            spare = data.splits == "validation"
        return data.with_splits(np.where(spare, "test", data.splits))


class RescannedTask(Task):
    def data(self, seed, choosing=False):
        return with_rescans(super().data(seed, choosing), seed)


def _with_few_clips(data, count, seed):
    rows, splits = np.random.default_rng(seed).permutation(data.indices("train")), data.splits.copy()
    for label in np.unique(data.labels[rows]):
        splits[rows[data.labels[rows] == label][count:]] = "unused"
    return data.with_splits(splits)


@cache
def stored(name, clouds=None, **options):
    """The data set from a store of its own, which opens at once the next time."""
    if "SKELAUG_DATA" not in os.environ:
        raise SystemExit("set SKELAUG_DATA to the folder of the data sets; docs/results.md lists them")
    source, words = Path(os.environ["SKELAUG_DATA"]), [name, clouds, options]
    store = STORES / f"{folder_name(name, words)}.h5"
    if not store.exists():
        with warnings.catch_warnings(action="ignore"):  # About the clips that the protocols leave out.
            sa.write(store, sa.open(source / name, clouds=clouds and source / clouds, **options))
    return sa.open(store)


def _shrec(classes, clouds=None):
    return lambda seed: stored("HandGestureDataset_SHREC2017", clouds, classes=classes)


def _split_by_seed(name, splits):
    return lambda seed: stored(name, protocol=f"split{seed % splits + 1}")


def _holistic(seed):
    """The signers on whom the preset `sign` was chosen may train, and the other five test."""
    data = stored("Holistic", mirror="keep", image_size=(640, 480))
    signers = [str(number) for number in range(5, 10)]
    splits = np.where(np.isin(data.subjects, signers), "test", "train")
    return data.with_splits(splits)


# The quickest come first.
TASKS = {
    "Holistic, one signer": Task("conv1d", "sign", _holistic, subjects=1),
    "SBU": Task("ddnet", "body", _split_by_seed("SBU", 5)),
    "MSR Action3D, two subjects": Task("ddnet", "body", lambda seed: stored("MSRAction3D/skeletons", mirror="keep"), 2),
    "SHREC-28, four subjects": Task("ddnet", "hand", _shrec(28), subjects=4),
    "Penn Action, ten clips a class": Task("ddnet", "body", lambda seed: stored("Penn_Action"), clips_a_class=10),
    "SFINGE3D": Task("ddnet", "hand", lambda seed: stored("SFINGE3D")),
    "JHMDB-14": Task("ddnet", "body", _split_by_seed("JHMDB", 3)),
    "NW-UCLA": Task("ddnet", "body", lambda seed: stored("NW-UCLA")),
    "Libras": Task("ddnet", "sign", lambda seed: stored("libras.npz")),
    "WLASL100": Task("ddnet", "sign", lambda seed: stored("WLASL100", protocol="val+test")),
    "SHREC-14 pictures, four subjects": Task("e2eet", "hand", _shrec(14), subjects=4),
    "SHREC-14 clouds, four subjects": Task("fppr", "hand", _shrec(14, "Processed_SHREC2017"), subjects=4),
    "MSR Action3D clouds": Task("fppr", "body", lambda seed: stored("MSRAction3D", mirror="keep")),
}
CLOUD_TASKS = [name for name, task in TASKS.items() if task.model == "fppr"]
# The suite's, and those of choices.py.
EVERY_TASK = TASKS | {
    **{f"{name}, rescanned": RescannedTask(**vars(TASKS[name])) for name in CLOUD_TASKS},
    "SHREC-14 clouds": Task("fppr", "hand", _shrec(14, "Processed_SHREC2017")),
    "SHREC-14 pictures": Task("e2eet", "hand", _shrec(14)),
}
