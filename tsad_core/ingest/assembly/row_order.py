"""Where each row of a file goes: into time order within its run, with repeated times merged."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np


@dataclass(frozen=True)
class Placing:
    target: np.ndarray | None  # each row's place; None if every row stays where it is
    size: int
    moved: int = 0  # rows that came earlier than the row before them in their run

    @classmethod
    def of(cls, times: np.ndarray, runs: np.ndarray | None = None) -> Self:
        if runs is None and (times[1:] > times[:-1]).all():
            return cls(None, len(times))
        runs = np.zeros(len(times), np.int64) if runs is None else runs
        by_run = np.argsort(runs, kind="stable")
        moved = (times[by_run][1:] < times[by_run][:-1]) & (np.diff(runs[by_run]) == 0)
        order = np.lexsort((times, runs))
        is_new = np.ones(len(times), bool)
        is_new[1:] = (times[order][1:] != times[order][:-1]) | (np.diff(runs[order]) != 0)
        target = np.empty(len(times), np.int64)
        target[order] = np.cumsum(is_new) - 1
        return cls(target, int(is_new.sum()), int(moved.sum()))

    def of_rows(self, rows: np.ndarray) -> Self:
        """The places of some of the rows."""
        return type(self)(rows if self.target is None else self.target[rows], self.size)

    def keys(self, values: np.ndarray) -> np.ndarray:
        """Place what all the rows of one place share, such as their time."""
        if self.target is None:
            return values
        placed = np.empty(self.size, values.dtype)
        placed[self.target] = values
        return placed

    def values(self, values: np.ndarray, merge: Literal["mean", "last", "max"]) -> np.ndarray:
        """Place readings. A missing one never hides another at the same time."""
        if self.target is None:
            return values
        present = ~np.isnan(values)
        target, values = self.target[present], values[present]
        placed = np.full(self.size, np.nan)
        placed[target] = values
        if merge == "max":
            np.fmax.at(placed, target, values)
        elif merge == "mean" and (placed[target] != values).any():
            # Summing differences leaves equal readings exactly as they are.
            halves = values / 2 - placed[target] / 2
            shift = np.bincount(target, halves / np.bincount(target)[target], self.size)
            placed = placed + shift + shift
        return placed
