"""What a model learns, and what it fills in, comes only from the rows that it should."""

import numpy as np

import tsad_core as tsad
from tests.plants import plant
from tsad_core.models.healthy import FOLDS, Healthy
from tsad_core.models.pca import PCA
from tsad_core.models.windows import windows_at
from tsad_core.progress import Reporter


def test_no_training_window_holds_a_held_out_row():
    healthy = Healthy(np.zeros((1000, 2), np.float32), np.arange(1000))
    folds = windows_at(healthy.fold, healthy.training_rows(before=6), 7)
    assert set(folds.flat) == set(range(FOLDS - 1))


def test_the_threshold_comes_from_rows_that_were_not_learnt():
    healthy = Healthy(np.random.default_rng(0).normal(size=(1000, 3)).astype(np.float32), np.arange(1000))
    detector = PCA(PCA.Settings(smoothing=1))
    detector.fit(healthy, 0, Reporter())
    held_out = healthy.values[healthy.fold == FOLDS - 1]
    np.testing.assert_allclose(detector.held_out_scores(healthy), detector.score(held_out).score)


def test_rows_outside_the_healthy_ranges_change_nothing():
    frame = plant(3000)
    spoilt = frame.copy()
    spoilt.iloc[1500:] += 20 * frame.std()
    ranges = [(frame.index[0], frame.index[1499])]
    clean, other = (tsad.fit(one, "pca", ranges=ranges).score(spoilt).score for one in (frame, spoilt))
    assert clean.equals(other)


def test_a_reading_is_not_held_across_a_gap():
    monitor, new = tsad.fit(plant(), "pca"), plant(400, seed=1)
    new.iloc[300, 0] = np.nan
    after_gap = monitor.score(new.drop(new.index[100:300]))
    np.testing.assert_allclose(after_gap.expected[100:], monitor.score(new[300:]).expected, rtol=1e-5)


def test_an_absurd_reading_alarms_without_overflowing():
    new = plant(200, seed=1)
    new.iloc[100, 0] = 1e300
    result = tsad.fit(plant(), "pca").score(new)
    assert np.isfinite(result.score).all() and np.isfinite(result.contributions).all(axis=None)
    assert result.alarm.iloc[100] and not result.alarm.iloc[150:].any()
