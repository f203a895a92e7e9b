"""Trials of a built-in model, each an ordinary resumable run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import skelaug as sa
from skelaug.choosing.result_files import folder_name
from skelaug.choosing.trials import Run, Trials
from skelaug_models.hardware import Hardware
from skelaug_models.run_plan import RunPlan, TrainingTask
from skelaug_models.settings import Runtime, Settings
from skelaug_models.training import run


class NetworkTrials(Trials):
    def __init__(self, splits: Sequence[sa.Dataset], settings: Settings, runtime: Runtime, hardware: Hardware) -> None:
        self.settings, self.runtime, self.hardware, self.writes = settings, runtime, hardware, hardware.leads
        self.tasks = [self._task(each, seed=0) for each in splits]
        super().__init__(splits, [task.fingerprint for task in self.tasks])

    def _task(self, data: sa.Dataset, seed: int) -> TrainingTask:
        """No run grows, so that all policies get as many updates."""
        return replace(TrainingTask.settle(data, self.settings, seed), grows=False)

    def plan(self, policy: Any, name: str, seed: int, split: int) -> RunPlan:
        chosen_by_seed = seed and self.settings.train_subjects
        task = self._task(self.splits[split], seed) if chosen_by_seed else self.tasks[split]
        return RunPlan.settle(task, policy, seed, name)

    def result(self, plan: RunPlan, folder: Path | None) -> Run:
        assert folder is not None
        return run(plan, folder, self.runtime, self.hardware)

    def identity(self) -> dict[str, Any]:
        return {"splits": {str(number): task.identity() for number, task in enumerate(self.tasks, 1)}}

    def default_folder(self, command: str, identity: dict[str, Any]) -> Path:
        return Path("runs", folder_name(f"{command} {self.tasks[0].data.name} {self.settings.model}", identity))

    def facts(self, runs: Sequence[Run]) -> dict[str, Any]:
        distinct = runs if self.settings.train_subjects else runs[: len(self.tasks)]
        return self._agreed(list(self.tasks[0].summary()), distinct)
