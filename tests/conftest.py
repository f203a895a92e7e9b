import gc
import multiprocessing
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run in two processes, whose idle threads would otherwise spin on each other's core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Or each worker of each DataLoader would spend seconds on importing these.
multiprocessing.set_forkserver_preload(["torch", "h5py", "scipy.linalg", "skelaug._public"])

# No deadline, as the first example of a property may compile a kernel.
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection, and each forked child, would go through all that the tests import.


@pytest.fixture(autouse=True)
def unrendered_reports(request, monkeypatch):
    """Rendering a run's plots takes longer than training a test's model, so only tests marked `plots` do it."""
    if (reports := sys.modules.get("skelaug_models.reports")) and not request.node.get_closest_marker("plots"):

        class Unrendered(reports.Figure):
            def savefig(self, file, **_):
                file.write(bytes(100))

        monkeypatch.setattr(reports, "Figure", Unrendered)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SKELAUG_DATA"):
        pytest.skip("needs the real data sets: set SKELAUG_DATA to their folder")
    return Path(os.environ["SKELAUG_DATA"])


@pytest.fixture(scope="session")
def real_shrec(real_data):
    import skelaug as sa

    return sa.open(real_data / "HandGestureDataset_SHREC2017", clouds=real_data / "Processed_SHREC2017")


@pytest.fixture(scope="session")
def synthetic_gestures():
    from skelaug import synthetic

    return synthetic.gestures(subjects=2)
