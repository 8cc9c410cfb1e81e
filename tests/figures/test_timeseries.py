"""Downsampling, the time axis, and the score and sensor figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.figures import theme
from tsad_core.figures.axis import TimeAxis
from tsad_core.figures.downsample import extremes
from tsad_core.figures.timeseries import MOST_POINTS, score_figure, sensors_figure


def named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


@pytest.mark.parametrize("seed", range(5))
def test_extremes_match_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.integers(100, 3000))
    values[rng.random(len(values)) < 0.8] = np.nan
    width, plain = -(-len(values) // 40), {0, len(values) - 1}
    for start in range(0, len(values), width):
        part = values[start : start + width]
        plain |= {start} if np.isnan(part).all() else {start + np.nanargmin(part), start + np.nanargmax(part)}
    assert extremes(values, 40).tolist() == sorted(plain)


def test_a_one_row_spike_among_a_million_stays_and_a_zoom_brings_every_row():
    values = np.sin(np.arange(1_000_000) / 5000)
    values[654_320:654_322] = np.nan, 9
    data = tsad.Dataset(pd.DataFrame({"a": values}))
    whole = named(sensors_figure(data, ["a"]), "a")
    assert len(whole.x) < 2100
    assert (whole.x[np.nanargmax(whole.y)], np.nanmax(whole.y)) == (654_321, 9)
    assert list(named(sensors_figure(data, ["a"], (654_000, 655_000)), "a").x) == list(range(653_999, 655_001))


def test_many_sensors_share_the_budget_of_points():
    data = tsad.Dataset(pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 40))).add_prefix("s"))
    assert sum(len(trace.x) for trace in sensors_figure(data, data.sensors).data) <= MOST_POINTS + 80


def test_times_are_the_plants_wall_clock_through_a_clock_change():
    index = pd.date_range("2025-10-26 00:00", periods=12, freq="30min", tz="Europe/Berlin")
    axis = TimeAxis(tsad.Dataset(pd.DataFrame({"a": 0.0}, index)))
    assert axis.title == "Time (Europe/Berlin)"
    assert axis.x([0, -1]) == ["2025-10-26T00:00:00", "2025-10-26T04:30:00"]
    assert axis.between("2025-10-26 01:45", "2025-10-26 02:50") == (4, 8)
    assert axis.between("2025-10-26 00:20", "2025-10-26 00:20") == (1, 2)
    assert axis.between("2030-01-01", "2031-01-01") == (11, 12)


def test_runs_whose_times_repeat_lie_end_to_end_with_the_line_broken():
    frame = pd.concat([plant(5), plant(5, seed=1)])
    figure = sensors_figure(tsad.Dataset(frame, runs=pd.Series(list("aaaaabbbbb"), frame.index)), ["flow"])
    assert figure.layout.xaxis.title.text.startswith("Row")
    assert np.flatnonzero(np.isnan(named(figure, "flow").y)).tolist() == [5]


def test_events_labels_and_unscored_time_are_each_marked():
    new = with_offset(plant(600, seed=1), "heat", slice(100, 130), 10)
    new.iloc[300:320, 0] = 0
    labels = pd.Series(np.arange(600) // 30 == 3, new.index).astype(float)
    data = tsad.Dataset(new, labels).take(np.r_[:400, 500:600])
    result = tsad.fit(plant(), "pca", off="flow < 50").score(data)
    figure, onset = score_figure(result), f"{result.events['onset'][1]:%H:%M}"
    starts = {name: named(figure, name).x[0][11:16] for name in ("Event", "Known fault", "Off", "No data")}
    assert starts == {"Event": onset, "Known fault": "01:30", "Off": "05:00", "No data": "06:40"}
    assert np.isnan(named(figure, "Score").y[400])
    assert figure.layout.yaxis.type == "log"


def test_scores_that_can_be_negative_get_a_linear_axis():
    result = tsad.fit(plant(), "pca").score(plant(100))
    axis = score_figure(replace(result, scores=replace(result.scores, score=result.scores.score - 5))).layout.yaxis
    assert axis.type == "linear"
    assert axis.range[0] < -4


def test_a_name_like_html_stays_text_and_keeps_its_unit():
    data = tsad.Dataset(pd.DataFrame({"<b>x</b>": [1.0, 2]}), units={"<b>x</b>": "°C"})
    figure = sensors_figure(data, data.sensors)
    assert figure.layout.annotations[0].text == "&lt;b&gt;x&lt;/b&gt; (°C)"
    assert figure.data[0].name == "&lt;b&gt;x&lt;/b&gt;"


def test_numbers_are_short():
    values = [0, 0.012345, 12.345, 99.99, 12345.6, 3e-7, np.nan]
    assert [theme.number(value) for value in values] == ["0", "0.0123", "12.3", "100", "12,346", "3e-07", "–"]
