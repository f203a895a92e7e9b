"""Folders of results, written so that a kill or a full disk loses nothing."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skelaug.errors import InputError
from skelaug.safe_files import whole_or_absent

FORMAT = 1  # of run folders, comparison folders and checkpoints
SETTINGS = "settings.json"
RESULT_FILE = "result.json"
RESULT_NAMES = ("model", "resume", "result", "curves", "confusion", "comparison", "tuning", "policy")


def write_file(path: Path, content: bytes | memoryview) -> None:
    """Every file goes through here as finished bytes, since torch would hide a failed write behind its own error."""
    try:
        with whole_or_absent(path, overwrite=True) as partial:
            partial.write_bytes(content)
    except OSError as error:
        cause = error.strerror or error
        raise OSError(f"{path}: could not be written ({cause}); fix that and repeat the command to resume") from error


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, (json.dumps({"format": FORMAT, **content}, indent=1) + "\n").encode())


def read_json(path: Path) -> dict[str, Any]:
    try:
        return without_format(path, json.loads(path.read_text(encoding="utf-8")))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error


def check_home(folder: Path, settings: Mapping[str, Any]) -> None:
    """Refuse a folder that holds other work than that of these settings."""
    if (folder / SETTINGS).exists():
        before, now = map(_without_size_names, (read_json(folder / SETTINGS), as_plain_data(settings)))
        if changed := ", ".join(_differences(before, now)):
            raise InputError(f"{folder} holds a run that differs in {changed}; choose another --out, or delete it")
    elif clashes := sorted(path.name for name in RESULT_NAMES for path in folder.glob(f"{name}.*")):
        raise InputError(f"{folder} holds {clashes[0]} but no {SETTINGS}; choose another --out")


def claim(folder: Path, settings: Mapping[str, Any]) -> None:
    """Make `folder` the home of these settings."""
    check_home(folder, settings)
    write_json(folder / SETTINGS, settings)


def folder_name(title: str, content: Any) -> str:
    """One harmless path component: readable by its title, unique by its content."""
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    return "-".join([*re.findall(r"[a-z0-9]+", title.lower().replace("'", "")[:60]), digest[:8]])


def as_plain_data(content: Any) -> Any:
    """As it would come back from a JSON file."""
    return json.loads(json.dumps(content))


def without_format(path: Path, content: Any) -> dict[str, Any]:
    found = content.pop("format", None) if isinstance(content, dict) else None
    if not isinstance(found, int) or found != FORMAT:
        raise InputError(f"{path}: expected a skelaug file of format {FORMAT}, got format {found!r}")
    return dict(content)


def _without_size_names(settings: Any) -> Any:
    """A model's card and schedule hold all that its size stands for, and a release may give the size another name."""
    if not isinstance(settings, dict):
        return settings
    return {key: _without_size_names(each) for key, each in settings.items() if key != "size" or "card" not in settings}


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and name != "policy":
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield name
