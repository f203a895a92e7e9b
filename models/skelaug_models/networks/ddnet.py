"""DD-Net (Yang, Wu, Sakti and Nakamura, 2019): 1-D convolutions over joint distances and two speeds of motion."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelaug.errors import InputError
from skelaug_models.networks.base import LEAKY_SLOPE, NORMS, Inputs, Recogniser, Shapes
from skelaug_models.recipes import Phase, Recipe
from skelaug_models.registry import ModelSize, ModelSpec

HIDDEN = 128


class DDNet(Recogniser):
    """Classifies a skeleton by its joint distances and its motion.

    Args:
        shapes: of one clip's "jcd" (T, pairs), "slow" (T, J * C) and "fast" (T / 2, J * C). T is even and at least 8.
        classes: the number of classes.
        width: the paper's F, the filters of each branch.
        norm_eps: the batch norms' epsilon. It matters, as motions in metres are tiny; 1e-3 is Keras's.

    Example:
        >>> import torch
        >>> from skelaug_models.networks import DDNet
        >>> shapes = {"jcd": (16, 231), "slow": (16, 66), "fast": (8, 66)}
        >>> network = DDNet(shapes, 14, width=8)
        >>> network({name: torch.rand(2, *shape) for name, shape in shapes.items()}).shape
        torch.Size([2, 14])
    """

    def __init__(self, shapes: Shapes, classes: int, *, width: int = 64, norm_eps: float = 1e-3) -> None:
        super().__init__()
        frames = shapes["jcd"][0]
        if frames < 8 or shapes["fast"][0] != frames // 2:
            raise InputError(f"DD-Net needs an even number of frames, at least 8; got frames={frames}")
        self.branches = nn.ModuleDict(
            {name: _branch(shapes[name][1], width, halve=name != "fast") for name in ("jcd", "slow", "fast")}
        )
        self.blocks = nn.Sequential(
            *_block(3 * width, 2 * width, halve=True),
            *_block(2 * width, 4 * width, halve=True),
            *_block(4 * width, 8 * width, halve=False),
        )
        self.classifier = nn.Sequential(*_dense(8 * width), *_dense(HIDDEN), nn.Linear(HIDDEN, classes))
        for layer in self.modules():
            if isinstance(layer, NORMS):
                layer.eps = norm_eps
            elif isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def heads(self, inputs: Inputs) -> Tensor:
        # Seen as a picture one pixel high, (batch, time, channels) is already in the fast channels-last order.
        streams = [branch(inputs[name][:, None].permute(0, 3, 1, 2)) for name, branch in self.branches.items()]
        logits: Tensor = self.classifier(self.blocks(torch.cat(streams, dim=1)).amax(dim=(2, 3)))
        return logits[:, None]


class TimeConvolution(nn.Conv2d):
    """A convolution along time as one matrix product, which on a CPU is much faster for clips this short."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs, outputs, (1, kernel), padding=(0, kernel // 2), bias=False)
        self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> Tensor:
        windows, kernel = pictures.permute(0, 2, 3, 1), self.kernel_size[1]
        if kernel > 1:
            padded, frames = functional.pad(windows, (0, 0, kernel // 2, kernel // 2)), windows.shape[2]
            windows = torch.cat([padded[:, :, start : start + frames] for start in range(kernel)], dim=3)
        return functional.linear(windows, self.weight.permute(0, 2, 3, 1).flatten(1)).permute(0, 3, 1, 2)


def _convolution(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    return [TimeConvolution(inputs, outputs, kernel), nn.BatchNorm2d(outputs), nn.LeakyReLU(LEAKY_SLOPE, inplace=True)]


def _thin(halve: bool = False) -> list[nn.Module]:
    return [*([nn.MaxPool2d((1, 2))] if halve else []), nn.Dropout2d(0.1)]


def _branch(channels: int, width: int, *, halve: bool) -> nn.Sequential:
    return nn.Sequential(
        *_convolution(channels, 2 * width, 1),
        *_thin(),
        *_convolution(2 * width, width, 3),
        *_thin(),
        *_convolution(width, width, 1),
        *_thin(halve),
    )


def _block(inputs: int, outputs: int, *, halve: bool) -> list[nn.Module]:
    return [*_convolution(inputs, outputs, 3), *_convolution(outputs, outputs, 3), *_thin(halve)]


def _dense(inputs: int) -> list[nn.Module]:
    return [
        nn.Linear(inputs, HIDDEN, bias=False),
        nn.BatchNorm1d(HIDDEN),
        nn.LeakyReLU(LEAKY_SLOPE),
        nn.Dropout(0.5),
    ]


_NARROW = {"width": 32, "norm_eps": 1e-6}
_PUBLISHED = Recipe(
    (Phase(600, 1e-3, "plateau"), Phase(600, 1e-4, "plateau")),
    batch_size=None,
    weight_decay=0.0,
    betas=(0.9, 0.999),
    eps=1e-7,
    label_smoothing=0.0,
    norm_momentum=0.01,
)

MODEL = ModelSpec(
    DDNet,
    encoder="ddnet",
    sizes={
        "small": ModelSize(
            _NARROW,
            {"frames": 16},
            Recipe((Phase(100, 5e-3),), batch_size=64),
            least_steps=1800,
            for_2d=ModelSize(_NARROW, {}, Recipe((Phase(150, 3e-3),), batch_size=32), grows=True),
            grows=True,
        ),
        "paper": ModelSize({"width": 64}, {}, Recipe((Phase(100, 3e-3),), batch_size=64), least_steps=1800),
    },
    published=_PUBLISHED,
    published_for={"SHREC'17": replace(_PUBLISHED, phases=(Phase(400, 1e-4, "plateau"), Phase(500, 1e-4, "plateau")))},
)
