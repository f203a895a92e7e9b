"""Sets of runs, paired by seed. Studies that need the same run share it."""

import csv
import os
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

import skelaug as sa
from skelaug.choosing.paired_scores import summarise
from skelaug.choosing.result_files import folder_name
from skelaug_models import Runtime, Settings, model_spec, train
from skelaug_models.run_plan import TrainingTask

SPLITS = {"JHMDB-14": ("split1", "split2", "split3"), "JHMDB-14, split 1": ("split1",)}
PAGES_SIZE = "tiny"
SHREC_CLASSES = {"SHREC-14": 14, "SHREC-28": 28}


@dataclass(frozen=True)
class Arm:
    """One row of a table. `policy` is by default the preset called `name`."""

    name: str
    published: float | None = None
    policy: object = None
    settings: dict = field(default_factory=dict)


@dataclass
class Lab:
    folder: Path
    size: str = PAGES_SIZE  # DD-Net has no tiny size, and takes its small one
    jobs: int = 1  # runs at a time, in a study that can use it

    @cached_property
    def source(self):
        if "SKELAUG_DATA" not in os.environ:
            raise SystemExit("set SKELAUG_DATA to the folder of the data sets; docs/results.md lists them")
        return Path(os.environ["SKELAUG_DATA"])

    def splits(self, data):
        if data in SPLITS:
            return [sa.open(self.source / "JHMDB", protocol=protocol) for protocol in SPLITS[data]]
        if not (store := self.folder / f"{data.lower()}.h5").exists():
            skeletons, clouds = self.source / "HandGestureDataset_SHREC2017", self.source / "Processed_SHREC2017"
            self.folder.mkdir(parents=True, exist_ok=True)
            sa.write(store, sa.open(skeletons, clouds=clouds, classes=SHREC_CLASSES[data]))
        return [sa.open(store)]

    def train(self, split, model, arm, seed, **settings):
        """The result of one run, with its curve. Only JHMDB's are scored along the way, which costs the others dear."""
        size = self.size if self.size in model_spec(model).sizes else "small"
        settings = Settings(model=model, size=size, **settings, **arm.settings)
        # Fixed, so that all arms make as many updates.
        settings = replace(settings, epochs=TrainingTask.settle(split, settings, seed).recipe.epochs)
        policy = sa.load_policy(arm.policy or arm.name)
        title = f"{split.name} {len(split.classes)} {split.protocol} {model} seed{seed}"
        out = self.folder / folder_name(title, [title, asdict(settings), policy.to_dict()])
        runtime = Runtime(threads=1, save_every=120, eval_every=None if split.name.startswith("JHMDB") else 10**6)
        result = train(split, settings, policy=policy, seed=seed, out=out, runtime=runtime)
        with (out / "curves.csv").open(newline="") as file:
            curve = {
                row["epoch"]: float(row["test_accuracy"]) for row in csv.DictReader(file) if row.get("test_accuracy")
            }
        return {**result, "policy": arm.name, "curve": curve}

    def compare(self, data, model, arms, seeds=3, **settings):
        """Each arm against the first, on the test split."""
        splits = self.splits(data)
        runs = [
            self.train(split, model, arm, seed, **settings) for arm in arms for split in splits for seed in range(seeds)
        ]
        scores = np.reshape([run["accuracy"] for run in runs], (len(arms), len(splits), seeds))
        summary = summarise([arm.name for arm in arms], scores)
        for row, arm in zip(summary["policies"], arms, strict=True):
            row.update(published=arm.published, steps=sa.load_policy(arm.policy or arm.name).to_dict())
        return {"data": data, "model": model, **settings, "seeds": seeds, **summary, "runs": runs}
