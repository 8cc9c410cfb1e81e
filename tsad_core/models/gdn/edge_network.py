"""The default network: every link has its own lag filter, and attention sets how much each one counts."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from tsad_core.models.gdn.settings import GDNSettings

POWERS = 3  # a logit is a quadratic in its link's news, and linear in the switches' positions
_LARGEST_LOGIT = 30.0  # its exponential stays far from overflow
# How fast queries move the logits. Switches must travel far, to shut a link; chosen on simulated plants.
_QUERY_SCALES = (0.5, 6.0)


class Terms(NamedTuple):
    """What a forecast is made of. Rows come last, and slot 0 is the sensor itself."""

    own: Tensor  # (sensors, rows): the forecast from the sensor's own window
    reach: Tensor  # (sensors, rows): how far a message of size 1 with all the attention moves that
    messages: Tensor  # (sensors, slots, rows)
    attention: Tensor  # (sensors, slots, rows)

    def forecast(self) -> Tensor:
        return torch.addcmul(self.own, self.reach, (self.attention * self.messages).sum(dim=1))


class EdgeNetwork(nn.Module):
    """A link's filter gives its news: what the source's window says that the sensor's own does not.

    Attention is a softmax over a sensor's links. A link's logit is the dot product of its source's embedding, the key,
    with a query made from the link's news and from the positions of the sensor's switches, such as a valve.
    With zero queries, biases and gains, the forecast is the linear one that the filters give.

    Where `squash` is 1, large news draws attention, and its message is squashed to make up for that. A sensor with a
    switch has 0 there, so that the source which is shut off gets no attention however much it moves.
    """

    sources: Tensor
    switches: Tensor  # (sensors, switches), -1 for none
    own: Tensor  # (window + 1, sensors, 1): a filter, then its offset
    filters: Tensor  # (sensors, slots, 2 * window): on the source's window, then on the sensor's own
    offsets: Tensor
    spreads: Tensor  # (sensors, slots, 1): each link's usual part in the forecast; 0 for an empty slot
    squash: Tensor
    taps: Tensor
    switch_taps: Tensor
    settled: Tensor | None  # the coefficients, worked out once for scoring

    def __init__(self, sources: np.ndarray, switches: np.ndarray, settings: GDNSettings) -> None:
        super().__init__()
        (sensors, slots), window, width, count = sources.shape, settings.window, settings.width, switches.shape[1]
        self.equal = settings.attention == "equal"
        self.register_buffer("sources", torch.tensor(sources))
        self.register_buffer("switches", torch.tensor(switches))
        self.register_buffer("own", torch.zeros(window + 1, sensors, 1))
        self.register_buffer("filters", torch.zeros(sensors, slots, 2 * window))
        self.register_buffer("offsets", torch.zeros(sensors, slots, 1))
        self.register_buffer("spreads", torch.zeros(sensors, slots, 1))
        self.register_buffer("squash", torch.zeros(sensors, 1, 1))
        ends = np.broadcast_arrays(sources, sources[:, :1])
        self.register_buffer("taps", torch.hstack([_taps(end, window) for end in ends]), persistent=False)
        self.register_buffer("switch_taps", _taps(switches, window), persistent=False)
        self.register_buffer("settled", None, persistent=False)

        keyed = settings.attention == "full"
        self.embeddings = nn.Parameter(torch.zeros(sensors, width), requires_grad=keyed)
        self.queries = nn.Parameter(torch.zeros(sensors, POWERS + count, width), requires_grad=keyed)
        self.biases = nn.Parameter(torch.zeros(sensors, slots, POWERS), requires_grad=not self.equal)
        self.gains = nn.Parameter(torch.zeros(sensors, 1), requires_grad=not self.equal)  # as logarithms
        self.switch_filters = nn.Parameter(torch.zeros(sensors, count, window + 1), requires_grad=keyed)
        self.row_size = sensors * max(slots, window)

    def train(self, mode: bool = True) -> Self:
        self.settled = None if mode else self._coefficients().detach()
        return super().train(mode)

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

    def terms(self, windows: Tensor) -> Terms:
        own = (self.own[:-1] * windows).sum(dim=0).add_(self.own[-1])
        news = _filtered(windows, self.taps, self.filters, self.offsets)
        size = news.abs()
        stretch = (size * self.squash).add_(1)
        claims = stretch * self.spreads
        if self.equal:
            weights = (self.sources[..., None] >= 0).to(news).expand_as(news)
        else:
            weights = claims * self._logits(news / size.add_(1), windows).exp_()
        reach = claims.sum(dim=1) * self.gains.exp()
        return Terms(own, reach, news.div_(stretch), weights / weights.sum(dim=1, keepdim=True))

    def _logits(self, bounded_news: Tensor, windows: Tensor) -> Tensor:
        coefficients = self._coefficients() if self.settled is None else self.settled
        constant, linear, square, on_switches = coefficients.tensor_split([1, 2, POWERS], dim=2)
        logits = torch.addcmul(constant, bounded_news, torch.addcmul(linear, square, bounded_news))
        if self.switches.numel():
            positions = _filtered(windows, self.switch_taps, *self.switch_filters.tensor_split([-1], dim=2)).tanh_()
            logits.baddbmm_(on_switches, positions * (self.switches[..., None] >= 0))
        return logits.clamp_(-_LARGEST_LOGIT, _LARGEST_LOGIT)

    def _coefficients(self) -> Tensor:
        """(sensors, slots, terms). A query is a sum of terms, so the keys meet each term once, and not at every row."""
        keys = normalize(self.embeddings).index_select(0, self.sources.clamp(min=0).flatten())
        keys = keys.view(*self.sources.shape, -1)
        on_news, on_switches = ((self.queries @ keys.mT).mT / keys.shape[2] ** 0.5).tensor_split([POWERS], dim=2)
        return torch.cat([self.biases + _QUERY_SCALES[0] * on_news, _QUERY_SCALES[1] * on_switches], dim=2)


def _filtered(windows: Tensor, taps: Tensor, filters: Tensor, offsets: Tensor) -> Tensor:
    """(sensors, filters, rows). A weighted bag is a sparse matrix product: no window is copied for each link."""
    sums = embedding_bag(taps, windows.flatten(0, 1), mode="sum", per_sample_weights=filters.flatten(0, 1))
    return sums.view(*filters.shape[:2], -1).add_(offsets)


def _taps(sensors: np.ndarray, window: int) -> Tensor:
    """For each entry of a (sensors, any) table, the rows of the flattened windows that hold its window."""
    return torch.tensor(np.maximum(sensors, 0).reshape(-1, 1) + np.arange(window) * len(sensors))
