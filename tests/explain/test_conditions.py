"""A condition's sentence, chart and notes."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant
from tsad_core.explain import condition_sentence, outlook_sentences, sensor_sentence, worst_first
from tsad_core.figures import deviation_figure, health_figure, sensors_by_health
from tsad_core.review import Review, about_sensor, noting

SAMPLE = Path(__file__).parents[2] / "sample_data"


@cache
def months():
    healthy = tsad.read(SAMPLE / "months_healthy.csv")
    monitor = tsad.fit(healthy, "pca", drivers=["SI100", "TI200"], off="SI100 < 200 for 2h")
    return monitor.score(tsad.read(SAMPLE / "months_running.csv"))


def condition_on(result, sensor, review=None):
    (number,) = result.conditions.index[result.conditions["sensor"] == sensor]
    return result.condition(number, review)


def pressure_off_by(offsets):
    new = plant(len(offsets), 1, step=None)
    return tsad.fit(plant(4000, step=None), "pca").score(new.assign(pressure=new["pressure"] + offsets))


def test_the_samples_slow_faults_read_as_they_were_simulated():
    result = months()
    assert list(worst_first(result)["sensor"]) == sensors_by_health(result)[:2] == ["TI106", "PI103"]
    bearing, transmitter = (condition_on(result, sensor) for sensor in ("TI106", "PI103"))
    assert (
        bearing.sentence.startswith("Since ")
        and "May, Pump bearing temperature (TI106) has read 6." in bearing.sentence
    )
    assert bearing.sentence.endswith("°C above what load and weather explain, growing by 0.50 °C a week.")
    assert transmitter.sentence == (
        "Since 10 March, Pump discharge pressure (PI103) has read 0.40 bar below what load and weather explain."
    )
    assert sensor_sentence(result, "VI107").startswith("Pump vibration (VI107) has no condition. As of 31 July")
    with pytest.raises(tsad.TsadError, match="no condition 9"):
        result.condition(9)


def test_a_line_of_a_watch_gives_the_same_sentence():
    result, stream = months(), months().monitor.stream()
    stream.push(result.data)
    fields = stream.conditions.set_index("sensor", drop=False).loc["TI106"].to_dict()
    plain = fields | {name: fields[name].isoformat() for name in ("onset", "raised")} | {"cleared": None}
    assert condition_sentence(result.monitor, plain, "2026-07-31T23:00") == condition_on(result, "TI106").sentence


def test_a_trend_says_when_it_reaches_the_users_limit():
    (sentence,) = outlook_sentences(months().limiting({"TI106": 10}))  # 20 weeks after 4 May
    assert "(TI106) reaches its limit of 10 °C around 2" in sentence and "September (between" in sentence


def test_an_ended_condition_gives_its_usual_size_and_when_the_sensor_came_back():
    ended = condition_on(pressure_off_by(np.repeat([0, 0.5, 0], 1000)), "pressure")
    assert abs(ended.start - 1000) < 15 and abs(ended.back_at - 2000) < 15
    assert ended.sentence.endswith("pressure read about 0.50 above what the other sensors explain.")


def test_one_figure_does_not_stand_for_a_deviation_that_has_changed():
    changed = condition_on(pressure_off_by(np.repeat([0.9, 0.9, 0.9, 0.3], 700)), "pressure")
    assert " or earlier, pressure has read about 0.90 above" in changed.sentence
    assert "It now reads 0.3" in changed.sentence and abs(changed.settled_at - 2100) < 15


def test_a_deviation_that_comes_and_goes_is_not_said_to_have_stood():
    result = pressure_off_by(np.repeat([0, 0.5, 0, 0, 0.5], 400))
    joined = result.conditions.iloc[-1:].assign(first_row=400, raised_row=420, onset=400)
    vars(result)["conditions"] = joined
    assert "pressure has at times read up to 0.5" in result.condition(joined.index[0]).sentence


def test_an_event_on_top_of_a_condition_starts_from_its_own_step_and_tells_of_both():
    result = pressure_off_by(np.repeat([0, 0.4, 2.4, 0.4], [500, 2000, 10, 200]))
    sentence = result.explain(int(result.events.index[-1])).sentence
    assert sentence.startswith("From row 2500, pressure read high")
    assert re.search(
        r"pressure has had a condition since row (49|50)\d, and already read 0\.[34]\d above normal", sentence
    )


def test_a_counters_chart_shows_its_rate():
    def metered(frame, loss=0.0):
        return frame.assign(total=(frame["flow"] + 0.3 * frame["noise"] - loss).cumsum()).drop(columns="noise")

    result = tsad.fit(metered(plant(3000)), "pca", drivers=["flow"]).score(metered(plant(400, 1), 8))
    lines = {trace.name: np.nanmean(trace.y) for trace in deviation_figure(result, "total", (200, 400)).data}
    assert lines["Expected"] == pytest.approx(120, abs=3) and lines["Expected"] - lines["Measured"] == pytest.approx(
        8, abs=0.5
    )


def test_accepting_from_where_it_settled_ends_a_condition():
    result, transmitter = months(), condition_on(months(), "PI103")
    monitor = result.monitor.accepting("PI103", transmitter.facts["offset"], result.index[transmitter.settled_at])
    assert list(monitor.score(result.data).conditions["sensor"]) == ["TI106"]


def test_a_note_follows_its_condition_through_a_new_limit_and_leaves_events_alone():
    result, bearing = months(), condition_on(months(), "TI106")
    aim = result.data, "TI106", (bearing.start, bearing.stop)
    review = noting(noting(Review(), *aim, note="grease ordered"), *aim, verdict="fault")
    later = condition_on(result.limiting({"TI106": 4}), "TI106", review)
    assert later.facts["raised"] > bearing.facts["raised"] and (later.note, later.confirmed) == ("grease ordered", True)
    assert not condition_on(result, "PI103", review).verdicts and review.labels(result.data) is None
    review = noting(review, result.data, "TI106", (later.start, later.stop), verdict="")
    assert [(one.verdict, one.note) for one in about_sensor(review, result.data, "TI106")] == [("", "grease ordered")]
    assert not len(noting(review, *aim, note=""))


def test_the_heatmap_has_a_column_a_week_in_limits():
    result = months()
    heat, lines = health_figure(result, ["TI106", "PI103", "VI107"]).data
    edges, limits = pd.DatetimeIndex(heat.x), result.monitor.limits
    assert (edges[1:-1].day_name() == "Monday").all() and heat.z.shape == (3, len(edges) - 1) == (3, 27)
    assert heat.z[:2, -1] == pytest.approx([6.1 / limits["TI106"], -0.4 / limits["PI103"]], rel=0.07)
    assert np.abs(heat.z[2]).max() < 1 and set(lines.y) == {0, 1, None}


def test_the_chart_gives_means_over_months_and_readings_over_days():
    result = months()

    def lines(rows):
        traces = deviation_figure(result, "TI106", rows).data
        return (next(trace.y for trace in traces if trace.name == name) for name in ("Measured", "Expected"))

    measured, expected = lines(None)
    assert len(measured) < 200 and (measured - expected)[[5, -1]] == pytest.approx([0, 6.3], abs=0.4)
    np.testing.assert_allclose(next(lines((100, 200))), result.data.frame["TI106"].iloc[100:200], atol=1e-3)
