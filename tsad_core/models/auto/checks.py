"""The eight checks, and the common scale that they are put on. Each gives one non-negative number a row and sensor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.models.auto.linear import Residuals
from tsad_core.models.windows import trailing_mean

MEMORY = 16  # rows
MISLED_ROWS = 12

WEIGHTS = {
    "surprise": 2.0,  # the linear forecast of all sensors together misses
    "jump": 0.6,  # GDN's forecast from the sensor's own past misses
    "bias": 0.6,  # GDN's forecast from its neighbours keeps missing on one side
    "distance": 0.6,  # the plant is far from its healthy states
    "disagreement": 0.3,  # the sensor differs from what the others imply
    "pattern": 0.2,  # RaPP cannot rebuild the window
    "stillness": 1.0,  # the sensor moves far less than it ever did
    "misled": 7.0,  # a switch, such as a valve's tag, sends GDN's attention to the wrong source
}
OWN = ("jump", "stillness")  # no other sensor has a say in these
_MISLED = 0.15  # with its weight, enough to alarm alone on a simulated plant whose valve reads wrong
_USUAL = 0.95
_LEAST_ENERGY = 0.02
_ALONE = 1.6  # healthy tails; one sensor counts for less than the sum below this, and for more above
_LARGEST = 1e15  # its square must fit in float32
_STILL = 0.02
_STILLEST = 0.003  # of its usual movement, so that no movement at all is not infinitely odd

Energies = dict[str, np.ndarray]


def energies(linear: Residuals, gdn_errors: np.ndarray, misled: np.ndarray, rapp_shares: np.ndarray) -> Energies:
    """A square averaged over recent rows sees noise and spikes; an average squared sees small offsets that last."""
    return {
        "surprise": fading_mean(np.square(linear.surprise), 0.7, MEMORY),
        "jump": fading_mean(np.square(gdn_errors[:, -1]), 0.5, 4),
        "bias": np.square(fading_mean(gdn_errors[:, 0], 0.95, MEMORY)),
        "distance": np.square(lasting(linear.distance)),
        "disagreement": np.square(lasting(linear.disagreement)),
        "pattern": rapp_shares,
        "misled": _MISLED * misled,
    }


def lasting(residuals: np.ndarray) -> np.ndarray:
    return fading_mean(residuals, 0.85, 8)


def movement(values: np.ndarray, warmup: int) -> np.ndarray:
    """The mean squared step over the last MEMORY rows; infinite until there are that many."""
    moved = trailing_mean(np.square(np.diff(values[warmup - 1 :], axis=0)), MEMORY)
    moved[: MEMORY - 1] = np.inf
    return moved


def fading_mean(values: np.ndarray, fade: float, rows: int) -> np.ndarray:
    """A mean in which each earlier row counts `fade` times as much. Rows before the first count as zero.

    `rows` is a power of two: each pass doubles the reach.
    """
    total = values * np.float32((1 - fade) / (1 - fade**rows))
    for doubling in range(rows.bit_length() - 1):
        lag = 2**doubling
        total[lag:] += np.float32(fade**lag) * total[:-lag]
    return total


@dataclass(frozen=True, eq=False)
class HealthyLevels:
    """What each check shows for each sensor on healthy rows."""

    high: dict[str, np.ndarray]
    still: np.ndarray
    stillest: np.ndarray

    @classmethod
    def of(cls, healthy: Energies, moved: np.ndarray) -> Self:
        high = {name: np.quantile(energy, _USUAL, axis=0) for name, energy in healthy.items()}
        # A nearly constant sensor has nearly no errors, and its blips must not outrank real faults.
        high = {name: np.maximum(level, np.median(level) / 2 + _LEAST_ENERGY) for name, level in high.items()}
        moved = moved[np.isfinite(moved[:, 0])]
        still, middle = np.quantile(moved, [_STILL, 0.5], axis=0) if len(moved) else np.zeros((2, moved.shape[1]))
        return cls(high, still.astype(np.float32), (_STILLEST * middle + 1e-9).astype(np.float32))

    def ratios(self, found: Energies, moved: np.ndarray) -> Energies:
        """About 1 at the edge of what is usual."""
        return {name: found[name] / high for name, high in self.high.items()} | {
            "stillness": self.still / (moved + self.stillest)
        }


def evidence(ratios: Energies) -> np.ndarray:
    """(rows, 2): summed over the sensors, and for the worst one.

    It is nearly 0 in the usual range, then grows slowly, so that many sensors a little off outrank one wild one.
    """
    by_sensor = np.zeros_like(ratios["surprise"])
    for name, weight in WEIGHTS.items():
        by_sensor += weight * np.log1p(np.square(np.minimum(ratios[name], _LARGEST)))
    return np.column_stack([by_sensor.sum(axis=1, dtype=float), by_sensor.max(axis=1)])


def score(found: np.ndarray, middle: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """The summed evidence over its healthy median, unless one sensor alone stands out more: a sum would drown it."""
    alone = (found[:, 1] - middle[1]) / max(tail[1] - middle[1], 0.01)
    as_sum = middle[0] + max(tail[0] - middle[0], 0.01) * (2 * alone - _ALONE)
    return np.maximum(found[:, 0], as_sum) / max(middle[0], 0.01)


def blame(ratios: Energies, jump: np.ndarray, traced: np.ndarray) -> np.ndarray:
    """Mostly what a neighbour's fault cannot cause: a sensor's own jumps, and disagreement traced back to it."""
    stillness = 3 * np.log1p(np.square(ratios["stillness"]))
    return 10 * ratios["jump"] + 3 * jump + stillness + traced + 0.3 * ratios["surprise"]
