"""The default network: every edge has its own lag filter, and attention sets how much each one counts."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, huber_loss

from tsad_core.models.gdn.regression import Regression
from tsad_core.models.gdn.settings import GDNSettings

_USUAL_NEWS = 0.8  # the mean size of a standard normal value
_OUTLIER = 3.0  # errors beyond this many standard deviations pull on the weights no harder


class Terms(NamedTuple):
    """What a forecast is made of. Rows come last, and slot 0 is the sensor itself."""

    own: Tensor  # (sensors, rows): the forecast from the sensor's own window
    reach: Tensor  # (sensors, rows): how far the neighbours together can move that
    messages: Tensor  # (sensors, slots, rows): which way each would move it, from -1 to 1
    attention: Tensor  # (sensors, slots, rows)

    def forecast(self) -> Tensor:
        """Attention that a sensor pays to itself leaves the forecast at `own`."""
        return self.own + self.reach * (self.attention[:, 1:] * self.messages[:, 1:]).sum(dim=1)


class EdgeNetwork(nn.Module):
    """An edge's filter gives its news: what the source's window says that the sensor's own does not.

    The news sets the message's direction and its claim to attention. Untrained, the forecast is the ridge
    regression's. Training changes attention alone, which lets a link saturate, or count more one way than the other.
    """

    sources: Tensor
    embeddings: Tensor
    filters: Tensor
    offsets: Tensor
    spreads: Tensor
    taps: Tensor

    def __init__(self, sources: np.ndarray, settings: GDNSettings) -> None:
        super().__init__()
        sensors, slots = sources.shape
        self.kind = settings.attention
        self.register_buffer("sources", torch.tensor(sources))
        self.register_buffer("embeddings", torch.zeros(sensors, settings.width))
        self.register_buffer("filters", torch.zeros(sensors, slots, 2 * settings.window))
        self.register_buffer("offsets", torch.zeros(sensors, slots, 1))
        self.register_buffer("spreads", torch.zeros(sensors, slots, 1))
        self.register_buffer("taps", _taps(sources, settings.window), persistent=False)
        # For each edge, a quadratic in its message. The ablated kinds of attention have nothing to learn.
        self.logits = nn.Parameter(torch.zeros(3, sensors, slots, 1), requires_grad=self.kind == "full")
        self.row_size = sensors * max(slots, settings.window)

    def start_from(self, regression: Regression, embeddings: np.ndarray) -> None:
        self.embeddings[:] = torch.tensor(embeddings)
        for sensor, row in enumerate(self.sources.numpy()):
            filters = regression.filters(row[row >= 0])
            used, scales = len(filters.spreads), np.r_[1, filters.spreads[1:]]  # news has unit variance
            self.filters[sensor, :used] = torch.tensor(filters.weights / scales[:, None])
            self.offsets[sensor, :used, 0] = torch.tensor(filters.offsets / scales)
            self.spreads[sensor, :used, 0] = torch.tensor(filters.spreads)

    def forward(self, windows: Tensor) -> Tensor:
        """From (window, sensors, rows) to (sensors, rows)."""
        return self.terms(windows).forecast()

    def forecasts(self, windows: Tensor) -> Tensor:
        """(2, sensors, rows): with the neighbours, and without."""
        terms = self.terms(windows)
        return torch.stack([terms.forecast(), terms.own])

    def attention(self, windows: Tensor) -> Tensor:
        """(sensors, slots, rows)."""
        return self.terms(windows).attention

    def loss(self, windows: Tensor, observed: Tensor) -> Tensor:
        """Squared error, as a multiple of the ridge regression's."""
        return 2 * huber_loss(self(windows) / self.spreads[:, 0], observed / self.spreads[:, 0], delta=_OUTLIER)

    def terms(self, windows: Tensor) -> Terms:
        # A weighted bag is a sparse matrix product: no window is copied for each edge.
        filters = self.filters.flatten(0, 1)
        news = embedding_bag(self.taps, windows.flatten(0, 1), mode="sum", per_sample_weights=filters)
        news = news.view(*self.sources.shape, -1).add_(self.offsets)
        own = news[:, 0].clone()
        news[:, 0] = _USUAL_NEWS
        sizes = news.abs().add_(1)
        messages, claims = news.div_(sizes), sizes * self.spreads
        if self.kind == "full":
            constant, linear, square = self.logits
            weights = claims * torch.addcmul(constant, messages, torch.addcmul(linear, square, messages)).exp_()
        else:
            weights = (sizes if self.kind == "windows" else torch.ones_like(sizes)) * (self.sources[..., None] >= 0)
        return Terms(own, claims.sum(dim=1), messages, weights / weights.sum(dim=1, keepdim=True))


def _taps(sources: np.ndarray, window: int) -> Tensor:
    """Which rows of the flattened windows each edge reads: its source's, then its own sensor's."""
    pairs = np.stack(np.broadcast_arrays(np.maximum(sources, 0), sources[:, :1]), axis=-1)
    return torch.tensor((pairs[..., None] + np.arange(window) * len(sources)).reshape(sources.size, -1))
