"""Dtypes, and offsets into packed arrays."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

# glibc returns freed memory to the system beyond twice the largest block freed so far (see mallopt(3)). If that is one
# chunk, every batch faults its pages in again, which takes longer than the work. So free one larger block, untouched.
# Without it, `sa.augment` and the `fppr` loader take about half as long again.
np.empty(16 << 20, np.uint8)


def result_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Floats keep their width and integers become float32."""
    return dtype.newbyteorder("=") if dtype.kind == "f" else FLOAT32


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which the kernels compute."""
    return FLOAT64 if dtype.kind == "f" and dtype.itemsize >= 8 else FLOAT32


def offsets_from_counts(counts: Any) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def counts_from_offsets(offsets: Array) -> Array:
    counts: Array = offsets[1:] - offsets[:-1]
    return counts


def lengths_of(clips: Array) -> Array:
    """The counts of offsets that start at 0. For one clip it is a view of them, so never write to the result."""
    return clips[1:] if len(clips) == 2 else counts_from_offsets(clips)


def owners(counts: Array) -> Array:
    """For each member of groups of these sizes, the number of its group."""
    return np.zeros(counts.item(), np.int64) if len(counts) == 1 else np.arange(len(counts)).repeat(counts)


def even_offsets(groups: int, size: int) -> Array:
    """Offsets of `groups` groups of one size. Short ones are shared, so never write to the result."""
    return _even_offsets(groups, size) if groups <= 4096 else _even_offsets.__wrapped__(groups, size)


@lru_cache(maxsize=512)
def _even_offsets(groups: int, size: int) -> Array:
    return np.arange(groups + 1, dtype=np.int64) * size


def ranges(starts: Array, counts: Array) -> Array:
    """The concatenation of `arange(start, start + count)` for each pair."""
    offsets = offsets_from_counts(counts)
    indices: Array = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
    return indices
