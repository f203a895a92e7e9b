"""Policies × seeds × splits, each policy set against the first."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np

from skelaug.choosing.own_model import OwnModelTrials, Score
from skelaug.choosing.paired_scores import summarise
from skelaug.choosing.result_files import write_json
from skelaug.choosing.splits import with_some_validation
from skelaug.choosing.trials import Trials, name_of, protocols_of, splits_of, without_test
from skelaug.data.dataset import TEST, TRAIN, Dataset
from skelaug.errors import InputError, look_up, whole_number

LONGEST_NAME = 40


class Comparison(dict[str, Any]):
    """The result of a comparison as plain data. It prints as a table."""

    def __repr__(self) -> str:
        rows = self["policies"]
        digits = 4 if max(abs(row["mean"]) for row in rows) <= 1 else 2  # Shares, or percentages.
        cells = [["Policy", "Mean", "Std", "Difference", "95% interval"]]
        for row in rows:
            spread = "" if row["std"] is None else f"{row['std']:.{digits}f}"
            gain = "" if row["difference"] is None else f"{row['difference']:+.{digits}f}"
            interval = " to ".join(f"{end:+.{digits}f}" for end in row["interval"] or [])
            cells.append([row["policy"].replace("|", "\\|"), f"{row['mean']:.{digits}f}", spread, gain, interval])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        measure = "accuracy (%) after the last epoch" if "epochs" in self else "score"
        heading = "{scored_on} {}; seeds: {seeds}, splits: {splits}; paired by {paired_by}".format(measure, **self)
        return "\n".join([heading, *(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)])


def compare(
    data: Any,
    policies: Sequence[Any] | Mapping[str, Any],
    *,
    score: Score,
    seeds: int = 3,
    folds: int | None = None,
    on: Literal["validation", "test"] = "validation",
    out: str | PathLike[str] | None = None,
) -> Comparison:
    """Train your own model with every policy and seed, and set each policy against the first.

    The result is a dict that prints as a table. Its "policies" give each one's mean, its paired difference from the
    first, and the 95% interval of that difference.

    Args:
        data: a Dataset, a path that `sa.open` reads or a list of Samples; or a list of Datasets, one for each protocol.
        policies: policies, presets' names or policy files; or a dict from names to those. The first is the baseline.
        score: a function `(policy, train, held_out, seed)` that trains on the Dataset `train`, and returns the accuracy
            on the Dataset `held_out`, or any number that is better when higher.
        seeds: how many times each policy is trained on each split, with seeds 0, 1 and so on.
        folds: cross-validate over this many groups of the training subjects.
        on: "validation" holds out the data's validation clips, or else a quarter of its training subjects. Use "test"
            only to report a policy that is already chosen.
        out: a folder that keeps each score, so that the same call resumes. By default nothing is written.

    Example:
        >>> import skelaug as sa
        >>> def nearest_clip(policy, train, held_out, seed):
        ...     def features(samples):
        ...         return [sa.jcd(sample.skeleton).mean(axis=0) for sample in samples]
        ...     known = features(policy.batch(list(train), seed=seed))
        ...     nearest = [((known - clip) ** 2).sum(axis=1).argmin() for clip in features(held_out)]
        ...     return (train.labels[nearest] == held_out.labels).mean()
        >>> comparison = sa.compare(sa.synthetic.gestures(clouds=False), ["none", "hand"], score=nearest_clip)
        >>> [row["policy"] for row in comparison["policies"]]
        ['none', 'hand']
    """
    named, protocols = named_policies(policies), protocols_of(data)
    if look_up("on", on, {"validation": False, TEST: True}):
        if folds is not None:
            raise InputError("folds scores on the training subjects; leave it out to compare on the test split")
        splits = [_with_test_alone(each) for each in protocols]
    else:
        splits = [with_some_validation(each) for each in splits_of(list(map(without_test, protocols)), folds)]
    return run_comparison(OwnModelTrials(splits, score), named, seeds, out)


def run_comparison(trials: Trials, named: Mapping[str, Any], seeds: int, out: str | PathLike[str] | None) -> Comparison:
    # The seed varies slowest, so that a comparison that is cut short holds whole pairs.
    order = [(name, seed) for seed in range(whole_number("seeds", seeds, 1)) for name in named]
    planned = [trials.plans(named[name], name, seed) for name, seed in order]
    folder = trials.claim("compare", out)
    runs = [run for plans, key in zip(planned, order, strict=True) for run in trials.run(plans, *key, folder)]
    scores = np.reshape([run[trials.score_name] for run in runs], (seeds, len(named), -1)).transpose(1, 2, 0)
    facts = trials.facts([run for run in runs if run["policy"] == runs[0]["policy"]])
    comparison = {**facts, "seeds": seeds, **summarise(list(named), scores), "runs": runs}
    if folder is not None and trials.writes:
        write_json(folder / "comparison.json", comparison)
    return Comparison(comparison, out=folder and str(folder))


def named_policies(policies: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(policies, Mapping) and policies:
        return {str(name): policy for name, policy in policies.items()}
    if isinstance(policies, str) or not isinstance(policies, Sequence) or not policies:
        raise InputError(f"policies: expected a list of different names or files, got {policies!r}")
    names = [name_of(policy) for policy in policies]
    if len(set(names)) < len(names):
        raise InputError(f"policies: expected a list of different names or files, got {policies!r}")
    return {
        f"policy {number}" if name == repr(policy) and len(name) > LONGEST_NAME else name: policy
        for number, (name, policy) in enumerate(zip(names, policies, strict=True), 1)
    }


def _with_test_alone(data: Dataset) -> Dataset:
    if not len(data.indices(TEST)):
        raise InputError(f"on: {data.name} has no test split; open it with protocol= or test_fraction=")
    return data.subset(np.sort(np.concatenate([data.indices(TRAIN), data.indices(TEST)])))
