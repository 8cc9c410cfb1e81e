"""Fewer points for the same picture."""

import numpy as np


def extremes(values: np.ndarray, bins: int) -> np.ndarray:
    """Positions of the first and last value, and of each bin's lowest and highest, in order.

    A bin with no number keeps one NaN, which breaks the line there.
    """
    if len(values) <= 2 * bins:
        return np.arange(len(values))
    width = -(-len(values) // bins)
    starts = np.arange(0, len(values), width)
    grid = np.full(len(starts) * width, np.nan)
    grid[: len(values)] = values
    missing, kept = np.isnan(grid), [np.array([0, len(values) - 1])]
    for filler, choose in ((np.inf, np.argmin), (-np.inf, np.argmax)):
        grid[missing] = filler
        kept.append(starts + choose(grid.reshape(-1, width), axis=1))
    return np.unique(np.concatenate(kept))


def merge_close(spans: np.ndarray, distance: float) -> np.ndarray:
    """Join ordered (start, stop) pairs that lie at most `distance` apart."""
    if not len(spans):
        return spans
    apart = spans[1:, 0] - spans[:-1, 1] > distance
    return np.column_stack([spans[np.r_[True, apart], 0], spans[np.r_[apart, True], 1]])
