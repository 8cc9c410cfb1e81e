import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

import tsad_core as tsad
from tests.plants import plant
from tsad_core.models.contract import HasEmbeddings, HasKernel, HasLayers
from tsad_core.models.healthy import Healthy
from tsad_core.models.tkae import TKAE
from tsad_core.models.tkae.filling import bridged
from tsad_core.models.tkae.loss import masked_error, misalignment
from tsad_core.models.tkae.network import Network
from tsad_core.models.tkae.settings import NetworkSettings
from tsad_core.progress import Reporter

FRAME = plant(2000).assign(slow=lfilter([1], [1, -0.98], np.random.default_rng(5).normal(size=2000)))
HEALTHY, NEW = np.split(((FRAME - FRAME.mean()) / FRAME.std()).to_numpy(np.float32), [1400])


def punched(values, share):
    return np.where(np.random.default_rng(len(values)).random(values.shape) < share, np.nan, values)


def fitted(values, **settings):
    detector = TKAE(TKAE.Settings.parse(settings))
    detector.fit(Healthy(values, np.arange(len(values))), 0, Reporter())
    return detector


@pytest.fixture(scope="module")
def detector():
    return fitted(punched(HEALTHY, 0.3), epochs=15)


def test_the_worked_masked_error_has_no_gradient_at_the_gap():
    outputs = torch.tensor([0.0, 5, 1], requires_grad=True)
    error = masked_error(torch.tensor([1, torch.nan, 3]), outputs)
    error.backward()
    assert (error.item(), outputs.grad.tolist()) == (2.5, [-1, 0, -2])


def test_the_worked_alignment_ignores_scale_and_rotation():
    for codes in (torch.eye(2), torch.tensor([[3.0, 4], [-4, 3]])):
        assert misalignment(codes, torch.ones(2, 2)).item() == pytest.approx(0.765367, abs=1e-6)


def test_perfect_alignment_has_a_finite_gradient():
    codes = torch.eye(2, requires_grad=True)
    misalignment(codes, torch.eye(2)).backward()
    assert codes.grad.isfinite().all()


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_code_is_the_same_alone_and_padded(cell):
    torch.manual_seed(0)
    network, batch = Network(3, NetworkSettings(cell=cell, layers=2, width=5)), torch.randn(9, 2, 3)
    batch[4:, 0] = torch.nan
    together, alone = network.encode(batch, torch.tensor([4, 9])), network.encode(batch[:4, :1])
    torch.testing.assert_close([layer[:1] for layer in together], alone)


def test_the_decoder_takes_a_prompt_one_step_later():
    torch.manual_seed(0)
    network, codes = Network(3, NetworkSettings(layers=2, width=5)), torch.randn(1, 5)
    prompts = torch.full((4, 1, 3), torch.nan)
    prompts[1] = 5
    changed = (network.decode(codes, 4, prompts) != network.decode(codes, 4)).any(dim=2)
    assert changed.flatten().tolist() == [False, False, True, True]


def test_bridged_errors_are_the_conditional_mean():
    errors = np.array([np.nan, 1, np.nan, np.nan, -2, np.nan])
    seen, covariance = ~np.isnan(errors), 0.8 ** np.abs(np.arange(6) - np.arange(6)[:, None])
    slow = covariance[:, seen] @ np.linalg.solve(covariance[seen][:, seen], errors[seen])
    np.testing.assert_allclose(bridged(errors[:, None], np.array([0.8]))[:, 0], slow)


def test_the_encoder_groups_and_fills_series_of_any_length():
    rng, classes = np.random.default_rng(0), np.arange(60) % 3
    curves = [np.sin(np.linspace(0, 6, rng.integers(10, 16))[:, None] + [2 * kind, kind]) for kind in classes]
    series = [np.where(rng.random(one.shape) < 0.4, np.nan, one) for one in curves]
    encoder = tsad.fit_encoder(series[:30], epochs=6)
    codes = encoder.encode(series)
    nearest = np.linalg.norm(codes[30:, None] - codes[:30], axis=2).argmin(axis=1)
    assert np.mean(classes[nearest] == classes[30:]) > 0.9

    truth, gaps = np.concatenate(curves[30:]), np.isnan(np.concatenate(series[30:]))
    filled = np.concatenate(encoder.impute(series[30:]))
    last = np.concatenate([pd.DataFrame(one).ffill().fillna(0) for one in series[30:]])
    np.testing.assert_array_equal(filled[~gaps], truth[~gaps])
    assert np.mean((filled - truth) ** 2) < np.mean((last - truth) ** 2) / 2


@pytest.mark.parametrize("share", [0, 0.6, 0.9, 1])
def test_scores_are_comparable_across_missing_rates(detector, share):
    usual, score = (detector.score(punched(NEW, missing)).score for missing in (0.3, share))
    assert 0.5 < np.median(score) / np.median(usual) < 2
    assert np.quantile(score, 0.99) < 2 * np.quantile(usual, 0.99)


def test_a_fault_is_seen_through_gaps_and_a_gap_takes_no_blame(detector):
    values = punched(NEW, 0.5)
    values[300:, 1] += 4
    values[:, 5] = np.nan
    scores = detector.score(values)
    assert np.median(scores.score[300:]) > np.quantile(scores.score[:290], 0.99)
    assert scores.contributions[300:].mean(axis=0).argmax() == 1
    assert not scores.contributions[:, 5].any()


@pytest.mark.parametrize("run", [1, 20])
def test_gaps_are_filled_better_than_by_the_mean_or_the_last_value(detector, run):
    gaps = np.repeat(np.random.default_rng(0).random((len(NEW) // run, NEW.shape[1])) < 0.3, run, axis=0)
    values, rows = np.where(gaps, np.nan, NEW), slice(detector.warmup, None)
    fillings = detector.score(values).expected, 0, pd.DataFrame(values).ffill().fillna(0).to_numpy()[rows]
    ours, mean, last = (np.mean((one - NEW[rows]) ** 2, axis=0, where=gaps[rows]) for one in fillings)
    assert ours.sum() < 0.8 * min(mean.sum(), last.sum())
    assert ours[-1] < 1.2 * last[-1]


def test_a_chunk_scores_and_fills_like_the_whole(detector):
    values = punched(NEW, 0.5)
    values[450:540, 6] = np.nan
    whole, chunk = detector.score(values), detector.score(values[-100 - detector.context :])
    np.testing.assert_allclose(chunk.score[-100:], whole.score[-100:], rtol=1e-4)
    np.testing.assert_allclose(chunk.expected[-100:], whole.expected[-100:], atol=1e-5)


def test_layers_codes_and_kernel_answer_for_every_row(detector):
    assert all(isinstance(detector, view) for view in (HasLayers, HasEmbeddings, HasKernel))
    values = punched(NEW, 0.3)
    errors, codes, features = detector.layers(values), detector.embed(values), detector.kernel_features(values)
    assert errors.by_layer.shape == (len(NEW) - detector.warmup, 3)
    low, _, high = detector.healthy_layers().nap
    assert low < np.median(errors.nap) < high
    assert np.corrcoef((codes @ codes.T).ravel(), (features @ features.T).ravel())[0, 1] > 0.6


@pytest.mark.parametrize("sensors", [1, 30])
def test_few_rows_with_constant_and_absent_sensors(sensors):
    values = punched(np.random.default_rng(0).normal(size=(160, sensors)).astype(np.float32), 0.3)
    values[:, 1:2], values[:60, 2:3] = 0, np.nan
    scores = fitted(values[:60], epochs=3, cell="gru", layers=2).score(values[60:])
    assert np.isfinite(scores.expected).all()
    assert 0.2 < np.median(scores.score) < 2


def test_a_whole_series_unlike_the_training_ones_scores_highest():
    rng, steps = np.random.default_rng(0), np.arange(20)

    def waves(rate, count):
        return [punched(np.sin(rate * steps[: rng.integers(15, 21)] + rng.normal(0, 0.2)), 0.2) for _ in range(count)]

    encoder = tsad.fit_encoder(waves(0.4, 30), epochs=4, width=16, restarts=1)
    assert encoder.score(waves(0.8, 5)).min() > 3 * encoder.score(waves(0.4, 10)).max()
    assert np.isnan(encoder.score([np.full(9, np.nan)])).all()
    with pytest.raises(tsad.TsadError, match="gives no score"):
        tsad.fit_encoder(waves(0.4, 5), model="tck", restarts=1).score(waves(0.4, 1))


@torch.no_grad()
def test_the_paper_preset_reads_plain_readings_at_a_constant_rate():
    settings = NetworkSettings.parse({"preset": "paper"})
    network = Network(1, settings)
    gap, zero, large, larger = (network.encode(torch.full((3, 1, 1), x))[-1] for x in (np.nan, 0.0, 11.0, 15.0))
    assert gap.equal(zero)
    assert not large.equal(larger)
    assert not settings.schedule(32, 64).anneal
