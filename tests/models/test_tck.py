import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

import tsad_core as tsad
from tsad_core.errors import Cancelled
from tsad_core.models.tck.em import expect, maximise
from tsad_core.models.tck.ensemble import Member, Prior, draw_slice, features, split_gaps

NAN = np.nan


def gappy(*shape):
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < 0.4, NAN, rng.normal(0, 2, shape))


def test_the_worked_posteriors_and_kernel():
    member = Member(np.array([0]), 0, np.array([0.5, 0.5]), np.array([[[0.0, 2], [0, 2]]]), np.ones((1, 2)))
    series = np.array([[0, NAN], [2, 2], [NAN, NAN]])[..., None]
    raw, unit = features([member], series), features([member], series, unit_length=True)
    np.testing.assert_allclose(raw, [[0.880797, 0.119203], [0.017986, 0.982014], [0.5, 0.5]], atol=1e-6)
    assert (raw[0] @ raw[1], unit[0] @ unit[1]) == pytest.approx((0.132901, 0.152237), abs=1e-6)


def test_the_worked_m_step_and_an_empty_component():
    values, seen = split_gaps(np.array([[1, NAN], [3, 4], [5, 8]])[..., None])
    prior = Prior.of(values, seen, decay=0.5, height=0.1, strength=0.1)
    posteriors = np.array([[1, 0.5, 0], [0, 0, 0]], np.float32)
    means, variances = maximise(values, seen, posteriors, np.zeros((1, 2, 2)), *prior)
    np.testing.assert_allclose(means[0].T, [[2.906333, 5.919911], [3, 6]], atol=1e-6)
    np.testing.assert_allclose(variances[0], [6.747619, 6.7], atol=1e-6)


def test_the_e_step_matches_its_slow_twin():
    rng, series = np.random.default_rng(1), gappy(37, 25, 15)
    weights, means, variances = rng.dirichlet(np.ones(4)), rng.normal(0, 0.2, (15, 25, 4)), rng.uniform(1, 1.1, (15, 4))
    densities = norm.pdf(series.T[..., None], means[:, :, None], np.sqrt(variances)[:, None, None])
    slow = softmax(np.log(weights) + np.nansum(np.log(np.maximum(densities, norm.pdf(3))), axis=(0, 1)), axis=1)
    np.testing.assert_allclose(expect(*split_gaps(series), weights, means, variances), slow.T, atol=1e-3)


@pytest.mark.parametrize("decay", [0.001, 0.05, 1])
def test_the_m_step_matches_its_slow_twin(decay):
    rng, series = np.random.default_rng(1), gappy(37, 25, 2)
    series[:, 3] = NAN
    values, seen = split_gaps(series)
    prior, previous = Prior.of(values, seen, decay, 0.1, 0.05), rng.normal(size=(2, 25, 3))
    posteriors = rng.dirichlet(np.ones(3), 37).T.astype(np.float32, order="C")
    means, variances = maximise(values, seen, posteriors, previous, *prior)
    for v, g in np.ndindex(2, 3):
        w, y = seen[v] @ posteriors[g], values[v] @ posteriors[g]
        squares = np.nansum(posteriors[g] * (series.T[v] - previous[v, :, g, None]) ** 2)
        variance = (0.05 * np.nanvar(series.T[v], ddof=1) + squares) / (0.05 + w.sum())
        inverse = np.linalg.inv(prior.spread[v] * prior.smoothness)
        mean = np.linalg.solve(inverse + np.diag(w) / variance, inverse @ prior.centre[v] + y / variance)
        assert variances[v, g] == pytest.approx(variance, rel=1e-5)
        np.testing.assert_allclose(means[v, :, g], mean, atol=1e-5)


def test_members_draw_within_the_papers_bounds():
    draws = [draw_slice((12, 29, 270), np.random.default_rng(seed)) for seed in range(1000)]
    sizes = np.array([(len(variables), len(range(29)[steps]), len(series)) for variables, steps, series in draws])
    assert (sizes.min(axis=0).tolist(), sizes.max(axis=0).tolist()) == ([2, 6, 216], [11, 23, 270])


def test_the_kernel_groups_alike_series_of_any_length_despite_gaps():
    rng, classes = np.random.default_rng(0), np.arange(60) % 3
    curves = [np.sin(np.linspace(0, 6, rng.integers(15, 25))[:, None] + [2 * kind, kind]) for kind in classes]
    series = [np.where(rng.random(one.shape) < 0.5, NAN, rng.normal(one, 0.2)) for one in curves]
    encoder = tsad.fit_encoder(series[:30], "tck", restarts=5)
    codes = encoder.encode(series)
    kernel = codes @ codes.T
    assert 0 <= kernel.min() <= kernel.max() <= 1 + 1e-6
    assert (classes[kernel[30:, :30].argmax(axis=1)] == classes[30:]).all()
    np.testing.assert_allclose(encoder.encode(series[7:8])[0], codes[7], atol=1e-5)
    np.testing.assert_array_equal(tsad.fit_encoder(series[:30], "tck", restarts=5).encode(series), codes)


@pytest.mark.parametrize("steps", [1, 5, 7, 30])
def test_short_constant_and_empty_data_give_posteriors(steps):
    series = gappy(8, steps, 3)
    series[..., 1], series[..., 2], series[0] = 4, NAN, NAN
    codes = tsad.fit_encoder(series, "tck", restarts=2).encode([*series, np.full((steps, 3), 1e30)])
    np.testing.assert_allclose(codes.sum(axis=1), np.sqrt(18), rtol=1e-5)


def test_fitting_can_be_cancelled():
    with pytest.raises(Cancelled):
        tsad.fit_encoder(gappy(20, 10, 2), "tck", cancel=lambda: True)
