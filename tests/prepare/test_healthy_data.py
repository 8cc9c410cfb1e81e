"""Ranges, exclusions, the off rule, resampling, gaps and states."""

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main
from tsad_core.prepare import complete
from tsad_core.prepare.learning import learn_preparation, scale_healthy
from tsad_core.prepare.plan import Plan

OFF = "speed < 200 for 30min"


def fit(healthy, **plan):
    return tsad.fit(healthy, model="pca", **plan)


def stretches(frame, **plan):
    """Lengths of the unbroken stretches that a model would be trained on."""
    data = frame if isinstance(frame, tsad.Dataset) else tsad.Dataset(frame)
    history = learn_preparation(scale_healthy(complete(data, Plan(**plan))), fill=True)[1].history
    return np.diff([*np.flatnonzero(history == 0), len(history)]).tolist()


def with_shutdown(seed=0):
    """Stopped in rows 600 to 699, and still cold for 30 rows after."""
    frame = with_offset(plant(seed=seed), "heat", slice(600, 730), -20)
    frame["speed"] = np.random.default_rng(seed + 9).normal(1500, 10, len(frame))
    frame.iloc[600:700, -1] = 0
    return frame


def test_ranges_and_exclusions_include_both_ends():
    ranges = [("2025-01-01 00:00", "2025-01-01 04:59"), ("2025-01-01 10:00", "2025-01-01 19:59")]
    exclude = [("2025-01-01 12:00", "2025-01-01 12:59")]
    assert stretches(plant(), ranges=ranges, exclude=exclude) == [300, 120, 420]
    assert fit(plant(), ranges=ranges, exclude=exclude).provenance.rows == 840


def test_what_is_left_out_has_no_effect_on_the_model():
    exclude = [("2025-01-01 10:00", "2025-01-01 11:39")]
    spoilt = with_offset(plant(), "heat", slice(600, 700), 40)
    scores = [fit(frame, exclude=exclude).score(plant(seed=1)).score for frame in (plant(), spoilt)]
    pd.testing.assert_series_equal(*scores)


def test_without_time_ranges_are_row_numbers_and_the_wait_is_in_rows():
    frame = with_shutdown().reset_index(drop=True)
    assert stretches(frame, ranges=[(100, 999)], off="speed < 200 for 30") == [500, 270]


def test_ranges_are_in_the_data_s_own_time_zone():
    frame = plant().tz_localize("Asia/Tokyo")
    assert stretches(frame, ranges=[("2025-01-01 00:00", "2025-01-01 01:39")]) == [100]


def test_rows_labelled_faulty_are_left_out_and_unknown_ones_kept():
    frame = plant()
    labels = pd.Series(np.repeat([0, 1, np.nan], 500), frame.index)
    assert stretches(tsad.Dataset(frame, labels)) == [500, 500]


def test_the_off_rule_covers_the_stop_and_the_wait_after_it():
    assert stretches(with_shutdown(), off=OFF) == [600, 770]
    result = fit(with_shutdown(), off=OFF).score(with_shutdown(seed=1))
    assert np.flatnonzero(result.state == "off").tolist() == list(range(600, 730))
    assert result.score.iloc[600:730].isna().all()
    assert result.events.empty


def test_the_off_rule_can_use_a_sensor_that_the_model_ignores():
    monitor = fit(with_shutdown(), off=" SPEED<200 for 30min", actions={"speed": "ignore"})
    assert (monitor.score(with_shutdown(seed=1)).state == "off").sum() == 130
    assert "off rule" in monitor.score(plant(seed=1)).notices["message"].item()


def test_the_machine_stays_off_while_the_rule_s_sensor_skips_a_reading():
    new = with_shutdown(seed=1)
    new.iloc[[620, 650, 651], -1] = np.nan
    assert fit(with_shutdown(), off="speed < 200").score(new).state.iloc[600:700].eq("off").all()


def test_a_week_of_standstill_is_off_and_no_error():
    assert set(fit(with_shutdown(), off=OFF).score(plant(seed=1).assign(speed=0.0)).state) == {"off"}


@pytest.mark.parametrize(("skipped", "expected"), [(1, [1499]), (2, [1498]), (10, [700, 790])])
def test_a_gap_splits_the_series_but_a_skipped_sample_does_not(skipped, expected):
    frame = plant()
    assert stretches(frame.drop(frame.index[700 : 700 + skipped])) == expected


def test_one_blank_row_does_not_split_the_series():
    frame = plant()
    frame.iloc[700] = np.nan
    assert stretches(frame) == [1500]


def test_no_window_crosses_from_one_run_to_the_next():
    frame = plant(step=None)
    assert stretches(tsad.Dataset(frame, runs=pd.Series(np.repeat(["a", "b", "c"], 500)))) == [500, 500, 500]


def test_scores_after_a_gap_owe_nothing_to_the_rows_before_it():
    monitor, new = fit(plant()), with_offset(plant(seed=1), "heat", slice(690, 700), 30)
    whole = monitor.score(new.drop(new.index[700:720])).score
    np.testing.assert_allclose(whole.iloc[700:], monitor.score(new.iloc[720:]).score, rtol=1e-6)


def test_resampling_takes_means_named_by_the_start_of_their_step():
    monitor, new = fit(plant(3000), step="10min"), plant(seed=1)
    assert monitor.provenance.rows == 300
    frame, means = monitor.score(new).data.frame, new.resample("10min").mean()
    assert list(frame.index) == list(means.index)
    np.testing.assert_allclose(frame, means)


def test_a_placeholder_is_not_averaged_into_a_longer_step():
    healthy, new = plant(6000), plant(3000, seed=1)
    healthy.iloc[::97, 3], new.iloc[::97, 3] = -200, -200
    new.iloc[::131, 0] = -999
    monitor = fit(healthy, step="5min")
    assert monitor.score(new).events.empty
    assert len(monitor.score(with_offset(plant(3000, seed=1), "heat", slice(900, 1100), 3)).events) == 1


def test_scored_time_has_five_distinct_states():
    monitor = tsad.fit(with_shutdown(), model="rrcf", shingle=4, trees=8, off=OFF)
    new = with_offset(with_shutdown(seed=1), "power", slice(1000, 1060), 40)
    new.iloc[200:260] = np.nan
    result = monitor.score(new)
    states = result.state.iloc[[0, 100, 230, 260, 650, 730, 1005]]
    assert list(states) == ["warming up", "normal", "no data", "warming up", "off", "warming up", "alarm"]
    assert (result.score.isna() == ~result.state.isin(["normal", "alarm", "standing"])).all()


def test_the_plan_is_saved_with_the_model_and_the_command_line_gives_the_same(tmp_path):
    first, last = "2025-01-01 01:00", "2025-01-01 23:00"
    with_shutdown().to_csv(tmp_path / "healthy.csv")
    flags = ["--range", first, last, "--exclude", first, "2025-01-01 02:00", "--off", OFF, "--step", "2min"]
    command = ["train", str(tmp_path / "healthy.csv"), "--model", "pca", "-o", str(tmp_path / "model.tsad")]
    assert main([*command, *flags, "--action", "noise=ignore"]) == 0
    plan = {"ranges": [(first, last)], "exclude": [(first, "2025-01-01 02:00")], "off": OFF, "step": "2min"}
    direct = fit(with_shutdown(), **plan, actions={"noise": "ignore"})
    loaded, new = tsad.load(tmp_path / "model.tsad"), with_shutdown(seed=1)
    assert loaded.preparation.plan == direct.preparation.plan
    pd.testing.assert_frame_equal(loaded.score(new).to_frame(), direct.score(new).to_frame(), rtol=1e-4)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"ranges": [("2025-01-02", "2025-01-01")]}, "ends before it starts"),
        ({"ranges": [("soon", "later")]}, "not a time"),
        ({"ranges": ("2025-01-01", "2025-01-02")}, "list of pairs"),
        ({"ranges": [("2030-01-01", "2030-01-02")]}, "1,500 outside the healthy periods"),
        ({"off": "flow is low"}, "Write the off rule like"),
        ({"off": "speed < 200"}, "no sensor 'speed'"),
        ({"off": "flow < 1e9"}, "1,500 machine off"),
        ({"off": "flow < 1 for a while"}, "length of time"),
        ({"step": "1s"}, "finer than the data"),
        ({"groups": "flow,heat"}, "list of lists, not 'flow,heat'"),
        ({"actions": ["flow"]}, "actions as a dict"),
    ],
)
def test_a_wrong_plan_names_its_cause(plan, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        fit(plant(), **plan)
