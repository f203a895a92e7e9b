"""FPPR-PCD (Bigalke and Heinrich, 2021): hand posture by DGCNN, hand position by basis points, joined by an LSTM."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelaug.errors import InputError
from skelaug_models.networks.base import LEAKY_SLOPE, Inputs, Recogniser, Shapes
from skelaug_models.networks.edge_convolution import EdgeConvolution
from skelaug_models.recipes import Phase, Recipe
from skelaug_models.registry import ModelSize, ModelSpec


class FPPR(Recogniser):
    """Classifies a hand's depth clouds. The last quarter of the frames are supervised, and the last one predicts.

    The defaults are the published sizes.

    Args:
        shapes: of one clip's "local_points" (T, N, 3) and "basis_distances" (T, basis).
        classes: the number of classes.
        edge_widths: the channels of each edge convolution.
        neighbours: how many neighbours of a point these look at; at most N.
        point_width: the channels of each point before a cloud is pooled.
        posture_width: the features of a frame's posture.
        basis_width: the channels of each block over the basis distances.
        position_width: the features of a frame's position.
        memory: the size of the LSTM's state.

    Example:
        >>> import torch
        >>> from skelaug_models.networks import FPPR
        >>> shapes = {"local_points": (4, 16, 3), "basis_distances": (4, 32)}
        >>> network = FPPR(shapes, 14, edge_widths=[8], point_width=16)
        >>> network({name: torch.rand(2, *shape) for name, shape in shapes.items()}).shape
        torch.Size([2, 14])
    """

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        *,
        edge_widths: Sequence[int] = (64, 64, 128, 256),
        neighbours: int = 16,
        point_width: int = 1024,
        posture_width: int = 512,
        basis_width: int = 256,
        position_width: int = 1024,
        memory: int = 256,
    ) -> None:
        super().__init__()
        points = shapes["local_points"][1]
        if points < neighbours:
            raise InputError(f"FPPR looks at {neighbours} neighbours, so it needs as many points; got points={points}")
        self.posture = DGCNN(edge_widths, neighbours, point_width, posture_width)
        self.position = BasisDenseNet(shapes["basis_distances"][1], basis_width, position_width)
        self.lstm = nn.LSTM(position_width + posture_width, memory, batch_first=True)
        self.classifier = nn.Sequential(nn.Dropout(0.5), nn.Linear(memory, classes))

    def heads(self, inputs: Inputs) -> Tensor:
        clips, frames = inputs["local_points"].shape[:2]
        position = self.position(inputs["basis_distances"].flatten(0, 1))
        posture = self.posture(inputs["local_points"].flatten(0, 1))
        features = torch.cat([position, posture], dim=1).view(clips, frames, -1)
        # Under any autocast cuDNN would run it in float16, whose gradients underflow without a loss scaler.
        with torch.autocast(features.device.type, enabled=False):
            states, _ = self.lstm(features.to(next(self.lstm.parameters()).dtype))
        logits: Tensor = self.classifier(states[:, -max(1, frames // 4) :])
        return logits


class DGCNN(nn.Module):
    """(clouds, points, 3) -> (clouds, outputs)."""

    def __init__(self, edge_widths: Sequence[int], neighbours: int, point_width: int, outputs: int) -> None:
        super().__init__()
        self.edges = nn.ModuleList(EdgeConvolution(*widths, neighbours) for widths in pairwise([3, *edge_widths]))
        self.per_point = _leaky_layer(sum(edge_widths), point_width)
        self.per_cloud = _leaky_layer(2 * point_width, outputs)

    def forward(self, points: Tensor) -> Tensor:
        clouds, size, _ = points.shape
        levels = []
        for edge in self.edges:
            points = edge(points)
            levels.append(points)
        features = self.per_point(torch.cat(levels, dim=2).flatten(0, 1)).view(clouds, size, -1)
        largest = functional.max_pool2d(features[:, None].permute(0, 3, 1, 2), (1, size)).flatten(1)
        pooled: Tensor = self.per_cloud(torch.cat([largest, features.sum(1) / size], dim=1))
        return pooled


class BasisDenseNet(nn.Module):
    """Distances to the basis points, (clouds, basis) -> (clouds, outputs); each block sees all earlier ones."""

    def __init__(self, basis: int, width: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(basis)
        self.blocks = nn.ModuleList(
            nn.Sequential(_relu_layer(basis + earlier * width, width), _relu_layer(width, width))
            for earlier in range(2)
        )
        self.output = _relu_layer(basis + 2 * width, outputs)

    def forward(self, distances: Tensor) -> Tensor:
        features = self.norm(distances)
        for block in self.blocks:
            features = torch.cat([features, block(features)], dim=1)
        position: Tensor = self.output(features)
        return position


def _leaky_layer(inputs: int, outputs: int) -> nn.Sequential:
    linear = nn.Linear(inputs, outputs, bias=False)
    return nn.Sequential(linear, nn.BatchNorm1d(outputs), nn.LeakyReLU(LEAKY_SLOPE, inplace=True))


def _relu_layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs))


def _for_a_cpu(width: int, neighbours: int, phase: Phase) -> ModelSize:
    network = {"edge_widths": [width // 8, width // 4], "neighbours": neighbours, "point_width": width // 2}
    network |= dict.fromkeys(("posture_width", "basis_width", "position_width", "memory"), width)
    encoder = {"frames": 16, "points": width // 4, "basis": width}
    return ModelSize(network, encoder, Recipe((phase,), batch_size=32), least_steps=1000)


MODEL = ModelSpec(
    FPPR,
    encoder="fppr",
    sizes={
        "tiny": _for_a_cpu(128, 6, Phase(40, 8e-3)),
        "small": _for_a_cpu(256, 8, Phase(80, 4e-3)),
        "paper": ModelSize({}, {"frames": 32, "points": 128, "basis": 256}, Recipe((Phase(30, 1e-3),), batch_size=16)),
    },
    published=Recipe(
        (Phase(100, 1e-4, "steps"),),
        batch_size=8,
        weight_decay=0.005,
        decoupled=False,
        betas=(0.9, 0.999),
        label_smoothing=0.0,
        lstm_noise=0.02,
    ),
)
