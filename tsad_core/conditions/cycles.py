"""Daily and weekly cycles: what each sensor usually reads at each time of the week."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.models.windows import spread_evenly

DAY = 86_400 * 10**9  # nanoseconds
_FINEST_SLOT = 300 * 10**9
_LEAST_CYCLES = 3
_MOST_CELLS = 4_000_000
_LEAST_SHARE = 0.2  # of a sensor's variance, which its cycle must explain on cycles that it has not seen
_RULING_SHARE = 0.93  # a cycle that explains so much is a timetable, and leaving it is an event; weather falls short
_LONGER_GAIN = 0.8  # a week must leave no more than this share of what a day leaves unexplained
_MOST_SHAPES = 6


@dataclass(frozen=True, eq=False)
class Cycle:
    period: int  # nanoseconds
    profile: np.ndarray  # (slots, sensors); 0 for a sensor without the cycle
    shapes: np.ndarray  # (slots, shapes): the few curves that the profiles are made of
    rules: bool  # whether the machine keeps to it so closely that events are judged against it

    @classmethod
    def find(cls, values: np.ndarray, wall: np.ndarray, step: int) -> Self | None:
        """The cycle in healthy rows, if they have one. `wall` is each row's local time in nanoseconds."""
        rows = spread_evenly(np.arange(len(values)), _MOST_CELLS // values.shape[1])
        values, wall, best, left = values[rows], wall[rows], None, np.full(values.shape[1], 1 / _LONGER_GAIN)
        for period in (DAY, 7 * DAY):
            slots = period // max(step, _FINEST_SLOT)
            if slots < 4 or np.ptp(wall) + step < _LEAST_CYCLES * period:
                continue
            profile, unexplained = _profile(values, _slot(wall, period, slots), wall // period, slots)
            cyclic = unexplained < 1 - _LEAST_SHARE
            if (cyclic & (unexplained < _LONGER_GAIN * left)).any():
                profile *= cyclic
                curves, sizes, _ = np.linalg.svd(profile, full_matrices=False)
                shapes = (curves * np.minimum(sizes, slots**0.5))[:, : min(_MOST_SHAPES, cyclic.sum())]
                rules = bool((unexplained < 1 - _RULING_SHARE).any())
                best, left = cls(period, profile.astype(np.float32), shapes.astype(np.float32), rules), unexplained
        return best

    def slots(self, wall: np.ndarray) -> np.ndarray:
        return _slot(wall, self.period, len(self.profile))


def _slot(wall: np.ndarray, period: int, slots: int) -> np.ndarray:
    return np.rint(wall % period * (slots / period)).astype(int) % slots


def _profile(values: np.ndarray, slot: np.ndarray, turn: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's mean, and the share of variance left when odd turns of the cycle predict even ones and back."""
    half = slot + slots * (turn % 2)
    profile, unexplained = np.zeros((slots, values.shape[1])), np.ones(values.shape[1])
    for sensor, column in enumerate(values.T):
        seen = ~np.isnan(column)
        column, own = column[seen].astype(float), half[seen]
        if not len(column) or not column.std():
            continue
        totals, counts = (np.bincount(own, weights, 2 * slots).reshape(2, slots) for weights in (column, None))
        other = (totals / np.maximum(counts, 1))[::-1].ravel()
        profile[:, sensor] = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        unexplained[sensor] = np.square(column - other[own]).mean() / column.var()
    return profile, unexplained
