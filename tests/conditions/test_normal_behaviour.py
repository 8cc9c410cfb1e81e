"""Curves, lags, regimes, cycles and seasons are normal, and no sensor is blamed for them."""

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.conditions.machines import loaded, plus, told, turbine

DRIVERS = ["power", "air"]


@pytest.mark.parametrize(("drivers", "warmer"), [(DRIVERS, 15), ([], 6)])
def test_curves_and_lags_are_learnt_and_hold_in_a_warmer_season(drivers, warmer):
    monitor, summer = tsad.fit(turbine(90, 1), "pca", drivers=drivers), turbine(30, 2, warmer)
    result = monitor.score(plus(summer, "front", 4, 2000))
    assert (result.normal - summer)["front"].iloc[2200:].abs().mean() < 1
    assert list(result.conditions["sensor"]) == ["front"]
    assert result.outside.mean() > 0.5 and "outside" in set(result.notices["kind"]) if drivers else True


def test_drivers_are_never_blamed():
    monitor = tsad.fit(turbine(90, 1), "pca", drivers=[" POWER", "air"])
    result = monitor.score(plus(turbine(20, 2), "air", 8, 1000))
    assert np.isfinite(result.score).all() and result.alarm.any()
    assert monitor.drivers == DRIVERS and list(monitor.limits) == ["front", "rear"]
    assert not result.standing[DRIVERS].any(axis=None) and not result.contributions[DRIVERS].any(axis=None)


def test_a_load_beyond_any_seen_is_a_notice_and_no_fault():
    def driven(rows, seed, extra=0.0):
        load = (loaded(rows, seed + 5)["S1"].ewm(3).mean().to_numpy() - 60) / 3
        load = load + np.interp(np.arange(rows), [1000, 1100], [0, extra])
        return loaded(rows, seed, load=load).assign(load=load)

    for drivers, settled in (["load"], 1200), ([], 1900):
        result = tsad.fit(driven(5000, 1), drivers=drivers).score(driven(4000, 2, extra=7))
        assert result.conditions.empty and result.outside.iloc[1300:].all()
        assert result.alarm.iloc[settled:].mean() < 0.01


def test_a_small_fault_shows_among_regimes_far_apart():
    def flights(rows, seed):
        rng, levels = np.random.default_rng(seed), np.random.default_rng(0).normal(0, 100, (4, 10))
        return pd.DataFrame(levels[rng.integers(4, size=rows)] + rng.normal(size=(rows, 10))).add_prefix("S")

    monitor = tsad.fit(flights(4000, 1), "pca")
    assert monitor.score(flights(300, 2)).standing.any(axis=1).mean() < 0.1
    assert monitor.score(plus(flights(300, 2), "S3", 4)).standing["S3"].iloc[30:].all()


def test_a_timetable_is_learnt_in_local_time():
    times = pd.date_range("2025-02-03", periods=24 * 70, freq="h", tz="Europe/Berlin")  # summer time starts in week 8
    open_hours = (times.day_of_week < 5) & (times.hour >= 7) & (times.hour < 18)
    frame = pd.DataFrame({"load": 20 + 60 * open_hours + np.random.default_rng(0).normal(0, 2, len(times))}, times)
    monitor, new = tsad.fit(frame[: 24 * 49]), frame[24 * 49 :].copy()
    assert not told(monitor.score(new)).any()
    new.loc["2025-04-02"] = new.loc["2025-04-05"].to_numpy()
    assert list(monitor.score(new).events["onset"]) == [pd.Timestamp("2025-04-02 07:00", tz="Europe/Berlin")]
    with pytest.raises(tsad.TsadError, match="need times"):
        monitor.score(new.reset_index(drop=True))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"drivers": ["wind"]}, "no sensor 'wind'"),
        ({"drivers": 3}, "list of sensors"),
        ({"drivers": ["S0", "S1"]}, "Every sensor is a driver"),
        ({"drivers": ["S0"], "limits": {"S0": 1}}, "S0 is a driver"),
        ({"limits": {"S0": 0}}, "above 0"),
        ({"limits": {"S9": 1}}, "no sensor 'S9'"),
        ({"limits": [1]}, "dict of sensor and size"),
    ],
)
def test_a_wrong_driver_or_limit_is_named(settings, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        tsad.fit(loaded(200, 1, sensors=2), "pca", **settings)
