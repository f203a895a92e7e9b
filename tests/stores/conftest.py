import h5py
import numpy as np
import pytest

import skelaug as sa
from foreign_files import POLICY
from hdf5 import contents


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """200 small pairs of unequal length; every fourth is a test sample."""
    rng, classes = np.random.default_rng(0), sa.Classes(("left", "right", "up"), mirror=[("left", "right")])
    path = tmp_path_factory.mktemp("store") / "source.h5"

    def sample(row):
        skeleton = sa.Skeleton(rng.normal(size=(5 + row % 7, 22, 3)).astype("f4"), "shrec22", unit="m")
        cloud = sa.Cloud(rng.normal(size=(4, 30 + row % 3, 3)).astype("f4"), unit="m")
        about = {"label": row % 3, "id": f"clip {row}", "split": "train" if row % 4 else "test", "subject": row % 4}
        return sa.Sample(skeleton=skeleton, cloud=cloud, classes=classes, **about)

    sa.write(path, map(sample, range(200)))
    return path


@pytest.fixture
def augment(tmp_path):
    """Augments an HDF5 file of these arrays, and gives what the new file holds."""

    def run(arrays, policy=POLICY, prepare=lambda file: None, **description):
        with h5py.File(tmp_path / "in.h5", "w") as file:
            file.update(arrays)
            prepare(file)
        before = (tmp_path / "in.h5").read_bytes()
        try:
            sa.augment(tmp_path / "in.h5", tmp_path / "out.h5", policy, copies=2, overwrite=True, **description)
        finally:
            assert (tmp_path / "in.h5").read_bytes() == before
        return {name: values for name, values in contents(tmp_path / "out.h5").items() if "@skelaug_" not in name}

    return run
