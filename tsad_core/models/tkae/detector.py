"""TKAE as a detector: a row is scored by how badly the code of its window rebuilds the readings that it has."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np
import torch
from torch import Tensor

from tsad_core.models.contract import Scores, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.pathway import Pathway
from tsad_core.models.reconstructing import Reconstructing
from tsad_core.models.tck.ensemble import Member, features, fit_members
from tsad_core.models.tkae.filling import MEMORY, carried, fit_carry
from tsad_core.models.tkae.loss import total_loss
from tsad_core.models.tkae.network import Network
from tsad_core.models.tkae.settings import TKAESettings
from tsad_core.models.training import load_weights, seeded, tensor, train, weights
from tsad_core.models.windows import spread_evenly, trailing_mean, windows
from tsad_core.progress import Reporter

_KERNEL_WINDOWS, _RESTARTS, _COMPONENTS = 500, 4, 16
_LEAST_ERROR = 1e-3
_SPIKE = 9  # times the usual squared error
_TURNS = 4
_BLOCK = 512


class TKAE(Reconstructing):
    """The network reads and rebuilds a window from its newest row back, so scoring takes one step of the decoder."""

    Settings = TKAESettings
    settings: TKAESettings
    takes_gaps = True

    @property
    def context(self) -> int:
        return max(super().context, MEMORY)

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        values = healthy.values
        training, held_out = (self._affordable(ends, values.shape[1]) for ends in self._window_ends(healthy))
        sample = self._windows(values, spread_evenly(training, _KERNEL_WINDOWS))
        self.kernel = fit_members(sample, _RESTARTS, _COMPONENTS, seed, report.part("Fitting the kernel", 0, 0.1))
        with seeded(seed):
            self._train(values, training, held_out, report.part(report.stage, 0.1, 0.9))
        self._measure_carry(healthy, spread_evenly(held_out, 2048))
        self._measure_errors(values, training, held_out)
        widths = [values.shape[1], *[2 * self.settings.width] * self.settings.layers, self.settings.width]
        learnt, unseen = (self._each(self._differences, values, ends) for ends in (training, held_out))
        self.pathway = Pathway.fit(learnt, widths, unseen)
        self._measure_healthy_layers(healthy)
        report(1)

    def score(self, values: np.ndarray) -> Scores:
        """A gap counts as a typical healthy reading, so it neither raises nor lowers the score, and takes no blame."""
        guesses = self._each(self._newest, values)
        errors = (values[self.warmup :] - guesses) ** 2 / self.scale
        gaps = np.isnan(errors)
        errors[gaps] = 0
        score = trailing_mean(errors.sum(axis=1) + gaps @ self.typical, self.settings.smoothing)
        return Scores(score, trailing_mean(errors, self.settings.smoothing), carried(values, guesses, self.carry))

    def embed(self, values: np.ndarray) -> np.ndarray:
        return self._each(lambda series: self.network.encode(series)[-1], values)

    def kernel_features(self, values: np.ndarray) -> np.ndarray:
        return features(self.kernel, windows(values, self.settings.window)[:, ::-1])

    def state(self) -> State:
        arrays = {"scale": self.scale, "typical": self.typical, "carry": self.carry}
        return {**super().state(), **arrays, "network": weights(self.network), "kernel": [*map(asdict, self.kernel)]}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.scale, self.typical, self.carry = state["scale"], state["typical"], state["carry"]
        self.kernel = [Member(**member) for member in state["kernel"]]
        with seeded(0):
            self.network = Network(len(self.scale), self.settings)
        load_weights(self.network, state["network"])

    def _train(self, values: np.ndarray, training: np.ndarray, held_out: np.ndarray, report: Reporter) -> None:
        settings, network = self.settings, Network(values.shape[1], self.settings)
        blocks = np.array_split(training, -(-len(training) // _BLOCK))
        kernel = np.concatenate([features(self.kernel, self._windows(values, ends)) for ends in blocks])

        def loss(ends: np.ndarray) -> Tensor:
            own = tensor(kernel[np.searchsorted(training, ends)], network) if network.training else None
            return total_loss(network, settings, tensor(self._windows(values, ends).swapaxes(0, 1), network), None, own)

        schedule = settings.schedule(batch=min(max(len(training) // 16, 16), 64), most_steps=50)
        train(network, loss, training, spread_evenly(held_out, 1024), schedule, report)
        self.network = network

    def _measure_errors(self, values: np.ndarray, training: np.ndarray, held_out: np.ndarray) -> None:
        """Each sensor's `scale`, under which healthy errors sum to about 1, and its `typical` part of that sum."""
        learnt, unseen = (
            np.ma.masked_invalid((values[ends] - self._each(self._newest, values, ends)) ** 2)
            for ends in (training, held_out)
        )
        usual = np.maximum(learnt.mean(axis=0).filled(1), unseen.mean(axis=0).filled(0))  # few held out may be lucky
        self.scale = (usual.clip(_LEAST_ERROR) * values.shape[1]).astype(np.float32)
        self.typical = (np.minimum(unseen, _SPIKE * usual).mean(axis=0).filled(0) / self.scale).astype(np.float32)

    def _measure_carry(self, healthy: Healthy, ends: np.ndarray) -> None:
        """Sensors take turns, a quarter at a time, to be guessed from the others."""
        values, guesses = healthy.values, healthy.values[ends]
        for turn in range(min(_TURNS, values.shape[1])):
            hidden = slice(turn, None, _TURNS)
            guesses[:, hidden] = self._each(partial(self._newest_without, hidden), values, ends)[:, hidden]
        self.carry = np.zeros((MEMORY, values.shape[1]), np.float32)
        for age in range(1, MEMORY + 1):
            rows = healthy.history[ends] >= age
            self.carry[age - 1] = fit_carry(values[ends[rows]], guesses[rows], values[ends[rows] - age])

    def _errors(self, values: np.ndarray) -> np.ndarray:
        return self.pathway.errors(self._each(self._differences, values))

    def _newest(self, series: Tensor) -> Tensor:
        return self.network.decode(self.network.encode(series)[-1], 1)[0]

    def _newest_without(self, sensors: slice, series: Tensor) -> Tensor:
        series[..., sensors] = torch.nan
        return self._newest(series)

    def _differences(self, series: Tensor) -> Tensor:
        """Layer 0 is the newest row. The reconstruction is given the same gaps, so that they cancel."""
        first = self.network.encode(series)
        rebuilt = self.network.decode(first[-1], len(series)).masked_fill(series.isnan(), torch.nan)
        hidden = [one - other for one, other in zip(first, self.network.encode(rebuilt), strict=True)]
        return torch.cat([(series[0] - rebuilt[0]).nan_to_num(), *hidden], dim=1)

    def _windows(self, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return values[ends[:, None] - np.arange(self.settings.window)]

    @torch.no_grad()
    def _each(self, work: Callable[[Tensor], Tensor], values: np.ndarray, ends: np.ndarray | None = None) -> np.ndarray:
        """`work` on the windows that end at the given rows, or at every row, a block at a time."""
        ends = np.arange(self.warmup, len(values)) if ends is None else ends
        blocks = (self._windows(values, ends[start : start + _BLOCK]) for start in range(0, len(ends), _BLOCK))
        return torch.cat([work(tensor(block.swapaxes(0, 1), self.network)) for block in blocks]).numpy()
