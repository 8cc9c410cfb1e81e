"""A monitor at work on rows as they come. It keeps only the last few rows that a score can depend on."""

import copy
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.engine.intake import Block, Calendar, Intake
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import STATES, state_codes
from tsad_core.engine.tracker import Change, Event, Tracker, events_frame
from tsad_core.errors import TsadError
from tsad_core.ingest import as_dataset
from tsad_core.models.contract import Scores
from tsad_core.plurals import counted
from tsad_core.prepare.wandering import Wandered
from tsad_core.storage.archive import read_archive, write_archive


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """The rows that one push let the stream score, and the events that it raised and ended."""

    monitor: TrainedModel
    calendar: Calendar
    rows: Block
    scores: Scores
    codes: np.ndarray  # positions in STATES
    missing: np.ndarray  # (rows, sensors) no usable reading
    changes: list[Change]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def index(self) -> pd.Index:
        return self.calendar.index(self.rows.stamps)

    @property
    def score(self) -> pd.Series:
        return pd.Series(self.scores.score, self.index, name="score")

    @property
    def alarm(self) -> pd.Series:
        return pd.Series(self.codes == STATES.index("alarm"), self.index, name="alarm")

    @property
    def state(self) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(self.codes, STATES), self.index, name="state")

    @property
    def contributions(self) -> pd.DataFrame | None:
        shares = self.scores.contributions
        return None if shares is None else pd.DataFrame(shares, self.index, self.monitor.sensors)

    @property
    def ended(self) -> list[Event]:
        """The events that are over, and that no later alarm can merge into. Each is given once."""
        return [event for kind, event in self.changes if kind == "ended"]

    @property
    def events(self) -> pd.DataFrame:
        """`ended`, with the columns of `Result.events`."""
        return events_frame(self.ended, self.calendar, self.monitor.sensors, self.monitor.step)

    def to_frame(self) -> pd.DataFrame:
        """As `Result.to_frame`."""
        runs = {"run": self.rows.runs} if self.rows.runs.astype(bool).any() else {}
        return pd.DataFrame(runs | {one.name: one.array for one in (self.score, self.alarm, self.state)}, self.index)

    def __repr__(self) -> str:
        now = [f"now {STATES[self.codes[-1]]}"] if len(self) else []
        said = [counted(len(self), "row"), *now, *(f"event {event.number} {kind}" for kind, event in self.changes[-4:])]
        return f"Update({', '.join(said)})"


class Stream:
    """With `learn`, a copy of an RRCF model's forest takes in each row after scoring it."""

    def __init__(self, monitor: TrainedModel, learn: bool = False) -> None:
        if learn and not hasattr(monitor.detector, "learn"):
            raise TsadError(f"A {monitor.model} model cannot learn as it goes. Train rrcf for that, or retrain.")
        self.monitor = monitor
        self._intake, self._tracker = Intake(monitor), Tracker(monitor.policy, monitor.step)
        self._tail = Block.empty(len(monitor.preparation.inputs))
        self._wandered: Wandered | None = None  # over the tail's rows
        self._origin: int | None = None  # the first stamp, from which the clock counts
        self._learner: Any = None
        if learn:
            self._learner = type(monitor.detector)(monitor.detector.settings)
            self._learner.restore(copy.deepcopy(monitor.detector.state()))

    @property
    def learns(self) -> bool:
        return self._learner is not None

    @property
    def absent(self) -> list[str]:
        """The model's sensors that the latest rows had no column for."""
        return self._intake.absent

    @property
    def unfinished(self) -> list[Event]:
        """The event in progress, or the latest while another alarm could still merge into it; else none."""
        return [self._tracker.open] if self._tracker.open else []

    def table(self, events: list[Event]) -> pd.DataFrame:
        """With the columns of `Result.events`."""
        return events_frame(events, self._intake.calendar, self.monitor.sensors, self.monitor.step)

    def push(self, rows: Dataset | pd.DataFrame) -> Update:
        """Score the next rows. The first two wait until their step is known, and finer rows until their bin is full."""
        return self._score(self._intake.take(as_dataset(rows)) if len(rows) else self._tail[:0])

    def finish(self) -> Update:
        """At the end of the recording: the rows that were still waiting, and the event that was still open."""
        update = self._score(self._intake.rest())
        update.changes.extend(self._tracker.finish())
        return update

    def save(self, path: str | Path) -> None:
        write_archive(path, "stream", self.state())

    @classmethod
    def load(cls, path: str | Path, monitor: TrainedModel) -> Self:
        return read_archive(path, "stream", lambda state: cls.from_state(state, monitor))

    def state(self) -> dict[str, Any]:
        return {
            "model": _fingerprint(self.monitor),
            "intake": self._intake.state(),
            "tracker": self._tracker.state(),
            "tail": vars(self._tail),
            "wandered": self._wandered and self._wandered._asdict(),
            "origin": self._origin,
            "learner": self._learner and self._learner.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], monitor: TrainedModel) -> Self:
        if state["model"] != _fingerprint(monitor):
            raise TsadError("The saved stream belongs to another model. Use that model, or start a new stream.")
        stream = cls(monitor, learn=state["learner"] is not None)
        stream._intake.restore(state["intake"])
        stream._tracker.restore(state["tracker"])
        stream._tail, stream._origin = Block(**state["tail"]), state["origin"]
        stream._wandered = state["wandered"] and Wandered(*state["wandered"].values())
        if stream._learner:
            stream._learner.restore(state["learner"])
        return stream

    def _score(self, new: Block) -> Update:
        monitor, calendar = self.monitor, self._intake.calendar
        if not len(new):
            nothing = np.empty((0, len(monitor.sensors)), bool)
            return Update(monitor, calendar, new, Scores(np.empty(0)), np.empty(0, np.int8), nothing, [])
        block, first = self._tail + new, len(self._tail)
        self._origin = int(new.stamps[0]) if self._origin is None else self._origin
        timed = calendar.timed and monitor.step
        clock = (block.stamps - self._origin) / monitor.step if timed else np.arange(len(block), dtype=float)
        fill = not monitor.detector.takes_gaps
        rows = monitor.preparation.rows_from_arrays(
            block.readings, clock, block.starts, fill=fill, muted=monitor.muted, before=self._wandered
        )
        scores = monitor.scorer.score(rows, first, using=self._learner and self._learner.learn)
        follows = ~np.isnan(rows.elapsed[first:])
        alarm, changes = self._tracker.push(new.stamps, scores.score, follows, scores.contributions)
        self._tail = block[-(monitor.preparation.lookback + monitor.detector.context) :]
        self._wandered = Wandered(rows.level[-len(self._tail) :].copy(), rows.envelope)
        codes = state_codes(scores.score, alarm, rows.off[first:], rows.no_data[first:])
        return Update(monitor, calendar, new, scores, codes, rows.missing[first:], changes)

    def __repr__(self) -> str:
        learning = ", learning" if self.learns else ""
        rows, events = counted(self._intake.taken, "row"), counted(self._tracker.count, "event")
        return f"Stream({self.monitor.model}{learning}, {rows}, {events})"


def _fingerprint(monitor: TrainedModel) -> str:
    """Tells models apart, but not tunings of one model."""
    return hashlib.sha256(repr(monitor.preparation.inputs).encode() + monitor.healthy_scores.tobytes()).hexdigest()
