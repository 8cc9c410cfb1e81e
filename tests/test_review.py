import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.review import Review, Verdict, read_verdicts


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


def test_judging_much_the_same_rows_replaces_and_a_part_overrules(result):
    review = Review().judging(result.data, 100, 160, "unsure").judging(result.data, 103, 165, "fault")
    assert len(review) == 1
    review = review.judging(result.data, 110, 120, "false alarm")
    assert np.flatnonzero(review.rows(result.data, "fault")).tolist() == [*range(103, 110), *range(120, 165)]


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
        (b"\xff\xfe\x00", "UTF-8"),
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
