import numpy as np
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import Question, read

ROWS = [f"2025-03-11 0{hour}:00:00,{hour}.5,{10 + hour}" for hour in range(6)]
VALUES = [[hour + 0.5, 10 + hour] for hour in range(6)]
BARE = [row.partition(",")[2] for row in ROWS]


@pytest.mark.parametrize(
    "lines",
    [
        ["Start:,2025-03-11 00:00:00", "Rows:,6", "", "time,a,b", *ROWS],
        ["2025-03-14 09:00", "time,a,b", *ROWS],
        ["Site,North,Line 2", "", "time,a,b", *ROWS],
        ["# exported, by the logger", "# time,a,b", *ROWS],
        ["time,a,b", "----,--,--", *ROWS, "Total,18,75", "End of report"],
        ["time,a,b", *ROWS[:3], "", "time,a,b", *ROWS[3:]],
        [",a,b", "Timestamp,degC,bar", *ROWS],
        ["Description,Bearing heat,Feed flow", "Tag,a,b", "Units,degC,l/s", *ROWS],
        ["time a b", *(row.replace(",", "   ") for row in ROWS)],
        ["time|a|b", *(row.replace(",", " | ") for row in ROWS)],
        ['"time", "a", "b"', *(", ".join(f'"{cell}"' for cell in row.split(",")) for row in ROWS)],
        ["time,a,b,note", *(row + ',5" pipe' for row in ROWS[:3]), *(row + "," for row in ROWS[3:])],
        ["time,a,b,note", ROWS[0] + ',"two\nlines"', *ROWS[1:]],
        [",time,a,b", *(f"{number},{row}" for number, row in enumerate(ROWS))],
        [",time,a,b", *(f"{number * 10},{row}" for number, row in enumerate(ROWS))],
        ["a,b", *(f'"{number}",{row}' for number, row in enumerate(BARE, 1))],
        ["Rows:,6", "a,b", *BARE, "# the end"],
        ["a,b", "degC,bar", *BARE[:3], "a,b", *BARE[3:], "Mean,12.5"],
        ["# a b", *(row.replace(",", " ") for row in BARE)],
        ["a b", *(row.replace(",", " ").replace(".", ",") for row in BARE)],
        ["6,2", "100,0", "a,b", *BARE],
        ["Version,2", "Date,2025/03/11", "Samples,6,6", "Step,0.1,0.1", "X_Value,a,b", *("," + row for row in BARE)],
        ["Setting,Value", "Rate,10", "Gain,2.5", "a,b", *BARE],
        ["a,b\r" + "\r".join(BARE)],
    ],
)
def test_finds_the_table(read_text, lines):
    data = read_text(*lines)
    assert data.sensors == ["a", "b"]
    assert data.frame.to_numpy().tolist() == VALUES
    assert data.has_time == any("2025-03-11 01" in line for line in lines)


@pytest.mark.parametrize("first", ["2025-03-10 23:00:00,,", "2025-03-10 23:00:00,Bad,Shutdown"])
def test_first_row_without_readings_is_still_a_row(read_text, first):
    assert len(read_text("time,a,b", first, *ROWS)) == 7


def test_rows_of_nan_keep_their_place_without_times(read_text):
    assert len(read_text("nan,nan", *BARE, "nan,nan", *BARE)) == 14


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["time,101,102", *ROWS], ["101", "102"]),
        (["0,1", *BARE], ["0", "1"]),
        (ROWS, ["column 2", "column 3"]),
        (["time,a,a", *ROWS], ["a", "a (2)"]),
        ([",Pump,Fan", "time,speed,speed", *ROWS], ["Pump speed", "Fan speed"]),
        (["time,A,V", *ROWS], ["A", "V"]),
        (["time,value,name", *ROWS], ["value", "name"]),
        (["level", "1,5", "2", "2,25"], ["level"]),
    ],
)
def test_names(read_text, lines, names):
    data = read_text(*lines)
    assert data.sensors == names
    assert len(data) in (3, 6)


@pytest.mark.parametrize("above", [["6"], ["Sample rate,10", "Gain,2"]])
def test_a_count_or_settings_above_bare_readings_are_no_rows(read_text, above):
    assert read_text(*above, *BARE).frame.to_numpy().tolist() == VALUES


@pytest.mark.parametrize(
    ("above", "group"),
    [
        (["a,,b,", "Values:,6,Values:,6"], "{},{},{},{}"),
        (["a,,b,", "Time,Value,Time,Value"], "{},{},{},{}"),
        ([",a,,b", "Time,Value,Time,Value"], "{},{},{},{}"),
        (["a,,,b,"], "{},{},,{},{}"),
        (["a,,,b,,", "Time,Value,Quality,Time,Value,Quality"], "{},{},Good,{},{},Good"),
    ],
)
def test_names_above_paired_columns(read_text, above, group):
    data = read_text(*above, *(group.format(time, a, time, b) for time, a, b in (row.split(",") for row in ROWS)))
    assert (data.sensors, data.frame.to_numpy().tolist()) == (["a", "b"], VALUES)


@pytest.mark.parametrize("names", [["", ""], ["a,", "b,"]])
def test_a_row_for_each_sensor_is_a_question(read_text, names):
    values = np.random.default_rng(0).normal(size=(2, 50)).round(3)
    rows = [name + ",".join(map(str, row)) for name, row in zip(names, values, strict=True)]
    with pytest.raises(Question, match="transpose") as caught:
        read_text(*rows)
    data = read_text(*rows, **caught.value.answers["Each row is a sensor"])
    np.testing.assert_array_equal(data.frame, values.T)
    assert data.sensors == (["a", "b"] if names[0] else ["column 1", "column 2"])


def test_name_keeps_its_unit(read_text):
    assert read_text("time,TI204 [°C],Flow (north)", *ROWS).units == {"TI204 [°C]": "°C"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_encodings(saved, encoding):
    assert read(saved("\n".join(["time,T °C,débit µ", *ROWS]).encode(encoding))).sensors == ["T °C", "débit µ"]


def test_other_encodings_can_be_named(saved):
    path = saved("\n".join(["time,Темп,b", *ROWS]).encode("cp1251"))
    assert read(path, encoding="cp1251").sensors == ["Темп", "b"]


def test_header_row_override(read_text):
    assert read_text("time,a,b", "when,c,d", *ROWS, header_row="2").sensors == ["c", "d"]


def test_unquoted_commas_are_refused_rather_than_shifted(read_text):
    with pytest.raises(TsadError, match="more cells than the header"):
        read_text("time,a,b", *(row.replace(".", ",") for row in ROWS))


def test_one_garbled_row_is_dropped_and_counted(read_text):
    data = read_text("time,a,b", *ROWS[:4], ROWS[4] + ",7,8", ROWS[5])
    np.testing.assert_array_equal(data.frame["b"], [10, 11, 12, 13, 15])
    assert data.notes == ("Dropped 1 row with more cells than the header.",)


def test_open_quote_never_swallows_rows(read_text):
    with pytest.raises(TsadError, match="quote"):
        read_text("time,a,b", *ROWS[:2], ROWS[2].replace(",12", ',"12'), *ROWS[3:])
