"""The seven checks, and the common scale that they are put on. Each gives one non-negative number a row and sensor."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.models.auto.linear import Residuals
from tsad_core.models.windows import trailing_mean

MEMORY = 16  # rows

# Each check's weight in the score, and in the blame.
WEIGHTS = {
    "surprise": (2.0, 0.5),  # the linear forecast of all sensors together misses
    "jump": (0.6, 2.0),  # GDN's forecast from the sensor's own past misses
    "bias": (0.6, 0.3),  # GDN's forecast from its neighbours keeps missing on one side
    "distance": (0.6, 0.0),  # the plant is far from its healthy states
    "disagreement": (0.3, 2.0),  # the sensor differs from what the others imply
    "pattern": (0.2, 0.0),  # RaPP cannot rebuild the window
    "stillness": (0.6, 0.6),  # the sensor moves far less than it ever did
}
JUMP = 3.0
_USUAL = 0.95
_LEAST_ENERGY = 0.02
_STILL = 0.02
_STILLEST = 0.003  # of its usual movement, so that no movement at all is not infinitely odd

Energies = dict[str, np.ndarray]


def energies(linear: Residuals, gdn_errors: np.ndarray, rapp_shares: np.ndarray) -> Energies:
    """A square averaged over recent rows sees noise and spikes; an average squared sees small offsets that last."""
    return {
        "surprise": fading_mean(np.square(linear.surprise), 0.7, MEMORY),
        "jump": fading_mean(np.square(gdn_errors[:, -1]), 0.5, 4),
        "bias": np.square(fading_mean(gdn_errors[:, 0], 0.95, MEMORY)),
        "distance": np.square(lasting(linear.distance)),
        "disagreement": np.square(lasting(linear.disagreement)),
        "pattern": rapp_shares,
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
class Usual:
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


def evidence(ratio: np.ndarray) -> np.ndarray:
    """Nearly 0 within the usual range, then growing slowly: many sensors a little off outrank one wild one."""
    return np.log1p(np.square(np.minimum(ratio, 1e15)))
