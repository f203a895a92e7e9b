"""Every code block of the manual runs, in order, on small files. manual/shell.py has the rules for shell lines."""

import json
import re
import shlex
import shutil
import sys
import tomllib
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import pytest

import skelaug as sa
from manual.files import write_files
from manual.shell import COMMANDS, ROOT, carry_out, check, lines_of
from skelaug_models import Settings

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
# These are too heavy to install for every run, so their blocks are only compiled unless they are there.
FRAMEWORK = re.compile(r"^(?:import|from) (keras|tensorflow|datasets|lightning|onnxruntime|mmaction)\b", re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("manual"))
    return folder


@pytest.fixture
def brief_training(monkeypatch):
    """Whatever a page asks for, the smallest model trains from scratch for one epoch."""
    settle = Settings.__post_init__

    def shrink(settings):
        settle(settings)
        size = "tiny" if settings.model in ("e2eet", "fppr") else "small"
        vars(settings).update(epochs=1, size=size, pretrained=False)

    monkeypatch.setattr(Settings, "__post_init__", shrink)


@each_page
def test_the_code_on_a_page_runs(page, files, brief_training, tmp_path, monkeypatch):
    text, module = text_of(page), ModuleType("page")
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "folder"))
    monkeypatch.setitem(sys.modules, "page", module)
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            compiled = compile("\n" * text.count("\n", 0, block.start(2)) + code, page, "exec")
            if all(map(find_spec, FRAMEWORK.findall(code))):
                exec(compiled, vars(module))
        elif language == "sh":
            for words in lines_of(code):
                if words[:2] == ["skelaug", "import"] and "shrec.h5" in words:
                    Path("shrec.h5").unlink()
                carry_out(words, monkeypatch)
        elif language == "json":
            json.loads(code)
            if '"step"' in code:
                Path("block.json").write_text(code, encoding="utf-8")
                sa.load_policy("block.json")
        elif language == "toml":
            tomllib.loads(code)
        else:
            assert language == "text", f"tag this block python, sh, json, toml or text:\n{code}"


@each_page
def test_the_commands_and_names_in_running_text_exist(page):
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", text_of(page))):
        if re.match(r"(skelaug|python|make|pip install) ", span):
            check([word.strip("[]") if "--" in word else word for word in shlex.split(span)])
        for name in re.findall(r"\bsa\.([\w.]*\w)", span):
            reduce(getattr, name.split("."), sa)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in text_of(PAGES[0])] == []


def test_the_manual_names_every_public_name_and_command():
    manual = "".join(map(text_of, PAGES))
    assert [name for name in sa.__all__ if not re.search(rf"(sa\.|`){name}\b", manual)] == []
    assert [name for name in COMMANDS if f"skelaug {name}" not in manual] == []
