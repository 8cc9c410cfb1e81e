"""Turning columns, or the tags of a long table, into the sensors of one frame."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.cells.values import Kind, to_signal
from tsad_core.ingest.options import NONE, Choices, listed
from tsad_core.ingest.table import is_unnamed


class Sensors:
    """Fills one array a sensor at a time, so that each column can be freed as soon as it is in."""

    def __init__(self, most: int, rows: int, mark: str, kinds: dict[str, Kind], choices: Choices) -> None:
        self.values = np.empty((most, rows))
        self.names: list[str] = []
        self.units: dict[str, str] = {}
        self.mark, self._kinds, self._choices = mark, kinds, choices
        self._missing = Counter[str]()
        self.states: dict[str, dict[str, float]] = {}
        self.out_of_range: dict[str, np.ndarray] = {}
        self._text: list[str] = []
        self._disowned = 0

    def add(self, name: str, cells: pl.Series, placing: Placing, bad: np.ndarray | None = None) -> bool:
        """Whether the column is a sensor. `bad` flags readings that their quality column disowns."""
        is_tag = self._choices.made.get("tag", NONE) != NONE
        signal = to_signal(name, cells, self.mark, self._kinds.get(name), is_tag)
        if signal.kind == "text" or (signal.kind == "states" and self._choices.made.get("states") == [NONE]):
            self._text.append(name)
            return False
        if signal.kind != "empty":
            self._kinds.setdefault(name, signal.kind)
        elif name not in self._kinds and not signal.missing and _names_no_sensor(name):
            return False
        values = signal.values
        if bad is not None:
            self._disowned += int((bad & ~np.isnan(values)).sum())
            values = np.where(bad, np.nan, values)
        self.values[len(self.names)] = placing.values(values, "last" if signal.states else "mean")
        self.names.append(name)
        if signal.missing:
            self._missing.update(signal.missing)
        if signal.out_of_range is not None:
            self.out_of_range[name] = np.nan_to_num(placing.values(signal.out_of_range, "last")).astype(np.int8)
        if signal.states:
            self.states[name] = signal.states
        if unit := signal.unit or words.unit_in_name(name):
            self.units[name] = unit
        return True

    def add_numbers(self, name: str, values: np.ndarray) -> None:
        """A sensor with a finite number in each row needs no rules."""
        self.values[len(self.names)] = values
        self.names.append(name)
        self._kinds.setdefault(name, "numbers")
        if unit := words.unit_in_name(name):
            self.units[name] = unit

    def frame(self, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self.values[: len(self.names)].T, index, self.names, copy=False)

    def report(self) -> None:
        choices, beyond = self._choices, sum(map(np.count_nonzero, self.out_of_range.values()))
        choices.count(
            int(beyond), "reading", f"Found {{}} beyond the instrument's range, in {listed([*self.out_of_range])}."
        )
        said = listed([word for word, _ in self._missing.most_common()])
        choices.count(self._missing.total(), "cell", f"Read {{}} as missing: {said}.")
        choices.count(self._disowned, "reading", "Read {} of bad quality as missing.")
        for name, states in self.states.items():
            numbers = ", ".join(f"{word[:40]} = {number:g}" for word, number in states.items())
            choices.notes.append(f"Read '{name}' as states: {numbers}.")
        if stated := [name for name, kind in self._kinds.items() if kind == "states" and name != NONE]:
            choices.made["states"] = stated
        choices.dropped(self._text, "of text")


def _names_no_sensor(name: str) -> bool:
    return is_unnamed(name) or words.names_remark(name) or (words.names_time(name) and not words.is_short(name))


def no_sensors(columns: list[str]) -> TsadError:
    return TsadError(
        f"There are no sensors: none of the columns ({listed(columns)}) holds readings. "
        "Give a table of numbers with a column for each sensor, or check separator and header_row."
    )
