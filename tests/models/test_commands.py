import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import skelaug as sa
from skelaug.cli.main import app
from skelaug_models import load_model, predict

TINY = ["--network", "width=8", "--batch-size", "8", "--device", "cpu", "--threads", "1"]


def skelaug(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


def test_train_then_predict(store, data, tmp_path):
    lines = skelaug(
        "train", store, "--policy", "augmentgest", "--epochs", 3, *TINY, "--out", tmp_path / "run", "--json"
    )
    result = json.loads(lines[-1])
    assert (
        "3 epochs" in lines[0]
        and f"14 classes, {result['train_clips']} train / {result['test_clips']} test" in lines[0]
    )

    verdicts = [json.loads(line) for line in skelaug("predict", tmp_path / "run", store, "--json")]
    test = data.indices("test")
    assert 100 * np.mean([verdicts[row]["label"] == data.labels[row] for row in test]) == pytest.approx(
        result["accuracy"]
    )

    np.save(tmp_path / "clip.npy", data[5].skeleton.points * 1000)
    (line,) = skelaug("predict", tmp_path / "run/model.pt", tmp_path / "clip.npy", "--unit", "mm", "--top", 2)
    assert f"clip.npy: {verdicts[5]['class']} (" in line and line.count("%") == 2


def test_tune_writes_a_policy_for_train_and_predict_scores_several_models(store, data, tmp_path):
    lines = skelaug(
        "tune", store, "--policy", "augmentgest", "--trials", 2, "--epochs", 1, *TINY, "--out", tmp_path / "t"
    )
    assert str(tmp_path / "t/policy.json") in lines[-2]
    runs = [tmp_path / "a", tmp_path / "b"]
    for seed, run in enumerate(runs):
        skelaug(
            "train", store, "--policy", tmp_path / "t/policy.json", "--seed", seed, "--epochs", 1, *TINY, "--out", run
        )
    arguments = [
        "predict",
        *map(str, [*runs, store]),
        "--split",
        "test",
        "--draws",
        "2",
        "--policy",
        "strong",
        "--json",
    ]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    scores = predict([load_model(run) for run in runs], data, split="test", draws=2, policy="strong")
    assert [json.loads(line)["label"] for line in result.stdout.splitlines()] == scores.argmax(1).tolist()
    accuracy = 100 * np.mean(scores.argmax(1) == data.labels[data.indices("test")])
    assert f"test accuracy {accuracy:.2f}% on {len(scores)} clips" in result.stderr


def test_compare_prints_a_table_and_json(store, tmp_path):
    policy = tmp_path / "turn.json"
    policy.write_text(sa.Rotate(degrees=10).to_json())
    arguments = [
        "--policies",
        f"none,{policy}",
        "--seeds",
        2,
        "--epochs",
        1,
        *TINY,
        "--out",
        tmp_path / "out",
        "--json",
    ]
    lines = skelaug("compare", store, *arguments)
    row = json.loads(lines[-1])["policies"][1]
    cells = [cell.strip() for cell in next(line for line in lines if line.startswith(f"| {policy}")).split("|")[2:-1]]
    interval = "{:+.2f} to {:+.2f}".format(*row["interval"])
    assert cells == [f"{row['mean']:.2f}", f"{row['std']:.2f}", f"{row['difference']:+.2f}", interval]


@pytest.mark.thorough
def test_a_killed_process_resumes_to_the_same_weights(store, weights, tmp_path):
    arguments = ["train", store, "--policy", "augmentgest", "--epochs", 12, *TINY, "--out"]
    command = [sys.executable, "-m", "skelaug", *map(str, arguments), tmp_path / "run", "--save-every", "0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "run/resume.pt").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        process.kill()
    assert (tmp_path / "run/resume.pt").exists() and not (tmp_path / "run/model.pt").exists()
    skelaug(*arguments, tmp_path / "run")
    skelaug(*arguments, tmp_path / "unbroken")
    torch.testing.assert_close(weights(), weights("unbroken"), rtol=0, atol=0)


COMMAND_THAT_KEEPS_EACH_RANKS_WEIGHTS = """
import torch
from skelaug.cli.main import main
from skelaug_models.training_loop import Trainer

def fit(self, fit=Trainer.fit):
    fit(self)
    torch.save(list(self.network.parameters()), self.file.with_name(f"rank{self.hardware.rank}.pt"))

Trainer.fit = fit
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.thorough
def test_torchrun_trains_one_model_on_two_ranks(store, data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    # Two phases, the first of them frozen: the hardest case for DistributedDataParallel.
    model = [
        "--model",
        "e2eet",
        "--recipe",
        "published",
        "--no-pretrained",
        "--network",
        "stages=1",
        "--encoder",
        "size=32",
    ]
    (script := tmp_path / "command.py").write_text(COMMAND_THAT_KEEPS_EACH_RANKS_WEIGHTS)
    train = [script, "train", store, *model, "--epochs", "2", *TINY[2:], "--out", tmp_path / "run", "--json"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [sys.executable, *torchrun, *train], capture_output=True, text=True, env=environment, timeout=180
    )
    assert done.returncode == 0, done.stderr
    (result,) = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    assert result["hardware"]["ranks"] == 2
    torch.testing.assert_close(*(torch.load(tmp_path / f"run/rank{rank}.pt") for rank in (0, 1)), rtol=0, atol=0)
    steps = load_model(tmp_path / "run").network.viewer.encoder.bn1.num_batches_tracked
    assert steps == 2 * (len(data.indices("train")) // 8)


@pytest.mark.parametrize(
    ("folder", "options", "counts"),
    [
        ("JHMDB", ["--protocol", "split1"], (14, 433, 176)),
        pytest.param("HandGestureDataset_SHREC2017", ["--classes", 28], (28, 1960, 840), marks=pytest.mark.thorough),
    ],
)
def test_real_data_trains_with_its_official_counts(folder, options, counts, real_data, tmp_path):
    result = json.loads(skelaug("train", real_data / folder, *options, "--epochs", 5, "--out", tmp_path, "--json")[-1])
    assert (result["classes"], result["train_clips"], result["test_clips"]) == counts
    assert result["accuracy"] > 200 / counts[0]


def test_predict_reads_every_kind_of_bare_file_as_the_training_clips_were(data, tmp_path):
    def described(sample):
        skeleton = sa.Skeleton(sample.skeleton.points[:, :21], "mediapipe21", axes="RUF", image_size=(1280, 720))
        return sa.Sample(skeleton=skeleton, label=sample.label, split="val" if sample.subject == 1 else sample.split)

    sa.write(tmp_path / "own.h5", map(described, data))
    lines = skelaug("train", tmp_path / "own.h5", "--epochs", 2, *TINY, "--out", tmp_path / "run", "--json")
    assert json.loads(lines[-1])["validation_clips"] == 14

    joints = data[0].skeleton.points[:, :21]
    np.save(tmp_path / "clip.npy", joints)
    np.savetxt(tmp_path / "clip.csv", joints.reshape(-1, 63), delimiter=",")
    np.savetxt(tmp_path / "clip.txt", joints.reshape(-1, 63))
    files = [tmp_path / name for name in ("clip.npy", "clip.csv", "clip.txt", "own.h5")]
    verdicts = skelaug("predict", tmp_path / "run", *files, "--json")[:4]
    scores = [list(json.loads(line)["probabilities"].values()) for line in verdicts]
    np.testing.assert_allclose(scores[:3], [scores[3]] * 3, atol=1e-5)
