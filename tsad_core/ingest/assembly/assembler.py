"""From a table to a Dataset. An Assembler keeps what it learns, so that a file can also come in pieces."""

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.label_files import LabelsFile
from tsad_core.ingest.assembly.long_tables import (
    check_grid,
    describe_tags,
    hold_slow_tag,
    lined_up,
    rows_by_code,
    tag_codes,
)
from tsad_core.ingest.assembly.machines import Machines
from tsad_core.ingest.assembly.remarks import not_blank, not_remarks
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.assembly.sensors import Sensors, no_sensors
from tsad_core.ingest.assembly.summer_time import unfolded
from tsad_core.ingest.cells.numbers import decimal_mark
from tsad_core.ingest.cells.times import parse_times
from tsad_core.ingest.cells.values import Kind, bad_quality
from tsad_core.ingest.columns.labels import label_values
from tsad_core.ingest.columns.roles import Roles, find_roles
from tsad_core.ingest.columns.time import check_undamaged, unpaired, unreadable_times
from tsad_core.ingest.options import Choices, listed
from tsad_core.ingest.table import Table, as_text, codes_of, distinct, rows_with, split_names, unique_names


class Assembler:
    def __init__(self, choices: Choices, in_pieces: bool = False) -> None:
        self.choices = choices
        self.roles = Roles()
        self.moved = 0  # rows of the last table that were out of order
        self.kinds: dict[str, Kind] = {}
        self.latest: pd.Timestamp | None = None
        self._in_pieces = in_pieces
        self._learnt = False
        self._machines = Machines(choices, in_pieces)
        self._rows = 0

    def learn(self, table: Table) -> None:
        """Settle the columns' roles, unless earlier rows have."""
        if self._learnt:
            return
        self.roles = find_roles(table, self.choices)
        names = distinct(table.columns[self.roles.tag]) if self.roles.tag else []
        known = {name.casefold(): name for name in [*table.columns, *names]}
        for option in ("drop", "states"):
            asked = split_names(self.choices.preferred(option) or [], lambda name: name.casefold() in known)
            if option in self.choices.given and (absent := [name for name in asked if name.casefold() not in known]):
                raise TsadError(
                    f"There is no column {listed(absent)} for {option}. Choose from {listed([*known.values()], 12)}."
                )
            if found := [known[name.casefold()] for name in asked if name.casefold() in known]:
                self.choices.made[option] = found
        self.kinds = dict.fromkeys(self.choices.made.get("states", ()), "states")
        self._learnt = True

    def times(self, table: Table) -> pd.DatetimeIndex:
        """Each row's time as it is written."""
        return parse_times({name: table.columns[name] for name in self.roles.time}, self.choices)

    def dataset(self, table: Table, labels_file: LabelsFile | None = None) -> Dataset:
        """Uses up the table."""
        self.choices.count(table.keep(not_blank(table)), "blank row", "Dropped {}.")
        if not len(table):
            return self._without_rows()
        if not self._in_pieces and "time" not in self.choices.given and (long := unpaired(table)):
            return self._from_pairs(long)
        self.learn(table)
        written = self._drop_untimed(table)
        if labels_file:
            self.roles.label = "\nlabels"  # no column can have this name
            table.columns[self.roles.label] = pl.Series(labels_file.for_rows(len(table)))
        wanted = self._wanted(table)
        table.keep(wanted)
        if not len(table):
            return self._without_rows()
        return self._assembled(table, None if written is None else written[wanted])

    def next_index(self, rows: int, times: pd.DatetimeIndex | None) -> pd.Index:
        """Count these rows as read. Without times, their numbers go on from the last piece's."""
        first, self._rows = self._rows, self._rows + rows
        if times is None:
            return pd.RangeIndex(first, self._rows)
        self.latest = times[-1]
        return times

    def _from_pairs(self, long: Table) -> Dataset:
        self.choices.notes.append("Each sensor has a time column of its own.")
        data = self.dataset(long)
        for option in ("time", "tag", "value"):
            data.options.pop(option, None)
        return data

    def _without_rows(self) -> Dataset:
        if not self._in_pieces:
            raise TsadError("The file has no rows of readings. Export a period that holds data, or check header_row.")
        index = pd.DatetimeIndex([], name="time") if self.roles.time else None
        return Dataset(pd.DataFrame(index=index, columns=list(self.kinds), dtype=float))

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
        if stray.sum() > max(5, len(times) / 5) or (untimed.all() and not self._in_pieces):
            example = as_text(table.columns[name])[int(stray.argmax())] or ""
            raise unreadable_times(name, f"gives no time for {stray.sum():,} rows, such as '{example[:40]}'")
        self.choices.count(table.keep(~untimed), "row", "Dropped {} without a valid time.")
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
        if self.roles.id and (machine := self._machines.chosen(self.roles.id, distinct(table.columns[self.roles.id]))):
            rows = rows_with(table.columns[self.roles.id], [machine])
            self.choices.count(int((wanted & ~rows).sum()), "row", f"Kept '{machine}', and left out {{}} of others.")
            wanted &= rows
        return wanted

    def _undated_key(self) -> str | None:
        return None if self.roles.time else self.roles.elapsed

    def _assembled(self, table: Table, written: pd.DatetimeIndex | None) -> Dataset:
        roles, columns = self.roles, list(table.columns)
        runs, ids = codes_of(table.columns[roles.id]) if roles.id and self.choices.made.get("runs") else (None, [])
        tags, names = tag_codes(table.columns[roles.tag]) if roles.tag else (None, [])
        rows_of = {} if tags is None else dict(zip(unique_names(names), rows_by_code(tags), strict=True))
        series = tags if runs is None else runs if tags is None else runs * len(names) + tags
        if written is not None:
            one_series = written.asi8 if series is None else written.asi8[series == series[0]]
            check_undamaged(roles.time[-1], one_series)
        times = None if written is None else unfolded(written, series, self.choices, self.latest)
        keys = self._keys(table, times, [] if series is None or tags is None else rows_by_code(series))
        placing = Placing.of(keys, runs)
        self.moved = placing.moved
        if tags is None:
            self._note_placing(table, placing)
        index = self.next_index(placing.size, None if times is None else self._times_at(placing.keys(keys), times))
        labels = roles.label and placing.values(label_values(roles.label, table.columns[roles.label]), "max")
        runs = None if runs is None else placing.keys(runs)
        sensors = self._long(table, rows_of, placing, keys, runs) if roles.tag else self._wide(table, placing)
        sensors.report(self.choices)
        if not sensors.names:
            raise no_sensors(columns)
        units = sensors.units | table.units
        return Dataset(
            sensors.frame(index),
            labels=pd.Series(labels, index, name="label") if roles.label else None,
            runs=None if runs is None else pd.Series(pd.array(ids, "str").take(runs), index, name=roles.id),
            units={name: units[name] for name in sensors.names if name in units},
            descriptions={name: table.descriptions[name] for name in sensors.names if name in table.descriptions},
            options=dict(self.choices.made),
            notes=tuple(self.choices.notes),
        )

    def _keys(self, table: Table, times: pd.DatetimeIndex | None, series: list[np.ndarray]) -> np.ndarray:
        """What orders the rows: microseconds, or row numbers."""
        if times is not None:
            keys = times.asi8
        elif self.roles.tag and self.roles.elapsed:
            keys = parse_times({"": table.columns[self.roles.elapsed]}, Choices({"date_format": "s"})).asi8
        else:
            return np.arange(len(table))
        return lined_up(keys, [rows for rows in series if len(rows)], self.choices) if series else keys

    def _times_at(self, keys: np.ndarray, written: pd.DatetimeIndex) -> pd.DatetimeIndex:
        index = pd.DatetimeIndex(keys.view("datetime64[us]"), name="time")
        if written.tz is None:
            return index
        return index.tz_localize("UTC").tz_convert(getattr(self.latest, "tz", None) or written.tz)

    def _note_placing(self, table: Table, placing: Placing) -> None:
        merged = len(table) - placing.size
        self.choices.count(placing.moved, "row", "Sorted by time: {} came before the row above.")
        self.choices.count(merged, "row", "Merged {} into another of the same time, averaging where they differ.")

    def _bad(self, table: Table, name: str) -> np.ndarray | None:
        found = (bad_quality(quality, table.columns[quality]) for quality in self.roles.quality.get(name, ()))
        flags = [bad for bad in found if bad is not None]
        return np.logical_or.reduce(flags) if flags else None

    def _wide(self, table: Table, placing: Placing) -> Sensors:
        names = self.roles.others
        mark = decimal_mark((table.columns[name] for name in names), self.choices)
        sensors = Sensors(len(names), placing.size, mark, self.kinds)
        for name in names:
            sensors.add(name, table.columns.pop(name), placing, self._bad(table, name))
        return sensors

    def _long(
        self, table: Table, rows_of: dict[str, np.ndarray], placing: Placing, keys: np.ndarray, runs: np.ndarray | None
    ) -> Sensors:
        check_grid(placing.size, len(rows_of), len(table))
        cells, bad = table.columns[str(self.roles.value)].rechunk(), self._bad(table, str(self.roles.value))
        sensors = Sensors(len(rows_of), placing.size, decimal_mark([cells], self.choices), self.kinds)
        times, merged, held = placing.keys(keys), 0, 0
        for name, rows in rows_of.items():
            own = placing.of_rows(rows)
            if sensors.add(name, cells.gather(rows), own, None if bad is None else bad[rows]):
                read = own.values(np.ones(len(rows)), "last") == 1
                merged += len(rows) - int(read.sum())
                held += hold_slow_tag(sensors.values[len(sensors.names) - 1], times, read, runs)
        self.choices.count(len(rows_of), "tag", "Turned a long table of {} into columns.")
        self.choices.count(merged, "reading", "Merged {} into another of the same tag and time.")
        self.choices.count(held, "cell", "Filled {} of slower tags with their latest reading.")
        describe_tags(table, self.roles.others, rows_of, self.choices)
        return sensors
