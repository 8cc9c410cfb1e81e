"""Alarms and events from scores that come in pieces. An event is kept as running totals, however long it lasts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import streak_bounds, streak_lengths
from tsad_core.engine.intake import Calendar
from tsad_core.findings.events import most_blamed
from tsad_core.findings.policy import Policy


@dataclass(frozen=True)
class Event:
    """`onset`, `raised`, `end`, `cleared` and `peak_at` are stamps."""

    number: int
    onset: int
    raised: int
    end: int
    cleared: int | None
    peak: float
    peak_at: int
    blame: np.ndarray | None
    first_row: int
    last_row: int


Change = tuple[str, Event]  # "raised" with the event as it was then, or "ended" once nothing can merge into it


class Tracker:
    def __init__(self, policy: Policy, step: int | None) -> None:
        self._policy, self._step = policy, step
        self._on, self._off, self._merge = policy.delays(step)
        self._recent: dict[str, np.ndarray] = {}
        self._first = 0  # the row that `_recent` starts with
        self.active, self.count = False, 0
        self.open: Event | None = None

    def push(
        self, stamps: np.ndarray, score: np.ndarray, follows: np.ndarray, blame: np.ndarray | None
    ) -> tuple[np.ndarray, list[Change]]:
        """The alarm on these rows, and what became of events. `blame` may be None while no row has a score."""
        old = self._append(stamps, score, follows, blame)
        score, follows = self._recent["score"], self._recent["follows"]
        alarm = self._policy.alarm(score, follows, self._step, self.active)[old:]
        above = np.minimum(streak_lengths(score > self._policy.threshold), streak_lengths(follows) + 1)
        if self.active and self.open and not alarm[0]:
            self.open = replace(self.open, cleared=int(stamps[0]))
        changes: list[Change] = []
        for raised, cleared in (_alarm_spans(alarm, follows[old:]) + old).tolist():
            goes_on = raised == old and self.active and follows[old]
            onset = raised if goes_on else raised + 1 - int(above[raised])
            if not self._can_join(onset):
                changes += self._close(onset)
                changes.append(("raised", self._begin(onset, raised)))
            self._extend(cleared)
        self.active = bool(alarm[-1])
        if not self.active and not self._can_join(soonest := len(score) - int(above[-1])):
            changes += self._close(soonest)
        self._forget()
        return alarm, changes

    def finish(self) -> list[Change]:
        ended, self.open, self.active = self.open, None, False
        return [("ended", ended)] if ended else []

    def state(self) -> dict[str, Any]:
        plain = {"recent": self._recent, "first": self._first, "active": self.active, "count": self.count}
        return plain | {"open": self.open and asdict(self.open)}

    def restore(self, state: dict[str, Any]) -> None:
        self._recent, self._first, self.active, self.count = (state[k] for k in ("recent", "first", "active", "count"))
        self.open = state["open"] and Event(**state["open"])

    def _append(self, stamps: np.ndarray, score: np.ndarray, follows: np.ndarray, blame: np.ndarray | None) -> int:
        """Returns how many rows were there before."""
        old, new = len(self._recent.get("score", ())), {"stamps": stamps, "score": score, "follows": follows}
        if blame is not None or "blame" in self._recent:
            width = (self._recent["blame"] if blame is None else blame).shape[1]
            self._recent.setdefault("blame", np.zeros((old, width), np.float32))
            new["blame"] = np.zeros((len(score), width), np.float32) if blame is None else blame
        self._recent = {name: np.concatenate([self._recent.get(name, part[:0]), part]) for name, part in new.items()}
        return old

    @property
    def _stop(self) -> int:
        """Where the open event stops, among the recent rows."""
        assert self.open
        return self.open.last_row + 1 - self._first

    def _can_join(self, onset: int) -> bool:
        if not self.open:
            return False
        return onset - self._stop <= self._merge and bool(self._recent["follows"][self._stop : onset + 1].all())

    def _close(self, before: int) -> list[Change]:
        if self.open and self.open.cleared is None:  # a gap cut it short, and the next alarm began at once
            self.open = replace(self.open, cleared=int(self._recent["stamps"][before]))
        ended, self.open = self.open, None
        return [("ended", ended)] if ended else []

    def _begin(self, onset: int, raised: int) -> Event:
        self.count += 1
        began, rang, first_row = (
            int(self._recent["stamps"][onset]),
            int(self._recent["stamps"][raised]),
            self._first + onset,
        )
        self.open = Event(self.count, began, rang, began, None, -np.inf, began, None, first_row, first_row - 1)
        return replace(self._extend(raised + 1), cleared=None)

    def _extend(self, stop: int) -> Event:
        event, rows, stamps = self.open, slice(self._stop, stop), self._recent["stamps"]
        assert event
        if rows.start < stop:
            peak = rows.start + int(np.nanargmax(self._recent["score"][rows]))
            if (score := float(self._recent["score"][peak])) > event.peak:
                event = replace(event, peak=score, peak_at=int(stamps[peak]))
            if "blame" in self._recent:
                blame = np.nansum(self._recent["blame"][rows], axis=0, dtype=float)
                event = replace(event, blame=blame if event.blame is None else event.blame + blame)
        cleared = int(stamps[stop]) if stop < len(stamps) else None
        self.open = replace(event, end=int(stamps[stop - 1]), cleared=cleared, last_row=self._first + stop - 1)
        return self.open

    def _forget(self) -> None:
        """Keep the rows that the delays count over, and those that a merge would add to the open event."""
        first = max(0, len(self._recent["score"]) - max(self._on, self._off))
        first = min(first, self._stop) if self.open else first
        self._recent = {name: part[first:].copy() for name, part in self._recent.items()}
        self._first += first


def events_frame(events: Sequence[Event], calendar: Calendar, sensors: list[str], step: int | None) -> pd.DataFrame:
    """With the columns of `Result.events`."""

    def times(name: str) -> pd.Index:
        return calendar.index([getattr(event, name) or 0 for event in events])

    def numbers(name: str, kind: type = int) -> np.ndarray:
        return np.array([getattr(event, name) for event in events], kind)

    table = {
        **{name: times(name) for name in ("onset", "raised", "end")},
        "cleared": times("cleared").where(np.array([event.cleared is not None for event in events], bool)),
        "duration": times("end") - times("onset") + (pd.Timedelta(step or 0) if calendar.timed else 1),
        "peak": numbers("peak", float),
        "peak_at": times("peak_at"),
        "sensors": [() if event.blame is None else most_blamed(event.blame[None], sensors)[0] for event in events],
        **{name: numbers(name) for name in ("first_row", "last_row")},
    }
    return pd.DataFrame(table).set_axis(pd.Index(numbers("number"), name="event"))


def _alarm_spans(alarm: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """(raised, cleared) of each unbroken alarm. A gap splits one."""
    splits = np.flatnonzero(alarm[1:] & alarm[:-1] & ~follows[1:]) + 1
    return np.sort(np.concatenate([streak_bounds(alarm).ravel(), splits, splits])).reshape(-1, 2)
