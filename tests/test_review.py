import io
import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.models import Scores
from tsad_core.review import History, Review, Verdict, read_verdicts


@pytest.fixture(scope="module", params=["1min", None])
def result(request):
    new = with_offset(plant(600, 1, step=request.param), "level", slice(100, 160), 9)
    return tsad.fit(plant(step=request.param), "pca").score(new).tuned(threshold=8)


def test_a_verdict_outlives_the_threshold(result):
    event = result.events.iloc[0]
    review = Review().judging(result.data, event.first_row, event.last_row + 1, "fault", "blocked")
    assert review.events(result.tuned(threshold=6)).iloc[0][["verdict", "note"]].tolist() == ["fault", "blocked"]
    assert review.without_alarm(result) == []
    assert len(review.without_alarm(result.tuned(threshold=1e6))) == 1


def test_a_part_overrules_the_whole_whichever_was_judged_first(result):
    data = result.data
    part_first = Review().judging(data, 110, 120, "false alarm").judging(data, 103, 165, "fault")
    whole_first = Review().judging(data, 103, 165, "fault").judging(data, 110, 120, "false alarm")
    for review in (part_first, whole_first):
        assert np.flatnonzero(review.rows(data, "fault")).tolist() == [*range(103, 110), *range(120, 165)]


def test_in_a_list_of_verdicts_the_later_holds(result):
    part, whole = Verdict.on_rows(result.data, 110, 120, "false alarm"), Verdict.on_rows(result.data, 103, 165, "fault")
    assert Review().adding([part, whole]).rows(result.data, "fault").sum() == 62


@pytest.fixture
def two_events(result):
    """Events on rows 100 to 200 and 220 to 240 at a threshold of 10, which run together at 5."""
    score = np.full(600, 0.1)
    score[95:245], score[100:200], score[220:240] = 6, 50, 40
    return replace(result, scores=Scores(score)).tuned(threshold=10, deadband=0, on_delay=1, off_delay=1, merge=0)


def told(review, result):
    return review.events(result)[["verdict", "note"]].to_numpy().tolist()


@pytest.mark.parametrize("period", [(80, 104), (90, 190), (110, 120)])
def test_judging_a_period_that_overlaps_an_event_keeps_both_verdicts(two_events, period):
    review = Review().editing(two_events, [(100, 200)], "fault", "blocked")
    assert review.judgements(two_events, [period])[0].own is None
    review = review.editing(two_events, [period], "planned")
    assert told(review, two_events)[0] == ["fault", "blocked"]
    assert sorted(review.bounds(two_events.data).tolist()) == sorted([[100, 200], list(period)])


def test_events_that_run_together_are_partly_judged_and_get_their_verdicts_back(two_events):
    merged = two_events.tuned(threshold=5)
    review = Review().editing(two_events, [(100, 200)], "false alarm", "a test run")
    assert told(review, merged) == [["partly judged", "a test run"]]
    assert not review.judgements(merged)[0].dismissed and review.judgements(two_events)[0].dismissed
    review = review.editing(merged, [(95, 245)], "fault", "a leak")
    assert told(review, merged) == [["fault", "a leak"]]
    assert told(review, two_events) == [["false alarm", "a test run"], ["fault", "a leak"]]
    assert review.rows(merged.data, "false alarm").sum() == 100


def test_dismissing_a_merged_event_does_not_dismiss_the_fault_in_it(two_events):
    merged = two_events.tuned(threshold=5)
    review = Review().editing(two_events, [(220, 240)], "fault").editing(merged, [(95, 245)], "false alarm")
    assert not review.judgements(merged)[0].dismissed


def test_a_verdict_on_several_events_is_not_changed_through_one(two_events):
    review = Review().judging(two_events.data, 95, 245, "fault", "a leak")
    assert review.editing(two_events, [(100, 200)], "") == review
    assert told(review.editing(two_events, [(100, 200)], "planned"), two_events) == [
        ["planned", ""],
        ["fault", "a leak"],
    ]


def test_an_edit_changes_only_its_field_and_never_the_span(two_events):
    review = Review().judging(two_events.data, 98, 190, "fault", "blocked")
    for edit, expected in [({"verdict": "planned"}, ["planned", "blocked"]), ({"note": "x"}, ["fault", "x"])]:
        edited = review.editing(two_events, [(100, 200)], **edit)
        assert told(edited, two_events)[0] == expected and edited.bounds(two_events.data).tolist() == [[98, 190]]
    cleared = review.editing(two_events, [(100, 200)], "")
    assert told(cleared, two_events)[0] == ["", "blocked"] and cleared.labels(two_events.data) is None
    assert cleared.editing(two_events, [(100, 200)], note="") == Review()


def test_an_import_without_notes_keeps_those_that_are_there(two_events):
    review = Review().judging(two_events.data, 100, 200, "unsure", "blocked?")
    merged = review.merging(two_events.data, [Verdict.on_rows(two_events.data, 100, 200, "fault")])
    assert told(merged, two_events)[0] == ["fault", "blocked?"]


def test_any_change_can_be_undone_without_the_later_ones(two_events):
    history = History(Review())
    for time, edit in enumerate([{"verdict": "fault"}, {"note": "blocked"}, {"verdict": "planned"}, {"note": "x"}]):
        history = history.changing(partial(Review.editing, result=two_events, aims=[(100, 200)], **edit), str(time))
    with pytest.raises(tsad.TsadError, match="later change"):
        history.undoing(1, "4")
    history = History.from_state(json.loads(json.dumps(history.undoing(2, "4").state())))
    assert told(history.review, two_events)[0] == ["fault", "x"] and history.undone == {2}
    assert [change.time for change in history.changes] == list("01234")
    redone = history.undoing(4, "5")
    assert told(redone.review, two_events)[0] == ["planned", "x"] and redone.undone == {4}


def test_an_undone_removal_puts_overlapping_verdicts_back_in_their_order(two_events):
    review = Review().judging(two_events.data, 95, 245, "fault").judging(two_events.data, 100, 200, "planned")
    history = History(review).changing(lambda review: review.editing(two_events, review.verdicts[:1], ""), "0")
    assert len(history.review) == 1 and history.undoing(0, "1").review == review


def test_a_false_alarm_overrules_the_whole_labelled_fault_that_it_mostly_covers(two_events):
    labels = np.isin(np.arange(600), np.r_[98:190, 215:400]).astype(float)
    result = replace(two_events, data=replace(two_events.data, labels=pd.Series(labels, two_events.data.frame.index)))
    left = Review().editing(result, [(100, 200), (220, 240)], "false alarm").labels(result.data)
    assert np.flatnonzero(left == 1).tolist() == [*range(215, 220), *range(240, 400)]


def test_a_verdict_from_a_date_to_that_date_covers_the_day():
    data = tsad.Dataset(plant(100, step="1h"))
    review = read_verdicts(io.BytesIO(b"first,last,verdict\n2025-01-03,2025-01-03,fault"))
    assert review.bounds(data).tolist() == [[48, 72]]


@pytest.fixture
def day_first(tmp_path):
    plant(600, start="2025-03-01", step="1h").to_csv(tmp_path / "plant.csv", date_format="%d.%m.%Y %H:%M")
    return tsad.read(tmp_path / "plant.csv")


def test_verdicts_saved_by_a_german_spreadsheet_are_read_as_the_datas_dates_are(day_first):
    text = "First;Last;Verdict;Note\r\n02.03.2025 06:00;03.03.2025;Fault;Kühler\r\n"
    review = read_verdicts(io.BytesIO(text.encode("cp1252")), day_first)
    assert review.bounds(day_first).tolist() == [[30, 72]] and review.verdicts[0].note == "Kühler"


def test_typed_periods_are_read_as_the_datas_dates_are(day_first):
    monitor = tsad.fit(day_first, model="pca", ranges=[("02.03.2025", "12.03.2025")], screen=False)
    assert (monitor.provenance.start, monitor.provenance.end) == ("2025-03-02 00:00:00", "2025-03-12 23:00:00")
    card = monitor.score(day_first).explain(("04.03.2025", "04.03.2025"))
    assert (card.start, card.stop) == (72, 96)
    with pytest.raises(tsad.TsadError, match="no date"):
        tsad.fit(day_first, model="pca", exclude=[("02.03.2025", "12:00")])


def test_verdicts_overrule_the_files_labels(result):
    data = result.data.take(slice(6))
    assert Review().judging(data, 0, 2, "unsure").labels(data) is None
    review = Review()
    for row, kind in enumerate(["fault", "instrument", "false alarm", "planned", "unsure"]):
        review = review.judging(data, row, row + 1, kind)
    np.testing.assert_array_equal(review.labels(data), [1, 1, 0, np.nan, np.nan, np.nan])
    labelled = replace(data, labels=pd.Series([0, 0, 1, 1, 1, 0.0], data.frame.index))
    np.testing.assert_array_equal(review.labels(labelled), [1, 1, 0, np.nan, 1, 0])


@pytest.mark.parametrize("note", ["=1+1", "'=1", '-3 bar, then\n<b>"x"</b>', "NA", "'tis", ""])
def test_export_and_import_lose_nothing(result, tmp_path, note):
    review = Review().judging(result.data, 5, 9, "fault", note, missed=True)
    review.save(tmp_path / "verdicts.csv")
    assert read_verdicts(tmp_path / "verdicts.csv") == review == Review.from_state(review.state())


def test_a_verdict_keeps_to_its_run_and_its_side_of_a_clock_change():
    times = pd.date_range("2025-10-26 01:00", periods=8, freq="30min", tz="Europe/Berlin")
    frame = pd.DataFrame({"a": np.arange(16.0)}, times.append(times))
    data = tsad.Dataset(frame, runs=pd.Series(["x"] * 8 + ["y"] * 8, frame.index))
    assert Review((Verdict.on_rows(data, 12, 14, "fault"),)).bounds(data).tolist() == [[12, 14]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "columns first"),
        (b"\xff\xfe\x00", "CSV or Excel"),
        (b"a,b\n1,2", "columns first"),
        (b"first,last,verdict\n1,2,bad", "Row 2.*no verdict 'bad'"),
        (b"first,last,verdict\n5,2,fault", "ends before"),
        (b"first,last,verdict\n5,2025-01-01,fault", "two times"),
        (b"first,last,verdict\n03/04/2025,03/04/2025,fault", "two times"),
    ],
)
def test_a_bad_file_names_its_cause(text, cause):
    with pytest.raises(tsad.TsadError, match=cause):
        read_verdicts(io.BytesIO(text))
