"""GDN as a detector: build the network, train it, and run it over a recording in chunks."""

import math
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from tsad_core.errors import TsadError
from tsad_core.models import training
from tsad_core.models.contract import Detector, Scores, SensorGraph, State
from tsad_core.models.gdn.deviation import Blame, LargestDeviation, SquaredDeviation
from tsad_core.models.gdn.edge_network import EdgeNetwork
from tsad_core.models.gdn.graph import cosines, embed, most_similar, most_useful
from tsad_core.models.gdn.regression import Regression
from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.gdn.shared_network import SharedNetwork
from tsad_core.models.healthy import Healthy
from tsad_core.models.windows import spread_evenly, windows_at
from tsad_core.progress import Reporter

Network = EdgeNetwork | SharedNetwork
View = Callable[[Tensor], Tensor]

_CHUNK_SIZE = 250_000  # numbers in a chunk's largest array, so that it stays in cache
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
        with training.seeded(seed):
            self.network = self._untrained(healthy, rows, report.part(report.stage, 0, 0.4))
            self.train(healthy.values, rows, held_out, report.part(report.stage, 0.4, 0.98))
        self.deviation = self._usual_deviation(healthy, rows, held_out)
        self.mean_attention = self._mean_attention(healthy, rows)
        self.blame = Blame(self.network.sources.numpy(), self.mean_attention)
        report(1)

    def train(self, values: np.ndarray, rows: np.ndarray, held_out: np.ndarray | None, report: Reporter) -> None:
        """Teach the network to forecast the given rows, then fix its graph."""
        settings, network = self.settings, self.network

        def loss(batch: np.ndarray) -> Tensor:
            block = training.tensor(windows_at(values, batch, self.warmup + 1).transpose(1, 2, 0), network)
            return network.loss(block[:-1], block[-1])

        schedule = training.Schedule(
            epochs=settings.epochs,
            batch=settings.batch,
            rate=settings.rate,
            patience=settings.patience,
            most_steps=settings.steps or None,
            betas=(0.9, 0.99),
            anneal=settings.messages == "edge",
        )
        if any(parameter.requires_grad for parameter in network.parameters()):
            training.train(network, loss, rows, held_out, schedule, report)
        if isinstance(network, SharedNetwork):
            network.sources, network.allowed = network.neighbours(), None

    def forecasts(self, values: np.ndarray) -> np.ndarray:
        """(rows - warmup, kinds, sensors): each row from the window before it; first with neighbours, last without."""
        return self._over(self.network.forecasts, values)

    def score(self, values: np.ndarray) -> Scores:
        settings, observed, forecasts = self.settings, values[self.warmup :], self.forecasts(values)
        errors = observed[:, None] - forecasts
        if isinstance(self.deviation, LargestDeviation):
            return Scores(*self.deviation.score(errors, settings.smoothing, settings.smooth_first), forecasts[:, 0])
        parts = self.deviation.parts(errors, observed, settings.smoothing, settings.drift)
        return Scores(parts[:, 0].mean(axis=1), self.blame(parts) / values.shape[1], forecasts[:, 0])

    def attention(self, values: np.ndarray) -> np.ndarray:
        return self._over(self.network.attention, values)

    def graph(self) -> SensorGraph:
        sources, embeddings = self.network.sources, self.network.embeddings.detach()
        similarity = cosines(embeddings).gather(1, sources.clamp(min=0)).clamp(-1, 1) * (sources >= 0)
        return SensorGraph(sources.numpy(), similarity.numpy(), self.mean_attention, embeddings.numpy())

    def state(self) -> State:
        return {
            "network": training.weights(self.network),
            "deviation": asdict(self.deviation),
            "attention": self.mean_attention,
        }

    def restore(self, state: State) -> None:
        kind = EdgeNetwork if self.settings.messages == "edge" else SharedNetwork
        with training.seeded(0):
            self.network = kind(state["network"]["sources"], self.settings)
        training.load_weights(self.network, state["network"])
        deviation = SquaredDeviation if self.settings.deviation == "squared" else LargestDeviation
        self.deviation, self.mean_attention = deviation(**state["deviation"]), state["attention"]
        self.blame = Blame(self.network.sources.numpy(), self.mean_attention)

    def _untrained(self, healthy: Healthy, rows: np.ndarray, report: Reporter) -> Network:
        settings, sensors = self.settings, healthy.values.shape[1]
        allowed = ~np.eye(sensors, dtype=bool) & (True if healthy.candidates is None else healthy.candidates)
        top_k = min(sensors if settings.graph == "complete" else settings.top_k, int(allowed.sum(axis=1).max()))
        _check_size(sensors, top_k, settings)
        sources = most_similar(torch.zeros(sensors, 1), torch.tensor(allowed), top_k).numpy()
        if _needs_regression(settings):
            regression = Regression.of(healthy.values, rows, settings.window, report.part(report.stage, 0, 0.5))
            useful = most_useful(regression, allowed, min(top_k, settings.top_k), report.part(report.stage, 0.5, 1))
            sources = useful if settings.graph == "gain" else sources
        if settings.messages == "shared":
            shared = SharedNetwork(sources, settings)
            shared.low[:, 0], shared.span[:, 0] = map(torch.tensor, _bounds(healthy.values, rows))
            shared.allowed = torch.tensor(allowed) if settings.graph == "similarity" else None
            return shared
        embeddings = embed(regression, useful, settings.width)
        if settings.graph == "similarity":
            sources = most_similar(torch.tensor(embeddings), torch.tensor(allowed), top_k).numpy()
        network = EdgeNetwork(sources, settings)
        network.start_from(regression, embeddings)
        return network

    def _usual_deviation(
        self, healthy: Healthy, rows: np.ndarray, held_out: np.ndarray
    ) -> LargestDeviation | SquaredDeviation:
        if self.settings.deviation == "largest":
            return LargestDeviation.of(self._errors(healthy, held_out), _bounds(healthy.values, rows)[1])
        # Rare spikes set a mean square, and a fifth of the rows would miss many of them.
        every_row = np.flatnonzero(healthy.history >= self.warmup)
        return SquaredDeviation.of(self._errors(healthy, every_row), self.settings.drift, healthy.noise)

    def _errors(self, healthy: Healthy, rows: np.ndarray) -> list[np.ndarray]:
        """Errors on unbroken pieces of the rows; in a long recording, on blocks from across it."""
        sample = rows[np.arange(len(rows)) // _BLOCK_ROWS % math.ceil(len(rows) / _MOST_ERROR_ROWS) == 0]
        pieces = (piece for piece, _ in healthy.pieces(sample, self.warmup))
        return [piece[self.warmup :, None] - self.forecasts(piece) for piece in pieces]

    def _mean_attention(self, healthy: Healthy, rows: np.ndarray) -> np.ndarray:
        chunks = self._chunks(spread_evenly(rows, _MOST_ATTENTION_ROWS))
        total = np.sum(
            [self._at(self.network.attention, healthy.values, chunk).sum(axis=0) for chunk in chunks], axis=0
        )
        return total / total.sum(axis=1, keepdims=True)

    def _chunks(self, rows: np.ndarray) -> list[np.ndarray]:
        size = max(32, _CHUNK_SIZE // self.network.row_size // 32 * 32)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _over(self, view: View, values: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [self._at(view, values, rows) for rows in self._chunks(np.arange(self.warmup, len(values)))]
        )

    @torch.inference_mode()
    def _at(self, view: View, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A view of the network for the given rows. The network has rows last, where its arithmetic is fastest."""
        windows = np.ascontiguousarray(windows_at(values, rows - 1, self.warmup).transpose(1, 2, 0), np.float32)
        return view(torch.from_numpy(windows)).movedim(-1, 0).contiguous().numpy()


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
