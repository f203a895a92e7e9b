"""Telling functions apart by what they do, so that a kept result is not taken for that of another function."""

import zlib
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

_DEEPEST = 8  # A function may hold itself.


def digest_of(function: Any) -> str:
    """Of its code and of the plain values that it is bound to. Global names count, but not what they stand for."""
    return f"{zlib.crc32(repr(_described(function, _DEEPEST)).encode()):08x}"


def _described(value: Any, depth: int) -> Any:
    if not depth:
        return None
    if isinstance(value, str | bytes | int | float | np.generic | None):
        return value
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.hasobject or zlib.crc32(value.tobytes())
    return getattr(value, "__qualname__", type(value).__qualname__), [_described(e, depth - 1) for e in _parts(value)]


def _parts(value: Any) -> list[Any]:
    match value:
        case tuple() | list():
            return list(value)
        case frozenset():
            return sorted(map(repr, value))
        case dict():
            return list(value.items())
        case partial():
            return [value.func, value.args, dict(sorted(value.keywords.items()))]
        case MethodType():
            return [value.__func__]
        case CodeType():
            return [value.co_code, value.co_names, *value.co_consts]
        case FunctionType():
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *_enclosed(value)]
    return [type(value).__call__] if callable(value) and not isinstance(value, type) else []


def _enclosed(function: FunctionType) -> list[Any]:
    """Lists and dicts are left out, as a function that logs its calls changes them."""
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is not bound yet.
            values.append(cell.cell_contents)
    return [each for each in values if not isinstance(each, list | dict)]
