"""From readings to standardised values and back, by what the healthy data showed of each sensor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.prepare.health import SensorHealth, still_runs
from tsad_core.runs import run_lengths

ALWAYS_SENTINELS = (-9999.0, -999.0)
LARGEST_VALUE = 1e4  # in standard deviations; squares of more would swamp float32
_FROZEN_AFTER = (10, 300)  # rows; a sensor that may rest for longer is never called frozen
_FROZEN_IF_ROUND = 100  # rows; a round value may only mean that this export has fewer decimals
_MOST_MOVES = 5000
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Scaling:
    """One entry a sensor in each array. A counter's `mean` and `scale` are those of its rate."""

    mean: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    frozen_after: np.ndarray
    coarse: np.ndarray  # the power of ten that rounding to would hide its usual moves
    is_counter: np.ndarray
    sentinels: np.ndarray  # for the whole plant

    @classmethod
    def fit(cls, columns: list[tuple[float, ...]], health: list[SensorHealth]) -> Self:
        """`columns` holds what `measure` gave for each sensor."""
        mean, scale, low, high, frozen_after, coarse = np.array(columns).T.copy()
        is_counter = np.array([sensor.action == "rate" for sensor in health])
        sentinels = np.unique([*ALWAYS_SENTINELS, *(value for sensor in health for value in sensor.sentinels)])
        return cls(mean, scale, low, high, frozen_after.astype(np.int32), coarse, is_counter, sentinels)

    @property
    def lookback(self) -> int:
        return int(self.frozen_after[self.frozen_after < _NEVER].max(initial=_FROZEN_IF_ROUND))

    def standardise(self, readings: np.ndarray, elapsed: np.ndarray, sensors: slice) -> tuple[np.ndarray, np.ndarray]:
        """Values with NaN for placeholders and frozen readings, and flags for the frozen ones."""
        low, high, counters = self.low[sensors], self.high[sensors], self.is_counter[sensors]
        outside = (readings < low) | (readings > high)
        still = np.zeros_like(outside)
        still[1:] = readings[1:] == readings[:-1]
        frozen = still & (readings > low) & (readings < high)
        if frozen.any():
            rested = run_lengths(frozen)
            frozen = rested >= self.frozen_after[sensors]
            recent = np.nonzero(frozen & (rested < _FROZEN_IF_ROUND))
            multiple = readings[recent] / self.coarse[sensors][recent[1]]
            frozen[recent] = np.abs(multiple - multiple.round()) > 1e-3
        values = np.where(frozen, np.nan, readings)
        outside[outside] = np.isin(readings[outside], self.sentinels)
        values[outside] = np.nan
        if counters.any():
            values[:, counters] = rates(values[:, counters], elapsed[:, None])
        values -= self.mean[sensors]
        values /= self.scale[sensors]
        return np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values), frozen

    def restore(self, values: np.ndarray, counters: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """Standardised values in the sensors' own units. A counter goes on from its reading in the row before."""
        restored = values * self.scale
        restored += self.mean
        restored[1:, self.is_counter] = counters[:-1] + restored[1:, self.is_counter] * elapsed[1:, None]
        restored[:1, self.is_counter] = np.nan
        return restored


def rates(readings: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """A counter's rise per step; NaN at a reset, after a gap, and in the two hours that a clock change fits into one."""
    rise = np.diff(readings, axis=0, prepend=np.nan)
    return np.where(rise >= 0, rise, np.nan) / np.where(elapsed > 0.501, elapsed, np.nan)


def measure(readings: np.ndarray, elapsed: np.ndarray, health: SensorHealth) -> tuple[float, ...]:
    """Mean, scale, lowest, highest, rows until frozen and coarse unit, from one sensor's cleaned healthy readings."""
    is_counter = health.action == "rate"
    judged = rates(readings, elapsed) if is_counter else readings
    judged = judged[~np.isnan(judged)]
    if not len(judged):
        return 0.0, 1.0, 0.0, 0.0, _NEVER, 1.0
    varies = np.ptp(judged) > 1e-14 * np.abs(readings[~np.isnan(readings)]).max()
    mean = judged.mean() if varies else judged[0]
    scale = judged.std() if varies else abs(mean) or 1.0
    lengths = np.diff(still_runs(readings))
    frozen_after = max(_FROZEN_AFTER[0], 3 * lengths.max(initial=0))
    moves = np.abs(np.diff(readings))
    moves = moves[moves > 0]
    coarse = 10 ** np.ceil(np.log10(np.median(moves[:_MOST_MOVES]))) if len(moves) else 1.0
    lively = len(moves) > max(lengths.sum(), 0.1 * len(judged))
    can_freeze = lively and not is_counter and frozen_after <= _FROZEN_AFTER[1]
    return mean, scale, np.nanmin(readings), np.nanmax(readings), frozen_after if can_freeze else _NEVER, coarse
