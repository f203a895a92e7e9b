"""What a user chooses for a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Settings:
    """What is trained. A run folder is resumed only under the same settings. None means the recipe's value.

    Args:
        model: "ddnet", "e2eet", "fppr" or an installed plugin.
        size: "small", which trains on a CPU, or "paper". e2eET and FPPR-PCD also have "tiny", for quick trials.
        recipe: "fast" (AdamW with one cycle) or "published".
        epochs: stretches the recipe to this many epochs, and keeps it from growing.
        batch_size: clips in a step, over all ranks.
        learning_rate: the peak rate of the recipe's first phase. The other phases keep their proportion to it.
        copies: train on the originals and this many fixed variants of each, not on new draws in every epoch.
        on_pictures: for e2eET, apply the policy to the rendered views and not to the joints.
        train_subjects: train on only this many subjects, which the seed chooses.
        validation_subjects: hold out this many training subjects.
        validation_fraction: hold out this share, from 0 to below 1, of each class's training clips.
        pretrained: start e2eET from ImageNet weights, which are downloaded once.
        encoder: changes to the size's encoder settings, such as `{"frames": 32}`.
        network: changes to the size's network settings, such as `{"width": 64}`.

    Example:
        >>> from skelaug_models import Settings
        >>> Settings(model="FPPR", epochs=10, encoder={"points": 64}).model
        'fppr'
    """

    model: str = "ddnet"
    size: str = "small"
    recipe: str = "fast"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    copies: int | None = None
    on_pictures: bool = False
    train_subjects: int | None = None
    validation_subjects: int = 0
    validation_fraction: float = 0.0
    pretrained: bool = True
    encoder: Mapping[str, Any] = field(default_factory=dict)
    network: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("model", "size", "recipe"):
            vars(self)[name] = str(getattr(self, name)).strip().lower()


@dataclass(frozen=True)
class Runtime:
    """How a run is carried out. These may change when it is resumed.

    Args:
        device: "cpu", "cuda", "cuda:N", or "auto" for CUDA if there is any.
        precision: "float32", "bfloat16", "float16", or "auto" for mixed precision on CUDA.
        workers: processes that load the training data; 0 loads it in this one.
        threads: torch's CPU threads. The default is torch's own.
        eval_every: epochs between scores of the held-out clips. By default a run is scored about 20 times.
        save_every: seconds between checkpoints.
        progress: show progress on stderr.

    Example:
        >>> from skelaug_models import Runtime
        >>> Runtime(device="cpu", threads=2).precision
        'auto'
    """

    device: str = "auto"
    precision: str = "auto"
    workers: int = 0
    threads: int | None = None
    eval_every: int | None = None
    save_every: float = 30.0
    progress: bool = True
