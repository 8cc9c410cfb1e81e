"""Columns beside a time that only repeat a part of it."""

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.table import is_text


def calendar_fields(times: pd.DatetimeIndex) -> list[np.ndarray]:
    """The year and the month come first. Weekdays are counted in four ways."""
    weekdays = [(times.day_of_week + shift) % 7 + base for shift in (0, 1) for base in (0, 1)]
    fields = [
        times.year,
        times.month,
        times.day,
        times.day_of_year,
        times.hour,
        times.minute,
        times.isocalendar().week,
        *weekdays,
    ]
    return [field.to_numpy(float, na_value=np.nan) for field in fields]


def is_calendar_part(name: str, cells: pl.Series, fields: list[np.ndarray]) -> bool:
    """By its name and range, or, in any language, by following a field of the time as it changes."""
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    known = numbers[np.isfinite(numbers)]
    if (known % 1).any():
        return False
    if highest := words.calendar_range(name):
        return bool(((known >= 0) & (known <= highest)).all()) and (len(known) > 0 or is_text(cells))
    if (numbers == fields[0]).all() or (len(set(known)) > 1 and (numbers == fields[1]).all()):
        return True
    goes_round = min((np.diff(known) < 0).sum(), (np.diff(known) > 0).sum()) > 1
    return bool(goes_round) and any(np.array_equal(known, field[np.isfinite(numbers)]) for field in fields)
