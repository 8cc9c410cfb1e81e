"""Each fast kernel against a slow, obvious twin."""

import numpy as np
import pytest

from tsad_core.conditions.blocks import MAJORITY, WINDOW, lasting
from tsad_core.conditions.features import fading_means
from tsad_core.conditions.regression import Regression
from tsad_core.conditions.scales import regime_spreads
from tsad_core.conditions.trends import trend


@pytest.mark.parametrize("rows", [1, 31, 32, 100])
def test_fading_means_are_a_first_order_lag(rows):
    values = np.random.default_rng(rows).normal(size=(rows, 3)).astype(np.float32)
    level, wanted = np.ones(3), []
    for row in values:
        level = level + (row - level) / 6
        wanted.append(level)
    np.testing.assert_allclose(fading_means(values, np.ones(3, np.float32), 5.0), wanted, atol=1e-5)


def test_a_lasting_value_is_the_median_of_a_window_that_is_mostly_there():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((60, 3)) < 0.4, np.nan, rng.normal(size=(60, 3)))
    for (row, column), got in np.ndenumerate(lasting(values)):
        seen = [value for value in values[row : row + WINDOW, column] if not np.isnan(value)]
        assert got == pytest.approx(np.median(seen) if len(seen) >= MAJORITY else np.nan, nan_ok=True)


@pytest.mark.parametrize("aside", [(), (1,), (0, 3), (0, 1, 2)])
def test_a_residual_is_that_of_a_regression_on_the_other_sensors_columns(aside):
    rng, owners = np.random.default_rng(0), np.array([0, 1, 2, 3, 0, 1, 2, 3, -1])
    table = rng.normal(size=(300, 9)) @ rng.normal(size=(9, 9))
    watched = np.array([True, True, True, False])
    got = Regression(table.mean(axis=0), np.linalg.inv(np.cov(table.T)), owners, watched).without(aside).of(table)
    for sensor in range(3):
        inputs = np.column_stack([table[:, ~np.isin(owners, [sensor, *aside])], np.ones(300)])
        wanted = table[:, sensor] - inputs @ np.linalg.lstsq(inputs, table[:, sensor])[0]
        np.testing.assert_allclose(got[:, sensor], wanted, atol=1e-3)


def test_the_spread_is_taken_within_regimes_only_if_the_machine_has_them():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.02, (2000, 4)) + rng.normal(size=(3, 4))[rng.integers(3, size=2000)]
    np.testing.assert_allclose(regime_spreads(values), 0.02, rtol=0.1)
    values[:, 1:] = rng.normal(size=(2000, 3))
    assert (regime_spreads(values) == 1).all()


def test_noise_and_steps_are_no_trend_and_a_line_s_range_holds_the_truth():
    rng, stamps, hits, false = np.random.default_rng(0), np.arange(40), 0, 0
    for _ in range(100):
        noise = rng.normal(0, 0.1, 40)
        false += any(trend(stamps, series, 0.2) for series in (noise, noise + (stamps > 12)))
        _, soonest, latest = trend(stamps, 0.05 * stamps + noise, 0.2).reaches(4.0)
        hits += soonest <= 80 - 39 <= latest
    assert false <= 5 and hits >= 90
