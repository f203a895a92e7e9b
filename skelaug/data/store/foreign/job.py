"""What the jobs on both kinds of file share: their checks, and preparing or varying samples."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.data.containers.hdf5 import opened
from skelaug.data.store.foreign.form import KEEP, Arrays, SampleForm
from skelaug.data.store.foreign.marks import HISTORY, history_of
from skelaug.data.store.foreign.tree import copy_tree, datasets_of
from skelaug.data.store.history import Augmentation
from skelaug.data.store.jobs.job import ShardedJob
from skelaug.data.store.writer import new_hdf5
from skelaug.engine.keys import id_key
from skelaug.errors import InputError, blame
from skelaug.transforms.policy import pipeline_of
from skelaug.transforms.preparation import preparation


class ForeignJob(ShardedJob):
    first_variant = 1

    def __init__(self, file: Any, path: Path, form: SampleForm, asked: Augmentation) -> None:
        self.inputs, self.form, self.asked = (path,), form, asked
        self.preparation = asked.preparation_after(history_of(file))
        for step in asked.policy.leaves():
            if pipeline_of(step).resizes and step not in preparation(asked.policy).steps:
                raise InputError(
                    f"{type(step).__name__} would give variants another shape than their originals; "
                    "only a Resample or SamplePoints that always acts may change it"
                )
            if pipeline_of(step).relabels and form.labels is None:
                raise InputError(
                    f"{type(step).__name__} may change what a sample shows: name the labels with --labels and give the "
                    "step its table of labels, or give it labels='keep'"
                )
        names = datasets_of(file)
        self.survey(file, names)
        self._history = [*history_of(file), asked.record(self.first_variant, self.preparation)]
        self.settings = [form.described.to_json(), form.channels, self._history]
        # Arrays may keep their data in other files, which are then inputs too.
        for array in map(file.__getitem__, names):
            others = [each.file_name for each in array.virtual_sources()] if array.is_virtual else []
            others += [name for name, _, _ in array.external or ()]
            self.inputs += tuple(other for name in sorted(set(others)) if (other := path.parent / name).is_file())

    def survey(self, file: Any, names: list[str]) -> None:
        """Find the samples among the file's arrays, try one of them, and set `first_variant` and `cuts`."""
        raise NotImplementedError

    def refuse_unprepared(self, lookalikes: Iterable[str]) -> None:
        """Arrays that are shaped like the points may be held-out samples, which must stay like the others."""
        for name in lookalikes if self.preparation.steps else ():
            if self.form.channels.get(name) != KEEP:
                raise InputError(
                    f"{name} is shaped like the points, and {type(self.preparation.steps[0]).__name__} would not "
                    f"reach it. If it holds held-out samples, name it like the points, with their split; "
                    f"otherwise pass --channel {name}:keep"
                )

    def changed(self, samples: list[Arrays], names: list[Any], variant: int) -> list[Arrays]:
        """Each sample's arrays that differ in this variant. Variant 0 is the sample itself, prepared."""
        form, policy, clips = self.form, self.asked.policy, []
        for arrays, name in zip(samples, names, strict=True):
            with blame(f"{self.inputs[0]}: sample {name}"):
                clips.append(form.clip(arrays))
        if not variant:
            return [form.arrays(self.preparation(clip, seed=0)) for clip in clips]
        keys = [(variant, id_key(name)) for name in names]
        if form.labels is None or not pipeline_of(policy).relabels:
            return [form.arrays(clip) for clip in policy.batch(clips, self.asked.seed, keys, threads=1)]
        given = [np.asarray(arrays[form.labels]) for arrays in samples]
        labels = np.array([label.reshape(-1) for label in given], float)  # One number each, or one-hot rows.
        labels = labels[:, 0].astype(int) if labels.shape[1] == 1 else labels
        clips, labels = policy.batch(clips, self.asked.seed, keys, labels=labels, threads=1)
        new = (np.reshape(label, old.shape).astype(old.dtype) for label, old in zip(labels, given, strict=True))
        return [form.arrays(clip) | {form.labels: label} for clip, label in zip(clips, new, strict=True)]

    @contextmanager
    def result(self, folder: Path, remake: Callable[[str, Any, Any], bool]) -> Iterator[Any]:
        """The output as `copy_tree` makes it of the input, to which the shards are yet to be added."""
        with new_hdf5(folder / "result", foreign=True) as result:
            with opened(self.inputs[0]) as file:
                copy_tree(file, result, remake)
            result.attrs[HISTORY] = np.bytes_(json.dumps(self._history))
            yield result
