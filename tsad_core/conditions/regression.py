"""Every sensor regressed on all the others at once, with any of them set aside."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Residuals(NamedTuple):
    """A linear map from features to each sensor's reading less its normal value."""

    weights: np.ndarray  # (columns, sensors); 0 for a driver
    bias: np.ndarray
    variance: np.ndarray  # of a healthy row's residual, with the ridge

    def of(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights - self.bias


@dataclass(frozen=True, eq=False)
class Regression:
    """One Gaussian over all features. A sensor's residual is that of its reading given all columns but its own."""

    mean: np.ndarray
    precision: np.ndarray
    owners: np.ndarray  # (columns,) the sensor that each comes from; the first columns are the readings
    watched: np.ndarray  # (sensors,) false for a driver

    def without(self, aside: tuple[int, ...] = ()) -> Residuals:
        """With these sensors, given in rising order, explaining nothing. They still have residuals of their own."""
        weights, variance = np.zeros((len(self.watched), len(self.mean))), np.ones(len(self.watched))
        precision, out = self.precision, list(aside)
        if aside:
            columns = np.flatnonzero(np.isin(self.owners, out))
            covariance = np.linalg.inv(precision[np.ix_(columns, columns)])
            given_rest = covariance @ precision[columns]
            weights[out], variance[out] = given_rest[: len(out)], covariance.diagonal()[: len(out)]
            precision = precision - precision[:, columns] @ given_rest
        if len(rest := np.setdiff1d(np.flatnonzero(self.watched), out)):
            theirs = np.flatnonzero(np.isin(self.owners, rest))
            own = theirs[np.argsort(self.owners[theirs], kind="stable")].reshape(len(rest), -1)
            first = np.linalg.inv(precision[own[:, :, None], own[:, None, :]])[:, :1]
            weights[rest], variance[rest] = (first @ precision[own])[:, 0], first[:, 0, 0]
        weights[~self.watched] = 0
        return Residuals(weights.T.astype(np.float32), (weights @ self.mean).astype(np.float32), variance)
