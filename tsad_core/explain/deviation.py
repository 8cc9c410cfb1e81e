"""How far readings lie from what was expected, and whom the score blames.

A deviation is signed, and counted in bands: beyond 1 is further than nearly any healthy reading.
"""

import numpy as np

from tsad_core.engine.scored import BAND_SIGMAS, ScoredData

_ROUNDING = 1e-4  # a reading on the very edge of the healthy range is inside it


def has_expected(result: ScoredData) -> bool:
    return result.scores.expected is not None and result.monitor.scorer.spread is not None


def judged(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """Standardised readings, with NaN for stand-ins and on rows that have no score."""
    unusable = result.rows.missing[rows, sensors] | np.isnan(result.scores.score[rows, None])
    return np.where(unusable, np.nan, result.rows.values[rows, sensors])


def steadied(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """`judged`, less the wandering that the healthy data already showed."""
    values, wandering = judged(result, rows, sensors), result.rows.wandering
    wanders = np.isin(sensors, wandering)
    values[:, wanders] -= result.rows.level[rows, np.searchsorted(wandering, sensors[wanders])]
    return values


def from_expected(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    expected, spread = result.scores.expected, result.monitor.scorer.spread
    assert expected is not None and spread is not None
    return (judged(result, rows, sensors) - expected[rows, sensors]) / (BAND_SIGMAS * spread[sensors])


def from_healthy(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """From the healthy mean, where the band reaches to the lowest and the highest healthy reading."""
    values, (low, high) = judged(result, rows, sensors), healthy_range(result)[:, sensors]
    return values / (np.where(values > 0, high, -low) + _ROUNDING)


def deviations(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    return (from_expected if has_expected(result) else from_healthy)(result, rows, sensors)


def healthy_range(result: ScoredData) -> np.ndarray:
    """(2, sensors), standardised. A counter's range is that of its rate."""
    scaling = result.monitor.preparation.scaling
    ends = (np.array([scaling.low, scaling.high]) - scaling.mean) / scaling.scale
    return np.where(scaling.is_counter, [[-BAND_SIGMAS], [BAND_SIGMAS]], ends)


def blame(result: ScoredData, start: int, stop: int) -> np.ndarray:
    """Each sensor's share of the score over some rows. For a model that blames none, its share of the deviation."""
    everyone, total = np.arange(len(result.monitor.sensors)), np.zeros(len(result.monitor.sensors))
    distance = from_expected if has_expected(result) else steadied
    for first in range(start, stop, block := max(1, 1_000_000 // len(everyone))):
        rows, given = slice(first, min(first + block, stop)), result.scores.contributions
        parts = distance(result, rows, everyone) ** 2 if given is None else given[rows]
        total += np.nansum(parts, axis=0, dtype=float)
    total = np.maximum(total, 0)
    return total / (total.sum() or 1)
