"""Learning without labels: a subseries should get a code like that of a piece of it, and unlike those of others."""

import math

import numpy as np
from torch import Tensor
from torch.nn.functional import softplus

from tsad_core.models.training import Schedule, seeded, train
from tsad_core.models.triplet.network import Network
from tsad_core.models.triplet.settings import EncoderSettings
from tsad_core.progress import Reporter

_STEPS_AN_EPOCH = 10


class Sampler:
    """Draws subseries from the series that have these starts and lengths in one long array."""

    def __init__(self, starts: np.ndarray, lengths: np.ndarray, settings: EncoderSettings, seed: int) -> None:
        self.starts, self.lengths, self.negatives = starts, lengths, settings.negatives
        self.longest = np.minimum(lengths, settings.longest)
        self.equal = bool((lengths == lengths[0]).all())
        self.random = np.random.default_rng(seed)

    def draw(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Starts and lengths, each (2 + negatives, batch): the anchors, the positives, then the negatives."""
        others = self.random.integers(len(self.starts), size=(self.negatives, len(batch)))
        longest = self.longest[0] if self.equal else self.longest[batch]  # equal series share one draw of the lengths
        positive = self._between(1, longest)
        anchor = self._between(positive, longest)
        negative = positive if self.equal else self._between(1, self.longest[others])

        lengths = np.empty((2 + self.negatives, len(batch)), int)
        lengths[0], lengths[1], lengths[2:] = anchor, positive, negative
        anchor_start = self.starts[batch] + self._between(0, self.lengths[batch] - anchor)
        positive_start = anchor_start + self._between(0, lengths[0] - positive)
        negative_start = self.starts[others] + self._between(0, self.lengths[others] - negative)
        return np.vstack([anchor_start, positive_start, negative_start]), lengths

    def _between(self, low: int | np.ndarray, high: np.ndarray) -> np.ndarray:
        return self.random.integers(low, high, endpoint=True)


def triplet_loss(codes: Tensor, negative_weight: float) -> Tensor:
    """`codes` is (2 + negatives, batch, width), in the sampler's order."""
    products = (codes[0] * codes[1:]).sum(dim=-1)
    return softplus(-products[0]).mean() + negative_weight * softplus(products[1:]).mean()


def trained_network(
    values: np.ndarray, starts: np.ndarray, lengths: np.ndarray, settings: EncoderSettings, seed: int, report: Reporter
) -> Network:
    """A network trained on the series `values[start : start + length]`."""
    sampler = Sampler(starts, lengths, settings, seed)

    def loss(batch: np.ndarray) -> Tensor:
        where, how_long = sampler.draw(batch)
        codes = network(values, where.ravel(), how_long.ravel())
        return triplet_loss(codes.view(*where.shape, -1), settings.negative_weight)

    repeats = math.ceil(_STEPS_AN_EPOCH * settings.batch / len(starts))  # so that a few series still fill an epoch
    schedule = Schedule(epochs=settings.epochs, batch=settings.batch, rate=settings.rate, most_steps=_STEPS_AN_EPOCH)
    with seeded(seed):
        network = Network(values.shape[1], settings)
        train(network, loss, np.tile(np.arange(len(starts)), repeats), None, schedule, report)
    return network
