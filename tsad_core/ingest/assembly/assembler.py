"""From a table to a Dataset. An Assembler keeps what it learns, so that a file can also come in pieces."""

from dataclasses import asdict, replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.arrivals import Arrivals
from tsad_core.ingest.assembly.holding import Hold
from tsad_core.ingest.assembly.label_files import LabelsFile
from tsad_core.ingest.assembly.long_tables import Tags, check_grid, lined_up
from tsad_core.ingest.assembly.machines import Machines
from tsad_core.ingest.assembly.remarks import not_blank, not_remarks
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.assembly.sensors import Sensors, no_sensors
from tsad_core.ingest.assembly.summer_time import unfolded
from tsad_core.ingest.cells.numbers import decimal_mark
from tsad_core.ingest.cells.times import parse_times
from tsad_core.ingest.cells.values import Kind
from tsad_core.ingest.columns.labels import ask_if_label, label_values
from tsad_core.ingest.columns.reshaping import transposed, unpaired
from tsad_core.ingest.columns.roles import Roles, find_roles
from tsad_core.ingest.columns.time import check_undamaged, unreadable_times
from tsad_core.ingest.options import NONE, Choices, listed
from tsad_core.ingest.table import Table, as_text, codes_of, distinct, rows_with, split_names


class Assembler:
    def __init__(self, choices: Choices, arrivals: Arrivals | None = None) -> None:
        """With `arrivals`, each table continues the one before."""
        self.choices, self._arrivals = choices, arrivals
        self.roles, self.learnt = Roles(), False
        self.kinds: dict[str, Kind] = {}
        self.rows = 0  # given so far
        self._tags = Tags(choices, arrivals is not None)
        self._zone: tzinfo | None = None
        self._machines = Machines(choices, arrivals is not None)

    def state(self) -> dict[str, Any]:
        holds = {name: asdict(hold) for name, hold in self._tags.holds.items()}
        arrivals = self._arrivals and self._arrivals.state()
        return {"rows": self.rows, "kinds": dict(self.kinds), "holds": holds, "arrivals": arrivals}

    def restore(self, state: dict[str, Any]) -> None:
        assert self._arrivals
        self.rows, self.kinds = state.get("rows", 0), self.kinds | state.get("kinds", {})
        self._tags.holds = {name: Hold(**hold) for name, hold in state.get("holds", {}).items()}
        self._arrivals.restore(state.get("arrivals", {}))

    @property
    def latest(self) -> pd.Timestamp | None:
        latest = self._arrivals and self._arrivals.latest
        return None if latest is None else pd.Timestamp(latest, unit="us", tz=self._zone)

    def learn(self, table: Table) -> None:
        """Settle the columns' roles, unless earlier rows have."""
        if self.learnt:
            return
        self.roles, self.learnt = find_roles(table, self.choices), True
        names = distinct(table.columns[self.roles.tag]) if self.roles.tag else []
        known = {name.casefold(): name for name in [*table.columns, *names]}
        for option in ("drop", "states", "on_change"):
            asked = split_names(self.choices.preferred(option) or [], lambda name: name.casefold() in known)
            absent = [name for name in asked if name.casefold() not in known and name != NONE]
            if self._arrivals and self.roles.tag:  # a tag may first report later
                absent = []
            elif absent and option in self.choices.given:
                raise TsadError(
                    f"There is no column {listed(absent)} for {option}. Choose from {listed([*known.values()], 12)}."
                )
            if found := [known.get(name.casefold(), name) for name in asked if name not in absent]:
                self.choices.made[option] = found
        self.kinds |= dict.fromkeys(self.choices.made.get("states", ()), "states")

    def times(self, table: Table) -> pd.DatetimeIndex:
        """Each row's time as it is written."""
        return parse_times({name: table.columns[name] for name in self.roles.time}, self.choices)

    def dataset(self, table: Table, labels_file: LabelsFile | None = None, last: bool = True) -> Dataset:
        """Uses up the table. Unless it is the `last`, rows whose time is unfinished or in doubt are held back."""
        table = self._arrivals.after_waiting(table, self.choices) if self._arrivals else table
        self.choices.count(table.keep(not_blank(table)), "blank row", "Dropped {}.")
        if not len(table):
            return self._without_rows()
        if not self._arrivals and not self.learnt:
            table = transposed(table, self.choices) or table
            if "time" not in self.choices.given and (long := unpaired(table)):
                return self._from_pairs(long)
        self.learn(table)
        if not (self._arrivals or self.roles.label or self.roles.tag or self.choices.preferred("label")):
            for name in self.roles.others:
                ask_if_label(name, table.columns[name])
        if self.roles.more_values:
            table.columns[str(self.roles.value)] = self.roles.values(table)
        written = self._drop_untimed(table)
        if labels_file:
            self.roles.label = "\nlabels"  # no column can have this name
            table.columns[self.roles.label] = pl.Series(labels_file.for_rows(len(table)))
        table.keep(wanted := self._wanted(table))
        if not len(table):
            return self._without_rows()
        return self._in_order(table, None if written is None else written[wanted], last)

    def in_place(self, table: Table, index: pd.Index) -> Dataset:
        """A wide table whose rows all stay where they are."""
        return self._assembled(table, Placing(None, len(index)), index)

    def _from_pairs(self, long: Table) -> Dataset:
        self.choices.notes.append("Each sensor has a time column of its own.")
        self.learn(long)
        data = self.dataset(long)
        for option in ("time", "tag", "value"):
            data.options.pop(option, None)
        return data

    def _without_rows(self) -> Dataset:
        if not self._arrivals:
            raise TsadError("The file has no rows of readings. Export a period that holds data, or check header_row.")
        index = pd.DatetimeIndex([], name="time") if self.roles.time else None
        return Dataset(pd.DataFrame(index=index, columns=[], dtype=float))

    def _drop_untimed(self, table: Table) -> pd.DatetimeIndex | None:
        """Drop footers, totals and repeated headers, and give the times of the rows that are left."""
        if not self.roles.time:
            self.choices.count(table.keep(not_remarks(table)), "row", "Dropped {} of remarks, totals or headers.")
            return None
        times = self.times(table)
        if not times.hasnans:
            return times
        name, untimed = self.roles.time[0], times.isna()
        stray = untimed & not_remarks(table)
        if not self.rows and (stray.sum() > max(5, len(times) / 5) or (untimed.all() and not self._arrivals)):
            example = as_text(table.columns[name])[int(stray.argmax())] or ""
            raise unreadable_times(name, f"gives no time for {stray.sum():,} rows, such as '{example[:40]}'")
        note = self.choices.lose if stray.any() else self.choices.count
        note(table.keep(~untimed), "row", "Dropped {} without a valid time.")
        return times[~untimed]

    def _wanted(self, table: Table) -> np.ndarray:
        """The rows of the chosen machine, with the tags that are wanted."""
        wanted = np.ones(len(table), bool)
        for name in filter(None, (self.roles.tag, self.roles.id, self.roles.tag and self._undated_key())):
            filled = table.columns[name].is_not_null().to_numpy()
            self.choices.count(int((wanted & ~filled).sum()), "row", f"Dropped {{}} with nothing in '{name}'.")
            wanted &= filled
        if self.roles.tag and (unwanted := self.choices.made.get("drop")):
            rows = rows_with(table.columns[self.roles.tag], unwanted)
            self.choices.count(int(rows.sum()), "reading", "Left out {} as asked.")
            wanted &= ~rows
        if self.roles.tag and (markers := self._tags.markers(table, self.roles)):
            self.choices.count(len(markers), "tag", f"Left out {{}} with no good reading: {listed(markers)}.")
            wanted &= ~rows_with(table.columns[self.roles.tag], markers)
        ids, sensors = (
            distinct(table.columns[self.roles.id]) if self.roles.id else [],
            [] if self.roles.tag else self.roles.others,
        )
        if self.roles.id and (machine := self._machines.chosen(self.roles.id, ids, sensors)):
            rows = rows_with(table.columns[self.roles.id], [machine])
            self.choices.count(int((wanted & ~rows).sum()), "row", f"Kept '{machine}', and left out {{}} of others.")
            wanted &= rows
        return wanted

    def _undated_key(self) -> str | None:
        return None if self.roles.time else self.roles.elapsed

    def _in_order(self, table: Table, written: pd.DatetimeIndex | None, last: bool) -> Dataset:
        roles = self.roles
        runs, ids = codes_of(table.columns[roles.id]) if roles.id and self.choices.made.get("runs") else (None, [])
        tags = self._tags.codes(table.columns[roles.tag]) if roles.tag else None
        series = tags if runs is None else runs if tags is None else runs * len(self._tags.holds) + tags
        keys = self._keys(table, written, series, last)
        if self._arrivals and runs is None and (written is not None or tags is not None):
            ready = self._ready(table, keys, tags, last)
            if not ready.any():
                return self._without_rows()
            keys, tags = keys[ready], None if tags is None else tags[ready]
        placing = Placing.of(keys, runs)
        index = (
            pd.RangeIndex(self.rows, self.rows + placing.size) if written is None else self._times(placing.keys(keys))
        )
        if self._arrivals and runs is None and written is not None:
            self._arrivals.given(index.asi8)
        if tags is None:
            merged = len(table) - placing.size
            self.choices.count(placing.moved, "row", "Sorted by time: {} came before the row above.")
            self.choices.count(merged, "row", "Merged {} into another of the same time, averaging where they differ.")
        runs = None if runs is None else placing.keys(runs)
        columns, data = list(table.columns), self._assembled(table, placing, index, tags, runs)
        if not data.sensors and self.rows == len(data):
            raise no_sensors(columns)
        return data if runs is None else replace(data, runs=pd.Series(pd.array(ids, "str")[runs], index, name=roles.id))

    def _keys(
        self, table: Table, written: pd.DatetimeIndex | None, series: np.ndarray | None, last: bool
    ) -> np.ndarray:
        """What orders the rows: microseconds, or row numbers."""
        if written is not None:
            check_undamaged(self.roles.time[-1], written.asi8 if series is None else written.asi8[series == series[0]])
            times = unfolded(written, series, self.choices, self.latest, last)
            keys, self._zone = times.asi8, self._zone or times.tz
        elif self.roles.tag and self.roles.elapsed:
            keys = parse_times({"": table.columns[self.roles.elapsed]}, Choices({"date_format": "s"})).asi8
        else:
            return np.arange(len(table))
        if series is None or not self.roles.tag:
            return keys
        return lined_up(keys, series, self.choices, self._arrivals is not None)

    def _ready(self, table: Table, keys: np.ndarray, tags: np.ndarray | None, last: bool) -> np.ndarray:
        """Narrow the table to the rows that can be given now, and flag them."""
        assert self._arrivals
        ready, waiting = np.ones(len(keys), bool), np.zeros(len(keys), bool)
        if self.roles.time:
            ready, waiting = self._arrivals.sort_out(self._times(keys), self.choices, last)
        if tags is not None and ready.any() and not last:
            waiting |= ready & (keys > self._tags.last_complete(keys[ready], tags[ready]))
        if waiting.any():
            self._arrivals.waiting = table.sliced(slice(None))
            self._arrivals.waiting.keep(waiting)
        table.keep(ready := ready & ~waiting)
        return ready

    def _times(self, keys: np.ndarray) -> pd.DatetimeIndex:
        index = pd.DatetimeIndex(keys.view("datetime64[us]"), name="time")
        return index if self._zone is None else index.tz_localize("UTC").tz_convert(self._zone)

    def _assembled(
        self,
        table: Table,
        placing: Placing,
        index: pd.Index,
        tags: np.ndarray | None = None,
        runs: np.ndarray | None = None,
    ) -> Dataset:
        roles = self.roles
        labels = roles.label and placing.values(label_values(roles.label, table.columns[roles.label]), "max")
        mark = decimal_mark(
            map(table.columns.__getitem__, [roles.value] if roles.value else roles.others), self.choices
        )
        if tags is not None:
            check_grid(placing.size, len(self._tags.holds), len(table))
            sensors = Sensors(len(self._tags.holds), placing.size, mark, self.kinds, self.choices)
            self._tags.add_to(sensors, table, roles, tags, placing, runs)
        else:
            sensors = Sensors(len(roles.others), placing.size, mark, self.kinds, self.choices)
            for name in roles.others:
                sensors.add(name, table.columns.pop(name), placing, roles.disowned(table, name))
        sensors.report()
        self.rows += len(index)
        units = sensors.units | table.units
        return Dataset(
            sensors.frame(index),
            labels=pd.Series(labels, index, name="label") if roles.label else None,
            units={name: units[name] for name in sensors.names if name in units},
            descriptions={name: table.descriptions[name] for name in sensors.names if name in table.descriptions},
            options=dict(self.choices.made),
            notes=tuple(self.choices.notes),
            states=sensors.states,
            out_of_range=pd.DataFrame(sensors.out_of_range, index) if sensors.out_of_range else None,
        )
