"""From forecast errors to scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.windows import trailing_mean

_LEAST_RANGE = 0.01  # of a sensor's healthy span, added to its inter-quartile range as in the authors' code
_LEAST_ERROR = 0.05  # in healthy standard deviations


@dataclass(frozen=True)
class ErrorScale:
    """What is usual for each sensor's error, frozen from held-out healthy rows."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, errors: np.ndarray, span: np.ndarray, settings: GDNSettings) -> Self:
        if settings.deviation == "largest":
            lower, median, upper = np.percentile(np.abs(errors), [25, 50, 75], axis=0).astype(np.float32)
            return cls(median, upper - lower + _LEAST_RANGE * span)
        return cls(np.zeros_like(span), np.sqrt((errors**2).mean(axis=0) + _LEAST_ERROR**2))

    def score(self, errors: np.ndarray, settings: GDNSettings) -> tuple[np.ndarray, np.ndarray]:
        """The score, and each sensor's part in it."""
        deviations = (np.abs(errors) - self.centre) / self.spread
        if settings.deviation == "squared":
            parts = trailing_mean(deviations**2 / errors.shape[1], settings.smoothing)
            return parts.sum(axis=1), parts
        parts = trailing_mean(deviations, settings.smoothing)
        if settings.smooth_first:
            return parts.max(axis=1), parts
        return trailing_mean(deviations.max(axis=1), settings.smoothing), parts
