"""How long a reading of a long table stays true. It depends on earlier rows alone, so a feed agrees with its file."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_MEMORY = 9  # intervals: enough that a few dropouts don't change a tag's rhythm


@dataclass
class Hold:
    """One tag's latest reading, and the rows between its last few reports."""

    value: float | None = None
    age: int | None = None  # of the latest report: 1 if it was in the last row
    intervals: list[int] = field(default_factory=list)

    @property
    def keeps_pace(self) -> bool:
        return self.intervals.count(1) * 2 >= len(self.intervals) > 0

    def keep_up(self, values: np.ndarray) -> None:
        """The tag has a reading in each of these rows."""
        intervals = [*self.intervals, *filter(None, [self.age]), *[1] * min(len(values) - 1, _MEMORY)]
        self.value, self.age, self.intervals = float(values[-1]), 1, intervals[-_MEMORY:]

    def fill(self, values: np.ndarray, reports: np.ndarray, on_change: bool, runs: np.ndarray | None) -> int:
        """Carry readings on in place, and count the cells filled. `reports` are the rows with a value or status word.

        A tag that keeps pace keeps its gaps. One with a slower rhythm holds until it is overdue, any other for good.
        """
        readings = values[reports]
        if self.age is not None and runs is None:
            reports, readings = np.r_[-self.age, reports], np.r_[np.nan if self.value is None else self.value, readings]
        if not len(reports):
            return 0
        intervals = np.r_[np.full(_MEMORY, np.nan), self.intervals, np.diff(reports)]
        stops = np.append(reports[1:], len(values))
        gaps = np.flatnonzero((stops - reports > 1) & ~np.isnan(readings))
        if len(gaps) and not on_change:
            lasts = _rows_lasting(sliding_window_view(intervals, _MEMORY)[len(self.intervals) + gaps])
            if gaps[0] == 0 and not self.intervals and len(reports) > 2 and np.median(np.diff(reports)) < 2:
                lasts[0] = 0
            stops[gaps] = np.minimum(stops[gaps], reports[gaps] + lasts)
        if runs is not None:
            stops = np.minimum(stops, np.searchsorted(runs, runs[reports], "right"))
        starts = np.maximum(reports[gaps] + 1, 0)
        counts = np.maximum(stops[gaps] - starts, 0)
        values[np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())] = readings[
            gaps
        ].repeat(counts)
        self.value, self.age = None if np.isnan(readings[-1]) else float(readings[-1]), len(values) - int(reports[-1])
        self.intervals = intervals[_MEMORY:][-_MEMORY:].astype(int).tolist()
        return int(counts.sum())


def _rows_lasting(intervals: np.ndarray) -> np.ndarray:
    """For each report, from the intervals before it: (reports, _MEMORY), NaN where there were fewer."""
    known = (~np.isnan(intervals)).sum(axis=1)
    usual = np.sort(intervals, axis=1)[np.arange(len(known)), (known - 1) // 2]
    on_time = (np.abs(intervals - usual[:, None]) <= np.maximum(1, usual[:, None] / 4)).sum(axis=1)
    return np.select([usual == 1, (known > 2) & (on_time > 2 * known / 3)], [0, np.ceil(1.5 * usual)], np.inf)


def is_on_change(reports: np.ndarray, rows: int) -> bool:
    """Whether a tag reports seldom and in no rhythm. Its longest silence may be an outage, and is not counted."""
    if not 0 < len(reports) < rows / 2:
        return False
    intervals = np.sort(np.diff(reports))
    if len(intervals) < 4:
        return rows >= 20 and (len(intervals) < 2 or intervals[-1] > 1.5 * intervals[0])
    usual, intervals = intervals[len(intervals) // 2], intervals[:-1]
    return bool(intervals[np.abs(intervals - usual) > max(1, usual / 4)].sum() > intervals.sum() / 3)
