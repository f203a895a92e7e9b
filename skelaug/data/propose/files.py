"""Proposing which files hold recordings, and which of them make one clip."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from skelaug.data.catalogue import report_left_out
from skelaug.data.clouds.numbered import series_of
from skelaug.data.containers import SUFFIXES
from skelaug.data.containers.named import read_contents
from skelaug.data.containers.tables import Table
from skelaug.data.folders import without_suffix
from skelaug.data.propose.arrays import place_of
from skelaug.data.propose.paths import are_splits
from skelaug.data.propose.rows import is_one_frame
from skelaug.data.propose.words import TAKE, two_readings
from skelaug.data.request import Request
from skelaug.encoders.e2eet import VIEWS
from skelaug.errors import InputError

_LISTS = re.compile(r"(.*/)?(classes|labels)\.txt", re.I)
_KINDS = re.compile(r"[ _.-]*(skeletons?([23]d)?|joints|(point[ _-]?)?clouds?|points|s?depth)(?![a-z])", re.I)
_MOST_VIEWS = 16


def recordings_among(names: Sequence[str]) -> list[str]:
    """The tables and arrays. The other files get a note."""
    found = [name for name in names if name.lower().endswith(SUFFIXES) and not _LISTS.fullmatch(name)]
    if not all(name.lower().endswith(".json") for name in found):  # Beside other kinds, JSON holds settings.
        found = [name for name in found if not name.lower().endswith(".json")]
    kinds = Counter(map(without_suffix, found))
    if twins := [name for name in found if kinds[without_suffix(name)] > 1][:2]:
        readings = [{"pattern": f"**{name.removeprefix(without_suffix(name))}"} for name in twins]
        raise two_readings(f"{' and '.join(twins)} may be one clip, saved twice", *readings, {"pattern": "**"})
    if found and len(found) < len(names):
        report_left_out(sorted(set(names).difference(found)), "files that are not recordings, or of another kind")
    return found


def are_frames(request: Request, names: Sequence[str]) -> bool:
    """Whether each file is one frame."""

    def shapes_in(name: str) -> list[tuple[int, ...]]:
        if isinstance(contents := read_contents(request.folder / name), Table):
            return [(len(contents), contents.width)]
        is_sequence = any(array.dtype == object for array in contents.values())
        return [array.shape for array in contents.values() if array.size > 1 and not is_sequence]

    found = map(shapes_in, dict.fromkeys((names[0], names[len(names) // 2], names[-1])))
    return _are_numbered(names) and all(
        shapes and all(is_one_frame(shape, request.description) for shape in shapes) for shapes in found
    )


def _are_numbered(names: Sequence[str]) -> bool:
    """Whether the files could be frames: each name ends in a number, and some differ in nothing else."""
    ids = list(map(without_suffix, names))
    series = (id.rstrip("0123456789") for id in ids)
    return all(id[-1].isdecimal() for id in ids) and any(first == second for first, second in pairwise(series))


def are_one_archive(names: Sequence[str]) -> bool:
    """Whether the files are a few arrays that go together, as X_train.npy and y_train.npy do."""
    is_few = 1 < len(names) <= 16 and all(re.fullmatch(r"(?i)[^/]+\.npy", name) for name in names)
    return is_few and any(place_of(without_suffix(name), False)[2] in ("y", "label", "labels") for name in names)


def pairing_key(name: str) -> str:
    """A cloud's path is its skeleton's, but for the suffix and for words such as skeleton and cloud."""
    return _KINDS.sub("", without_suffix(name)).strip("/").casefold()


def video_clips(videos: list[Path], root: Path) -> list[Path]:
    """A folder that holds one video's frames is that clip, unless it is the class beside folders that hold several."""
    own_folders = len({place.parent for place in videos}) == len(videos)
    nested = own_folders and all(len(place.relative_to(root).parts) > 2 for place in videos)
    lone = len(videos) == 1 and videos[0].parent != root
    return [place.parent if nested or lone else place for place in videos]


def depth_clips(paths: list[Path], root: Path) -> list[Path]:
    """In clip/depth/0.png and in take1/frames.npy, the folder above is the clip, and no class or subject."""
    siblings = Counter(path.parent for path in paths)

    def is_part(path: Path) -> bool:
        named = (path.is_dir() and path.name.lower() == "depth") or TAKE.fullmatch(path.parent.name)
        return bool(named) and siblings[path.parent] == 1 and root not in (path, path.parent)

    return [path.parent if is_part(path) else path for path in paths]


def are_sequences(root: Path, files: list[Path]) -> bool:
    """Whether each folder of PLY or PCD files is one recording."""
    series = {(file.parent.relative_to(root), series_of(file).rpartition(".")[0]) for file in files}
    if len(series) > len({folder for folder, _ in series}) or any("#" not in name for _, name in series):
        return False
    if all("frame" in name or not folder.parts for folder, name in series):
        return True
    if all(name.strip("#_-. ") in map(str.lower, folder.parts) for folder, name in series):  # chair/chair_1.ply
        return False
    raise InputError(
        f"{files[0].parent.relative_to(root)} may hold the frames of one recording or the samples of one class; "
        "say which with --sequences or --no-sequences (sequences=True or False)"
    )


def picture_samples(root: Path, paths: list[Path]) -> dict[Path, list[Path]]:
    """A folder is one sample if it holds e2eET's views, or lies in a class's folder and has the few that most have."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        folders[path.parent].append(path)
    stems = {folder: frozenset(path.stem.lower() for path in inside) for folder, inside in folders.items()}
    usual, count = Counter(stems.values()).most_common(1)[0]
    alike = (
        count > 1
        and 2 * count >= len(folders)
        and len(usual) <= _MOST_VIEWS
        and all(map(usual.intersection, stems.values()))
    )
    nests = [folder.relative_to(root).parts for folder in folders]
    split = next((level for level, names in enumerate(zip(*nests, strict=False)) if are_splits(set(names))), None)
    nests = nests if split is None else [nest[:split] + nest[split + 1 :] for nest in nests]
    in_classes = min(map(len, nests)) > 1
    if in_classes and len({nest[0] for nest in nests}) == 1 and all(map(str.isdecimal, usual)):
        in_classes = False  # In data/cat/1.png, the one folder at the top is no class.
    if (alike and in_classes) or all(names <= VIEWS.keys() and folder != root for folder, names in stems.items()):
        return folders
    return {path: [path] for path in paths}
