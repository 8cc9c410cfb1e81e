import numpy as np
import pytest
import torch

from tests.plants import plant
from tsad_core.errors import TsadError
from tsad_core.models.contract import HasEmbeddings, HasLayers
from tsad_core.models.healthy import Healthy
from tsad_core.models.rapp import RaPP
from tsad_core.models.rapp.dense import activations
from tsad_core.models.rapp.network import KINDS, divergence
from tsad_core.progress import Reporter

FRAME = plant(900)
HEALTHY, NEW = np.split(((FRAME - FRAME.mean()) / FRAME.std()).to_numpy(np.float32), [700])


def fitted(values=HEALTHY, **settings):
    detector = RaPP(RaPP.Settings.parse({"epochs": 5} | settings))
    detector.fit(Healthy(values, np.arange(len(values))), 0, Reporter())
    return detector


@pytest.fixture(scope="module", params=KINDS)
def detector(request):
    return fitted(kind=request.param)


def test_a_broken_link_within_the_usual_range_is_seen_and_blamed(detector):
    broken = NEW.copy()
    broken[:, 1] *= -1
    scores = detector.score(broken)
    assert np.median(scores.score) > np.quantile(detector.score(NEW).score, 0.99)
    assert scores.contributions.mean(axis=0).argmax() == 1


def test_expected_values_follow_the_readings(detector):
    assert np.mean((detector.score(NEW).expected - NEW[detector.warmup :]) ** 2) < 0.75 * NEW.var()


def test_the_layers_add_up_to_the_score(detector):
    assert isinstance(detector, HasLayers)
    errors = detector.layers(NEW)
    assert errors.by_layer.shape == (len(NEW) - detector.warmup, 4)
    assert (errors.sap >= errors.plain).all()
    np.testing.assert_allclose(errors.by_layer.sum(axis=1), detector.score(NEW).score, rtol=1e-5)
    np.testing.assert_allclose(errors.by_layer[:, 0], detector.score(NEW).contributions.sum(axis=1), rtol=1e-5)
    low, _, high = detector.healthy_layers().nap
    assert low < np.median(errors.nap) < high


@pytest.mark.parametrize("score", ["plain", "sap"])
def test_the_setting_chooses_the_score(score):
    detector = fitted(score=score, epochs=1)
    np.testing.assert_allclose(detector.score(NEW).score, getattr(detector.layers(NEW), score), rtol=1e-5)


def test_one_row_scores_as_it_does_among_many(detector):
    values = np.tile(NEW, (20, 1))
    values[-30, 0] = 1e4
    whole = detector.score(values).score
    for end in range(len(values) - 40, len(values)):
        alone = detector.score(values[end - detector.context : end + 1]).score[-1]
        assert alone == pytest.approx(whole[end - detector.warmup], rel=1e-4)


def test_codes_have_the_size_of_the_bottleneck():
    detector = fitted(bottleneck=2, layers=1, epochs=1)
    assert isinstance(detector, HasEmbeddings)
    assert detector.embed(NEW).shape == (len(NEW) - detector.warmup, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_the_frozen_network_is_the_trained_one(kind):
    torch.manual_seed(0)
    network, ends = KINDS[kind]([12, 9, 8, 3], HEALTHY, 2), np.arange(1, 50)
    network.loss(ends)  # moves batch norm's averages
    encoder, decoder = network.eval().frozen()
    codes = network.encoder(network.inputs(ends))[:, :3]
    ours = activations(decoder, activations(encoder, network.inputs(ends).numpy())[-1])[-1]
    np.testing.assert_allclose(ours, network.decoder(codes).detach(), atol=1e-5)


def test_the_divergence_from_the_standard_normal():
    mean, variance = torch.tensor([[0.0, 2]]), torch.tensor([[1, np.e]])
    assert divergence(mean, variance.log()).item() == pytest.approx((4 + np.e - 2) / 2)


@pytest.mark.parametrize("sensors", [1, 40, 400])
def test_few_rows_and_constant_sensors(sensors):
    values = np.random.default_rng(0).normal(size=(160, sensors)).astype(np.float32)
    values[:, 1::7] = 0
    detector = fitted(values[:60])
    ratio = np.median(detector.score(values[60:]).score) / detector.healthy_layers().nap[1]
    assert 0.4 < ratio < 2.5


def test_a_window_too_long_for_the_data_is_refused():
    with pytest.raises(TsadError, match="shorter window"):
        fitted(HEALTHY[:60], window=30)
