"""Taking a whole track to a tensor's device, and back to the host."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from skelaug.backend import backend_of
from skelaug.backend.device import transfer
from skelaug.backend.host import WITH_POINTS
from skelaug.errors import InputError


def bring(track: Any, beside: Tensor) -> None:
    if isinstance(track.points, Tensor) and track.points.device != beside.device:
        raise InputError(f"expected tensors on one device, got {track.points.device} and {beside.device}")
    track.rooted_clips()  # Later, it would have to read the points back.
    _convert(track, lambda values: transfer.send(values, beside))


def readable(track: Any) -> Any:
    if track.needs_gradient:
        raise InputError(
            f"the {track.format.role} needs a gradient, and this works on NumPy arrays, which pass none; "
            "build it from tensor.detach(), or make this call under torch.no_grad()"
        )
    read_back(track := track.copy())
    return track


def read_back(track: Any) -> None:
    _convert(track, lambda values: backend_of(values).on_the_host(values).copy())
    track.anchors = None if track.anchors is None else track.anchors.astype(float)


def _convert(track: Any, convert: Callable[[Any], Any]) -> None:
    track.points, track.anchors = convert(track.points), None if track.anchors is None else convert(track.anchors)
    track.backend = backend_of(track.points)
    track.channels = {
        name: channel._replace(values=convert(channel.values)) if channel.kind in WITH_POINTS else channel
        for name, channel in track.channels.items()
    }
