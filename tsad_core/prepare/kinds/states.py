"""States and modes: a product, a recipe, a flag, a status word."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from tsad_core.prepare.kinds.tag import Judged, Mark, Tag, bin_lasts

MOST_STATES = 50
_NAMES = {"mode", "state", "status", "product", "grade", "recipe", "program", "code", "modus", "zustand", "betriebsart"}
_MOST_CODES = 12
_LARGEST_CODE = 20  # larger whole numbers are more often set points
_LEAST_STAY = 4  # rows, at the median; counts of rare events come and go at once
_LEAPING = 0.2  # of its changes skip a value, which a coarse measurement seldom does
_RARE = 0.01  # a flag raised in fewer rows is a warning, and no way of running


@dataclass(frozen=True, kw_only=True)
class State(Tag):
    """Judged as its position among the healthy states. A model may learn from that, but never blames it."""

    family: ClassVar[str] = "state"

    values: list[float]  # those of the healthy data, in rising order
    words: dict[str, float] = field(default_factory=dict)

    @property
    def rests(self) -> bool:
        return True

    def binned(self, readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """The last, but a new state is never lost."""
        new = bin_lasts(np.where(np.isin(readings, self.values), np.nan, readings), firsts)
        return np.where(np.isnan(new), bin_lasts(readings, firsts), new)

    def judged(self, readings: np.ndarray, elapsed: np.ndarray, others: Mapping[str, np.ndarray]) -> Judged:
        positions = self._positions(readings)
        return Judged(positions, np.zeros(len(readings)), (np.isnan(positions) & ~np.isnan(readings)) * Mark.NEW_STATE)

    def restored(self, values: np.ndarray, reference: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """No one state is expected."""
        return np.full(len(values), np.nan)

    def settings(self, readings: np.ndarray) -> np.ndarray:
        positions = self._positions(readings)[:, None]
        return np.where(np.isnan(positions), np.nan, positions == np.arange(1, len(self.values))).astype(np.float32)

    def named(self, value: float, words: Mapping[str, float]) -> str:
        """A state in its own word, if that is among its healthy ones or the `words` of the data at hand."""
        return next((word for word, number in {**words, **self.words}.items() if number == value), f"{value:g}")

    def _positions(self, readings: np.ndarray) -> np.ndarray:
        return np.where(np.isin(readings, self.values), np.searchsorted(self.values, readings), np.nan)


def state_of(seen: np.ndarray, words: Mapping[str, float], why: str) -> State:
    values = np.unique(seen).tolist()
    return State(values=values, words={word: number for word, number in words.items() if number in values}, why=why)


def find_coded_state(readings: np.ndarray, words: set[str]) -> State | None:
    """A few whole numbers that each stay for a while. `words` are those of its name."""
    logged = np.flatnonzero(~np.isnan(readings))
    seen, is_named = readings[logged], bool(words & _NAMES)
    if (seen != np.rint(seen)).any() or len(values := np.sort(pd.unique(seen))) > _MOST_CODES:
        return None
    if len(values) == 1:
        return state_of(seen, {}, "Its name says that it is a state.") if is_named else None
    firsts = np.flatnonzero(np.diff(seen, prepend=np.nan) != 0)
    stays, visits = np.diff(logged[firsts], append=len(readings)), np.searchsorted(values, seen[firsts])
    rows = np.bincount(visits, stays)
    if np.median(stays[visits != rows.argmax()]) < _LEAST_STAY or rows.max() > (1 - _RARE) * rows.sum():
        return None
    is_small, leaps = values[0] >= 0 and values[-1] <= _LARGEST_CODE, np.mean(np.abs(np.diff(visits)) > 1) >= _LEAPING
    if len(values) == 2:
        return state_of(seen, {}, "It switches between two values.") if is_named or values[-1] in (1, 2) else None
    if sum(map(bool, (is_named, is_small, leaps))) < 2:
        return None
    return state_of(seen, {}, f"It switches among {len(values)} whole numbers, and stays at each.")
