import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core import exports
from tsad_core.exports import spreadsheet

FORMULA = '=HYPERLINK("x")'


def scored(zone=None, step="1min"):
    healthy, new = plant(step=step), with_offset(plant(400, 1, "2025-10-25 23:00", step), "level", slice(100, 400), 9)
    new.iloc[20] = np.nan
    new = new.tz_localize("UTC").tz_convert(zone) if zone else new
    return tsad.fit(healthy.rename(columns={"level": FORMULA}), "pca").score(new.rename(columns={"level": FORMULA}))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "+05:30", "-03:30"])
def test_scores_come_back_from_csv_unchanged(zone):
    result = scored(zone)
    text = exports.table_bytes(exports.row_table(result.to_frame()))
    table = pd.read_csv(io.BytesIO(text))
    assert list(table["time"]) == list(map(str, result.score.index))
    assert b"NaN" not in text
    np.testing.assert_allclose(table["score"], result.score, rtol=1e-14)
    assert list(table["alarm"]) == list(result.alarm)


@pytest.mark.parametrize("step", ["1min", None])
def test_a_formula_stays_text(tmp_path, step):
    events = exports.events_table(scored(step=step).events)
    exports.write_table(tmp_path / "events.csv", events)
    exports.write_table(tmp_path / "events.xlsx", events)
    assert pd.read_csv(tmp_path / "events.csv")["sensors"].iloc[-1].startswith(f"'{FORMULA}")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "events.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith(FORMULA)} == {"s"}
    assert exports.table_bytes(pd.DataFrame({"@a": [-1.5]})) == b"'@a\n-1.5\n"


def test_excel_goes_on_to_further_sheets_in_wall_clock_time(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "SHEET_ROWS", 150)
    result = scored("Europe/Berlin")
    table = exports.row_table(result.to_frame())
    exports.write_table(tmp_path / "scores.xlsx", [table[:100], table[100:]])
    sheets = pd.read_excel(tmp_path / "scores.xlsx", sheet_name=None).values()
    assert [len(sheet) for sheet in sheets] == [150, 150, 100]
    back = pd.concat(sheets)
    assert list(back["time (Europe/Berlin)"].dt.round("s")) == list(result.score.index.tz_localize(None))
    np.testing.assert_allclose(back["score"], result.score)


@pytest.mark.parametrize("engine", ["openpyxl", "calamine"])
def test_two_readers_agree_on_every_kind_of_cell(engine):
    table = pd.DataFrame(
        {
            "a<b": [" <&> {} é\n", None, "bell\a"],
            "number": [1e-30, np.nan, np.inf],
            "flag": [True, False, True],
            "time": pd.to_datetime(["2025-03-01 12:00", None, "2025-03-02 00:00"]),
        }
    )
    content = exports.table_bytes(table, excel=True)
    back = pd.read_excel(io.BytesIO(content)) if engine == "openpyxl" else pl.read_excel(content).to_pandas()
    expected = table.assign(**{"a<b": [" <&> {} é\n", None, "bell\ufffd"], "number": [1e-30, np.nan, np.nan]})
    pd.testing.assert_frame_equal(back.astype({"time": "M8[us]"}), expected, check_dtype=False, atol=0)


@pytest.mark.parametrize("excel", [False, True])
def test_no_events_still_give_a_header(excel):
    table = exports.events_table(scored("Europe/Berlin").tuned(threshold=1e9).events)
    back = (pd.read_excel if excel else pd.read_csv)(io.BytesIO(exports.table_bytes(table, excel=excel)))
    assert back.empty and "peak" in back


def test_a_failure_midway_leaves_the_old_file(tmp_path):
    def parts():
        yield pd.DataFrame({"a": [1]})
        raise tsad.TsadError("stop")

    (tmp_path / "old.csv").write_text("old")
    with pytest.raises(tsad.TsadError):
        exports.write_table(tmp_path / "old.csv", parts())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_table_too_wide_for_excel_is_refused():
    with pytest.raises(tsad.TsadError, match="16,384 columns"):
        spreadsheet.write_workbook(io.BytesIO(), iter([pd.DataFrame(np.zeros((1, 16_385)))]))
