"""Which way a sensor went, and when it set off."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import streak_bounds

_CHANCE = 0.05  # so many rows may just leave the band without it meaning anything
_ONE_SIDED = 0.75
_LEAST_CALM_ROWS = 30
_SUDDEN = 1.5  # times the largest move before
_SETTLE_ROWS = 3
_NEGLIGIBLE = 0.01  # of the furthest deviation


class Departure(NamedTuple):
    direction: str  # "high", "low" or "noisy"
    onset: int
    furthest: int


def departure(
    deviation: np.ndarray, start: int, recovery: int = 0, quotable: np.ndarray | None = None
) -> Departure | None:
    """How one sensor left its band in the rows from `start` on; None if it did no more than chance would.

    The onset may lie before `start`. The last `recovery` rows have no say in the direction: a forecast that has
    followed a sensor up is left too high when the sensor comes back. The furthest row is one of the `quotable`
    ones, if any of those is outside the band.
    """
    deviation = np.nan_to_num(deviation)
    inside = deviation[start:]
    if np.mean(np.abs(inside) > 1) <= _CHANCE and np.abs(inside).max() <= 2:
        return None
    early = inside[: len(inside) - min(recovery, len(inside) // 3)]
    direction = _direction(early if (np.abs(early) > 1).any() else inside)
    size = np.abs(deviation) if direction == "noisy" else deviation if direction == "high" else -deviation
    recovering = (np.arange(len(size)) >= start + len(early)) & (direction == "noisy")
    preferred = (size > 1) & ~recovering & (True if quotable is None else quotable)
    furthest = start + int((size * preferred if preferred[start:].any() else size)[start:].argmax())
    for first, stop in streak_bounds(size > 1).tolist():
        share = size[first:stop].max() / size[furthest]
        if stop > start and share >= (_NEGLIGIBLE if stop - first >= _SETTLE_ROWS else 0.5):
            return Departure(direction, first, furthest)
    raise AssertionError("the run that holds the furthest row always counts")


def sudden_moves(values: np.ndarray, calm: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the first row that steps far more than any of the first `calm` rows did, and stays there.

    Returns the rows, and the signs of the steps: 0 where there was none.
    """
    none = np.zeros(values.shape[1], int)
    if calm < _LEAST_CALM_ROWS or len(values) - calm < _SETTLE_ROWS:
        return none, none
    steps = np.diff(values, axis=0, prepend=np.nan)
    known = np.count_nonzero(~np.isnan(steps[:calm]), axis=0) >= _LEAST_CALM_ROWS
    limit = _SUDDEN * np.nan_to_num(np.abs(steps[:calm])).max(axis=0)
    rows = np.arange(calm, len(values) - _SETTLE_ROWS + 1)
    signs = np.sign(steps[rows])
    spans = product(range(1, _SETTLE_ROWS), repeat=2)  # from two rows before, or the end of a spike would count
    gains = [(values[rows + ahead] - values[rows - back]) * signs for back, ahead in spans]
    sudden = np.abs(steps[rows]) > limit
    first, columns = sudden.argmax(axis=0), np.arange(values.shape[1])
    stays = (sudden & (np.min(gains, axis=0) > limit / 2))[first, columns] & known
    return calm + first, np.where(stays, signs[first, columns], 0).astype(int)


def _direction(deviation: np.ndarray) -> str:
    above = deviation[np.abs(deviation) > 1] > 0
    share = above.mean()
    if max(share, 1 - share) >= _ONE_SIDED:
        return "high" if share > 0.5 else "low"
    if np.count_nonzero(np.diff(above)) >= 3:
        return "noisy"
    return "high" if above[0] else "low"
