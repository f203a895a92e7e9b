"""Builds the API reference from the docstrings, into site/: `make docs`."""

from importlib import import_module
from pathlib import Path

import pdoc

PACKAGES = ("skelaug", "skelaug_loaders", "skelaug_models", "skelaug_models.networks")


def build(folder):
    for package in map(import_module, PACKAGES):
        # Their names load on first use, and pdoc sees only those that have.
        vars(package).update({name: getattr(package, name) for name in package.__all__})
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc(*PACKAGES, "skelaug.synthetic", "skelaug.testing", output_directory=folder)


if __name__ == "__main__":
    build(Path("site"))
