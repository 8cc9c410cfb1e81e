"""A table of sensor readings, with what is known about it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Sensors as float64 columns with unique text names, NaN where missing, in time order within each run.

    `read` makes one from a file. `frame` has a row for each time and a column for each sensor; `labels`, `runs` and
    `out_of_range` share its index.
    """

    frame: pd.DataFrame
    labels: pd.Series | None = None  # 1 faulty, 0 healthy, NaN unknown
    runs: pd.Series | None = None  # each row's run, where the file holds several; a run's rows are adjacent
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # keyword arguments of `read` that repeat this reading
    notes: tuple[str, ...] = ()  # how the file was read: all that was dropped, merged or filled, counted
    states: dict[str, dict[str, float]] = field(default_factory=dict)  # of a sensor written in words, each's number
    out_of_range: pd.DataFrame | None = None  # 1 above the instrument's range, -1 below; only the sensors concerned

    @property
    def sensors(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def has_time(self) -> bool:
        return isinstance(self.frame.index, pd.DatetimeIndex)

    @property
    def on_change(self) -> list[str]:
        """The tags of a long table that are logged only when they change. They hold their value in `frame`."""
        return [name for name in self.options.get("on_change", ()) if name in self.frame]

    def to_frame(self) -> pd.DataFrame:
        return self.frame.copy(deep=False)

    def take(self, rows: slice | np.ndarray, index: pd.Index | None = None) -> Self:
        """The same data, narrowed to some row positions, and under another `index` if one is given."""
        parts = {name: getattr(self, name) for name in ("frame", "labels", "runs", "out_of_range")}
        taken = {name: part.iloc[rows] for name, part in parts.items() if part is not None}
        return replace(self, **{name: part if index is None else part.set_axis(index) for name, part in taken.items()})

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        span = f", {self.frame.index.min()} to {self.frame.index.max()}" if self.has_time else ""
        labelled = "" if self.labels is None else ", with labels"
        return f"Dataset({len(self):,} rows, {len(self.sensors):,} sensors{span}{labelled})"
