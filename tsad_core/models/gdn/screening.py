"""Which sensors are of any use to each other's forecasts. The embeddings learn from this, and then pick the graph."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsad_core.models.gdn.regression import Regression
from tsad_core.models.healthy import Healthy
from tsad_core.models.windows import spread_evenly, windows_last
from tsad_core.progress import Reporter

_MOST_ROWS, _MOST_CELLS = 8000, 4_000_000
_SPARE = 2  # sources kept beyond `top_k`, for the embeddings to choose among
_MOST_SWITCHES = 2
_LEAST_GAIN = 0.05  # share of the error that a switch must remove; a valve between two pumps that run alike gives 0.08
_LEAST_NEW = 0.2  # share of a second switch's variance that the first must leave unexplained
_OUTLIER = 3.0


class Switch(NamedTuple):
    """A sensor whose reading changes how much another's sources count, as a valve between two pumps does."""

    sensor: int
    tap: int  # the row of its window that tells the most
    gain: float


@dataclass(frozen=True, eq=False)
class Screening:
    strengths: np.ndarray  # [i, j], from 0 to 1: the partial correlation of j's window with i's next reading
    switches: list[list[Switch]]
    same_row: np.ndarray  # [i, j]: the correlation of the two sensors' forecast errors

    @classmethod
    def of(
        cls,
        healthy: Healthy,
        rows: np.ndarray,
        regression: Regression,
        allowed: np.ndarray,
        top_k: int,
        report: Reporter,
    ) -> Self:
        rows = sample(rows, len(allowed))
        block = windows_last(healthy.values, rows, regression.window + 1)
        search = _SwitchSearch(block[:-1], healthy.fold[rows] % 2 == 0)
        strengths, switches, errors = np.zeros(allowed.shape), [], np.empty(block.shape[1:], np.float32)
        for sensor, candidates in enumerate(allowed):
            gains = regression.useful_sources(sensor, candidates, top_k + _SPARE)
            strengths[sensor, list(gains)] = [np.sqrt(gain / (1 + gain)) for gain in gains.values()]
            chosen = np.array([sensor, *gains])
            parts = regression.filters(chosen).parts(block[:-1, chosen])
            errors[sensor] = tamed(block[-1, sensor] - parts.sum(axis=0))
            switches.append(search(errors[sensor] * tamed(parts[1:]), candidates))
            for switch in switches[-1]:
                strengths[sensor, switch.sensor] = max(strengths[sensor, switch.sensor], switch.gain**0.5)
            report(sensor / len(allowed))
        return cls(strengths, switches, errors @ errors.T / len(rows))


def sample(rows: np.ndarray, sensors: int) -> np.ndarray:
    """As many of the rows as can be held in memory with their windows."""
    return spread_evenly(rows, min(_MOST_ROWS, _MOST_CELLS // sensors))


class _SwitchSearch:
    """A source's part times the forecast's error is positive where the source counts for more than usual, and negative
    where it counts for less. A switch is a sensor that this product follows."""

    def __init__(self, windows: np.ndarray, first_half: np.ndarray) -> None:
        self.windows, self.halves = windows, (first_half, ~first_half)
        self.latest = tamed(np.tanh(windows[-1]))
        self.by_half = [self.latest[:, half].T / max(half.sum(), 1) for half in self.halves]

    def __call__(self, products: np.ndarray, allowed: np.ndarray) -> list[Switch]:
        if not len(products):
            return []
        sensors, rows = self.latest.shape
        slopes = np.stack(
            [_centred(products[:, half]) @ latest for half, latest in zip(self.halves, self.by_half, strict=True)]
        )
        by_chance = 2 * (len(products) + 4 * np.log(sensors) + 10) / rows
        found, unexplained = list[Switch](), np.ones(sensors)
        for _ in range(_MOST_SWITCHES):
            # Two halves of the period must agree, or anything that drifts would pass for a switch.
            gains = (slopes[0] * slopes[1]).sum(axis=0) / np.maximum(unexplained, _LEAST_NEW) * allowed
            best = int(gains.argmax())
            if gains[best] < max(_LEAST_GAIN, by_chance):
                break
            by_tap = np.square(products @ tamed(np.tanh(self.windows[:, best])).T).sum(axis=0)
            found.append(Switch(best, int(by_tap.argmax()), min(float(gains[best]), 1)))
            alike = self.latest @ self.latest[best] / rows
            slopes, unexplained = slopes - slopes[..., best, None] * alike, 1 - alike**2
        return found


def _centred(series: np.ndarray) -> np.ndarray:
    return series - series.sum(axis=-1, keepdims=True) / max(series.shape[-1], 1)


def tamed(series: np.ndarray) -> np.ndarray:
    """Standardised along the rows, with outliers pulled in. A constant stays at 0."""

    def standardised(values: np.ndarray) -> np.ndarray:
        return _centred(values) / (values.std(axis=-1, keepdims=True) + 1e-5)

    return standardised(standardised(series).clip(-_OUTLIER, _OUTLIER)).astype(np.float32)
