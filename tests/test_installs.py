"""Installs into clean environments outside the checkout. `make installs` adds the slow ones, which CI leaves out."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
# Between them, these files use every core dependency.
CORE_TESTS = [
    "transforms/test_space.py",
    "transforms/test_pictures.py",
    "stores/test_store.py",
    "test_commands.py",
    "figures/test_page.py",
]
slow = pytest.mark.installs


def call(*command, cwd=None, fails=False):
    unset = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "SKELAUG_DATA")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


def lowest(requirements):
    assert all(">=" in requirement for requirement in requirements)
    return ["--resolution", "lowest-direct", *requirements]


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        call(find_uv_bin(), "venv", "--no-project", "--python", sys.executable, folder / "venv")

    def install(self, *requirements):
        call(find_uv_bin(), "pip", "install", "--python", self.bin / "python", *requirements)

    def run(self, program, *arguments, fails=False):
        return call(self.bin / program, *arguments, cwd=self.folder, fails=fails)

    def check_demo(self):
        assert "168 train, 14 test" in self.run("skelaug", "demo")
        assert {".h5", ".html", ".png"} <= {file.suffix for file in self.folder.glob("skelaug-demo/*")}

    def check_tests(self, *arguments):
        """A copy of the tests, so that they import the installed packages."""
        self.install("pytest", "hypothesis", "playwright", "scikit-learn")
        for name in ("tests", "examples", "docs"):
            shutil.copytree(ROOT / name, self.folder / name, dirs_exist_ok=True)
        shutil.copy(ROOT / "pyproject.toml", self.folder)
        call(self.bin / "pytest", "-q", *arguments, cwd=self.folder / "tests")


@pytest.fixture
def clean(tmp_path):
    yield Environment(tmp_path)
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel is built from the sdist, so it lacks whatever that does."""
    folder = tmp_path_factory.mktemp("dist")
    call(find_uv_bin(), "build", "--python", sys.executable, "--no-build-isolation", "--out-dir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def test_the_wheel_holds_three_whole_packages_and_nothing_else(built):
    packed = {name for name in zipfile.ZipFile(built["wheel"]).namelist() if ".dist-info/" not in name}
    assert packed == {
        file.relative_to(package.parent).as_posix()
        for package in (ROOT / "skelaug", ROOT / "loaders/skelaug_loaders", ROOT / "models/skelaug_models")
        for file in package.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith(".")
    }


@slow
def test_the_core_alone_runs_the_demo_and_names_each_missing_extra(built, clean):
    clean.install(built["wheel"])
    clean.check_demo()
    store = "skelaug-demo/gestures.h5"
    uses = {
        "torch": ["train", store],
        "open3d": ["view", store, "--screenshot", "view.png"],
        "dask": ["augment", store, "out.h5", "--scheduler", "tcp://127.0.0.1:8786"],
    }
    for extra, arguments in uses.items():
        message = clean.run("skelaug", *arguments, fails=True)
        assert re.search(rf"pip install .\.\[{extra}\]", message) and "Traceback" not in message


@slow
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_other_sources(source, built, clean):
    clean.install(f"git+{ROOT.as_uri()}" if source == "git" else built[source])
    clean.check_demo()


@slow
def test_the_lowest_versions(built, clean):
    clean.install(built["wheel"], *lowest(PROJECT["dependencies"]))
    clean.check_demo()
    clean.check_tests(*CORE_TESTS)

    clean.install(*lowest(PROJECT["dependencies"] + EXTRAS["torch"] + EXTRAS["open3d"] + EXTRAS["dask"]))
    clean.check_tests("depth/test_open3d.py", "stores/test_jobs.py", "-k", "open3d or dask")
    store, brief = "skelaug-demo/gestures.h5", ["--epochs", "1", "--no-pretrained"]
    for model in ("ddnet", "e2eet", "fppr"):
        assert "test accuracy" in clean.run("skelaug", "train", store, "--model", model, "--out", model, *brief)
    assert clean.run("skelaug", "predict", "e2eet", store).count("%") == 56
