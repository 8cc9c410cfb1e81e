"""Readings that no longer follow their sensor: frozen at one value, or rounded too coarsely to show its moves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.compute.streaks import streak_bounds, streak_lengths

_FROZEN_AFTER = (10, 300)  # rows; a sensor that may rest for longer is never called frozen
_FROZEN_IF_ROUND = 100  # rows; a round value may only mean that this export has fewer decimals
_LEAST_ROUNDED = 4  # rows; enough at the very start, where a rounded export shows itself
_NEVER = np.iinfo(np.int32).max
BLUNT_SHARE = 0.25  # of a standard deviation
_SAMPLE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Stuck:
    """One entry a sensor in each array. The two units are powers of ten, or NaN where round values are nothing new."""

    frozen_after: np.ndarray  # rows
    move_unit: np.ndarray  # rounding to this hides its usual moves
    blunt_unit: np.ndarray  # rounding to this hides its relations to other sensors

    @classmethod
    def of(cls, readings: np.ndarray) -> Self:
        """For one sensor, from its cleaned healthy readings."""
        moves = np.abs(np.diff(readings))
        moves, seen = moves[moves > 0], readings[~np.isnan(readings)]
        if not len(moves):
            return cls.never()
        rests = np.diff(still_streaks(readings))
        after = max(_FROZEN_AFTER[0], 3 * rests.max(initial=0))
        can_freeze = len(moves) > max(rests.sum(), 0.1 * len(seen)) and after <= _FROZEN_AFTER[1]
        sample = seen[:: 1 + len(seen) // _SAMPLE_ROWS]
        move_unit = _unused_unit(np.median(moves[:_SAMPLE_ROWS]), sample, 0.5)
        blunt_unit = _unused_unit(BLUNT_SHARE * seen.std(), sample, 0.005)
        return cls(np.array([after if can_freeze else _NEVER]), np.array([move_unit]), np.array([blunt_unit]))

    @classmethod
    def never(cls) -> Self:
        return cls(np.array([_NEVER]), np.array([np.nan]), np.array([np.nan]))

    @property
    def lookback(self) -> int:
        return int(self.frozen_after[self.frozen_after < _NEVER].max(initial=_FROZEN_IF_ROUND))

    def flags(self, readings: np.ndarray, low: np.ndarray, high: np.ndarray, sensors: slice) -> np.ndarray:
        """Only within the healthy range: a reading that sticks beyond it is a fault to alarm on."""
        inside = (readings > low) & (readings < high)
        frozen = np.zeros_like(inside)
        frozen[1:] = inside[1:] & (readings[1:] == readings[:-1])
        if frozen.any():
            rested = streak_lengths(frozen)
            frozen = rested >= self.frozen_after[sensors]
            recent = np.nonzero(frozen & (rested < _FROZEN_IF_ROUND))
            frozen[recent] = ~is_multiple(readings[recent], self.move_unit[sensors][recent[1]])
        unit = self.blunt_unit[sensors]
        blunt = is_multiple(readings, unit)
        if blunt[1:][blunt[:-1]].any():
            needed = np.clip(np.arange(1, len(readings) + 1), _LEAST_ROUNDED, _FROZEN_IF_ROUND)[:, None]
            near = (readings >= low - unit / 2) & (readings <= high + unit / 2) & (readings != 0)
            frozen |= blunt & (streak_lengths(blunt | np.isnan(readings)) >= needed) & (inside | near)
        return frozen


def still_streaks(readings: np.ndarray) -> np.ndarray:
    """Bounds of the runs that repeat a value inside the sensor's range. Resting at an end of it is normal."""
    inside = (readings > np.nanmin(readings)) & (readings < np.nanmax(readings))
    return streak_bounds((np.diff(readings, prepend=np.nan) == 0) & inside)


def _unused_unit(size: float, healthy: np.ndarray, most: float) -> float:
    """The next power of ten, unless more than a share `most` of the healthy readings are multiples of it."""
    unit = 10.0 ** np.ceil(np.log10(size))
    return unit if is_multiple(healthy, unit).mean() <= most else np.nan


def is_multiple(readings: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
    multiples = readings / unit
    return np.abs(multiples - np.rint(multiples)) < 1e-4
