"""The baseline: Hotelling's T² inside the main components, plus the squared residual outside them."""

from dataclasses import dataclass

import numpy as np

from tsad_core.models.contract import Detector, Scores, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.settings import DetectorSettings, setting
from tsad_core.models.windows import spread_evenly, trailing_mean
from tsad_core.progress import Reporter

_MOST_ROWS = 100_000
_LEAST_RESIDUAL = 1e-3  # healthy data may leave nothing outside the components


@dataclass(frozen=True, kw_only=True)
class PCASettings(DetectorSettings):
    variance: float = setting(0.9, "Share of the healthy variance that the components keep.", low=0.1, high=0.999)
    smoothing: int = setting(5, "Rows that the score is averaged over.", low=1, high=200)


class PCA(Detector):
    """T² and the residual are each divided by their healthy mean, then averaged."""

    Settings = PCASettings
    settings: PCASettings

    @property
    def warmup(self) -> int:
        return 0

    @property
    def context(self) -> int:
        return self.settings.smoothing - 1

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        rows = healthy.values[spread_evenly(healthy.training_rows(), _MOST_ROWS)].astype(float)
        self.mean = rows.mean(axis=0)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(rows, rowvar=False)))
        variances, directions = variances[::-1], directions[:, ::-1]
        kept = int(np.searchsorted(np.cumsum(variances), self.settings.variance * variances.sum())) + 1
        self.components = directions[:, :kept].copy()
        self.variances = np.maximum(variances[:kept], _LEAST_RESIDUAL)
        self.residual = max(float(variances[kept:].sum()), _LEAST_RESIDUAL)

    def score(self, values: np.ndarray) -> Scores:
        centred = values - self.mean
        inside = centred @ self.components
        fitted = inside @ self.components.T
        t_squared = ((inside / np.sqrt(self.variances)) @ self.components.T) ** 2  # turned back, so it splits by sensor
        shares = (t_squared / len(self.variances) + (centred - fitted) ** 2 / self.residual) / 2
        shares = trailing_mean(shares, self.settings.smoothing)
        return Scores(shares.sum(axis=1), shares, fitted + self.mean)

    def state(self) -> State:
        return {name: getattr(self, name) for name in ("mean", "components", "variances", "residual")}

    def restore(self, state: State) -> None:
        self.mean, self.components = state["mean"], state["components"]
        self.variances, self.residual = state["variances"], state["residual"]
