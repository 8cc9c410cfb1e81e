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


class Blame:
    """A sensor that reads wrong spoils the forecasts made from it. This hands those errors back to it."""

    def __init__(self, sources: np.ndarray, attention: np.ndarray) -> None:
        sensors, slots = np.nonzero(sources[:, 1:] >= 0)
        edges = (sensors, sources[sensors, slots + 1])
        self.sources = csr_array((attention[sensors, slots + 1], edges), shape=(len(sources),) * 2)
        self.followers = self.sources.T.tocsr()

    def __call__(self, parts: np.ndarray) -> np.ndarray:
        """(rows, sensors), with the same row sums as the full forecast's parts.

        What a sensor shows only beside its neighbours is shared between it and them, by how odd each looks alone.
        """
        full, alone = parts[:, 0].T.copy(), parts[:, -1].T.copy()
        kept, own_claim = np.minimum(full, alone), alone + _SUSPICION
        per_claim = (full - kept) / (own_claim + self.sources @ alone)
        return (kept + per_claim * own_claim + alone * (self.followers @ per_claim)).T


def _drifts(errors: np.ndarray, rows: int) -> np.ndarray:
    """Recent errors summed, and scaled so that chance errors keep their variance, even at the start of a stretch."""
    counts = np.minimum(np.arange(1, len(errors) + 1, dtype=np.float32), rows)
    return trailing_mean(errors, rows) * np.sqrt(counts)[:, None, None]
