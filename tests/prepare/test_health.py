"""Each sensor flag is raised where it should be, and its default action does what it says."""

import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.prepare import Plan, check_sensors, complete

ROWS = 1500


def health(frame, first=0):
    completed = complete(tsad.Dataset(frame), Plan())
    return check_sensors(completed.data, np.arange(len(frame)) >= first, completed.tags)


def lively(seed=5):
    return np.random.default_rng(seed).normal(20, 1, ROWS)


def counter(start=0.0, seed=5):
    return start + np.cumsum(lively(seed))


def holding(value, rows):
    readings = lively()
    readings[rows] = value
    return readings


@pytest.mark.parametrize(
    ("readings", "flag", "action"),
    [
        (np.full(ROWS, np.nan), "empty", "ignore"),
        (np.full(ROWS, 7.0), "constant", "use"),
        (holding(20.5, slice(400, 600)), "frozen", "clean"),
        (np.minimum(lively(), 20.8), "clipped", "use"),
        (counter(), "counter", "rate"),
        (counter() % 11_000, "counter", "rate"),
        (np.arange(ROWS) // 40 % 2 * 1.0, "on/off", "use"),
        (plant()["heat"].to_numpy() * 1.8 + 32, "duplicate", "use"),
        (holding(-999, slice(None, None, 50)), "sentinel-valued", "clean"),
        (holding(-200, slice(100, 130)), "sentinel-valued", "clean"),
        (holding(np.nan, slice(500, None)), "mostly missing", "use"),
    ],
)
def test_an_odd_sensor_gets_its_flag_and_default_action(readings, flag, action):
    found = health(plant().assign(odd=readings))
    assert found.pop("odd").flags == (flag,)
    assert health(plant().assign(odd=readings))["odd"].action == action
    assert not any(sensor.flags for sensor in found.values())


def test_a_real_reading_of_minus_200_is_no_placeholder():
    cold = np.maximum(np.round(lively() - 217), -200)
    assert "sentinel-valued" not in health(plant().assign(cold=cold))["cold"].flags


def test_a_set_point_that_rests_is_not_frozen():
    set_point = np.repeat([10.0, 12, 11, 14, 10, 13], ROWS // 6)
    assert "frozen" not in health(plant().assign(set_point=set_point))["set_point"].flags


def test_only_the_healthy_rows_are_judged():
    frame = plant().assign(odd=holding(20.5, slice(400, 600)))
    assert health(frame, 600)["odd"].flags == ()


def test_an_empty_sensor_is_left_out_and_named():
    monitor = tsad.fit(plant().assign(spare=np.nan), model="pca")
    assert "spare" not in monitor.sensors
    assert "spare" in repr(monitor)


def test_a_constant_sensor_is_quiet_until_it_changes_greatly():
    monitor = tsad.fit(plant().assign(mode=7.0), model="pca")
    new = plant(seed=1).assign(mode=7.0)
    assert monitor.score(new).events.empty
    new.iloc[700:760, -1] = 9
    assert [sensors[0] for sensors in monitor.score(new).events["sensors"]] == ["mode"]


def test_a_counter_is_judged_by_its_rate():
    monitor = tsad.fit(plant().assign(total=counter()), model="pca")
    total = counter(start=1e6, seed=6)
    total[900:] -= total[900]  # a reset is no fault
    assert monitor.score(plant(seed=1).assign(total=total)).events.empty
    total[300:] += np.minimum(np.arange(ROWS - 300), 60) * 20.0
    events = monitor.score(plant(seed=1).assign(total=total)).events
    assert list(events["sensors"]) == [("total",)]
    assert 300 <= events["first_row"].iloc[0] <= 303


def test_placeholders_neither_alarm_nor_hide_a_fault():
    monitor = tsad.fit(plant().assign(odd=holding(-200, slice(None, None, 50))), model="pca")
    new = plant(seed=1).assign(odd=holding(-200, slice(100, 110)))
    assert monitor.score(new).events.empty
    new.iloc[700:760, -1] += 12
    assert list(monitor.score(new).events["sensors"]) == [("odd",)]


def test_minus_999_is_missing_even_if_the_healthy_data_had_none():
    new = plant(seed=1)
    new.iloc[300:310, 0] = -999
    assert tsad.fit(plant(), model="pca").score(new).events.empty


def test_a_placeholder_in_the_off_rule_s_sensor_is_no_shutdown_in_training():
    frame = plant().assign(speed=holding(-999, slice(25, None, 50)))
    assert tsad.fit(frame, model="pca", off="speed < 5 for 30min").provenance.rows == ROWS


def test_the_user_can_change_an_action():
    monitor = tsad.fit(plant().assign(total=counter()), model="pca", actions={" NOISE ": "ignore", "total": "use"})
    assert "noise" not in monitor.sensors
    assert monitor.score(with_offset(plant(seed=1), "noise", slice(0, 99), 50).assign(total=counter())).events.empty
    assert monitor.score(plant(seed=1).assign(total=counter(start=1e6))).standing["total"].mean() > 0.9


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"flow": "delete"}, "no action 'delete'"),
        ({"flux": "ignore"}, "no sensor 'flux'"),
        (dict.fromkeys(plant().columns, "ignore"), "Every sensor is left out"),
    ],
)
def test_a_wrong_action_is_named(actions, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        tsad.fit(plant(), model="pca", actions=actions)


def test_units_and_descriptions_follow_a_sensor_to_the_result(tmp_path):
    healthy = tsad.Dataset(plant(), units={"heat": "°C"}, descriptions={"heat": "Bearing temperature"})
    tsad.fit(healthy, model="pca").save(tmp_path / "model.tsad")
    data = tsad.load(tmp_path / "model.tsad").score(plant(seed=1).rename(columns=str.upper)).data
    assert (data.units["heat"], data.descriptions["heat"]) == ("°C", "Bearing temperature")


@pytest.mark.parametrize(("count", "value", "glitchy"), [(1, 30, True), (20, 30, False), (20, 900_000, True)])
def test_the_more_wild_readings_there_are_the_wilder_they_must_be_to_be_glitches(count, value, glitchy):
    healthy = plant()
    healthy.iloc[np.arange(count) * 70 + 5, 1] = value + np.arange(count)
    assert ("glitchy" in health(healthy)["pressure"].flags) == glitchy
