"""Time steps, gaps, spans and resampling. A step is in nanoseconds, and None where rows have no time."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
lazy from tsad_core.ingest import read_time

Duration = int | str  # a number of rows, or a time such as "30min"
Span = tuple[Any, Any]  # first and last time, both included; row positions where there is no time
Binning = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from readings and the bins' first rows to a reading each

LONGEST_SKIP = 3.5  # in steps: a skipped sample or two doesn't split a series
STEP_TOLERANCE = 1.5


def clock(index: pd.Index, step: int | None) -> np.ndarray:
    """Each row's time in steps since the first row. Rows without time are evenly spaced."""
    if step is None or not isinstance(index, pd.DatetimeIndex):
        return np.arange(len(index), dtype=float)
    times = _instants(index)
    return (times - times[:1]) / np.timedelta64(step, "ns")


def typical_step(data: Dataset) -> int | None:
    if not data.has_time:
        return None
    gaps = np.diff(_instants(data.frame.index)) / np.timedelta64(1, "ns")
    return int(np.quantile(gaps[gaps > 0], 0.5, method="lower")) if (gaps > 0).any() else None


def run_starts(data: Dataset) -> np.ndarray:
    runs = np.zeros(len(data), int) if data.runs is None else pd.factorize(data.runs)[0]
    return np.diff(runs, prepend=-2) != 0


def nanoseconds(duration: Any, name: str) -> int:
    try:
        length = pd.Timedelta(duration).value if isinstance(duration, str | datetime.timedelta) else -1
    except ValueError, OverflowError:
        length = -1
    if length < 0 or str(duration).isdigit():
        raise TsadError(f'{name} must be a length of time such as "30s", "10min" or "2h", not {duration!r}.')
    return length


def in_rows(duration: Duration, step: int | None, name: str) -> int:
    if str(duration).isdigit():
        return int(duration)
    length = nanoseconds(duration, name)
    if step is None:
        raise TsadError(f"The data has no time, so give {name} as a number of rows, not {duration!r}.")
    return math.ceil(length / step)


def describe_rows(rows: float, step: int | None) -> str:
    """So many rows in plain words: "5 min", "2.5 h", "12 rows"."""
    if step is None:
        return f"{rows:,.0f} row{'' if round(rows) == 1 else 's'}"
    seconds = rows * step / 1e9
    for unit, size, least in (("days", 86400, 2), ("h", 3600, 1), ("min", 60, 1), ("s", 1, 1)):
        if seconds >= size * least:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds * 1000:.3g} ms"


def written_rows(rows: int, step: int | None) -> str:
    """So many rows as a rule gives a wait: "30min", or "12" where there is no time."""
    if step is None:
        return str(rows)
    units = (("h", 3600 * 10**9), ("min", 60 * 10**9), ("s", 10**9), ("ms", 10**6), ("ns", 1))
    return next(f"{rows * step // size}{unit}" for unit, size in units if rows * step % size == 0)


def period_of(data: Dataset, ends: np.ndarray) -> Span:
    """Two row positions as a period of a plan."""
    first, last = data.frame.index[ends].sort_values().map(str) if data.has_time else ends.tolist()
    return first, last


def read_period(span: Span, data: Dataset) -> Span:
    """A typed period in ISO: dates are read as the data's own are written, and a bare last date covers its day."""

    def read(given: Any, end: bool) -> Any:
        if not data.has_time or not isinstance(given, str) or re.match(r"\d{4}-\d\d-\d\d.\d\d:", given):
            return given
        return str(read_time(given, data, end))

    return (read(span[0], False), read(span[1], True)) if np.shape(span) == (2,) else span


def span_rows(index: pd.Index, spans: Iterable[Span]) -> np.ndarray:
    """Flags for the rows inside any of the spans."""
    inside = np.zeros(len(index), bool)
    places = index if isinstance(index, pd.DatetimeIndex) else np.arange(len(index))
    for span in spans:
        try:
            first, last = (place(end, index) for end in span)
        except (TypeError, ValueError) as error:
            ends = "two times" if isinstance(index, pd.DatetimeIndex) else "two row numbers"
            raise TsadError(f"A period needs {ends}, its first and its last, not {span!r}.") from error
        if first > last:
            raise TsadError(f"The period from {first} to {last} ends before it starts.")
        if (
            isinstance(index, pd.DatetimeIndex) and index.is_monotonic_increasing
        ):  # a retrained model may have thousands of spans
            inside[_position(index, first, "left") : _position(index, last, "right")] = True
        else:
            inside |= (places >= first) & (places <= last)
    return inside


def resample(data: Dataset, step: int, special: Mapping[str, Binning] | None = None) -> Dataset:
    """Means over bins of one step, named by their start; `special` gives some sensors another way than the mean.

    A bin with a faulty row is faulty, and one with a cell out of range is out of range. Empty bins are dropped.
    """
    if not data.has_time:
        raise TsadError("The data has no time, so it cannot be resampled. Leave the step unset.")
    index = data.frame.index
    into_bin = index.tz_localize(None).as_unit("ns").asi8 % step  # by the wall clock, so that days start at midnight
    bins = (index - pd.to_timedelta(into_bin)).rename(index.name)
    first = run_starts(data) | (np.diff(bins.asi8, prepend=0) != 0)
    group, times = np.cumsum(first), bins[first]
    frame, sides = data.frame.groupby(group).mean().set_axis(times), data.out_of_range
    for name, binned in (special or {}).items():
        if name in frame and len(frame):
            frame[name] = binned(data.frame[name].to_numpy(), np.flatnonzero(first))
    return replace(
        data,
        frame=frame,
        notes=(*data.notes, f"Resampled {len(data):,} rows to {len(frame):,}, one every {describe_rows(1, step)}."),
        labels=None if data.labels is None else data.labels.groupby(group).max().set_axis(times),
        runs=None if data.runs is None else data.runs[first].set_axis(times),
        out_of_range=None
        if sides is None
        else np.sign(sides.astype(int).groupby(group).sum()).astype(np.int8).set_axis(times),
    )


def is_finer(data: Dataset, step: int | None) -> bool:
    """Whether the data must be resampled to a model's step. Coarser data cannot be brought there, and is refused."""
    own = typical_step(data)
    if step is None or own is None:
        return False
    if own > step * STEP_TOLERANCE and len(data) > 10:
        ours, theirs = describe_rows(1, step), describe_rows(1, own)
        raise TsadError(
            f"This data has a row every {theirs}, but the model learnt from a row every {ours}. "
            f"Export finer data, or train again with a step of {theirs}."
        )
    return own < step / STEP_TOLERANCE


def _position(index: pd.DatetimeIndex, time: pd.Timestamp, side: Literal["left", "right"]) -> int:
    whole = time.as_unit(index.unit)  # rounded down, where the index is coarser
    return int(index.searchsorted(whole, side if whole == time else "right"))


def _instants(index: pd.DatetimeIndex) -> np.ndarray:
    return (index if index.tz is None else index.tz_convert(None)).to_numpy()


def place(end: Any, index: pd.Index) -> Any:
    if not isinstance(index, pd.DatetimeIndex):
        return int(end)
    if isinstance(end, int | float) or pd.isna(time := pd.Timestamp(end)):
        raise TypeError(end)
    if time.tz is None or index.tz is None:
        return time.tz_localize(index.tz, ambiguous=True, nonexistent="shift_forward")
    return time
