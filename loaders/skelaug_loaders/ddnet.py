"""DD-Net's loader: joint distances and two speeds of motion."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from skelaug_loaders.plugin import encoder_loader

if TYPE_CHECKING:
    from skelaug.loader_api import DDNetOptions, LoaderData
    from skelaug_loaders.loader import ClipLoader


def loader(data: LoaderData, **options: Unpack[DDNetOptions]) -> ClipLoader:
    """Inputs: "jcd" (B, T, pairs), "slow" (B, T, J * D) and "fast" (B, T / 2, J * D).

    Args:
        data: a Dataset, a path or a list of Samples.
        **options: ClipLoader's, and the encoder's `frames`, `median_passes`, `relative`, `trim` and `stand_in`.

    Example:
        >>> import skelaug as sa
        >>> inputs, _ = next(iter(sa.loader("ddnet", sa.synthetic.gestures(clouds=False), batch_size=8, frames=16)))
        >>> inputs["jcd"].shape
        torch.Size([8, 16, 231])
    """
    return encoder_loader("ddnet", data, **options)
