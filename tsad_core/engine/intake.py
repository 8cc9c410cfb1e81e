"""Rows as they arrive, brought to the model's sensors and step."""

import datetime
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.engine.model import TrainedModel
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline
from tsad_core.prepare.kinds.tag import LastReading, Timing

_DECIDING_ROWS = 32  # enough to tell the step of uneven rows


@dataclass(frozen=True)
class Block:
    stamps: np.ndarray  # nanoseconds since 1970, or row numbers
    readings: np.ndarray  # a column for each of the model's inputs
    starts: np.ndarray  # true where a run starts
    runs: np.ndarray  # each row's run; "" where there are none
    sides: np.ndarray  # like `readings`: 1 above the instrument's range, -1 below, or 0

    @classmethod
    def empty(cls, width: int) -> Self:
        cells = np.empty((0, width))
        return cls(np.empty(0, np.int64), cells, np.empty(0, bool), np.empty(0, str), cells.astype(np.int8))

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

    def __init__(self, monitor: TrainedModel, *, matched: bool = False) -> None:
        """`matched` says that the rows will come from `Preparation.match`, and so need nothing more."""
        self._monitor, self._preparation, self._is_matched = monitor, monitor.preparation, matched
        self._at = {name: at for at, name in enumerate(monitor.preparation.inputs)}
        self._given: list[str] = []  # the latest rows' names
        self._columns: dict[str, int] = {}  # where the inputs stand among those
        self._last: dict[str, LastReading] = {}  # of each tag that holds
        self.calendar = Calendar()
        self.held = Block.empty(len(self._at))
        self.finer = False if matched else None  # than the model's step; None until the first rows have shown it
        self.taken, self.run = 0, ""

    @property
    def absent(self) -> list[str]:
        """The model's inputs that the latest rows had no column for, nor any other way to know."""
        present = self._present
        present |= self._preparation.tags.calculable(present).keys()
        return [name for name in self._at if name not in present] if self._given else []

    @property
    def _present(self) -> set[str]:
        return {*self._columns, *(name for name, last in self._last.items() if not math.isnan(last.value))}

    def take(self, data: Dataset | None, last: bool) -> Block:
        """The rows that are ready to be scored: all of them, if these are the `last`."""
        if data is None or not len(data):
            return self._release(self.held, last) if last else self.held[:0]
        calendar = Calendar.of(data.frame.index) if self.taken == 0 else self.calendar
        if (data.has_time, getattr(data.frame.index, "tz", None) is None) != (calendar.timed, calendar.zone is None):
            raise TsadError("These rows differ from the earlier ones in having a time or a zone. Start a new stream.")
        self.calendar, block = calendar, self._block(data)
        ready = self._release(self.held + (block if self._is_matched else self._with_held_readings(block)), last)
        self.taken, self.run = self.taken + len(block), str(block.runs[-1])
        return ready

    def state(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("finer", "taken", "run")}
        return plain | {"calendar": vars(self.calendar), "held": vars(self.held), "last": list(self._last.items())}

    def restore(self, state: dict[str, Any]) -> None:
        self.finer, self.taken, self.run = state["finer"], state["taken"], state["run"]
        self.calendar, self.held = Calendar(**state["calendar"]), Block(**state["held"])
        self._last = {name: LastReading(*last) for name, last in state["last"]}

    def _block(self, data: Dataset) -> Block:
        renames, index = self._monitor.renames, data.frame.index
        if not self._is_matched and (data.states or data.out_of_range is not None):
            data, renames = self._preparation.named(data, renames), {}
        if (given := data.frame.columns.tolist()) != self._given:
            own = {name: at for at, name in enumerate(given)}
            self._given, self._columns = given, own if self._is_matched else self._preparation.columns(given, renames)
        columns, readings = np.array([self._columns.get(name, -1) for name in self._at]), data.frame.to_numpy(float)
        if not np.array_equal(columns, np.arange(readings.shape[1])):  # a copy of a whole recording is worth saving
            readings = readings[:, columns]
            readings[:, columns < 0] = np.nan
        sides = np.zeros(readings.shape, np.int8)
        if data.out_of_range is not None:
            sides[:, [self._at[name] for name in data.out_of_range]] = data.out_of_range
        stamps = index.as_unit("ns").asi8 if data.has_time else self.taken + np.arange(len(data))
        runs = np.full(len(data), "") if data.runs is None else data.runs.to_numpy(str)
        starts = np.r_[self.taken == 0 or runs[0] != self.run, runs[1:] != runs[:-1]]
        return Block(stamps, readings, starts, runs, sides)

    def _with_held_readings(self, block: Block) -> Block:
        if not (holding := self._preparation.tags.holding):
            return block
        step, readings = self._monitor.step if self.calendar.timed else None, block.readings.copy()
        timing = Timing(block.stamps if step else self.taken + np.arange(len(block)), block.starts, step or 1)
        for name, tag in holding.items():
            at, before = self._at[name], self._last.get(name, LastReading())
            readings[:, at], block.sides[:, at], last = tag.held(readings[:, at], block.sides[:, at], timing, before)
            is_overdue = np.isnan(readings[-1, at]) and not block.sides[-1, at]
            self._last[name] = LastReading() if is_overdue else last
        return replace(block, readings=readings)

    def _with_calculated_tags(self, block: Block) -> Block:
        preparation = self._preparation
        if self._is_matched or not preparation.tags.calculated:
            return block
        readings = block.readings.copy()
        made = preparation.tags.calculate(
            preparation.logged, lambda name: preparation.real(name, readings[:, self._at[name]])
        )
        for name, column in made.items():
            readings[:, self._at[name]] = column
        return replace(block, readings=readings)

    def _release(self, block: Block, last: bool) -> Block:
        if self.finer is None and len(block):
            self.finer = self._is_finer(block, last)
            self.calendar = replace(self.calendar, unit="ns") if self.finer else self.calendar  # as a bin's start is
        count = 0 if self.finer is None else self._in_closed_bins(block) if self.finer and not last else len(block)
        self.held = block[count:]
        ready = block if count == len(block) else block[:count]
        return self._with_calculated_tags(self._resampled(ready) if self.finer and count else ready)

    def _is_finer(self, block: Block, last: bool) -> bool | None:
        """None while it is too early to say."""
        step, tolerance = self._monitor.step, timeline.STEP_TOLERANCE
        if step is None or not self.calendar.timed:
            return False
        steps = np.diff(block.stamps) / step
        if len(block) < _DECIDING_ROWS and not last:
            return False if len(steps) > 1 and np.all((steps >= 1 / tolerance) & (steps <= tolerance)) else None
        return timeline.is_finer(Dataset(pd.DataFrame(index=self.calendar.index(block.stamps))), step)

    def _in_closed_bins(self, block: Block) -> int:
        bins = block.stamps - self.calendar.wall(block.stamps) % self._monitor.step
        return int(np.flatnonzero(block.starts | np.r_[True, bins[1:] != bins[:-1]])[-1])

    def _resampled(self, block: Block) -> Block:
        index, names = self.calendar.index(block.stamps), list(self._at)
        sides = pd.DataFrame(block.sides, index, names) if block.sides.any() else None
        frame, runs = pd.DataFrame(block.readings, index, names), pd.Series(block.runs, index)
        binned = self._preparation.resampled(Dataset(frame, runs=runs, out_of_range=sides))
        assert binned.runs is not None
        starts = np.r_[block.starts[0], timeline.run_starts(binned)[1:]]
        stamps, readings = binned.frame.index.as_unit("ns").asi8, binned.frame.to_numpy()
        sides = np.zeros(readings.shape, np.int8) if binned.out_of_range is None else binned.out_of_range.to_numpy()
        return Block(stamps, readings, starts, binned.runs.to_numpy(str), sides)
