"""Which columns tell the time."""

import re

import numpy as np
import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.cells.times import holds_half_day, is_clock, is_stamp, number_format, padded_clock
from tsad_core.ingest.options import NONE, Choices, Question
from tsad_core.ingest.table import Table, as_text, is_text, is_unnamed, sample

_HOUR = 3600 * 10**6
_TIME_OF_DAY = ("time", "zeit", "uhrzeit")
_DATE_PARTS = ("year|yyyy|yy|jahr", "month|mo|mm|monat", "day|dd|tag")
_CLOCK_PARTS = ("hour|hh|stunde", "minute|min|mm", "second|sec|ss")
_ROUNDED = 10**10  # microseconds in the last of an epoch's first six digits


def holds_dates(name: str, cells: pl.Series) -> bool:
    if cells.dtype == pl.Datetime:
        return cells.count() > 0
    if is_text(cells) and _mostly(list(map(is_stamp, sample(cells)))):
        return True
    if not (words.names_time(name) or is_unnamed(name)):
        return False
    numbers = numbers_in(cells.head(1000))
    form = number_format(numbers, name)
    if is_unnamed(name):  # only the values can speak, so they must leave no doubt
        return name == "column 1" and form is not None and form != "excel" and _ticks(numbers)
    return form is not None and (not words.is_short(name) or form != "excel")


def holds_clock(cells: pl.Series) -> bool:
    return is_text(cells) and _mostly(list(map(is_clock, sample(cells))))


def holds_elapsed_time(name: str, cells: pl.Series) -> bool:
    """Seconds since a start, say. "T" may also be a temperature, so a short name needs even steps."""
    if not words.names_time(name) or cells.dtype == pl.Datetime:
        return False
    numbers = numbers_in(cells.head(1000))
    if words.is_short(name):
        return _ticks(numbers)
    steps = np.diff(numbers)
    return bool(len(numbers) > 0 and max((steps >= 0).sum(), (steps <= 0).sum()) >= 0.8 * len(steps))


def numbers_in(cells: pl.Series) -> np.ndarray:
    if is_text(cells):
        cells = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    numbers = cells.to_numpy()
    return numbers[np.isfinite(numbers)]


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) * 2 > len(flags)


def _ticks(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    if len(steps) < 3 or not (usual := np.median(steps)):
        return False
    return bool(np.isclose(steps, usual, rtol=0.01, atol=0).mean() > 0.8)


def is_date_only(cells: pl.Series) -> bool:
    return not any(re.search(r"[ T]\d\d?(:|$)(?!00)|[ T](?!00)\d\d?:|^\d{9}", cell) for cell in as_text(sample(cells)))


def find_time(table: Table, choices: Choices) -> list[str]:
    """The time column, or its parts from the largest down. Empty if the table has no time."""
    if choices.preferred("time") == [NONE]:
        return []
    if given := choices.given.get("time"):
        return table.require_all(given, "time")
    hinted = [found for name in choices.hints.get("time", ()) if (found := table.find(name))]
    if hinted and len(hinted) == len(choices.hints["time"]) and _fits_hint(hinted[0], table, choices):
        return hinted
    dated = [name for name, cells in table.columns.items() if holds_dates(name, cells) and _filled(name, table)]
    if not dated:
        return _with_rest(parts, table) if (parts := _calendar_parts(table)) else _by_name_alone(table, choices)
    dated = [
        name for name in dated if not holds_clock(table.columns[name]) or words.bare(name) not in _TIME_OF_DAY
    ] or dated
    variety = {name: sample(table.columns[name], 2000).n_unique() for name in dated}
    best = max(dated, key=lambda name: (variety[name] * 2 > max(variety.values()), words.names_time(name)))
    if is_date_only(table.columns[best]):
        clocks = [name for name, cells in table.columns.items() if holds_clock(cells) or _holds_hours(name, cells)]
        clocks = [name for name in clocks if name != best]
        return _with_rest([best, *sorted(clocks, key=lambda name: not words.names_time(name))[:1]], table)
    return _with_rest([best], table)


def _with_rest(parts: list[str], table: Table) -> list[str]:
    """With a column of AM and PM if the clock needs one, and with milliseconds if they come next."""
    names = list(table.columns)
    following = names[names.index(parts[-1]) + 1 :][:1]
    millis = [name for name in following if words.names_millis(name) and _all_match(table.columns[name], "[0-9]{1,3}")]
    hours = table.columns[next(filter(words.names_hour, parts), parts[-1])]
    halves = [name for name in names if holds_half_day(table.columns[name])][:1]
    halves = halves or [name for name in following if _turns_at_twelve(table.columns[name], hours)]
    if halves and as_text(hours).str.contains("(^|[ T])(1[3-9]|2[0-3])(:|$)").any():
        halves = []  # the names of shifts, say
    return parts + halves + millis


def _turns_at_twelve(cells: pl.Series, clock: pl.Series) -> bool:
    """Whether two words take turns just as the clock passes twelve, as AM and PM do in any language."""
    if not is_text(cells) or cells.n_unique() != 2 or len(numbers_in(cells.head(5))):
        return False
    at_twelve = as_text(clock).str.contains("(^|[ T])12(:|$)").fill_null(False).to_numpy()
    turns = (cells[1:] != cells[:-1]).fill_null(False).to_numpy()
    return bool(turns.any() and (at_twelve[1:] != at_twelve[:-1])[turns].all())


def _all_match(cells: pl.Series, pattern: str) -> bool:
    return bool(as_text(cells).str.contains(f"^(?:{pattern})$").all())


def _holds_hours(name: str, cells: pl.Series) -> bool:
    """Hours, or hours and minutes run together, as numbers."""
    if not (words.names_hour(name) or words.bare(name) in _TIME_OF_DAY) or not cells.count():
        return False
    return _all_match(padded_clock(as_text(cells)), "([01][0-9]|2[0-4])([0-5][0-9]){0,2}")


def _fits_hint(name: str, table: Table, choices: Choices) -> bool:
    return bool(choices.firm("time")) or "date_format" in choices.hints or holds_dates(name, table.columns[name])


def _filled(name: str, table: Table) -> bool:
    """A date here and there, such as that of the last service, is not the rows' time."""
    return words.names_time(name) or name == next(iter(table.columns)) or table.columns[name].count() * 2 > len(table)


def _calendar_parts(table: Table) -> list[str]:
    """A year, then a month and a day or a day of the year, then as much of a clock as there is."""
    date = _named_parts(table, _DATE_PARTS, [])
    if len(date) < 3:
        days = list(filter(words.names_day_of_year, table.columns))
        if not date or not days:
            return []
        date = [date[0], days[0]]
    clocks = [name for name, cells in table.columns.items() if _holds_hours(name, cells) or holds_clock(cells)]
    return date + (_named_parts(table, _CLOCK_PARTS, date) or clocks[:1])


def _named_parts(table: Table, patterns: tuple[str, ...], taken: list[str]) -> list[str]:
    """Up to the first that is lacking. "mm" and "min" also name sensors, so their numbers must fit."""
    found: list[str] = []
    for pattern in patterns:
        named = (name for name in table.columns if re.fullmatch(pattern, words.bare(name)))
        whole = (name for name in named if words.bare(name) not in ("mm", "min") or _below_sixty(table.columns[name]))
        if (name := next((name for name in whole if name not in taken + found), None)) is None:
            break
        found.append(name)
    return found


def _below_sixty(cells: pl.Series) -> bool:
    return bool(np.isin(numbers_in(cells), np.arange(60)).all())


def _by_name_alone(table: Table, choices: Choices) -> list[str]:
    named = [name for name in table.columns if words.names_time(name) and not words.is_short(name)]
    if choices.firm("date_format") and (named or "date_format" in choices.given):
        return (named or list(table.columns))[:1]
    for name in named:
        cells = table.columns[name]
        if is_text(cells) and len(numbers_in(cells)) * 2 < cells.count() and not holds_clock(cells):
            raise unreadable_times(name, f"holds text such as '{cells.drop_nulls()[0][:40]}', which is no known time")
    return []


def check_undamaged(name: str, times: np.ndarray) -> None:
    """Refuse one series' times, in microseconds and in the file's order, if the export has lost a part of them."""
    if _all_multiples(times, 24 * _HOUR) and len(np.unique(times)) * 3 < len(times):
        fault = "holds dates without a time of day, and most of them repeat"
        raise unreadable_times(name, fault, "Export it again with the time of day")
    if _all_multiples(times, _ROUNDED) and len(times) > 2:
        fault = "holds times that a spreadsheet has rounded, as in 1.74191E+09"
        raise unreadable_times(name, fault, "Export it again with all digits")
    if _from_one_to_twelve(times[:5000]) and _from_one_to_twelve(times):
        hours, steps = times // _HOUR, np.diff(times)
        from_noon_to_one = (np.abs(np.diff(hours)) == 11) & (hours[1:] // 24 == hours[:-1] // 24)
        if from_noon_to_one.any() and steps.min() < 0 < steps.max() and np.median(np.abs(steps)) <= _HOUR:
            fault = "has a 12-hour clock without AM and PM"
            raise unreadable_times(name, fault, "Export it again with a 24-hour clock")


def _all_multiples(times: np.ndarray, unit: int) -> bool:
    return times[0] % unit == 0 and not (times % unit).any()


def _from_one_to_twelve(times: np.ndarray) -> bool:
    return bool(((times // _HOUR - 1) % 24 < 12).all())


def unreadable_times(name: str, fault: str, remedy: str = "Set date_format (such as %d.%m.%Y %H:%M)") -> Question:
    return Question(
        f"Column '{name}' {fault}. {remedy}, name other columns as time, or set time to none to take the rows as "
        "evenly spaced.",
        "time",
        {"Ignore the times": {"time": [NONE]}},
    )
