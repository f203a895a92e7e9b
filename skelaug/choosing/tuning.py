"""Searching the magnitudes of a policy's steps on validation clips."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from statistics import fmean
from typing import Any

from skelaug.choosing.own_model import OwnModelTrials, Score
from skelaug.choosing.result_files import write_file, write_json
from skelaug.choosing.rounding import rounded
from skelaug.choosing.splits import with_some_validation
from skelaug.choosing.trials import Run, Trials, protocols_of, splits_of, without_test
from skelaug.data.dataset import Dataset
from skelaug.errors import InputError, whole_number
from skelaug.transforms.control import Compose
from skelaug.transforms.policy import Policy

POLICY_FILE = "policy.json"
STRENGTH_STEP = 0.5  # Finer steps would fit the noise in the scores.
RANDOM_TRIALS = 8


class Tuning(dict[str, Any]):
    """The result of a search as plain data. It prints as a summary, and its attribute `policy` is the outcome."""

    policy: Policy

    def __repr__(self) -> str:
        start, best = (self["trials"][number]["accuracy"] for number in (0, self["best_trial"]))
        again, shown = self["with_new_seeds"], "{:.2f}%".format if "epochs" in self else "{:.4g}".format
        changed = [f"{name} ×{strength:g}" for name, strength in self["strengths"].items() if strength != 1]
        return (
            f"validation accuracy over {len(self['trials'])} trials: start {shown(start)}, best {shown(best)}\n"
            f"both again with new seeds: start {shown(again['start'])}, best {shown(again['best'])}\n"
            f"{self['policy_file'] or 'the policy'} holds the start"
            + (f", with steps {', '.join(changed)}" if changed else ", unbeaten")
        )


def tune(
    data: Any,
    policy: Any = "strong",
    *,
    score: Score,
    trials: int = 20,
    seeds: int = 1,
    folds: int | None = None,
    out: str | PathLike[str] | None = None,
) -> Tuning:
    """Search a strength from 0 to 2 for each step of `policy`, by training your own model.

    The best of many noisy scores flatters its policy, so that one and the starting policy are trained again with new
    seeds, and the start is kept unless it loses. The test split is never used. The result is a dict of all trials,
    whose attribute `policy` is the outcome.

    Args:
        data: a Dataset, a path that `sa.open` reads or a list of Samples; or a list of Datasets, one for each protocol.
        policy: the policy, preset or policy file to start from.
        score: a function `(policy, train, held_out, seed)` that returns an accuracy, as for `sa.compare`.
        trials: how many policies to try, at least 2. The first is the start.
        seeds: how many times each is trained on each split.
        folds: cross-validate over this many groups of the training subjects. By default, a quarter are held out.
        out: a folder that keeps each score and policy.json, so that the same call resumes. By default, none.

    Example:
        >>> import skelaug as sa
        >>> def prefers_wide_turns(policy, train, held_out, seed):
        ...     return sum(step.degrees[1] for step in policy.leaves())
        >>> sa.tune(sa.synthetic.gestures(clouds=False), sa.Rotate(10), score=prefers_wide_turns).policy
        Compose(steps=(Rotate(degrees=(-20.0, 20.0), axis='z'),))
    """
    return run_search(OwnModelTrials(tuning_splits(data, folds), score), policy, trials, seeds, out)


def tuning_splits(data: Any, folds: int | None, subjects: int = 0, share: float = 0.0) -> list[Dataset]:
    protocols = list(map(without_test, protocols_of(data)))
    return [with_some_validation(each) for each in splits_of(protocols, folds, subjects, share)]


def run_search(trials: Trials, policy: Any, count: int, seeds: int, out: str | PathLike[str] | None) -> Tuning:
    import optuna

    count, seeds = whole_number("trials", count, 2), whole_number("seeds", seeds, 1)
    start = trials.plans(policy, "start", 0)[0].policy  # It refuses a policy that cannot act.
    if not (limits := _limits(start)):
        raise InputError("policy: it has no step whose strength could change; start from strong, hand or body")
    folder, runs = trials.claim("tune", out, policy=start.to_dict()), dict[tuple[Policy, int], list[Run]]()

    def score(strengths: Mapping[str, float], first_seed: int) -> float:
        tried, used = _at_strengths(start, strengths), range(first_seed, first_seed + seeds)
        for seed in used:
            if (tried, seed) not in runs:
                runs[tried, seed] = trials.run(trials.plans(tried, "trial", seed), "trial", seed, folder)
        return fmean(run[trials.score_name] for seed in used for run in runs[tried, seed])

    def objective(trial: optuna.Trial) -> float:
        return score({name: trial.suggest_float(name, 0, top, step=STRENGTH_STEP) for name, top in limits.items()}, 0)

    with _quiet_optuna():
        # The sampler is seeded and finished runs are only read, so a search resumes by starting again.
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=RANDOM_TRIALS)
        study, unchanged = optuna.create_study(direction="maximize", sampler=sampler), dict.fromkeys(limits, 1.0)
        study.enqueue_trial(unchanged)
        study.optimize(objective, n_trials=count)

    check = {"start": score(unchanged, seeds), "best": score(study.best_params, seeds)}
    tuning = Tuning(
        trials.facts([run for first in list(runs.values())[:seeds] for run in first]),
        seeds=seeds,
        start=start.to_dict(),
        trials=[{"strengths": trial.params, "accuracy": trial.value} for trial in study.trials],
        best_trial=study.best_trial.number,
        with_new_seeds=check,
        strengths=study.best_params if check["best"] > check["start"] else unchanged,
    )
    tuning.policy, file = _at_strengths(start, tuning["strengths"]), None
    with suppress(InputError):  # A policy with a Lambda has no file.
        Policy.from_json(tuning.policy.to_json())
        file = folder and folder / POLICY_FILE
    if folder is not None and trials.writes:
        write_json(folder / "tuning.json", tuning)
        if file:
            write_file(file, tuning.policy.to_json().encode())
    tuning.update(policy_file=file and str(file), out=folder and str(folder))
    return tuning


def _named_steps(policy: Policy) -> dict[str, Policy]:
    steps = policy.steps if isinstance(policy, Compose) else [policy]
    return {f"{number} {type(step).__name__}": step for number, step in enumerate(steps, 1)}


def _limits(policy: Policy) -> dict[str, float]:
    """The greatest strength of each step that has one. A step with no magnitude, such as Mirror, only grows rarer."""
    steps = {name: step for name, step in _named_steps(policy).items() if step.scaled(0.5) != step}
    return {name: 2.0 if step.scaled(2) != step else 1.0 for name, step in steps.items()}


def _at_strengths(policy: Policy, strengths: Mapping[str, float]) -> Policy:
    steps = [
        step if strength == 1 else rounded(step.scaled(strength))
        for name, step in _named_steps(policy).items()
        if (strength := strengths.get(name, 1))
    ]
    return replace(policy, steps=steps) if isinstance(policy, Compose) else Compose(steps)


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    """Each run reports for itself, and Optuna would print a traceback for bad input."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
