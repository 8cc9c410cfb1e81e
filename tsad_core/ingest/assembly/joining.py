"""Several files of one machine as one Dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.cells.values import mixed_units
from tsad_core.ingest.limits import check_shape
from tsad_core.ingest.options import Choices


def joined(parts: list[Dataset]) -> Dataset:
    """In time order. Files without times are separate runs, since nothing says that one continues another."""
    choices = Choices({})
    choices.notes = [f"File {number}: {note}" for number, part in enumerate(parts, 1) for note in part.notes]
    parts = _with_shared_names(parts)
    names = list(dict.fromkeys(name for part in parts for name in part.sensors))
    check_shape(sum(map(len, parts)), len(names))
    times, runs = _times(parts), _runs(parts)
    codes, ids = (None, None) if runs is None else pd.factorize(runs)
    placing = Placing.of(np.arange(sum(map(len, parts))) if times is None else times.asi8, codes)
    rows = placing.keys(np.arange(sum(map(len, parts))))
    index = pd.RangeIndex(placing.size) if times is None else times[rows]
    values, clashes, readings = np.empty((len(names), placing.size)), 0, 0
    for position, name in enumerate(names):
        column = _end_to_end([part.frame.get(name) for part in parts], parts)
        values[position] = placing.values(column, "last")
        if placing.target is not None:
            clashes += int((~np.isnan(column) & (values[position][placing.target] != column)).sum())
        readings += int((~np.isnan(column)).sum())
    if clashes > max(readings / 4, len(names)):
        raise TsadError(
            "The files give different readings for the same sensors at the same times, so they seem to be of "
            "different machines. Read them one at a time."
        )
    choices.count(len(parts), "file", "Joined {}." if times is not None else "Took {} without times as separate runs.")
    choices.count(sum(map(len, parts)) - placing.size, "row", "Merged {} into another file's row of the same time.")
    choices.count(clashes, "reading", "Replaced {} by a later file's.")
    choices.count(sum(any(name not in part.frame for part in parts) for name in names), "sensor", "Some files lack {}.")
    labelled = any(part.labels is not None for part in parts)
    labels = placing.values(_end_to_end([part.labels for part in parts], parts), "max")
    flags = [pd.DataFrame() if part.out_of_range is None else part.out_of_range for part in parts]
    beyond = {name: _end_to_end([own.get(name) for own in flags], parts) for own in flags for name in own}
    beyond = {name: np.nan_to_num(placing.values(sides, "last")).astype(np.int8) for name, sides in beyond.items()}
    states: dict[str, dict[str, float]] = {}
    for part in parts:
        states |= {name: states.get(name, {}) | own for name, own in part.states.items()}
    return Dataset(
        pd.DataFrame(values.T, index, names, copy=False),
        labels=pd.Series(labels, index, name="label") if labelled else None,
        runs=None if codes is None or ids is None else pd.Series(ids.take(codes[rows]), index, name="run"),
        units=_units(parts),
        descriptions={name: text for part in parts for name, text in part.descriptions.items()},
        options=_shared_options(parts),
        notes=tuple(choices.notes),
        states=states,
        out_of_range=pd.DataFrame(beyond, index) if beyond else None,
    )


def _with_shared_names(parts: list[Dataset]) -> list[Dataset]:
    """Each sensor under its first spelling, unless a file itself tells two sensors apart by case."""
    spelling: dict[str, str] = {}
    for part in reversed(parts):
        spelling |= {name.casefold(): name for name in part.sensors}
    if any(len({name.casefold() for name in part.sensors}) < len(part.sensors) for part in parts):
        return parts
    return [
        part if all(spelling[n.casefold()] == n for n in part.sensors) else _respelt(part, spelling) for part in parts
    ]


def _respelt(part: Dataset, spelling: dict[str, str]) -> Dataset:
    flags = part.out_of_range
    return replace(
        part,
        frame=part.frame.rename(columns=lambda name: spelling[name.casefold()]),
        units={spelling[name.casefold()]: unit for name, unit in part.units.items()},
        descriptions={spelling[name.casefold()]: text for name, text in part.descriptions.items()},
        states={spelling[name.casefold()]: own for name, own in part.states.items()},
        out_of_range=None if flags is None else flags.rename(columns=lambda name: spelling[name.casefold()]),
    )


def _end_to_end(columns: list[pd.Series | None], parts: list[Dataset]) -> np.ndarray:
    pairs = zip(columns, parts, strict=True)
    return np.concatenate(
        [np.full(len(part), np.nan) if column is None else column.to_numpy() for column, part in pairs]
    )


def _times(parts: list[Dataset]) -> pd.DatetimeIndex | None:
    if not any(part.has_time for part in parts):
        return None
    if not all(part.has_time for part in parts):
        raise TsadError("Some of the files have times and some have none, so they can't be joined. Read them apart.")
    zones = {part.frame.index.tz for part in parts}
    if None in zones and len(zones) > 1:
        raise TsadError("Some of the files give a time zone and some don't. Set time_zone to that of the plant.")
    first, *rest = (part.frame.index.tz_convert("UTC") if len(zones) > 1 else part.frame.index for part in parts)
    return first.append(rest)


def _runs(parts: list[Dataset]) -> pd.Series | None:
    if parts[0].has_time and all(part.runs is None for part in parts):
        return None
    runs = [
        pd.Series([f"file {number}"] * len(part)) if part.runs is None else part.runs
        for number, part in enumerate(parts, 1)
    ]
    return pd.concat(runs, ignore_index=True)


def _units(parts: list[Dataset]) -> dict[str, str]:
    units: dict[str, str] = {}
    for part in parts:
        for name, unit in part.units.items():
            if units.setdefault(name, unit) != unit:
                raise mixed_units(name, [units[name], unit])
    return units


def _shared_options(parts: list[Dataset]) -> dict[str, Any]:
    """The choices that hold for every file. A date order holds for all once one file has shown it."""
    shared = {
        name: value for name, value in parts[0].options.items() if all(p.options.get(name) == value for p in parts)
    }
    names = dict.fromkeys(name for part in parts for name in part.on_change)
    if on_change := [name for name in names if all(name in part.frame for part in parts)]:
        shared["on_change"] = on_change
    orders = {part.options["day_first"] for part in parts if "day_first" in part.options}
    return shared | ({"day_first": orders.pop()} if len(orders) == 1 else {})
