"""What a monitor found in a recording."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.engine.baseline import Course
from tsad_core.engine.condition_tables import condition_table, outlook_table
from tsad_core.engine.intake import Calendar
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.series import RowSeries, machine_flags, state_codes, traced
from tsad_core.engine.tables import event_table, notice_table
from tsad_core.engine.troubles import troubles
from tsad_core.findings.events import Found
from tsad_core.findings.notices import Notice, NoticeBuilder
from tsad_core.models.contract import Scores
from tsad_core.plurals import counted
from tsad_core.prepare.preparation import PreparedRows

BAND_SIGMAS = 3


@dataclass(frozen=True, eq=False, repr=False)
class ScoredData(RowSeries):
    """Every series is indexed like `data`: the scored data at the model's step, under the model's sensor names."""

    monitor: TrainedModel
    data: Dataset
    rows: PreparedRows
    scores: Scores
    course: Course | None = None

    @property
    def index(self) -> pd.Index:
        return self.data.frame.index

    @cached_property
    def state_codes(self) -> np.ndarray:
        standing, _ = machine_flags(self.monitor, self.course, len(self.data))
        return state_codes(self.scores.score, self._found.alarm, self.rows, standing)

    @property
    def run_names(self) -> Any:
        return None if self.data.runs is None else self.data.runs.array

    @cached_property
    def events(self) -> pd.DataFrame:
        """One row an event, numbered from 1."""
        return event_table(self._found.events, self.index.take, self.monitor)

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """One row a condition, numbered from 1. `rate` is in the sensor's units a day, or a row without times."""
        found = self.course.judged(self.monitor).ledger.all if self.course else []
        when = Calendar.of(self.index).index if self.data.has_time else self.index.take
        return condition_table(found, when, self.monitor, len(self.data))

    @cached_property
    def outlook(self) -> pd.DataFrame:
        """For each sensor whose trend heads for a limit that the user set: when it would get there, with a range."""
        ledger = self.course.judged(self.monitor).ledger if self.course else None
        return outlook_table(ledger, Calendar.of(self.index).index, self.monitor)

    @cached_property
    def normal(self) -> pd.DataFrame | None:
        """What each sensor should read given the others, in its own units. It never follows a fault."""
        return self._in_units(self.course.normal if self.course else None, 0, len(self.data))

    @cached_property
    def expected(self) -> pd.DataFrame | None:
        """In the sensors' own units."""
        return self.expected_between(0, len(self.data))

    @property
    def band(self) -> pd.Series | None:
        """For each sensor, how far from `expected` nearly all healthy readings stay, in its own units."""
        if (spread := self.monitor.scorer.spread) is None:
            return None
        return pd.Series(BAND_SIGMAS * spread * self.monitor.preparation.scaling.scale, self.monitor.sensors)

    @cached_property
    def notices(self) -> pd.DataFrame:
        """One row for each sensor that could not be monitored, and one without a sensor for the machine as a whole."""
        model, frame, rows, builder = self.monitor, self.data.frame, np.arange(len(self.data)), NoticeBuilder()
        absent = set(model.preparation.inputs) - set(frame.columns)
        found = troubles(
            model,
            rows,
            self.rows,
            self.scores.score,
            self.outside.to_numpy(),
            absent,
            lambda at: (rows, frame[model.sensors[at]].to_numpy()),
        )
        notices = [notice for notice in builder.push(found) if notice.cleared is not None] + [*builder.open.values()]
        unread = np.flatnonzero(self.rows.missing.all(axis=0) & ~self.rows.frozen.any(axis=0))
        unread = unread if self.rows.marks is None else unread[~self.rows.marks[:, unread].any(axis=0)]
        empty = {model.sensors[at] for at in unread} - absent - set(model.muted)
        notices = [notice for notice in notices if notice.sensor not in empty]
        notices += [Notice(sensor, "empty", 0, 0, len(rows) - 1, len(rows)) for sensor in empty]
        return notice_table(notices, self.index.take, model)

    @cached_property
    def follows(self) -> np.ndarray:
        """False for a row that comes after a gap or starts a run."""
        return ~np.isnan(self.rows.elapsed)

    def expected_between(self, start: int, stop: int) -> pd.DataFrame | None:
        """`expected` for some row positions, without working out the rest."""
        return self._in_units(self.scores.expected, start, stop)

    def offsets_at(self, positions: np.ndarray) -> pd.DataFrame:
        """`offsets` at some row positions, without working out the rest."""
        assert self.course is not None
        offsets = self.course.judged(self.monitor).verdicts.offset[self.course.verdict[positions]]
        return pd.DataFrame(offsets * self.monitor.preparation.scaling.scale, positions, self.monitor.sensors)

    def limiting(self, limits: Mapping[str, float | None]) -> Self:
        """The conditions under other limits, at once. The scores are kept: scoring again brings them up to date."""
        return replace(self, monitor=self.monitor.limiting(limits))

    def _in_units(self, standardised: np.ndarray | None, start: int, stop: int) -> pd.DataFrame | None:
        if standardised is None:
            return None
        span = slice(start, stop)
        restored = self.monitor.preparation.in_units(standardised[span], self.rows, span)
        return pd.DataFrame(restored, self.index[span], self.monitor.sensors, copy=False)

    def tuned(self, **policy: Any) -> Self:
        """The same scores under another alarm policy, such as `tuned(threshold=4)`. Nothing is rescored."""
        return replace(self, monitor=self.monitor.tuned(**policy))

    def view(self, compute: Callable[[np.ndarray], np.ndarray], positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A detector's per-row view, such as `embed`, at some rows: the positions that have one, and their values."""
        chosen = np.zeros(len(self.data), bool)
        chosen[positions] = True
        spans = list(self.monitor.scorer.pieces(self.rows, chosen & ~self.rows.no_data))
        if not spans:
            return np.empty(0, int), np.empty((0, 0))
        parts = [compute(self.rows.steadied(context, stop))[start - stop :] for context, start, stop in spans]
        return np.concatenate([np.arange(start, stop) for _, start, stop in spans]), np.concatenate(parts)

    @property
    def episodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The alarm and the events as bare arrays; see `Policy.episodes`."""
        return self._found.alarm, self._found.spans

    @cached_property
    def _found(self) -> Found:
        trace = traced(self.monitor, self.scores, np.arange(len(self.data)), 0, self.follows)
        return self.monitor.event_builder().find(trace)

    def __repr__(self) -> str:
        shares = self.state.value_counts(normalize=True, sort=False)
        states = ", ".join(f"{share:.1%} {state}" for state, share in shares.items() if share)
        conditions = f", {counted(len(self.conditions), 'condition')}" if len(self.conditions) else ""
        summary = f"Result({len(self.data):,} rows, {counted(len(self.episodes[1]), 'event')}{conditions}; {states})"
        return "\n".join([summary, *self.notices["message"]])
