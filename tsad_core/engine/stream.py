"""A monitor at work on rows as they come: the engine, and the findings that are still open."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.conditions import Condition, Ledger
from tsad_core.dataset import Dataset
from tsad_core.engine.baseline import Course
from tsad_core.engine.condition_tables import condition_changes, condition_table, outlook_table
from tsad_core.engine.engine import Engine, Scored
from tsad_core.engine.intake import Block, Calendar
from tsad_core.engine.migrations import stream_from_format_1
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.series import STATES, RowSeries, machine_flags, state_codes, traced
from tsad_core.engine.tables import Change, event_changes, event_table, notice_change
from tsad_core.engine.troubles import troubles
from tsad_core.errors import TsadError
from tsad_core.findings.notices import Notice, NoticeBuilder
from tsad_core.ingest import as_dataset
from tsad_core.models.contract import Scores
from tsad_core.plurals import counted
from tsad_core.storage.archive import read_archive, write_archive


@dataclass(frozen=True, eq=False, repr=False)
class Update(RowSeries):
    """The rows that one push let the stream score, and what became of findings."""

    monitor: TrainedModel
    calendar: Calendar
    rows: Block
    scores: Scores
    codes: np.ndarray
    missing: np.ndarray  # (rows, sensors) no usable reading
    event_news: list[tuple[str, np.void]] = field(default_factory=list)
    notice_news: list[Notice] = field(default_factory=list)
    course: Course | None = None
    condition_news: list[tuple[str, Condition]] = field(default_factory=list)
    rows_so_far: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def index(self) -> pd.Index:
        return self.calendar.index(self.rows.stamps)

    @property
    def state_codes(self) -> np.ndarray:
        return self.codes

    @property
    def run_names(self) -> Any:
        return self.rows.runs if self.rows.runs.astype(bool).any() else None

    @property
    def ended(self) -> list[np.void]:
        """The events that are over, and that no later alarm can merge into. Each is given once."""
        return [event for kind, event in self.event_news if kind == "ended"]

    @property
    def events(self) -> pd.DataFrame:
        """`ended`, with the columns of `Result.events`."""
        return event_table(self.ended, self.calendar.index, self.monitor)

    @property
    def conditions(self) -> pd.DataFrame:
        """Those that were raised, got far worse or ended, with the columns of `Result.conditions`."""
        latest = {one.number: one for _, one in self.condition_news}
        return condition_table(list(latest.values()), self.calendar.index, self.monitor, self.rows_so_far)

    @cached_property
    def changes(self) -> list[Change]:
        """All that there is to tell, as `tsad watch` prints it."""
        notices = [notice_change(notice, self.calendar.index, self.monitor) for notice in self.notice_news]
        conditions = condition_changes(self.condition_news, self.calendar.index, self.monitor)
        return [*event_changes(self.event_news, self.calendar.index, self.monitor), *conditions, *notices]

    def __repr__(self) -> str:
        now = [f"now {STATES[self.codes[-1]]}"] if len(self) else []
        news = (f"event {event['number']} {kind}" for kind, event in self.event_news[-4:])
        return f"Update({', '.join([counted(len(self), 'row'), *now, *news])})"


class Stream:
    """From `Monitor.stream`. It gives the scores and findings of `Monitor.score`, however the rows are cut up."""

    def __init__(self, monitor: TrainedModel, learn: bool = False) -> None:
        self.monitor, self.engine = monitor, Engine(monitor, learn=learn)
        self._events, self._notices = monitor.event_builder(), NoticeBuilder()
        self._scored_rows = 0

    @property
    def unfinished(self) -> list[np.void]:
        """The event in progress, or the latest while another alarm could still merge into it; else none."""
        return self._events.unfinished

    @property
    def notices(self) -> list[Change]:
        """What cannot be monitored at present."""
        return [
            notice_change(one, self.engine.intake.calendar.index, self.monitor) for one in self._notices.open.values()
        ]

    @property
    def conditions(self) -> pd.DataFrame:
        """Those that stand at present, with the columns of `Result.conditions`."""
        found = self._ledger.open if self._ledger else []
        return condition_table(found, self.engine.intake.calendar.index, self.monitor, self._scored_rows)

    @property
    def outlook(self) -> pd.DataFrame:
        """As `Result.outlook`, from the rows so far."""
        return outlook_table(self._ledger, self.engine.intake.calendar.index, self.monitor)

    @property
    def _ledger(self) -> Ledger | None:
        return self.engine.baseline.tracker.judge.ledger if self.engine.baseline else None

    def table(self, events: Sequence[np.void]) -> pd.DataFrame:
        """Events such as `unfinished`, with the columns of `Result.events`."""
        return event_table(events, self.engine.intake.calendar.index, self.monitor)

    def push(self, rows: Dataset | pd.DataFrame) -> Update:
        """Score the next rows, of any number.

        The first two wait until their step is known, and finer rows until their bin is full.

        Example:
            update = stream.push(rows)
            update.score, update.alarm, update.events
        """
        return self._update(as_dataset(rows) if len(rows) else None, last=False)

    def finish(self) -> Update:
        """At the end of the recording: the rows that were still waiting, and the event that was still open."""
        update = self._update(None, last=True)
        update.event_news.extend(self._events.finish())
        return update

    def save(self, path: str | Path) -> None:
        """Write all that `monitor.stream(resume=path)` needs to go on exactly."""
        write_archive(path, "stream", self.state())

    @classmethod
    def load(cls, path: str | Path, monitor: TrainedModel) -> Self:
        return read_archive(path, "stream", lambda state: cls.from_state(state, monitor))

    def state(self) -> dict[str, Any]:
        return {
            "model": fingerprint(self.monitor),
            "engine": self.engine.state(),
            "events": self._events.state(),
            "notices": self._notices.state(),
            "scored_rows": self._scored_rows,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], monitor: TrainedModel) -> Self:
        if state["model"] != fingerprint(monitor):
            raise TsadError("The saved stream belongs to another model. Use that model, or start a new stream.")
        state = stream_from_format_1(state, monitor) if "tracker" in state else state
        stream = cls(monitor, learn=state["engine"]["learner"] is not None)
        stream.engine.restore(state["engine"])
        stream._events.restore(state["events"])
        stream._notices.restore(state["notices"])
        stream._scored_rows = state["scored_rows"]
        return stream

    def _update(self, data: Dataset | None, last: bool) -> Update:
        monitor, earlier = self.monitor, self.engine.tail
        scored, calendar = self.engine.push(data, last=last), self.engine.intake.calendar
        if scored is None:
            return Update(
                monitor, calendar, earlier[:0], Scores(np.empty(0)), np.empty(0, np.int8), np.empty((0, 0), bool)
            )
        block, rows, scores = scored.block, scored.rows, scored.scores
        trace = traced(monitor, scores, block.stamps, self._scored_rows, ~np.isnan(rows.elapsed))
        alarm, event_news = self._events.push(trace)
        self._scored_rows += len(block)
        standing, outside = machine_flags(monitor, scored.course, len(block))
        codes = state_codes(scores.score, alarm, rows, standing)
        condition_news = self._ledger.take_news() if self._ledger else []
        news = event_news, self._notice_news(earlier, scored, outside), scored.course, condition_news
        return Update(monitor, calendar, block, scores, codes, rows.missing, *news, self._scored_rows)

    def _notice_news(self, earlier: Block, scored: Scored, outside: np.ndarray) -> list[Notice]:
        block, absent = scored.block, self.engine.intake.absent

        def readings(at: int) -> tuple[np.ndarray, np.ndarray]:
            return np.r_[earlier.stamps, block.stamps], np.r_[earlier.readings[:, at], block.readings[:, at]]

        found = troubles(
            self.monitor,
            block.stamps,
            scored.rows,
            scored.scores.score,
            outside,
            absent,
            readings,
            self._notices.sensors,
        )
        return self._notices.push(found)

    def __repr__(self) -> str:
        rows, events = self.engine.intake.taken, self._events.ended + len(self.unfinished)
        learning = ", learning" if self.engine.learner else ""
        return f"Stream({self.monitor.model}{learning}, {counted(rows, 'row')}, {counted(events, 'event')})"


def fingerprint(monitor: TrainedModel) -> str:
    """Tells models apart, but not tunings of one model."""
    return hashlib.sha256(repr(monitor.preparation.inputs).encode() + monitor.healthy_scores.tobytes()).hexdigest()
