"""No damaged bit hangs a reader, or changes what a store means unnoticed."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import skelaug as sa
from stores.flips import harmful, random_bits

RELEASED = Path(__file__).parents[1] / "releases/version_1/store.h5"


@pytest.fixture(scope="module", params=["version 1", "appended", "laid out"])
def small(request, tmp_path_factory):
    """A store, and whether its formats have a checksum."""
    path = tmp_path_factory.mktemp("small") / "store.h5"
    if request.param == "appended":
        sa.write(path, list(sa.open(RELEASED)))
    elif request.param == "laid out":
        sa.augment(RELEASED, path, "hand", copies=1)
    return (path, True) if path.exists() else (RELEASED, False)


@pytest.mark.parametrize("count", [50, pytest.param(500, marks=pytest.mark.thorough)])
def test_random_flips_do_no_harm(small, count):
    path, has_checksum = small
    assert harmful(path, random_bits(path, count), has_checksum) == []


def test_flips_in_the_length_of_a_text_do_no_harm(small):
    path, has_checksum = small
    length = path.read_bytes().index(b"\x02\0\0\0\0\0\0\0s1")
    assert harmful(path, list(range(8 * (length - 8), 8 * (length + 2))), has_checksum) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"[640.0", b"[240.0"),
        (b'"RDF"', b'"LDF"'),
        (b'"score"', b'"label"'),
        (b'"heat"', b'"heap"'),
        (b"[0, 1]", b"[0, 2]"),
    ],
)
def test_what_gives_the_numbers_their_meaning_has_a_checksum(tmp_path, old, new):
    layout, channels = sa.Layout(list("abc"), [(0, 1)]), {"heat": ("score", np.ones((2, 3)))}
    skeleton = sa.Skeleton(np.ones((2, 3, 3)), layout, axes="RDF", image_size=(640, 480), channels=channels)
    sa.write(path := tmp_path / "a.h5", [sa.Sample(skeleton=skeleton)])
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(sa.InputError, match=r"a\.h5: .*fails its checksum"):
        sa.verify(path)


def test_numbers_that_look_like_a_heap_of_texts_are_only_numbers(tmp_path):
    points = np.frombuffer(b"GCOL\x01\0\0\0".ljust(24, b"\x3f"), "f4").reshape(1, 2, 3)
    sa.write(tmp_path / "a.h5", [sa.Sample(skeleton=sa.Skeleton(points, columns="xyz"), id="GCOL\x01")])
    assert sa.verify(tmp_path / "a.h5") == []


def test_a_store_opens_while_h5py_has_it_open(store):
    with h5py.File(store, "r"):
        assert sa.open(store)[3].id == "clip 3"
