"""Where a training epoch of each model's smallest size goes, on real SHREC'17 with the `hand` preset.

python benchmarks/epochs.py [ddnet|fppr|e2eet]
"""

from timing import header, real_shrec, row, wanted

# isort: split
import tempfile
import time
from collections import Counter
from pathlib import Path

import torch

import skelaug as sa
from skelaug_loaders import ClipDataset
from skelaug_models import Runtime, Settings, model_spec
from skelaug_models.hardware import Hardware
from skelaug_models.optimiser import PhaseOptimiser
from skelaug_models.run_plan import RunPlan, TrainingTask
from skelaug_models.training_loop import Trainer

SPENT = Counter()


def clock(owner, name, part):
    function = getattr(owner, name)

    def clocked(*arguments, **options):
        start = time.perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            SPENT[part] += time.perf_counter() - start

    setattr(owner, name, clocked)


def measure(model, data, folder):
    for subjects in (1, None):  # The first run loads every kernel.
        settings = Settings(model=model, size=next(iter(model_spec(model).sizes)), epochs=1, train_subjects=subjects)
        job = RunPlan.settle(TrainingTask.settle(data, settings, 0), "hand", 0)
        trainer = Trainer(job, folder, Runtime(progress=False), Hardware(torch.device("cpu")))
        trainer.held_out = {}  # Scoring would count as loading.
        clock(trainer.optimiser.adam, "step", "optimiser")
        SPENT.clear()
        trainer.fit()
    whole, step = SPENT["epoch"], SPENT["step"]
    parts = step - SPENT["optimiser"], SPENT["optimiser"], SPENT["data"], whole - step - SPENT["data"]
    row(model, whole, *(f"{part / whole:.1%}" for part in parts))


if __name__ == "__main__":
    clock(Trainer, "_train_epoch", "epoch")
    clock(PhaseOptimiser, "step", "step")
    clock(ClipDataset, "batch", "data")
    header("Model", "Seconds", "Forward and backward", "Optimiser", "Reading, augmenting, encoding", "The rest")
    with tempfile.TemporaryDirectory() as folder:
        sa.write(store := Path(folder, "shrec.h5"), real_shrec())
        for model in filter(wanted, ("ddnet", "fppr", "e2eet")):
            measure(model, sa.open(store), Path(folder))
