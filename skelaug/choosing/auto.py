"""`sa.fit`: start from the preset that suits the layout, and leave it only where the probe gives clear evidence."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from skelaug.arrays import Array
from skelaug.choosing.probe import Probe, Verdict
from skelaug.choosing.rounding import rounded
from skelaug.data.dataset import TRAIN, Dataset
from skelaug.data.open import as_dataset
from skelaug.engine.hooks import ToneStep
from skelaug.errors import InputError
from skelaug.geometry.format import Format
from skelaug.geometry.sample import NO_LABEL
from skelaug.transforms.control import Compose
from skelaug.transforms.presets import preset
from skelaug.transforms.space import Mirror

MAX_CLIPS, MAX_MOVES = 3000, 3
LEAST_GAIN, LEAST_ERRORS = 0.01, 3  # A move must gain this much margin, and so many standard errors.
LEAST_LANDING = 0.3


class Fitted(NamedTuple):
    policy: Compose
    reasons: list[str]


def fit(data: Any, *, quiet: bool = False) -> Compose:
    """Choose a policy for a data set in seconds, and print why. The name "auto" does this wherever there is data.

    It starts from the preset that suits the layout. A cheap classifier, cross-validated over the training subjects,
    then tries other strengths, other presets and leaving out each step. Held-out clips are never read.

    Args:
        data: a Dataset, a path that `sa.open` reads, or a list of labelled Samples.
        quiet: print nothing.

    Example:
        >>> import skelaug as sa
        >>> policy = sa.fit(sa.synthetic.gestures(subjects=3, clouds=False), quiet=True)
        >>> policy.save("fitted.json")
    """
    fitted = fit_to(training_originals(as_dataset(data)))
    if not quiet:
        print(*fitted.reasons, sep="\n")
    return fitted.policy


def training_originals(data: Dataset) -> Dataset:
    rows = data.indices(TRAIN)
    if not len(rows := rows[data.variants[rows] == 0]):
        raise InputError(f"{data.name} has no training clips to choose a policy on")
    return data.subset(rows)


def fit_to(train: Dataset) -> Fitted:
    name, why = _preset_for(train.skeleton_format)
    policy, reasons = preset(name), [f"Starting from the preset {name}, as {why}."]
    labelled = np.flatnonzero(train.labels != NO_LABEL)
    if any(isinstance(step, Mirror) for step in policy.steps) and len(labelled) and not _has_mirror_table(train):
        reasons.append("Leaving out Mirror, as the data does not say which classes exchange in a mirror.")
    policy = _usable(policy, train)
    if train.skeleton_format is None or len(set(train.labels[labelled])) < 2 or len(set(train.ids[labelled])) < 4:
        return Fitted(policy, [*reasons, "Keeping it, as only skeletons of two or more classes can test another."])

    probe = Probe(train.subset(labelled[np.linspace(0, len(labelled) - 1, min(len(labelled), MAX_CLIPS)).astype(int)]))
    verdict, plain = probe.verdict(policy), probe.verdict(preset("none"))
    reasons.append(
        f"A quick classifier gets {plain.hits.mean():.1%} of {len(probe.data):,} training clips right with no "
        f"augmentation and {verdict.hits.mean():.1%} with it, each time with their "
        f"{'subjects' if probe.by_subject else 'part of the clips'} held out."
    )
    for moves in range(MAX_MOVES):
        tried = [(words, other, probe.verdict(other)) for words, other in _neighbours(policy, name, train, not moves)]
        if not (better := [each for each in tried if _clearly_better(each[2], verdict, probe.groups)]):
            reasons.append(f"None of {len(tried)} {'further ' * bool(moves)}changes is clearly better.")
            break
        words, policy, verdict = max(better, key=lambda each: each[2].margins.mean())
        reasons.append(f"{words} is clearly better, at {verdict.hits.mean():.1%}.")
    reasons += _about_mirrors(probe)
    return Fitted(
        policy, [*reasons, f"Chosen: {', '.join(type(step).__name__ for step in policy.steps) or 'no steps'}."]
    )


def _preset_for(format: Format | None) -> tuple[str, str]:
    if format is None or format.layout is None or not format.layout.bones:
        return "strong", "the data has no layout of bones"
    if format.hanging:
        return "sign", f"{format.layout.name} is a body with hands or a face"
    if format.layout.hand or len(format.layout.groups.get("hands", ())) == format.joints:
        return "hand", f"{format.layout.name} is a layout of hands"
    return "body", f"{format.layout.name} is a body"


def _has_mirror_table(data: Dataset) -> bool:
    return data.classes is not None and data.classes.mirror is not None


def _usable(policy: Compose, train: Dataset) -> Compose:
    """The steps that can act on this data."""
    sample, steps = train[int(train.labels.argmax())], []
    for step in policy.steps:
        with suppress(InputError):
            step(sample, seed=0)
            steps.append(step)
    return Compose(steps)


def _neighbours(policy: Compose, name: str, train: Dataset, with_presets: bool) -> Iterator[tuple[str, Compose]]:
    for strength in (0.5, 1.5):
        yield f"{strength} times the strength", rounded(policy.scaled(strength))
    for other in ("strong", "hand", "body") if with_presets else ():
        if other != name:
            yield f"The preset {other}", _usable(preset(other), train)
    for step in policy.steps:
        if not isinstance(step, ToneStep):  # The probe sees no picture.
            yield f"Leaving out {type(step).__name__}", Compose([each for each in policy.steps if each is not step])


def _clearly_better(new: Verdict, old: Verdict, groups: Array) -> bool:
    """One person's clips succeed or fail together, so the error is the greater of those over clips and over people."""
    gains = new.margins - old.margins
    spreads = gains - gains.mean()
    error = np.sqrt(max(np.square(spreads).sum(), np.square(np.bincount(groups, spreads)).sum())) / len(gains)
    return bool(gains.mean() > max(LEAST_GAIN, LEAST_ERRORS * error))


def _about_mirrors(probe: Probe) -> list[str]:
    classes = probe.data.classes
    assert classes is not None
    try:
        landings = probe.landings(Mirror(labels="keep"))
    except InputError:  # The layout has no left and right.
        return []
    known = {label for pair in classes.mirror or () for label in pair}
    pairs = [pair for pair in probe.classes[_exchanged(landings)].tolist() if not known & set(pair)]
    if pairs:
        table = ",".join(":".join(classes.names[label] for label in pair) for pair in [*(classes.mirror or ()), *pairs])
        return [f"Mirrored clips land in other classes. If these do exchange, import the data with --mirror '{table}'."]
    if classes.mirror is None:
        return ["No class was seen to turn into another in a mirror. If none does, import the data with --mirror keep."]
    return []


def _exchanged(landings: Array) -> Array:
    """(pairs, 2): classes whose mirrored clips land in each other more often than in themselves."""
    leaving = landings > landings.diagonal()[:, None]
    mutual, pairs = np.where(leaving & leaving.T, (landings + landings.T) / 2, 0), []
    while mutual.max() >= LEAST_LANDING:
        pairs.append(pair := sorted(divmod(int(mutual.argmax()), len(mutual))))
        mutual[pair], mutual[:, pair] = 0, 0
    return np.array(sorted(pairs), np.int64).reshape(-1, 2)
