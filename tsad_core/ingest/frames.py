"""Take a DataFrame wherever a Dataset is wanted, by the column rules that hold for files."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.assembly.sensors import no_sensors
from tsad_core.ingest.assembly.summer_time import unfolded
from tsad_core.ingest.options import NONE, Choices, Question, listed
from tsad_core.ingest.table import Table, distinct, is_unnamed, tidied, unique_names

_INDEX = "(index)"
_TELLING = (
    words.names_time,
    words.names_label,
    words.names_class,
    words.names_changepoint,
    words.names_counter,
    words.names_machine,
    words.names_quality,
    words.calendar_range,
    is_unnamed,
)


def as_dataset(data: Dataset | pd.DataFrame) -> Dataset:
    """A wide frame keeps every row and its index, sorted if it is of times, and shares its floats with `data`."""
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, pd.DataFrame):
        kind = f"{type(data).__module__.partition('.')[0]}.{type(data).__name__}".removeprefix("builtins.")
        raise TsadError(f"Expected a pandas DataFrame, or a Dataset from tsad.read, but got {kind}.")
    if not len(data):
        raise TsadError("The table has no rows. Give a row for each time and a column for each sensor.")
    given = tuple(map(str, data.columns.tolist()))
    names, telling, units = _judge_names(given)
    frame = data.copy(deep=False)
    if names != given or data.columns.dtype != "str":
        frame.columns = pd.Index(names, dtype="str")
    odd = [
        name for name, kind in zip(names, data.dtypes.tolist(), strict=True) if kind != np.float64 or name in telling
    ]
    try:
        dataset = _converted(frame, odd) if odd else Dataset(frame)
    except Question as question:
        raise TsadError(f"{question} For a DataFrame, convert or drop the column in pandas instead.") from None
    if not dataset.frame.shape[1]:
        raise no_sensors(list(names))
    dataset.units.update({name: unit for name, unit in units if name in dataset.frame})
    return _in_time_order(_finite(dataset))


@lru_cache(maxsize=16)
def _judge_names(given: tuple[str, ...]) -> tuple[tuple[str, ...], frozenset[str], tuple[tuple[str, str], ...]]:
    """Tidy names; those that may belong to something other than a sensor; and the units in them."""
    names = tuple(unique_names(given))
    telling = frozenset(name for name in names if any(tells(name) for tells in _TELLING))
    return names, telling, tuple((name, unit) for name in names if (unit := words.unit_in_name(name)))


def table_of(frame: pd.DataFrame) -> Table:
    """With an index of times as its first column."""
    timed = [(frame.index.name or "time", frame.index.to_series())] if isinstance(frame.index, pd.DatetimeIndex) else []
    named = [*timed, *frame.items()]
    return Table(dict(zip(unique_names(name for name, _ in named), (_cells(cells) for _, cells in named), strict=True)))


def _converted(frame: pd.DataFrame, odd: list[str]) -> Dataset:
    """Only the columns that may be more than plain sensors go through the rules, which spares copying the rest."""
    names, has_time = frame.columns.tolist(), isinstance(frame.index, pd.DatetimeIndex)
    may_be_long, vouched = len(names) - len(odd) <= 3, any(map(words.names_quality, odd))
    ruled = {name: frame[name] for name in names if may_be_long or vouched or name in odd or name in ("x", "X")}
    timed = {_INDEX: frame.index.to_series()} if has_time else {}
    table = Table({name: _cells(column) for name, column in (timed | ruled).items()})
    assembler = Assembler(Choices({"tag": None if may_be_long else NONE, "time": _INDEX if has_time else None}))
    assembler.learn(table)
    roles = assembler.roles
    if roles.id and len(ids := distinct(table.columns[roles.id])) > 1:
        raise TsadError(
            f"Column '{roles.id}' names several machines or runs ({listed(ids)}). Keep the rows of one of them, or "
            "drop the column if it is not an ID."
        )
    written = frame.index if has_time else frame[roles.time[0]] if len(roles.time) == 1 else None
    index = pd.DatetimeIndex(written) if written is not None and written.dtype.kind == "M" else None
    if roles.tag:
        data = replace(assembler.dataset(table), options={"on_change": assembler.choices.made.get("on_change", [])})
        return (
            data if index is None or index.tz is None else data.take(slice(None), data.frame.index.tz_convert(index.tz))
        )
    if index is None and roles.time:
        index = assembler.times(table).rename(roles.time[0])
        index = index if index.hasnans else unfolded(index, None, assembler.choices, None, True).rename(index.name)
    shared = {name for name in roles.others if ruled[name].dtype == np.float64 and name not in roles.quality}
    roles.others = [name for name in roles.others if name not in shared]
    data = assembler.in_place(table, frame.index if index is None else index)
    unused = ruled.keys() - {*shared, *data.sensors}
    frame = (frame.drop(columns=unused) if unused else frame).set_axis(data.frame.index)
    for name, values in zip(data.sensors, data.frame.to_numpy().T, strict=True):
        frame[name] = values
    return replace(data, frame=frame, options={})


def _cells(column: pd.Series) -> pl.Series:
    if column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(float, na_value=np.nan), nan_to_null=True)
    if column.dtype.kind == "M" and getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert("UTC")
    elif column.dtype.kind == "M":
        return pl.Series(column.to_numpy().astype("datetime64[us]"))
    return tidied(pl.Series(column if column.dtype.kind in "mM" else column.astype("str")))


def _finite(data: Dataset) -> Dataset:
    frame = data.frame
    step = max(1, 2**20 // frame.shape[1])
    blocks = [frame] if len(frame) <= step else (frame.iloc[row : row + step] for row in range(0, len(frame), step))
    if not any(np.isinf(block.to_numpy()).any() for block in blocks):
        return data
    return replace(data, frame=frame.replace([np.inf, -np.inf], np.nan))


def _in_time_order(data: Dataset) -> Dataset:
    index = data.frame.index
    if not data.has_time or (index.is_monotonic_increasing and not index.hasnans):
        return data
    if index.hasnans:
        raise TsadError(f"{index.isna().sum():,} of the rows have no time. Drop those rows, or give them one.")
    return data.take(np.argsort(index.asi8, kind="stable"))
