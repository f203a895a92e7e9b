"""A run with every choice settled and checked, before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

import numpy as np

import skelaug as sa
from skelaug.choosing.data_policy import policy_named
from skelaug.choosing.result_files import as_plain_data
from skelaug.choosing.splits import class_names, describe, fingerprint, with_train_subjects
from skelaug.encoders.ddnet import settings_for
from skelaug.encoders.fppr import size_for
from skelaug.errors import InputError, look_up, whole_number
from skelaug.geometry.format import METRES
from skelaug.transforms.policy import pipeline_of
from skelaug_loaders import ClipDataset, ClipLoader
from skelaug_models.card import ModelCard, format_of
from skelaug_models.hardware import Hardware
from skelaug_models.recipes import FITTED_ACCURACY, Recipe, final_fit
from skelaug_models.registry import ModelSpec, model_spec
from skelaug_models.settings import Settings

SIZED_CLIPS = 32


@dataclass(frozen=True)
class TrainingTask:
    """A model, a recipe and one split of the data: what runs with different policies and seeds have in common."""

    settings: Settings
    data: sa.Dataset
    card: ModelCard
    recipe: Recipe
    facts: dict[str, Any]
    fingerprint: str
    grows: bool

    @classmethod
    def settle(cls, data: sa.Dataset, settings: Settings, seed: int) -> TrainingTask:
        """The seed matters only with `train_subjects`, which it chooses."""
        data = with_train_subjects(data, settings.train_subjects, whole_number("seed", seed))
        model = model_spec(settings.model)
        reads, facts = format_of(data, settings.model, model.part), describe(data)
        reads["size"] = float(f"{getattr(data[0], model.part).anchor.size:.2g}")
        size = look_up("size", settings.size, model.sizes)
        size = size.for_2d if size.for_2d and reads["dimensions"] == 2 else size
        recipes = {"fast": size.fast.for_clips(facts["train_clips"], size.least_steps)}
        if published := model.published_for.get(data.name, model.published):
            recipes["published"] = published
        recipe = look_up("recipe", settings.recipe, recipes)
        recipe = recipe.adjusted(settings.epochs, settings.batch_size, settings.learning_rate)
        if settings.train_subjects:
            facts["train_subjects"] = sorted(set(data.subjects[data.indices("train")]))

        network = {**size.network, **settings.network}
        if "pretrained" in network:
            network["pretrained"] &= settings.pretrained
        encoder = model.encoder_settings({**size.encoder, **_measured_settings(data, model), **settings.encoder})
        inputs, _ = ClipDataset(data, model.encoding(encoder))[0]
        if not isinstance(inputs, dict):
            raise InputError(f"model {settings.model}: its encoder must return a dict of arrays")
        shapes = {name: tuple(tensor.shape) for name, tensor in inputs.items()}
        tables = {name: getattr(data.classes, name) for name in ("mirror", "reverse")}
        card = ModelCard(*as_plain_data([settings.model, network, encoder, shapes, class_names(data), reads, tables]))
        grows = size.grows and settings.recipe == "fast" and settings.epochs is None
        return cls(settings, data, card, recipe, facts, fingerprint(data, model.part), grows)

    def summary(self) -> dict[str, Any]:
        """What every result states."""
        names = {name: getattr(self.settings, name) for name in ("model", "size", "recipe", "copies", "on_pictures")}
        return {**names, "epochs": self.recipe.epochs, **self.facts}

    def identity(self) -> dict[str, Any]:
        return {
            **self.summary(),
            "data": self.fingerprint,
            "card": self.card.identity(),
            "schedule": asdict(self.recipe),
            **({"grows": True} if self.grows else {}),
        }


def _measured_settings(data: sa.Dataset, model: ModelSpec) -> dict[str, Any]:
    """The encoder's settings that depend on the data."""
    if model.encoder == "ddnet" and data.skeleton_format:
        return settings_for(data.skeleton_format)
    # FPPR-PCD's published lengths are a hand's, and most of a body would lie outside its basis.
    if model.encoder != "fppr" or data.cloud_format is None or data.cloud_format.unit not in METRES:
        return {}
    rows = data.indices("train")
    clouds = (data[row].cloud for row in rows[:: 1 + len(rows) // SIZED_CLIPS])
    return {"anchor_size": size_for(np.array([cloud.anchor.size for cloud in clouds if cloud is not None]))}


@dataclass(frozen=True)
class RunPlan:
    """A task with one policy and one seed."""

    task: TrainingTask
    policy: sa.Policy
    policy_name: str
    seed: int

    @classmethod
    def settle(cls, task: TrainingTask, policy: Any, seed: int, name: str | None = None) -> RunPlan:
        name = name or (str(policy) if isinstance(policy, str | PathLike) else "custom")
        plan = cls(task, policy_named(policy, task.data), name, whole_number("seed", seed))
        if task.settings.on_pictures:
            plan._check_for_pictures()
        plan._loader("train", policy=plan._clip_policy, copies=task.settings.copies)  # refuses a policy that cannot act
        return plan

    def identity(self) -> dict[str, Any]:
        """Two plans with the same identity train the same model."""
        return {**self.task.identity(), "policy": self.policy.to_dict(), "seed": self.seed}

    def recipe_after(self, curves: Sequence[Mapping[str, float]]) -> Recipe:
        """The recipe once these epochs are done. Only training clips decide whether it grows, and mixed ones cannot."""
        recipe = self.task.recipe
        underfits = len(curves) >= recipe.epochs and final_fit(curves[: recipe.epochs]) < FITTED_ACCURACY
        return recipe.grown() if self.task.grows and underfits and not pipeline_of(self.policy).mixes else recipe

    def training_loader(self, hardware: Hardware, workers: int) -> ClipLoader:
        copies, wanted, ranks = self.task.settings.copies, self.task.recipe.batch_size, hardware.world_size
        clips = self.task.facts["train_clips"] * (1 + (copies or 0))
        batch_size = wanted if wanted is not None and wanted <= clips else clips - clips % ranks
        if batch_size % ranks or batch_size < 2 * ranks:
            raise InputError(
                f"batch_size: {batch_size} cannot be shared evenly by {ranks} ranks, at least 2 clips each"
            )
        return self._loader(
            "train",
            policy=self._clip_policy,
            copies=copies,
            batch_size=batch_size // ranks,
            drop_last=True,  # a last batch of one would break the norms; shuffling drops other clips each epoch
            num_workers=whole_number("workers", workers),
            persistent_workers=workers > 0,
            pin_memory=hardware.device.type == "cuda",
        )

    def scoring_loader(self, split: str) -> ClipLoader:
        batch_size = self.task.recipe.batch_size or 64
        return self._loader(split, policy=sa.preparation(self.policy), batch_size=batch_size, rank=0, world_size=1)

    @property
    def _clip_policy(self) -> Any:
        card = self.task.card
        # As published, a model of clouds trains on other points each epoch.
        if card.spec.part == "cloud" and "points" in card.encoder:
            return sa.Compose([sa.SamplePoints(card.encoder["points"]), self.policy])
        return "none" if self.task.settings.on_pictures else self.policy

    def _check_for_pictures(self) -> None:
        if self.task.card.model != "e2eet" or self.task.settings.copies:
            raise InputError("on_pictures alters rendered views anew in each step: it needs e2eet, and no copies")
        if pipeline_of(self.policy).relabels:
            raise InputError(f"on_pictures: policy {self.policy_name} changes labels, which a clip's views share")
        if steps := sa.preparation(self.policy).steps:
            raise InputError(f"on_pictures: {steps[0]} prepares clips, not pictures; apply it with `skelaug augment`")
        self.policy(sa.Image(np.zeros((8, 8, 3), np.uint8)), seed=0)

    def _loader(self, split: str, **options: Any) -> ClipLoader:
        return ClipLoader(self.task.data, self.task.card.encoding, split=split, seed=self.seed, **options)
