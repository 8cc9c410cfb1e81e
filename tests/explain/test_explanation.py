import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.explain.drift import drift
from tsad_core.explain.facts import sensor_departure
from tsad_core.explain.onset import departure, sudden_moves
from tsad_core.explain.sentence import amounts, compared
from tsad_core.explain.similar import shape_similarity
from tsad_core.prepare.kinds.tags import Tags
from tsad_core.review import Review

SAMPLE = Path(__file__).parents[2] / "sample_data"
FAULTS = pd.read_csv(SAMPLE / "faults.csv", parse_dates=["start", "end"])


@cache
def scored(model):
    monitor = tsad.fit(tsad.read(SAMPLE / "plant_healthy.csv"), model, off="SI100 < 200 for 1h")
    return monitor.score(tsad.read(SAMPLE / "plant_faults.csv"))


def explained(result, number, review=None):
    return result.explain((FAULTS["start"][number], FAULTS["end"][number] - pd.Timedelta("5min")), review)


@pytest.mark.parametrize("number", FAULTS.index)
def test_each_fault_is_put_down_to_its_sensor_and_direction(number):
    fault, explanation = FAULTS.loc[number], explained(scored("gdn"), number)
    sensors, leader = fault["sensors"].split("|"), explanation.facts.iloc[0]
    assert (leader.name, leader["direction"]) == (sensors[0], fault["direction"])
    assert set(explanation.named) <= set(sensors)
    late = pd.Timedelta("8h" if fault["kind"] == "slow drift" else "30min")
    assert fault["start"] <= leader["onset"] <= fault["start"] + late


def test_the_sensor_that_stepped_leads_though_a_neighbour_is_blamed_more():
    result = scored("pca")
    shares = result.contributions.assign(TI203=2 * result.contributions.max(axis=1)).to_numpy()
    explanation = explained(replace(result, scores=replace(result.scores, contributions=shares)), 5)
    assert explanation.facts.index[0] == "TI203" and explanation.named == ["TI204", "VI107", "TI301"]


@pytest.mark.parametrize("model", ["gdn", "auto"])
def test_the_blocked_cooler_reads_as_it_happened(model):
    result = scored(model)
    first = explained(result, 0)
    assert re.fullmatch(
        r"From 03:10 on 25 March, Cooler oil outlet temperature \(TI204\) read high: 7\d(\.\d)? °C.* was expected\. "
        r"Pump vibration \(VI107\) rose 20 min later\. Tank temperature \(TI301\) rose 40 min later\.",
        first.sentence,
    )
    review = Review().judging(result.data, first.start, first.stop, "fault", "blocked cooler")
    second = explained(result, 5, review)
    assert second.sentence.endswith("of 25 March, which was a fault: “blocked cooler”.")
    assert first.start - 30 < second.look_alikes[0].start < first.stop


def test_the_sticking_valve_breaks_its_relation():
    (worst, *_), pca = explained(scored("gdn"), 4).relations, explained(scored("pca"), 4)
    assert {worst.source, worst.target} == {"ZI302", "FI303"} and pca.relations is None


@pytest.mark.parametrize("model", ["pca", "gdn"])
def test_every_quoted_number_is_in_the_data(model):
    result = scored(model)
    for event in result.events.index:
        for sensor in (one for one in result.explain(event).sensors if one.furthest):
            reading = sensor.furthest
            assert reading.measured == result.data.frame[sensor.name].iloc[reading.row]
            sides = {"high": reading.measured > reading.high, "low": reading.measured < reading.low}
            assert sides.get(sensor.direction, any(sides.values()))
            if reading.expected is not None:
                expected = result.expected[sensor.name].iloc[reading.row]
                assert reading.expected == pytest.approx(
                    round(expected) if sensor.unit == "on/off" else expected, abs=1e-3
                )


@pytest.mark.parametrize("lacking", [["expected"], ["expected", "contributions"]])
def test_a_model_that_expects_nothing_is_not_said_to(lacking):
    result = scored("pca")
    sentence = explained(replace(result, scores=replace(result.scores, **dict.fromkeys(lacking))), 3).sentence
    assert "(TI106) read high" in sentence and "healthy readings were" in sentence and "expected" not in sentence


def test_calm_and_unscored_rows_are_called_that():
    result = scored("pca")
    assert "did not stray far" in result.explain(("2025-03-24 06:00", "2025-03-24 09:00")).sentence
    assert "no score (off)" in result.explain(("2025-04-02 06:00", "2025-04-02 09:00")).sentence
    for wrong in (0, ("2030-01-01", "2030-01-02"), "first"):
        with pytest.raises(tsad.TsadError):
            result.explain(wrong)


def test_an_opposite_or_far_larger_fault_is_no_precedent():
    new = plant(1200, 1, step=None)
    for start, offset in ((100, 12), (400, -12), (700, 14), (1000, 60)):
        new.loc[start : start + 39, "level"] += offset
    result = tsad.fit(plant(step=None), "pca").score(new).tuned(threshold=8)
    assert [[match.event for match in result.explain(event).similar] for event in (1, 2, 3, 4)] == [[], [], [1], []]
    assert result.explain(2).sentence.startswith("From row 400, level read low")


def test_coming_back_does_not_turn_the_direction():
    forecast_error = np.r_[np.zeros(5), 4, 2, np.zeros(20), -6, -4, -3, -2, -2, -2, -2]
    assert departure(forecast_error, 5, recovery=8) == ("high", 5, 5)


def test_the_end_of_a_spike_is_no_step():
    values = np.tile([0.0, 1.0], 40)[:, None]
    values[60:62, 0] = -0.4, 1.2
    assert not sudden_moves(values, 50)[1].any()
    values[60:] += 5
    assert sudden_moves(values, 50) == (60, 1)


def test_a_step_long_after_a_short_lead_in_is_not_told():
    new = with_offset(with_offset(plant(900, seed=1), "heat", slice(60, None), 20), "noise", slice(400, None), 8)
    facts = tsad.fit(plant(), "pca").score(new).explain((new.index[60], new.index[-1])).facts
    assert facts["move"].dropna().to_dict() == {"heat": "rose"}


def test_a_sensor_that_crept_up_and_dropped_back_is_not_said_to_fall():
    new = with_offset(plant(400, seed=1), "heat", slice(200, 240), np.linspace(0, 20, 40))
    heat = tsad.fit(plant(), "pca").score(new).explain((new.index[200], new.index[299])).facts.loc["heat"]
    assert heat["direction"] == "high" and pd.isna(heat["move"])


def test_shape_similarity_matches_its_definition():
    values = np.random.default_rng(0).normal(size=(130, 2)).cumsum(axis=0)
    wanted, *others = (values[at : at + 20] - values[at : at + 20].mean(axis=0) for at in [40, *range(111)])
    slow = [2 * (wanted * other).sum() / ((wanted**2).sum() + (other**2).sum()) for other in others]
    np.testing.assert_allclose(shape_similarity(values, 40, 60), slow, atol=1e-9)


def test_amounts_show_the_difference():
    assert amounts([1000.04, 1000.01], "bar", 0.03) == ["1,000.040 bar", "1,000.010 bar"]
    assert amounts([110.2, -0.2], "", 110) == ["110", "0"]
    assert amounts([3e-8, 1e-8], "A", 2e-8) == ["3e-08 A", "1e-08 A"]


def test_drift_is_a_lasting_shift_and_not_a_fault():
    monitor, new = tsad.fit(plant(), "pca"), plant(1500, 1)
    assert drift(monitor.score(with_offset(new, "level", slice(1400, 1450), 9))).empty
    result = monitor.score(with_offset(new, "level", slice(900, None), 3))
    assert list(drift(result).index) == ["level"] and drift(result)["message"].iloc[0].startswith("level now reads")
    assert drift(result, Review().judging(result.data, 900, 1500, "fault")).empty


def test_a_pump_that_starts_once_has_not_gone_both_ways():
    result = scored("pca")
    at, rows = result.monitor.sensors.index("PI103"), slice(100, 112)
    values, expected = result.rows.values.copy(), result.scores.expected.copy()
    values[:200, at] = expected[:200, at] = 0
    values[[100, 101, 106, 107], at], expected[[102, 103, 108, 109], at] = 9, 5  # the forecast overshoots
    pumped = replace(result, rows=replace(result.rows, values=values), scores=replace(result.scores, expected=expected))
    assert departure((values - expected)[:200, at], 100).direction == "noisy"
    assert sensor_departure(pumped, at, rows.start, rows.stop)[0].direction == "high"


def test_a_blip_is_listed_but_not_said_to_resemble_a_long_fault():
    new = with_offset(with_offset(plant(900, 1), "level", slice(100, 115), 9), "level", slice(400, 700), 9)
    long = tsad.fit(plant(), "pca").score(new).tuned(threshold=8).explain(2)
    assert long.similar and "resembles" not in long.sentence
    assert not any("laid over" in (trace.name or "") for trace in long.figure().data)


def test_a_brief_excursion_does_not_overrule_a_long_departure_the_other_way():
    healthy, new = plant(4000), with_offset(plant(seed=1), "heat", slice(600, 700), -1.5)
    new["heat"] = new["heat"].clip(lower=healthy["heat"].min() + 0.5)
    new.iloc[700:708, 3] = healthy["heat"].max() + np.linspace(0.1, 0.5, 8)
    left, _ = sensor_departure(tsad.fit(healthy).score(new), 3, 600, 708)
    assert (left.direction, left.onset) == ("low", 600)


def with_scores(result, **scores):
    return replace(result, scores=replace(result.scores, **scores))


def alarming(result, start, stop):
    """The result, as if its score had been high over just these rows."""
    rows = np.arange(len(result.data))
    return with_scores(result, score=np.where((start <= rows) & (rows < stop), 1e6, 0.0))


def test_a_start_long_before_the_event_is_found_and_the_difference_is_told():
    new = with_offset(plant(3000, 1, step=None), "level", slice(500, None), 12)
    sentence = alarming(tsad.fit(plant(step=None), "pca").score(new), 2900, 3000).explain(1).sentence
    assert sentence.startswith("From row 500, level read high")
    assert sentence.endswith("The event began at row 2900, when the score passed its threshold.")


def test_a_start_at_the_edge_of_the_data_is_not_given_as_the_true_one():
    new = plant(200, 1, step=None).assign(level=lambda frame: frame["level"] + 20)
    assert tsad.fit(plant(step=None), "pca").score(new).explain(1).sentence.startswith("From row 0 or earlier, level")


def test_an_event_that_began_with_another_sensor_says_so():
    new = plant(400, 1, step=None)
    new.loc[100:119, "pressure"] += 0.5
    new.loc[120:299, "level"] += 60
    sentence = alarming(tsad.fit(plant(step=None), "pca").score(new), 100, 300).explain(1).sentence
    assert sentence.startswith("From row 120, level") and "began at row 100, when pressure stood out most" in sentence


@pytest.mark.parametrize(("expected", "said"), [(-0.9, None), (0.4, None), (0.8, ("0", "1")), (1.6, ("0", "1"))])
def test_a_flag_is_expected_to_be_in_one_of_its_states(expected, said):
    result = scored("gdn")
    at = result.monitor.sensors.index("XS207")
    scaling, row = result.monitor.preparation.scaling, 100 + int(result.data.frame["XS207"].iloc[100:].argmin())
    forecast = result.scores.expected.copy()
    forecast[:, at] = result.rows.values[:, at]
    forecast[row, at] = (expected - scaling.mean[at]) / scaling.scale[at]
    scorer = replace(result.monitor.scorer, spread=np.full(len(scaling.mean), 0.05))
    measured = replace(result.monitor.preparation, tags=Tags({}, {}))  # as a state, it would never be at fault
    monitor = replace(result.monitor, scorer=scorer, preparation=measured)
    sure = replace(with_scores(result, expected=forecast), monitor=monitor)
    _, reading = sensor_departure(sure, at, row, row + 1)
    assert (reading and compared(reading, "")) == said


def test_a_hair_beyond_the_healthy_range_is_no_departure():
    healthy, new = plant(), plant(300, 1)
    new.iloc[100:150, 4] = healthy["level"].max() + 0.0002
    result = with_scores(tsad.fit(healthy, "pca").score(new), expected=None)
    assert sensor_departure(result, 4, 100, 150) == (None, None)


def test_a_model_that_has_followed_a_sensor_far_up_does_not_call_it_low():
    result = tsad.fit(plant(), "pca").score(with_offset(plant(400, 1), "heat", slice(100, 300), 30))
    expected = result.rows.values.copy()
    expected[290:330, 3] += 2
    left, reading = sensor_departure(with_scores(result, expected=expected), 3, 100, 330)
    assert left.direction == "high" and reading.expected is None


def test_drift_tells_what_a_sensor_reads_at_the_end():
    monitor, new = tsad.fit(plant(), "pca"), plant(1500, 1)
    new.iloc[800:, 4] += 5
    new.iloc[-30:, 4] = [*np.linspace(60, 540, 29), 0]  # it runs away, and the machine stops
    assert "level reached 540 in its last readings, after about 55." in drift(monitor.score(new))["message"]["level"]
    new.iloc[-30:, 4] = plant(30)["level"].to_numpy()
    assert drift(monitor.score(new)).empty


def test_a_sentence_starts_from_a_step_and_not_from_a_graze_just_before_it():
    result = tsad.fit(plant(step=None), "pca").score(with_offset(plant(400, 1, step=None), "heat", slice(200, 230), 9))
    expected = result.rows.values.copy()
    expected[195:230, 3] -= np.r_[np.full(5, 2), np.full(30, 9)]
    assert alarming(with_scores(result, expected=expected), 200, 230).explain(1).sentence.startswith("From row 200,")
