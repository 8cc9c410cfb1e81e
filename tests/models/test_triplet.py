"""The triplet encoder's network, sampling and loss, and the detector built on them."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import tsad_core as tsad
from tsad_core.models.contract import HasEmbeddings
from tsad_core.models.healthy import Healthy
from tsad_core.models.training import seeded
from tsad_core.models.triplet import Triplet
from tsad_core.models.triplet.network import Network
from tsad_core.models.triplet.settings import EncoderSettings
from tsad_core.models.triplet.triplets import Sampler, triplet_loss
from tsad_core.progress import Reporter

SMALL = {"channels": 8, "depth": 3, "reduced": 12, "width": 6}


def noise(rows, variables=2, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, variables)).astype(np.float32)


def network(variables=2, **settings):
    with seeded(0):
        return Network(variables, EncoderSettings(**SMALL | settings))


def whole(values):
    return values, np.array([0]), np.array([len(values)])


def plain_code(net, series):
    """The paper's encoder on one series, with real padding and torch's own convolution."""

    def convolve(layer, steps):
        direction = layer.direction.permute(2, 1, 0).flip(2)
        weight = layer.gain[:, None, None] * direction / direction.norm(dim=(1, 2), keepdim=True)
        padded = functional.pad(steps, ((weight.shape[2] - 1) * layer.dilation, 0))
        return functional.leaky_relu(functional.conv1d(padded, weight, layer.bias, dilation=layer.dilation), 0.01)

    steps = torch.from_numpy(series).T
    for block in net.blocks:
        steps = convolve(block.second, convolve(block.first, steps)) + block.skip(steps.T).T
    return net.head(steps.amax(dim=1) if net.pooling == "max" else steps.mean(dim=1))


@pytest.mark.parametrize("settings", [{}, {"pooling": "mean"}, {"kernel": 2, "depth": 6}, {"depth": 0}])
def test_a_batch_of_unequal_series_matches_plain_convolutions_on_each(settings):
    net, values = network(**settings), noise(80)
    starts, lengths = np.array([0, 5, 3, 40, 79]), np.array([1, 2, 70, 17, 1])
    fast = net(values, starts, lengths)
    slow = torch.stack([plain_code(net, values[at : at + n]) for at, n in zip(starts, lengths, strict=True)])
    torch.testing.assert_close(fast, slow)
    gradients = [torch.autograd.grad(codes.square().sum(), list(net.parameters())) for codes in (fast, slow)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_a_step_reaches_nothing_before_it_and_exactly_the_receptive_field_after():
    net, values = network(depth=2), noise(100)
    changed = values.copy()
    changed[40] += 100
    moved = (net.features(*whole(values)) != net.features(*whole(changed))).any(dim=1).numpy()
    assert np.flatnonzero(moved).tolist() == list(range(40, 40 + 1 + 2 * 2 * (2**3 - 1)))


def test_the_papers_univariate_encoder_has_247720_parameters():
    net = Network(1, EncoderSettings.parse({"preset": "paper"}))
    assert sum(parameter.numel() for parameter in net.parameters()) == 247_720


def test_the_length_of_a_filters_direction_changes_nothing():
    net, series = network(), whole(noise(30))
    before = net.encode(*series)
    net.blocks[1].first.direction.data *= torch.arange(1.0, 9)
    np.testing.assert_allclose(net.encode(*series), before, atol=1e-5)


def test_the_loss_on_worked_examples():
    codes = torch.tensor([1.0, 2, 0, -1]).view(4, 1, 1)
    assert triplet_loss(codes, negative_weight=2).item() == pytest.approx(1.133337, abs=1e-6)
    assert triplet_loss(codes, negative_weight=1).item() == pytest.approx(0.630132, abs=1e-6)
    assert triplet_loss(torch.zeros(12, 3, 5), negative_weight=10).item() == pytest.approx(11 * math.log(2))


def sampler(lengths, **settings):
    return Sampler(100 * np.arange(len(lengths)), np.array(lengths), EncoderSettings(**settings), 0)


def test_subseries_have_the_papers_lengths_and_places():
    starts, lengths = sampler([4, 9]).draw(np.zeros(40_000, int))
    assert np.bincount(lengths[0])[1:] / 40_000 == pytest.approx(np.array([3, 7, 13, 25]) / 48, abs=0.01)
    assert np.bincount(lengths[1])[1:] / 40_000 == pytest.approx([1 / 4] * 4, abs=0.01)
    stops = starts + lengths
    assert ((starts[0] <= starts[1]) & (stops[1] <= stops[0]) & (stops[0] <= 4)).all()
    second = starts[2:] >= 100
    assert second.mean() == pytest.approx(0.5, abs=0.01)
    assert lengths[2:][second].mean() == pytest.approx(5, abs=0.05)
    assert (stops[2:][second].max(), stops[2:][~second].max()) == (109, 4)


def test_equal_series_share_their_lengths_and_a_cap_limits_lengths_but_not_starts():
    starts, lengths = sampler([50] * 3, longest=6).draw(np.zeros(2000, int))
    assert len(set(lengths[0])) == len(set(lengths[1:].flat)) == 1
    assert lengths.max() <= 6
    assert (starts[0].min(), (starts + lengths)[0].max()) == (0, 50)


def waves(seed):
    random = np.random.default_rng(seed)
    return [np.sin(rate * np.arange(random.integers(20, 40)) + random.uniform(0, 6)) for rate in [0.3, 1.2] * 15]


def test_training_lowers_the_loss_and_gives_codes_that_tell_shapes_apart():
    seen = []
    encoder = tsad.fit_encoder(waves(0), model="triplet", epochs=12, rate=0.01, progress=seen.append, **SMALL)
    losses = [report.loss for report in seen if report.loss is not None]
    assert np.mean(losses[-3:]) < 0.9 * losses[0]
    known, new = encoder.encode(waves(0)), encoder.encode(waves(1))
    nearest = np.square(new[:, None] - known).sum(axis=2).argmin(axis=1)
    assert (nearest % 2 == np.arange(30) % 2).all()


def test_gaps_are_bridged_and_any_length_is_encoded():
    encoder = tsad.fit_encoder(waves(0), model="triplet", epochs=1, **SMALL)
    codes = encoder.encode([np.zeros(9000), [0, np.nan, 2, np.nan], [0, 1, 2, 2], [np.nan], [1]])
    np.testing.assert_allclose(codes[1], codes[2], atol=1e-5)
    assert np.isfinite(codes).all()


def detector(values, **settings):
    model = Triplet(Triplet.Settings.parse({"epochs": 2} | settings))
    model.fit(Healthy(values, np.arange(len(values))), 0, Reporter())
    return model


def test_a_rows_embedding_is_the_code_of_the_window_that_ends_there():
    model, values = detector(noise(200)), noise(1200, seed=1)
    assert isinstance(model, HasEmbeddings)
    codes = model.embed(values)
    assert len(codes) == 1200 - model.warmup
    np.testing.assert_allclose(codes[-1], plain_code(model.network, values[-8:]).detach(), atol=1e-5)


def test_the_score_is_the_distance_to_the_nearest_healthy_codes():
    model, values = detector(noise(300)), noise(1100, seed=1)
    codes = (model.embed(values) - model.centre) @ model.whitening
    distances = np.sort(np.square(codes[:, None] - model.codes).sum(axis=2))
    scores = model.score(values)
    np.testing.assert_allclose(scores.score, distances[:, :5].mean(axis=1), rtol=1e-3)
    np.testing.assert_allclose(scores.contributions.sum(axis=1), scores.score, rtol=1e-4)


@pytest.mark.parametrize("sensors", [1, 1000])
def test_sixty_rows_and_constant_sensors_are_enough_to_see_a_huge_value(sensors):
    varying = (np.arange(sensors) % 2 == 0).astype(np.float32)
    model, values = detector(noise(60, sensors) * varying), noise(40, sensors, seed=1) * varying
    values[-1, -1] = 1e4
    scores = model.score(values)
    assert np.isfinite(scores.contributions).all()
    assert scores.score[-1] > 100 * scores.score[:-1].max()
    assert scores.contributions[-1].argmax() == sensors - 1
