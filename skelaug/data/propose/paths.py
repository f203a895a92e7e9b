"""Proposing a pattern: which level of a tree is the split, the class and the subject."""

import re
import shlex
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from skelaug.data.catalogue import Entry, class_key
from skelaug.data.dataset import TRAIN
from skelaug.data.folders import plain_name, without_suffix
from skelaug.data.propose.words import (
    SUBJECT_WORDS,
    TAKE,
    name_classes,
    split_in,
    split_named,
    two_readings,
    words_of,
)
from skelaug.errors import InputError

_SETTING = re.compile(r"(session|day|cam|camera|view|setup)[ _-]?\d+|20\d\d[_.-]?[01]\d[_.-]?[0-3]\d", re.I)
_FOLD = re.compile(r"(fold|split|set|partition)[ _-]?\d+", re.I)
_SIDE = re.compile(r"(left|right|front|side|top)[ _-]?(hand|view)?", re.I)
_WRAPPER = re.compile(r"(mp[ _-]?)?data(set)?|landmarks|keypoints|skeletons?|poses|recordings", re.I)
_PAIR = re.compile(r"([sp]\d+)[ _-]?([sp]\d+)", re.I)
_NTU_NAME = re.compile(r"S\d{3}C\d{3}P\d{3}", re.I)  # S is the setup.
_BY_WORD = [rf"(?i)(?<![a-z]){word}[ _-]?0*(\d+)" for word in (*SUBJECT_WORDS, f"(?:{'|'.join(SUBJECT_WORDS)})")]
_BY_LETTER = [[rf"(?i)(?<![a-z]){each}0*(\d+)", rf"(?i)(?<![a-z\d]){each}[ _-]?0*(\d+)"] for each in "ps"]
_FREE = "?"  # A level whose names say nothing of its role.


def propose_pattern(
    names: Sequence[str], subject_pattern: str | None = None, frames: bool = False, labelled: bool = False
) -> dict[str, str | list[str]]:
    """The `pattern`, and perhaps a `subject_pattern`, for files at these relative paths.

    With `frames`, each file holds one frame. With `labelled`, the classes are known already, so no level is one.
    """
    tree = _Levels(names, frames)
    found = tree.assign(subject_pattern, labelled)
    return {"pattern": tree.pattern(tree.roles)} | ({"subject_pattern": found} if found else {})


def are_splits(names: Collection[str]) -> bool:
    """Beside train_rgb, val_rgb is one, but test_tube alone is a class."""
    splits = set(map(split_in, names))
    rests = {frozenset(word for word in words_of(name) if not split_named(word)) for name in names}
    return all(map(split_named, names)) or (None not in splits and {TRAIN} < splits and len(rests) == 1)


def _are_people(names: Collection[str]) -> bool:
    """Such as user_ann, but not person_walking."""
    return all(set(words_of(name)[:1]) & set(SUBJECT_WORDS) for name in names) and not name_classes(names)


class _Levels:
    """The names at each level of folders, and last the files' stems, each with its role."""

    def __init__(self, names: Sequence[str], frames: bool) -> None:
        self.frames, self.example = frames, names[0]
        self.folders = Counter(name.rpartition("/")[0] for name in names)
        self.suffixes = {name[len(without_suffix(name)) :] for name in names}
        self.stems = Counter(without_suffix(name.rpartition("/")[2]) for name in names)
        # One frame of each folder and series stands for them all.
        ids = map(without_suffix, names)
        self.ids = list({id.rstrip("0123456789"): id for id in ids}.values() if frames else ids)
        self.paths = paths = [folder.split("/") if folder else [] for folder in self.folders]
        self.depths = sorted(set(map(len, paths)))
        self.names = [{path[level] for path in paths if len(path) > level} for level in range(self.depths[-1])]
        self.roles = [*[_FREE] * len(self.names), "frame" if frames else "take"]

    def assign(self, subject_pattern: str | None, labelled: bool) -> str | None:
        """Give each level its role. Returns the subject_pattern, if one was guessed."""
        self._assign_by_name()
        found = None if subject_pattern or "subject" in self.roles else self._subject_pattern()
        if regex := subject_pattern or found:
            matches = [(id, re.search(regex, id)) for id in self.ids]
            places = {id.count("/", 0, match.end() - 1) for id, match in matches if match}
            if len(places) == 1 and (level := places.pop()) < len(self.names) and self.roles[level] == _FREE:
                self.roles[level] = "subject"
        free = self._free_levels()
        if free and not labelled:
            # In alice/s1 the lone letter stands for session or sample; in left/s1 it does not.
            is_open = not subject_pattern and found not in _BY_WORD and "subject" not in self.roles
            if self._assign_by_place(free, is_open):
                found = None
        self.roles = ["take" if role == _FREE else role for role in self.roles]
        self._assign_stems(bool(subject_pattern or found), labelled)
        return found

    def _assign_by_name(self) -> None:
        for level, names in enumerate(self.names):
            if "split" not in self.roles and are_splits(names):  # The first only, as a class may be called train.
                self.roles[level] = "split"
            elif all(TAKE.fullmatch(name) or _SETTING.fullmatch(name) for name in names):
                self.roles[level] = "take"
            elif all(map(_FOLD.fullmatch, names)):
                self.roles[level] = "take"
                warnings.warn(f"folders such as {min(names)!r} may mark a split, but are not used", stacklevel=2)
            elif all(map(_PAIR.fullmatch, names)):
                self.roles[level] = "subject"
            elif len(names) == 1 and _WRAPPER.fullmatch(min(names)):
                self.roles[level] = ""
        for level, names in enumerate(self.names):
            if "split" not in self.roles and (odd := sorted(filter(split_named, names))):
                doubt = f"{odd[0]!r} names a split, but {min(names - set(odd))!r} beside it does not"
                above, below = "*/" * level, "{label}/" * (level + 1 < len(self.names))
                raise two_readings(doubt, {"pattern": f"{above}{{split}}/{below}**"}, {"pattern": above + "{label}/**"})
            if "split" not in self.roles and None not in (splits := set(map(split_in, names))) and {TRAIN} < splits:
                self._ask_about_splits_in(level)

    def _ask_about_splits_in(self, level: int) -> None:
        """For wave_train beside wave_test."""
        name, above = min(self.names[level]), "*/" * level
        mark = next(iter(re.findall("[ _-]", name)), "")
        fields = ["{split}", "{label}"] if split_named(words_of(name)[0]) else ["{label}", "{split}"]
        readings = ({"pattern": f"{above}{part}/**"} for part in (mark.join(fields), "{label}"))
        raise two_readings(f"{name!r} may name a class and a split, or only a class", *readings)

    def _subject_pattern(self) -> str | None:
        """A word outranks a lone letter. Every clip must have it."""

        def in_all(regexes: Sequence[str]) -> list[str]:
            return [regex for regex in regexes if all(map(re.compile(regex).search, self.ids))]

        by_letter = [regex for regexes in _BY_LETTER for regex in in_all(regexes)[:1]]
        found = in_all(_BY_WORD[:-1]) or in_all(_BY_WORD[-1:]) or by_letter
        if len(found) > 1 and not _NTU_NAME.search(self.example):
            doubt = f"{self.example}: several of its numbers may be the subject's"
            raise two_readings(doubt, *({"subject-pattern": regex} for regex in found))
        if not found and (some := next(filter(re.compile(_BY_WORD[-1]).search, self.ids), None)):
            warnings.warn(f"only some names tell a subject, as {some} does, so they are not used", stacklevel=2)
        return found[0] if found else None

    def _free_levels(self) -> list[int]:
        """Those that are left, once folders that hold one clip are takes and those that hold all are wrappers."""
        free = [level for level, role in enumerate(self.roles) if role == _FREE]
        is_many = len(self.stems) == 1 and len(self.folders) > 2  # As 0001/pose.npy, where no class has one clip.
        if len(free) > (not is_many) and free[-1] == len(self.names) - 1:
            is_numbered = all(map(str.isdecimal, self.names[-1])) and (self.frames or max(self.folders.values()) == 1)
            if is_numbered or (self.frames and any(len(self.names[level]) > 1 for level in free[:-1])):
                self.roles[free.pop()] = "take"
        split = self.roles.index("split") if "split" in self.roles else -1
        varying = [level for level in free if len(self.names[level]) > 1]
        first = (varying or [level for level in free if level > split] or free or [0])[0]
        for level in (level for level in free if level < first and level < self.depths[0]):
            self.roles[level] = ""
        return [level for level in free if self.roles[level]]

    def _assign_by_place(self, free: list[int], needs_subject: bool) -> bool:
        """As in class/subject/clip. Returns whether a level became the subject."""
        label, *free = sorted(free, key=lambda level: _are_people(self.names[level]))
        self.roles[label], rivals = "label", [level for level in free if self._may_be_class(level, label)]
        if not free:
            return False
        other = next((level for level in free if _are_people(self.names[level])), free[0])
        is_subject = needs_subject and not all(map(_SIDE.fullmatch, self.names[other]))
        self.roles[other] = "subject" if is_subject else "take"
        if rivals:
            names = " or ".join(repr(min(self.names[level])) for level in (label, *rivals))
            readings = (self._with_class_at(level, needs_subject) for level in (label, *rivals))
            raise two_readings(f"{self.example}: its class may be {names}", *({"pattern": each} for each in readings))
        if is_subject and len(self.names[other]) > 1 and not _are_people(self.names[other]):
            warnings.warn(
                f"took folders such as {min(self.names[label])!r} for classes and {min(self.names[other])!r} for "
                f"subjects; for the reverse, give --pattern {shlex.quote(self._with_class_at(other, True))}",
                stacklevel=2,
            )
        return is_subject

    def _may_be_class(self, inner: int, outer: int) -> bool:
        """The outer level is plainly the class if it alone names classes, or if no inner name recurs across it."""
        if "split" in self.roles[outer:inner]:
            return True
        if _are_people(self.names[inner]) or (name_classes(self.names[outer]) and not name_classes(self.names[inner])):
            return False
        pairs = {(path[outer], path[inner]) for path in self.paths if len(path) > max(inner, outer)}
        return name_classes(self.names[inner]) or len(pairs) > len(self.names[inner]) > 1

    def _with_class_at(self, level: int, needs_subject: bool) -> str:
        roles = list(self.roles)
        is_subject = needs_subject and ("subject" not in roles or roles[level] == "subject")
        roles[roles.index("label")] = "subject" if is_subject else "take"
        roles[level] = "label"
        return self._one(roles, len(self.names))

    def _assign_stems(self, has_subject: bool, labelled: bool) -> None:
        if self.frames:
            self._check_frames()
            return
        splits = set(map(split_in, self.stems)) if "split" not in self.roles else set()
        recur = len(self.stems) > 1 and min(self.stems.values()) > 1
        are_names = recur and not any(re.search(r"\d", stem) or _SIDE.fullmatch(stem) for stem in self.stems)
        if {TRAIN} < splits and None not in splits:
            self.roles[-1] = "split"
        elif {TRAIN, None} < splits:
            warnings.warn("only some files' names tell a split, so they are not used; see --pattern", stacklevel=2)
        elif are_names and not labelled and "label" not in self.roles:
            self.roles[-1] = "label"
        elif are_names and not has_subject and "subject" not in self.roles and all(map(TAKE.fullmatch, self.names[-1])):
            self.roles[-1] = "subject"
        elif not labelled:
            self._check_words(has_subject or "subject" in self.roles)

    def _check_words(self, has_subject: bool) -> None:
        """Words that recur in the files' names, as in ann/wave_1 and wave/ann_1, may be classes or subjects."""
        parts = {stem: re.fullmatch(r"(\D+?)(?:([ _-]?)\d+)?", stem) for stem in self.stems}
        if None in parts.values() or len({match[1] for match in parts.values() if match}) < 2:
            return
        level, homes = self.roles.index("label") if "label" in self.roles else None, defaultdict(set)
        for name in self.ids:
            *path, stem = name.split("/")
            if match := parts[stem]:
                homes[match[1]].add(name if level is None else "/".join(path[level : level + 1]))
        if min(map(len, homes.values())) < 2:
            return
        mark = next(match[2] for match in parts.values() if match)
        role, roles = "label" if level is None or name_classes(homes) else "subject", list(self.roles)
        if role == "label" and level is not None:
            roles[level] = "take" if has_subject else "subject"
        roles[-1] = role if mark is None else f"{role}}}{mark}{{take"
        other = self._one(roles, len(self.names))
        if role == "label" and level is not None and not name_classes(self.names[level]):
            doubt = f"{self.example}: its class may be {min(self.names[level])!r} or {min(homes)!r}"
            raise two_readings(doubt, {"pattern": self._one(self.roles, len(self.names))}, {"pattern": other})
        if role == "label" or not has_subject:
            advice = f"if they are {'classes' if role == 'label' else 'subjects'}, give --pattern {shlex.quote(other)}"
            warnings.warn(f"names such as {min(homes)!r} recur, and are not used; {advice}", stacklevel=2)

    def _check_frames(self) -> None:
        """Numbered files in a class's own folder may each be a pose."""
        if self.names and self.roles[-2] != "take" and len(self.ids) == len(self.folders):
            readings = ({"pattern": self._one([*self.roles[:-1], last], len(self.names))} for last in ("frame", "take"))
            raise two_readings("each file holds one pose, which may be a frame of a clip or a sample", *readings)

    def pattern(self, roles: list[str]) -> str | list[str]:
        patterns = [self._one(roles, depth) for depth in self.depths]
        return patterns[0] if len(patterns) == 1 else patterns

    def _one(self, roles: list[str], depth: int) -> str:
        parts = []
        for role, names in zip(roles[:depth], self.names, strict=False):
            parts.append(f"{{{role.replace(_FREE, 'take')}}}" if role else re.sub(r".*[{}*].*", "*", min(names)))
        prefix = "*" if roles[-1] == "frame" and not all(map(str.isdecimal, self.stems)) else ""
        suffix = min(self.suffixes) if len(self.suffixes) == 1 else "" if roles[-1] == "take" else ".*"
        return "/".join([*parts, f"{prefix}{{{roles[-1]}}}{re.sub(r'[{}]', '*', suffix)}"])


def labels_are_in_files(entries: Sequence[Entry], labels: Sequence[object], is_given: bool) -> bool:
    """Whether the files' own labels give the classes, as in day1/all.csv, and not the folders."""
    told = [(entry, label) for entry, label in zip(entries, labels, strict=True) if label is not None]
    pairs = {(class_key(str(e.label)), class_key(str(label))): (e, label) for e, label in told if e.label is not None}
    if not (odd := [clip for (folder, own), clip in pairs.items() if folder != own]):
        return False
    folders, own = map(set, zip(*pairs, strict=True))
    if len(folders) == len(own) == len(pairs) and all(label.isdecimal() for label in own - folders):
        return False  # The folders name what the files number.
    if is_given or folders & own or len(own) == 1 or len(told) < len(entries):
        entry, label = odd[0]
        raise InputError(
            f"{entry.id}: its folder says class {entry.label!r} and its own label {label!r}; move the file, correct "
            "the label, or pass it over with --role NAME=ignore"
        )
    return True


def check_subjects(entries: Sequence[Entry], subjects: Sequence[object], column: object) -> None:
    """A column that was taken for the subject may hold a tracker's ids, so it must agree with the path or index."""
    told = [(entry.subject, own) for entry, own in zip(entries, subjects, strict=True)]
    pairs = {(plain_name(outer), plain_name(own)) for outer, own in told if None not in (outer, own)}
    if any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
        doubt = f"the paths or the index tell other subjects than {column!r} in the files does"
        raise two_readings(doubt, {"role": f"{column}=ignore"}, {"role": f"{column}=subject"})
