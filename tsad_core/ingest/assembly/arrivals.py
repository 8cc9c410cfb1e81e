"""What to do with rows that come again, late or far ahead, whatever their source."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import Table, as_text, stacked

PATIENCE = 10  # rows: more than a hiccup in a feed, and a short delay for an alarm
_MOST_SPANS = 50  # keeps the cursor small
_RECENT = 8


class Arrivals:
    """A time is given once. No wrong time hides the rows after it, because only times that were given count as seen.

    A row that is earlier than the latest, or alone far after it, waits for what comes next. If the feed goes on where
    it was, that row is skipped. If the feed goes on from that row, its clock has jumped, and the row is given.
    """

    def __init__(self) -> None:
        self.out_of_order = False  # whether the last piece had such rows
        self.restore({})

    def state(self) -> dict[str, Any]:
        waiting = {name: as_text(cells).to_list() for name, cells in self.waiting.columns.items()}
        return {"spans": self.spans, "recent": self.recent, "overlapping": self.overlapping, "waiting": waiting}

    def restore(self, state: dict[str, Any]) -> None:
        self.spans: list[list[int]] = state.get("spans", [])  # first and last microsecond of each unbroken stretch
        self.recent: list[int] = state.get("recent", [])  # the last few times given
        self.overlapping: bool = state.get("overlapping", False)  # repeats are expected, or have been reported
        waiting = state.get("waiting", {})
        self.waiting = Table({name: pl.Series(cells, dtype=pl.String) for name, cells in waiting.items()})

    @property
    def latest(self) -> int | None:
        return self.recent[-1] if self.recent else None

    def reaches(self, time: int) -> bool:
        """Whether no row is missing between the latest and this time."""
        steps = 2.5 if len(self.waiting) else 1.5
        return bool(self.recent) and time - self.recent[-1] <= steps * _step(np.array(self.recent))

    def after_waiting(self, table: Table, choices: Choices) -> Table:
        """The table, with the rows that were held back on top."""
        waiting, self.waiting = self.waiting, Table({})
        if not waiting.columns.keys() <= table.columns.keys():
            choices.lose(len(waiting), "row", "Skipped {} held back when the file's columns changed.")
        elif len(waiting):
            return stacked([waiting, table])
        return table

    def sort_out(self, times: pd.DatetimeIndex, choices: Choices, last: bool) -> tuple[np.ndarray, np.ndarray]:
        """Flags for the rows that are ready, and for those that must wait. The rest are skipped."""
        at = times.asi8
        repeated = (
            np.searchsorted([edge for first, end in self.spans for edge in (first, end + 1)], at, "right") % 2 == 1
        )
        late = ~repeated & (at <= self.recent[-1]) if self.recent else np.zeros(len(at), bool)
        self.out_of_order = bool(repeated.any() or late.any())
        if len(np.unique(at[late])) >= PATIENCE and not (self.overlapping and repeated.any()):
            self.recent, late = [], np.zeros(len(at), bool)
        ready = ~repeated & ~late
        early = ready & (at >= self._first_stray(at[ready])) & (not last)
        ready &= ~early
        overtaken = np.logical_or.accumulate(ready[::-1])[::-1] | last
        self.out_of_order |= bool((early & overtaken).any())
        for skipped, why in (
            (repeated & (not self.overlapping), "whose time had been read already"),
            (late & overtaken, "that came after later ones"),
            (early & overtaken, "dated far ahead of the rest"),
        ):
            if skipped.any():
                choices.lose(int(skipped.sum()), "row", f"Skipped {{}} {why}, from {times[skipped].min()}.")
        self.overlapping = bool(repeated[-1]) and (self.overlapping or not ready.any())
        self._cover(at[late & overtaken])
        return ready, (late | early) & ~overtaken

    def given(self, times: np.ndarray) -> None:
        """These times, in order and each once, have been handed on."""
        self.recent = [*self.recent, *times[-_RECENT:].tolist()][-_RECENT:]
        self._cover(times)

    def _first_stray(self, new: np.ndarray) -> int:
        """Where the last times begin that each lie far after the one before."""
        times = np.concatenate([np.array(self.recent, np.int64), np.unique(new)])[-_RECENT:]
        far = np.diff(times) > PATIENCE * _step(times)
        count = min(int(np.logical_and.accumulate(far[::-1]).sum()), len(new))
        return int(times[-count]) if count else np.iinfo(np.int64).max

    def _cover(self, times: np.ndarray) -> None:
        if len(times):
            starts, ends = (np.sort(np.r_[edges, times]) for edges in np.array(self.spans, np.int64).reshape(-1, 2).T)
            gaps = starts[1:] - ends[:-1]
            breaks = np.flatnonzero(gaps > 1.5 * _step(np.array(self.recent)))
            breaks = np.sort(breaks[np.argsort(gaps[breaks])[-_MOST_SPANS:]])
            self.spans = np.column_stack([starts[np.r_[0, breaks + 1]], ends[np.r_[breaks, -1]]]).tolist()


def _step(times: np.ndarray) -> int:
    steps = sorted(np.diff(times).tolist())
    return steps[(len(steps) - 1) // 2] if steps else 0
