"""What people type: small tables such as verdicts and edge lists, and the times in them."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd
import polars as pl

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.cells.times import is_clock, parse_times
from tsad_core.ingest.formats.opening import files_in, rows_of
from tsad_core.ingest.options import Choices, Question


def read_cells(source: str | Path | bytes | IO[bytes]) -> list[list[str]]:
    """A small table's rows as text of equal width, with its header but without titles or blank rows."""
    if isinstance(source, str | Path):
        rows = rows_of(files_in(source)[0])
    else:
        rows = rows_of(lambda: io.BytesIO(source if isinstance(source, bytes) else source.read()))
    rows = [row for row in rows if any(row)]
    first = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows[first:]]


def read_time(text: str, data: Dataset, end: bool = False) -> pd.Timestamp | int:
    """A typed time, read as the data's own dates are written and in its zone; a row number if it has no times.

    As the `end` of a period, a bare date, month or year stands for its last instant.
    """
    text, index = text.strip(), data.frame.index
    if not data.has_time:
        if not text.isdecimal():
            raise TsadError(f"The data has no times, so '{text[:40]}' must be a row number, counted from 0.")
        return int(text)
    first, last = index.min(), index.max()
    if is_clock(text) and not re.fullmatch(r"\d+\.\d+\.\d+", text):
        if first.date() != last.date():
            raise TsadError(f"'{text}' has no date. Write it as in {first:%Y-%m-%d} {text}.")
        text = f"{first:%Y-%m-%d} {text}"
    period = "Y" if re.fullmatch(r"\d{4}", text) else "M" if re.fullmatch(r"\d{4}-\d\d", text) else "D"
    times = _readings(text + "-01" * (period == "Y"), data)
    if end and not re.search(r"(?i)\d:\d\d|\d[ T_]+\d\d?([.h]?\d\d){0,2}(?<!\b\d{4})( ?[ap]m)?$", text):
        times = [time.to_period(period).end_time.floor("us") if time == time.normalize() else time for time in times]
    times = [_in_zone(time, index.tz, end) for time in times]
    inside = [time for time in times if first.normalize() <= time <= last + pd.Timedelta(days=1)]
    if len(times) > 1 and len(inside) != 1:
        raise TsadError(f"'{text}' doesn't say which number is the day. Write it as in {times[0]:%Y-%m-%d}.")
    return (inside or times)[0]


def _readings(text: str, data: Dataset) -> list[pd.Timestamp]:
    """One time, or one for each order of day and month if neither the text nor the data shows it."""
    hints: dict[str, Any] = {name: data.options[name] for name in ("day_first", "date_format") if name in data.options}
    if order := re.match(r"[^%]*%([dm])", hints.get("date_format", "")):
        hints.setdefault("day_first", order[1] == "d")
    cells, times = {"time": pl.Series([text])}, []
    with suppress(TsadError):
        try:
            times = [parse_times(cells, Choices({}, hints))[0]]
        except Question as question:
            times = [parse_times(cells, Choices(answer))[0] for answer in question.answers.values()]
    if not times or pd.isna(times[0]):
        raise TsadError(f"'{text[:40]}' is not a time. Write it as in {data.frame.index[0]:%Y-%m-%d %H:%M}.")
    return times


def _in_zone(time: pd.Timestamp, zone: object, end: bool) -> pd.Timestamp:
    if time.tz is None or zone is None:
        return time.tz_localize(zone, ambiguous=not end, nonexistent="shift_forward")
    return time.tz_convert(zone)
