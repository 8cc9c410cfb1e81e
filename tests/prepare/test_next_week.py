"""A later file is seldom shaped exactly like the healthy one."""

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset


@pytest.fixture(scope="module")
def monitor():
    return tsad.fit(plant(), model="pca")


def without_flow(frame, how):
    if how == "missing":
        return frame.drop(columns="flow")
    broken = frame.copy()
    broken.iloc[0 if how == "empty" else 400 :, 0] = 131.0 if how == "frozen" else np.nan
    return broken


def test_sensors_are_matched_by_name_whatever_their_order_padding_and_case(monitor):
    new = plant(seed=1)
    untidy = new.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()} ").assign(extra=1e9)
    result = monitor.score(untidy)
    pd.testing.assert_series_equal(result.score, monitor.score(new).score)
    assert list(result.contributions) == list(new)
    assert result.notices.empty


def test_a_renamed_sensor_can_be_mapped_and_the_mapping_is_saved(monitor, tmp_path):
    monitor.renaming({"FI101.PV": "flow"}).save(tmp_path / "model.tsad")
    mapped, new = tsad.load(tmp_path / "model.tsad"), plant(seed=1)
    for frame in (new.rename(columns={"flow": "FI101.PV"}), new):
        pd.testing.assert_series_equal(mapped.score(frame).score, monitor.score(new).score)


def test_finer_data_is_brought_to_the_model_s_step(monitor):
    new = plant(seed=1)
    result = monitor.score(new.resample("15s").ffill())
    assert result.score.index.equals(new.index)
    np.testing.assert_allclose(result.score, monitor.score(new).score, rtol=1e-4)


def test_coarser_data_is_refused_with_the_step_to_train_at(monitor):
    with pytest.raises(tsad.TsadError, match="train again with a step of 10 min"):
        monitor.score(plant(step="10min"))


@pytest.mark.parametrize("how", ["missing", "empty", "frozen", "dropout"])
def test_a_lost_sensor_gives_one_notice_and_its_neighbours_are_not_blamed(monitor, how):
    result = monitor.score(without_flow(plant(seed=1), how))
    assert result.notices[["sensor", "kind"]].to_numpy().tolist() == [["flow", how]]
    assert result.score.notna().all()
    assert not result.alarm.iloc[420:].any()  # it takes ten equal readings to know that a sensor is frozen
    usual = monitor.score(plant(seed=1)).contributions.iloc[420:].mean()
    assert (result.contributions.iloc[420:].mean() < 1.5 * usual).all()


@pytest.mark.parametrize("how", ["missing", "empty", "frozen", "dropout"])
def test_the_other_sensors_stay_monitored(monitor, how):
    result = monitor.score(without_flow(with_offset(plant(seed=1), "level", slice(900, 960), 10), how))
    assert result.alarm.iloc[905:960].all()
    assert result.events["sensors"].iloc[-1] == ("level",)


def test_a_notice_says_when_the_sensor_froze(monitor):
    new = without_flow(plant(seed=1), "frozen")
    assert monitor.score(new).notices["start"].item() == new.index[400]


def test_another_machine_s_file_is_refused_with_the_missing_names(monitor):
    with pytest.raises(tsad.TsadError, match="lacks 4 of the model's 6 sensors: flow, pressure, power, heat"):
        monitor.score(plant()[["level", "noise"]])


def test_gaps_so_frequent_that_no_window_fits_suggest_a_step_or_window():
    gappy, windowed = plant()[np.arange(1500) % 12 < 5], {"model": "rrcf", "shingle": 8, "trees": 4}
    with pytest.raises(tsad.TsadError, match=r"longer step.*shorter window"):
        tsad.fit(gappy, **windowed)
    with pytest.raises(tsad.TsadError, match=r"longer step.*shorter window"):
        tsad.fit(plant(), **windowed).score(gappy)


def test_the_clocks_going_back_do_not_make_a_counter_race(tmp_path):
    def counting(seed, start):
        return plant(seed=seed, start=start).assign(total=np.cumsum(np.random.default_rng(seed).normal(20, 1, 1500)))

    new = counting(1, "2025-10-25 12:00").tz_localize("UTC").tz_convert("Europe/Berlin").tz_localize(None)
    new.to_csv(tmp_path / "autumn.csv")
    assert tsad.fit(counting(0, "2025-01-01"), model="pca").score(tsad.read(tmp_path / "autumn.csv")).events.empty


def test_an_export_with_fewer_decimals_gives_a_notice_and_no_alarm():
    healthy, new = (frame.assign(gauge=3 + 0.001 * (frame["flow"] - 120)) for frame in (plant(), plant(seed=1)))
    new = new.round(2)
    new.iloc[1000:1050, -1] = 3.5
    result = tsad.fit(healthy, model="pca").score(new)
    assert result.notices[["sensor", "kind"]].to_numpy().tolist() == [["gauge", "rounded"]]
    assert [(event.first_row, event.sensors[0]) for event in result.events.itertuples()] == [(1000, "gauge")]


def test_a_file_without_the_off_rule_s_sensor_says_what_follows():
    result = tsad.fit(plant(), model="pca", off="flow < 50").score(plant(seed=1).drop(columns="flow"))
    assert "a shutdown will show as an event" in result.notices["message"].item()
