"""Exchanging labels when a clip is mirrored or reversed."""

from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.errors import InputError
from skelaug.geometry.sample import NO_LABEL, Batch, label_pairs

LabelPairs = tuple[tuple[int, int], ...]


def read_table(labels: Any) -> LabelPairs | None:
    return None if labels is None else label_pairs("table", labels)


def exchange_labels(batch: Batch, active: Array, own: LabelPairs | None, step: str) -> None:
    """Use the step's own table, or else the one that the data set keeps under the step's name."""
    if batch.labels is not None:
        batch.labels = _exchanged(batch, batch.labels, active, own, step)
    if batch.frame_labels is not None:
        batch.frame_labels = _exchanged(batch, batch.frame_labels, batch.leader.per_frame(active), own, step)


def _exchanged(batch: Batch, labels: Array, active: Array, own: LabelPairs | None, step: str) -> Array:
    if (labels == NO_LABEL).all():
        return labels
    table = getattr(batch.classes, step.lower(), None) if own is None else own
    if table is None:
        raise InputError(
            f"{step}: the data is labelled but has no {step.lower()} table, so a left swipe might keep its label. "
            f"List the labels that exchange, as {step}(labels=[(6, 7)]), or write {step}(labels='keep') if none do"
            + (", or import the data with --mirror left:right or --mirror keep" if step == "Mirror" else "")
        )
    if table and labels.dtype.kind not in "biuf":
        raise InputError(f"{step}: labels that exchange must be numbers, got dtype {labels.dtype}")
    weights = labels.ndim == 2 and labels.shape[1] > 1
    known = labels.shape[1] if weights else len(batch.classes) if batch.classes else None
    if table and known is not None and np.max(table) >= known:
        raise InputError(f"{step} labels: the data has labels 0 to {known - 1}, but the table names {np.max(table)}")
    exchanged = labels.copy()
    for pair in table:
        for old, new in (pair, pair[::-1]):
            if weights:
                exchanged[active, new] = labels[active, old]
            else:
                exchanged[active & (labels.ravel() == old)] = new
    return exchanged
