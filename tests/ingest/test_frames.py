import numpy as np
import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import as_dataset

TIMES = pd.date_range("2025-03-11", periods=4, freq="h", tz="Europe/Berlin")


def test_floats_are_shared_not_copied():
    frame = pd.DataFrame(np.ones((4, 2)), TIMES, [" a ", 7])
    data = as_dataset(frame)
    assert data.sensors == ["a", "7"]
    assert list(frame) == [" a ", 7]
    assert np.shares_memory(data.frame.to_numpy(), frame.to_numpy())
    assert as_dataset(data) is data


def test_columns_follow_the_rules_for_files():
    frame = pd.DataFrame(
        {
            "when": TIMES,
            "heat [°C]": [1.5, np.inf, 2.5, 3.5],
            "count": pd.array([1, None, 3, 9], "Int64"),
            "open": [True, False, True, True],
            "pump": ["Running", "Stopped", None, "Running"],
            "mixed": [1.5, "Bad", True, 2],
            "site": "North works",
            "label": [0.0, 1.0, 0.0, 0.0],
        }
    )
    before = frame.copy()
    data = as_dataset(frame)
    nan = np.nan
    expected = [[1.5, 1, 1, 1, 1.5], [nan, nan, 0, 0, nan], [2.5, 3, 1, nan, nan], [3.5, 9, 1, 1, 2]]
    np.testing.assert_array_equal(data.frame, expected)
    assert data.frame.index.equals(TIMES)
    assert data.labels.tolist() == [0, 1, 0, 0]
    assert data.units == {"heat [°C]": "°C"}
    pd.testing.assert_frame_equal(frame, before)


def test_times_as_text_become_the_index():
    data = as_dataset(pd.DataFrame({"time": ["2025-03-12", "2025-03-11"], "a": [2, 1]}))
    assert data.frame["a"].to_dict() == {pd.Timestamp("2025-03-11"): 1, pd.Timestamp("2025-03-12"): 2}


def test_rows_are_kept_and_sorted_stably():
    data = as_dataset(pd.DataFrame({"a": [0.0, 1, 2, 3], "anomaly": [0, 0, 1, 0]}, TIMES[[2, 1, 1, 0]]))
    assert data.frame["a"].tolist() == [3, 1, 2, 0]
    assert data.labels.tolist() == [0, 0, 1, 0]


def test_any_other_index_stays():
    frame = pd.DataFrame([[1, 2], [3, 4], [5, 6]], ["z", "y", "y"], ["a", "a"])
    assert list(as_dataset(frame).frame.index) == ["z", "y", "y"]
    assert as_dataset(frame).sensors == ["a", "a (2)"]


@pytest.mark.parametrize("name", ["y", "target", "t", "pump", "index", "column 1"])
def test_one_row_keeps_its_sensors(name):
    assert as_dataset(pd.DataFrame({name: [1.0], "b": [2.0]})).sensors == [name, "b"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.ones((3, 3)), "DataFrame"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame(index=range(3)), "no sensors"),
        (pd.DataFrame({"label": [0, 1]}), "no sensors"),
        (pd.DataFrame({"a": [1, 2]}, pd.DatetimeIndex(["2025-01-01", None])), "no time"),
        (pd.DataFrame({"asset": list("ppqq"), "a": 1.0}, TIMES[[0, 1, 0, 1]]), "asset"),
    ],
)
def test_refusals(data, cause):
    with pytest.raises(TsadError, match=cause):
        as_dataset(data)
