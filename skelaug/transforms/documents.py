"""Policies and plans as JSON documents. Reading one builds known classes and never imports or runs anything."""

import json
import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skelaug.errors import InputError, blame, look_up
from skelaug.safe_files import whole_or_absent
from skelaug.transforms.amounts import Choice
from skelaug.transforms.arguments import arguments, constructed, has_own_init, required_by, state_of
from skelaug.transforms.definitions import digest_of

VERSION = 1
UNSAVED = "unsaved"
MAX_BYTES = 1 << 24
STEPS: dict[str, type[Any]] = {}


def register(step: type[Any]) -> None:
    """Built-in policy classes are known by their name, and others by their module and name."""
    step._document_name = step.__name__ if step._built_in else f"{step.__module__}.{step.__name__}"
    STEPS[step._document_name] = step


def describe(value: Any) -> Any:
    """As plain data. What JSON cannot hold is named under UNSAVED, so that histories tell such steps apart."""
    if isinstance(value, Choice):
        return {"choice": list(value.values)}
    if hasattr(value, "_plain"):
        return value._plain()
    if is_dataclass(value) and hasattr(value, "_document_name"):
        given = arguments(value)
        described = {"step": value._document_name} | {name: describe(each) for name, each in given.items()}
        return described if _rebuilds(value, given) else described | _unsaved(state_of(value), "its attributes")
    if isinstance(value, np.ndarray | np.generic):
        return describe(value.tolist())
    if isinstance(value, list | tuple):
        return [describe(each) for each in value]
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):
        return {name: describe(each) for name, each in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    return _unsaved(value, getattr(value, "__qualname__", type(value).__name__))


def _rebuilds(step: Any, given: dict[str, Any]) -> bool:
    try:
        return not has_own_init(type(step)) or bool(constructed(type(step), given) == step)
    except Exception:
        return False


def _unsaved(value: Any, name: str) -> dict[str, str]:
    """A function pickles by its name alone, if at all."""
    marks = [digest_of(value)] if callable(value) else []
    with suppress(Exception):
        marks.append(f"{zlib.crc32(pickle.dumps(value)):08x}")
    return {UNSAVED: " ".join([name, *marks])}


def build(document: Any) -> Any:
    if isinstance(document, list):
        document = {"step": "Compose", "steps": document}
    given = _lower_keys(document) if isinstance(document, Mapping) else {}
    if "step" not in given:
        raise InputError(f'expected a step such as {{"step": "Rotate", "degrees": 15}}, got {document!r:.80}')
    step = _find(given.pop("step"))
    known = required_by(step)
    with blame(step.__name__):
        if any(isinstance(each, Mapping) and UNSAVED in each for each in (given, *given.values())):
            raise InputError(
                "a policy file holds numbers, text and lists only, and this step holds more, such as a function; "
                "build it in Python, or make it a dataclass of plain arguments"
            )
        values = {look_up("argument", name, {each: each for each in known}): value for name, value in given.items()}
        if lacking := [name for name, required in known.items() if required and name not in values]:
            raise InputError(f"the argument {lacking[0]} is required")
    for name, value in values.items():
        if name == "steps" and isinstance(value, list):
            values[name] = [build(each) for each in value]
        elif isinstance(value, Mapping) and isinstance(choices := _lower_keys(value).get("choice"), list):
            with blame(f"{step.__name__} {name}"):
                values[name] = Choice(*choices)
    return constructed(step, values)


def _find(name: Any) -> type[Any]:
    """A user's class may have moved to another module, or be named without one, as long as no other has its name."""
    usable = {known: step for known, step in STEPS.items() if _is_usable(step)}
    with suppress(InputError):
        return look_up("step", name, usable)
    alike = [known for known in usable if "." in known and known.split(".")[-1] == str(name).split(".")[-1]]
    if len(alike) != 1:
        choices = ", ".join(alike or usable)
        raise InputError(f"unknown step {name!r}; expected one of {choices} (import a step of your own first)")
    return usable[alike[0]]


def _is_usable(step: type[Any]) -> bool:
    return not vars(step).get("_is_base") and not step.__name__.startswith("_")


def _lower_keys(document: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in document.items()}


def header(kind: str) -> dict[str, Any]:
    return {"format": f"skelaug-{kind}", "version": VERSION}


def without_header(kind: str, document: Any) -> Any:
    if not isinstance(document, Mapping):
        return document
    body = _lower_keys(document)
    format, version = body.pop("format", f"skelaug-{kind}"), body.pop("version", VERSION)
    if str(format).lower() != f"skelaug-{kind}":
        raise InputError(f"expected a skelaug-{kind} document, got format {format!r}")
    if version not in (VERSION, str(VERSION)):
        raise InputError(f"it has {kind} format version {version!r}, and this skelaug reads {VERSION}; upgrade skelaug")
    return body


def to_json(value: Any, indent: str = "") -> str:
    """JSON with one transform a line."""
    nested = value if isinstance(value, list) else value.get("steps") if isinstance(value, dict) else None
    if not nested or not isinstance(nested[0], dict):
        return json.dumps(value)
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + to_json(each, inner) for each in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(name)}: {to_json(each, inner)}" for name, each in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def from_json(text: str | bytes) -> Any:
    with blame("not valid JSON", ValueError, RecursionError):
        return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(_lower_keys(dict(pairs))) < len(pairs):
        raise InputError(f"a name is given twice among {', '.join(name for name, _ in pairs)}")
    return dict(pairs)


def read(path: str | PathLike[str]) -> Any:
    with blame(path, OSError):
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"larger than the {MAX_BYTES >> 20} MB that a policy or plan may have")
        return from_json(Path(path).read_bytes())


def save(path: str | PathLike[str], text: str, load: Callable[[str], object]) -> None:
    load(text)  # A file that would not open again is not written.
    with whole_or_absent(Path(path), overwrite=True) as partial:
        partial.write_text(text + "\n", encoding="utf-8")
