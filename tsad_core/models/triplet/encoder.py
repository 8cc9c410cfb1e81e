"""The triplet encoder for collections of whole series."""

import numpy as np
import pandas as pd

from tsad_core.models.encoders import Encoder
from tsad_core.models.triplet.settings import EncoderSettings
from tsad_core.models.triplet.triplets import trained_network
from tsad_core.progress import Reporter


class TripletEncoder(Encoder):
    Settings = EncoderSettings
    settings: EncoderSettings

    def fit(self, series: list[np.ndarray], seed: int, report: Reporter) -> None:
        self.network = trained_network(*_end_to_end(series), self.settings, seed, report)

    def encode(self, series: list[np.ndarray]) -> np.ndarray:
        return self.network.encode(*_end_to_end(series))


def _end_to_end(series: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the steps in one array, with each series' start and length."""
    lengths = np.array([len(one) for one in series])
    return np.concatenate([_filled(one) for one in series], dtype=np.float32), lengths.cumsum() - lengths, lengths


def _filled(one: np.ndarray) -> np.ndarray:
    """The method knows nothing of gaps, so bridge them with straight lines. A variable never seen is at its mean."""
    if not np.isnan(one).any():
        return one
    return pd.DataFrame(one).interpolate(limit_direction="both").fillna(0).to_numpy()
