"""Notices: for a while, a sensor or the whole machine could not be monitored."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tsad_core.compute.streaks import latched, streak_bounds


class Trouble(NamedTuple):
    """One way of being blind, flagged row by row. It is told once `least` of the last `window` rows have it."""

    sensor: str  # "" for the whole machine
    kind: str
    flags: np.ndarray
    stamps: np.ndarray
    least: int = 1
    window: int = 1
    detail: Callable[[int], tuple[str, int]] | None = None  # at a position: its exact kind, and the stamp it began at


@dataclass(frozen=True)
class Notice:
    """`start`, `raised`, `end` and `cleared` are stamps; `end` is that of the last blind row."""

    sensor: str
    kind: str
    start: int
    raised: int
    end: int
    rows: int
    cleared: int | None = None


@dataclass(eq=False)
class NoticeBuilder:
    """A notice ends once a quarter as many rows are blind as raised it, so a sputtering sensor is told only once."""

    open: dict[tuple[str, str], Notice] = field(default_factory=dict)
    recent: dict[tuple[str, str], tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # flags and stamps

    def push(self, troubles: Iterable[Trouble]) -> list[Notice]:
        """The notices that these rows raised and those that they cleared, in order of time."""
        changes = [notice for trouble in troubles if len(trouble.flags) for notice in self._follow(trouble)]
        return sorted(changes, key=lambda notice: notice.raised if notice.cleared is None else notice.cleared)

    @property
    def sensors(self) -> set[str]:
        """Those whose troubles must be pushed even when no row has them, so that they can end."""
        return {sensor for sensor, _ in (*self.open, *self.recent)}

    def state(self) -> dict[str, Any]:
        return {
            "open": [[*key, asdict(notice)] for key, notice in self.open.items()],
            "recent": [[*key, *arrays] for key, arrays in self.recent.items()],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.open = {(sensor, kind): Notice(**notice) for sensor, kind, notice in state["open"]}
        self.recent = {(sensor, kind): (flags, stamps) for sensor, kind, flags, stamps in state["recent"]}

    def _follow(self, trouble: Trouble) -> list[Notice]:
        key, flags, stamps = (trouble.sensor, trouble.kind), trouble.flags, trouble.stamps
        if key in self.recent:
            flags, stamps = map(np.concatenate, zip(self.recent.pop(key), (flags, stamps), strict=True))
        if flags[-trouble.window :].any():
            self.recent[key] = flags[-trouble.window :].copy(), stamps[-trouble.window :].copy()
        if key not in self.open and np.count_nonzero(flags) < trouble.least:
            return []
        old, counts = len(flags) - len(trouble.flags), np.cumsum(flags, dtype=np.int32)
        counts[trouble.window :] -= counts[: -trouble.window].copy()
        on = latched(counts[old:] >= trouble.least, counts[old:] <= trouble.least // 4, key in self.open)
        notice, changes = self.open.pop(key, None), []
        spans = (streak_bounds(np.r_[notice is not None, on]) + old - 1).tolist()
        for raised, stop in spans:
            if raised >= old:
                first = max(0, raised + 1 - trouble.window)
                blind = stamps[first : raised + 1][flags[first : raised + 1]].tolist()
                kind, start = trouble.detail(raised - old) if trouble.detail else (trouble.kind, blind[0])
                changes.append(notice := Notice(trouble.sensor, kind, start, blind[-1], blind[-1], len(blind)))
            assert notice is not None
            if len(blind_since := stamps[raised + 1 : stop][flags[raised + 1 : stop]]):
                notice = replace(notice, end=int(blind_since[-1]), rows=notice.rows + len(blind_since))
            if stop < len(flags):
                changes.append(replace(notice, cleared=int(stamps[stop])))
            else:
                self.open[key] = notice
        return changes
