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
