"""What the labels say about a recording, and what they leave open."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline

NO_FAULT = "No row is labelled faulty."
NO_HEALTHY = "The data labels no row as healthy, so an alarm outside the labelled faults may be right or wrong."


@dataclass(frozen=True, eq=False)
class Truth:
    faulty: np.ndarray
    healthy: np.ndarray  # a row that is neither is unknown, and counts for nothing
    faults: np.ndarray  # (faults, 2): start and exclusive stop
    clock: np.ndarray  # each row's time, in steps
    surveyed: bool  # the data has healthy labels of its own. Verdicts lie only where an alarm was, so give no rates

    @classmethod
    def of(cls, result: ScoredData, labels: pd.Series | np.ndarray | None = None) -> Self:
        """The data's own labels, or in their place `labels` that add verdicts to them."""
        own = result.data.labels
        given = own if labels is None else labels
        values = np.full(len(result.data), np.nan) if given is None else np.asarray(given, float)
        if values.shape != (len(result.data),):
            raise TsadError(f"Give one label for each of the {len(result.data):,} scored rows, not {values.size:,}.")
        return cls.from_labels(
            values,
            clock=timeline.clock(result.data.frame.index, result.monitor.step),
            run_starts=None if result.data.runs is None else timeline.run_starts(result.data),
            surveyed=own is not None and bool((own.to_numpy() == 0).any()),
        )

    @classmethod
    def from_labels(
        cls,
        labels: np.ndarray,
        clock: np.ndarray | None = None,
        run_starts: np.ndarray | None = None,
        surveyed: bool = True,
    ) -> Self:
        faulty, healthy = labels == 1, labels == 0
        faults = streak_bounds(faulty)
        if run_starts is not None:
            splits = np.flatnonzero(run_starts[1:] & faulty[1:] & faulty[:-1]) + 1
            faults = np.column_stack([np.union1d(ends, splits) for ends in faults.T])
        clock = np.arange(len(labels), dtype=float) if clock is None else clock
        return cls(faulty, healthy, faults, clock, surveyed and bool(healthy.any()))

    @cached_property
    def known(self) -> np.ndarray:
        return self.faulty | self.healthy

    @property
    def lacks(self) -> str:
        """Why faulty rows can't be set against healthy ones; empty if they can."""
        return NO_FAULT if not len(self.faults) else "" if self.surveyed else NO_HEALTHY

    def first_alarms(self, alarmed: np.ndarray) -> np.ndarray:
        """Each fault's first row among the sorted `alarmed` positions; -1 if it was missed."""
        first = np.r_[alarmed, len(self.faulty)][np.searchsorted(alarmed, self.faults[:, 0])]
        return np.where(first < self.faults[:, 1], first, -1)

    def warnings(self, alarmed: np.ndarray) -> np.ndarray:
        """Steps from each fault's first alarm to its labelled end; 0 if it was missed.

        A fault of one row is the date of a failure, so it counts from when the alarm that was on then came on.
        """
        first, (starts, stops) = self.first_alarms(alarmed), self.faults.T
        if (dated := (first >= 0) & (stops - starts == 1)).any():
            began = alarmed[(np.diff(alarmed, prepend=-2) > 1) | (np.diff(self.clock[alarmed], prepend=np.inf) <= 0)]
            came_on = began[np.searchsorted(began, first, "right") - 1]
            first = np.where(dated, np.maximum(came_on, np.r_[0, stops[:-1]]), first)
        return np.where(first >= 0, self.clock[stops - 1] + 1 - self.clock[first], 0)

    def standing(self, result: ScoredData) -> np.ndarray:
        """Flags for the rows on which a condition counts as an alarm: until the end of the first fault that it meets.

        So a fault that has become a condition is not missed, and an old condition does not catch every later fault.
        """
        raised, last = result.conditions[["raised_row", "last_row"]].to_numpy(int).T
        ends = np.r_[self.faults[:, 1], len(self.faulty)][np.searchsorted(self.faults[:, 1], raised, "right")]
        standing = cover(np.column_stack([raised, np.minimum(last + 1, ends)]), len(self.faulty))
        return standing & ~np.isnan(result.scores.score)

    def judge(self, events: np.ndarray) -> np.ndarray:
        """For (start, stop) spans: 1 if it touches a fault, else 0 if it touches healthy rows, else NaN."""
        true, false = (_overlaps(events, spans) for spans in (self.faults, self._healthy_spans))
        return np.select([true, false], [1.0, 0.0], np.nan)

    @cached_property
    def _healthy_spans(self) -> np.ndarray:
        return streak_bounds(self.healthy)


def _overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.searchsorted(others[:, 0], spans[:, 1]) > np.searchsorted(others[:, 1], spans[:, 0], side="right")
