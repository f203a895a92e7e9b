"""Trials of the user's own model, which a function trains and scores."""

import inspect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat

from skelaug.choosing.data_policy import policy_named
from skelaug.choosing.result_files import RESULT_FILE, read_json, write_json
from skelaug.choosing.splits import describe, fingerprint, scored
from skelaug.choosing.trials import Run, Trials
from skelaug.data.dataset import TRAIN, Dataset
from skelaug.errors import InputError
from skelaug.transforms.definitions import digest_of
from skelaug.transforms.policy import Policy
from skelaug.transforms.recombination import with_donors

type Score = Callable[[Policy, Dataset, Dataset, int], SupportsFloat]


class OwnRun(NamedTuple):
    policy: Policy
    seed: int
    split: int


class OwnModelTrials(Trials):
    def __init__(self, splits: Sequence[Dataset], score: Score) -> None:
        try:
            inspect.signature(score).bind("policy", "train", "held_out", "seed")
        except (TypeError, ValueError) as error:
            raise InputError(f"score: expected a function of (policy, train, held_out, seed); {error}") from error
        self._score, self._facts = score, [describe(each) for each in splits]
        parts = [part for part in ("skeleton", "cloud") if getattr(splits[0], f"{part}_format") is not None]
        self._fingerprints = ["".join(fingerprint(each, part, channels=True) for part in parts) for each in splits]
        super().__init__(splits, self._fingerprints)

    def plan(self, policy: Any, name: str, seed: int, split: int) -> OwnRun:
        return OwnRun(policy_named(policy, self.splits[split]), seed, split)

    def result(self, plan: OwnRun, folder: Path | None) -> Run:
        if folder is not None and (folder / RESULT_FILE).exists():
            return read_json(folder / RESULT_FILE)
        data = self.splits[plan.split]
        train = data.subset(data.indices(TRAIN))
        held_out = data.subset(data.indices(self.scored_on)[scored(data, self.scored_on)])
        accuracy = _number(self._score(with_donors(plan.policy, train), train, held_out, plan.seed))
        result = {self.score_name: accuracy, **self._facts[plan.split], "seed": plan.seed}
        if folder is not None:
            write_json(folder / RESULT_FILE, result)
        return result

    def identity(self) -> dict[str, Any]:
        first = self.splits[0]
        formats = [format and format.to_dict() for format in (first.skeleton_format, first.cloud_format)]
        described = {"formats": formats, "classes": first.classes and asdict(first.classes)}
        return {"data": self._fingerprints, **described, "score": digest_of(self._score)}

    def facts(self, runs: Sequence[Run]) -> dict[str, Any]:
        return self._agreed(list(self._facts[0]), runs[: len(self.splits)])


def _number(accuracy: Any) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(accuracy, str) and math.isfinite(number := float(accuracy)):
            return number
    raise InputError(f"score: expected it to return one finite number, such as an accuracy, got {accuracy!r}")
