"""From forecast errors to scores and blame.

`errors` is (rows, forecasts, sensors): first the errors of the full forecast, last those without neighbours.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from tsad_core.models.windows import trailing_mean

_LEAST_RANGE = 0.01  # of a sensor's healthy span, as in the authors' code
_LEAST_ERROR = 0.01  # of a sensor's healthy standard deviation
_DRIFT_WEIGHT = 0.3
_LEVEL_WEIGHT = 0.3
# Chosen on simulated plants with a valve that reads wrong, and on a water network's pumps. In usual squared errors:
_MISLED_MARGIN = 2.0
_MISLED_MOST = 20.0  # for one row, so that a single missed switching is not enough
_MISLED_LATEST = 4  # rows that must still be wrong, so that it ends with the fault
_SUSPICION = 2.0  # a source takes blame off others once its own deviation nears this multiple of the usual


@dataclass(frozen=True)
class LargestDeviation:
    """The paper's score: the largest error over sensors, in inter-quartile ranges above the median."""

    median: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, errors: list[np.ndarray], span: np.ndarray) -> Self:
        lower, median, upper = np.percentile(np.abs(np.concatenate(errors)[:, 0]), [25, 50, 75], axis=0)
        return cls(median.astype(np.float32), (upper - lower + _LEAST_RANGE * span).astype(np.float32))

    def score(self, errors: np.ndarray, smoothing: int, smooth_first: bool) -> tuple[np.ndarray, np.ndarray]:
        """The score, and each sensor's smoothed deviation."""
        deviations = (np.abs(errors[:, 0]) - self.median) / self.spread
        smoothed = trailing_mean(deviations, smoothing)
        return smoothed.max(axis=1) if smooth_first else trailing_mean(deviations.max(axis=1), smoothing), smoothed


@dataclass(frozen=True)
class SquaredDeviation:
    """Three squares a sensor, each about 1 when healthy: its error, its drift, and its distance from its mean.

    A forecast soon follows a sensor to a wrong level. The last two keep such a fault in sight.
    """

    error_variance: np.ndarray  # (forecasts, sensors)
    drift_variance: np.ndarray

    @classmethod
    def of(cls, errors: list[np.ndarray], drift: int, noise: np.ndarray) -> Self:
        drifts = [_drifts(piece, drift) for piece in errors]
        least = np.maximum(noise, _LEAST_ERROR**2).astype(np.float32)
        variances = [np.maximum((np.concatenate(kind) ** 2).mean(axis=0), least) for kind in (errors, drifts)]
        return cls(*variances)

    def parts(self, errors: np.ndarray, values: np.ndarray, smoothing: int, drift: int) -> np.ndarray:
        """Shaped like `errors`, and about 1 on healthy rows."""
        squares = errors**2 / self.error_variance + (_LEVEL_WEIGHT * values**2)[:, None]
        parts = trailing_mean(squares, smoothing)
        parts += _drifts(errors, drift) ** 2 * (_DRIFT_WEIGHT / self.drift_variance)
        parts /= 1 + _LEVEL_WEIGHT + _DRIFT_WEIGHT
        return parts


@dataclass(frozen=True)
class Misleading:
    """A switch that reads wrong turns attention to the wrong source, while every sensor stays in its range.

    The neighbours then make the forecast worse than none. This watches sensors with a decisive switch whose healthy
    rows never showed that, so it is 0 in health and needs no averaging over the plant.
    """

    sensors: np.ndarray
    error_variance: np.ndarray

    @classmethod
    def of(cls, errors: list[np.ndarray], switched: np.ndarray, error_variance: np.ndarray, rows: int) -> Self:
        trial = cls(switched, error_variance[switched])
        sensors = switched[~np.concatenate([trial(piece, rows)[:, switched] for piece in errors]).any(axis=0)]
        return cls(sensors, error_variance[sensors])

    @classmethod
    def never(cls) -> Self:
        return cls(np.empty(0, int), np.empty(0, np.float32))

    def __call__(self, errors: np.ndarray, rows: int) -> np.ndarray:
        """(rows, sensors): by how many usual squared errors the neighbours made each forecast worse, over `rows`."""
        found, squares = np.zeros_like(errors[:, 0]), np.square(errors[..., self.sensors]) / self.error_variance
        if not len(self.sensors):
            return found
        worse = trailing_mean((squares[:, 0] - squares[:, -1]).clip(-_MISLED_MOST, _MISLED_MOST), rows)
        worse *= np.minimum(np.arange(1, len(errors) + 1) / rows, 1)[:, None]  # a stretch's first rows prove little
        still = trailing_mean(squares[:, 0], min(_MISLED_LATEST, rows))
        found[:, self.sensors] = np.minimum(worse - _MISLED_MARGIN, 2 * (still - _MISLED_MARGIN)).clip(0)
        return found


class Blame:
    """A sensor that reads wrong spoils the forecasts made from it. This hands those errors back to it."""

    def __init__(self, sources: np.ndarray, reliance: np.ndarray) -> None:
        sensors, slots = np.nonzero(sources[:, 1:] >= 0)
        edges = (sensors, sources[sensors, slots + 1])
        self.sources = csr_array((reliance[sensors, slots + 1], edges), shape=(len(sources),) * 2)
        self.followers = self.sources.T.tocsr()

    def __call__(self, parts: np.ndarray) -> np.ndarray:
        """(rows, sensors), with the same row sums as the full forecast's parts.

        What a sensor shows only beside its neighbours is shared between it and them, by how odd each looks alone.
        """
        full, alone = parts[:, 0].T.copy(), parts[:, -1].T.copy()
        kept, own_claim = np.minimum(full, alone), alone + _SUSPICION
        per_claim = (full - kept) / (own_claim + self.sources @ alone)
        return (kept + per_claim * own_claim + alone * (self.followers @ per_claim)).T


def reliance(attention: np.ndarray, left: np.ndarray, left_alone: np.ndarray) -> np.ndarray:
    """(sensors, slots): each source's share in what moves a sensor off the forecast from its own past.

    `left` and `left_alone` are the squared errors with the neighbours and without.
    """
    others = attention * (np.arange(attention.shape[1]) > 0)
    moved = np.sqrt(np.maximum(left_alone - left, 0))
    return others * (moved / ((moved + np.sqrt(left)) * others.sum(axis=1) + 1e-12))[:, None]


def _drifts(errors: np.ndarray, rows: int) -> np.ndarray:
    """Recent errors summed, and scaled so that chance errors keep their variance, even at the start of a stretch."""
    counts = np.minimum(np.arange(1, len(errors) + 1, dtype=np.float32), rows)
    return trailing_mean(errors, rows) * np.sqrt(counts)[:, None, None]
