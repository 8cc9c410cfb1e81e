"""Turning columns, or the tags of a long table, into the sensors of one frame."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.assembly.row_order import Placing
from tsad_core.ingest.cells.values import Kind, to_signal
from tsad_core.ingest.options import Choices, listed
from tsad_core.ingest.table import is_unnamed


class Sensors:
    """Fills one array a sensor at a time, so that each column can be freed as soon as it is in."""

    def __init__(self, most: int, rows: int, mark: str, kinds: dict[str, Kind]) -> None:
        self.values = np.empty((most, rows))
        self.names: list[str] = []
        self.units: dict[str, str] = {}
        self._mark, self._kinds = mark, kinds
        self._missing = Counter[str]()
        self.states: dict[str, dict[str, float]] = {}
        self.out_of_range: dict[str, np.ndarray] = {}
        self._text: list[str] = []
        self._disowned = 0

    def add(self, name: str, cells: pl.Series, placing: Placing, bad: np.ndarray | None = None) -> bool:
        """Whether the column is a sensor. `bad` flags readings that their quality column disowns."""
        signal = to_signal(name, cells, self._mark, self._kinds.get(name))
        if signal.kind == "text":
            self._text.append(name)
            return False
        if signal.kind != "empty":
            self._kinds[name] = signal.kind
        elif name not in self._kinds and not signal.missing and (is_unnamed(name) or words.names_remark(name)):
            return False
        values = signal.values
        if bad is not None:
            self._disowned += int((bad & ~np.isnan(values)).sum())
            values = np.where(bad, np.nan, values)
        self.values[len(self.names)] = placing.values(values, "last" if signal.states else "mean")
        self.names.append(name)
        if signal.missing:
            self._missing.update(signal.missing)
        if signal.states:
            self.states[name] = signal.states
        if unit := signal.unit or words.unit_in_name(name):
            self.units[name] = unit
        return True

    def frame(self, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self.values[: len(self.names)].T, index, self.names, copy=False)

    def report(self, choices: Choices) -> None:
        said = listed([word for word, _ in self._missing.most_common()])
        choices.count(self._missing.total(), "cell", f"Read {{}} as missing: {said}.")
        choices.count(self._disowned, "reading", "Read {} of bad quality as missing.")
        for name, states in self.states.items():
            numbers = ", ".join(f"{word[:40]} = {number:g}" for word, number in states.items())
            choices.notes.append(f"Read '{name}' as states: {numbers}.")
        if stated := [name for name in self.states if self._kinds[name] == "states"]:
            choices.made["states"] = stated
        choices.dropped(self._text, "of text")


def no_sensors(columns: list[str]) -> TsadError:
    return TsadError(
        f"There are no sensors: none of the columns ({listed(columns)}) holds readings. "
        "Give a table of numbers with a column for each sensor, or check separator and header_row."
    )
