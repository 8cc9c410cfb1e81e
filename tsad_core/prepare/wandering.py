"""Take out the slow wandering that the healthy data already shows, so that a new season is no fault.

Only the directions that wander are taken out. Two temperatures that follow the seasons together must still agree.
A sudden step is not wandering, and stays in.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsad_core.models.windows import spread_evenly
from tsad_core.prepare import gaps
lazy from tsad_core.prepare.envelope import confine

_MEMORY_ROWS = (21, 600)
_MEMORY_SHARE = 0.05  # of the healthy rows
_MOST_ROWS = 20_000
_STEADY_SHARE = 0.15  # a direction is steady if less of its variance than this is slow
_LEAST_STEP = 1.0  # standard deviations
_STEP_MARGIN = 2.0  # times the largest leap in the healthy data
_ENOUGH_ROWS = 2000  # fewer show less of how a sensor wanders, so it may leap further


def slow_share(values: np.ndarray, blocks: int) -> np.ndarray:
    """The share of variance that lies between so many blocks of the period.

    Means and medians must agree: a fault moves the first, and a coarse reading makes the second jump.
    """
    parts = np.array_split(values, min(blocks, len(values)))
    levels = [[centre(part, axis=0) for part in parts] for centre in (np.mean, np.median)]
    return np.var(levels, axis=1).min(axis=0) / np.maximum(np.var(values, axis=0, dtype=float), 1e-300)


def shifted(values: np.ndarray, sensors: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The values with `shift` added to some sensors; the same array if there are none."""
    if len(sensors):
        values = values.copy()
        values[:, sensors] += shift
    return values


class Wandered(NamedTuple):
    level: np.ndarray  # (rows, wandering sensors) where each has lately wandered to
    envelope: np.ndarray  # (wandering sensors, 2) the lowest and highest that the next level can be


@dataclass(frozen=True, eq=False)
class Wandering:
    sensors: np.ndarray  # positions of those whose level is free to wander
    memory: int  # rows that the level is judged over
    projection: np.ndarray  # onto the directions, among those sensors, that wander
    precision: np.ndarray  # of those sensors, to stand in for one that is missing
    band: np.ndarray  # how far each level may leap, either way
    pace: np.ndarray  # how fast each wandered, a row: its healthy range over the healthy period

    @classmethod
    def fit(cls, values: np.ndarray, history: np.ndarray, sensors: np.ndarray) -> Self:
        memory = int(np.clip(_MEMORY_SHARE * len(values), *_MEMORY_ROWS))
        sample = values[spread_evenly(np.arange(len(values)), _MOST_ROWS)][:, sensors]
        precision = gaps.fit_precision(sample)
        gaps.imply(sample, np.isnan(sample), precision)
        levels = np.array([block.mean(axis=0, dtype=float) for block in np.array_split(sample, len(sample) // 10 + 1)])
        directions = np.linalg.eigh(levels.T @ levels)[1]
        wanders = slow_share(sample @ directions, 16) > _STEADY_SHARE
        wanders[-1:] = True  # the largest, even if the user asked for it on a steady sensor
        projection = (directions[:, wanders] @ directions[:, wanders].T).astype(np.float32)
        level, lag = _levels(values, history, sensors, memory, precision), memory // 3
        leaps = np.abs(level[lag:] - level[:-lag])[history[lag:] >= memory].max(axis=0, initial=0)
        band = np.maximum(_STEP_MARGIN * leaps.astype(float), _LEAST_STEP) * max(1, _ENOUGH_ROWS / len(values))
        return cls(sensors, memory, projection, precision, band, np.ptp(level, axis=0).astype(float) / len(values))

    @property
    def lookback(self) -> int:
        return self.memory if len(self.sensors) else 0

    def follow(self, values: np.ndarray, history: np.ndarray, before: Wandered | None = None) -> Wandered:
        """From each stretch's own past only. A stream passes what it found `before` for the first of these rows."""
        width = len(self.sensors)
        if not width:
            return Wandered(np.empty((len(values), 0), np.float32), np.empty((0, 2)))
        known, envelope = before or (np.empty((0, width), np.float32), np.zeros((width, 2)))
        level, envelope = _levels(values, history, self.sensors, self.memory, self.precision), envelope.copy()
        new = slice(len(known), None)
        confine(level[new], history[new] >= self.memory, envelope, 3 / self.memory, self.band, self.pace)
        level[: len(known)], level[new] = known, level[new] @ self.projection
        return Wandered(level, envelope)


def _levels(
    values: np.ndarray, history: np.ndarray, sensors: np.ndarray, memory: int, precision: np.ndarray
) -> np.ndarray:
    level, stop = np.empty((len(values), len(sensors)), np.float32), np.arange(1, len(values) + 1)
    length = np.clip(np.minimum(history + 1, stop), 1, memory)
    edges = [stop - length * third // 3 for third in range(4)]
    width = max(1, 200_000 // len(values))
    for first in range(0, len(sensors), width):
        level[:, first : first + width] = _middle_mean(values[:, sensors[first : first + width]], edges)
    gaps.imply(level, np.isnan(level), precision)
    return level


def _middle_mean(values: np.ndarray, edges: list[np.ndarray]) -> np.ndarray:
    """The median of the means of a window's three parts: one wild reading moves only one of them."""
    seen = ~np.isnan(values)
    totals, counts = np.zeros((2, len(values) + 1, values.shape[1]))
    np.cumsum(np.where(seen, values, 0), axis=0, dtype=float, out=totals[1:])
    np.cumsum(seen, axis=0, dtype=float, out=counts[1:])
    with np.errstate(invalid="ignore"):
        new, middle, old = np.diff(totals.take(edges, axis=0), axis=0) / np.diff(counts.take(edges, axis=0), axis=0)
    return np.fmax(np.fmin(new, middle), np.fmin(np.fmax(new, middle), old))
