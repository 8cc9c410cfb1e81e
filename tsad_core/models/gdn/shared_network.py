"""The paper's network: one filter and one attention vector for all sensors, and an embedding for each."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, mse_loss

from tsad_core.models import training
from tsad_core.models.gdn.graph import most_similar
from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.windows import windows_last
from tsad_core.progress import Reporter

_SLOPE = 0.2
_DROPOUT = 0.2


class SharedNetwork(nn.Module):
    """Works on min-max scaled values. In the paper's letters, `embeddings` is v, `project` is W and `attend` is a."""

    sources: Tensor
    switches: Tensor
    low: Tensor
    span: Tensor
    allowed: Tensor | None

    def __init__(self, sources: np.ndarray, settings: GDNSettings) -> None:
        super().__init__()
        (sensors, slots), width, hidden = sources.shape, settings.width, settings.hidden
        self.kind = settings.attention
        self.register_buffer("sources", torch.tensor(sources))
        self.register_buffer("switches", torch.empty(sensors, 0), persistent=False)  # it has none
        self.register_buffer("low", torch.zeros(sensors, 1))
        self.register_buffer("span", torch.ones(sensors, 1))
        self.register_buffer("allowed", None, persistent=False)  # while set, the graph follows the embeddings
        self.embeddings = nn.Parameter(torch.empty(sensors, width).uniform_(-1, 1) / width**0.5)
        self.project = nn.Linear(settings.window, width, bias=settings.batch_norm)
        self.attend = nn.Parameter(torch.empty(4 * width).uniform_(-1, 1) / width**0.5)
        self.before = nn.BatchNorm1d(width) if settings.batch_norm else None
        self.after = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(_DROPOUT)) if self.before else None
        self.first = nn.Linear(width, hidden or 1)
        self.last = nn.Linear(hidden, 1) if hidden else None
        self.row_size = sensors * max(slots, width, hidden)

    def neighbours(self) -> Tensor:
        if self.allowed is None:
            return self.sources
        return most_similar(self.embeddings, self.allowed, self.sources.shape[1] - 1)

    def forward(self, windows: Tensor) -> Tensor:
        """From (window, sensors, rows) to (sensors, rows)."""
        return self._output(self.aggregate(windows)) * self.span + self.low

    def forecasts(self, windows: Tensor) -> Tensor:
        """(1, sensors, rows): this network has no forecast without the neighbours."""
        return self(windows)[None]

    def attention(self, windows: Tensor) -> Tensor:
        """(sensors, slots, rows)."""
        return self._attend(self._scaled(windows), self.neighbours())

    def loss(self, windows: Tensor, observed: Tensor) -> Tensor:
        return mse_loss(self._output(self.aggregate(windows)), (observed - self.low) / self.span)

    def aggregate(self, windows: Tensor) -> Tensor:
        """z, as (sensors, rows, width). W is linear, so the short windows are averaged first and projected once."""
        scaled, sources = self._scaled(windows), self.neighbours()
        attention = self._attend(scaled, sources)
        mixed = torch.stack([(attention * _gather(lag, sources)).sum(dim=1) for lag in scaled], dim=-1)
        return _by_node(self.before, self.project(mixed)).relu_()

    def _scaled(self, windows: Tensor) -> Tensor:
        return (windows - self.low) / self.span

    def _attend(self, scaled: Tensor, sources: Tensor) -> Tensor:
        """a . concat(g_i, g_j) is a term for i plus a term for j, so neither g nor any pair is built."""
        if self.kind == "equal":
            logits = scaled.new_zeros(*sources.shape, scaled.shape[-1])
        else:
            on_embedding, on_window = self.attend.view(2, 2, -1).unbind(dim=1)
            terms = (on_window @ self.project.weight @ scaled.flatten(1)).view(2, *scaled.shape[1:])
            if self.kind == "full":
                terms = terms + (on_embedding @ self.embeddings.T)[..., None]
            logits = leaky_relu(_gather(terms[1], sources).add_(terms[0, :, None]), _SLOPE, inplace=True)
        return (logits + torch.where(sources[..., None] < 0, -torch.inf, 0)).softmax(dim=1)

    def _output(self, nodes: Tensor) -> Tensor:
        if self.after:
            result = self.first(_by_node(self.after, nodes * self.embeddings[:, None]))
        elif self.last:
            result = self.first(nodes * self.embeddings[:, None])
        else:  # with one linear layer, v_i folds into its weights
            result = (self.embeddings[:, None] * self.first.weight) @ nodes.mT + self.first.bias
        return (self.last(result.relu_()) if self.last else result).flatten(1)


class SharedTrainer:
    """Holds `network`, at its random start."""

    def __init__(
        self, sources: np.ndarray, allowed: Tensor, bounds: tuple[np.ndarray, np.ndarray], settings: GDNSettings
    ) -> None:
        self.network, self.window = SharedNetwork(sources, settings), settings.window
        self.network.low[:, 0], self.network.span[:, 0] = map(torch.tensor, bounds)
        self.network.allowed = allowed if settings.graph == "similarity" else None

    def train(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        held_out: np.ndarray | None,
        schedule: training.Schedule,
        report: Reporter,
    ) -> np.ndarray:
        """Teach the network to forecast the given rows, then fix its graph. No sensor has a decisive switch."""
        network = self.network

        def loss(batch: np.ndarray) -> Tensor:
            block = training.tensor(windows_last(values, batch, self.window + 1), network)
            return network.loss(block[:-1], block[-1])

        training.train(network, loss, rows, held_out, schedule, report)
        network.sources, network.allowed = network.neighbours(), None
        return np.empty(0, int)


def _gather(by_sensor: Tensor, sources: Tensor) -> Tensor:
    return by_sensor.index_select(0, sources.clamp(min=0).flatten()).view(*sources.shape, -1)


def _by_node(layer: nn.Module | None, nodes: Tensor) -> Tensor:
    return layer(nodes.flatten(0, 1)).view_as(nodes) if layer else nodes
