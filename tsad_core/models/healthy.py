"""The healthy rows that a detector learns from, and the blocks held out from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsad_core.compute.streaks import pieces, streak_lengths
from tsad_core.models.windows import spread_evenly

FOLDS = 5
BLOCKS = 20
_MOST_ROWS = 20_000
_BLIP_SHARE = 0.3  # of the healthy range


def nearly_constant(values: np.ndarray) -> np.ndarray:
    """True for a column that holds one value in 99% of its rows."""
    return (values == np.median(values, axis=0)).mean(axis=0) >= 0.99


@dataclass(frozen=True, eq=False)
class Healthy:
    """Standardised float32 rows. Blocks across the whole period take turns in five folds; the last is held out."""

    values: np.ndarray  # (rows, sensors); NaN only for a detector that takes gaps
    history: np.ndarray  # (rows,) how many rows before each belong to the same unbroken stretch
    candidates: np.ndarray | None = None  # (sensors, sensors); [i, j] is true if i may depend on j; None allows all
    allowance: np.ndarray | float = 0.0  # (sensors,) a variance that the way each is logged excuses

    @cached_property
    def fold(self) -> np.ndarray:
        rows = len(self.values)
        return np.arange(rows) * BLOCKS // rows % FOLDS

    @cached_property
    def noise(self) -> np.ndarray:
        """A variance for each sensor that is never news: a nearly constant one is forgiven the blips that it had."""
        sample = self.values[spread_evenly(np.arange(len(self.values)), _MOST_ROWS)]
        blips = nearly_constant(sample) * (_BLIP_SHARE * np.ptp(self.values, axis=0).astype(float)) ** 2
        return blips + self.allowance

    def training_rows(self, before: int = 0, held_out: int = FOLDS - 1) -> np.ndarray:
        """Rows that, with the `before` rows before them, lie in one stretch and hold no held-out row."""
        return np.flatnonzero((self.history >= before) & (streak_lengths(self.fold != held_out) > before))

    def held_out_rows(self, before: int = 0, held_out: int = FOLDS - 1) -> np.ndarray:
        """Held-out rows with `before` rows of their stretch before them."""
        return np.flatnonzero((self.history >= before) & (self.fold == held_out))

    def by_fold(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """The rows in order, cut wherever their fold changes, each part with its fold."""
        for part in np.split(rows, 1 + np.flatnonzero(np.diff(self.fold[rows]))):
            yield int(self.fold[part[0]]), part

    def pieces(self, rows: np.ndarray, context: int) -> Iterator[tuple[np.ndarray, int]]:
        """Unbroken pieces that end in the given rows, in order, each with how many of its last rows those are."""
        chosen = np.zeros(len(self.values), bool)
        chosen[rows] = True
        for first, start, stop in pieces(chosen, self.history, context, self.values.shape[1]):
            yield self.values[first:stop], stop - start
