"""A detector's per-row views at a bounded number of rows, so that their cost stops growing with the recording."""

from collections.abc import Callable

import numpy as np

from tsad_core.compute.streaks import cover
from tsad_core.engine.scored import ScoredData

_BRIDGED = 16  # working through so many unwanted rows is cheaper than starting afresh


def view_at(
    result: ScoredData, compute: Callable[[np.ndarray], np.ndarray], positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`Result.view` for sorted positions that may be scattered."""
    close = np.diff(positions) <= _BRIDGED
    bridges = cover(np.column_stack([positions[:-1], positions[1:]])[close], len(result.data))
    rows, values = result.view(compute, np.r_[positions, np.flatnonzero(bridges)])
    wanted = np.isin(rows, positions)
    return rows[wanted], values[wanted]


def scored_rows(result: ScoredData, start: int = 0, stop: int | None = None) -> np.ndarray:
    return start + np.flatnonzero(~np.isnan(result.scores.score[start:stop]))


def peak_rows(result: ScoredData, start: int, stop: int, width: int) -> np.ndarray:
    """The highest-scoring row of every `width` in a span, where any of them is scored."""
    score = np.nan_to_num(result.scores.score[start:stop], nan=-np.inf)
    grid = np.pad(score, (0, -len(score) % width), constant_values=-np.inf).reshape(-1, width)
    peaks = np.arange(len(grid)) * width + grid.argmax(axis=1)
    return start + peaks[score[peaks] > -np.inf]


def nearest_scored(result: ScoredData, row: int, direction: int = 0) -> int:
    """The nearest row that has a score; with a `direction` of 1 or -1, on that side if there is one."""
    if not len(scored := scored_rows(result)):
        return int(np.clip(row, 0, len(result.data) - 1))
    away = scored - row
    return int(scored[np.argmin(np.abs(away) + len(result.data) * (away * direction < 0))])


def surroundings(result: ScoredData, start: int, stop: int, times: float = 1) -> tuple[int, int]:
    """A span with some of the rows before and after it."""
    margin = int(times * max(stop - start, 40))
    return max(0, start - margin), min(len(result.data), stop + margin)
