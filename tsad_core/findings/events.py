"""Events from scores, whether they come all at once or in pieces."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tsad_core.findings.blame import NAMED_SENSORS, SURGE_ROWS, first_of_each, most_blamed, summed, surges
from tsad_core.findings.policy import Policy

OPEN = np.iinfo(np.int64).min  # `cleared`, while an event is still on
STAMPS = ("onset", "raised", "end", "cleared", "peak_at")
EVENT = np.dtype(
    [(name, np.int64) for name in ("number", *STAMPS, "first_row", "last_row")]
    + [("peak", float), ("sensors", np.int32, NAMED_SENSORS)]
)
_FAR_WORSE = 16  # blame is mostly a square, so this is about four times as far off
_RETOLD_AFTER = 6  # rows; smoothing alone makes any new fault grow for a few


class Trace(NamedTuple):
    """Scored rows. One row may stand for many: it then has their highest score and their summed blame."""

    stamps: np.ndarray
    numbers: np.ndarray  # counted from the first row ever
    score: np.ndarray
    follows: np.ndarray  # false after a gap
    blame: np.ndarray  # (rows, sensors); NaN where there is none
    unlifted: np.ndarray  # the score, as it is held against the policy's threshold

    def then(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, later, strict=True)))


@dataclass(frozen=True, eq=False)
class Found:
    """The events that some rows touch, as positions in those rows."""

    trace: Trace
    alarm: np.ndarray
    spans: np.ndarray  # (events, 3): onset, raised, and the first row out of alarm
    first_number: int
    earlier: dict[str, int] | None  # how the first began, if the first row stands for that

    @cached_property
    def events(self) -> np.ndarray:
        return self.until(np.arange(len(self.spans)), self.spans[:, 2])

    def until(self, which: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Records of type EVENT: these events, as they were before the rows `stops`."""
        (stamps, numbers, score, _, blame, _), (onset, raised, _) = self.trace, self.spans[which].T
        ranked = np.fmax(score, -np.inf)  # an unscored row is no peak
        peak = np.array([a + ranked[a:b].argmax() for a, b in zip(onset.tolist(), stops.tolist(), strict=True)], int)
        events = np.empty(len(which), EVENT)
        for name, rows in zip(STAMPS, (onset, raised, stops - 1, stops.clip(max=len(score) - 1), peak), strict=True):
            events[name] = stamps[rows]
        events["cleared"][stops == len(score)] = OPEN
        events["number"], events["peak"], events["sensors"] = self.first_number + which, score[peak], -1
        events["first_row"], events["last_row"] = numbers[onset], numbers[stops - 1]
        if len(which) and not np.isnan(blame[raised[0]]).all():
            events["sensors"] = most_blamed(summed(blame, ~np.isnan(score), np.column_stack([onset, stops])))
        for name, value in (self.earlier or {}).items():
            events[name][(peak if name == "peak_at" else onset) == 0] = value
        return events


@dataclass(eq=False)
class EventBuilder:
    """Each push finds events anew, in the rows kept from the last push and the new ones.

    Of an open event, only one row is kept that stands for all of it, so memory stays level however long it lasts.
    With `splits`, a fault in another sensor opens an event of its own while the alarm is still on.
    """

    policy: Policy
    step: int | None
    splits: bool
    kept: Trace | None = None
    earlier: dict[str, int] | None = None  # of the open event: onset, raised, first_row and peak_at
    ended: int = 0
    told: dict[str, float] = field(default_factory=dict)  # of the open event: when, how bad then, and how bad since
    recent_blame: np.ndarray | None = None

    def find(self, new: Trace) -> Found:
        """The alarm and the events, with these rows added. The builder does not change."""
        trace = new if self.kept is None else self.kept.then(new)
        score = np.r_[np.inf, trace.unlifted[1:]] if self.earlier else trace.unlifted  # on, under any threshold
        alarm, spans = self.policy.episodes(score, trace.follows, self.step)
        if self.splits and len(spans):
            spans = self._split(trace, new, alarm, spans)
        return Found(trace, alarm, spans, self.ended + 1, self.earlier)

    def push(self, new: Trace) -> tuple[np.ndarray, list[tuple[str, np.void]]]:
        """The alarm on these rows, and the events that they "raised", "worsened" and "ended", each as it was then.

        An event ends once no later alarm can merge into it.
        """
        found, changes = self.find(new), []
        (_, _, _, follows, _, score), old = found.trace, len(found.alarm) - len(new.score)
        rising = max(_after_last(~(score > self.policy.threshold)), _after_last(~follows) - 1)  # an alarm's onset?
        stop = found.spans[-1, 2] if len(found.spans) else None
        still_open = stop is not None and rising - stop <= self.policy.delays(self.step)[2] and follows[stop:].all()
        for at in range(len(found.spans)):
            for kind, row in self._tellings(found, at, old):
                (event,) = found.until(np.array([at]), np.array([row + 1]))
                event["cleared"] = OPEN
                changes.append((kind, event))
            if at < len(found.spans) - 1 or not still_open:
                changes.append(("ended", found.events[at]))
        self.ended += len(found.spans) - int(still_open)
        self.recent_blame = self._with_recent(new.blame[-SURGE_ROWS:])[-SURGE_ROWS:].copy()
        if still_open:
            self._fold(found)
        else:
            self.kept, self.earlier = Trace(*(part[rising:].copy() for part in found.trace)), None
        return found.alarm[old:], changes

    @property
    def unfinished(self) -> list[np.void]:
        """The event in progress, or the latest while another alarm could still merge into it; else none."""
        return list(self.find(Trace(*(part[:0] for part in self.kept))).events) if self.kept and self.earlier else []

    def finish(self) -> list[tuple[str, np.void]]:
        last = self.unfinished
        self.kept, self.earlier, self.ended = None, None, self.ended + len(last)
        return [("ended", event) for event in last]

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("kept", "earlier", "ended", "told", "recent_blame")}

    def restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state, kept=state["kept"] and Trace(*state["kept"]))

    def _with_recent(self, blame: np.ndarray) -> np.ndarray:
        return blame if self.recent_blame is None else np.concatenate([self.recent_blame, blame])

    def _split(self, trace: Trace, new: Trace, alarm: np.ndarray, spans: np.ndarray) -> np.ndarray:
        old, blame = len(alarm) - len(new.score), self._with_recent(new.blame)
        began = trace.numbers[spans[:, 0]]
        began[0] = self.earlier["first_row"] if self.earlier else began[0]
        rows = old + np.flatnonzero(alarm[old:] & (new.unlifted > self.policy.threshold))
        rows = rows[trace.numbers[rows] - began[np.searchsorted(spans[:, 0], rows, "right") - 1] >= SURGE_ROWS]
        if not (cuts := first_of_each(rows[surges(blame, rows + len(blame) - len(alarm))])):
            return spans
        alarmed = np.flatnonzero(alarm)
        stops = alarmed[np.searchsorted(alarmed, cuts) - 1] + 1
        return np.sort(np.concatenate([spans, np.column_stack([cuts, cuts, stops])]), axis=0)

    def _tellings(self, found: Found, at: int, old: int) -> list[tuple[str, int]]:
        """The new rows at which an event is raised, and at which it has grown far worse than when last told."""
        (_, numbers, score, _, blame, _), (onset, raised, stop) = found.trace, found.spans[at].tolist()
        goes_on = bool(self.earlier) and at == 0
        first = min(old, stop) if goes_on else onset
        sizes = blame[first:stop].max(axis=1)
        sizes = np.where(np.isnan(sizes), score[first:stop], sizes) * found.alarm[first:stop]
        worst = np.fmax.accumulate(np.r_[self.told["worst"] if goes_on else 0, sizes])
        tellings, row = ([], -1) if goes_on else ([("raised", raised)], raised)
        while True:
            if row >= 0:
                self.told = {"row": int(numbers[row]), "size": float(worst[row - first + 1])}
            due = numbers[first:stop] >= self.told["row"] + _RETOLD_AFTER
            due &= found.alarm[first:stop] & (worst[1:] > _FAR_WORSE * self.told["size"]) & (self.told["size"] > 0)
            if not due.any():
                self.told["worst"] = float(worst[-1])
                return tellings
            tellings.append(("worsened", row := first + int(due.argmax())))

    def _fold(self, found: Found) -> None:
        """Let one row stand for the open event, up to the last row that held its alarm on."""
        trace, onset = found.trace, found.spans[-1, 0]
        holding = found.alarm & ~self.policy.below(trace.unlifted)
        stop = max(_after_last(holding), onset + 1)
        (event,) = found.until(np.array([len(found.spans) - 1]), np.array([stop]))
        self.earlier = {name: int(event[name]) for name in ("onset", "raised", "first_row", "peak_at")}
        self.kept = Trace(*(part[stop - 1 :].copy() for part in trace))
        self.kept.score[0], self.kept.follows[0] = event["peak"], True
        self.kept.blame[0] = summed(trace.blame, ~np.isnan(trace.score), np.array([[onset, stop]]))[0]


def _after_last(flags: np.ndarray) -> int:
    """The position after the last true flag; 0 if there is none."""
    return len(flags) - int(flags[::-1].argmax()) if flags.any() else 0
