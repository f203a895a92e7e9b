import inspect
import math

import pytest
import torch
from torch import nn

from skelaug.errors import InputError
from skelaug_models import model_spec, networks
from skelaug_models.networks import E2EET, FPPR, DDNet
from skelaug_models.networks.ddnet import TimeConvolution
from skelaug_models.networks.e2eet import Bands


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def ddnet_shapes(joints, dimensions):
    motion = joints * dimensions
    return {"jcd": (32, math.comb(joints, 2)), "slow": (32, motion), "fast": (16, motion)}


def tiny_e2eet(tuner):
    return E2EET({"views": (3, 32, 32, 3)}, 5, backbone="resnet18", stages=1, tuner=tuner, pretrained=False)


@pytest.mark.parametrize(
    ("joints", "dimensions", "classes", "settings", "published"),
    [
        (15, 2, 21, model_spec("ddnet").sizes["paper"].network, 1_794_837),
        (22, 3, 14, model_spec("ddnet").sizes["paper"].network, 1_819_278),
        (22, 3, 28, model_spec("ddnet").sizes["paper"].network, 1_821_084),
        (15, 2, 21, {"width": 32}, 486_357),
        (22, 3, 14, {"width": 16}, 153_198),
    ],
)
def test_ddnet_has_the_published_parameter_count(joints, dimensions, classes, settings, published):
    assert count(DDNet(ddnet_shapes(joints, dimensions), classes, **settings)) == published


@pytest.mark.parametrize("kernel", [1, 3])
def test_the_matrix_product_is_torchs_convolution(kernel):
    layer, clips = TimeConvolution(5, 4, kernel), torch.randn(2, 5, 1, 9)
    torch.testing.assert_close(layer(clips), nn.Conv2d.forward(layer, clips))


@pytest.mark.parametrize(("classes", "published"), [(14, 4_628_878), (28, 4_632_476)])
def test_fppr_has_the_published_parameter_counts(classes, published):
    shapes = {"local_points": (32, 128, 3), "basis_distances": (32, 256)}
    network = FPPR(shapes, classes, **model_spec("fppr").sizes["paper"].network)
    assert [count(part) for part in (network.posture, network.position, network.lstm)] == [
        1_667_456,
        1_120_768,
        1_837_056,
    ]
    assert count(network) == published


def test_e2eet_has_two_resnet34s_however_many_views():
    settings = {**model_spec("e2eet").sizes["paper"].network, "pretrained": False}
    resnet34 = 21_797_672 - 513_000  # torchvision's documented count, less the ImageNet classifier
    head = 2 * 1024 + 1024 * 512 + 2 * 512 + 512 * 14
    with torch.device("meta"):
        for views in (1, 3):
            assert count(E2EET({"views": (views, 224, 224, 3)}, 14, **settings)) == 2 * (resnet34 + head) + views + 1


@pytest.mark.parametrize("network", [DDNet, E2EET, FPPR])
def test_no_forward_takes_labels(network):
    assert list(inspect.signature(network.forward).parameters) == ["self", "inputs", "every_head"]
    assert list(inspect.signature(network.heads).parameters) == ["self", "inputs"]


@pytest.mark.parametrize("tuner", ["picture", "features"])
def test_views_share_one_classifier_which_only_the_tuner_of_features_trains(tuner):
    network = tiny_e2eet(tuner).eval()
    views = torch.randint(256, (2, 3, 32, 32, 3), dtype=torch.uint8)
    heads = network({"views": views}, every_head=True)
    swapped = network({"views": views.flip(1)}, every_head=True)
    torch.testing.assert_close(swapped[:, :3], heads[:, :3].flip(1))
    torch.testing.assert_close(network({"views": views}), heads[:, 3])
    heads[:, 3].square().sum().backward()
    reached = any(parameter.grad is not None and parameter.grad.any() for parameter in network.viewer.parameters())
    assert reached == (tuner == "features")
    assert any(parameter.grad.any() for parameter in network.tuner.parameters())


@pytest.mark.parametrize("thinning", [3, 4])
def test_a_thinned_resnet_keeps_the_weights_of_the_channels_that_stay(thinning):
    def build(**cuts):
        torch.manual_seed(0)
        return E2EET({"views": (1, 32, 32, 3)}, 5, backbone="resnet18", tuner="features", pretrained=False, **cuts)

    whole, thin = build().viewer.encoder, (network := build(blocks=1, thinning=thinning)).viewer.encoder
    assert torch.equal(thin.conv1.weight, whole.conv1.weight[::thinning]) and len(thin.layer3) == 1
    assert torch.equal(thin.layer3[0].conv1.weight, whole.layer3[0].conv1.weight[::thinning, ::thinning])
    assert network({"views": torch.zeros(2, 1, 32, 32, 3, dtype=torch.uint8)}).shape == (2, 5)


def test_the_tuners_picture_has_a_white_band_for_each_views_best_class():
    logits = nn.functional.one_hot(torch.tensor([[0, 13]]), 14).float()
    expected = torch.zeros(1, 3, 560, 560)
    expected[..., 0:40, :280] = expected[..., 520:560, 280:] = 1
    torch.testing.assert_close(Bands(14, 560)(logits), expected)


def test_homoscedastic_weights_settle_at_each_heads_own_loss():
    network, losses = tiny_e2eet("features"), torch.tensor([0.5, 1.0, 2.0, 3.0])
    assert network.combine(losses).item() == pytest.approx(6.5)
    optimiser = torch.optim.SGD(network.parameters(), lr=0.5)
    for _ in range(60):
        optimiser.zero_grad()
        network.combine(losses).backward()
        optimiser.step()
    torch.testing.assert_close(network.log_variances.exp(), losses)


def test_soft_labels_weigh_the_losses_of_their_classes():
    network, heads = networks.Recogniser(), torch.randn(1, 2, 3)
    first, last = (network.loss(heads, torch.tensor([label])) for label in (0, 2))
    torch.testing.assert_close(network.loss(heads, torch.tensor([[0.25, 0, 0.75]])), 0.25 * first + 0.75 * last)


def test_fppr_supervises_the_last_8_of_32_frames_and_ignores_the_order_of_points():
    shapes = {"local_points": (32, 12, 3), "basis_distances": (32, 8)}
    network = FPPR(shapes, 5, **model_spec("fppr").sizes["tiny"].network).eval()
    inputs = {name: torch.randn(2, *shape) for name, shape in shapes.items()}
    heads = network(inputs, every_head=True)
    assert heads.shape == (2, 8, 5)
    torch.testing.assert_close(network({**inputs, "local_points": inputs["local_points"].flip(2)}), heads[:, -1])


@pytest.mark.parametrize("backbone", ["hf-hub:someone/model", "local-dir:/tmp", "vit_tiny_patch16_224"])
def test_only_timms_own_resnets_are_built(backbone):
    with pytest.raises(InputError, match="backbone"):
        E2EET({"views": (3, 32, 32, 3)}, 5, backbone=backbone, pretrained=False)


def test_a_failed_download_names_the_way_out(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr("timm.create_model", offline)
    with pytest.raises(InputError, match=r"no route.*--no-pretrained"):
        E2EET({"views": (3, 32, 32, 3)}, 5)
