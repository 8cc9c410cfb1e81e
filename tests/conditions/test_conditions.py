"""A lasting deviation is one condition on the right sensor, and events are judged on top of it."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.conditions.machines import loaded, plus, told

NEW = loaded(5000, 2, start="2025-02-01")
HOT = plus(NEW, "S1", 8, 500)


@cache
def trained(model="pca", **settings):
    return tsad.fit(loaded(5000, 1), model, **settings)


def test_healthy_running_has_no_condition():
    result = trained().score(NEW)
    assert result.conditions.empty and not result.standing.any(axis=None) and not result.outside.any()
    assert (result.normal - NEW).std().max() < 0.6


@pytest.mark.parametrize("model", ["pca", "auto"])
def test_a_step_is_an_event_and_then_one_condition(model):
    monitor = trained(model)
    result = monitor.score(HOT)
    (condition,) = result.conditions.itertuples()
    assert (condition.sensor, condition.trend, condition.last_row) == ("S1", "steady", 4999)
    assert condition.offset == pytest.approx(8, abs=0.2) and pd.isna(condition.cleared)
    assert abs(condition.first_row - 500) < 30 and condition.onset == NEW.index[condition.first_row]
    assert told(result)[503:].all() and not result.alarm.iloc[1300:].any() and len(result.events) == 1
    assert (result.state.iloc[1300:] == "standing").all()
    for unharmed in (result.expected.iloc[505:], result.normal.iloc[700:]):
        assert (unharmed - NEW).mean().abs()["S1"] < 0.3


@pytest.mark.parametrize("sensor", ["S1", "S4"])
def test_a_new_fault_opens_an_event_on_top(sensor):
    events = trained("auto").score(plus(HOT, sensor, 8, 3000, 3030)).events
    assert (events["first_row"].iloc[-1], events["sensors"].iloc[-1][0]) == (3000, sensor)


def test_a_short_fault_stays_an_event():
    result = trained().score(plus(NEW, "S1", 15, 1000, 1130))
    assert len(result.events) == 1 and result.conditions.empty


def test_a_large_young_fault_is_left_whole_to_the_alarm():
    monitor = trained()
    result = monitor.score(plus(NEW, "S1", 60, 1000, 1250))
    taken = np.abs(result.rows.baseline[:, 1]).max() * monitor.preparation.scaling.scale[1]
    assert len(result.events) == 1 and taken < monitor.limits["S1"]


def test_a_repair_ends_the_condition_and_is_no_event():
    result = trained("auto").score(plus(NEW, "S1", 8, 500, 3000))
    assert len(result.events) == 1 and 3000 < result.conditions["last_row"].item() < 3400
    assert result.conditions["peak"].item() == pytest.approx(8, abs=0.3)


def test_a_creep_inside_the_usual_range_is_a_growing_condition():
    result = trained().score(NEW.assign(S2=NEW["S2"] - np.linspace(0, 2.5, 5000)))
    (condition,) = result.conditions.itertuples()
    assert (condition.sensor, condition.trend) == ("S2", "growing") and not result.alarm.iloc[3000:].any()
    assert condition.rate == pytest.approx(-2.5 * 1440 / 5000, rel=0.2)


@pytest.mark.parametrize("interruption", ["gap", "stop", "unnamed stop", "dropout", "all missing"])
def test_only_the_sensor_s_return_ends_a_condition(interruption):
    rows, monitor = HOT.copy(), trained(off="S0 < 20") if interruption == "stop" else trained()
    if interruption == "gap":
        rows = rows.drop(rows.index[2000:3000])
    else:
        columns = ["S1"] if interruption == "dropout" else rows.columns
        rows.loc[rows.index[2000:3000], columns] = 0 if "stop" in interruption else np.nan
    result = monitor.score(rows)
    assert list(result.conditions["sensor"]) == ["S1"] and result.standing["S1"].iloc[800:].all()
    assert not result.alarm.iloc[-1700:].any()


@pytest.mark.parametrize("lost", [np.s_[1000:], np.arange(5000) % 3 > 0])
def test_a_missing_neighbour_gets_nobody_blamed(lost):
    rows = HOT.copy()
    rows.iloc[lost, 2] = np.nan
    result = trained().score(rows)
    assert list(result.conditions["sensor"]) == ["S1"]
    assert result.conditions["offset"].item() == pytest.approx(8, abs=0.3)


def test_an_onset_never_falls_before_the_gap_that_hides_it():
    for first in (1003, 1012):
        rows = plus(NEW, "S1", 8, 2000).drop(NEW.index[first:2000])
        assert trained().score(rows).conditions["onset"].item() == NEW.index[2000]


def test_a_deviation_the_other_way_is_another_condition():
    result = trained().score(plus(HOT, "S1", -14, 3000))
    assert list(result.conditions["peak"]) == pytest.approx([8, -6], abs=0.3) and told(result)[503:].all()


@pytest.mark.parametrize("sensor", ["S0", "S1"])
def test_of_two_sensors_the_one_that_moved_is_named(sensor):
    result = tsad.fit(loaded(3000, 1, 2), "pca").score(plus(loaded(3000, 2, 2), sensor, 5, 500))
    assert list(result.conditions["sensor"]) == [sensor]


def test_two_faults_are_two_conditions_with_their_own_sizes():
    conditions = trained().score(plus(HOT, "S3", -3, 1500)).conditions
    assert conditions.set_index("sensor")["offset"].to_dict() == pytest.approx({"S1": 8, "S3": -3}, abs=0.2)


def test_many_sensors_each_a_little_off_count():
    monitor, new = tsad.fit(loaded(5000, 1, 20), "pca"), loaded(3000, 2, 20)
    limits = pd.Series(monitor.limits)[:10]
    new[limits.index] += 0.65 * limits * np.resize([1, -1], 10)
    conditions = monitor.score(new).conditions
    assert len(conditions) >= 6 and set(conditions["sensor"]) <= set(limits.index) and conditions["joint"].any()


def test_a_calculated_tag_explains_no_fault_away():
    def with_difference(frame):
        return frame.assign(difference=frame["S1"] - frame["S0"])

    result = tsad.fit(with_difference(loaded(5000, 1)), "pca").score(with_difference(plus(NEW, "S1", 3)))
    assert set(result.conditions["sensor"]) == {"S1", "difference"}


@pytest.mark.parametrize("actions", [{}, {"B": "drifting"}])
def test_a_sensor_that_crept_in_training_is_not_blind(actions):
    noise = np.random.default_rng(0).normal(0, 0.3, 5000)
    monitor = tsad.fit(loaded(5000, 1).assign(B=np.linspace(60, 62, 5000) + noise), "pca", actions=actions)
    result = monitor.score(NEW.assign(B=122 + noise).drop(NEW.index[1100:1104]))
    assert told(result)[200 if actions else 1 :].all() and result.expected["B"].iloc[900:].max() < 70
    assert not told(monitor.score(NEW.assign(B=62.3 + noise)))[400:].any()


@pytest.mark.parametrize("rows", [50, 2000])
def test_one_sensor_is_enough(rows):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=rows + 600)})
    monitor, new = tsad.fit(frame[:rows], "pca"), frame[rows:].reset_index(drop=True)
    assert monitor.score(new).conditions.empty and monitor.score(new + 6).standing["x"].iloc[50:].all()


def test_constant_and_on_off_sensors_have_conditions_only_when_they_change():
    def tagged(frame):
        return frame.assign(setpoint=5.0, fan=(frame["S0"] > 51).astype(float), never=0.0)

    monitor = tsad.fit(tagged(loaded(5000, 1)), "pca")
    assert monitor.score(tagged(NEW)).conditions.empty
    assert list(monitor.score(tagged(NEW).assign(never=1.0)).conditions["sensor"]) == ["never"]


def test_a_published_preset_keeps_its_scores_and_still_has_conditions():
    result = tsad.fit(loaded(2000, 1), "rrcf", preset="paper", trees=5).score(HOT[:2500])
    np.testing.assert_array_equal(result.rows.steadied(0, 2500), result.rows.values)
    assert list(result.conditions["sensor"]) == ["S1"]


def test_a_model_of_format_1_has_none_and_says_so():
    folder = Path(__file__).parents[1] / "fixtures/models-v1"
    monitor = tsad.load(folder / "pca.tsad")
    result = monitor.score(tsad.read(folder / "new.csv"))
    assert not monitor.has_conditions and "Retraining adds conditions" in repr(monitor)
    assert result.conditions.empty and result.outlook.empty and result.normal is None
    assert not result.standing.any(axis=None)
    with pytest.raises(tsad.TsadError, match="Retraining"):
        monitor.limiting({monitor.sensors[0]: 1})
