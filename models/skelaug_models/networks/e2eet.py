"""e2eET (Yusuf, Habib and Moustafa, 2024): one ResNet classifies each view, and a tuner weighs their verdicts.

The published tuner reads a picture whose colours say whether each view is right, so it is shown the label. Here it
sees only what the views predict, or their features.
"""

import math
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelaug.errors import InputError, whole_number
from skelaug_models.networks.base import Inputs, Recogniser, Shapes
from skelaug_models.recipes import Phase, Recipe
from skelaug_models.registry import ModelSize, ModelSpec

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
PANEL = 560  # height of a view's panel in the tuner's picture, before it is squashed


class E2EET(Recogniser):
    """Classifies pictures of a gesture, drawn from several sides.

    Args:
        shapes: of one clip's "views", (views, size, size, 3), in RGB from 0 to 255.
        classes: the number of classes.
        backbone: the name of a timm ResNet.
        stages: how many of its four stages to keep.
        blocks: how many blocks of each stage to keep. The default is all.
        thinning: keep one channel in so many.
        tuner: "picture" is a second ResNet that reads the views' verdicts; "features" classifies their joined features.
        pretrained: start from ImageNet weights, which are downloaded once.

    Example:
        >>> import torch
        >>> from skelaug_models.networks import E2EET
        >>> shapes = {"views": (3, 32, 32, 3)}
        >>> network = E2EET(shapes, 14, backbone="resnet18", stages=1, tuner="features", pretrained=False)
        >>> network({name: torch.rand(2, *shape) for name, shape in shapes.items()}).shape
        torch.Size([2, 14])
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        backbone: str = "resnet34.a1_in1k",
        stages: int = 4,
        blocks: int | None = None,
        thinning: int = 1,
        tuner: str = "picture",
        pretrained: bool = True,
    ) -> None:
        super().__init__()
        views, size = shapes["views"][:2]
        whole_number("thinning", thinning, 1, 64)
        whole_number("blocks", 1 if blocks is None else blocks, 1)
        resnet = partial(_resnet, backbone, stages, blocks, thinning, pretrained)
        self.viewer = PictureClassifier(*resnet(), classes)
        self.tuner: nn.Module
        if tuner == "picture":
            self.tuner = nn.Sequential(Bands(classes, size), PictureClassifier(*resnet(), classes))
        elif tuner == "features":
            self.tuner = _head(views * self.viewer.width, classes)
        else:
            raise InputError(f"tuner: expected 'picture' or 'features', got {tuner!r}")
        self.fuses = tuner == "features"
        self.log_variances = nn.Parameter(torch.zeros(views + 1))

    def heads(self, inputs: Inputs) -> Tensor:
        views = inputs["views"]
        pictures = views.flatten(0, 1).permute(0, 3, 1, 2) / 255
        features = self.viewer.features(pictures)
        logits = self.viewer.head(features).unflatten(0, views.shape[:2])
        verdict = self.tuner(features.view(len(views), -1) if self.fuses else logits.detach())
        return torch.cat([logits, verdict[:, None]], dim=1)

    def combine(self, losses: Tensor) -> Tensor:
        """The homoscedastic loss: each head's weight is learned, at the price of its log variance."""
        return (torch.exp(-self.log_variances) * losses + self.log_variances).sum()

    def pretrained_parts(self) -> list[nn.Module]:
        return [part.encoder for part in self.modules() if isinstance(part, PictureClassifier)]


class PictureClassifier(nn.Module):
    """RGB pictures in 0..1, (batch, 3, height, width) -> logits."""

    mean: Tensor
    std: Tensor

    def __init__(self, encoder: nn.Module, channels: int, classes: int) -> None:
        super().__init__()
        self.encoder, self.width, self.head = encoder, 2 * channels, _head(2 * channels, classes)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def features(self, pictures: Tensor) -> Tensor:
        (maps,) = self.encoder((pictures - self.mean) / self.std)
        return torch.cat([maps.amax(dim=(2, 3)), maps.mean(dim=(2, 3))], dim=1)

    def forward(self, pictures: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(pictures))
        return logits


def _head(features: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.BatchNorm1d(features),
        nn.Dropout(0.25),
        nn.Linear(features, 512, bias=False),
        nn.ReLU(),
        nn.BatchNorm1d(512),
        nn.Dropout(0.5),
        nn.Linear(512, classes, bias=False),
    )


class Bands(nn.Module):
    """The published tuner's picture: a panel for each view, with a white band at the height of its best class."""

    columns: Tensor

    def __init__(self, classes: int, size: int) -> None:
        super().__init__()
        height = max(PANEL, classes)
        class_of_row = torch.arange(height) // (height // classes)
        bands = (class_of_row == torch.arange(classes)[:, None]).float()
        squashed = functional.interpolate(bands[None, None], (classes, size), mode="bilinear", antialias=True)
        self.register_buffer("columns", squashed[0, 0], persistent=False)

    def forward(self, logits: Tensor) -> Tensor:
        views, size = logits.shape[1], self.columns.shape[1]
        view_of_column = (2 * torch.arange(size, device=logits.device) + 1) * views // (2 * size)
        return self.columns[logits.argmax(2)[:, view_of_column]].mT[:, None].expand(-1, 3, -1, -1)


def _resnet(name: str, stages: int, blocks: int | None, thinning: int, pretrained: bool) -> tuple[nn.Module, int]:
    """A timm ResNet that returns the features of one stage, and their number."""
    import timm  # seconds to import, and the other models do without it

    # The name may come from a checkpoint, and timm would follow a prefix such as "hf-hub:" to the network.
    if ":" not in name and name.split(".")[0] in timm.list_models(module="resnet"):
        try:
            encoder: Any = timm.create_model(name, pretrained=pretrained, features_only=True, out_indices=(stages,))
        except Exception as error:  # the hub's clients share no base class
            if not pretrained:
                raise
            raise InputError(
                f"could not get the pretrained weights of {name} from the Hugging Face hub ({error}); "
                "connect once to cache them, or train from scratch with --no-pretrained"
            ) from error
        _cut_down(encoder, blocks, thinning)
        return encoder, math.ceil(encoder.feature_info.channels()[0] / thinning)
    raise InputError(f"backbone: expected a timm ResNet such as 'resnet18.a1_in1k', got {name!r}")


def _cut_down(resnet: nn.Module, blocks: int | None, thinning: int) -> None:
    """Keep the first `blocks` of each stage, and every `thinning`th channel with its pretrained weights."""
    for name, stage in resnet.named_children():
        if blocks and name.startswith("layer") and isinstance(stage, nn.Sequential):
            del stage[blocks:]
    for layer in resnet.modules():
        for tensor in chain(layer.parameters(recurse=False), layer.buffers(recurse=False)):
            if tensor.ndim:
                tensor.data = tensor.data[::thinning].clone()
            if tensor.ndim == 4 and layer is not resnet.conv1:
                tensor.data = tensor.data[:, ::thinning].clone()


_ONE_RESNET18 = {"backbone": "resnet18.a1_in1k", "blocks": 1, "tuner": "features", "pretrained": True}
_SMALL_VIEWS = {"size": 48, "line_width": 5.0, "zoom": 1.4}

MODEL = ModelSpec(
    E2EET,
    encoder="e2eet",
    sizes={
        "tiny": ModelSize(
            {**_ONE_RESNET18, "thinning": 4}, _SMALL_VIEWS, Recipe((Phase(40, 1e-2),), batch_size=32), least_steps=1000
        ),
        "small": ModelSize(
            {**_ONE_RESNET18, "stages": 3}, _SMALL_VIEWS, Recipe((Phase(80, 3e-3),), batch_size=32), least_steps=1000
        ),
        "paper": ModelSize(
            {"backbone": "resnet34.a1_in1k", "stages": 4, "tuner": "picture", "pretrained": True},
            {"size": 224},
            Recipe((Phase(20, 1e-3),), batch_size=16),
        ),
    },
    # The authors pick each rate by a range test; these lie in the middle of the rates in their logs.
    published=Recipe(
        (
            Phase(20, 1e-3, "flat-cosine", frozen=True),
            Phase(20, 2e-5, "flat-cosine"),
            Phase(10, 2e-6, "flat-cosine"),
        ),
        batch_size=16,
        weight_decay=0.01,
        eps=1e-5,
        label_smoothing=0.0,
    ),
)
