"""GDN as a detector: build the network, train it, and run it over a recording in chunks."""

import math
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from tsad_core.errors import TsadError
from tsad_core.models import training
from tsad_core.models.contract import Detector, Scores, State
from tsad_core.models.gdn.deviation import Blame, LargestDeviation, Misleading, SquaredDeviation, reliance
from tsad_core.models.gdn.edge_network import EdgeNetwork
from tsad_core.models.gdn.edge_training import EdgeTrainer
from tsad_core.models.gdn.format_1 import upgraded
from tsad_core.models.gdn.graph import learn_embeddings, most_similar, same_row_links
from tsad_core.models.gdn.regression import Regression
from tsad_core.models.gdn.screening import Screening, sample, tamed
from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.gdn.shared_network import SharedNetwork, SharedTrainer
from tsad_core.models.healthy import Healthy
from tsad_core.models.sensor_graph import SensorGraph
from tsad_core.models.windows import spread_evenly, windows_last
from tsad_core.progress import Reporter

Network = EdgeNetwork | SharedNetwork
View = Callable[[Tensor], Tensor]

_CHUNK_SIZE = 250_000  # numbers in a chunk's largest array, so that it stays in cache
_MISLED_WEIGHT = 1.2  # chosen on simulated plants with a valve that reads wrong
_MOST_ERROR_ROWS = 30_000
_BLOCK_ROWS = 512
_MOST_ATTENTION_ROWS = 4096
_MOST_COLUMNS = 12_000  # sensors x window; their covariance takes 1.2 GB
_MOST_EDGES = 100_000


class GDN(Detector):
    Settings = GDNSettings
    settings: GDNSettings
    network: Network
    deviation: LargestDeviation | SquaredDeviation
    misleading = Misleading.never()

    @property
    def warmup(self) -> int:
        return self.settings.window

    @property
    def context(self) -> int:
        drift = self.settings.drift if self.settings.deviation == "squared" else 1
        return self.settings.window + max(self.settings.smoothing, drift) - 1

    def fit(self, healthy: Healthy, seed: int, report: Reporter) -> None:
        rows, held_out = healthy.training_rows(self.warmup), healthy.held_out_rows(self.warmup)
        if len(rows) < 2 or not len(held_out):
            raise TsadError(f"Too few unbroken healthy rows for a window of {self.warmup}. Add rows or lower window.")
        settings, sensors = self.settings, healthy.values.shape[1]
        allowed = ~np.eye(sensors, dtype=bool) & (True if healthy.candidates is None else healthy.candidates)
        top_k = min(sensors if settings.graph == "complete" else settings.top_k, int(allowed.sum(axis=1).max()))
        _check_size(sensors, top_k, settings)
        with training.seeded(seed):
            trainer = self.untrained(healthy, rows, allowed, top_k, report.part(report.stage, 0, 0.4))
            training_part = report.part(report.stage, 0.4, 0.98)
            switched = trainer.train(healthy.values, rows, held_out, settings.schedule, training_part)
        self.network = trainer.network
        self._measure(healthy, rows, held_out, switched)
        self._link_within_rows(healthy, sample(rows, sensors), allowed, top_k)
        report(1)

    def untrained(
        self, healthy: Healthy, rows: np.ndarray, allowed: np.ndarray, top_k: int, report: Reporter
    ) -> EdgeTrainer | SharedTrainer:
        """The network at its start, in the hands of what will train it."""
        settings, candidates = self.settings, torch.tensor(allowed)
        if not _needs_regression(settings):
            sources = most_similar(torch.zeros(len(allowed), 1), candidates, top_k).numpy()
            return SharedTrainer(sources, candidates, _bounds(healthy.values, rows), settings)
        regression = Regression.of(healthy.values, rows, settings.window, report.part(report.stage, 0, 0.4))
        screening = Screening.of(
            healthy, rows, regression, allowed, settings.top_k, report.part(report.stage, 0.4, 0.9)
        )
        embeddings = learn_embeddings(screening, regression.correlation, settings.width)
        if settings.graph == "gain":
            candidates = torch.tensor(screening.strengths > 0)
        sources = most_similar(embeddings, candidates, top_k).numpy()
        sources = sources[:, (sources >= 0).any(axis=0)]
        if settings.messages == "shared":
            return SharedTrainer(sources, candidates, _bounds(healthy.values, rows), settings)
        return EdgeTrainer(regression, sources, screening.switches, embeddings, settings)

    def forecasts(self, values: np.ndarray) -> np.ndarray:
        """(rows - warmup, kinds, sensors): each row from the window before it; first with neighbours, last without."""
        return self._over(self.network.forecasts, values)

    def score(self, values: np.ndarray) -> Scores:
        settings, observed, forecasts = self.settings, values[self.warmup :], self.forecasts(values)
        errors = observed[:, None] - forecasts
        if isinstance(self.deviation, LargestDeviation):
            return Scores(*self.deviation.score(errors, settings.smoothing, settings.smooth_first), forecasts[:, 0])
        parts = self.deviation.parts(errors, observed, settings.smoothing, settings.drift)
        misled = _MISLED_WEIGHT * self.misleading(errors, settings.drift)
        score = parts[:, 0].mean(axis=1) + misled.sum(axis=1)
        return Scores(score, self.blame(parts) / values.shape[1] + misled, forecasts[:, 0])

    def attention(self, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        return self._over(self.network.attention, values, rows)

    def switches(self) -> np.ndarray:
        table = self.network.switches.numpy()
        pairs = [(switch, at) for at in self.misleading.sensors for switch in table[at] if switch >= 0]
        return np.array(pairs, int).reshape(-1, 2)

    def graph(self) -> SensorGraph:
        sources, embeddings = self.network.sources.numpy(), self.network.embeddings.detach().numpy()
        switches = (sources[..., None] == self.network.switches.numpy()[:, None]).any(axis=2) & (sources >= 0)
        return SensorGraph(
            sources, self.mean_attention, switches, embeddings, self.same_row, self.correlations, self.explained
        )

    def state(self) -> State:
        return {
            "network": training.weights(self.network),
            "deviation": asdict(self.deviation),
            "misleading": asdict(self.misleading),
            "attention": self.mean_attention,
            "reliance": self.reliance,
            "same_row": self.same_row,
            "correlations": self.correlations,
            "explained": self.explained,
        }

    def restore(self, state: State) -> None:
        state = state if "reliance" in state else upgraded(state, self.settings)
        weights = state["network"]
        with training.seeded(0):
            if self.settings.messages == "edge":
                self.network = EdgeNetwork(weights["sources"], weights["switches"], self.settings)
            else:
                self.network = SharedNetwork(weights["sources"], self.settings)
        training.load_weights(self.network, weights)
        deviation = SquaredDeviation if self.settings.deviation == "squared" else LargestDeviation
        self.deviation, self.mean_attention = deviation(**state["deviation"]), state["attention"]
        self.same_row, self.correlations = state["same_row"], state["correlations"]
        self.reliance, self.explained = state["reliance"], state["explained"]
        self.misleading = Misleading(**state["misleading"])
        self.blame = Blame(weights["sources"], self.reliance)

    def _measure(self, healthy: Healthy, rows: np.ndarray, held_out: np.ndarray, switched: np.ndarray) -> None:
        """What the trained network shows on healthy rows."""
        # Rare spikes set a mean square, and a fifth of the rows would miss many of them.
        errors, variance = self._errors(healthy, np.flatnonzero(healthy.history >= self.warmup))
        if self.settings.deviation == "largest":
            self.deviation = LargestDeviation.of(self._errors(healthy, held_out)[0], _bounds(healthy.values, rows)[1])
        else:
            self.deviation = SquaredDeviation.of(errors, self.settings.drift, healthy.noise)
            self.misleading = Misleading.of(errors, switched, self.deviation.error_variance[0], self.settings.drift)
        left, *alone = np.square(np.concatenate(errors)).mean(axis=0)
        left_alone = alone[0] if alone else np.full_like(left, np.nan)
        self.explained = (1 - np.c_[left_alone, left] / np.where(variance > 0, variance, np.nan)[:, None]).clip(0, 1)
        self.mean_attention = self._mean_attention(healthy, rows)
        self.reliance = reliance(self.mean_attention, left, left_alone) if alone else self.mean_attention
        self.blame = Blame(self.network.sources.numpy(), self.reliance)

    def _link_within_rows(self, healthy: Healthy, rows: np.ndarray, allowed: np.ndarray, top_k: int) -> None:
        errors = tamed((healthy.values[rows] - self._over(self.network, healthy.values, rows)).T)
        correlation = errors @ errors.T / len(rows)
        self.same_row = same_row_links(correlation, len(rows), allowed, self.network.sources.numpy(), top_k)
        self.correlations = correlation[*self.same_row.T]

    def _errors(self, healthy: Healthy, rows: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Errors on unbroken pieces of the rows, and the readings' variance there. Of a long recording, blocks do."""
        chosen = rows[np.arange(len(rows)) // _BLOCK_ROWS % math.ceil(len(rows) / _MOST_ERROR_ROWS) == 0]
        pieces = (piece for piece, _ in healthy.pieces(chosen, self.warmup))
        errors = [piece[self.warmup :, None] - self.forecasts(piece) for piece in pieces]
        return errors, healthy.values[chosen].var(axis=0)

    def _mean_attention(self, healthy: Healthy, rows: np.ndarray) -> np.ndarray:
        chunks = self._chunks(spread_evenly(rows, _MOST_ATTENTION_ROWS))
        total = np.sum(
            [self._at(self.network.attention, healthy.values, chunk).sum(axis=0) for chunk in chunks], axis=0
        )
        return total / total.sum(axis=1, keepdims=True)

    def _chunks(self, rows: np.ndarray) -> list[np.ndarray]:
        size = max(32, _CHUNK_SIZE // self.network.row_size // 32 * 32)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _over(self, view: View, values: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(self.warmup, len(values)) if rows is None else rows
        return np.concatenate([self._at(view, values, chunk) for chunk in self._chunks(rows)])

    @torch.inference_mode()
    def _at(self, view: View, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A view of the network for the given rows, with the rows first."""
        windows = torch.from_numpy(windows_last(values, rows - 1, self.warmup))
        return view(windows).movedim(-1, 0).contiguous().numpy()


def _bounds(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sensor's minimum and span over the given rows. A constant sensor gets a span of 1."""
    chosen = values[rows]
    span = np.ptp(chosen, axis=0)
    return chosen.min(axis=0), np.where(span > 0, span, 1)


def _needs_regression(settings: GDNSettings) -> bool:
    return settings.graph == "gain" or settings.messages == "edge"


def _check_size(sensors: int, top_k: int, settings: GDNSettings) -> None:
    if _needs_regression(settings) and sensors * settings.window > _MOST_COLUMNS:
        raise TsadError(
            f"{sensors:,} sensors with a window of {settings.window} are too much for GDN: "
            f"their product may be at most {_MOST_COLUMNS:,}. Lower window, or leave out some sensors."
        )
    if settings.graph != "gain" and sensors * top_k > _MOST_EDGES:
        raise TsadError(
            f"This graph would have {sensors * top_k:,} edges, and GDN holds at most {_MOST_EDGES:,}. "
            'Use graph="gain", or graph="similarity" with a lower top_k.'
        )
