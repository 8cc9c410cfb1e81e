"""How much warning the findings gave of the failures in a maintenance log, and which of them led to nothing."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import cover
from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.evaluate.failures import Failure
from tsad_core.evaluate.warning_times import BackTest
from tsad_core.ingest import read_time
from tsad_core.prepare import timeline

_DAY = 86_400 * 10**9
_HORIZON_DAYS = 14  # time enough to plan a repair, yet short enough that a stray event seldom falls within it
_HORIZON_SHARE = 0.25  # of a run, at most


def back_test(result: ScoredData, failures: Iterable[Failure], horizon: timeline.Duration | None = None) -> BackTest:
    """Set a result's events and conditions against the failures that really happened.

    Args:
        result: From `Monitor.score`.
        failures: From `read_failures`, or made by hand.
        horizon: A finding is a warning if it was raised before the failure, and was still on this long before it: a
            time such as "30D", or a number of rows. By default 14 days, and at most a quarter of a run's length.

    Example:
        print(back_test(result, [Failure("2016-10-27", "generator")]))
    """
    record = _Record(result, horizon)
    placed = sorted(((record.place(failure), failure) for failure in failures), key=lambda pair: pair[0][0])
    warning, late, rows = np.zeros(len(record.findings), bool), np.zeros(len(record.findings), bool), []
    for number, ((at, scope), failure) in enumerate(placed):
        parts = ("", failure.component.lower())
        repairs = [
            when
            for (when, run), other in placed[:number]
            if when < at and run == scope and (other.component.lower() in parts or not failure.component)
        ]
        before, after = record.around(at, scope, failure, max(repairs, default=-np.inf))
        warning, late = warning | before, late | after
        rows.append(record.row(at, scope, failure, before, after))
    columns = ["failure", "component", "outcome", "warning", "raised", "first", "findings", "sensors"]
    outcomes = np.select([warning, late, record.recent], ["warning", "at a failure", "too recent"], "nothing")
    findings = record.findings.assign(outcome=outcomes)
    return BackTest(pd.DataFrame(rows, columns=columns), findings, record.horizon, record.chance, record.step)


class _Record:
    """A result's findings on one clock, which counts steps from the first row."""

    def __init__(self, result: ScoredData, horizon: timeline.Duration | None) -> None:
        self.data, self.index, self.scored = result.data, result.data.frame.index, ~np.isnan(result.scores.score)
        self.step = (result.monitor.step or timeline.typical_step(self.data)) if self.data.has_time else None
        self.clock, self.findings = timeline.clock(self.index, self.step), _findings(result)
        self.raised, self.ended = self.clock[self.findings["raised_row"]], self.clock[self.findings["last_row"]] + 1
        one_clock = self.step and self.index.is_monotonic_increasing
        starts = [0] if one_clock else np.flatnonzero(timeline.run_starts(self.data)).tolist()
        self.runs = list(map(slice, starts, [*starts[1:], len(self.data)], strict=True))
        self.day = max(_DAY / self.step, 1) if self.step else 1
        self.horizon = self._usual_horizon() if horizon is None else timeline.in_rows(horizon, self.step, "The horizon")
        if not self.horizon > 0:
            raise TsadError(f'The horizon must be a length of time such as "30D", not {horizon!r}.')

    def place(self, failure: Failure) -> tuple[float, slice]:
        """A failure's time on the clock, whether or not a row has it, and the rows of its run."""
        time = read_time(str(failure.time), self.data)
        if isinstance(time, int):
            return time, next(run for run in reversed(self.runs) if run.start <= time)
        at = (time - self.index[0]) / pd.Timedelta(self.step or 1)
        if len(self.runs) == 1 or self.data.runs is None:
            return at, self.runs[0]
        if run := next((run for run in self.runs if str(self.data.runs.iloc[run.start]) == failure.run), None):
            return at, run
        raise TsadError(f"The data's runs overlap in time, so the failure at {failure.time} needs the name of its run.")

    def around(self, at: float, scope: slice, failure: Failure, repaired: float) -> tuple[np.ndarray, np.ndarray]:
        """Flags for the findings that warned of a failure, and for those raised in the day that follows it."""
        watched = self._watched(at, scope)
        still_on = self.ended > (watched[-1] if len(watched) else at)
        warned = (
            (self.raised < at) & (self.ended > at - self.horizon) & ((self.raised >= repaired + self.day) | still_on)
        )
        late = (self.raised >= at) & (self.raised < at + self.day)
        relevant = self.findings["raised_row"].between(scope.start, scope.stop - 1).to_numpy()
        if named := self._sensors_of(failure):
            relevant = relevant & np.array([not named.isdisjoint(blamed) for blamed in self.findings["sensors"]], bool)
        return warned & relevant & bool(len(watched)), late & relevant

    def row(self, at: float, scope: slice, failure: Failure, before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
        time, found = read_time(str(failure.time), self.data), self.findings[before if before.any() else after]
        silence = "missed" if len(self._watched(at, scope)) else "not monitored"
        first: Any = found.iloc[0] if len(found) else {"raised": None, "finding": ""}
        return {
            "failure": time,
            "component": failure.component,
            "outcome": "warned" if before.any() else "late" if after.any() else silence,
            "warning": time - first["raised"] if before.any() else None,
            "raised": first["raised"],
            "first": first["finding"],
            "findings": len(found),
            "sensors": tuple(dict.fromkeys(name for blamed in found["sensors"] for name in blamed)),
        }

    @cached_property
    def recent(self) -> np.ndarray:
        """Flags for the findings so near the end of their run that their failure may be still to come."""
        stops = np.array([run.stop for run in self.runs])
        last = stops[stops.searchsorted(self.findings["raised_row"], "right")] - 1
        return self.ended + self.horizon > self.clock[last] + 1

    @cached_property
    def chance(self) -> float:
        warned, raised = np.zeros(len(self.clock), bool), self.findings["raised_row"].to_numpy()
        for run in self.runs:
            own, clock = (raised >= run.start) & (raised < run.stop), self.clock[run]
            stops = clock.searchsorted(self.ended[own] + self.horizon)
            warned[run] = cover(np.column_stack([raised[own] + 1 - run.start, stops]), len(clock))
        return float(warned[self.scored].mean()) if self.scored.any() else 0.0

    def _watched(self, at: float, scope: slice) -> np.ndarray:
        """The times of the scored rows within the horizon before `at`."""
        near = slice(*self.clock[scope].searchsorted([at - self.horizon, at]))
        return self.clock[scope][near][self.scored[scope][near]]

    def _sensors_of(self, failure: Failure) -> set[str]:
        named = set()
        for pattern in failure.sensors:
            matches = {name for name in self.data.sensors if name == pattern or fnmatchcase(name, pattern)}
            if not matches:
                raise TsadError(
                    f"No sensor is called {pattern!r}, which the log gives for the failure at {failure.time}."
                )
            named |= matches
        return named

    def _usual_horizon(self) -> float:
        length = np.mean([self.clock[run.stop - 1] + 1 - self.clock[run.start] for run in self.runs])
        return min(_HORIZON_DAYS * _DAY / self.step if self.step else np.inf, _HORIZON_SHARE * float(length))


def _findings(result: ScoredData) -> pd.DataFrame:
    events, conditions, index = result.events, result.conditions, result.data.frame.index
    raised = np.r_[result.episodes[1][:, 1], conditions["raised_row"]].astype(int)
    last = np.r_[events["last_row"], conditions["last_row"]].astype(int)
    places = index if result.data.has_time else pd.RangeIndex(len(index))
    table = {
        "finding": [f"Event {number}" for number in events.index] + [f"Condition {at}" for at in conditions.index],
        "raised": places[raised],
        "end": places[last],
        "sensors": pd.Series([*events["sensors"], *((sensor,) for sensor in conditions["sensor"])], dtype=object),
        "raised_row": raised,
        "last_row": last,
    }
    return pd.DataFrame(table).sort_values("raised_row", kind="stable", ignore_index=True)
