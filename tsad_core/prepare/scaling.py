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
    """One entry a sensor in each array. All but `low` and `high` describe judged values, such as a counter's rate."""

    mean: np.ndarray
    scale: np.ndarray
    least: np.ndarray
    most: np.ndarray
    low: np.ndarray  # of the readings
    high: np.ndarray
    stuck: Stuck
    sentinels: np.ndarray  # for the whole plant

    @classmethod
    def of(cls, readings: np.ndarray, judged: np.ndarray, can_stick: bool) -> Self:
        """For one sensor, from its cleaned healthy readings and their judged values."""
        seen = readings[~np.isnan(readings)]
        judged = seen if judged is readings else judged[~np.isnan(judged)]
        if not len(judged):
            judged = seen = np.zeros(1)
        if np.ptp(judged) <= 1e-14 * np.abs(seen).max():
            mean, scale = judged[0], _CONSTANT_SHARE * abs(judged[0]) or _ZERO_SCALE
        elif nearly_constant(judged[:: 1 + len(judged) // _SAMPLE_ROWS]):
            mean, scale = judged.mean(), np.ptp(judged)  # its tiny deviation would make every blip look huge
        else:
            mean, scale = judged.mean(), judged.std()
        mean, scale, least, most, low, high = np.array(
            [[mean], [scale], [judged.min()], [judged.max()], [seen.min()], [seen.max()]]
        )
        return cls(mean, scale, least, most, low, high, Stuck.of(readings) if can_stick else Stuck.never(), np.empty(0))

    @classmethod
    def joined(cls, sensors: list[Self], sentinels: list[float]) -> Self:
        def columns(parts: list[Any], *names: str) -> dict[str, Any]:
            return {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}

        stuck = Stuck(**columns([sensor.stuck for sensor in sensors], *vars(sensors[0].stuck)))
        own = columns(sensors, "mean", "scale", "least", "most", "low", "high")
        return cls(**own, stuck=stuck, sentinels=np.union1d(ALWAYS_SENTINELS, sentinels))

    @property
    def healthy_range(self) -> np.ndarray:
        """(2, sensors), standardised."""
        return (np.array([self.least, self.most]) - self.mean) / self.scale

    def real(self, readings: np.ndarray, sensors: slice) -> tuple[np.ndarray, np.ndarray]:
        """A copy with NaN for placeholders and stuck readings, and flags for the stuck ones."""
        low, high = self.low[sensors], self.high[sensors]
        stuck = self.stuck.flags(readings, low, high, sensors)
        real = np.where(stuck, np.nan, readings)
        outside = (readings < low) | (readings > high)
        outside[outside] = np.isin(readings[outside], self.sentinels)
        real[outside] = np.nan
        return real, stuck

    def standardised(self, judged: np.ndarray, sensors: slice | int) -> np.ndarray:
        values = judged - self.mean[sensors]
        values /= self.scale[sensors]
        return np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values)
