"""Take a DataFrame wherever a Dataset is wanted, by the column rules that hold for files."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.assembly.sensors import Sensors, no_sensors
from tsad_core.ingest.assembly.summer_time import unfolded
from tsad_core.ingest.cells.times import parse_times
from tsad_core.ingest.columns.labels import label_values
from tsad_core.ingest.columns.roles import Roles, find_roles
from tsad_core.ingest.options import NONE, Choices, Question, listed
from tsad_core.ingest.table import Table, distinct, is_unnamed, tidied, unique_names

_TELLING = (
    words.names_time,
    words.names_label,
    words.names_class,
    words.names_changepoint,
    words.names_counter,
    words.names_machine,
    is_unnamed,
)


def as_dataset(data: Dataset | pd.DataFrame) -> Dataset:
    """Keeps every row and the index, sorted if it is of times. Floats are shared with `data`, not copied."""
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


def _converted(frame: pd.DataFrame, odd: list[str]) -> Dataset:
    """Apply the rules for files to the columns that are not plainly sensors."""
    has_time = isinstance(frame.index, pd.DatetimeIndex)
    choices = Choices({"tag": NONE, "time": NONE if has_time else None})
    table = Table({name: _cells(frame[name]) for name in frame.columns if name in odd or name in ("x", "X")})
    roles = find_roles(table, choices)
    index = _time_index(frame, table, roles, choices) if roles.time else frame.index
    if roles.id and len(ids := distinct(table.columns[roles.id])) > 1:
        raise TsadError(
            f"Column '{roles.id}' names several machines or runs ({listed(ids)}). Keep the rows of one of them, or "
            "drop the column if it is not an ID."
        )
    changed = [name for name in roles.others if frame[name].dtype != np.float64]
    sensors = Sensors(len(changed), len(frame), ".", {})
    for name in changed:
        sensors.add(name, table.columns[name], Placing(None, len(frame)))
    sensors.report(choices)
    kept = set(roles.others) - set(changed) | set(sensors.names)
    frame = frame.drop(columns=[name for name in table.columns if name not in kept])
    if sensors.names:
        frame = frame.assign(**dict(zip(sensors.names, sensors.values, strict=False)))
    labels = (
        pd.Series(label_values(roles.label, table.columns[roles.label]), index, name="label") if roles.label else None
    )
    return Dataset(frame.set_axis(index), labels, units=sensors.units, notes=tuple(choices.notes))


def _cells(column: pd.Series) -> pl.Series:
    if column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(float, na_value=np.nan), nan_to_null=True)
    if column.dtype.kind == "M" and getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert("UTC")
    return tidied(pl.Series(column if column.dtype.kind in "mM" else column.astype("str")))


def _time_index(frame: pd.DataFrame, table: Table, roles: Roles, choices: Choices) -> pd.DatetimeIndex:
    if len(roles.time) == 1 and frame[roles.time[0]].dtype.kind == "M":
        return pd.DatetimeIndex(frame[roles.time[0]])
    times = parse_times({name: table.columns[name] for name in roles.time}, choices)
    return (times if times.hasnans else unfolded(times, None, choices)).rename(roles.time[0])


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
