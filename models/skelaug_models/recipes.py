"""Training schedules as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any, Literal

from skelaug.errors import InputError, whole_number

Schedule = Literal["one-cycle", "flat-cosine", "steps", "plateau"]
MAX_STRETCH = 4
FITTED_ACCURACY = 97  # On the training clips as the policy varies them, in percent.


@dataclass(frozen=True)
class Phase:
    """A stretch of training with its own optimiser.

    Args:
        epochs: its length.
        rate: the peak learning rate.
        schedule: "one-cycle" warms up for 20% and ends in a cosine; "flat-cosine" is flat for 55%; "steps" divides by
            10 after 50%, 80% and 90%; "plateau" halves the rate when the training loss stalls.
        frozen: spare the pretrained weights, but not their norms.

    Example:
        >>> from skelaug_models import Phase
        >>> Phase(100, 0.01).rate_at(0.2)
        0.01
    """

    epochs: int
    rate: float
    schedule: Schedule = "one-cycle"
    frozen: bool = False

    def rate_at(self, progress: float) -> float:
        """The learning rate when `progress` (0..1) of the phase is done; a "plateau" phase starts from it."""
        if self.schedule == "one-cycle":
            rising = progress < 0.2
            factor = _ease(0.04, 1, progress / 0.2) if rising else _ease(1, 1e-4, (progress - 0.2) / 0.8)
        elif self.schedule == "flat-cosine":
            factor = _ease(1, 1e-5, max(0, progress - 0.55) / 0.45)
        elif self.schedule == "steps":
            factor = 0.1 ** sum(progress >= milestone for milestone in (0.5, 0.8, 0.9))
        else:
            factor = 1
        return self.rate * factor


@dataclass(frozen=True)
class Recipe:
    """How a network is trained. The defaults are those of the fast recipes.

    Args:
        phases: the phases, in order.
        batch_size: clips in a step, over all ranks; None for the whole training set.
        weight_decay: Adam's weight decay.
        decoupled: AdamW, which spares biases and norms; otherwise Adam with L2 on everything.
        betas: Adam's decay rates.
        eps: Adam's epsilon.
        label_smoothing: the share, from 0 to 1, of each label that is spread over all classes.
        norm_momentum: the momentum of the batch norms' running statistics.
        lstm_noise: the standard deviation of the noise on an LSTM's weights while the gradient is taken.

    Example:
        >>> from skelaug_models import Phase, Recipe
        >>> Recipe((Phase(5, 1e-3, frozen=True), Phase(20, 1e-4)), batch_size=32).epochs
        25
    """

    phases: tuple[Phase, ...]
    batch_size: int | None
    weight_decay: float = 0.05
    decoupled: bool = True
    betas: tuple[float, float] = (0.9, 0.99)
    eps: float = 1e-8
    label_smoothing: float = 0.1
    norm_momentum: float = 0.1
    lstm_noise: float = 0.0

    @property
    def epochs(self) -> int:
        return sum(phase.epochs for phase in self.phases)

    def adjusted(self, epochs: int | None = None, batch_size: int | None = None, rate: float | None = None) -> Recipe:
        """This recipe with the given changes. The phases keep their proportions, in length and in rate."""
        stretch = 1 if epochs is None else whole_number("epochs", epochs, 1) / self.epochs
        batch_size = self.batch_size if batch_size is None else whole_number("batch_size", batch_size, 2)
        if rate is not None and not 0 < rate < math.inf:
            raise InputError(f"learning_rate: expected a positive number, got {rate}")
        ends = [round(end * stretch) for end in accumulate(phase.epochs for phase in self.phases)]
        first = self.phases[0].rate
        phases = tuple(
            replace(phase, epochs=end - start, rate=phase.rate if rate is None else rate * (phase.rate / first))
            for phase, (start, end) in zip(self.phases, pairwise([0, *ends]), strict=True)
            if end > start
        )
        return replace(self, phases=phases, batch_size=batch_size)

    def for_clips(self, clips: int, least_steps: int) -> Recipe:
        """This recipe, made longer if so few clips would give it under `least_steps` updates."""
        steps = max(1, clips // (self.batch_size or clips))
        return self.adjusted(min(max(self.epochs, math.ceil(least_steps / steps)), MAX_STRETCH * self.epochs))

    def grown(self) -> Recipe:
        """This recipe, followed by its last phase again at twice the whole length."""
        return replace(self, phases=(*self.phases, replace(self.phases[-1], epochs=2 * self.epochs)))

    def locate(self, epoch: int) -> tuple[Phase, int]:
        """The phase that holds a 0-based epoch, and that epoch's number within it."""
        for phase in self.phases:
            if epoch < phase.epochs:
                return phase, epoch
            epoch -= phase.epochs
        raise IndexError("the epoch lies beyond the recipe")


def final_fit(curves: Sequence[Mapping[str, Any]]) -> float:
    """The training accuracy over the last twentieth of these epochs. One epoch of a small set is too noisy."""
    return fmean(float(row["train_accuracy"]) for row in curves[-math.ceil(len(curves) / 20) :])


def _ease(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2
