import runpy
from pathlib import Path

import pytest

import skelaug as sa
import skelaug_models


@pytest.mark.thorough
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_api_reference_has_every_public_name(tmp_path):
    runpy.run_path(Path(__file__).parents[2] / "docs/api.py")["build"](tmp_path)
    for package in (sa, skelaug_models):
        page = (tmp_path / f"{package.__name__}.html").read_text("utf-8")
        assert [name for name in package.__all__ if f'id="{name}"' not in page] == []
