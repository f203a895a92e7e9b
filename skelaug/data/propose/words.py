"""What people call splits, classes, subjects and takes, in folders, columns, arrays and attributes alike."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data.dataset import TEST, TRAIN, UNUSED, VALIDATION
from skelaug.errors import InputError

SPLIT_NAMES = dict.fromkeys(("train", "training"), TRAIN) | dict.fromkeys(("test", "testing", "holdout"), TEST)
SPLIT_NAMES |= dict.fromkeys(("val", "valid", "validation", "dev", "eval"), VALIDATION)
SPLIT_WORDS = "|".join(sorted(SPLIT_NAMES, key=len, reverse=True))  # For regular expressions.
SPLIT_ROLES = ("split", TRAIN, TEST, VALIDATION)
SUBJECT_WORDS = (
    *("subject", "subj", "sub", "person", "participant", "signer"),
    *("actor", "user", "performer", "patient", "volunteer"),
)
_TAKE_WORDS = "take trial rep repetition attempt run clip rec recording seq sequence video essai"
TAKE = re.compile(rf"({_TAKE_WORDS.replace(' ', '|')})[ _-]?\d+", re.I)
UNITS = {"m", "cm", "mm", "px", "s", "ms", "us", "ns", "sec", "seconds"}

# Common classes that are nobody's name. They only ever confirm a reading, and never overturn one.
_GESTURES = (
    "wave clap swipe fist point pinch grab tap push pull punch kick throw catch circle rotate zoom scroll click snap "
    "shake thumb thumbs palm peace ok stop open close up down walk run jump sit stand fall squat lunge bend stretch "
    "dance drink eat hug idle hello bye goodbye thanks thank yes no please sorry help love iloveyou"
)
_GESTURE = re.compile("|".join(f"{word}|{word.removesuffix('e')}.?ing" for word in _GESTURES.split()))
_ROLE_WORDS = {
    "time": "time timestamp t stamp",
    "frame": "frame index idx step",
    "label": "label class gesture action activity target category sign gloss word",
    "subject": " ".join(SUBJECT_WORDS),
    "clip": f"{_TAKE_WORDS} sample file filename session",
    "split": "split set subset partition fold",
    "joint": "joint landmark keypoint",
    "length": "length",
}
_ROLES = {word + end: role for role, words in _ROLE_WORDS.items() for word in words.split() for end in ("", "s")}
_FILLERS = {"id", "ids", "no", "nr", "num", "number", "name", "index", "idx", *UNITS}
_LISTS = {"idx", "index", "indices", "indexes", "ids", "rows"}
_MARKERS = {"is", "in", "for", "mask", "flag", "set", "split", *_LISTS}
_SPACE_KEYS = {"unit", "units", "scale", "axes", "up"}
_YES, _NO = ("1", "true", "yes"), ("0", "-1", "false", "no")


def two_readings(doubt: str, *readings: Mapping[str, Any]) -> InputError:
    """The error for input that may be read in several ways, each given as the flags that choose it."""
    flags = (" ".join(f"--{name} {shlex.quote(str(value))}" for name, value in each.items()) for each in readings)
    return InputError(f"{doubt}; say which with " + " or ".join(flags))


@lru_cache(maxsize=1 << 14)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


def words_of(name: str) -> list[str]:
    """In lower case, parted at capitals and digits too, and with 007 as 7."""
    return list(_words(name))


def split_named(name: str) -> str | None:
    """The split of something called train, Test Set, val2017 or the like."""
    kind = r"[ _-]?(set|data|dataset|images|imgs|pictures|split|\d{4})$"
    return SPLIT_NAMES.get(re.sub(kind, "", name.strip().lower()))


def split_in(name: str) -> str | None:
    """The split that a word of a name or path gives away, as in x_test or TestSet/points."""
    return next(filter(None, map(split_named, _words(name))), None)


def role_named(name: str) -> str | None:
    words = _words(name)
    if len(rest := [word for word in words if word not in _MARKERS]) == 1 and split_named(rest[0]):
        return split_named(rest[0])
    core = [word for word in words if word not in _FILLERS] or list(words[:1])
    roles = {_ROLES.get(word) for word in core}
    return "time" if roles == {"frame", "time"} else roles.pop() if len(roles) == 1 else None


def is_row_list(name: str) -> bool:
    """Whether it is called test_idx or the like."""
    return role_named(name) in SPLIT_ROLES[1:] and not _LISTS.isdisjoint(_words(name))


def is_telling(title: str) -> bool:
    """Whether a row above a table's data is like "# split: test" or "units = mm", or is a row of units."""
    keys, words = re.findall(r"(\w+) ?[:=]", title.lower()), set(_words(title))
    is_fact = any(role_named(key) in ("label", "subject", "split") or key in _SPACE_KEYS for key in keys)
    return is_fact or bool(words and words <= UNITS)


def name_classes(names: Iterable[str]) -> bool:
    """Whether any is a common gesture's, or like class_3."""
    return any(
        any(map(_GESTURE.fullmatch, words)) or (len(words) == 2 and _ROLES.get(words[0]) == "label")
        for words in map(_words, names)
    )


def role_of(name: str, values: Array) -> str | None:
    """What a column, array or attribute holds. Names of splits are a split under any name but a class's."""
    role = role_named(name)
    if role == VALIDATION and "valid" in _words(name) and not _LISTS & set(_words(name)):
        if values.ndim > 1 and min(values.shape) > 1:
            return None  # A mask of joints.
        doubt = f"{name!r} may mark the validation split, or what is usable"
        raise two_readings(doubt, {"role": f"{name}=val"}, {"role": f"{name}=ignore"})
    if role not in ("label", *SPLIT_ROLES) and values.dtype.kind in "SUO" and values.size:
        some = values.ravel()[:: values.size // 4096 + 1].tolist()
        names = {_plain(each) for each in some if isinstance(each, str | bytes)} - {""}
        is_spelt_out = all(map(split_in, names)) and TRAIN in map(split_named, names)  # Such as PublicTest.
        if names and (all(map(split_named, names)) or is_spelt_out):
            return "split"
    if role in SPLIT_ROLES and values.dtype.kind == "f" and (values[np.isfinite(values)] % 1).any():
        return None  # Such as a value called val.
    return role


def without_rivals(guesses: Sequence[tuple[Any, str, Array]], told: Collection[str]) -> list[str]:
    """The role of each (name, role, values). Of several for one role, one keeps it, unless the role was `told`."""
    roles = [role for _, role, _ in guesses]
    for role in sorted(set(roles) - {"clip", "ignore", *SPLIT_ROLES[1:]}):
        rivals = {place: (name, values) for place, (name, its, values) in enumerate(guesses) if its == role}
        for place in rivals.keys() - {None if role in told else _best_for(role, rivals)}:
            roles[place] = "ignore"
    return roles


def _best_for(role: str, rivals: Mapping[int, tuple[Any, Array]]) -> int:
    """Where they agree, as label_id and label do, the one with words. Otherwise label outranks category."""
    if len(rivals) == 1 or role not in ("label", "subject", "split"):
        return min(rivals)
    size = max(values.size for _, values in rivals.values())  # A shorter one may list the classes.
    columns = {place: plain_values(values) for place, (_, values) in rivals.items() if values.size == size}
    named = [place for place in columns if {role, f"{role}s", "y"} & set(_words(str(rivals[place][0])))]
    groups = len(set(zip(*columns.values(), strict=True)))
    if all(len(set(column)) == groups for column in columns.values()):
        return min(columns, key=lambda place: (rivals[place][1].dtype != object, place not in named))
    if len(named) == 1:
        return named[0]
    names = [rivals[place][0] for place in columns]
    doubt = f"{' and '.join(map(repr, names))} differ, and each may be the {role}"
    raise two_readings(doubt, *({"role": f"{name}={role}"} for name in names))


def plain_values(values: Array) -> list[Any]:
    """As Python's values, with 7.0 as 7 and NaN as None: a table of floats holds its labels and subjects that way."""
    return values.ravel().tolist() if values.dtype.kind in "iu" else list(map(_plain, values.ravel().tolist()))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | bytes):
        return (value if isinstance(value, str) else value.decode(errors="replace")).strip()
    if isinstance(value, int | float):
        return None if value != value else int(value) if value % 1 == 0 else value
    if value is not None and not isinstance(value, PathLike):
        raise InputError(f"expected a name or a number, got {value!r:.40}")
    return value and str(value)


def label_column(name: str, labels: Array, count: int = 1) -> list[Any]:
    """Class names or 0-based numbers, from those or from one-hot rows. MATLAB has those of many clips in one row."""
    if labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind in "biuf" and (len(labels) > 1 or count == 1):
        if ((labels > 0).sum(axis=1) != 1).any():
            raise InputError(f"{name}: expected one class in each row")
        labels = labels.argmax(axis=1)
    return plain_values(labels)


def splits_from(markers: Mapping[Any, tuple[str, Array]], count: int) -> list[str | None] | None:
    """Each row's split, from the (role, values) of what marks splits: their names, flags, or lists of rows from 0."""
    if not markers:
        return None
    splits: list[str | None] = [None] * count
    for name, (role, values) in markers.items():
        for row, split in _marked(name, role, plain_values(values), count):
            if splits[row] not in (None, split):
                raise InputError(f"{name} puts clip {row} in the {split} split, but it is in {splits[row]} too")
            splits[row] = split
    roles = {role for role, _ in markers.values()}
    rest = None if "split" in roles else TRAIN if TRAIN not in roles else TEST if TEST not in roles else UNUSED
    return [split or rest for split in splits]


def _marked(name: Any, role: str, values: list[Any], count: int) -> list[tuple[int, str]]:
    texts = ["" if value is None else str(value).strip().lower() for value in values]
    texts *= count if len(texts) == 1 else 1
    if role == "split":
        if any(text in _YES + _NO or text[:1].isdecimal() for text in texts):
            readings = ({"role": f"{name}={role}"} for role in (TEST, TRAIN, "clip", "ignore"))
            raise two_readings(f"{name!r} may mark a split, but holds no names such as train and test", *readings)
        if len(texts) != count:
            raise InputError(f"it has {count:,} clips, and {name} has {len(texts):,} splits")
        return [(row, split_named(text) or text) for row, text in enumerate(texts) if text]
    if len(texts) == count and set(texts) <= {*_YES, *_NO} and not _LISTS & set(_words(str(name))):
        return [(row, role) for row, text in enumerate(texts) if text in _YES]
    if not all(isinstance(row, int) and 0 <= row < count for row in values):
        raise InputError(
            f"{name} seems to mark the {role} split, but holds neither a flag for each of the {count:,} clips nor "
            f"their numbers from 0; correct it, or give --role {shlex.quote(f'{name}=ignore')}"
        )
    return [(row, role) for row in values]
