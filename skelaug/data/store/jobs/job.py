"""A job: one output file, made in numbered shards whose results depend on nothing but their number."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skelaug.data.store.reader import is_store
from skelaug.errors import InputError
from skelaug.safe_files import check_not_input, files_below

SHARD_BYTES = 1 << 25
_NOT_DATA = re.compile(r"[/\\]\.|\.partial[/\\]|\.(log|out)$")  # Hidden files, work folders and logs.


class ShardedJob:
    """It must be picklable. All methods that take a folder may run in another process or on another machine."""

    inputs: tuple[Path, ...]
    settings: Any  # As JSON: all that the output depends on, besides the inputs.
    cuts: list[int]  # Shard n makes output samples cuts[n] to cuts[n + 1].
    releases_gil = False

    def prepare(self, folder: Path) -> None:
        """Make what all shards need."""

    def run_shard(self, folder: Path, shard: int) -> None:
        """Make the shard's result and put it on disk for good. Running it twice, even at once, must do no harm."""
        raise NotImplementedError

    def assemble(self, folder: Path) -> None:
        """Make `folder / "result"` from the shards. Like them, it may be interrupted and run again."""
        raise NotImplementedError

    def fingerprint(self, output: Path) -> str:
        """It changes with the settings and with any file of the input, among which the output may lie."""
        digest = hashlib.blake2b(json.dumps([type(self).__name__, self.settings, self.cuts]).encode(), digest_size=12)
        own = output.stat() if output.exists() else None
        for root in map(str, self.inputs):
            for path, status in files_below(root):
                if not _NOT_DATA.search(name := path.removeprefix(root)) and not (
                    own and os.path.samestat(own, status)
                ):
                    digest.update(f"{name!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode())
        return digest.hexdigest()


def check_spared(output: Path, inputs: tuple[Path, ...]) -> None:
    """Refuse to replace a file of the inputs. A store that was written into an input's folder is none of its data."""
    with suppress(InputError):
        if is_store(output):
            inputs = tuple(path for path in inputs if not path.is_dir())
    check_not_input(output, *inputs)


def even_cuts(count: int, sample_bytes: int, multiple: int = 1) -> list[int]:
    """Shards of about SHARD_BYTES, or less so that a small job has several; each a whole `multiple` of samples."""
    size = min(SHARD_BYTES // max(sample_bytes, 1), max(count // 32, 16), 4096)
    return [*range(0, count, max(size // multiple, 1) * multiple), count]


def part_path(folder: Path, shard: int) -> Path:
    return folder / f"part-{shard}"
