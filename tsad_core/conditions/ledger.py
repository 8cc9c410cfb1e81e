"""The record of conditions: when each began, was raised and cleared, how large it is, and where it is heading."""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from tsad_core.compute.streaks import streak_bounds
from tsad_core.conditions.blocks import WINDOW
from tsad_core.conditions.trends import Trend, trend

_HISTORY = 64  # windows that a trend is drawn through
_FAR_WORSE = 2
_LEAST_CHANGE = 0.2  # of the offset or the limit, over the length of a trend


@dataclass(frozen=True)
class Condition:
    """Times are stamps, and sizes are standardised."""

    number: int
    sensor: int
    onset: int
    raised: int
    first_row: int
    raised_row: int
    joint: bool  # one of many sensors that are each a little off
    limit: float
    offset: float
    peak: float
    told: float  # the size at which it was last news
    slope: float = 0.0  # 0 unless a trend is borne out
    cleared: int | None = None
    last_row: int | None = None


class Ledger:
    def __init__(self, limits: np.ndarray) -> None:
        self.limits, self.raised, self.blocks = limits, 0, 0
        self.news: list[tuple[str, Condition]] = []  # "open", "worsened" or "ended", in order of time
        self._open: dict[int, Condition] = {}
        self._stamps, self._offsets = np.empty(0, np.int64), np.empty((0, len(limits)), np.float32)

    @property
    def open(self) -> list[Condition]:
        return [self._with_trend(one) for one in self._open.values()]

    @property
    def all(self) -> list[Condition]:
        """Those that have ended since the news was last taken, and those that stand."""
        ended = [one for status, one in self.news if status == "ended"]
        return sorted(ended + self.open, key=attrgetter("number"))

    def take_news(self) -> list[tuple[str, Condition]]:
        news, self.news = self.news, []
        return news

    def trend(self, sensor: int) -> Trend | None:
        """The sensor's recent trend, whether or not it has a condition."""
        offsets = self._offsets[:, sensor]
        return trend(self._stamps, offsets, _LEAST_CHANGE * abs(offsets[-1])) if len(offsets) else None

    def push(
        self,
        ends: np.ndarray,
        onsets: np.ndarray,
        standing: np.ndarray,
        reversal: np.ndarray,
        joint: np.ndarray,
        offsets: np.ndarray,
    ) -> None:
        """Take in some blocks. `ends` (blocks, 2) and `onsets` (blocks, sensors, 2) hold a row's number and stamp.

        At a `reversal`, a sensor has gone off the other way: one condition ends, and another begins.
        """
        noted = (self.blocks + np.arange(1, len(ends) + 1)) % WINDOW == 0
        known, self.blocks = len(self._stamps) + np.cumsum(noted), self.blocks + len(ends)
        self._stamps = np.concatenate([self._stamps, ends[noted, 1]])
        self._offsets = np.concatenate([self._offsets, offsets[noted].astype(np.float32)])

        news, lives = [], []
        for sensor in {*np.flatnonzero(standing.any(axis=0)).tolist(), *self._open}:
            bounds = streak_bounds(np.append(sensor in self._open, standing[:, sensor])) - 1
            turns = np.flatnonzero(reversal[:, sensor]).tolist()
            for start, stop in bounds.tolist():
                cuts = [start, *(at for at in turns if start < at < stop), stop]
                lives += [(first, sensor, last) for first, last in pairwise(cuts)]
        for start, sensor, stop in sorted(lives):
            if start < 0:
                one, start = self._open.pop(sensor), 0
            else:
                (first_row, onset), (row, raised) = onsets[start, sensor].tolist(), ends[start].tolist()
                self.raised, size, limit = self.raised + 1, float(offsets[start, sensor]), float(self.limits[sensor])
                began = onset, raised, first_row, row, bool(joint[start, sensor])
                one = Condition(self.raised, sensor, *began, limit, size, size, max(abs(size), limit))
                news.append((start, "open", one))
            while (worse := np.abs(offsets[start:stop, sensor]) > _FAR_WORSE * one.told).any():
                at = start + int(worse.argmax())
                one = _after(one, offsets[start : at + 1, sensor], joint[start : at + 1, sensor])
                one, start = replace(one, told=abs(one.offset)), at
                news.append((at, "worsened", one))
            one = _after(one, offsets[start:stop, sensor], joint[start:stop, sensor])
            if stop < len(ends):
                row, cleared = ends[stop].tolist()
                news.append((stop, "ended", replace(one, cleared=cleared, last_row=row - 1)))
            else:
                self._open[sensor] = one
        news.sort(key=lambda item: (item[0], item[2].number))
        self.news += [(status, self._with_trend(one, known[at])) for at, status, one in news]
        self._stamps, self._offsets = self._stamps[-_HISTORY:].copy(), self._offsets[-_HISTORY:].copy()

    def state(self) -> dict[str, Any]:
        kept = {"stamps": self._stamps, "offsets": self._offsets, "open": [asdict(one) for one in self._open.values()]}
        return {"raised": self.raised, "blocks": self.blocks, **kept}

    def restore(self, state: dict[str, Any]) -> None:
        self.raised, self.blocks = state["raised"], state["blocks"]
        self._stamps, self._offsets = state["stamps"], state["offsets"]
        conditions = (Condition(**one) for one in state["open"])
        self._open = {one.sensor: replace(one, limit=float(self.limits[one.sensor])) for one in conditions}

    def _with_trend(self, one: Condition, known: int | None = None) -> Condition:
        stamps, offsets = self._stamps[:known][-_HISTORY:], self._offsets[:known, one.sensor][-_HISTORY:]
        since = stamps >= one.onset
        found = trend(stamps[since], offsets[since], _LEAST_CHANGE * max(abs(one.offset), one.limit))
        return replace(one, slope=found.slope if found else 0.0)


def _after(one: Condition, offsets: np.ndarray, joint: np.ndarray) -> Condition:
    life = np.append([one.peak, one.offset], offsets)
    peak = float(life[np.abs(life).argmax()])
    return replace(one, offset=float(life[-1]), peak=peak, joint=bool(joint[-1]) if len(joint) else one.joint)
