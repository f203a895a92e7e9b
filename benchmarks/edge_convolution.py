"""Time FPPR-PCD's training step with our edge convolution and with the textbook one, from the same weights.

python benchmarks/edge_convolution.py [tiny|small|paper]
"""

from timing import header, race, row, wanted

# isort: split
import copy
from functools import partial

import torch
from textbook_edges import TextbookEdgeConvolution, topk_neighbours
from torch import nn

from skelaug_models import model_spec
from skelaug_models.hardware import Hardware
from skelaug_models.networks import FPPR
from skelaug_models.networks.edge_convolution import nearest_neighbours
from skelaug_models.optimiser import PhaseOptimiser


def with_textbook_layers(network, search):
    twin = copy.deepcopy(network)
    twin.posture.edges = nn.ModuleList(TextbookEdgeConvolution(layer, search) for layer in network.posture.edges)
    return twin


def measure(name, clips):
    size = model_spec("fppr").sizes[name]
    frames, points, basis = (size.encoder[key] for key in ("frames", "points", "basis"))
    shapes = {"local_points": (frames, points, 3), "basis_distances": (frames, basis)}
    batch = {key: torch.randn(clips, *shape) for key, shape in shapes.items()}, torch.randint(14, (clips,))
    ours = FPPR(shapes, 14, **size.network)
    networks = [ours, *(with_textbook_layers(ours, search) for search in (topk_neighbours, nearest_neighbours))]
    steppers = [
        PhaseOptimiser(each, size.fast, size.fast.phases[0], Hardware(torch.device("cpu"))) for each in networks
    ]
    steps = {index: partial(stepper.step, batch, 0.5) for index, stepper in enumerate(steppers)}
    own, textbook, same_search = race(steps, per=1000).values()
    row(name, str(clips), own, textbook, f"{textbook / own:.1f}×", same_search, f"{same_search / own:.1f}×")


if __name__ == "__main__":
    header("Size", "Batch", "Ours, ms", "Textbook", "Ratio", "Textbook with our neighbour search", "Ratio")
    for name, clips in [("tiny", 32), ("small", 32), ("paper", 8)]:
        if wanted(name):
            measure(name, clips)
