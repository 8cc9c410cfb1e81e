import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import QUICK, plant, with_offset
from tsad_app.cli import main
from tsad_core import exports
from tsad_core.figures.explanation import heatmap_figure, observed_figure
from tsad_core.report import missed_faults, report_html
from tsad_core.review import Review, noting

TAG = "</script><i>level</i>"


class Page(HTMLParser):
    """A report's visible text, its tags and its figures."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", []
        self.figures = json.loads(re.search(r"const figures = (.*);", html)[1])
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags and self.tags[-1] not in ("script", "style"):
            self.text += data


def faulty(rows=900, step="1min", length=40):
    new = plant(rows, 1, step=step)
    for start in (rows // 9, 4 * rows // 9):
        new = with_offset(new, "level", slice(start, start + length), 9)
    return new


@pytest.mark.parametrize("step", ["1min", None])
def test_the_command_reports_events_verdicts_and_what_was_not_monitored(tmp_path, monkeypatch, step):
    monkeypatch.chdir(tmp_path)
    new = faulty(step=step).drop(columns="noise")
    new.iloc[700:730] = np.nan
    new.assign(spare=1.5).to_csv("new.csv", index=bool(step))
    tsad.fit(plant(step=step), "pca").tuned(threshold=8).save("m.tsad")
    data = tsad.Dataset(new)
    review = Review().judging(data, 100, 140, "false alarm").judging(data, 400, 440, "fault", "leak")
    review.judging(data, 600, 620, "fault", "heard a knock", missed=True).save("verdicts.csv")
    assert main(["report", "m.tsad", "new.csv", "-o", "r.html", "--verdicts", "verdicts.csv"]) == 0
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert page.tags.count("article") == 2 == len(page.figures) - 1
    in_order = ["1 fault, 1 false alarm", "1 known fault raised no alarm", "level read high", "Missed event"]
    in_order += ["heard a knock", "No usable readings", "noise is not in the data", "new.csv", "threshold=8"]
    assert re.search(".*".join(in_order), page.text, re.DOTALL)


def test_users_text_stays_text():
    healthy, new = (frame.rename(columns={"level": TAG}) for frame in (plant(), faulty()))
    result = tsad.fit(healthy, "pca").score(new)
    page = Page(report_html(result, Review().judging(result.data, 100, 140, "fault", TAG), title=TAG))
    assert "i" not in page.tags and page.tags.count("script") == 2
    assert f"{TAG} read high" in page.text and "<i>" not in json.dumps(page.figures)


def test_a_report_does_not_grow_with_the_rows():
    others = dict.fromkeys(plant().columns.drop("level"), 100)  # so that both have the same findings
    monitor = tsad.fit(plant(), "pca", limits=others | {"level": 5}).tuned(threshold=8)
    small, large = (len(report_html(monitor.score(faulty(rows, length=rows // 9)))) for rows in (9000, 90_000))
    assert large < small + 100_000


def test_a_quiet_file_has_a_report_too():
    page = Page(report_html(tsad.fit(plant(), "pca").tuned(threshold=50).score(plant(300, 1))))
    assert "No event was raised." in page.text and "Every row was scored." in page.text


def test_the_heatmap_keeps_a_one_row_spike_and_leaves_a_gap_blank():
    new = with_offset(plant(5000, 1), "level", slice(2500, 2501), -30)
    result = tsad.fit(plant(), "pca").score(new.drop(new.index[1000:1500]))
    explanation = result.explain((new.index[2500], new.index[2501]))
    (heat,) = heatmap_figure(explanation, (0, 4500)).data
    assert np.nanmin(heat.z) < -1 and len(heat.x) == heat.z.shape[1] + 1 < 400
    assert heat.x[np.isnan(heat.z).all(axis=0).argmax()] == new.index[1000].isoformat()


def test_filled_readings_are_marked_and_measured_ones_are_untouched():
    new = plant(200, 1)
    new.iloc[100:110, 1] = np.nan
    result = tsad.fit(plant(400), "tkae", **QUICK["tkae"]).score(new)
    table = exports.filled_table(result).set_index("time")
    assert list(table.index[table.pop("filled") == "pressure"]) == list(new.index[100:110])
    pd.testing.assert_frame_equal(table, new.fillna(result.expected), check_freq=False, check_column_type=False)
    (marks,) = observed_figure(result, ["pressure"], (50, 150)).select_traces({"name": "Filled, not measured"})
    np.testing.assert_allclose(marks.y, table["pressure"].iloc[100:110], rtol=1e-6)
    with pytest.raises(tsad.TsadError, match="does not fill"):
        exports.filled_table(tsad.fit(plant(), "pca").score(new))


def test_each_labelled_fault_that_raised_no_alarm_gets_a_card():
    labels = np.zeros(900)
    labels[[*range(100, 140), *range(600, 620), *range(700, 720), *range(800, 820)]] = 1
    result = tsad.fit(plant(), "pca").tuned(threshold=8).score(faulty().assign(label=labels))
    review = Review().judging(result.data, 695, 725, "fault", "knock").judging(result.data, 800, 820, "planned")
    assert missed_faults(result, review) == [(600, 620), (695, 725)]
    page = Page(report_html(result, review, events=[]))
    assert page.tags.count("article") == 2
    assert re.search("2 known faults raised no alarm.*Labelled faulty.*knock", page.text, re.DOTALL)


@pytest.mark.parametrize("whole_file", [False, True], ids=["format 2", "format 1"])
def test_trained_on_gives_the_chosen_periods(whole_file):
    ranges = [("2025-01-01 02:00", "2025-01-01 08:00"), ("2025-01-01 12:00", "2025-01-01 20:00")]
    monitor = tsad.fit(plant(), "pca", ranges=ranges)
    assert (monitor.provenance.start, monitor.provenance.end) == ("2025-01-01 02:00:00", "2025-01-01 20:00:00")
    if whole_file:
        dates = {"start": "2025-01-01 00:00:00", "end": "2025-01-02 00:59:00"}
        monitor = replace(monitor, provenance=replace(monitor.provenance, **dates))
    periods = "from 2025-01-01 02:00:00 to 2025-01-01 08:00:00, from 2025-01-01 12:00:00 to 2025-01-01 20:00:00."
    assert f"842 healthy rows {periods}" in Page(report_html(monitor.score(plant(100, 1)))).text


def test_an_event_that_is_only_partly_a_false_alarm_gets_its_card_and_is_no_precedent():
    result = tsad.fit(plant(), "pca").tuned(threshold=8).score(faulty())
    review = Review().judging(result.data, 100, 112, "false alarm", "a test")
    page = Page(report_html(result, review))
    assert page.tags.count("article") == 2 and "which was a false alarm" not in page.text
    assert re.search("Verdicts: 1 partly judged; 1 not yet.*Event 1.*Partly judged.*a test", page.text, re.DOTALL)


def test_a_report_on_a_time_in_mid_fault_leads_with_the_condition():
    new = plant(3000, 1).assign(pressure=lambda frame: frame["pressure"] + 0.3)
    result = tsad.fit(plant(4000).rename(columns={"pressure": TAG}), "pca").score(new.rename(columns={"pressure": TAG}))
    quiet = result.tuned(threshold=1e6)
    review = noting(Review(), quiet.data, TAG, (0, 3000), "fault", "seal ordered")
    page = Page(report_html(quiet, review))
    in_order = ["1 condition stands at the end of the data", "has read 0.3", "No event was raised on top."]
    assert re.search(".*".join([*in_order, "Condition 1", "Standing, confirmed", "seal ordered"]), page.text, re.DOTALL)
    assert len(page.figures) == 3 and "i" not in page.tags and "<i>" not in json.dumps(page.figures)
    assert "Condition standing" in [trace.get("name") for trace in page.figures[0]["data"]]


def test_a_report_says_why_it_knows_nothing_of_conditions():
    monitor = tsad.fit(plant(4000), "pca")
    assert "too short to show slow faults" in report_html(monitor.score(plant(40, 1)))
    assert "Retraining adds conditions." in report_html(
        replace(monitor, behaviour=None, adapts=False).score(plant(300, 1))
    )
