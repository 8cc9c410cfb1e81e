"""From readings to standardised values and back, by what the healthy data showed of each sensor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tsad_core.models.healthy import nearly_constant
from tsad_core.prepare.stuck import Stuck

ALWAYS_SENTINELS = (-9999.0, -999.0)
LARGEST_VALUE = 1e4  # in standard deviations; squares of more would swamp float32
_SAMPLE_ROWS = 5000
_CONSTANT_SHARE = 0.05  # a constant sensor has no spread, so this share of its value stands for one
_ZERO_SCALE = 0.2  # so that a flag which was never raised counts as five deviations


@dataclass(frozen=True, eq=False)
class Scaling:
    """One entry a sensor in each array. A counter's `mean` and `scale` are those of its rate."""

    mean: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_counter: np.ndarray
    stuck: Stuck
    sentinels: np.ndarray  # for the whole plant

    @classmethod
    def of(cls, readings: np.ndarray, elapsed: np.ndarray, is_counter: bool) -> Self:
        """For one sensor, from its cleaned healthy readings."""
        judged = rates(readings, elapsed) if is_counter else readings
        judged, seen = (kind[~np.isnan(kind)] for kind in (judged, readings))
        if not len(judged):
            judged = seen = np.zeros(1)
        if np.ptp(judged) <= 1e-14 * np.abs(seen).max():
            mean, scale = judged[0], _CONSTANT_SHARE * abs(judged[0]) or _ZERO_SCALE
        elif nearly_constant(judged[:: 1 + len(judged) // _SAMPLE_ROWS]):
            mean, scale = judged.mean(), np.ptp(judged)  # its tiny deviation would make every blip look huge
        else:
            mean, scale = judged.mean(), judged.std()
        mean, scale, low, high = np.array([[mean], [scale], [seen.min()], [seen.max()]])
        stuck = Stuck.never() if is_counter else Stuck.of(readings)
        return cls(mean, scale, low, high, np.array([is_counter]), stuck, np.empty(0))

    @classmethod
    def joined(cls, sensors: list[Self], sentinels: list[float]) -> Self:
        def columns(parts: list[Any], *names: str) -> dict[str, Any]:
            return {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}

        stuck = Stuck(**columns([sensor.stuck for sensor in sensors], *vars(sensors[0].stuck)))
        own = columns(sensors, "mean", "scale", "low", "high", "is_counter")
        return cls(**own, stuck=stuck, sentinels=np.union1d(ALWAYS_SENTINELS, sentinels))

    def standardise(self, readings: np.ndarray, elapsed: np.ndarray, sensors: slice) -> tuple[np.ndarray, np.ndarray]:
        """Values with NaN for placeholders and stuck readings, and flags for the stuck ones."""
        low, high, counters = self.low[sensors], self.high[sensors], self.is_counter[sensors]
        stuck = self.stuck.flags(readings, low, high, sensors)
        values = np.where(stuck, np.nan, readings)
        outside = (readings < low) | (readings > high)
        outside[outside] = np.isin(readings[outside], self.sentinels)
        values[outside] = np.nan
        if counters.any():
            values[:, counters] = rates(values[:, counters], elapsed[:, None])
        values -= self.mean[sensors]
        values /= self.scale[sensors]
        return np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values), stuck

    def restore(self, values: np.ndarray, counters: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """Standardised values in the sensors' own units. A counter goes on from its reading in the row before."""
        restored = values * self.scale
        restored += self.mean
        restored[1:, self.is_counter] = counters[:-1] + restored[1:, self.is_counter] * elapsed[1:, None]
        restored[:1, self.is_counter] = np.nan
        return restored


def rates(readings: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """A counter's rise per step; NaN at a reset, after a gap, and where a clock change fits two hours into one."""
    rise = np.diff(readings, axis=0, prepend=np.nan)
    return np.where(rise >= 0, rise, np.nan) / np.where(elapsed > 0.501, elapsed, np.nan)
