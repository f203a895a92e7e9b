"""The training loop, which can be killed at any moment and resumed."""

import math
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from skelaug.choosing.splits import HELD_OUT, scored
from skelaug.errors import InputError, whole_number
from skelaug_models.altered_views import with_altered_views
from skelaug_models.hardware import Hardware
from skelaug_models.optimiser import PhaseOptimiser
from skelaug_models.progress import TrainingProgress
from skelaug_models.provenance import Provenance
from skelaug_models.recipes import final_fit
from skelaug_models.run_folder import MODEL_FILE, RESUME_FILE, read_tensors, write_tensors
from skelaug_models.run_plan import RunPlan
from skelaug_models.settings import Runtime
from skelaug_models.trained_model import TrainedModel, run_network


@dataclass
class TrainingState:
    """How far a run has come."""

    epoch: int = 0
    step: int = 0  # within the epoch
    sums: torch.Tensor = field(default_factory=lambda: torch.zeros(2))  # of this epoch's losses and shares of hits
    curves: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0.0
    cpu_seconds: float = 0.0


class Trainer:
    def __init__(self, plan: RunPlan, folder: Path, runtime: Runtime, hardware: Hardware) -> None:
        self.plan, self.runtime, self.hardware, self.file = plan, runtime, hardware, folder / RESUME_FILE
        self.loader = plan.training_loader(hardware, runtime.workers)
        self.held_out = {split: plan.scoring_loader(split) for split in HELD_OUT if plan.task.facts[f"{split}_clips"]}
        every = math.ceil(plan.task.recipe.epochs / 20) if runtime.eval_every is None else runtime.eval_every
        self.eval_every = whole_number("eval_every", every, 1)

        saved = hardware.from_leader(_latest_checkpoint(folder) if hardware.leads else None)
        hardware.seed(plan.seed)
        self.network = plan.task.card.build(fresh=saved is None).to(hardware.device)
        self.state = TrainingState(**saved["place"]) if saved else TrainingState()
        self.state.sums = self.state.sums.to(hardware.device)
        self.recipe = plan.recipe_after(self.state.curves)
        if saved:
            self.network.load_state_dict(saved["weights"])
        self.optimiser = self._phase_optimiser()
        if saved and "stepper" in saved:
            self.optimiser.load_state_dict(saved["stepper"])
        # A step holds the same clips for any number of ranks, so the state alone says where the loader stands.
        self.loader.load_state_dict({**self.loader.state_dict(), "epoch": self.state.epoch, "batches": self.state.step})
        self._clocks = time.monotonic(), time.process_time()

    def fit(self) -> None:
        """Train to the end of the last epoch."""
        state, steps = self.state, len(self.loader)
        title = f"{self.plan.task.card.model}, {self.plan.policy_name}, seed {self.plan.seed}"
        visible = self.runtime.progress and self.hardware.leads
        with TrainingProgress(title, self.recipe.epochs, steps, state.epoch * steps + state.step, visible) as progress:
            while state.epoch < self.recipe.epochs:
                self._train_epoch(progress)
                self._end_epoch(progress)
        self._add_time()

    def save_model(self) -> None:
        """With the curves and times, so that reports which then cannot be written need no training again."""
        task, policy = self.plan.task, self.plan.policy
        model = TrainedModel(task.card, self.network, policy.to_dict(), Provenance.of_training(task.data, policy))
        finished = asdict(replace(self.state, sums=self.state.sums.cpu()))
        write_tensors(self.file.with_name(MODEL_FILE), {**model.to_checkpoint(), "place": finished})
        self.file.unlink(missing_ok=True)

    def score(self, split: str) -> tuple[torch.Tensor, torch.Tensor]:
        """The guesses, (clips, heads), and the labels of a held-out split."""
        heads, labels = run_network(self.network, self.held_out[split], self.hardware)
        counted = torch.from_numpy(scored(self.plan.task.data, split))
        return heads.argmax(2)[counted], labels[counted]

    def _train_epoch(self, progress: TrainingProgress) -> None:
        state, steps = self.state, len(self.loader)
        phase, epoch_in_phase = self.recipe.locate(state.epoch)
        self.network.train()
        for batch in self.loader:
            self.hardware.seed(self.plan.seed, state.epoch + 1, state.step)
            if self.plan.task.settings.on_pictures:
                key = self.plan.seed, state.epoch, state.step, self.hardware.rank
                batch = with_altered_views(batch, self.plan.policy, key)
            self.optimiser.set_norm_momentum(state.epoch * steps + state.step)
            state.sums += self.optimiser.step(batch, (epoch_in_phase + state.step / steps) / phase.epochs)
            state.step += 1
            progress.advance()
            if self.hardware.leads and time.monotonic() - self._clocks[0] >= self.runtime.save_every:
                self._save()

    def _end_epoch(self, progress: TrainingProgress) -> None:
        state = self.state
        loss, hits = self._means()
        state.epoch, state.step, state.sums = state.epoch + 1, 0, torch.zeros_like(state.sums)
        row = {"epoch": state.epoch, "learning_rate": self.optimiser.rate, "loss": loss, "train_accuracy": 100 * hits}
        state.curves.append(row)
        self.optimiser.end_epoch(loss)
        if (recipe := self.plan.recipe_after(state.curves)) != self.recipe:
            self.recipe = recipe
            progress.extend(recipe.epochs, final_fit(state.curves))
        last = state.epoch == self.recipe.epochs
        if self.hardware.leads and (last or state.epoch % self.eval_every == 0):
            for split in list(self.held_out)[:1]:  # validation clips, if there are any, keep the test split unwatched
                guesses, labels = self.score(split)
                row[f"{split}_accuracy"] = percent_right(guesses[:, -1], labels)
            progress.report(row)
        if not last and self.recipe.locate(state.epoch)[1] == 0:
            self.optimiser = self._phase_optimiser()

    def _phase_optimiser(self) -> PhaseOptimiser:
        phase, _ = self.recipe.locate(min(self.state.epoch, self.recipe.epochs - 1))
        return PhaseOptimiser(self.network, self.recipe, phase, self.hardware)

    def _means(self) -> list[float]:
        means: list[float] = (self.state.sums / self.state.step).tolist()
        if not math.isfinite(means[0]):
            raise InputError(
                f"the loss became {means[0]} in epoch {self.state.epoch + 1}; lower --learning-rate, "
                "or use --precision float32"
            )
        return means

    def _save(self) -> None:
        self._means()  # never replace a sound checkpoint with a diverged one
        self._add_time()
        tensors = {"weights": self.network.state_dict(), "stepper": self.optimiser.state_dict()}
        write_tensors(self.file, {**tensors, "place": asdict(self.state)})

    def _add_time(self) -> None:
        before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
        self.state.seconds += self._clocks[0] - before[0]
        self.state.cpu_seconds += self._clocks[1] - before[1]


def _latest_checkpoint(folder: Path) -> dict[str, Any] | None:
    saved = (read_tensors(folder / name) for name in (MODEL_FILE, RESUME_FILE) if (folder / name).exists())
    return next((content for content in saved if "place" in content), None)


def percent_right(guesses: torch.Tensor, labels: torch.Tensor) -> float:
    return 100 * int((guesses == labels).sum()) / len(labels)
