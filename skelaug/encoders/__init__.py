"""Each model's whole input, computed from geometry and without torch."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypedDict, Unpack

from skelaug.arrays import Array
from skelaug.encoders.base import Encoder, batch_of_clip
from skelaug.encoders.ddnet import DDNetEncoder
from skelaug.encoders.e2eet import E2eETEncoder
from skelaug.encoders.fppr import FPPREncoder
from skelaug.errors import blame, look_up

__all__ = ["ENCODERS", "Encoder", "encode", "encoder"]

ENCODERS: dict[str, type[Encoder]] = {"ddnet": DDNetEncoder, "e2eet": E2eETEncoder, "fppr": FPPREncoder}


def encoder(name: str, **settings: Any) -> Encoder:
    kind = look_up("encoder", name, ENCODERS)
    with blame(name):
        known = {field.name: field.name for field in fields(kind)}
        return kind(**{look_up("setting", setting, known): value for setting, value in settings.items()})


class EncoderSettings(TypedDict, total=False):
    frames: int
    median_passes: int | None
    relative: bool | None
    trim: bool
    stand_in: bool
    views: Sequence[str]
    size: int
    line_width: float
    zoom: float
    points: int
    basis: int


def encode(name: str, clip: Any, **settings: Unpack[EncoderSettings]) -> dict[str, Array]:
    """A model's input for one clip, as named arrays.

    Args:
        name: "ddnet", "e2eet" or "fppr".
        clip: a Sample, a Skeleton or a Cloud.
        settings: `frames`, `median_passes`, `relative`, `trim` and `stand_in` for DD-Net; `views`, `size` in pixels,
            `line_width` and `zoom` for e2eET; `frames`, `points` and `basis` for FPPR-PCD.

    Example:
        >>> import numpy as np
        >>> import skelaug as sa
        >>> hand = sa.Skeleton(np.random.default_rng(0).normal(size=(50, 22, 3)))
        >>> {name: values.shape for name, values in sa.encode("ddnet", hand, frames=16).items()}
        {'jcd': (16, 231), 'slow': (16, 66), 'fast': (8, 66)}
    """
    chosen = encoder(name, **settings)
    return {part: values[0] for part, values in chosen(batch_of_clip(clip, chosen.frames_anchor)).items()}
