"""Folders of pictures, such as e2eET's `train/01-Grab/f1s2e3/top-down.png`: listing and augmenting them."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.arrays import Array
from skelaug.data import containers
from skelaug.data.catalogue import catalogue
from skelaug.data.dataset import TRAIN, Dataset, Progress, Source, Subset
from skelaug.data.folders import names_under
from skelaug.data.formats.exports import variant_name
from skelaug.data.formats.recordings import entries_among
from skelaug.data.formats.shrec_facts import E2EET_NAME
from skelaug.data.output_folders import whole_folder
from skelaug.data.propose.files import picture_samples
from skelaug.data.propose.words import SPLIT_NAMES
from skelaug.data.request import DESCRIPTION, Request
from skelaug.engine.keys import id_key, seed_words
from skelaug.engine.threads import in_threads
from skelaug.errors import InputError, blame, whole_number
from skelaug.geometry.format import Format
from skelaug.geometry.picture import Image
from skelaug.geometry.sample import NO_LABEL, Batch
from skelaug.transforms.expansion import MAX_COPIES
from skelaug.transforms.policy import Policy
from skelaug.transforms.presets import load_policy
from skelaug.transforms.space import Mirror

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
_OF_JOINTS = {*DESCRIPTION, "columns", "dims", "array"}
_BLOCK = 64


def read_picture(path: Path) -> Image:
    """RGB, RGBA or grey. A photo is turned as its EXIF tag says, since what is made from it has no tag."""
    import cv2

    photo = path.suffix.lower() in (".jpg", ".jpeg")
    with blame(path, OSError, cv2.error):
        data = np.frombuffer(path.read_bytes(), np.uint8)
        pixels = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR if photo else cv2.IMREAD_UNCHANGED) if len(data) else None
        if pixels is None:
            raise InputError("not a whole picture")
        return Image(_swap_red_and_blue(pixels))


def write_picture(path: Path, pixels: Array) -> None:
    import cv2

    # Python writes the file, as OpenCV fails silently, and on Windows at names with accents.
    with blame(path, cv2.error, FileExistsError), path.open("xb") as file:
        file.write(cv2.imencode(path.suffix.lower(), _swap_red_and_blue(pixels))[1].tobytes())


def _swap_red_and_blue(pixels: Array) -> Array:
    import cv2

    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


@dataclass(frozen=True)
class Pictures:
    """One sample of a picture folder: its views by name, or its one picture under the name "picture"."""

    views: dict[str, Image]
    label: int | None
    id: str
    variant: int
    split: str | None
    subject: str | None


@dataclass
class PictureFiles(Source):
    root: Path
    places: list[Path]  # Each sample's picture, or its folder of views.
    files: list[list[Path]]

    def read(self, rows: Array, clouds: bool) -> Batch:
        raise InputError(
            f"{self.root}: it holds pictures, and no skeletons or clouds; `skelaug augment FOLDER OUT` augments them"
        )


@dataclass(frozen=True, eq=False, repr=False)
class PictureFolder(Dataset):
    """A data set whose items are Pictures. It can be listed and augmented, but has no geometry to store or encode."""

    source: PictureFiles

    def __getitem__(self, index: Any) -> Any:
        row = range(len(self))[index]
        if isinstance(row, range):
            return [self[each] for each in row]
        place, label = self.source.places[row], int(self.labels[row])
        views = {"picture" if path == place else path.stem: read_picture(path) for path in self.source.files[row]}
        known = self.ids[row], int(self.variants[row]), self.splits[row] or None, self.subjects[row] or None
        return Pictures(views, None if label == NO_LABEL else label, *known)

    @cached_property
    def _formats(self) -> list[Format | None]:
        return [None, None]


def open_pictures(request: Request) -> Dataset | None:
    root = request.path
    # A folder of pictures may have a text file in it, and one of recordings a plot; the more numerous decide.
    recordings = len(request.names(*containers.SUFFIXES))
    if (
        not root.is_dir()
        or len(request.names(*SUFFIXES)) <= recordings
        or (recordings and request.options.keys() & _OF_JOINTS)
    ):
        return None
    if request.resplit:
        raise InputError("a folder of pictures is split by its train and valid folders, not by a protocol")
    samples = picture_samples(root, paths := request.files(*SUFFIXES))
    entries = entries_among(request, list(samples), (), folders=paths[0] not in samples)
    for row, entry in enumerate(entries):
        if match := E2EET_NAME.match(entry.id.rpartition("/")[2]):
            entries[row] = entry._replace(subject=int(match[2]))
    data, places = catalogue(request, Source(), root.name, entries), list(samples)
    places = [places[row] for row in data.source.rows] if isinstance(data.source, Subset) else places
    data = replace(data, source=PictureFiles(root, places, [samples[place] for place in places]))
    return PictureFolder(**{field.name: getattr(data, field.name) for field in fields(data)})


def _chosen_rows(data: PictureFolder, splits: Sequence[str]) -> set[int]:
    chosen: set[int] = set()
    for split in splits:
        name = SPLIT_NAMES.get(split.strip().lower(), split)
        rows = data.indices(name if name != "val" or "val" in data.splits else "test")
        if not len(rows):
            raise InputError(f"{data.source.root}: it has no pictures in split {split!r}")
        chosen.update(rows[data.variants[rows] == 0].tolist())
    return chosen


def augment_pictures(
    data: PictureFolder,
    target: str | PathLike[str],
    policy: Policy | str | PathLike[str],
    copies: int = 3,
    seed: Any = 0,
    *,
    splits: Sequence[str] = (TRAIN,),
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, int]:
    """Copy the folder, adding `NAME_aug1` and so on for the samples in `splits`. Returns each split's samples.

    All views of variant c get the draw `seed=(seed, c, sa.id_key(id))`. Variants that the folder has already are kept,
    and the numbering goes on from them.
    """
    chosen, words, out = load_policy(policy), seed_words(seed), Path(target).expanduser()
    if out.suffix.lower() in (".h5", ".hdf5"):
        raise InputError(f"{out}: pictures are augmented into a folder, not a store; give a folder's name")
    mirrors = [step for step in chosen.leaves() if isinstance(step, Mirror) and step.labels != ()]
    if mirrors and (data.labels != NO_LABEL).any():
        raise InputError(
            "a mirrored picture would stay in its class's folder; if that is right, use Mirror(labels='keep')"
        )
    first, root = int(data.variants.max()) + 1, data.source.root
    variants = range(first, first + whole_number("copies", copies, 1, MAX_COPIES))
    rows = sorted(_chosen_rows(data, [splits] if isinstance(splits, str) else splits))
    files = [root / name for name in names_under(root)]

    with whole_folder(out, overwrite, [root]) as folder:

        def made_room(place: Path) -> Path:
            (path := folder / place.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            return path

        def vary(row: int) -> None:
            place = data.source.places[row]
            for path in data.source.files[row]:
                picture = read_picture(path)
                for variant in variants:
                    with blame(path):
                        pixels = chosen(picture, seed=(words, variant, id_key(data.ids[row]))).pixels
                    if path == place:
                        write_picture(made_room(path.with_stem(variant_name(path.stem, variant))), pixels)
                    else:
                        write_picture(made_room(place.with_name(variant_name(place.name, variant)) / path.name), pixels)

        in_threads(lambda path: shutil.copyfile(path, made_room(path)), files, None)
        for start in range(0, len(rows), _BLOCK):
            in_threads(vary, rows[start : start + _BLOCK], None)
            if progress:
                progress(min(start + _BLOCK, len(rows)), len(rows))
    splits_written = np.concatenate([data.splits, data.splits[rows].repeat(len(variants))])
    return dict(Counter(split or TRAIN for split in splits_written))
