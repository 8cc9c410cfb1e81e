"""Rows as they arrive, brought to the model's sensors and step."""

import datetime
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.engine.model import TrainedModel
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline

_DECIDING_ROWS = 32  # enough to tell the step of uneven rows


@dataclass(frozen=True)
class Block:
    stamps: np.ndarray  # nanoseconds since 1970, or row numbers
    readings: np.ndarray  # a column for each of the model's inputs
    starts: np.ndarray  # true where a run starts
    runs: np.ndarray  # each row's run; "" where there are none

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(np.empty(0, np.int64), np.empty((0, width)), np.empty(0, bool), np.empty(0, str))

    def __len__(self) -> int:
        return len(self.stamps)

    def __add__(self, more: Block) -> Block:
        parts = zip(vars(self).values(), vars(more).values(), strict=True)
        return Block(*map(np.concatenate, parts)) if len(self) else more

    def __getitem__(self, rows: slice) -> Block:
        """A copy, as a view of a few rows would keep all of them in memory."""
        return Block(*(part[rows].copy() for part in vars(self).values()))


@dataclass(frozen=True)
class Calendar:
    """How stamps are shown: as the first rows were."""

    timed: bool = False
    zone: str | int | None = None  # a name, or seconds east of UTC
    unit: str = "ns"
    name: str | None = None

    @classmethod
    def of(cls, index: pd.Index) -> Self:
        if not isinstance(index, pd.DatetimeIndex):
            return cls()
        zone: str | int | None = None if index.tz is None else str(index.tz)
        if isinstance(index.tz, datetime.timezone):
            zone = int(index.tz.utcoffset(None).total_seconds())
        return cls(True, zone, index.unit, None if index.name is None else str(index.name))

    def index(self, stamps: Any) -> pd.Index:
        stamps = np.asarray(stamps, np.int64)
        if not self.timed:
            return pd.Index(stamps)
        index = pd.DatetimeIndex(stamps.view("M8[ns]").astype(f"M8[{self.unit}]"), name=self.name)
        if self.zone is None:
            return index
        zone = self.zone if isinstance(self.zone, str) else datetime.timezone(datetime.timedelta(seconds=self.zone))
        return index.tz_localize("UTC").tz_convert(zone)

    def wall(self, stamps: np.ndarray) -> np.ndarray:
        """Local times, in nanoseconds."""
        return stamps if self.zone is None else self.index(stamps).tz_localize(None).as_unit("ns").asi8


class Intake:
    """Holds rows back only while their step is unknown, or while the bin that finer rows fall into is still open."""

    def __init__(self, monitor: TrainedModel, finer: bool | None = None) -> None:
        self._monitor, self._inputs = monitor, monitor.preparation.inputs
        self._matched: tuple[list[str], np.ndarray] = ([], np.empty(0, int))
        self.calendar = Calendar()
        self.held = Block.empty(len(self._inputs))
        self.finer = finer  # than the model's step; None until the first rows have shown it
        self.taken, self.run = 0, ""

    @property
    def absent(self) -> list[str]:
        """The model's inputs that the latest rows had no column for."""
        return [name for name, at in zip(self._inputs, self._matched[1], strict=False) if at < 0]

    def take(self, data: Dataset | None, last: bool) -> Block:
        """The rows that are ready to be scored: all of them, if these are the `last`."""
        if data is None or not len(data):
            return self._release(self.held, last) if last else self.held[:0]
        calendar = Calendar.of(data.frame.index) if self.taken == 0 else self.calendar
        if (data.has_time, getattr(data.frame.index, "tz", None) is None) != (calendar.timed, calendar.zone is None):
            raise TsadError("These rows differ from the earlier ones in having a time or a zone. Start a new stream.")
        self.calendar, block = calendar, self._block(data)
        ready = self._release(self.held + block, last)
        self.taken, self.run = self.taken + len(block), str(block.runs[-1])
        return ready

    def state(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("finer", "taken", "run")}
        return plain | {"calendar": vars(self.calendar), "held": vars(self.held)}

    def restore(self, state: dict[str, Any]) -> None:
        self.finer, self.taken, self.run = state["finer"], state["taken"], state["run"]
        self.calendar, self.held = Calendar(**state["calendar"]), Block(**state["held"])

    def _block(self, data: Dataset) -> Block:
        columns, index = self._columns(data.frame.columns.tolist()), data.frame.index
        readings = data.frame.to_numpy(float)
        if not np.array_equal(columns, np.arange(readings.shape[1])):  # a copy of a whole recording is worth saving
            readings = readings[:, columns]
            readings[:, columns < 0] = np.nan
        stamps = index.as_unit("ns").asi8 if data.has_time else self.taken + np.arange(len(data))
        runs = np.full(len(data), "") if data.runs is None else data.runs.to_numpy(str)
        return Block(stamps, readings, np.r_[self.taken == 0 or runs[0] != self.run, runs[1:] != runs[:-1]], runs)

    def _columns(self, names: list[str]) -> np.ndarray:
        """Where each input stands among the names, or -1: found by matching a row that holds its own positions."""
        if names != self._matched[0]:
            probe = Dataset(pd.DataFrame([np.arange(len(names), dtype=float)], columns=names))
            found = self._monitor.preparation.match(probe, self._monitor.renames).frame
            self._matched = names, found.reindex(columns=self._inputs, fill_value=-1).to_numpy(int)[0]
        return self._matched[1]

    def _release(self, block: Block, last: bool) -> Block:
        if self.finer is None and len(block):
            self.finer = self._is_finer(block, last)
            self.calendar = replace(self.calendar, unit="ns") if self.finer else self.calendar  # as a bin's start is
        count = 0 if self.finer is None else self._in_closed_bins(block) if self.finer and not last else len(block)
        self.held = block[count:]
        if self.finer and count:
            return self._resampled(block[:count])
        return block if count == len(block) else block[:count]

    def _is_finer(self, block: Block, last: bool) -> bool | None:
        """None while it is too early to say."""
        step, tolerance = self._monitor.step, timeline.STEP_TOLERANCE
        if step is None or not self.calendar.timed:
            return False
        steps = np.diff(block.stamps) / step
        if len(block) < _DECIDING_ROWS and not last:
            return False if len(steps) > 1 and np.all((steps >= 1 / tolerance) & (steps <= tolerance)) else None
        times = Dataset(pd.DataFrame(index=self.calendar.index(block.stamps)))
        timeline.at_step(times, step)  # refuses coarser rows
        return (timeline.typical_step(times) or step) < step / tolerance

    def _in_closed_bins(self, block: Block) -> int:
        bins = block.stamps - self.calendar.wall(block.stamps) % self._monitor.step
        return int(np.flatnonzero(block.starts | np.r_[True, bins[1:] != bins[:-1]])[-1])

    def _resampled(self, block: Block) -> Block:
        preparation, index = self._monitor.preparation, self.calendar.index(block.stamps)
        assert preparation.step is not None
        data = Dataset(pd.DataFrame(block.readings, index, self._inputs), runs=pd.Series(block.runs, index))
        binned = timeline.resample(preparation.without_placeholders(data), preparation.step)
        assert binned.runs is not None
        starts = np.r_[block.starts[0], timeline.run_starts(binned)[1:]]
        stamps = binned.frame.index.as_unit("ns").asi8
        return Block(stamps, binned.frame.to_numpy(), starts, binned.runs.to_numpy(str))
