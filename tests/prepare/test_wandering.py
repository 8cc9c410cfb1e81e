import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.prepare.health import check_sensors
from tsad_core.prepare.kinds.tags import Tags
from tsad_core.prepare.wandering import Wandering

MODELS = ["pca", "gdn", "auto"]


def seasons():
    """Two temperatures follow one slow rise, which goes on far beyond the healthy period."""
    frame, rng = plant(9000), np.random.default_rng(1)
    season = 20 * np.sin(np.linspace(0, 1.5, len(frame)))
    frame = frame.assign(outside=season + rng.normal(0, 0.2, 9000), inlet=9 + 0.7 * season + rng.normal(0, 0.2, 9000))
    return frame.iloc[:3000], frame.iloc[3000:]


def test_a_trend_wanders_but_a_cycle_or_a_hidden_fault_does_not():
    healthy = with_offset(seasons()[0], "level", slice(100, 300), 10).assign(cycle=np.sin(np.arange(3000) / 50))
    health = check_sensors(tsad.Dataset(healthy), np.ones(3000, bool), Tags({}, {}))
    assert [name for name, sensor in health.items() if "wandering" in sensor.flags] == ["outside", "inlet"]


@pytest.mark.parametrize("model", MODELS)
def test_a_new_season_holds_no_alarm_on(model):
    healthy, new = seasons()
    result = tsad.fit(healthy, model=model).score(new)
    assert result.alarm.mean() < 0.01
    assert (result.expected["outside"] - new["outside"]).abs().mean() < 0.5


@pytest.mark.parametrize("sensor", ["pressure", "inlet"])
def test_a_lasting_offset_stays_told_through_the_seasons(sensor):
    healthy, new = seasons()
    result = tsad.fit(healthy).score(with_offset(new, sensor, slice(2000, None), 3))
    assert result.alarm.iloc[:2000].mean() < 0.01
    assert (result.alarm | result.standing[sensor]).iloc[2020:].all()
    assert result.conditions["sensor"].iloc[0] == sensor


def test_the_level_is_the_median_of_three_means_within_the_stretch():
    values = np.random.default_rng(0).normal(size=(200, 1)).cumsum(axis=0).astype(np.float32)
    history = np.r_[np.arange(120), np.arange(80)]
    level = Wandering.fit(values, history, np.array([0])).follow(values, history).level
    for row in (20, 119, 125, 199):
        window = values[row - min(history[row], 20) : row + 1, 0]
        assert level[row, 0] == pytest.approx(np.median(window.reshape(3, -1).mean(axis=1)), abs=1e-5)


@pytest.mark.parametrize("sigmas", [3, -4])
def test_a_step_in_a_drifting_sensor_is_told_until_it_is_gone(sigmas, tmp_path):
    healthy, new = (frame.drop(columns="inlet") for frame in seasons())
    stepped = new.copy()
    stepped.iloc[2000:3500, -1] += sigmas * healthy["outside"].std()
    monitor = tsad.fit(healthy, actions={"outside": "drifting"})
    result = monitor.score(stepped)
    assert (result.alarm | result.standing["outside"]).iloc[2005:3500].all()
    assert not result.alarm.iloc[:2000].any()
    assert not (result.alarm & ~monitor.score(new).alarm).iloc[3700:].any()
    stream, streamed = monitor.stream(), []
    for start in range(0, len(stepped), 250):
        streamed.append(stream.push(stepped[start : start + 250]).score)
        stream.save(tmp_path / "stream")
        stream = monitor.stream(resume=tmp_path / "stream")
    np.testing.assert_allclose(np.concatenate(streamed), result.score, rtol=1e-3)


def test_a_season_that_turns_ten_times_faster_is_still_no_fault():
    healthy, new = (frame.drop(columns="inlet") for frame in seasons())
    pace = np.ptp(healthy["outside"]) / len(healthy)
    monitor = tsad.fit(healthy, actions={"outside": "drifting"})
    rows = monitor.score(new.assign(outside=new["outside"] - 10 * pace * np.arange(len(new)))).rows
    assert np.abs(rows.steadied(0, len(new))[:, -1]).max() < 1.5
