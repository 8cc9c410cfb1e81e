"""Simple detectors that are hard to beat. Each alarms above its highest score on the last fifth of the healthy rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from tsad_core.models.windows import trailing_mean, windows

Scorer = Callable[[np.ndarray], np.ndarray]  # to a score for each row, or to each sensor's part of it
_ROWS = 5


def isolation_forest(healthy: np.ndarray) -> Scorer:
    forest = IsolationForest(random_state=0).fit(healthy)
    return lambda values: -forest.score_samples(values)


def nearest_neighbour(healthy: np.ndarray) -> Scorer:
    search = NearestNeighbors(n_neighbors=1).fit(healthy)
    return lambda values: np.square(values - healthy[search.kneighbors(values)[1][:, 0]])


def mahalanobis(healthy: np.ndarray) -> Scorer:
    gaussian = LedoitWolf().fit(healthy)
    return lambda values: trailing_mean(gaussian.mahalanobis(values), _ROWS)


def ridge_autoregression(healthy: np.ndarray) -> Scorer:
    def past(values: np.ndarray) -> np.ndarray:
        return windows(np.pad(values[:-1], ((_ROWS, 0), (0, 0)), "edge"), _ROWS).reshape(len(values), -1)

    ridge = Ridge(alpha=0.01 * len(healthy)).fit(past(healthy), healthy)
    variance = np.var(healthy - ridge.predict(past(healthy)), axis=0) + 1e-3
    return lambda values: trailing_mean(np.square(values - ridge.predict(past(values))) / variance, _ROWS)


PEERS = {peer.__name__: peer for peer in (isolation_forest, nearest_neighbour, mahalanobis, ridge_autoregression)}


class PeerResult(NamedTuple):
    score: pd.Series
    alarm: pd.Series
    contributions: pd.DataFrame | None


class Peer:
    def __init__(self, name: str, healthy: pd.DataFrame) -> None:
        self.mean, self.scale = healthy.mean(), healthy.std().replace(0, 1)
        split = len(healthy) * 4 // 5
        self.scorer = PEERS[name](self._standardised(healthy[:split]))
        self.threshold = self._parts(healthy)[split:].sum(axis=1).max()

    def score(self, new: pd.DataFrame) -> PeerResult:
        parts = self._parts(new)
        score = parts.sum(axis=1)
        return PeerResult(score, score > self.threshold, parts if parts.columns.equals(new.columns) else None)

    def _parts(self, frame: pd.DataFrame) -> pd.DataFrame:
        parts = self.scorer(self._standardised(frame))
        return pd.DataFrame(parts, columns=frame.columns if parts.ndim == 2 else None)

    def _standardised(self, frame: pd.DataFrame) -> np.ndarray:
        return ((frame - self.mean) / self.scale).to_numpy()
