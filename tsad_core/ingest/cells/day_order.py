"""Which of a date's three numbers is the day. One order holds for a whole column."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest.options import Choices, Question

YEARS = range(1900, 2200)  # dates beyond these stand for "no date"
_MONTHS = (
    "jan|ene|gen",
    "f[eé][bv]",
    "m[aä]r|mrz|mrt",
    "a[pbv]r",
    "ma[yig]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|ao[uû]",
    "se[pt]",
    "o[ckut]t",
    "nov",
    "d[eéi][cz]",
)
_ORDERS: dict[str, tuple[str, dict[str, Any]]] = {
    "dmy": ("Day first", {"day_first": True}),
    "mdy": ("Month first", {"day_first": False}),
    "ymd": ("Year first", {"date_format": "ymd"}),
}


def parse_dates(dates: pl.Series, clock: np.ndarray, choices: Choices) -> np.ndarray:
    """Times from the text of each row's date and its time of day. NaT where there is no such date."""
    texts = dates.drop_nulls().unique(maintain_order=True).to_list()
    if not texts:
        return np.full(len(dates), "NaT", "datetime64[us]")
    days = {order: np.array([*(_date(text, order) for text in texts), None], "datetime64[D]") for order in _ORDERS}
    codes = dates.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(len(texts)).to_numpy()
    readings = {order: days[order][codes] + clock for order in _possible_orders(texts, days, choices)}
    order, *others = readings
    if others and all(np.array_equal(days[order], days[other], equal_nan=True) for other in others):
        return readings[order]
    if others:
        order = _likeliest(readings, texts[0], choices)
    if re.match(r"\d\d?\W+\d\d?\W", texts[0]):
        choices.made |= _ORDERS[order][1]
    return readings[order]


def is_date(text: str) -> bool:
    return any(_date(text, order) for order in _ORDERS)


def _date(text: str, order: str) -> date | None:
    parts = re.findall(r"\d+|[^\W\d]{3,}", text.lower())
    if len(parts) == 1:
        parts = [text[:4], text[4:6], text[6:]]
    year, month, day = ((*parts, "1")[order.index(letter)] for letter in "ymd")
    if not month.isdecimal():
        if order == "ymd" and len(year) == 2:
            return None
        month = next((str(number) for number, names in enumerate(_MONTHS, 1) if re.match(names, month)), "")
    with suppress(ValueError):
        full_year = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 70 else 1900)
        if full_year in YEARS and len(day) <= 2:
            return date(full_year, int(month), int(day))
    return None


def _possible_orders(texts: list[str], days: dict[str, np.ndarray], choices: Choices) -> list[str]:
    """The orders that read every date that any order can read."""
    valid = {order: ~np.isnat(dates[:-1]) for order, dates in days.items()}
    short_year_first = valid["ymd"] & np.array([not text[:4].isdecimal() for text in texts])
    readable = valid["dmy"] | valid["mdy"] | (valid["ymd"] & ~short_year_first)
    orders = [order for order in valid if valid[order][readable].all() and valid[order].any()]
    if not readable.any():
        return orders or ["ymd"]
    asked = _asked_order(choices.given)
    if asked and not re.match(r"\d{4}|.*[^\W\d]{3}", texts[0]):
        orders = [order for order in orders if order == asked]
    if (corrected := _asked_order({name: choices.firm(name) for name in ("day_first", "date_format")})) in orders:
        return [str(corrected)]
    if orders:
        return orders
    best = asked or max(valid, key=lambda order: valid[order].sum())
    stray = texts[np.argmax(readable & ~valid[best])]
    raise TsadError(
        f"The date '{stray}' can't be read with the {_ORDERS[best][0].lower()}, and one order of day, month and year "
        "must hold for the whole column. Check day_first, or export the times as year-month-day."
    )


def _asked_order(options: dict[str, Any]) -> str | None:
    if options.get("date_format") == "ymd":
        return "ymd"
    return {True: "dmy", False: "mdy", None: None}[options.get("day_first")]


def _likeliest(readings: dict[str, np.ndarray], example: str, choices: Choices) -> str:
    """A wrong order tears a series into pieces a month or a year apart. Failing that: a hint, custom, or ask."""
    spread = {order: _spread(times) for order, times in readings.items()}
    least = min(spread.values())
    orders = [order for order in readings if least > 10 or spread[order] < 3 * least]
    if (hinted := _asked_order(choices.hints)) in orders:
        return str(hinted)
    if len(orders) > 1 and "-" not in example:
        orders = [order for order in orders if order != "ymd"]
    if len(orders) > 1 and "." in example and "dmy" in orders:
        orders = ["dmy"]
    if len(orders) == 1 or all(np.array_equal(readings[orders[0]], readings[o], equal_nan=True) for o in orders):
        return orders[0]
    shown = {order: _date(example, order) or date.min for order in orders}
    raise Question(
        f"Dates such as '{example}' can be read in more than one way, and nothing in the file says which number is "
        "the day and which the month. Set day_first to true or false"
        + (", or date_format to ymd." if "ymd" in orders else "."),
        "day_first",
        {f"{_ORDERS[order][0]} ({day.day} {day:%B %Y})": dict(_ORDERS[order][1]) for order, day in shown.items()},
    )


def _spread(times: np.ndarray) -> float:
    """The mean step over the usual step: 1 for an unbroken series."""
    steps = np.diff(np.sort(times[~np.isnat(times)])).astype(np.int64)
    steps = steps[steps > 0]
    return float(steps.mean() / np.quantile(steps, 0.5, method="lower")) if len(steps) else 1.0
