import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.evaluate.test_comparison import scoring
from tests.plants import plant, with_offset
from tsad_app.cli import main
from tsad_core.evaluate import Failure, alarm_metrics, back_test, read_failures, tradeoff
from tsad_core.figures import back_test_figure
from tsad_core.retraining import normal_rows
from tsad_core.review import Review

DAY = 24  # rows


@pytest.fixture(scope="module")
def monitor():
    healthy = plant(3000, start="2024-01-01", step="1h")
    return tsad.fit(healthy, "pca", limits=(1.5 * healthy.std()).to_dict())


@pytest.fixture(scope="module")
def calm(monitor):
    """100 days from 1 January 2025, with no finding."""
    return scoring(monitor.score(plant(100 * DAY, 1, step="1h")))


@pytest.fixture(scope="module")
def wearing(monitor):
    """Heat creeps up from day 40 and stays high. The threshold is too high for any event."""
    frame = plant(100 * DAY, 1, step="1h")
    frame["heat"] += 3 * frame["heat"].std() * np.clip(np.arange(len(frame)) / DAY / 10 - 4, 0, 1)
    return monitor.score(frame).tuned(threshold=1e9)


def with_events(result, *days):
    return scoring(result, *[(round(first * DAY), round(after * DAY), 9) for first, after in days])


def test_warning_runs_to_a_failure_between_two_rows_and_the_rest_led_to_nothing(calm):
    test = back_test(with_events(calm, (5, 6), (30, 33), (98, 99)), [Failure("2025-02-02 09:36", "pump")])
    (failure,) = test.failures.itertuples()
    assert (failure.outcome, failure.first, failure.warning) == ("warned", "Event 2", pd.Timedelta("57.6h"))
    assert test.findings["outcome"].tolist() == ["nothing", "warning", "too recent"]
    assert test.led_to_nothing["finding"].tolist() == ["Event 1"]
    assert "1 of 1, by a median of 2.4 days" in test.summary[0]
    assert test.failures_table()["warning_h"].tolist() == [pytest.approx(57.6)]
    assert test.chance == pytest.approx((15 + 17 + 2) / 100, abs=0.005)


def test_each_outcome(calm):
    dates = ["2024-06-01", "2025-01-21", "2025-02-20", "2025-04-12"]
    test = back_test(with_events(calm, (20.5, 21), (30, 31), (99, 100)), map(Failure, reversed(dates)))
    assert test.failures["outcome"].tolist() == ["not monitored", "late", "missed", "warned"]
    assert test.totals["Failures warned of"] == "1 of 3" and test.failures["warning"].iloc[-1] == pd.Timedelta("2D")
    assert test.findings["outcome"].tolist() == ["at a failure", "nothing", "warning"]


def test_a_longer_horizon_reaches_an_earlier_finding(calm):
    test = back_test(with_events(calm, (30, 31)), [Failure("2025-02-20")], horizon="30D")
    assert test.failures["warning"].tolist() == [pd.Timedelta("20D")]


@pytest.mark.parametrize(
    ("second", "until", "outcome"), [("pump", 32, "missed"), ("pump", 40, "warned"), ("fan", 32, "warned")]
)
def test_a_finding_that_a_repair_ended_does_not_warn_of_that_component_again(calm, second, until, outcome):
    test = back_test(with_events(calm, (28, until)), [Failure("2025-01-31", "Pump"), Failure("2025-02-05", second)])
    assert test.failures["outcome"].tolist() == ["warned", outcome]


def test_a_condition_warns_and_only_of_its_own_component(wearing):
    log = [Failure("2025-04-01", "cooler", ("he*",)), Failure("2025-04-02", "tank", ("level",))]
    cooler, tank = back_test(wearing, log).failures.itertuples()
    assert (cooler.first, cooler.sensors, tank.outcome) == ("Condition 1", ("heat",), "missed")
    assert cooler.warning == pd.Timestamp("2025-04-01") - wearing.conditions["raised"].iloc[0] > pd.Timedelta("30D")
    with pytest.raises(tsad.TsadError, match="No sensor is called 'haet'"):
        back_test(wearing, [Failure("2025-04-01", sensors=("haet",))])


def test_without_times_a_failure_is_a_row_and_keeps_to_its_run():
    frame = plant(800, 1, step=None)
    data = tsad.Dataset(frame, runs=pd.Series(["a"] * 400 + ["b"] * 400))
    result = scoring(tsad.fit(plant(step=None), "pca").score(data), (370, 400, 9))
    test = back_test(result, read_failures(io.BytesIO(b"row\n399\n420"), data))
    assert test.failures_table(text=True)[["Outcome", "Warning"]].to_numpy().tolist() == [
        ["warned", "29 rows"],
        ["missed", ""],
    ]
    assert back_test_figure(test, data).data[-1].x[:2] == (399, 399)


@pytest.mark.parametrize(
    "text",
    [
        "Order;Component;Date;Remarks\n4711;Pump;02.03.2025 06:30;x\n4712;Fan;2025-03-04;y",
        "02.03.2025 06:30,Pump\n04.03.2025,Fan",
    ],
)
def test_a_log_is_read_as_the_datas_dates_are(tmp_path, text):
    plant(600, start="2025-03-01", step="1h").to_csv(tmp_path / "plant.csv", date_format="%d.%m.%Y %H:%M")
    failures = read_failures(io.BytesIO(text.encode()), tsad.read(tmp_path / "plant.csv"))
    assert failures == [Failure("2025-03-02 06:30:00", "Pump"), Failure("2025-03-04 00:00:00", "Fan")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"", "column of dates"), (b"what\npump", "column of dates"), (b"date\n2025-01-05\nsoon", "Row 3.*not a time")],
)
def test_a_bad_log_names_its_cause(calm, text, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        read_failures(io.BytesIO(text), calm.data)


def labelled(result, *rows):
    labels = pd.Series(np.isin(np.arange(len(result.data)), np.r_[rows]).astype(float), result.data.frame.index)
    return replace(result, data=replace(result.data, labels=labels))


def test_a_label_on_one_row_is_warned_of_from_when_its_alarm_came_on(calm):
    assert alarm_metrics(labelled(with_events(calm, (30, 33)), 32 * DAY + 9))["warning"].text == "2.4 days"


def test_a_fault_that_became_a_condition_is_caught_but_a_later_one_is_not(wearing):
    result = labelled(wearing, slice(40 * DAY, 80 * DAY), slice(90 * DAY, 91 * DAY))
    metrics = alarm_metrics(result)
    assert not result.alarm.any() and metrics["caught"].text == "1 of 2"
    assert metrics["recall"].value > 0.6 and metrics["far"].value == 0
    assert tradeoff(result)["caught"].iloc[-1] == 0.5


def test_time_under_a_condition_is_not_learnt(wearing):
    learnt = normal_rows(wearing, Review(), quiet=True)
    assert learnt[DAY : 35 * DAY].all() and not learnt[wearing.conditions["first_row"].iloc[0] :].any()
    assert not normal_rows(wearing, Review().judging(wearing.data, 70 * DAY, 71 * DAY, "false alarm")).any()


def test_the_command_needs_no_baseline_for_a_back_test(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tsad.fit(plant(start="2024-01-01", step="1h"), "rrcf").tuned(threshold=120).save("m.tsad")
    with_offset(plant(60 * DAY, 1, step="1h"), "heat", slice(30 * DAY, 31 * DAY), 30).to_csv("new.csv")
    (tmp_path / "log.csv").write_text("date,component\n2025-02-02 09:36,=cooler\n")
    options = "--failures log.csv --horizon 3D --warnings warnings.csv --findings findings.csv"
    assert main(f"evaluate m.tsad new.csv {options}".split()) == 0
    assert "Failures warned of: 1 of 1" in capsys.readouterr().out
    (written,) = pd.read_csv("warnings.csv").itertuples()
    assert (written.component, written.warning_h) == ("'=cooler", pytest.approx(57.6, abs=1.1))
    assert "warning" in pd.read_csv("findings.csv")["outcome"].tolist()
