"""How far readings lie from what was expected, and whom the score blames.

A deviation is signed, and counted in bands: beyond 1 is further than nearly any healthy reading.
"""

import numpy as np

from tsad_core.engine.scored import BAND_SIGMAS, ScoredData

# In standard deviations. The highest of a few hundred readings varies about this much from one sample to the next.
RANGE_MARGIN = 0.3
_ROUNDING = 1e-4
_SAMPLE_ROWS = 2000


def has_expected(result: ScoredData) -> bool:
    return result.scores.expected is not None and result.monitor.scorer.spread is not None


def judged(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """Standardised readings, with NaN for stand-ins and on rows that have no score."""
    unusable = result.rows.missing[rows, sensors] | np.isnan(result.scores.score[rows, None])
    return np.where(unusable, np.nan, result.rows.values[rows, sensors])


def steadied(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """`judged`, less what the detector took as no news: standing conditions, a timetable and wandering."""
    values, wandering = judged(result, rows, sensors), result.rows.wandering
    if result.rows.baseline is not None:
        values -= result.rows.baseline[rows, sensors]
    wanders = np.isin(sensors, wandering)
    values[:, wanders] -= result.rows.level[rows, np.searchsorted(wandering, sensors[wanders])]
    return values


def possible_expected(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """The model's values, held to what each sensor is known to read: no negative flow, and no flag at a third."""
    assert result.scores.expected is not None
    sample = slice(None, None, 1 + len(result.data) // _SAMPLE_ROWS)
    low, high = ends = healthy_range(result)[:, sensors]
    seen = np.concatenate([ends, judged(result, sample, sensors), judged(result, rows, sensors)])
    expected = np.clip(result.scores.expected[rows, sensors], np.nanmin(seen, axis=0), np.nanmax(seen, axis=0))
    is_flag = ~(np.minimum(np.abs(seen - low), np.abs(seen - high)) > _ROUNDING).any(axis=0)
    return np.where(is_flag & ~np.isnan(expected), np.where(expected > (low + high) / 2, high, low), expected)


def from_expected(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    spread = result.monitor.scorer.spread
    assert spread is not None
    return (judged(result, rows, sensors) - possible_expected(result, rows, sensors)) / (BAND_SIGMAS * spread[sensors])


def from_healthy(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    """From the healthy mean, where the band reaches just past the lowest and the highest healthy reading."""
    values, (low, high) = judged(result, rows, sensors), healthy_range(result)[:, sensors]
    return values / (np.where(values > 0, high, -low) + RANGE_MARGIN)


def deviations(result: ScoredData, rows: slice, sensors: np.ndarray) -> np.ndarray:
    return (from_expected if has_expected(result) else from_healthy)(result, rows, sensors)


def healthy_range(result: ScoredData) -> np.ndarray:
    """(2, sensors), standardised. A counter's range is that of its rate."""
    return result.monitor.preparation.scaling.healthy_range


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
