"""Text files of a bounded size."""

import json
from codecs import BOM_UTF8
from io import FileIO, IncrementalNewlineDecoder
from pathlib import Path
from typing import Any

from skelaug.errors import InputError, blame

MAX_BYTES = 1 << 28


def read_bytes(path: Path | str) -> bytes:
    with FileIO(path) as file:
        if file.seek(0, 2) > MAX_BYTES:
            raise InputError(f"larger than the {MAX_BYTES >> 20} MB that a text file may have")
        file.seek(0)
        return file.readall()


def read_text(path: Path | str) -> str:
    """UTF-8 text, without a byte-order mark, and with each line ending in a line feed."""
    with blame(path, OSError):
        return _decoded(read_bytes(path))


def read_lines(path: Path) -> list[str]:
    """The same as lines, without their endings."""
    with blame(path, OSError):
        return _decoded(read_bytes(path), translate=False).splitlines()


def read_utf8(path: Path) -> bytes:
    """The same as bytes."""
    with blame(path, OSError):
        data = read_bytes(path)
        return data if data.isascii() and b"\r" not in data else _decoded(data).encode()


def _decoded(data: bytes, translate: bool = True) -> str:
    try:
        text = data.removeprefix(BOM_UTF8).decode()
        return IncrementalNewlineDecoder(None, translate=True).decode(text, final=True) if translate else text
    except UnicodeError as error:
        raise InputError(f"it is not UTF-8 text; save it as UTF-8 ({error})") from error


def read_json(path: Path | str) -> Any:
    text = read_text(path)
    with blame(f"{path}: not valid JSON", ValueError, RecursionError):
        return json.loads(text)
