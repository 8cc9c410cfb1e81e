"""A table of sensor readings, with what is known about it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Sensors as float64 columns with unique text names, NaN where missing, in time order within each run."""

    frame: pd.DataFrame
    labels: pd.Series | None = None  # 1 faulty, 0 healthy, NaN unknown
    runs: pd.Series | None = None  # each row's run, where the file holds several; a run's rows are adjacent
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # keyword arguments of `read` that repeat this reading
    notes: tuple[str, ...] = ()  # how the file was read: all that was dropped, merged or filled, counted

    @property
    def sensors(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def has_time(self) -> bool:
        return isinstance(self.frame.index, pd.DatetimeIndex)

    def to_frame(self) -> pd.DataFrame:
        return self.frame.copy(deep=False)

    def take(self, rows: slice | np.ndarray) -> Self:
        """The same data, narrowed to some row positions."""
        return replace(
            self,
            frame=self.frame.iloc[rows],
            labels=None if self.labels is None else self.labels.iloc[rows],
            runs=None if self.runs is None else self.runs.iloc[rows],
        )

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        span = f", {self.frame.index.min()} to {self.frame.index.max()}" if self.has_time else ""
        labelled = "" if self.labels is None else ", with labels"
        return f"Dataset({len(self):,} rows, {len(self.sensors):,} sensors{span}{labelled})"
