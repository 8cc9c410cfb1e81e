import numpy as np
import pandas as pd
import pytest

from tsad_core.errors import TsadError
from tsad_core.ingest import Question, carry_over

TIMES = pd.date_range("2025-03-04 10:00", periods=60, freq="h")


def lines(stamps, header="time"):
    return [f"{header};x", *(f"{stamp};{row}.5" for row, stamp in enumerate(stamps))]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%m/%d/%Y, %I:%M %p",
        "%d.%m.%y %H.%M.%S",
        "%y-%m-%d %H:%M",
        "%d-%b-%y %H:%M:%S",
        "%d%b%Y:%H:%M:%S",
        "%b %d, %Y %H:%M",
        "%a, %d %B %Y %H:%M:%S",
        "%Y-%m-%d %H:%M:%S,%f",
        "%Y-%m-%d %H:%M:%S CET",
        "%Y-%m-%d_%H:%M",
        "%Y-%m-%d %H:%M:%S Europe/Berlin",
        "%a %b %e %H:%M:%S %Y",
        "%H:%M %d/%m/%Y",
        "%Y%m%dT%H%M%S",
        "%Y%m%d %H%M",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H",
        "%Y.%m.%d.%H.%M.%S",
        "%d.%m.%Y.%H.%M",
        "%Y-%m-%d-%H-%M-%S",
        "%Y-%m-%dT%H-%M-%S",
        "%Y_%m_%d_%H_%M_%S",
        "%Y/%m/%d/%H/%M",
        "%Y %m %d %H %M %S",
        "%Y-%m-%d-%H.%M.%S.%f",
        "%Y. %m. %d. %H:%M",
        "%d.%m.%Y %H:%M Uhr",
        "%Y-%m-%d %Hh%Mm%Ss",
        "%Y年%m月%d日 %H时%M分%S秒",
    ],
)
def test_formats(read_text, form):
    assert list(read_text(*lines(TIMES.strftime(form))).frame.index) == list(TIMES)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Date;Time", "%d/%m/%Y;%H:%M"),
        ("Time;Date", "%H.%M.%S;%d/%m/%Y"),
        ("date;hour", "%Y-%m-%d;%H"),
        ("date;time", "%Y%m%d;%H:%M:%S"),
        ("date;time", "%Y%m%d;%H%M%S"),
        ("year;month;day;hour", "%Y;%m;%d;%H"),
        ("YY;MM;DD;hh;mm", "%y;%m;%d;%H;%M"),
        ("Year;DOY;hhmm", "%Y;%j;%H%M"),
        ("Year;DOY;Hour;Minute", "%Y;%j;%H;%M"),
        ("Date;Time;AM/PM", "%Y-%m-%d;%I:%M;%p"),
        ("AM/PM;Time", "%p;%Y-%m-%d %I:%M"),
        ("year;month;day;hour;minute;half", "%Y;%m;%d;%I;%M;%p"),
    ],
)
def test_time_in_several_columns(read_text, header, form):
    data = read_text(*lines(TIMES.strftime(form), header))
    assert list(data.frame.index) == list(TIMES)
    assert data.sensors == ["x"]


@pytest.mark.parametrize("clock", ["%H:%M:%S", "%H:%M:%S.%f"])
@pytest.mark.parametrize(("header", "form"), [("Date;Time", "%Y-%m-%d;"), ("year;month;day;time", "%Y;%m;%d;")])
def test_a_column_of_milliseconds_counts_once(read_text, header, form, clock):
    times = pd.date_range(TIMES[0], periods=12, freq="250ms")
    stamps = [f"{time.strftime(form + clock)};{time.microsecond // 1000}" for time in times]
    assert list(read_text(*lines(stamps, f"{header};Millitm")).frame.index) == list(times)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("header", "form", "am", "pm"),
    [
        ("time", "%Y-%m-%d %I:%M:%S %p", "dop.", "odp."),
        ("time", "%d.%m.%Y %I:%M %p", "vorm", "nachm"),
        ("time", "%Y/%m/%d %p %I:%M:%S", "上午", "下午"),
        ("time", "%Y. %m. %d. %p %I:%M:%S", "오전", "오후"),
        ("date;time", "%Y-%m-%d;%p%I:%M:%S", "午前", "午後"),
        ("date;time", "%Y-%m-%d;%I:%M %p", "π.μ.", "μ.μ."),
        ("time", "%d/%m/%Y %I:%M %p", "PG", "PTG"),
        ("date;time;half", "%Y-%m-%d;%I:%M;%p", "ÖÖ", "ÖS"),
    ],
)
def test_am_and_pm_in_any_language(read_text, header, form, am, pm, direction):
    names, *rows = lines((time.replace("AM", am).replace("PM", pm) for time in TIMES.strftime(form)), header)
    data = read_text(names, *rows[::direction])
    assert (list(data.frame.index), data.sensors) == (list(TIMES), ["x"])
    assert list(read_text(names, *rows[3:9], remembered=carry_over(data.options)).frame.index) == list(TIMES[3:9])


def test_one_half_of_a_day_is_a_question(read_text):
    with pytest.raises(Question, match="AM or PM") as caught:
        read_text(*(rows := lines(["2025-03-04 03:00 odp.", "2025-03-04 04:00 odp."])))
    assert [read_text(*rows, **answer).frame.index[0].hour for answer in caught.value.answers.values()] == [3, 15]


@pytest.mark.parametrize("start", ["2023-12-31 12:00", "2024-02-28 12:00"])
def test_a_format_without_a_year(read_text, start):
    times = pd.date_range(start, periods=60, freq="h")
    index = read_text(*lines(times.strftime("%d.%m. %H:%M")), date_format="%d.%m. %H:%M").frame.index
    assert list(index - index[0]) == list(times - times[0])
    assert (index[0].month, index[0].day) == (times[0].month, times[0].day)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time;Year;Month;Day;Weekday", "%F %R;%Y;%B;%d;%A"),
        ("time;godzina;dzień", "%F %R;%H;%u"),
        ("time;mese", "%F %R;%m"),
    ],
)
def test_parts_of_the_time_are_no_sensors(read_text, header, form):
    assert read_text(*lines(pd.date_range("2025-03-24", periods=500, freq="h").strftime(form), header)).sensors == ["x"]


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("zone", [None, "America/Chicago"])
def test_the_repeated_hour_of_a_sorted_file_is_not_averaged(read_text, zone, long):
    true = pd.date_range("2025-11-02", periods=40, freq="10min", tz="America/Chicago")
    rows = sorted(lines(true.strftime("%Y-%m-%d %H:%M"))[1:], key=lambda row: row[:16])
    rows = ["time;value;tag", *(f"{row};{tag}" for row in rows for tag in "xy")] if long else ["time;x", *rows]
    data = read_text(*rows, time_zone=zone)
    assert data.frame["x"].tolist() == [row + 0.5 for row in range(40)]
    assert any("clocks went back" in note for note in data.notes)


def test_a_pump_that_seldom_runs_is_not_the_minute_of_hourly_rows(read_text):
    times = pd.date_range("2025-03-04", periods=400, freq="h")
    assert read_text(*lines((f"{time};{int(n % 150 == 9)}" for n, time in enumerate(times)), "time;on")).sensors == [
        "on",
        "x",
    ]


def test_shifts_called_am_and_pm_leave_a_24_hour_clock_alone(read_text):
    data = read_text(*lines((f"{time};{'AM' if 6 <= time.hour < 14 else 'PM'}" for time in TIMES), "time;shift"))
    assert (list(data.frame.index), data.sensors) == (list(TIMES), ["shift", "x"])


def test_rain_in_mm_is_not_minutes(read_text):
    data = read_text(*lines(TIMES.strftime("%Y;%m;%d;%H;0.2"), "year;month;day;hour;mm"))
    assert (list(data.frame.index), data.sensors) == (list(TIMES), ["mm", "x"])


@pytest.mark.parametrize(
    ("header", "start", "end"),
    [
        ("period", "%d.%m.%Y %H:%M", " - %d.%m.%Y %H:%M"),
        ("period", "%d.%m.%Y %H:%M", "-%H:%M"),
        ("date;time", "%d.%m.%Y;%H:%M", " - %H:%M"),
    ],
)
def test_a_period_is_named_by_its_start(read_text, header, start, end):
    stamps = TIMES.strftime(start) + TIMES.shift(1).strftime(end)
    assert list(read_text(*lines(stamps, header)).frame.index) == list(TIMES)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("stamps", "named"),
    [
        (TIMES.strftime("%Y-%m-%d %I:%M"), "without AM and PM"),
        ([f"{time.timestamp():.5E}" for time in TIMES], "rounded"),
        (TIMES.strftime("%Y-%m-%d"), "without a time of day"),
    ],
)
def test_times_that_the_export_damaged_are_refused(read_text, stamps, named, long):
    rows = ["time;tag;value", *(f"{stamp};{tag};1.5" for tag in "pq" for stamp in stamps)] if long else lines(stamps)
    with pytest.raises(Question, match=named):
        read_text(*rows)


@pytest.mark.parametrize("direction", [1, -1])
def test_mornings_alone_are_no_12_hour_clock(read_text, direction):
    mornings = TIMES[(TIMES.hour >= 1) & (TIMES.hour <= 12)]
    assert list(read_text(*lines(mornings[::direction])).frame.index) == list(mornings)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_epochs(read_text, unit):
    assert list(read_text(*lines(TIMES.as_unit(unit).asi8)).frame.index) == list(TIMES.tz_localize("UTC"))


@pytest.mark.parametrize("form", ["%b %d %H:%M:%S", "%d.%m. %H:%M:%S"])
def test_an_hour_is_not_taken_for_a_missing_year(read_text, form):
    with pytest.raises(Question, match="date_format"):
        read_text(*lines(TIMES.strftime(form)))


def test_excel_day_numbers(read_text):
    days = ((TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).to_numpy().round(6)
    assert list(read_text(*lines(days)).frame.index) == list(TIMES)


def test_midnight_without_a_clock_and_as_24(read_text):
    data = read_text(*lines(["2025-03-04", "2025-03-04 12:00", "2025-03-04 24:00"]))
    assert list(data.frame.index) == list(pd.date_range("2025-03-04", periods=3, freq="12h"))


def test_elapsed_time_is_no_sensor(read_text):
    data = read_text(*lines(np.arange(10) / 2, "Time (s)"))
    assert (data.sensors, data.has_time) == (["x"], False)


def test_a_large_sensor_is_no_epoch(read_text):
    assert read_text(*lines(TIMES.as_unit("s").asi8, "energy")).sensors == ["energy", "x"]


@pytest.mark.parametrize(
    "stamps", [["03/04/2025 01:00", "03/04/2025 02:00"], ["01/03/2025", "02/03/2025", "03/03/2025"]]
)
def test_asks_for_the_day_and_takes_the_answer(read_text, stamps):
    with pytest.raises(Question) as caught:
        read_text(*lines(stamps))
    assert list(caught.value.answers.values()) == [{"day_first": True}, {"day_first": False}]
    assert read_text(*lines(stamps), day_first="true").frame.index[0].day == int(stamps[0][:2])
    assert read_text(*lines(stamps), remembered={"day_first": False}).frame.index[0].month == int(stamps[0][:2])


def test_a_hint_gives_way_but_an_override_does_not(read_text):
    assert read_text(*lines(["13/04/2025 01:00"]), remembered={"day_first": False}).frame.index[0].day == 13
    with pytest.raises(TsadError, match="13/04/2025"):
        read_text(*lines(["13/04/2025 01:00"]), day_first=False)


@pytest.mark.parametrize("stamps", [["13/03/2025", "03/14/2025"], ["2025-12-03", "13/03/2025"]])
def test_one_order_holds_for_the_column(read_text, stamps):
    with pytest.raises(TsadError, match="whole column"):
        read_text(*lines(stamps))


def test_unknown_format_is_never_ignored(read_text):
    odd = lines(TIMES.strftime("day %j of %Y at %H"))
    with pytest.raises(Question, match="date_format"):
        read_text(*odd)
    assert list(read_text(*odd, date_format="day %j of %Y at %H").frame.index) == list(TIMES)
    assert not read_text(*odd, time="none").has_time


def test_sorts_and_merges(read_text):
    data = read_text(
        "time,x,label", *(f"2025-03-04 {row}" for row in ["02:00,5,0", "01:00,1,1", "01:00,2,0", "01:00,,0"])
    )
    assert data.frame["x"].tolist() == [1.5, 5]
    assert data.labels.tolist() == [1, 0]
    assert [note.split(" into")[0] for note in data.notes] == [
        "Sorted by time: 1 row came before the row above.",
        "Merged 2 rows",
    ]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago", "Australia/Sydney"])
@pytest.mark.parametrize("direction", [1, -1])
def test_clocks_going_back_lose_no_row(read_text, zone, direction):
    day = {"Europe/Berlin": "2025-10-26", "America/Chicago": "2025-11-02", "Australia/Sydney": "2025-04-06"}[zone]
    true = pd.date_range(day, periods=40, freq="10min", tz=zone)
    header, *rows = lines(true.strftime("%Y-%m-%d %H:%M"))
    data = read_text(header, *rows[::direction])
    assert data.frame["x"].tolist() == [row + 0.5 for row in range(40)]
    assert data.frame.index.is_unique
    assert list(data.frame.index.hour) == list(true.hour)
    assert list(read_text(header, *rows[::direction], time_zone=zone).frame.index) == list(true)


def test_a_single_offset_is_kept(read_text):
    index = read_text(*lines(TIMES.strftime("%Y-%m-%d %H:%M+05:30"))).frame.index
    assert list(index) == list(TIMES.tz_localize("Asia/Kolkata"))
    assert index[0].hour == 10


def test_time_that_the_zone_skips(read_text):
    with pytest.raises(TsadError, match="does not exist in Europe/Berlin"):
        read_text(*lines(["2025-03-30 02:30"]), time_zone="Europe/Berlin")
