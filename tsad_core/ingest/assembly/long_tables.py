"""Lining up the tags of a long table, whose times need not agree."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.assembly.arrivals import PATIENCE
from tsad_core.ingest.assembly.holding import Hold, is_on_change
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.assembly.sensors import Sensors
from tsad_core.ingest.cells.values import mixed_units
from tsad_core.ingest.columns.roles import Roles
from tsad_core.ingest.limits import check_shape
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import Table, as_text, codes_of, distinct, is_text, unique_names

_SECOND = 10**6
_ROUND_STEPS = np.array(
    [factor * 10**power for power in range(6) for factor in (1, 2, 5)]
    + [_SECOND * unit * factor for unit in (1, 60) for factor in (1, 2, 5, 10, 15, 20, 30)]
    + [_SECOND * 3600 * hours for hours in (1, 2, 3, 4, 6, 8, 12, 24)]
)
_MOST_CELLS_A_READING = 50


class Tags:
    """A long table's tags, in the order of their first appearance in any of its pieces."""

    def __init__(self, choices: Choices, in_pieces: bool) -> None:
        self.holds: dict[str, Hold] = {}
        self._choices, self._in_pieces = choices, in_pieces

    def codes(self, cells: pl.Series) -> np.ndarray:
        """Each row's position among the tags. A no-break space doesn't make another tag."""
        codes, written = codes_of(cells)
        names = [name if name in self.holds else unique_names([name.replace("\xa0", " ")])[0] for name in written]
        self.holds |= {name: Hold() for name in names if name not in self.holds}
        positions = {name: position for position, name in enumerate(self.holds)}
        return np.array([positions[name] for name in names])[codes]

    def markers(self, table: Table, roles: Roles) -> list[str]:
        """Rare tags that never have a good reading: a logger's notes to itself, such as that it was stopped."""
        cells, bad = table.columns[str(roles.tag)], roles.disowned(table, str(roles.value))
        if bad is None or not bad.any():
            return []
        counts = dict(as_text(cells).drop_nulls().value_counts().iter_rows())
        never_good = counts.keys() - {*distinct(cells.filter(~bad)), *self.holds}
        return sorted(name for name in never_good if self._in_pieces or counts[name] * 10 <= max(counts.values()))

    def last_complete(self, times: np.ndarray, codes: np.ndarray) -> int:
        """The latest time for which no more readings are to be expected."""
        recent, holds = np.unique(times)[-PATIENCE - 1 :], self.holds.values()
        newest = np.full(len(holds), recent[0] - 1)
        np.maximum.at(newest, codes, times)
        all_known = len(recent) > 1 or any(hold.age for hold in holds)
        if all_known and (newest == recent[-1]).all() and not self._choices.made.get("tag_step"):
            return int(recent[-1])
        lagging = newest[[hold.keeps_pace and hold.age == 1 for hold in holds]].min(initial=recent[-1] - 1)
        return int(max(lagging, recent[0]) if len(recent) > PATIENCE else lagging)

    def add_to(
        self, sensors: Sensors, table: Table, roles: Roles, codes: np.ndarray, placing: Placing, runs: np.ndarray | None
    ) -> None:
        choices, value = self._choices, str(roles.value)
        rows_of = dict(zip(self.holds, rows_by_code(codes, len(self.holds)), strict=True))
        cells, bad = table.columns[value].rechunk(), roles.disowned(table, value)
        on_change, merged, held, silent = list(choices.made.get("on_change", ())), 0, 0, 0
        grid = sensors.values  # a tag's place in it is never after its code, so it is read before it is written over
        grid[:] = np.nan
        if sensors.mark == "." or not is_text(cells):
            numbers = np.where(False if bad is None else bad, np.nan, cells.cast(pl.Float64, strict=False).to_numpy())
            grid[codes, placing.of_rows(np.arange(len(codes))).target] = numbers
        for (name, rows), values, is_full in zip(rows_of.items(), grid, np.isfinite(grid).all(axis=1), strict=True):
            if is_full and len(rows) == placing.size:
                sensors.add_numbers(name, values)
                self.holds[name].keep_up(values)
                continue
            own = placing.of_rows(rows)
            if not sensors.add(name, cells.gather(rows), own, None if bad is None else bad[rows]):
                continue
            reports = np.flatnonzero(own.values(np.ones(len(rows)), "last") == 1)
            shows_enough = not self._in_pieces or (self.holds[name].age is None and placing.size >= 10 * PATIENCE)
            may_guess = shows_enough and name not in on_change and not choices.firm("on_change")
            on_change += [name] if may_guess and is_on_change(reports, placing.size) else []
            merged += len(rows) - len(reports)
            filled = self.holds[name].fill(sensors.values[len(sensors.names) - 1], reports, name in on_change, runs)
            held, silent = held + filled, silent + placing.size - len(reports) - filled
        choices.made |= {"on_change": on_change} if on_change else {}
        choices.count(len(rows_of), "tag", "Turned a long table of {} into columns.")
        choices.count(merged, "reading", "Merged {} into another of the same tag and time.")
        choices.count(held, "cell", "Filled {} of slower tags with their latest reading.")
        choices.count(silent, "cell", "Left {} empty where a tag did not report.")
        _describe(table, roles.others, rows_of, choices)


def rows_by_code(codes: np.ndarray, count: int = 0) -> list[np.ndarray]:
    order, stops = np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count)).tolist()
    return [order[start:stop] for start, stop in pairwise([0, *stops])]


def lined_up(times: np.ndarray, series: np.ndarray, choices: Choices, in_pieces: bool) -> np.ndarray:
    """Each reading's time in microseconds; moved to the nearest usual step if the tags have times of their own."""
    seconds = choices.made.get("tag_step", choices.hints.get("tag_step") if in_pieces else choices.firm("tag_step"))
    if seconds is None and (step := _common_step(times, series, 20 if in_pieces else 2)):
        seconds = choices.hints.get("tag_step", step / _SECOND)
    if not seconds:
        return times
    choices.made["tag_step"], step = seconds, max(1, round(seconds * _SECOND))
    snapped = (times + step // 2) // step * step
    moved = int((snapped != times).sum())
    choices.count(moved, "reading", f"The tags have times of their own: moved {{}} to the nearest {seconds:g} s.")
    return snapped


def _common_step(times: np.ndarray, series: np.ndarray, fewest: int) -> int | None:
    """None if the tags share their times, or none has the `fewest` readings that it takes to tell."""
    if (count := len(pd.unique(times))) < fewest:
        return None
    own = [_ascending(times[rows]) for rows in rows_by_code(series)]
    if not fewest <= max(map(len, own)) < count / 1.2:
        return None
    paces = [np.quantile(np.diff(one), 0.25, method="lower") for one in own if len(one) > 1]
    return int(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / np.quantile(paces, 0.25, method="lower"))))])


def _ascending(times: np.ndarray) -> np.ndarray:
    return times if (np.diff(times) > 0).all() else np.sort(pd.unique(times))


def check_grid(rows: int, tags: int, readings: int) -> None:
    check_shape(rows, tags)
    if rows * tags > max(10**7, _MOST_CELLS_A_READING * readings):
        raise TsadError(
            f"The {tags:,} tags hardly share any times: {readings:,} readings would make a table of {rows:,} rows that "
            "is nearly empty. Check the tag column, or export all tags at one step."
        )


def _describe(table: Table, columns: list[str], rows_of: dict[str, np.ndarray], choices: Choices) -> None:
    """Take units and descriptions from these further columns into the table's own."""
    unused = []
    for column in columns:
        cells = table.columns[column]
        if not (is_text(cells) and (words.names_unit(column) or words.names_description(column))):
            unused += [column] if cells.count() else []
            continue
        said = {name: distinct(cells.gather(rows)) for name, rows in rows_of.items()}
        firsts = {name: texts[0] for name, texts in said.items() if texts}
        if words.names_description(column):
            table.descriptions = table.descriptions | firsts
            continue
        table.units = table.units | firsts
        if mixed := next((name for name, texts in said.items() if len(texts) > 1), None):
            raise mixed_units(mixed, said[mixed])
    choices.dropped(unused, "beside the tags and their values")
