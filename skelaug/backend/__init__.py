"""All arithmetic on coordinates, in two forms: kernels for arrays, and torch for tensors that must stay tensors.

Geometry, the engine and transforms ask `backend_of(points)` and need not know which one they got.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from skelaug.backend.host import Backend, Packed

if TYPE_CHECKING:
    from skelaug.backend.device.torch_backend import TorchBackend

HOST = Backend()


@cache
def torch_backend() -> TorchBackend:
    from skelaug.backend.device.torch_backend import TorchBackend

    return TorchBackend()


def backend_of(values: object) -> Backend:
    return HOST if isinstance(values, np.ndarray) else torch_backend()


def on_one_device[Track: Packed](tracks: list[Track]) -> list[Track]:
    """Parts of one scene share an anchor, so if one is on a device, copies of all go there."""
    for leader in tracks:
        if (backend := backend_of(leader.points)) is not HOST:
            copies = [track.copy() for track in tracks]
            for copy in copies:
                backend.bring(copy, leader.points)
            return copies
    return tracks
