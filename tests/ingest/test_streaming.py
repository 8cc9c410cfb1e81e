import numpy as np
import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import LIMITS, LineReader, Question, read, read_chunks
from tsad_core.ingest.formats import opening, text


def export(start="2025-10-25 20:00", rows=120, form="%Y-%m-%d %H:%M:%S", step="10min"):
    times = pd.date_range(start, periods=rows, freq=step, tz="Europe/Berlin").strftime(form)
    frame = pd.DataFrame({"time": times, "x": np.arange(rows) + 0.5, "pump": "Running", "label": 0}).astype(object)
    frame.loc[50, "x"], frame.loc[60:, "pump"], frame.loc[70:80, "label"] = "Bad Input", "Stopped", 1
    return frame


FILES = {
    "clock change": export().to_csv(index=False),
    "repeats": export("2025-01-01").loc[lambda frame: frame.index.repeat(2)].to_csv(index=False),
    "day shown late": export("2025-03-04", 200, "%d/%m/%Y %H:%M", "15min").to_csv(index=False),
    "no time": export().drop(columns="time").to_csv(index=False),
    "parquet": export().astype(str).to_parquet(),
}


@pytest.mark.parametrize("rows", [7, 1000])
@pytest.mark.parametrize("name", FILES)
def test_chunks_equal_the_whole(saved, monkeypatch, name, rows):
    path = saved(FILES[name])
    whole = read(path)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    pd.testing.assert_frame_equal(read(path).frame, whole.frame)
    monkeypatch.setitem(LIMITS, "rows", 1)
    chunks = list(read_chunks(path, rows=rows))
    assert max(map(len, chunks)) <= rows + 24
    pd.testing.assert_frame_equal(pd.concat(chunk.frame for chunk in chunks), whole.frame)
    pd.testing.assert_series_equal(pd.concat(chunk.labels for chunk in chunks), whole.labels)


def test_a_file_of_many_blocks(saved, monkeypatch):
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    values[::7, 0] = np.nan
    path = saved(pd.DataFrame(values, columns=["a", "b"]).to_csv(index=False) + "Bad,1\n")
    monkeypatch.setattr(text, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(opening, "_SLAB_CELLS", 1)
    np.testing.assert_array_equal(read(path).frame, [*values, [np.nan, 1]])


@pytest.mark.parametrize("rows", [1, 50])
def test_chunks_need_order(saved, rows):
    with pytest.raises(TsadError, match="not in time order"):
        list(read_chunks(saved(export("2025-01-01")[::-1].to_csv(index=False)), rows=rows))


@pytest.mark.parametrize("known", [1, 8])
def test_line_by_line_equals_the_whole(saved, known):
    header, *rows = export(form="%d.%m.%Y %H:%M").to_csv(index=False, sep=";").replace(".5;", ",5;").splitlines()
    lines = ["Pump 1", header, *rows]
    reader = LineReader(lines[:known], time_zone="Europe/Berlin")
    parts = [part for part in (reader.first, *(reader.read([line]) for line in lines[known:])) if len(part)]
    whole = read(saved("\n".join(lines)), time_zone="Europe/Berlin")
    pd.testing.assert_frame_equal(pd.concat(part.frame for part in parts), whole.frame)
    pd.testing.assert_series_equal(pd.concat(part.labels for part in parts), whole.labels)


def test_lines_that_are_no_readings():
    reader = LineReader(b"time,x\r\n2025-01-01 00:00,1.5\r\n")
    assert [len(reader.read(lines)) for lines in ([], "\n", "time,x\n", "2025-01-01 00:01,2.5\n")] == [0, 0, 0, 1]
    assert np.isnan(reader.read("2025-01-01 00:02,Off").frame["x"].iloc[0])


def test_a_stream_keeps_its_date_order():
    with pytest.raises(Question):
        LineReader("time,x").read("03/04/2025 00:00,1")
    assert LineReader("time,x", {"day_first": True}).read("03/04/2025 00:00,1").frame.index[0].month == 4
    assert LineReader("time,x\n31/03/2025 00:00,1").read("01/04/2025 00:00,1").frame.index[0].month == 4


def test_a_second_machine_in_a_stream_is_noticed():
    reader = LineReader("time,asset,x\n2025-01-01 00:00,p1,1")
    with pytest.raises(Question, match="asset"):
        reader.read("2025-01-01 00:00,p2,1")


def stream(form="%Y-%m-%d %H:%M:%S", start="2025-10-26 01:00", step="10min", **writing):
    frame = export(start, 100, form or "%H", step).drop(columns=[] if form else "time")
    frame.insert(1, "y", np.arange(100) * -0.25)
    frame.loc[[20, 21, 40], "y"] = np.nan
    frame["x_quality"] = np.where(np.arange(100) // 3 == 10, "Bad", "Good")
    return frame.astype({"x": str}).to_csv(index=False, **writing)


def epochs(scale):
    return "time,x\n" + "".join(f"{(1741651200 + row * 7) * scale},{row}e-3\n" for row in range(100))


STREAMS = {
    "ISO": (stream(start="2025-10-20 23:00"), {}),
    "fractions": (stream("%Y-%m-%dT%H:%M:%S.%f", step="333ms"), {}),
    "offsets": (stream("%Y-%m-%dT%H:%M:%S%z"), {}),
    "clocks go back": (
        stream("%d.%m.%Y %H:%M", sep=";", decimal=",").replace(".5;", ",5;"),
        {"time_zone": "Europe/Berlin"},
    ),
    "clocks go forward": (stream(start="2025-03-30 00:00"), {"time_zone": "Europe/Berlin"}),
    "twelve hours": (stream("%m/%d/%Y %I:%M %p", "2025-03-13 11:00"), {}),
    "quoted": (stream(start="2025-10-20", quoting=1), {}),
    "no time": (stream(None), {}),
    "epoch": (epochs(1), {}),
    "epoch in ms": (epochs(1000), {}),
}


@pytest.mark.parametrize("name", STREAMS)
def test_each_way_of_writing_times_reads_line_by_line(saved, name):
    written, options = STREAMS[name]
    header, *lines = written.splitlines()
    reader = LineReader(header, **options)
    rows = pd.concat(reader.read(line).frame for line in lines)
    whole = read(saved(written), **options).frame
    assert list(rows.index) == list(whole.index)
    np.testing.assert_array_equal(rows[whole.columns], whole)
