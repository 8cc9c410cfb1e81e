"""TKAE for a collection of whole series: one code a series, and a value for every gap."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tsad_core.models.encoders import Encoder
from tsad_core.models.tck.encoder import TCKEncoder, TCKSettings
from tsad_core.models.tkae.filling import bridged, fit_persistence
from tsad_core.models.tkae.loss import total_loss
from tsad_core.models.tkae.network import Network
from tsad_core.models.tkae.settings import TKAEEncoderSettings
from tsad_core.models.training import seeded, tensor, train
from tsad_core.progress import Reporter

_BATCH = 32
_LEAST_STEPS, _MOST_STEPS = 16, 64  # an epoch


class TKAEEncoder(Encoder):
    Settings = TKAEEncoderSettings
    settings: TKAEEncoderSettings

    def fit(self, series: list[np.ndarray], seed: int, report: Reporter) -> None:
        settings, features = self.settings, None
        if settings.alignment:
            kernel = TCKEncoder(TCKSettings(restarts=settings.restarts))
            kernel.fit(series, seed, report.part("Fitting the kernel", 0, 0.2))
            features = kernel.encode(series)

        def loss(batch: np.ndarray) -> Tensor:
            own = None if features is None else tensor(features[batch], self.network)
            return total_loss(self.network, settings, *self._padded([series[number] for number in batch]), own)

        examples = np.tile(np.arange(len(series)), math.ceil(_LEAST_STEPS * _BATCH / len(series)))
        schedule = settings.schedule(_BATCH, _MOST_STEPS)
        with seeded(seed):
            self.network = Network(series[0].shape[1], settings)
            train(self.network, loss, examples, None, schedule, report.part(report.stage, 0.2, 1))
        pairs = zip(series, self._decoded(series), strict=True)
        self.persistence = fit_persistence([one - rebuilt for one, rebuilt in pairs])

    @torch.no_grad()
    def encode(self, series: list[np.ndarray]) -> np.ndarray:
        return torch.cat([codes for codes, _ in self._coded(series)]).numpy()

    def reconstruction_errors(self, series: list[np.ndarray]) -> np.ndarray:
        """Each series' mean squared error, over the readings that it has, as the decoder alone rebuilds it."""
        pairs = zip(series, self._decoded(series), strict=True)
        squares = (np.square(one - rebuilt, dtype=float)[~np.isnan(one)] for one, rebuilt in pairs)
        return np.array([one.mean() if len(one) else np.nan for one in squares])

    def reconstruct(self, series: list[np.ndarray]) -> list[np.ndarray]:
        """Each series without gaps: the decoder's version, corrected by its errors at the nearest readings."""
        pairs = zip(series, self._decoded(series), strict=True)
        return [rebuilt + bridged(one - rebuilt, self.persistence) for one, rebuilt in pairs]

    @torch.no_grad()
    def _decoded(self, series: list[np.ndarray]) -> list[np.ndarray]:
        rebuilt = []
        for codes, lengths in self._coded(series):
            outputs = self.network.decode(codes, max(lengths)).numpy()
            rebuilt += [outputs[:length, number] for number, length in enumerate(lengths)]
        return rebuilt

    def _coded(self, series: list[np.ndarray]) -> Iterator[tuple[Tensor, list[int]]]:
        for start in range(0, len(series), 256):
            padded, lengths = self._padded(series[start : start + 256])
            yield self.network.encode(padded, lengths)[-1], lengths.tolist()

    def _padded(self, series: list[np.ndarray]) -> tuple[Tensor, Tensor]:
        padded = pad_sequence([tensor(one, self.network) for one in series], padding_value=math.nan)
        return padded, tensor(np.array([len(one) for one in series]), self.network)
