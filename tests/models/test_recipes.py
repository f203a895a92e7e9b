import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler

import skelaug as sa
from skelaug_models import Settings, model_spec
from skelaug_models.hardware import Hardware
from skelaug_models.networks import E2EET, FPPR
from skelaug_models.optimiser import PhaseOptimiser
from skelaug_models.recipes import Phase, Recipe
from skelaug_models.run_plan import TrainingTask

CPU = Hardware(torch.device("cpu"))


def rates_of(scheduler, steps):
    for _ in range(steps):
        yield scheduler.get_last_lr()[0]
        scheduler.optimizer.step()
        scheduler.step()


def sgd(rate):
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], rate)


def test_one_cycle_follows_torchs():
    oracle = lr_scheduler.OneCycleLR(sgd(1), 1, 2000, pct_start=0.2, final_div_factor=400, cycle_momentum=False)
    ours = [Phase(1, 1.0).rate_at(step / 2000) for step in range(2000)]
    assert ours == pytest.approx(list(rates_of(oracle, 2000)), abs=4e-3)


def test_fpprs_published_rate_falls_after_epochs_50_80_and_90():
    (phase,) = model_spec("fppr").published.phases
    oracle = lr_scheduler.MultiStepLR(sgd(1e-4), [50, 80, 90])
    assert [phase.rate_at(epoch / 100) for epoch in range(100)] == pytest.approx(list(rates_of(oracle, 100)))


def test_flat_cosine():
    rates = [Phase(1, 2.0, "flat-cosine").rate_at(progress) for progress in (0, 0.55, 0.775, 1)]
    assert rates == pytest.approx([2, 2, 1.00001, 2e-5])


@pytest.mark.parametrize(("epochs", "lengths"), [(None, [20, 20, 10]), (5, [2, 2, 1]), (2, [1, 1]), (1, [1])])
def test_epochs_stretch_the_phases_in_proportion(epochs, lengths):
    assert [phase.epochs for phase in model_spec("e2eet").published.adjusted(epochs).phases] == lengths


def tiny_fppr():
    shapes = {"local_points": (4, 8, 3), "basis_distances": (4, 8)}
    batch = {name: torch.randn(3, *shape) for name, shape in shapes.items()}, torch.arange(3)
    return FPPR(shapes, 3, **model_spec("fppr").sizes["tiny"].network), batch


def test_a_stalled_loss_halves_the_rate_when_keras_would():
    recipe = model_spec("ddnet").published
    stepper, halved = PhaseOptimiser(tiny_fppr()[0], recipe, recipe.phases[0], CPU), []
    for epoch in range(1, 25):
        before = stepper.rate
        stepper.end_epoch(1.0)
        halved += [epoch] * (stepper.rate == before / 2)
    # Keras: the best epoch, then 5 of patience; after that 4 of cooldown and 5 of patience.
    assert halved == [6, 15, 24]


def test_lstm_noise_acts_on_the_gradient_and_leaves_no_trace():
    network, batch = tiny_fppr()
    clean, seen = network.lstm.weight_ih_l0.detach().clone(), []
    network.lstm.register_forward_pre_hook(lambda lstm, _: seen.append(lstm.weight_ih_l0.detach().clone()))
    PhaseOptimiser(network, model_spec("fppr").published, Phase(1, 0.0), CPU).step(batch, 0)
    assert (seen[0] - clean).std().item() == pytest.approx(0.02, rel=0.05)
    assert torch.equal(network.lstm.weight_ih_l0, clean)


def test_a_frozen_phase_trains_heads_norms_and_loss_weights_and_the_next_trains_everything():
    network = E2EET({"views": (2, 32, 32, 3)}, 3, backbone="resnet18", stages=1, pretrained=False)
    batch = {"views": torch.randint(256, (3, 2, 32, 32, 3), dtype=torch.uint8)}, torch.arange(3)
    recipe, changed = model_spec("e2eet").published, []
    for phase in recipe.phases[:2]:
        before = {name: each.detach().clone() for name, each in network.named_parameters()}
        PhaseOptimiser(network, recipe, phase, CPU).step(batch, 0)
        changed.append({name for name, each in network.named_parameters() if not torch.equal(each, before[name])})
    assert {"log_variances", "viewer.head.2.weight", "viewer.encoder.bn1.weight"} <= changed[0]
    assert not any("conv" in name for name in changed[0])
    assert {"viewer.encoder.conv1.weight", "tuner.1.encoder.conv1.weight"} <= changed[1]


@pytest.mark.parametrize(("clips", "epochs"), [(6400, 100), (640, 200), (64, 400), (10, 400)])
def test_a_small_data_set_gets_more_epochs_up_to_four_times_as_many(clips, epochs):
    assert Recipe((Phase(100, 1e-3),), batch_size=64).for_clips(clips, least_steps=2000).epochs == epochs


@pytest.mark.parametrize(
    ("hands", "unit", "expected"),
    [(1, None, (False, False, None)), (2, None, (True,) * 3), (2, "m", (True, True, None))],
)
def test_ddnet_suits_its_encoder_to_a_tracker_of_hands(hands, unit, expected):
    clips = np.random.default_rng(0).random((4, 9, hands, 21, 3))
    skeletons = (sa.Skeleton(clip, "mediapipe21", dims="TMJC", unit=unit) for clip in clips)
    data = sa.as_dataset([sa.Sample(skeleton=each, label=row % 2) for row, each in enumerate(skeletons)])
    card = TrainingTask.settle(data, Settings(), 0).card
    assert tuple(card.encoder[name] for name in ("trim", "stand_in", "relative")) == expected
    assert ("trim" in card.identity()["encoder"]) == (hands > 1)  # Or an older run could not resume.


def test_fppr_is_sized_by_the_training_clouds(data):
    def size(scale):
        clouds = [sa.Sample(cloud=sa.Cloud(scale * each.cloud.points, unit="m"), label=each.label) for each in data[:4]]
        return TrainingTask.settle(sa.as_dataset(clouds), Settings(model="fppr"), 0).card.encoder["anchor_size"]

    assert size(1) is None and 0.3 < size(10) < 1.2
