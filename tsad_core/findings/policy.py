"""When a score raises an alarm, and when it clears."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from tsad_core.compute.streaks import latched, streak_bounds
from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import Duration, in_rows


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Delays are a number of rows or a time such as "15min". With only a threshold, every crossing alarms."""

    threshold: float
    deadband: float = 0.0  # the alarm clears this share below the threshold
    on_delay: Duration = 1  # raise on this many rows running above the threshold
    off_delay: Duration = 1  # clear on this many rows running below the clearing level
    merge: Duration = 0  # alarms at most this far apart are one event
    extreme: float = 5.0  # a score this many times the threshold skips the on-delay

    def __post_init__(self) -> None:
        for name, low, high in (("threshold", -math.inf, math.inf), ("deadband", 0, 1), ("extreme", 1, math.inf)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not low <= float(value) <= high or not math.isfinite(value):
                span = "" if name == "threshold" else f" from {low} to {high}" if high == 1 else f" of {low} or more"
                raise TsadError(f"{name} must be a number{span}, not {value!r}.")

    @property
    def clear_level(self) -> float:
        return self.threshold - self.deadband * abs(self.threshold)

    def below(self, score: np.ndarray) -> np.ndarray:
        """Flags for the scores that count towards clearing the alarm."""
        return score < self.clear_level if self.deadband else ~(score > self.threshold)

    def delays(self, step: int | None) -> tuple[int, int, int]:
        """On-delay, off-delay and merging distance, in rows."""
        on, off, merge = (in_rows(getattr(self, name), step, name) for name in ("on_delay", "off_delay", "merge"))
        return max(on, 1), max(off, 1), merge

    def alarm(self, score: np.ndarray, follows: np.ndarray, step: int | None) -> np.ndarray:
        """Causal flags. `follows` is false after a gap, where, as on an unscored row, the alarm starts afresh."""
        on, off, _ = self.delays(step)
        above = score > self.threshold
        raises = _held(above, follows, on)
        raises |= above & (score > self.threshold + (self.extreme - 1) * abs(self.threshold))
        clears = _held(self.below(score), follows, off) | np.isnan(score) | ~follows
        return latched(raises, clears)

    def episodes(self, score: np.ndarray, follows: np.ndarray, step: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The alarm, and each event's rows: (onset, raised, cleared). Cleared is the first row out of alarm."""
        alarm = self.alarm(score, follows, step)
        raised, cleared = streak_bounds(alarm).T
        splits = np.flatnonzero(alarm[1:] & alarm[:-1] & ~follows[1:]) + 1
        raised, cleared = np.union1d(raised, splits), np.union1d(cleared, splits)
        breaks = np.flatnonzero(~follows)
        crossings = np.union1d(streak_bounds(score > self.threshold)[:, 0], breaks)
        onset = crossings[np.searchsorted(crossings, raised, side="right") - 1]
        broken = np.searchsorted(breaks, onset[1:], side="right") > np.searchsorted(breaks, cleared[:-1])
        apart = broken | (onset[1:] - cleared[:-1] > self.delays(step)[2])
        first, last = np.r_[True, apart][: len(raised)], np.r_[apart, True][: len(raised)]
        return alarm, np.column_stack([onset[first], raised[first], cleared[last]])


def _held(flags: np.ndarray, follows: np.ndarray, rows: int) -> np.ndarray:
    """Where the flag has been true for so many unbroken rows. Each pass doubles how far back it has looked."""
    if rows == 1:
        return flags.copy()
    held, reach = flags & follows & np.r_[False, flags][:-1], 1
    while reach < min(rows - 1, len(flags)):
        lag = min(reach, rows - 1 - reach)
        held[lag:] &= held[:-lag]
        reach += lag
    return held
