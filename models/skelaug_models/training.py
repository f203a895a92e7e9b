"""From data and settings to a finished run folder."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import skelaug as sa
from skelaug.choosing.result_files import RESULT_FILE, check_home, claim, folder_name, read_json, write_json
from skelaug.choosing.splits import with_validation
from skelaug_models import reports
from skelaug_models.hardware import Hardware, acquire
from skelaug_models.run_folder import MODEL_FILE
from skelaug_models.run_plan import RunPlan, TrainingTask
from skelaug_models.settings import Runtime, Settings
from skelaug_models.training_loop import Trainer, percent_right


def train(
    data: Any,
    settings: Settings | None = None,
    *,
    policy: Any = "none",
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    runtime: Runtime | None = None,
) -> dict[str, Any]:
    """Train one model, or finish the run that `out` holds, and return its result as result.json has it.

    `accuracy` in the result is the percentage of test clips that are right after the last epoch; None without any.

    Args:
        data: a Dataset, a path that `sa.open` reads, or a list of Samples.
        settings: the model, its size and its recipe. The default is the small DD-Net.
        policy: a policy, a preset's name or a policy file. Its preparing steps reach held-out clips too.
        seed: seeds the weights, the order of clips and the policy's draws.
        out: the folder to write or resume. The default lies under runs/ and is named after the settings.
        runtime: the device, precision, threads and the like.

    Example:
        >>> from skelaug.synthetic import gestures
        >>> from skelaug_models import Runtime, Settings, train
        >>> result = train(gestures(subjects=2), Settings(epochs=1), policy="hand", runtime=Runtime(progress=False))
        >>> result["classes"], result["test_clips"]
        (14, 14)
    """
    settings, runtime = settings or Settings(), runtime or Runtime()
    with acquire(runtime) as hardware:
        data = with_validation(sa.as_dataset(data), settings.validation_subjects, settings.validation_fraction)
        task = TrainingTask.settle(data, settings, seed)
        plan = RunPlan.settle(task, policy, seed)
        title = f"{task.data.name} {settings.model} {Path(plan.policy_name).stem} seed{seed}"
        folder = Path("runs", folder_name(title, plan.identity())) if out is None else Path(out)
        return {**run(plan, folder, runtime, hardware), "out": str(folder)}


def run(plan: RunPlan, folder: Path, runtime: Runtime, hardware: Hardware) -> dict[str, Any]:
    """The plan's result, after whatever training is still to be done."""
    result = None
    if hardware.leads:
        check_home(folder, plan.identity())
        if (folder / RESULT_FILE).exists() and (folder / MODEL_FILE).exists():
            result = read_json(folder / RESULT_FILE)
    if finished := hardware.from_leader(result):
        return finished
    trainer = Trainer(plan, folder, runtime, hardware)
    if hardware.leads:
        claim(folder, plan.identity())  # only now, so that a run that could not start leaves nothing behind
    trainer.fit()
    return hardware.from_leader(_finish(trainer, folder) if hardware.leads else {})


def _finish(trainer: Trainer, folder: Path) -> dict[str, Any]:
    plan, state, card = trainer.plan, trainer.state, trainer.plan.task.card
    trainer.save_model()
    scored = {split: trainer.score(split) for split in trainer.held_out}
    accuracy = {
        split: [percent_right(head, labels) for head in guesses.T] for split, (guesses, labels) in scored.items()
    }
    result = {
        "accuracy": accuracy.get("test", [None])[-1],
        "validation_accuracy": accuracy.get("validation", [None])[-1],
        "head_accuracies": accuracy,
        **plan.task.summary(),
        "epochs": state.epoch,
        "policy": plan.policy_name,
        "seed": plan.seed,
        "parameters": sum(parameter.numel() for parameter in trainer.network.parameters()),
        "seconds": round(state.seconds, 2),
        "cpu_seconds": round(state.cpu_seconds, 2),
        "hardware": trainer.hardware.describe(),
    }
    title = reports.caption(result)
    reports.write_curves(folder, state.curves, title)
    for split, (guesses, labels) in list(scored.items())[:1]:
        counts = np.zeros((len(card.classes),) * 2, dtype=np.int64)
        np.add.at(counts, (labels.numpy(), guesses[:, -1].numpy()), 1)
        reports.write_confusion(folder, counts, card.classes, f"{title}\n{split} split")
    write_json(folder / RESULT_FILE, result)  # last: it marks the run as finished
    return result
