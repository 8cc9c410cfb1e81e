"""What a sensor is predicted from: the others' readings, their curves, their recent past, and the time of the week."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import streak_lengths

_STRIDE = 32  # rows whose fading means one matrix product gives
_NEVER = 2**30  # the age of a reading that has not come yet


class Memory(NamedTuple):
    """All that the features of the next rows need of the earlier ones."""

    held: np.ndarray  # (sensors,) the latest readings
    age: np.ndarray  # (sensors,) rows since then
    faded: np.ndarray  # (lags, rich sensors); NaN before the first row


@dataclass(frozen=True, eq=False)
class Features:
    """The columns are every sensor's reading, then each lag and each curve of the rich sensors, then the cycle's."""

    rich: np.ndarray  # positions of the sensors that also explain through lags and curves
    lags: np.ndarray  # time constants, in rows
    knots: np.ndarray  # (curves + 2, rich sensors): the healthy range, and the bends inside it
    patience: np.ndarray  # (sensors,) for how many rows a reading stands for the missing ones after it
    shapes: int  # columns of the cycle

    @cached_property
    def owners(self) -> np.ndarray:
        """The sensor that each column comes from; -1 for the cycle's."""
        extras = np.tile(self.rich, len(self.lags) + len(self.knots) - 2)
        return np.concatenate([np.arange(len(self.patience)), extras, np.full(self.shapes, -1)])

    def blank(self) -> Memory:
        sensors = len(self.patience)
        faded = np.full((len(self.lags), len(self.rich)), np.nan, np.float32)
        return Memory(np.zeros(sensors, np.float32), np.full(sensors, _NEVER), faded)

    def of(self, values: np.ndarray, shapes: np.ndarray, memory: Memory) -> tuple[np.ndarray, np.ndarray, Memory]:
        """(rows, columns) of features, flags for the readings that are fresh enough to count, and the new memory."""
        held, age = hold(values, memory)
        low, high = self.knots[0], self.knots[-1]
        rich = np.clip(held[:, self.rich], 2 * low - high, 2 * high - low)  # a wild reading must not echo for hours
        faded, columns = memory.faded.copy(), [held]
        for at, lag in enumerate(self.lags.tolist()):
            means = fading_means(rich, np.where(np.isnan(faded[at]), rich[0], faded[at]), lag)
            faded[at] = means[-1]
            columns.append(np.subtract(means, rich, out=means))
        # Tents that are flat beyond the healthy range, so that a warmer season is met by the straight line alone.
        along = np.clip(rich - low, 0, high - low)
        for knot in self.knots[1:-1]:
            share = (knot - low) / np.maximum(high - low, 1e-9)
            columns.append(np.minimum(along, knot - low) - share * along)
        features = np.concatenate([*columns, shapes], axis=1)
        return features, age <= self.patience, Memory(held[-1].copy(), np.minimum(age[-1], _NEVER), faded)


def hold(values: np.ndarray, memory: Memory) -> tuple[np.ndarray, np.ndarray]:
    """Each missing reading replaced by the last one, and how many rows old each is."""
    age, missing = np.zeros(values.shape, np.int32), np.isnan(values)
    if not len(gappy := np.flatnonzero(missing.any(axis=0))):
        return values, age
    since = streak_lengths(missing[:, gappy])
    source = np.arange(len(values))[:, None] - since
    values = values.copy()
    values[:, gappy] = np.where(source < 0, memory.held[gappy], values[source, gappy])
    age[:, gappy] = since + (source < 0) * memory.age[gappy]
    return values, age


def fading_means(values: np.ndarray, before: np.ndarray, lag: float) -> np.ndarray:
    """A first-order lag of each column, which stood at `before` a row earlier."""
    rows, width = values.shape
    stride = min(rows, _STRIDE)
    weights, fades = _fading(lag, stride)
    padded = np.zeros((-(-rows // stride) * stride, width), np.float32)
    padded[:rows] = values
    means = weights @ padded.reshape(len(padded) // stride, stride, width)
    starts = np.empty((len(means), 1, width), np.float32)
    for at, end in enumerate(means[:, -1]):
        starts[at], before = before, end + fades[-1] * before
    means += fades * starts
    return means.reshape(padded.shape)[:rows]


@cache
def _fading(lag: float, rows: int) -> tuple[np.ndarray, np.ndarray]:
    fade, order = lag / (1 + lag), np.arange(rows)
    weights = np.tril((1 - fade) * fade ** np.abs(order[:, None] - order))
    return weights.astype(np.float32), (fade ** (order[:, None] + 1)).astype(np.float32)
