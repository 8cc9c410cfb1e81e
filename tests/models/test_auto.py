from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from sample_data import simulate
from tests.plants import plant, with_offset
from tsad_core.models.auto.checks import fading_mean
from tsad_core.models.auto.linear import Moments
from tsad_core.models.auto.suspects import find_suspects
from tsad_core.models.contract import HasEmbeddings, HasGraph, HasLayers
from tsad_core.models.healthy import Healthy

HEALTHY, NEW = plant(4000), plant(1500, seed=1)
FAULT = slice(600, 1000)


@pytest.fixture(scope="module")
def monitor():
    return tsad.fit(HEALTHY)


def test_one_model_fills_every_page(monitor):
    assert all(monitor.offering(view) for view in (HasGraph, HasLayers, HasEmbeddings))
    assert {("flow", "power"), ("power", "heat")} <= set(monitor.graph().edges)


def test_a_healthy_file_gives_no_events(monitor):
    result = monitor.score(NEW)
    assert result.events.empty
    assert result.score.median() == pytest.approx(1, abs=0.15)
    assert ((NEW - result.expected).abs() > result.band).mean().max() < 0.015


@pytest.mark.parametrize("sensor", ["flow", "pressure", "power", "heat", "level"])
def test_an_offset_stays_told_is_blamed_and_drags_no_expected_value_along(monitor, sensor):
    result = monitor.score(with_offset(NEW, sensor, FAULT, 3))
    assert (result.alarm | result.standing[sensor]).iloc[615:1000].mean() > 0.95
    assert result.contributions.iloc[FAULT].mean().idxmax() == sensor
    assert result.events["sensors"].iloc[0][0] == sensor
    assert ((result.expected - NEW) / NEW.std()).iloc[620:1000].mean().abs().max() < 0.4


def test_a_broken_relation_is_caught_with_every_sensor_in_range(monitor):
    broken = NEW.copy()
    broken.iloc[FAULT, 3] = NEW["heat"].iloc[:400].to_numpy()
    result = monitor.score(broken)
    assert result.alarm.iloc[FAULT].mean() > 0.9
    assert result.contributions.iloc[FAULT].mean().idxmax() == "heat"


def test_a_sensor_that_goes_quiet_is_caught(monitor):
    quiet = NEW.copy()
    quiet.iloc[FAULT, 5] *= 0.01
    result = monitor.score(quiet)
    assert result.alarm.iloc[620:1000].all()
    assert result.contributions.iloc[FAULT].mean().idxmax() == "noise"


def test_a_blip_on_a_nearly_constant_sensor_does_not_outrank_a_fault():
    healthy, new = HEALTHY.assign(setpoint=50.0), with_offset(NEW, "heat", FAULT, 3).assign(setpoint=50.0)
    healthy.iloc[[500, 2500], -1] = 50.01
    new.iloc[[200, 700], -1] = 50.02
    result = tsad.fit(healthy).score(new)
    assert result.score.iloc[190:230].max() < result.score.iloc[FAULT].median()
    assert result.contributions.iloc[FAULT].mean().idxmax() == "heat"


def test_a_fault_hidden_in_the_healthy_data_does_not_hide_the_next_one():
    monitor = tsad.fit(with_offset(HEALTHY, "heat", slice(1000, 1100), 6))
    result = monitor.score(with_offset(NEW, "heat", FAULT, 3))
    assert result.alarm.iloc[615:1000].mean() > 0.9
    assert not result.alarm.iloc[:600].any()


def test_a_glitch_in_the_healthy_data_does_not_blind_its_sensor():
    monitor = tsad.fit(with_offset(HEALTHY, "heat", [1000], 1e4))
    assert monitor.score(with_offset(NEW, "heat", FAULT, 3)).alarm.iloc[615:1000].all()


@pytest.mark.parametrize("faulty", ["heat", "level"])
def test_the_rest_stay_monitored_while_a_sensor_is_missing(monitor, faulty):
    result = monitor.score(with_offset(NEW, faulty, FAULT, 4).drop(columns="flow"))
    assert result.alarm.iloc[620:1000].mean() > 0.9
    assert not result.alarm.iloc[:600].any()
    assert result.contributions.iloc[FAULT].mean().idxmax() == faulty


def test_one_faulty_sensor_among_many_is_not_drowned():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 120)))
    result = tsad.fit(noise.iloc[:2000]).score(with_offset(noise.iloc[2000:], 7, slice(500, 600), 3))
    assert result.alarm.iloc[510:600].all()
    assert not result.alarm.iloc[:500].any()


def test_units_and_offsets_do_not_matter(monitor):
    rescaled = tsad.fit(HEALTHY * 1e-3 + 1e6).score(NEW * 1e-3 + 1e6)
    np.testing.assert_allclose(rescaled.score, monitor.score(NEW).score, rtol=0.05)


def test_the_fading_mean_matches_a_convolution():
    values = np.random.default_rng(0).normal(size=(40, 1)).astype(np.float32)
    weights = 0.7 ** np.arange(16)
    expected = np.convolve(values[:, 0], weights / weights.sum())[:40]
    np.testing.assert_allclose(fading_mean(values, 0.7, 16)[:, 0], expected, atol=1e-6)


def test_disagreement_is_the_residual_of_a_regression_on_the_other_sensors():
    values = ((HEALTHY - HEALTHY.mean()) / HEALTHY.std()).to_numpy(np.float32)
    linear = Moments.of(Healthy(values, np.arange(len(values))), 3, np.full(6, 1e-6)).model()
    others = np.hstack([np.delete(values, 3, axis=1)[lag : len(values) - 2 + lag] for lag in range(3)])
    residual = values[2:, 3] - others @ np.linalg.lstsq(others, values[2:, 3])[0]
    found = linear.residuals(values, 2).disagreement[:, 3] * linear.sizes[3]
    assert np.std(found - residual) < 0.25 * residual.std()


def test_a_fold_has_no_say_in_the_model_that_leaves_it_out():
    values = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)
    healthy = Healthy(values, np.arange(2000))
    values[healthy.fold == 2, 0] = values[healthy.fold == 2, 1]
    moments = Moments.of(healthy, 2, np.full(3, 0.01))
    assert abs(moments.model(without=2).whitener[0, 1]) < 0.04 < abs(moments.model().whitener[0, 1])


def test_each_of_the_sample_s_faults_is_one_event_that_blames_its_origin():
    folder = Path(simulate.__file__).parent
    monitor = tsad.fit(tsad.read(folder / "plant_healthy.csv"), off="SI100 < 200 for 2h")
    result = monitor.score(tsad.read(folder / "plant_faults.csv"))
    assert [sensors[0] for sensors in result.events["sensors"]] == [fault.sensors[0] for fault in simulate.FAULTS]
    # The blocked cooler adds 9 °C to TI204, and its followers go along. Its source, TI203, is innocent.
    error = (result.data.frame - result.expected).loc["2025-03-25 04:10":"2025-03-25 08:00"].mean()
    assert error["TI204"] == pytest.approx(9, abs=1)
    assert abs(error["TI203"]) < 1


def test_suspects_match_leaving_each_sensor_out_in_turn():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(9, 12))
    covariance = mixing @ mixing.T / 12
    levels = random.normal(size=(60, 12)) @ mixing.T / 12**0.5 + 9 * (random.random((60, 9)) < 0.2)

    def distance(level, without):
        kept = np.delete(np.arange(9), without)
        return level[kept] @ np.linalg.solve(covariance[np.ix_(kept, kept)], level[kept])

    def slowly(level):
        found = []
        while len(found) < 5:
            gains = {j: distance(level, found) - distance(level, [*found, j]) for j in range(9) if j not in found}
            if not (enough := [j for j in gains if gains[j] > 20]):
                break
            found.append(max(enough, key=lambda j: gains[j] + 4 * level[j] ** 2))
        return found

    quickly = [row[row >= 0].tolist() for row in find_suspects(levels, np.linalg.inv(covariance))]
    assert quickly == [slowly(level) for level in levels]
    assert {0, 1, 2, 3} <= set(map(len, quickly))


def test_wild_neighbours_imply_no_impossible_value(monitor):
    wild = NEW.copy()
    wild.iloc[FAULT, 1:4] += 30 * NEW.std().iloc[1:4].to_numpy() * [-1, 1, 1]
    expected = monitor.score(wild).expected["flow"]
    assert expected.max() < HEALTHY["flow"].max() + 0.11 * np.ptp(HEALTHY["flow"])
