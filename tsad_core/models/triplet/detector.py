"""The triplet encoder as a detector: how far a window's code lies from the nearest healthy codes."""

import numpy as np
import torch

from tsad_core.models.contract import Detector, Scores, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.training import load_weights, seeded, weights
from tsad_core.models.triplet.network import Network
from tsad_core.models.triplet.settings import TripletSettings
from tsad_core.models.triplet.triplets import trained_network
from tsad_core.models.windows import spread_evenly
from tsad_core.progress import Reporter

_MOST_REMEMBERED = 2048
_MOST_MEASURED = 4096
_ROWS_AT_ONCE = 1024
_SHRINKAGE = 1e-3  # of the codes' mean variance; keeps directions that healthy data never uses finite
_LEAST_DIFFERENCE = 1e-3
_LEARNT = ("centre", "whitening", "codes", "levels", "usual")


class Triplet(Detector):
    """The score is the mean squared distance to the nearest healthy codes, after whitening.

    It is shared between the sensors by how much further than usual each lies from its level in those healthy windows.
    """

    Settings = TripletSettings
    settings: TripletSettings

    @property
    def warmup(self) -> int:
        return self.settings.window - 1

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        values, ends = healthy.values, healthy.training_rows(self.warmup)
        self.network = trained_network(values, *self._spans(ends), self.settings, seed, report)
        self._learn_whitening(self.network.encode(values, *self._spans(spread_evenly(ends, _MOST_MEASURED))))
        remembered = spread_evenly(ends, _MOST_REMEMBERED)
        self.codes = self._whitened(values, remembered)
        self.levels = np.array([values[end - self.warmup : end + 1].mean(axis=0) for end in remembered])
        held_out = spread_evenly(healthy.held_out_rows(self.warmup), _MOST_MEASURED)
        self.usual = np.maximum(self._compare(values, held_out)[1].mean(axis=0), _LEAST_DIFFERENCE)

    def score(self, values: np.ndarray) -> Scores:
        distance, differences = self._compare(values, np.arange(self.warmup, len(values)))
        blame = differences / self.usual + np.float32(1e-12)  # equal shares where nothing differs
        return Scores(distance, blame * (distance / blame.sum(axis=1))[:, None])

    def embed(self, values: np.ndarray) -> np.ndarray:
        return self.network.encode(values, *self._spans(np.arange(self.warmup, len(values))))

    def state(self) -> State:
        return {"network": weights(self.network)} | {name: getattr(self, name) for name in _LEARNT}

    def restore(self, state: State) -> None:
        self.centre, self.whitening, self.codes, self.levels, self.usual = (state[name] for name in _LEARNT)
        with seeded(0):
            self.network = Network(len(self.usual), self.settings)
        load_weights(self.network, state["network"])

    def _spans(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ends - self.warmup, np.full(len(ends), self.settings.window)

    def _learn_whitening(self, codes: np.ndarray) -> None:
        self.centre = codes.mean(axis=0)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(codes, rowvar=False, bias=True)))
        variances = variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-9
        self.whitening = (directions / np.sqrt(variances * len(variances))).astype(np.float32)

    def _whitened(self, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (self.network.encode(values, *self._spans(ends)) - self.centre) @ self.whitening

    def _compare(self, values: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each window: its score, and each sensor's mean squared difference from the nearest windows' level."""
        distances, differences = [], []
        for block in np.split(ends, range(_ROWS_AT_ONCE, len(ends), _ROWS_AT_ONCE)):
            codes = self._whitened(values, block)
            nearest = self._nearest(codes)
            distances.append(np.square(codes[:, None] - self.codes[nearest]).sum(axis=2).mean(axis=1))
            level = self.levels[nearest].mean(axis=1)
            lags = range(self.settings.window)
            differences.append(sum(np.square(values[block - lag] - level) for lag in lags) / len(lags))
        return np.concatenate(distances), np.concatenate(differences)

    def _nearest(self, codes: np.ndarray) -> np.ndarray:
        healthy = torch.tensor(self.codes)
        closeness = torch.addmm(-healthy.square().sum(dim=1) / 2, torch.from_numpy(codes), healthy.T)
        return closeness.topk(min(self.settings.neighbours, len(healthy))).indices.numpy()
