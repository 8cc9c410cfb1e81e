"""Normal behaviour: what each sensor should read given the others, and how far healthy sensors stray from that."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from tsad_core.conditions.blocks import WINDOW
from tsad_core.conditions.cycles import Cycle
from tsad_core.conditions.features import Features
from tsad_core.conditions.regression import Regression, Residuals

# The margins were chosen on the real machines that docs/benchmarks.md lists under slow faults.
_MARGIN, _LEAST_LIMIT = 2.2, 0.2  # times the healthy reach, and of the sensor's spread
_JOINT_MARGIN, _LEAST_JOINT_LIMIT = 1.15, 0.11  # likewise, for one of many
RETURNED = 0.5  # of its limit: a sensor that is nearer to normal than this has returned
_OPTIMISM = 2  # a variance on the rows of the fit is about this much smaller than on new ones
_SPREADS = 1.645  # standard deviations that nine in ten healthy windows stay within
_EDGE = 0.15  # of a sensor's spread
_DRIVERS_RIDGE = 0.01
_CACHED_CELLS = 20_000_000


class Yardstick(NamedTuple):
    """A way to predict the sensors, and the lasting deviation that healthy ones reach under it."""

    residuals: Residuals
    reach: np.ndarray


@dataclass(frozen=True, eq=False)
class Behaviour:
    """Sensors are predicted in two ways. The close fit uses every relation, and finds one sensor that is off. The loose
    fit uses only the strong ones, such as load, so that many sensors which are each a little off cannot excuse each
    other. Arrays of two rows hold the close fit first.
    """

    watched: np.ndarray  # (sensors,) false for a driver
    calculated: np.ndarray  # (sensors,) a sum or a copy of earlier ones, which would explain their faults away
    unit: np.ndarray  # (sensors,) the spread within one regime
    step: int  # between stamps: nanoseconds, or 1 without times
    block: int  # rows
    handover: int  # blocks for which a deviation is left to the alarm, before events are judged on top of it
    features: Features
    cycle: Cycle | None
    mean: np.ndarray  # (columns,)
    covariance: np.ndarray  # (columns, columns)
    ridges: np.ndarray  # (2, columns)
    reach: np.ndarray  # (2, sensors) what lasting deviations reach in parts of the healthy period left out of the fit
    noise: np.ndarray  # (sensors,) the standard deviation of a row's residual
    levels: np.ndarray  # (windows, columns) a sample of the healthy windows' mean features
    extremes: np.ndarray  # (2, sensors) the lowest and highest healthy readings

    @property
    def window(self) -> int:
        """The rows that a lasting deviation is judged over."""
        return WINDOW * self.block

    @cached_property
    def limits(self) -> np.ndarray:
        return self.limits_for(self.reach[0])

    def limits_for(self, reach: np.ndarray) -> np.ndarray:
        return np.hypot(_MARGIN * reach, _LEAST_LIMIT * self.unit)

    def joint_limits_for(self, reach: np.ndarray) -> np.ndarray:
        return np.hypot(_JOINT_MARGIN * reach, _LEAST_JOINT_LIMIT * self.unit)

    @cached_property
    def usual_levels(self) -> np.ndarray:
        """(2, sensors): the lowest and highest means over a healthy window."""
        levels = self.levels[:, : len(self.watched)]
        return np.stack([levels.min(axis=0), levels.max(axis=0)])

    @cached_property
    def edges(self) -> np.ndarray:
        """`usual_levels` with a margin, so that the lower is below 0 and the upper above."""
        low, high = self.usual_levels
        return np.stack([np.minimum(low, 0) - _EDGE * self.unit, np.maximum(high, 0) + _EDGE * self.unit])

    @cached_property
    def gains(self) -> np.ndarray:
        """(drivers, other sensors): how far each sensor moves for a unit of each driver."""
        drivers, others = np.flatnonzero(~self.watched), np.flatnonzero(self.watched)
        among = self.covariance[np.ix_(drivers, drivers)] + _DRIVERS_RIDGE * np.eye(len(drivers))
        return np.linalg.solve(among, self.covariance[np.ix_(drivers, others)]).astype(np.float32)

    @cached_property
    def without(self) -> Callable[[tuple[int, ...]], tuple[Yardstick, Yardstick]]:
        """The close and the loose fit with some sensors set aside. What is lost with those widens the others' reach."""
        fits = [
            Regression(self.mean, np.linalg.inv(self.covariance + np.diag(ridge)), self.features.owners, self.watched)
            for ridge in self.ridges
        ]
        whole = [np.square(fit.without().of(self.levels)).mean(axis=0) for fit in fits]

        def yardstick(at: int, aside: tuple[int, ...]) -> Yardstick:
            residuals = fits[at].without(aside)
            lost = np.maximum(np.square(residuals.of(self.levels)).mean(axis=0) - whole[at], 0)
            return Yardstick(residuals, np.hypot(self.reach[at], _SPREADS * np.sqrt(_OPTIMISM * lost)))

        cached = lru_cache(int(np.clip(_CACHED_CELLS / self.covariance.size / 100, 4, 64)))
        return cached(lambda aside: (yardstick(0, aside), yardstick(1, aside)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "without"}

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state["features"], state["cycle"] = Features(**state["features"]), state["cycle"] and Cycle(**state["cycle"])
        return cls(**state)
