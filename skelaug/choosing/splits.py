"""Validation clips, and the facts about the data that every result states."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skelaug.data.dataset import UNUSED, Dataset
from skelaug.errors import InputError, whole_number

HELD_OUT = ("validation", "test")


def with_validation(data: Dataset, subjects: int = 0, fraction: float = 0.0) -> Dataset:
    """The data with some training subjects, or a share of each class, held out: the same for every seed and policy."""
    if not 0 <= fraction < 1:
        raise InputError(f"validation_fraction: expected a number from 0 to below 1, got {fraction}")
    if whole_number("validation_subjects", subjects) and fraction:
        raise InputError("validation_subjects and validation_fraction both choose the validation clips; give only one")
    data = _renamed_validation(data)
    if subjects:
        return _hold_out(data, data.subjects, _subjects(data, "validation_subjects", subjects + 1)[:subjects])
    if fraction:
        ids = _ids_by_class(data)
        count = max(1, round(fraction * len(ids)))
        return _hold_out(data, data.ids, [ids[(2 * each + 1) * len(ids) // (2 * count)] for each in range(count)])
    return data


def with_some_validation(data: Dataset) -> Dataset:
    """Data that has no validation clips gives up a quarter of its training subjects, or else of its clips."""
    if len((data := _renamed_validation(data)).indices("validation")):
        return data
    subjects = set(data.subjects[data.indices("train")])
    by_subject = "" not in subjects and len(subjects) > 1
    return with_validation(data, max(1, len(subjects) // 4)) if by_subject else with_validation(data, fraction=0.25)


def with_train_subjects(data: Dataset, count: int | None, choice: int) -> Dataset:
    """The data with only `count` training subjects. Choices 0, 1, ... share no subject for as long as some are left."""
    if count is None:
        return data
    subjects = _subjects(data, "train_subjects", whole_number("train_subjects", count, 1))
    deal, hand = divmod(choice, len(subjects) // count)
    kept = set(_scrambled(subjects, f"deal {deal}:")[hand * count :][:count])
    splits = data.splits.copy()
    splits[[row for row in data.indices("train") if data.subjects[row] not in kept]] = UNUSED
    return data.with_splits(splits)


def with_folds(data: Dataset, folds: int, by_subject: bool = True) -> list[Dataset]:
    """Views of the data that hold out each training subject once; or each clip, if the data names no subjects."""
    data = _renamed_validation(data)
    whole_number("folds", folds, 2, len(_ids_by_class(data)))
    by_subject = by_subject and any(data.subjects[data.indices("train")])
    column, names = (data.subjects, _subjects(data, "folds", folds)) if by_subject else (data.ids, _ids_by_class(data))
    return [_hold_out(data, column, names[fold::folds]) for fold in range(folds)]


def scored(data: Dataset, split: str) -> NDArray[np.bool_]:
    """Which clips of a held-out split count: the originals, not their stored variants."""
    originals: NDArray[np.bool_] = data.variants[data.indices(split)] == 0
    return originals


def describe(data: Dataset) -> dict[str, Any]:
    """What is trained and scored on. Refuses data on which neither is possible."""
    clips = len(data.indices("train"))
    if clips < 2:
        raise InputError(f"{data.name}: training needs at least 2 clips in the train split, got {clips}")
    for split in ("train", *HELD_OUT):
        rows = data.indices(split)
        if len(ids := data.ids[rows][data.labels[rows] < 0]):
            raise InputError(f"{data.name}: {len(ids)} {split} clips have no label, such as {ids[0]!r}")
    return {
        "dataset": data.name,
        "protocol": data.protocol,
        "classes": len(class_names(data)),
        "train_clips": clips,
        **{f"{split}_clips": int(scored(data, split).sum()) for split in HELD_OUT},
        "validation_subjects": sorted(set(data.subjects[data.indices("validation")]) - {""}),
    }


def class_names(data: Dataset) -> list[str]:
    return list(data.classes.names if data.classes else ())


def fingerprint(data: Dataset, part: str, channels: bool = False) -> str:
    """A digest of the labels, the splits and the "skeleton" or "cloud" that a model reads."""
    columns = [column.tolist() for column in (data.ids, data.variants, data.labels, data.splits)]
    digest = hashlib.sha256(repr([class_names(data), columns]).encode())
    for _, batch in data.blocks(np.arange(len(data)), clouds=part == "cloud"):
        track = getattr(batch, part)
        others = [each.values for each in track.channels.values() if channels]
        for values in (track.points, track.frames, track.clips, track.visible, track.times, track.tones, *others):
            digest.update(b"" if values is None else np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _renamed_validation(data: Dataset) -> Dataset:
    """Readers call the split "val", and people have more names for it."""
    short = np.isin(data.splits, ("val", "valid", "dev"))
    return data.with_splits(np.where(short, "validation", data.splits)) if short.any() else data


def _scrambled(names: Iterable[str], salt: str = "") -> list[str]:
    """Each name once, in an order that depends on nothing but the names."""
    return sorted(set(names), key=lambda name: hashlib.sha256((salt + name).encode()).digest())


def _subjects(data: Dataset, argument: str, needed: int) -> list[str]:
    subjects = _scrambled(data.subjects[data.indices("train")])
    if "" in subjects:
        advice = "" if argument == "train_subjects" else "; use --validation-fraction"
        raise InputError(f"{argument}: training clips of {data.name} name no subject{advice}")
    if len(subjects) < needed:
        raise InputError(f"{argument}: needs at least {needed} training subjects, and {data.name} has {len(subjects)}")
    return subjects


def _ids_by_class(data: Dataset) -> list[str]:
    rows = data.indices("train")
    if len(labels := dict(zip(data.ids[rows], data.labels[rows], strict=True))) < 2:
        raise InputError(f"{data.name} has too few training clips to hold some out")
    return sorted(_scrambled(labels), key=labels.__getitem__)


def _hold_out(data: Dataset, column: NDArray[Any], names: Iterable[str]) -> Dataset:
    if len(data.indices("validation")):
        raise InputError(f"{data.name} has a validation split already, which is used if you ask for no other")
    splits, chosen = data.splits.copy(), set(names)
    splits[[row for row in data.indices("train") if column[row] in chosen]] = "validation"
    return data.with_splits(splits)
