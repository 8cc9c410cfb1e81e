"""How well a score ranks faulty rows above healthy ones, whatever the threshold. An unscored row ranks lowest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.evaluate.truth import Truth

VUS_BUFFER = 100
_VUS_THRESHOLDS = 250


@dataclass(frozen=True, eq=False)
class PRCurve:
    """One point for each distinct score of a faulty row, falling. A row alarms at or above the threshold."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, score: np.ndarray, truth: Truth) -> Self:
        ranked = _unscored_lowest(score)
        thresholds, counts = (part[::-1] for part in np.unique(ranked[truth.faulty], return_counts=True))
        healthy = np.sort(ranked[truth.healthy])
        true, false = np.cumsum(counts), len(healthy) - np.searchsorted(healthy, thresholds)
        return cls(thresholds, true / (true + false), true / true[-1])

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    @property
    def best_f1(self) -> float:
        """At the threshold that the labels favour: hindsight."""
        return float((2 * self.precision * self.recall / (self.precision + self.recall)).max())


def vus_pr(score: np.ndarray, truth: Truth, buffer: int = VUS_BUFFER) -> float:
    """TSB-AD's volume under the precision-recall surface, with buffers of 0 to `buffer` rows around each fault."""
    levels = _first_thresholds(_unscored_lowest(score), truth.known)
    alarmed, hits = _by_threshold(levels), _by_threshold(levels[truth.faulty])
    near, nearest, second = _near_faults(truth, buffer // 2)
    starts, lasts = truth.faults[:, 0], truth.faults[:, 1] - 1
    earliest = np.minimum.reduceat(np.where(truth.faulty, levels, _VUS_THRESHOLDS), starts)
    areas = []
    for length in range(buffer + 1):
        reach = length // 2
        for edge in (starts - reach, lasts + reach):
            earliest = np.minimum(earliest, levels.take(edge, mode="clip"))
        zones = np.minimum.reduceat(earliest, np.flatnonzero(np.r_[True, starts[1:] - lasts[:-1] > 2 * reach]))
        count = np.searchsorted(nearest, reach, side="right")
        # One fault's weight is at least the root of a half, so two always reach the cap.
        weights = np.where(second[:count] <= reach, 1, np.sqrt(1 - nearest[:count] / max(length, 1)))
        credit = _by_threshold(levels[near[:count]], weights)
        recall = np.minimum((hits + credit) / (hits[-1] + credit / 2), 1) * _by_threshold(zones) / len(zones)
        areas.append(np.diff(recall, prepend=0) @ ((hits + credit) / alarmed))
    return float(np.mean(areas))


def _unscored_lowest(score: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(score), -np.inf, score)


def _first_thresholds(ranked: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each row, the first of the falling thresholds at which it alarms. An unknown row never does."""
    falling = np.sort(ranked[known])[::-1]
    thresholds = falling[np.linspace(0, len(falling) - 1, _VUS_THRESHOLDS).astype(int)]
    return np.where(known, np.searchsorted(-thresholds, -ranked), _VUS_THRESHOLDS)


def _by_threshold(levels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(levels, weights, minlength=_VUS_THRESHOLDS)[:_VUS_THRESHOLDS].cumsum()


def _near_faults(truth: Truth, reach: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Healthy rows within reach of a fault, nearest first, and their distances to the two nearest faults."""
    rows = np.flatnonzero(truth.healthy)
    starts, lasts = np.r_[truth.faults[:, 0], np.inf, np.inf], np.r_[-np.inf, -np.inf, truth.faults[:, 1] - 1]
    passed = np.searchsorted(starts, rows)
    after, before = rows - lasts[passed + 1], starts[passed] - rows
    nearest = np.minimum(after, before)
    second = np.minimum(np.maximum(after, before), np.minimum(rows - lasts[passed], starts[passed + 1] - rows))
    kept = np.flatnonzero(nearest <= reach)
    kept = kept[np.argsort(nearest[kept])]
    return rows[kept], nearest[kept], second[kept]
