"""The forest as a detector: frozen, streaming, saved and damaged."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from tsad_core import TsadError
from tsad_core.models.healthy import Healthy
from tsad_core.models.rrcf import RRCF, RRCFSettings
from tsad_core.progress import Reporter


def noise(rows, sensors=3, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, sensors)).astype(np.float32)


def fitted(values=None, seed=0, **settings):
    values = noise(500) if values is None else values
    detector = RRCF(RRCFSettings.parse({"trees": 10, "sample_size": 32} | settings))
    detector.fit(Healthy(values, np.arange(len(values))), seed, Reporter())
    return detector


def restored(detector, state=None):
    twin = RRCF(detector.settings)
    twin.restore(state or detector.state())
    return twin


def members(detector):
    """(trees, sample size): the first value of each sampled point."""
    state = detector.state()
    return np.take_along_axis(state["points"][:, :, 0], state["leaves"], axis=1)


@pytest.mark.parametrize("measure", ["codisp", "disp", "aws"])
def test_an_odd_value_raises_one_shingle_of_scores_and_gets_the_blame(measure):
    values = noise(100, seed=1)
    values[50, 2] = 30
    scores = fitted(measure=measure).score(values)
    assert sorted(np.argsort(scores.score)[-4:] + 3) == [50, 51, 52, 53]
    assert (scores.contributions[47:51].argmax(axis=1) == 2).all()


def test_frozen_scoring_changes_nothing_and_ignores_chunks_and_threads(monkeypatch):
    detector, values = fitted(), noise(300, seed=1)
    before, whole = detector.state(), detector.score(values)
    np.testing.assert_array_equal(detector.score(values[200:204]).contributions, whole.contributions[200:201])
    monkeypatch.setattr("tsad_core.models.rrcf.forest.THREADS", 3)
    monkeypatch.setattr("tsad_core.models.rrcf.forest._BLOCK_VALUES", 300)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(detector.score, [values] * 8):
            np.testing.assert_array_equal(scores.score, whole.score)
    np.testing.assert_equal(detector.state(), before)


@pytest.mark.parametrize("sampling", ["recent", "uniform", "window"])
@pytest.mark.parametrize("sensors", [1, 37])
def test_a_stream_resumes_exactly_whatever_the_chunks(sampling, sensors):
    detector, values = fitted(noise(200, sensors), sampling=sampling), noise(600, sensors, seed=1).round()
    resumed, pieces, cuts = restored(detector), [], [3, 4, 5, 90, 91, 400, 600]
    for start, stop in pairwise(cuts):
        pieces.append(resumed.learn(values[start - 3 : stop]).contributions)
        resumed = restored(resumed)
    np.testing.assert_array_equal(np.concatenate(pieces), detector.learn(values).contributions)
    np.testing.assert_equal(resumed.state(), detector.state())


def test_a_row_is_scored_before_it_is_learnt():
    detector, values = fitted(sampling="window"), noise(4, seed=1) + 20
    frozen = detector.score(values).score
    assert detector.learn(values).score == frozen
    assert detector.score(values + 0.01).score < 0.6 * frozen


def test_a_stream_gets_used_to_a_new_level_and_a_frozen_forest_does_not():
    detector, shifted = fitted(), noise(2000, seed=1) + 10
    usual = detector.score(noise(200, seed=2)).score.mean()
    assert detector.score(shifted).score[-200:].mean() > 3 * usual
    assert detector.learn(shifted).score[-200:].mean() < 1.3 * usual


def streamed_times(**settings):
    """Which of the points 1 to 400 the trees hold, after 80 training points of negative value."""
    detector = fitted(-np.arange(1, 101, dtype=np.float32)[:, None], trees=400, sample_size=16, shingle=1, **settings)
    detector.learn(np.arange(1, 401, dtype=np.float32)[:, None])
    return members(detector)


def test_a_uniform_sample_holds_every_point_with_the_same_chance():
    counts = np.histogram(streamed_times(sampling="uniform"), [-100, *range(1, 402, 80)])[0]
    assert np.abs(counts - counts.mean()).max() < 4 * np.sqrt(counts.mean())


def test_a_recent_sample_forgets_at_the_rate_that_memory_sets():
    counts = np.histogram(streamed_times(memory=10), [1, 161, 321])[0]
    assert counts[1] / counts[0] == pytest.approx(np.e, rel=0.15)


def test_a_window_holds_the_latest_points():
    assert (np.sort(streamed_times(sampling="window")) == np.arange(385, 401)).all()


def test_trees_differ_from_each_other_and_between_seeds():
    cuts = np.concatenate([fitted(sampling="window", seed=seed).state()["cut"] for seed in (0, 1)])
    assert len(np.unique(cuts, axis=0)) == len(cuts)


def test_constant_sensors_get_no_blame_until_they_move():
    detector, values = fitted(noise(60) * np.float32([1, 0, 1])), noise(40, seed=1) * np.float32([1, 0, 1])
    values[-1, 1] = 1e4
    blame = detector.score(values).contributions
    assert not blame[:-1, 1].any()
    assert blame[-1, 1] == pytest.approx(32, rel=0.01)


def test_identical_rows_score_nothing():
    same = np.full((100, 2), 1e9, np.float32)
    assert not fitted(same).learn(same).score.any()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_numbers_are_refused_before_anything_is_learnt(bad):
    detector, values = fitted(), noise(50)
    values[-1, 0], before = bad, detector.state()
    with pytest.raises(TsadError, match="missing or infinite"):
        detector.learn(values)
    np.testing.assert_equal(detector.state(), before)


def test_a_forest_too_big_for_memory_is_refused():
    with pytest.raises(TsadError, match="GB"):
        fitted(noise(500, 1000), trees=2000, sample_size=256)


@pytest.mark.parametrize("name", ["left", "right", "dimension", "cut", "leaves", "keys", "random", "points", "clock"])
def test_a_missing_or_misshapen_part_is_refused(name):
    detector = fitted()
    state = detector.state()
    for wrong in (None, "text", np.zeros(3), np.asarray(state[name]).astype(np.float16) if name != "random" else -1):
        with pytest.raises(ValueError, match="damaged"):
            restored(detector, state | {name: wrong})


def test_a_state_with_one_wrong_number_is_refused_or_still_works():
    detector, random, refused = fitted(trees=1, sample_size=8), np.random.default_rng(0), 0
    for _ in range(500):
        state = detector.state()
        array = state[random.choice(["left", "right", "dimension", "cut", "leaves", "points"])]
        array.flat[random.integers(array.size)] = random.integers(-2, 18)
        try:
            twin = restored(detector, state)
        except ValueError:
            refused += 1
        else:
            assert np.isfinite(twin.learn(noise(200)).score).all()
    assert refused > 150
