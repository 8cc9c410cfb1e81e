"""Rows are judged in blocks, and a lasting deviation is the median over a window of them."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WINDOW = 9  # blocks
MAJORITY = WINDOW // 2 + 1


class Blocks(NamedTuple):
    means: np.ndarray  # (blocks, columns) of the features
    seen: np.ndarray  # (blocks, sensors) whether most rows had a fresh reading
    first: np.ndarray  # (blocks, 2) the number and the stamp of each block's first row, or its first after a gap
    last: np.ndarray  # likewise

    @classmethod
    def blank(cls, count: int, columns: int, sensors: int) -> Self:
        """The blocks before the first row, which say nothing."""
        places = np.zeros((count, 2), np.int64)
        return cls(np.full((count, columns), np.nan, np.float32), np.ones((count, sensors), bool), places, places)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def between(self, start: int, stop: int | None = None) -> Self:
        return type(self)(*(part[start:stop] for part in self))


class Unfinished(NamedTuple):
    """The block that is being filled."""

    rows: int
    totals: np.ndarray
    fresh: np.ndarray
    first: np.ndarray
    stamp: int  # of the latest row

    @classmethod
    def blank(cls, columns: int, sensors: int) -> Self:
        return cls(0, np.zeros(columns), np.zeros(sensors, np.int64), np.zeros(2, np.int64), 0)

    def add(
        self, features: np.ndarray, fresh: np.ndarray, places: np.ndarray, length: int, step: int
    ) -> tuple[Blocks, Self]:
        """The blocks of `length` rows that these rows finish, and the one that is then unfinished.

        `places` holds each row's number and stamp, and `step` is the usual difference of stamps.
        """
        stops = np.arange(length - self.rows, len(features) + 1, length)
        totals, counts = _sums(features, stops, length, np.float64), _sums(fresh, stops, length, np.int64)
        totals[0] += self.totals
        counts[0] += self.fresh
        # A block that straddles a long gap is dated from after it, so that no onset falls before the gap.
        resumed = np.diff(places[:, 1], prepend=self.stamp) > length * step
        latest = np.maximum.accumulate(np.where(resumed, np.arange(len(places)), -1))[np.append(stops, 0) - 1]
        first = places[np.maximum(np.append(0, stops), latest).clip(max=len(places) - 1)]
        if self.rows and latest[0] < 0:
            first[0] = self.first
        blocks = Blocks(
            (totals[:-1] / length).astype(np.float32), 2 * counts[:-1] > length, first[:-1], places[stops - 1]
        )
        return blocks, type(self)(
            (self.rows + len(features)) % length, totals[-1], counts[-1], first[-1], int(places[-1, 1])
        )


def _sums(values: np.ndarray, stops: np.ndarray, length: int, kind: type) -> np.ndarray:
    """Sums of the rows before the first stop, between each two, and after the last."""
    if not len(stops):
        return values.sum(axis=0, dtype=kind, keepdims=True)
    whole: np.ndarray = values[stops[0] : stops[-1]].reshape(-1, length, values.shape[1]).sum(axis=1, dtype=kind)
    return np.vstack([values[: stops[0]].sum(axis=0, dtype=kind), whole, values[stops[-1] :].sum(axis=0, dtype=kind)])


def lasting(values: np.ndarray) -> np.ndarray:
    """The median of each window of blocks, (blocks - WINDOW + 1, columns); NaN where most of it is missing."""
    ordered = np.sort(sliding_window_view(values, WINDOW, axis=0), axis=2)
    if not np.isnan(ordered[..., -1]).any():
        return ordered[..., WINDOW // 2].copy()
    count = np.count_nonzero(~np.isnan(ordered), axis=2, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], axis=2), axis=2).mean(axis=2)
    return np.where(count[..., 0] >= MAJORITY, middle, np.float32("nan"))
