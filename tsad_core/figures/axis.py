"""Where each row stands along a chart. Everything outside a figure speaks in row positions."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.figures.downsample import extremes, merge_close
from tsad_core.figures.theme import escape
from tsad_core.prepare.timeline import LONGEST_SKIP, run_starts

RowSpan = tuple[int, int]  # start and exclusive stop, as row positions
BINS = 1000  # about one a pixel
_TICKS = {999: "%H:%M:%S.%L\n%-d %b %Y", 59_000: "%H:%M:%S\n%-d %b %Y", 86_399_000: "%H:%M\n%-d %b %Y"}
_TICKS |= {27 * 86_400_000: "%-d %b\n%Y"}  # by the most milliseconds between ticks
_DATES = {
    "type": "date",
    "hoverformat": "%-d %b %Y %H:%M:%S",
    "tickformatstops": [{"dtickrange": [None, most], "value": form} for most, form in _TICKS.items()],
}


class TimeAxis:
    """The plant's wall clock; or row numbers, where there is no time or where runs repeat it."""

    def __init__(self, data: Dataset) -> None:
        self.data, index = data, data.frame.index
        self.timed = data.has_time and index.is_monotonic_increasing
        self.zone = index.tz if self.timed else None
        # Microseconds are the finest that Plotly reads.
        self.positions = index.tz_localize(None).as_unit("us").asi8 if self.timed else np.arange(len(data))
        if self.zone is not None:  # the hour that a clock change repeats stands still, so that rows stay in order
            self.positions = np.maximum.accumulate(self.positions)

    @property
    def title(self) -> str:
        if self.timed:
            return f"Time ({escape(self.zone)})" if self.zone else "Time"
        return "Row" if self.data.runs is None else "Row (runs end to end)"

    @cached_property
    def step(self) -> int:
        steps = np.diff(self.positions[:10_000])
        return int(np.median(steps[steps > 0])) if steps.any() else 1

    def x(self, rows: Any) -> list[Any]:
        """Plotly's x for some row positions."""
        return self.written(self.positions[rows])

    def written(self, places: np.ndarray) -> list[Any]:
        """Times go as text: Plotly would draw numbers in the browser's own zone."""
        if not self.timed:
            return places.tolist()
        unit: Any = "us" if (places % 1_000_000).any() else "s"
        return np.datetime_as_string(places.astype("datetime64[us]"), unit).tolist()

    def between(self, first: Any, last: Any) -> RowSpan:
        """The rows from one of Plotly's x values to another; the nearest row if there is none."""
        low, high = sorted(self._place(end) for end in (first, last))
        start, stop = int(np.searchsorted(self.positions, low)), int(np.searchsorted(self.positions, high, "right"))
        if start < stop:
            return start, stop
        before, after = max(start - 1, 0), min(start, len(self.positions) - 1)
        nearest = before if low - self.positions[before] <= self.positions[after] - high else after
        return nearest, nearest + 1

    def layout(self, rows: RowSpan) -> dict[str, Any]:
        """Plotly's x axis over these rows."""
        limits = self.written(self.edges(np.array([rows]))[0])
        kind = _DATES if self.timed else {"hoverformat": ",d", "tickformat": ",~f"}
        return {"title": {"text": self.title}, "range": limits, "showgrid": False, **kind}

    def edges(self, spans: np.ndarray) -> np.ndarray:
        """Where (start, stop) pairs of rows begin and end. A row lasts one step."""
        return np.column_stack([self.positions[spans[:, 0]], self.positions[spans[:, 1] - 1] + self.step])

    def pixel(self, rows: RowSpan) -> float:
        return float(self.positions[rows[1] - 1] + self.step - self.positions[rows[0]]) / BINS

    def breaks(self, rows: RowSpan) -> np.ndarray:
        """Rows that start a run, or follow a gap in time wide enough to see."""
        start, stop = rows
        wide = np.diff(self.positions[start:stop]) > max(LONGEST_SKIP * self.step, self.pixel(rows))
        if self.data.runs is not None:
            wide |= self._run_starts[start + 1 : stop]
        return start + 1 + np.flatnonzero(wide)[:BINS]

    def line(self, values: np.ndarray, rows: RowSpan, bins: int = BINS, offset: int = 0) -> dict[str, Any]:
        """`x` and `y` of a trace that keeps every spike, and is broken at gaps. `values[0]` is row `offset`."""
        start, stop = max(rows[0] - 1, offset), min(rows[1] + 1, offset + len(values))  # so it reaches the edges
        breaks = self.breaks(rows)
        breaks = breaks[(breaks > start) & (breaks < stop)]
        kept = start + extremes(values[start - offset : stop - offset], bins)
        kept = np.union1d(kept, np.r_[breaks - 1, breaks])
        at = np.searchsorted(kept, breaks)
        y = np.insert(values[kept - offset].astype(float), at, np.nan)
        return {"x": self.x(np.insert(kept, at, breaks)), "y": y}

    def visible(self, spans: np.ndarray, rows: RowSpan) -> np.ndarray:
        """The edges of those spans that show among these rows: none thinner than a pixel, and neighbours joined."""
        spans = np.asarray(spans, int).reshape(-1, 2)
        edges = self.edges(spans[(spans[:, 1] > rows[0]) & (spans[:, 0] < rows[1])])
        edges[:, 1] = np.maximum(edges[:, 1], edges[:, 0] + int(2 * self.pixel(rows)))
        return merge_close(edges, 0)

    def gaps(self, rows: RowSpan) -> np.ndarray:
        """The edges of stretches of time that have no rows."""
        after = self.breaks(rows)
        edges = np.column_stack([self.positions[after - 1] + self.step, self.positions[after]])
        return edges[edges[:, 1] > edges[:, 0]]

    @cached_property
    def _run_starts(self) -> np.ndarray:
        return run_starts(self.data)

    def _place(self, x: Any) -> float:
        return pd.Timestamp(x).as_unit("us").asm8.astype(np.int64) if self.timed else float(x)
