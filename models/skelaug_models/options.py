"""The command-line options that `train`, `compare` and `tune` share."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from skelaug.errors import InputError
from skelaug_models.settings import Runtime, Settings

Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
ASSIGNMENT = "NAME=VALUE"


@dataclass(frozen=True)
class TrainingOptions:
    model: Annotated[str, Option(help="ddnet, e2eet, fppr or an installed plugin.")] = Settings.model
    size: Annotated[str, Option(help="small (trains on a CPU) or paper; for e2eet and fppr, also tiny.")] = (
        Settings.size
    )
    out: Annotated[Path | None, Option(help="The folder to write or resume. Default: one under runs/.")] = None
    as_json: Annotated[bool, Option("--json", help="End with the result as one line of JSON.")] = False

    recipe: Annotated[str, Option(help="fast (AdamW, one cycle) or published.")] = Settings.recipe
    epochs: Annotated[int | None, Option(help="Train for exactly this many epochs.")] = None
    batch_size: Annotated[int | None, Option(help="Clips in a step, over all ranks.")] = None
    learning_rate: Annotated[float | None, Option(help="The peak rate of the recipe's first phase.")] = None
    copies: Annotated[int | None, Option(help="Train on the originals and this many fixed variants.")] = None
    on_pictures: Annotated[bool, Option("--on-pictures", help="e2eET: alter the rendered views, not the joints.")] = (
        False
    )
    train_subjects: Annotated[int | None, Option(help="Train on only this many subjects, chosen by the seed.")] = None
    validation_subjects: Annotated[int, Option(help="Hold out this many training subjects.")] = 0
    validation_fraction: Annotated[float, Option(help="Hold out this share of each class's training clips.")] = 0.0
    pretrained: Annotated[bool, Option(help="Start e2eET from ImageNet weights, which are downloaded once.")] = True
    encoder: Annotated[list[str] | None, Option(metavar=ASSIGNMENT, help="Change a setting of the encoder.")] = None
    network: Annotated[list[str] | None, Option(metavar=ASSIGNMENT, help="Change a setting of the network.")] = None

    device: Device = Runtime.device
    precision: Annotated[str, Option(help="auto (mixed on CUDA), float32, bfloat16 or float16.")] = Runtime.precision
    workers: Annotated[int, Option(help="Processes that load the training data.")] = Runtime.workers
    threads: Annotated[int | None, Option(help="torch's CPU threads.")] = None
    eval_every: Annotated[int | None, Option(help="Epochs between scores. Default: about 20 scores a run.")] = None
    save_every: Annotated[float, Option(help="Seconds between checkpoints.")] = Runtime.save_every
    progress: Annotated[bool, Option(help="Show progress on stderr.")] = True

    def arguments(self) -> dict[str, Any]:
        """Those that the three functions share."""
        changes: dict[str, Any] = {name: _assignments(name, getattr(self, name)) for name in ("encoder", "network")}
        settings = Settings(**self._values_for(Settings) | changes)
        return {"settings": settings, "runtime": Runtime(**self._values_for(Runtime)), "out": self.out}

    def _values_for(self, group: type[Settings | Runtime]) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(group)}


def _assignments(option: str, texts: list[str] | None) -> dict[str, Any]:
    values = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--{option}: expected {ASSIGNMENT}, got {text!r}")
        try:
            values[name] = json.loads(value)
        except json.JSONDecodeError:
            values[name] = value
    return values
