import gzip
import io
import json
import lzma
import zipfile
from datetime import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from tsad_core.errors import TsadError
from tsad_core.ingest import LIMITS, OPTIONS, Question, read
from tsad_core.ingest.formats import opening

TIMES = pd.date_range("2025-03-11", periods=6, freq="h", name="time", unit="us")
FRAME = pd.DataFrame({"a": 1e9 + np.arange(6) / 1e3, "b": np.arange(6) * 1.25e-12}, TIMES)
CSV = FRAME.to_csv().encode()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


SHEET = [["time", "a", "b"], *FRAME.itertuples()]
RECORDS = [{"time": str(time), "a": a, "b": b} for time, a, b in SHEET[1:]]
FORMS = {
    "gzip": gzip.compress(CSV),
    "xz": lzma.compress(CSV),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON": json.dumps({"unit": "p1", "rows": RECORDS}, indent=1),
    "JSON columns": json.dumps({name: [record[name] for record in RECORDS] for name in RECORDS[0]}),
    "transposed": FRAME.T.to_csv(),
    "zip": zipped(README="About this data", data=CSV),
    "zip of parts": zipped(late=FRAME[2:].to_csv(), early=FRAME[:4].to_csv()),
    "zip of sensors": zipped(a=FRAME[["a"]].to_csv(), b=FRAME[["b"]].to_csv()),
    "parquet": FRAME.to_parquet(),
    "zipped parquet": zipped(data=FRAME.to_parquet()),
    "workbook": workbook(About=[["Pump 1"]], Data=[["Export"], [], *SHEET]),
    "workbook with date and time": workbook(
        Data=[["Date", "Time", "a", "b"], *([when.date(), time(when.hour), a, b] for when, a, b in SHEET[1:])]
    ),
    "record array": npy(FRAME.to_records()),
}


@pytest.mark.parametrize("form", FORMS)
def test_formats_are_told_by_content_and_keep_precision(saved, form):
    pd.testing.assert_frame_equal(read(saved(FORMS[form])).frame, FRAME, check_freq=False, rtol=1e-15, atol=0)


def test_plain_arrays(saved):
    np.testing.assert_array_equal(read(saved(npy(FRAME.to_numpy()[:, ::-1]))).frame, FRAME.to_numpy()[:, ::-1])
    assert read(saved(npy(np.array([3, 1, 2], ">i2")))).frame["column 1"].tolist() == [3, 1, 2]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "+05:30"])
def test_parquet_types(saved, zone):
    frame = FRAME.tz_localize(zone).assign(on=True, mode=pd.Categorical(["Running"] * 6), lists=[[1]] * 6)
    data = read(saved(frame.to_parquet()))
    assert list(data.frame.index) == list(frame.index)
    assert data.frame[["on", "mode"]].eq(1).all(axis=None)


def test_wide_decimals(saved):
    column = pa.array(["1.25", None, "-3.10"]).cast(pa.decimal256(50, 2))
    parquet.write_table(pa.table({"a": column, "b": [1, 5, 2]}), content := io.BytesIO())
    np.testing.assert_array_equal(read(saved(content.getvalue())).frame["a"], [1.25, np.nan, -3.1])


def test_json_lines_may_nest_vary_and_be_torn(saved):
    lines = [
        '{"ts": 1741651200, "oil": {"heat": 1.5}}',
        '{"ts": 17416',
        '{"ts": 1741651260, "oil": {"heat": 2}, "on": true}',
    ]
    data = read(saved("\n".join(lines)))
    assert data.frame.fillna(-1).to_dict("list") == {"oil.heat": [1.5, 2], "on": [-1, 1]}
    assert data.notes == ("Skipped 1 line of damaged JSON.",)


def test_prometheus_series_are_named_by_what_tells_them_apart(saved):
    metrics = [{"__name__": "heat", "job": "j", "side": side} for side in "lr"] + [{"__name__": "flow", "job": "j"}]
    result = [{"metric": metric, "values": [[1741651200, "1.5"], [1741651260, "NaN"]]} for metric in metrics]
    data = read(saved(json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})))
    assert data.sensors == ['heat{side="l"}', 'heat{side="r"}', "flow"]
    np.testing.assert_array_equal(data.frame, [[1.5] * 3, [np.nan] * 3])


def rewritten(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        return zipped(**{name: book.read(name).replace(old, new) for name in book.namelist()})


@pytest.mark.parametrize("error", [b"#SPILL!", b"#CALC!", b"#N/A"])
def test_an_error_in_one_cell_is_one_missing_reading(saved, error):
    content = rewritten(workbook(Data=[["a", "b"], [1.5, 1], [77, 5], [2.5, 3]]), b"><v>77", b' t="e"><v>' + error)
    np.testing.assert_array_equal(read(saved(content)).frame["a"], [1.5, np.nan, 2.5])


@pytest.mark.parametrize("corner", [b"XFD1048576", b"CA1048576"])
def test_a_far_cell_is_refused_before_the_sheet_is_unpacked(saved, corner):
    with pytest.raises(TsadError, match="row 1,048,576"):
        read(saved(rewritten(workbook(Data=SHEET), b'r="C7"', b'r="' + corner + b'"')))


def test_a_small_file_of_too_many_rows_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(opening, "text_tables", None)
    with pytest.raises(TsadError, match="which is the limit"):
        read(saved(gzip.compress(b"1.5,2.5\n" * 10**6) * 1300))


def test_asks_for_the_sheet(saved):
    path = saved(workbook(One=SHEET, Two=SHEET[:4]))
    with pytest.raises(Question) as caught:
        read(path)
    assert len(read(path, **caught.value.answers["Two"])) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(np.array([{"a": 1}])), "never loaded"),
        (npy(np.zeros((2, 2, 2))), "shape"),
        (gzip.compress(CSV)[:-20], "can't be read"),
        (FRAME.to_parquet()[:-20], "Parquet"),
        (zipped(inner=zipped(data=CSV)), "another archive"),
        (b"<!doctype html><p>1,2</p>", "not a table"),
        (bytes(range(256)) * 8, "not a table"),
        (b"Dear all,\nthe pump is fine.\nRegards", "no rows|no sensors"),
        (b'[{"a": 1}, {"a": ', "JSON is damaged"),
        (b'{"status": "error", "error": "no such metric"}', "no readings"),
    ],
    ids=range(10),
)
def test_what_is_no_table(saved, content, cause):
    with pytest.raises(TsadError, match=cause):
        read(saved(content))


def test_missing_file(tmp_path):
    with pytest.raises(TsadError, match="Check the path"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "form"),
    [
        ("bytes", "gzip"),
        ("unpacked bytes", "gzip"),
        ("unpacked bytes", "zip"),
        ("bytes of JSON", "JSON"),
        ("rows", "gzip"),
        ("rows", "parquet"),
        ("columns", "gzip"),
        ("cells", "record array"),
        ("cells in a sheet", "workbook"),
        ("characters in a line", "gzip"),
        ("files in an archive", "zip"),
    ],
)
def test_limits(saved, monkeypatch, limit, form):
    monkeypatch.setitem(LIMITS, limit, 1)
    with pytest.raises(TsadError, match=f"more than 1 {limit},"):
        read(saved(FORMS[form]))


@pytest.mark.parametrize(
    "options",
    [
        {"colour": "red"},
        {"separator": "::"},
        {"header_row": "first"},
        {"header_row": 99},
        {"day_first": "perhaps"},
        {"date_format": "soon"},
        {"time_zone": "Mars/Olympus"},
        {"encoding": "rot13"},
        {"time": "when"},
        {"drop": ["c"]},
        {"machine": "p1"},
        {"tag": "a", "value": "a"},
    ],
)
def test_wrong_options(saved, options):
    with pytest.raises(TsadError):
        read(saved(CSV), **options)


def test_every_option_and_limit_is_documented(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "input-formats.md").read_text(encoding="utf-8")
    assert [name for name, option in OPTIONS.items() if f"`{name}` | {option.help}" not in page] == []
    assert [name for name, most in LIMITS.items() if f"| {name} | {most:,} |" not in page] == []


def test_one_file_settles_the_dates_of_another(saved):
    data = read([saved("time,X\n01/04/2025 00:00,2\n"), saved("time, x \n31/03/2025 00:00,1\n")])
    assert data.frame["X"].to_dict() == {pd.Timestamp("2025-03-31"): 1, pd.Timestamp("2025-04-01"): 2}
    assert data.options["day_first"] is True


def test_joined_files_keep_their_states_and_what_is_beyond_the_range(saved):
    data = read([saved("time,a,mode\n2025-03-11,1.5,Auto\n"), saved("time,A,mode\n2025-03-12,>9,Hand\n")])
    assert (list(data.states["mode"]), data.out_of_range.to_dict("list")) == (["Auto", "Hand"], {"a": [0, 1]})


def test_files_of_different_machines_are_not_joined(saved):
    with pytest.raises(TsadError, match="different machines"):
        read([saved(CSV), saved((FRAME + 1).to_csv())])


def test_files_without_times_are_runs(saved):
    assert read([saved("a\n1.5\n2.5"), saved("a\n3.5")]).runs.tolist() == ["file 1", "file 1", "file 2"]


@pytest.mark.parametrize(
    "labels",
    [
        "start,end,cause\n2025-03-11 01:00,2025-03-11 02:30,leak\n2024-01-01 00:00,2024-01-02 00:00,old",
        "2025-03-11 00:30,2025-03-11 02:00",
        "time\n2025-03-11 01:00\n2025-03-11 02:00",
        "time\n2025-03-11 01:20\n2025-03-11 02:59\n2024-01-01 00:00",
        pd.Series([0, 1, 1, 0, 0, 0], TIMES, name="verdict").to_csv(),
        "0\n0\n0\n1\n1\n0",
        "label\n0\n0\n0\n1\n1\n0",
        "Normal\nNormal\nNormal\nAttack\nAttack\nNormal",
    ],
)
def test_labels_file(saved, labels):
    newest_first = saved(FRAME[::-1].to_csv())
    assert read(newest_first, labels_file=saved(labels)).labels.tolist() == [0, 1, 1, 0, 0, 0]


def test_labels_by_row_number(saved):
    assert read(saved("a\n1.5\n2.5\n3.5"), labels_file=saved("start,end\n1,2")).labels.tolist() == [0, 1, 1]


def test_labels_of_the_wrong_length(saved):
    with pytest.raises(TsadError, match="2 labels, but the data has 6 rows"):
        read(saved(CSV), labels_file=saved("0\n1"))
