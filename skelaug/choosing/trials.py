"""A model on some splits of the data, on which policies are tried."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.choosing.result_files import claim, folder_name
from skelaug.choosing.splits import HELD_OUT, with_folds, with_validation
from skelaug.data.dataset import TEST, TRAIN, UNUSED, Dataset
from skelaug.data.open import as_dataset
from skelaug.errors import InputError
from skelaug.transforms.policy import Policy

Run = dict[str, Any]


class Trials:
    """What a comparison or a search needs of a model, be it a built-in one or the user's own.

    Scores come from the validation clips if there are any, and else from the test split.
    """

    writes = True  # Of several ranks that train together, only one does.

    def __init__(self, splits: Sequence[Dataset], fingerprints: Sequence[str]) -> None:
        if len(set(fingerprints)) < len(splits):
            raise InputError("protocol: two of the protocols split the data in the same way")
        common = [name for name in HELD_OUT if all(len(each.indices(name)) for each in splits)]
        if not common:
            raise InputError(f"{splits[0].name} has no test split to compare on; use --validation-subjects or --folds")
        self.splits, self.scored_on = splits, common[0]
        for data in splits:
            if not np.isin(data.labels[data.indices(self.scored_on)], data.labels[data.indices(TRAIN)]).any():
                raise InputError(
                    f"{data.name}: no class has both training and {self.scored_on} clips, so every policy would score "
                    "0; each class needs clips of at least two subjects, or two clips if there are no subjects"
                )
        self.score_name = "accuracy" if self.scored_on == TEST else "validation_accuracy"

    def plan(self, policy: Any, name: str, seed: int, split: int) -> Any:
        """One run, checked but not begun. It has the attribute `policy`."""
        raise NotImplementedError

    def result(self, plan: Any, folder: Path | None) -> Run:
        """The run's result, after whatever training is still to be done."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """What must be the same for a folder's runs to be used again."""
        raise NotImplementedError

    def default_folder(self, command: str, identity: dict[str, Any]) -> Path | None:
        return None

    def plans(self, policy: Any, name: str, seed: int) -> list[Any]:
        return [self.plan(policy, name, seed, split) for split in range(len(self.splits))]

    def claim(self, command: str, out: str | PathLike[str] | None, **more: Any) -> Path | None:
        identity = {**self.identity(), **more}
        folder = self.default_folder(command, identity) if out is None else Path(out)
        if folder is not None and self.writes:
            claim(folder, identity)
        return folder

    def run(self, plans: Sequence[Any], name: str, seed: int, folder: Path | None) -> list[Run]:
        """The results of what `plans` returned."""
        results, title = [], Path(name).stem if name.lower().endswith(".json") else name
        for split, plan in enumerate(plans, 1):
            home = Path(folder_name(title, plan.policy.to_dict()), f"split{split}-seed{seed}")
            result = self.result(plan, folder and folder / home)
            results.append({**result, "policy": name, "out": folder and home.as_posix()})
        return results

    def facts(self, runs: Sequence[Run]) -> dict[str, Any]:
        """What one policy's runs were trained and scored on."""
        raise NotImplementedError

    def _agreed(self, names: Sequence[str], runs: Sequence[Run]) -> dict[str, Any]:
        """One value where the runs agree, and a list where they differ."""
        columns = {name: [each[name] for each in runs] for name in names}
        facts = {name: own[0] if own.count(own[0]) == len(own) else own for name, own in columns.items()}
        return {**facts, "splits": len(self.splits), "scored_on": self.scored_on}


def protocols_of(data: Any) -> list[Dataset]:
    """`data` is one data set, or a list of Datasets, one for each protocol."""
    several = isinstance(data, list | tuple) and data and all(isinstance(each, Dataset) for each in data)
    return list(data) if several else [as_dataset(data)]


def without_test(data: Dataset) -> Dataset:
    return data.with_splits(np.where(data.splits == TEST, UNUSED, data.splits))


def splits_of(protocols: Sequence[Dataset], folds: int | None, subjects: int = 0, share: float = 0.0) -> list[Dataset]:
    """Each protocol with so many validation subjects, or such a share of validation clips; or else in folds."""
    if folds is None:
        return [with_validation(each, subjects, share) for each in protocols]
    if subjects or share:
        raise InputError(
            "folds chooses the validation clips itself; leave out validation_subjects and validation_fraction"
        )
    return [fold for each in protocols for fold in with_folds(each, folds)]


def name_of(policy: Any) -> str:
    return repr(policy) if isinstance(policy, Policy) else "none" if policy is None else str(policy)
