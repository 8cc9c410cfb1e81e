"""The default network: every edge has its own lag filter, and attention sets how much each one counts."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, huber_loss

from tsad_core.models.gdn.regression import Regression
from tsad_core.models.gdn.settings import GDNSettings

_FIRST_INTEREST = 0.25  # before training, a neighbour with much to say gets a little more attention
_OUTLIER = 3.0  # errors beyond this many standard deviations pull on the weights no harder


class EdgeNetwork(nn.Module):
    """forecast_i = own_i + reach_i * sum over neighbours j of attention_ij * message_ij.

    Every message has unit variance on healthy data, so attention alone says how much a neighbour counts.
    Attention that a sensor pays to itself leaves the forecast at `own`, which reads its own window only.
    """

    sources: Tensor
    embeddings: Tensor
    filters: Tensor
    offsets: Tensor
    unit: Tensor
    taps: Tensor

    def __init__(self, sources: np.ndarray, settings: GDNSettings) -> None:
        super().__init__()
        sensors, slots = sources.shape
        self.kind = settings.attention
        self.register_buffer("sources", torch.tensor(sources))
        self.register_buffer("embeddings", torch.zeros(sensors, settings.width))
        self.register_buffer("filters", torch.zeros(sensors, slots, 2 * settings.window))
        self.register_buffer("offsets", torch.zeros(sensors, slots, 1))
        self.register_buffer("unit", torch.ones(sensors, 1))  # of error, for the loss
        self.register_buffer("taps", _taps(sources, settings.window), persistent=False)
        self.log_reach = nn.Parameter(torch.zeros(sensors, 1))
        self.standing = nn.Parameter(torch.zeros(sensors, slots, 1), requires_grad=self.kind == "full")
        self.lean = nn.Parameter(torch.zeros(sensors, slots, 1))  # response to a message's sign
        self.interest = nn.Parameter(torch.zeros(sensors, slots, 1))  # response to its size
        self.row_size = sensors * max(slots, settings.window)

    @torch.no_grad()
    def start_from(self, regression: Regression, embeddings: np.ndarray) -> None:
        """Begin at the ridge forecast, with attention in proportion to what each source adds to it."""
        self.embeddings[:] = torch.tensor(embeddings)
        self.interest[:, 1:] = _FIRST_INTEREST
        for sensor, row in enumerate(self.sources.numpy()):
            filters = regression.filters(row[row >= 0])
            used, scales = len(filters.spreads), np.r_[1, filters.spreads[1:]]
            self.filters[sensor, :used] = torch.tensor(filters.weights / scales[:, None])
            self.offsets[sensor, :used, 0] = torch.tensor(filters.offsets / scales)
            self.unit[sensor], self.log_reach[sensor] = filters.spreads[0], np.log(filters.spreads.sum())
            if self.kind == "full":
                self.standing[sensor, :used, 0] = torch.tensor(np.log(filters.spreads / filters.spreads.sum()))

    def neighbours(self) -> Tensor:
        return self.sources

    def forward(self, windows: Tensor) -> Tensor:
        """From (window, sensors, rows) to (sensors, rows)."""
        messages = self.messages(windows)
        return self.combine(messages, self._attend(messages))

    def attention(self, windows: Tensor) -> Tensor:
        """(sensors, slots, rows)."""
        return self._attend(self.messages(windows))

    def loss(self, windows: Tensor, observed: Tensor) -> Tensor:
        return 2 * huber_loss(self(windows) / self.unit, observed / self.unit, delta=_OUTLIER)

    def messages(self, windows: Tensor) -> Tensor:
        """(sensors, slots, rows). Slot 0 is the sensor's own forecast."""
        # A weighted bag is a sparse matrix product: no window is copied for each edge.
        sums = embedding_bag(
            self.taps, windows.flatten(0, 1), mode="sum", per_sample_weights=self.filters.flatten(0, 1)
        )
        return sums.view(*self.sources.shape, -1).add_(self.offsets)

    def combine(self, messages: Tensor, attention: Tensor) -> Tensor:
        return messages[:, 0] + self.log_reach.exp() * (attention[:, 1:] * messages[:, 1:]).sum(dim=1)

    def _attend(self, messages: Tensor) -> Tensor:
        logits = self.standing.masked_fill(self.sources[..., None] < 0, -torch.inf)
        if self.kind == "equal":
            return logits.softmax(dim=1).expand_as(messages)
        news = messages / (2 + messages.abs())  # bounded, so that a wild reading cannot take all the attention
        return torch.addcmul(logits, news, torch.addcmul(self.lean, self.interest, news)).softmax(dim=1)


def _taps(sources: np.ndarray, window: int) -> Tensor:
    """Which rows of the flattened windows each edge reads: its source's, then its own sensor's."""
    pairs = np.stack(np.broadcast_arrays(np.maximum(sources, 0), sources[:, :1]), axis=-1)
    return torch.tensor((pairs[..., None] + np.arange(window) * len(sources)).reshape(sources.size, -1))
