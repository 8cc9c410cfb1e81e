from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main
from tsad_core.evaluate.comparison import compare, fit_baseline
from tsad_core.evaluate.metrics import alarm_metrics
from tsad_core.figures.comparison import curves_figure, scores_figure
from tsad_core.models.contract import Scores
from tsad_core.review import Review

FAULTS = (slice(300, 360), slice(900, 960))


@pytest.fixture(scope="module")
def monitor():
    return tsad.fit(plant(start="2024-12-01"), model="pca")


@pytest.fixture(scope="module")
def data():
    frame = with_offset(with_offset(plant(seed=1), "heat", FAULTS[0], 8), "power", FAULTS[1], 5)
    return tsad.Dataset(frame, pd.Series(np.isin(np.arange(1500), np.r_[FAULTS]).astype(float), frame.index))


def scoring(result, *bursts):
    """The result with a made-up score: (start, stop, times the threshold) bursts, no delays or conditions."""
    score = np.full(len(result.data), 0.01)
    for start, stop, height in bursts:
        score[start:stop] = height
    return replace(result, scores=Scores(score), course=None).tuned(
        threshold=1, deadband=0, on_delay=1, off_delay=1, merge=0
    )


def test_overlapping_events_are_one_finding(monitor, data):
    result = monitor.score(data)
    one, other = scoring(result, (300, 330, 9), (600, 610, 9)), scoring(result, (320, 350, 9), (900, 910, 9))
    comparison = compare({"one": one, "other": other})
    assert comparison.findings.tolist() == [[300, 350], [600, 610], [900, 910]]
    assert comparison.agreement.to_dict("list") == {"one": [True, True, False], "other": [True, False, True]}
    assert comparison.table(text=True).loc["Faults caught"].tolist() == ["1 of 2", "2 of 2"]
    leaders = dict(zip(comparison.table().index, comparison.leaders().tolist(), strict=True))
    assert leaders["caught"] == leaders["false_events"] == [False, True]
    assert leaders["events"] == [False, False]


def test_without_labels_every_model_gets_the_first_ones_number_of_events(monitor, data):
    result = monitor.score(data.frame)
    quiet = scoring(result, (100, 110, 5), (200, 210, 4))
    noisy = scoring(result, *[(start, start + 10, 2 + start / 100) for start in range(100, 1100, 100)])
    comparison = compare({"quiet": quiet, "noisy": noisy})
    assert comparison.table().loc["events"].tolist() == [2, 2]
    assert comparison.results["noisy"].events["first_row"].tolist() == [900, 1000]
    assert list(comparison.table().index) == ["events", "in_alarm", "conditions"] and not comparison.curves


@pytest.mark.parametrize("bursts", [[], [(100, 130, 0.9), (110, 120, 5)]])
def test_without_labels_the_first_model_shows_what_scoring_gives(monitor, data, bursts):
    result = scoring(monitor.score(data.frame), (700, 710, 0.5), *bursts)
    assert compare({"first": result}).first.alarm.equals(result.alarm)


def test_a_fault_that_breaks_up_near_its_top_is_still_one_event_of_the_budget(monitor, data):
    noise = [(start, start + 5, 2) for start in range(600, 1400, 50)]
    ragged = scoring(
        monitor.score(data.frame), (100, 200, 20), *[(row, row + 5, 30) for row in (110, 140, 170)], *noise
    )
    assert compare({"ragged": ragged}, budget=1).findings.tolist() == [[100, 200]]


def test_labels_play_no_part_in_an_equal_budget(monitor, data):
    with_labels, without = (compare({"pca": monitor.score(new)}, budget=1).first for new in (data, data.frame))
    assert with_labels.monitor.policy == without.monitor.policy


def test_a_permanent_alarm_does_not_lead_where_only_faults_are_labelled(monitor, data):
    result = monitor.score(replace(data, labels=data.labels.where(data.labels == 1)))
    comparison = compare({"sound": result, "permanent": scoring(result, (0, 1500, 9))})
    assert not comparison.leaders().any()
    assert any(note.startswith("Undefined") and "AP" in note for note in comparison.notes)


def test_hindsight_is_named(monitor, data):
    result = monitor.score(data)
    assert not compare({"pca": result}).notes
    assert "Best F1 (hindsight)" in compare({"pca": result}).table(text=True).index
    assert "hindsight" in compare({"pca": result.tuned(threshold=9)}).notes[0]
    reviewed = Review().judging(result.data, 50, 60, "fault").labels(result.data)
    assert "Verdicts count as labels" in compare({"pca": result}, reviewed).notes[0]
    assert compare({"pca": result}, reviewed).metrics["pca"]["caught"].text == "2 of 3"


def test_scoring_the_training_period_is_pointed_out(monitor):
    assert any("flatters" in note for note in compare({"pca": monitor.score(plant(start="2024-12-01"))}).notes)


def test_the_baseline_learns_from_the_same_rows_or_not_at_all():
    plan = {"ranges": [("2025-01-01 01:00", "2025-01-01 20:00")], "step": "2min", "actions": {"noise": "ignore"}}
    monitor = tsad.fit(plant(), model="pca", variance=0.5, **plan).muting(["level"])
    baseline = fit_baseline(monitor, plant())
    assert (baseline.sensors, baseline.step, baseline.muted) == (monitor.sensors, monitor.step, ("level",))
    assert baseline.provenance.rows == monitor.provenance.rows and baseline.settings["variance"] != 0.5
    with pytest.raises(tsad.TsadError, match="trained on other data"):
        fit_baseline(monitor, plant(1400))


def test_what_cannot_be_compared_is_refused(monitor, data):
    result, coarse = monitor.score(data), tsad.fit(plant(), model="pca", step="5min").score(data)
    with pytest.raises(tsad.TsadError, match="1 min and 5 min"):
        compare({"fine": result, "coarse": coarse})
    with pytest.raises(tsad.TsadError, match="whole number"):
        compare({"pca": result}, budget=0)


def test_the_figures_show_every_model_by_its_literal_name(monitor, data):
    comparison = compare({"<b>x</b>": monitor.score(data), "y": monitor.score(data)})
    assert "&lt;b&gt;x" in scores_figure(comparison).layout.annotations[0].text
    assert [trace.name for trace in curves_figure(comparison).data if trace.name][1:] == ["y", "Chance"]


def test_the_command_gives_the_librarys_figures_beside_the_baseline(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plant(start="2024-12-01").to_csv("healthy.csv")
    data.frame.assign(label=data.labels).to_csv("new.csv")
    monitor = tsad.fit(tsad.read("healthy.csv"), model="rapp", epochs=1)
    monitor.save("rapp.tsad")
    assert main(["evaluate", "rapp.tsad", "new.csv"]) == 1
    assert "--healthy" in capsys.readouterr().err
    assert main(["evaluate", "rapp.tsad", "new.csv", "--healthy", "healthy.csv", "-o", "metrics.csv"]) == 0
    assert "pca baseline" in capsys.readouterr().out
    written = pd.read_csv("metrics.csv", index_col="metric")
    assert written.loc["f1", "rapp.tsad"] == pytest.approx(alarm_metrics(monitor.score(data))["f1"].value)
    assert written.loc["caught", "pca baseline"] == 1
