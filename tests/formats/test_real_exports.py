"""All of SHREC'17, made fourfold, as each code base's loader sees it."""

import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import skelaug as sa
from formats.test_exports import check_ddnet, check_fppr, distinct_count, e2eet_items
from skelaug.data.export import export

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COUNTS = {"train": 7840, "test": 840}


@pytest.fixture(scope="module")
def skeletons(real_data, tmp_path_factory):
    path = tmp_path_factory.mktemp("real") / "x4.h5"
    sa.augment(real_data / "HandGestureDataset_SHREC2017", path, "augmentgest")
    with sa.open(path) as data:
        yield data
    path.unlink()


@pytest.fixture
def out(tmp_path):
    yield tmp_path / "out"
    shutil.rmtree(tmp_path)


@pytest.mark.thorough
def test_ddnet(skeletons, real_data, out):
    assert export(skeletons, out, "ddnet") == COUNTS
    check_ddnet(skeletons, out, real_data / "HandGestureDataset_SHREC2017")


@pytest.mark.thorough
def test_e2eet(skeletons, out):
    assert export(skeletons, out, "e2eet", size=64, views="front-away") == COUNTS
    assert distinct_count(picture for picture, _ in e2eet_items(out, "train", "front-away")) == 7840
    expected = [
        (sa.render(skeletons[row], "front-away", 64).tobytes(), skeletons.labels[row])
        for row in skeletons.indices("test")
    ]
    assert sorted((picture.tobytes(), label) for picture, label in e2eet_items(out, "valid", "front-away")) == sorted(
        expected
    )


def test_npz_and_pyskl(skeletons, out):
    assert export(skeletons, out / "a.npz", "npz") == export(skeletons, out / "a.pkl", "pyskl") == COUNTS
    arrays, annotations = np.load(out / "a.npz"), pickle.loads((out / "a.pkl").read_bytes())["annotations"]
    assert distinct_count(arrays["x_train"]) == distinct_count(each["keypoint"] for each in annotations[:7840]) == 7840
    for padded, each, row in zip(arrays["x_test"], annotations[7840:], skeletons.indices("test"), strict=True):
        joints = skeletons[row].skeleton.points
        assert np.array_equal(padded[: len(joints)], joints) and np.array_equal(each["keypoint"][0], joints)


@pytest.mark.thorough
def test_fppr(real_shrec, out):
    """With 16 of each frame's points, as all would fill 4.5 GB."""
    thinned = (
        replace(sample, cloud=sa.Cloud(sample.cloud.points[:, ::16], unit="m"))
        for rows, batch in real_shrec.blocks(np.arange(len(real_shrec)))
        for sample in real_shrec.samples(batch, rows)
    )
    sa.augment(list(thinned), out / "x4.h5", "augmentgest")
    with sa.open(out / "x4.h5") as data:
        assert export(data, out / "fppr", "fppr") == COUNTS
        check_fppr(data, out / "fppr")
