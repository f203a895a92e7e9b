"""Shards, kills and full disks, with real processes and signals."""

import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest

import skelaug as sa
from hdf5 import assert_same_contents

FORK = multiprocessing.get_context("fork")


class Case:
    """One kind of job, and what an unbroken run of it gives."""

    def __init__(self, folder, source, policy, **description):
        self.source, self.policy, self.description, self.expected = source, policy, description, folder / "whole.h5"
        self.run(self.expected, jobs=1)

    def run(self, output, **options):
        return sa.augment(self.source, output, self.policy, **{"copies": 2} | self.description | options)


@pytest.fixture(scope="module", params=["sized store", "resized store", "arrays", "groups"])
def case(request, store, tmp_path_factory):
    folder, points = tmp_path_factory.mktemp("case"), np.random.default_rng(0).normal(size=(20, 50, 3))
    if "store" in request.param:
        steps = [sa.Crop((0.5, 1)), sa.Mirror(p=0.5), *[sa.Resample(6)] * ("resized" in request.param)]
        sa.write(folder / "in.h5", sa.open(store)[:24])
        return Case(folder, folder / "in.h5", sa.Compose(steps))
    with h5py.File(folder / "in.h5", "w") as file:
        if request.param == "arrays":
            file.create_dataset("data", data=points, chunks=(4, 50, 3), compression="gzip")
            file["label"] = np.arange(20)
        else:
            file.update({f"clip{row}/data": cloud for row, cloud in enumerate(points[:20])})
    return Case(folder, folder / "in.h5", "strong", points="data", dims="NC")


def in_child(work):
    child = FORK.Process(target=work)
    child.start()
    return child


def exit_code(child):
    child.join(120)
    return child.exitcode


def assert_finishes(case, output):
    """Whatever happened before, the output is whole if it is there, and the same command completes it."""
    if not output.exists():
        assert case.run(output)
        assert list(output.parent.iterdir()) == [output]
    assert_same_contents(output, case.expected)


@pytest.mark.parametrize(
    ("signal_number", "stride"),
    [
        pytest.param(signal.SIGKILL, 13, id="SIGKILL at some"),
        pytest.param(signal.SIGINT, 23, id="Ctrl-C at some"),
        pytest.param(signal.SIGKILL, 1, id="SIGKILL", marks=pytest.mark.thorough),
        pytest.param(signal.SIGINT, 5, id="Ctrl-C", marks=pytest.mark.thorough),
    ],
)
def test_a_run_that_is_killed_at_any_file_operation_resumes(case, tmp_path, signal_number, stride):
    def run_until(output, fatal):
        operations = iter(range(10**6))

        def strike(event, _):
            if event in ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir") and next(operations) == fatal:
                os.kill(os.getpid(), signal_number)

        sys.stderr = None
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs inherit ignoring it.
        sys.addaudithook(strike)
        case.run(output, jobs=1)

    for fatal in range(0, 1000, stride):
        output = tmp_path / str(fatal) / "out.h5"
        if exit_code(in_child(lambda output=output, fatal=fatal: run_until(output, fatal))) == 0:
            break
        assert_finishes(case, output)
    assert 15 < fatal < 900


def test_runs_that_are_killed_in_the_middle_of_writing_still_add_up(case, tmp_path):
    output, delay = tmp_path / "out.h5", 0.002
    while not output.exists():
        child = in_child(lambda: case.run(output))
        time.sleep(delay := delay * 1.6)
        child.kill()
        assert exit_code(child) in (0, -signal.SIGKILL)
    assert_same_contents(output, case.expected)


def test_finished_shards_are_not_done_again(case, tmp_path):
    def stop(done, total):
        raise KeyboardInterrupt

    first, second = [], []
    case.run(tmp_path / "whole.h5", jobs=1, progress=lambda done, total: first.append(done))
    with pytest.raises(KeyboardInterrupt):
        case.run(tmp_path / "out.h5", jobs=1, progress=stop)
    case.run(tmp_path / "out.h5", jobs=1, progress=lambda done, total: second.append(done))
    assert second == first[1:]


@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
def test_a_full_disk_is_an_error_and_the_run_resumes(case, tmp_path, share):
    def run_out_of_space():
        limit = int(share * case.expected.stat().st_size)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        with pytest.raises(OSError, match="too large"):
            case.run(tmp_path / "out.h5")

    assert exit_code(in_child(run_out_of_space)) == 0
    assert not (tmp_path / "out.h5").exists()
    assert_finishes(case, tmp_path / "out.h5")


def test_array_job_parts_in_any_order_give_the_same_file(case, tmp_path):
    output = tmp_path / "out.h5"
    assert [case.run(output, shard=(part, 3)) for part in (2, 0, 2)] == [False] * 3
    with pytest.raises(sa.InputError, match="shards missing"):
        sa.open(output)
    assert not any(h5py.is_hdf5(path) for path in tmp_path.rglob("result"))
    assert case.run(output, shard=(1, 3))
    assert_finishes(case, output)


def test_local_cores_give_the_same_file(case, tmp_path):
    assert case.run(tmp_path / "out.h5", jobs=2)
    assert_same_contents(tmp_path / "out.h5", case.expected)


def test_parts_that_run_at_once_all_succeed(case, tmp_path):
    for attempt in range(3):
        output = tmp_path / str(attempt) / "out.h5"
        children = [in_child(lambda output=output, part=part: case.run(output, shard=(part, 3))) for part in range(3)]
        assert list(map(exit_code, children)) == [0, 0, 0]
        assert_same_contents(output, case.expected)


@pytest.mark.parametrize("other_seed", [0, 1])
def test_two_runs_aimed_at_one_output_cannot_corrupt_it(case, tmp_path, other_seed):
    output = tmp_path / "out.h5"
    codes = [exit_code(child) for child in [in_child(lambda s=s: case.run(output, seed=s)) for s in (0, other_seed)]]
    case.run(tmp_path / "winner.h5", seed=(0, other_seed)[codes.index(0)])
    assert_same_contents(output, tmp_path / "winner.h5")


def test_other_settings_or_a_changed_input_are_never_mixed_in(case, tmp_path):
    mine, output = (
        Case(tmp_path, shutil.copy(case.source, tmp_path / "in.h5"), case.policy, **case.description),
        tmp_path / "out.h5",
    )
    mine.run(output, seed=5, shard=(0, 2))
    with pytest.raises(sa.InputError, match="other settings or another input"):
        mine.run(output)
    shutil.copy(case.source, mine.source)
    with pytest.raises(sa.InputError, match="other settings or another input"):
        mine.run(output, seed=5)
    mine.run(output, overwrite=True)
    assert_same_contents(output, case.expected)


def test_a_run_whose_output_is_taken_over_does_not_claim_success(case, tmp_path):
    output = shutil.copy(case.expected, tmp_path / "out.h5")

    def take_over(done, total):
        if done == total:
            case.run(output, seed=2, overwrite=True, shard=(0, 2))

    with pytest.raises(sa.InputError, match="taken over"):
        case.run(output, seed=1, overwrite=True, jobs=1, progress=take_over)


def test_an_input_that_changes_during_the_run_gives_no_output(case, tmp_path):
    source = shutil.copy(case.source, tmp_path / "in.h5")
    with pytest.raises(sa.InputError, match="changed"):
        sa.augment(source, tmp_path / "out.h5", case.policy, progress=lambda *_: source.touch(), **case.description)
    assert list(tmp_path.iterdir()) == [source]


@pytest.fixture
def cluster():
    """New for each test, as Dask does not always replace a killed worker."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


def test_dask_gives_the_same_file_though_a_worker_is_killed(case, cluster, tmp_path):
    killed = []

    def kill_a_worker(done, total):
        if not killed:
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    cluster.wait_for_workers(2, timeout=120)
    assert case.run(tmp_path / "out.h5", scheduler=cluster.scheduler_address, progress=kill_a_worker)
    assert killed
    assert_same_contents(tmp_path / "out.h5", case.expected)


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    (root := tmp_path / "clouds").mkdir()
    for number in range(40):  # Their job is more than a pipe holds.
        np.savez(root / f"{number}.npz", cloud=np.random.default_rng(number).random((4, 2000, 3)))
    (script := tmp_path / "script.py").write_text("import skelaug as sa\nsa.write('a.h5', sa.open('clouds'), jobs=2)\n")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert 'under `if __name__ == "__main__":`' in done.stderr.splitlines()[-1]
