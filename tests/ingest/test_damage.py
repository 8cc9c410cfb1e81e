"""Files that were cut short or pasted together, and flags beside the readings."""

import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import read

TIMES = pd.date_range("2025-03-14", periods=40, freq="h")
EARLY, LATE = ([f"{time},1.25,100.5" for time in half] for half in (TIMES[:20], TIMES[20:]))


@pytest.mark.parametrize("end", ["2025-03-15 00:00:00,1", '"2025-03-15 00:00:00","1', "2025-03-1"])
def test_a_torn_last_line_is_dropped(saved, end):
    data = read(saved("\n".join(["time,a,b", *EARLY, end])))
    assert (len(data), data.notes) == (20, ("Dropped the last line, which is cut short.",))


@pytest.mark.parametrize("end", [LATE[0], "2025-03-15 00:00:00,1,", "2025-03-15 00:00:00,1\n"])
def test_a_whole_last_line_is_kept(saved, end):
    assert len(read(saved("\n".join(["time,a,b", *EARLY, end])))) == 21


@pytest.mark.parametrize(
    ("first", "again"), [("time,a,b", "Time,A,B"), ("time,a,a", "time,a,a"), ("time,01,1.50", "time,01,1.50")]
)
def test_the_same_header_may_come_again(read_text, first, again):
    assert len(read_text(first, *EARLY, again, *LATE)) == 40


@pytest.mark.parametrize("again", ["time,PI2,TI101", "TIME,PI2,TI101", "time,TI10,PI2"])
def test_a_changed_header_is_refused(read_text, again):
    with pytest.raises(TsadError, match="in the place of 'TI101'"):
        read_text("time,TI101,PI2", *EARLY, again, *LATE)


def test_swapped_columns_are_refused_without_times_too(read_text):
    with pytest.raises(TsadError, match="header comes again"):
        read_text("a,b", *["1.5,2.5"] * 9, "b,a", *["2.5,1.5"] * 9)


def test_readings_before_a_wider_header_are_not_taken_for_titles(read_text):
    with pytest.raises(TsadError, match="more cells than the header"):
        read_text("time,a,b", *EARLY, "time,a,b,c", *(f"{line},7" for line in LATE))


def test_settings_and_a_summary_above_the_readings_are_skipped(read_text):
    assert read_text("Samples,40", "Rate,10", "a,b", *(f"{row}.5,2.5" for row in range(40))).sensors == ["a", "b"]
    assert read_text("time,a,b", "Min,1,2", *EARLY).units == {}


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Drain_valid", "1", "0"),
        ("Drain valid", "True", "False"),
        ("Drain_invalid", "0", "1"),
        ("DrainInvalid", "0", "1"),
        ("Drain not valid", "no", "yes"),
        ("Drain.Questionable", "False", "True"),
        ("Drain.Q", "Good", "Bad"),
    ],
)
def test_a_flag_disowns_its_reading(read_text, name, good, bad):
    data = read_text(
        f"time,Drain,{name}", *(f"{time},1.5,{flag}" for time, flag in zip(TIMES, [good, bad, good], strict=False))
    )
    assert data.frame.isna().to_dict("list") == {"Drain": [False, True, False]}


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Quality", "Good", "Comm lost"),
        ("Quality", "0", "1"),
        ("Quality", "100", "0"),
        ("Quality", "G", "B"),
        ("QualityDetail", "192", "65536"),
        ("OPC Quality", "0xC0", "0x18"),
        ("Qualität", "128", "76"),
        ("Validity", "1", "2"),
        ("IsGood", "True", "False"),
        ("DataIntegrity", "192", "600"),
    ],
)
def test_bad_zeros_are_no_readings(read_text, name, good, bad, long):
    cells = [f"0,{bad}" if row == 7 else f"{row}.5,{good}" for row in range(40)]
    if long:
        rows = (f"{time},{tag},{cell}" for time, cell in zip(TIMES, cells, strict=True) for tag in "ab")
        data = read_text(f"time,tag,value,{name}", *rows)
    else:
        data = read_text(
            f"time,a,{name},b,{name}", *(f"{t},{cell},{cell}" for t, cell in zip(TIMES, cells, strict=True))
        )
    assert data.frame.isna().to_dict("list") == {sensor: [row == 7 for row in range(40)] for sensor in "ab"}


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("a.Value,a.Quality,b.Value,b.Quality", "1.5,Good,2.5,Good", "0,Bad,0,Bad"),
        ("a,b,Quality_a,Quality_b", "1.5,2.5,192,192", "0,0,0,0"),
        ("a,b,Quality", "1.5,2.5,Good", "0,0,Bad"),
        ("a (Value),a (Quality),b (Value),b (Quality)", "1.5,192,2.5,192", "0,8,0,8"),
        ("a,Status,b,Status", "1.5,,2.5,", "0,E,0,E"),
        ("a,,b,\n,Value,Quality,Value,Quality", "1.5,Good,2.5,Good", "0,Bad,0,Bad"),
    ],
)
def test_a_quality_column_finds_its_readings(read_text, header, good, bad):
    data = read_text(f"time,{header}", f"{TIMES[0]},{good}", f"{TIMES[1]},{bad}")
    assert data.frame.fillna(-1).to_numpy().tolist() == [[1.5, 2.5], [-1, -1]]


@pytest.mark.parametrize(
    ("header", "usual", "rare"),
    [
        ("a,b,Quality", "2.5,Good", "3.5,Bad"),
        ("a,b,Quality", "2.5,6", "3.5,7"),
        ("a,b,b status", "2.5,1", "0,0"),
        ("a,b,a quality", "2.5,1", "2.5,3"),
        ("a,b,a Q", "2.5,0", "2.5,5"),
    ],
)
def test_a_product_grade_or_a_state_disowns_nothing(read_text, header, usual, rare):
    data = read_text(f"time,{header}", *(f"{t},{n}.5,{usual if n % 8 else rare}" for n, t in enumerate(TIMES)))
    assert len(data.sensors) == 3 and data.frame[["a", "b"]].notna().all(axis=None)


def test_a_machines_status_hides_no_reading(read_text):
    data = read_text("time,a,Status", *(f"{t},{n}.5,{'OK' if n % 8 else 'Error'}" for n, t in enumerate(TIMES)))
    assert data.sensors == ["a", "Status"] and data.frame.notna().all(axis=None)


def test_either_of_two_flags_disowns_a_reading(read_text):
    flags = ["Bad,False", "Good,True", "Good,False"]
    rows = (f"{time},{tag},1.5,{flag}" for time, flag in zip(TIMES, flags, strict=False) for tag in "pq")
    assert read_text("time,tag,value,Status,Questionable", *rows).frame["p"].isna().tolist() == [True, True, False]


def test_a_letter_behind_one_number_is_no_unit(read_text):
    data = read_text("time,a,b", *EARLY, f"{TIMES[20]},1.25E,100.5")
    assert (data.units, data.frame["a"].iloc[-1]) == ({}, 1.25)


def test_hexadecimal_cells_are_names(read_text):
    assert read_text("time,tag,value", *(f"{time},0x{tag},1.5" for time in TIMES for tag in ("1A", "2B"))).sensors == [
        "0x1A",
        "0x2B",
    ]
    words = read_text("time,word", *(f"{time},0x{8000 * (time.hour > 5):04}" for time in TIMES))
    assert (words.options["states"], words.frame["word"].nunique()) == (["word"], 2)


def test_a_no_break_space_does_not_split_a_tag(read_text):
    rows = (f"{time},{tag},1.5" for time in TIMES for tag in ("flow", "oil\xa0heat" if time.hour else "oil heat"))
    assert read_text("time,tag,value", *rows).sensors == ["flow", "oil heat"]
