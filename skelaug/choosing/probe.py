"""A cheap stand-in for a recogniser: fixed random convolutions over time, and ridge regression on what they find."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skelaug.arrays import Array
from skelaug.choosing.splits import with_folds
from skelaug.data.dataset import Dataset
from skelaug.encoders.ddnet import DDNetEncoder, jcd, settings_for
from skelaug.engine.keys import many_keys
from skelaug.geometry.sample import Batch
from skelaug.transforms.donors import trees_of
from skelaug.transforms.policy import Policy, pipeline_of

FRAMES, TAPS, FILTERS = 16, 3, 150  # Two streams, pooled in three ways, give 900 features.
MAX_JOINTS, MAX_FOLDS = 32, 5
ROWS, LEAST_COPIES, MOST_COPIES = 4000, 2, 12
PENALTY = 0.03  # For each row, on features of variance 1.
SHARPNESS = 10  # A clip whose class leads by a tenth counts as 73% right.


@dataclass(frozen=True)
class Verdict:
    """How one policy did on every clip, each while its subject was held out."""

    margins: Array  # From 0, surely wrong, to 1, surely right.
    hits: Array


class Probe:
    """All of `data` must be labelled training originals that have skeletons."""

    def __init__(self, data: Dataset) -> None:
        self.data, self._rows = data, np.arange(len(data))
        self.classes, self._targets = np.unique(data.labels, return_inverse=True)
        self._blocks = [
            (rows, Batch(batch.skeleton, None, batch.labels, batch.classes))
            for rows, batch in data.blocks(self._rows, clouds=False)
        ]
        self.by_subject = "" not in data.subjects and len(set(data.subjects)) > 1
        self.groups = np.unique(data.subjects if self.by_subject else data.ids, return_inverse=True)[1]
        folds = with_folds(data, min(MAX_FOLDS, int(self.groups.max()) + 1), self.by_subject)
        self._held_out = [fold.indices("validation") for fold in folds]

        blocks = [self._streams(batch) for _, batch in self._blocks]
        streams = [np.concatenate(stream) for stream in zip(*blocks, strict=True)]
        random = np.random.default_rng(0)
        self._filters = [_random_filters(stream, random) for stream in streams]
        self._plain = self._pooled(streams)

    def verdict(self, policy: Policy) -> Verdict:
        copies = int(np.clip(ROWS // len(self.data), LEAST_COPIES, MOST_COPIES))
        features, labels = zip(*(self.drawn(policy, copy) for copy in range(copies)), strict=True)
        scores = self._held_out_scores(np.stack(features), np.stack(labels), self._plain)
        own = scores[self._rows, self._targets]
        scores[self._rows, self._targets] = -np.inf
        lead = own - scores.max(axis=1)
        return Verdict(0.5 + 0.5 * np.tanh(SHARPNESS * lead / 2), lead > 0)

    def landings(self, change: Policy) -> Array:
        """(classes, classes): where each class's clips are classified after the change, as shares."""
        changed, _ = self.drawn(change, 0)
        guesses = self._held_out_scores(self._plain[None], self.data.labels[None], changed).argmax(axis=1)
        counts = np.zeros((len(self.classes),) * 2)
        np.add.at(counts, (self._targets, guesses), 1)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def drawn(self, policy: Policy, copy: int) -> tuple[Array, Array]:
        """(clips, features) after one draw, and the labels, which a mirror may have exchanged."""
        keys = many_keys([copy], self.data.id_keys)
        varied = (pipeline_of(policy).run(batch, keys[rows]) for rows, batch in self._blocks)
        features, labels = zip(*((self._pooled(self._streams(batch)), batch.labels) for batch in varied), strict=True)
        return np.concatenate(features), np.concatenate(labels)

    def _held_out_scores(self, copies: Array, labels: Array, queries: Array) -> Array:
        """(clips, classes): each query, scored by a regression on the copies of the other folds' clips."""
        from scipy.linalg import cho_factor, cho_solve

        copies, queries = standardised(copies, copies), standardised(queries, copies)
        scores = np.empty((len(queries), len(self.classes)))
        parts = [copies[:, rows].reshape(-1, copies.shape[2]).astype(float) for rows in self._held_out]
        grams = [part.T @ part for part in parts]
        targets = (labels[:, rows].reshape(-1, 1) == self.classes for rows in self._held_out)
        sums = [part.T @ target for part, target in zip(parts, targets, strict=True)]
        all_grams, all_sums = sum(grams), sum(sums)
        for rows, gram, own_sums in zip(self._held_out, grams, sums, strict=True):
            system = all_grams - gram + PENALTY * len(copies) * (len(queries) - len(rows)) * np.eye(len(gram))
            scores[rows] = queries[rows] @ cho_solve(cho_factor(system, check_finite=False), all_sums - own_sums)
        return scores

    def _streams(self, batch: Batch) -> list[Array]:
        """Joint distances and motion, each (clips, frames, channels)."""
        format = batch.leader.format
        poses = DDNetEncoder(FRAMES, median_passes=0, **settings_for(format)).poses(batch.leader)
        poses = poses.reshape(len(poses), FRAMES, -1, format.dimensions).take(self._joints, axis=2)
        distances = jcd(poses)
        if format.dimensions == 2 and distances.size:  # As DD-Net does: in a picture, size is only distance.
            distances /= np.maximum(distances.mean(axis=(1, 2), keepdims=True), np.float32(1e-30))
        return [distances, np.diff(poses, axis=1).reshape(len(poses), FRAMES - 1, -1)]

    @cached_property
    def _joints(self) -> Array:
        """Evenly spread over the joints that move by themselves, which a face's do not."""
        format = self._blocks[0][1].leader.format
        moving = trees_of(format).bones if format.layout and format.layout.bones else np.arange(format.width)
        return np.asarray(moving[np.linspace(0, len(moving) - 1, min(MAX_JOINTS, len(moving))).round().astype(int)])

    def _pooled(self, streams: list[Array]) -> Array:
        """Each filter's greatest response, and its mean in each half of the clip."""
        pooled = []
        for stream, (weights, biases) in zip(streams, self._filters, strict=True):
            clips, frames, channels = stream.shape
            taps = (stream.reshape(clips * frames, channels) @ weights).reshape(clips, frames, TAPS, FILTERS)
            responses = np.maximum(sum(taps[:, tap : frames - TAPS + 1 + tap, tap] for tap in range(TAPS)) + biases, 0)
            pooled += [responses.max(axis=1), *(half.mean(axis=1) for half in np.array_split(responses, 2, axis=1))]
        return np.hstack(pooled)


def standardised(features: Array, training: Array) -> Array:
    """By the statistics of (copies, clips, features), and with a last column of ones for the regression's intercept."""
    mean, deviation = training.mean(axis=(0, 1)), training.std(axis=(0, 1))
    scaled = (features - mean) / (deviation + 0.1 * deviation.mean() + np.float32(1e-12))
    return np.concatenate([scaled, np.ones_like(scaled[..., :1])], axis=-1)


def _random_filters(stream: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Weights (channels, taps × filters) and biases, which take the stream's mean and spread into account."""
    channels = stream.shape[2]
    mean, deviation = stream.mean(axis=(0, 1)), stream.std(axis=(0, 1))
    deviation += ((deviation + 0.01 * np.abs(mean)).mean() if channels else 0) + np.float32(1e-12)
    weights = random.standard_normal((channels, TAPS * FILTERS), np.float32) / deviation[:, None]
    weights /= np.float32(np.sqrt(max(channels, 1) * TAPS))
    biases = 0.3 * random.standard_normal(FILTERS, np.float32) - (mean @ weights).reshape(TAPS, FILTERS).sum(axis=0)
    return weights, biases
