"""RaPP as a detector: each row is scored by the window that ends at it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsad_core.models.contract import Scores, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.pathway import Pathway, principal_axes
from tsad_core.models.rapp.dense import activations
from tsad_core.models.reconstructing import Reconstructing
from tsad_core.models.settings import DetectorSettings, setting
from tsad_core.models.windows import spread_evenly, trailing_mean, windows_at
from tsad_core.progress import Reporter
lazy from tsad_core.models.rapp.network import KINDS
lazy from tsad_core.models.training import Schedule, seeded, train

_EXPLAINED = 0.9
_LEAST_HIDDEN = 8


@dataclass(frozen=True, kw_only=True)
class RaPPSettings(DetectorSettings):
    kind: str = setting("ae", "The autoencoder: plain, variational or adversarial.", choices=("ae", "vae", "aae"))
    score: str = setting(
        "nap",
        "The error of the input alone, summed over all layers, or over all layers against its healthy spread.",
        choices=("plain", "sap", "nap"),
    )
    window: int = setting(3, "Rows that the autoencoder sees at once.", low=1, high=100)
    smoothing: int = setting(5, "Rows that the score is averaged over.", low=1, high=200)
    layers: int = setting(3, "Layers of the encoder, and of the decoder.", low=1, high=10)
    width: int = setting(64, "The most units in a layer.", low=8, high=512)
    bottleneck: int = setting(0, "Size of the code. 0 takes what explains 90% of the variance.", low=0, high=512)
    epochs: int = setting(20, "The most epochs to train for.", low=1, high=2000)
    learning_rate: float = setting(3e-3, "Adam's first step size.", low=1e-5, high=0.1)


class RaPP(Reconstructing):
    Settings = RaPPSettings
    settings: RaPPSettings

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        training, held_out = self._window_ends(healthy)
        widths = self._widths(healthy.values, training)
        self._train(widths, healthy.values, training, held_out, seed, report.part(report.stage, 0, 0.9))
        learnt, unseen = (
            self._differences(self._flat(healthy.values, self._affordable(ends, sum(widths))))[0]
            for ends in (training, held_out)
        )
        self.pathway = Pathway.fit(learnt, widths, unseen)
        self._measure_healthy_layers(healthy)
        report(1)

    def score(self, values: np.ndarray) -> Scores:
        rows, sensors = len(values) - self.warmup, values.shape[1]
        parts, expected = np.empty((rows, sensors + 1), np.float32), np.empty((rows, sensors), np.float32)
        for place, inputs in self._blocks(values):
            differences, rebuilt = self._differences(inputs)
            shares = self.pathway.shares(differences) if self.settings.score == "nap" else differences**2
            own = shares[:, : inputs.shape[1]]
            parts[place, 0] = (own if self.settings.score == "plain" else shares).sum(axis=1)
            parts[place, 1:] = own.reshape(len(own), -1, sensors).sum(axis=1)
            expected[place] = rebuilt[:, -sensors:]
        parts = trailing_mean(parts, self.settings.smoothing)
        return Scores(parts[:, 0], parts[:, 1:], expected)

    def embed(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([activations(self.encoder, inputs)[-1] for _, inputs in self._blocks(values)])

    def state(self) -> State:
        return {**super().state(), "encoder": self.encoder, "decoder": self.decoder}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.encoder, self.decoder = state["encoder"], state["decoder"]

    def _errors(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([self.pathway.errors(self._differences(inputs)[0]) for _, inputs in self._blocks(values)])

    def _differences(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along the pathway, and the reconstruction that they come from."""
        first = activations(self.encoder, inputs)
        rebuilt = activations(self.decoder, first[-1])[-1]
        second = activations(self.encoder, rebuilt)
        return np.concatenate([one - other for one, other in zip(first, second, strict=True)], axis=1), rebuilt

    def _flat(self, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return windows_at(values, ends, self.settings.window).reshape(len(ends), -1)

    def _blocks(self, values: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Flattened windows, few enough at a time to stay in the processor's cache, and their place in the answer."""
        ends, size = np.arange(self.warmup, len(values)), max(64, 2**17 // len(self.pathway.mean))
        for start in range(0, len(ends), size):
            yield slice(start, start + size), self._flat(values, ends[start : start + size])

    def _widths(self, values: np.ndarray, ends: np.ndarray) -> list[int]:
        """From the input to the code, narrowing evenly."""
        settings, inputs = self.settings, self.settings.window * values.shape[1]
        bottleneck = settings.bottleneck
        if not bottleneck:
            sample = self._flat(values, spread_evenly(self._affordable(ends, inputs), 2000)).astype(float)
            _, variances, remainder = principal_axes(sample - sample.mean(axis=0))
            total = variances.sum() + remainder * (inputs - len(variances))
            bottleneck = min(int(np.searchsorted(variances.cumsum(), _EXPLAINED * total)) + 1, settings.width // 2)
        first = min(inputs + (bottleneck - inputs) / settings.layers, settings.width)
        hidden = np.linspace(first, bottleneck, settings.layers)[:-1].round().clip(_LEAST_HIDDEN)
        return [inputs, *map(int, hidden), bottleneck]

    def _train(
        self, widths: list[int], values: np.ndarray, ends: np.ndarray, held_out: np.ndarray, seed: int, report: Reporter
    ) -> None:
        settings, batch = self.settings, min(max(len(ends) // 16, 16), 128)
        schedule = Schedule(
            epochs=settings.epochs, batch=batch, rate=settings.learning_rate, most_steps=40, anneal=True
        )
        with seeded(seed):
            network = KINDS[settings.kind](widths, values, settings.window)
            train(network, network.loss, ends, spread_evenly(held_out, 1024), schedule, report, network.updates())
        self.encoder, self.decoder = network.frozen()
