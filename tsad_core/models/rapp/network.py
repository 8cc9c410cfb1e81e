"""The three dense autoencoders that RaPP can score with, and their training."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_linear_bn_eval

from tsad_core.models.rapp.dense import LEAK, Layer
from tsad_core.models.training import Loss, tensor
from tsad_core.models.windows import windows_at

_CRITIC_WIDTH = 32


class Autoencoder(nn.Module):
    """Learns to rebuild the windows of `values`. Its losses take the rows that those windows end at."""

    outputs_per_code = 1

    def __init__(self, widths: list[int], values: np.ndarray, window: int) -> None:
        super().__init__()
        self.values, self.window, self.bottleneck = values, window, widths[-1]
        self.encoder = _stack([*widths[:-1], self.outputs_per_code * self.bottleneck])
        self.decoder = _stack(widths[::-1])

    def inputs(self, ends: np.ndarray) -> Tensor:
        return tensor(windows_at(self.values, ends, self.window), self).flatten(1)

    def loss(self, ends: np.ndarray) -> Tensor:
        inputs = self.inputs(ends)
        return functional.mse_loss(self.decoder(self.encoder(inputs)), inputs)

    def updates(self) -> list[tuple[Loss, list[nn.Parameter]]]:
        return [(self.loss, [*self.encoder.parameters(), *self.decoder.parameters()])]

    def frozen(self) -> tuple[list[Layer], list[Layer]]:
        """The encoder and decoder as plain arrays. Of a variational encoder's outputs, the mean is kept."""
        *hidden, last = _folded(self.encoder)
        last = {name: array[..., : self.bottleneck].copy() for name, array in last.items()}
        return [*hidden, last], _folded(self.decoder)


class VariationalAutoencoder(Autoencoder):
    outputs_per_code = 2

    def loss(self, ends: np.ndarray) -> Tensor:
        inputs = self.inputs(ends)
        mean, log_variance = self.encoder(inputs).chunk(2, dim=1)
        log_variance = log_variance.clamp(max=20)  # a held-out spike would overflow
        codes = mean + (log_variance / 2).exp() * torch.randn_like(mean) if self.training else mean
        return functional.mse_loss(self.decoder(codes), inputs) + divergence(mean, log_variance) / inputs.shape[1]


class AdversarialAutoencoder(Autoencoder):
    def __init__(self, widths: list[int], values: np.ndarray, window: int) -> None:
        super().__init__(widths, values, window)
        self.critic = nn.Sequential(
            nn.Linear(self.bottleneck, _CRITIC_WIDTH), nn.LeakyReLU(LEAK), nn.Linear(_CRITIC_WIDTH, 1)
        )

    def critic_loss(self, ends: np.ndarray) -> Tensor:
        with torch.no_grad():
            codes = self.encoder(self.inputs(ends))
        drawn, coded = self.critic(torch.randn_like(codes)), self.critic(codes)
        return -(functional.logsigmoid(drawn) + functional.logsigmoid(-coded)).mean()

    def fooling_loss(self, ends: np.ndarray) -> Tensor:
        return -functional.logsigmoid(self.critic(self.encoder(self.inputs(ends)))).mean()

    def updates(self) -> list[tuple[Loss, list[nn.Parameter]]]:
        return [
            *super().updates(),
            (self.critic_loss, list(self.critic.parameters())),
            (self.fooling_loss, list(self.encoder.parameters())),
        ]


KINDS = {"ae": Autoencoder, "vae": VariationalAutoencoder, "aae": AdversarialAutoencoder}


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Of the codes from the standard normal, per example."""
    return (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2


def _stack(widths: list[int]) -> nn.Sequential:
    *hidden, last = (nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
    blocks = [nn.Sequential(layer, nn.BatchNorm1d(layer.out_features), nn.LeakyReLU(LEAK)) for layer in hidden]
    return nn.Sequential(*blocks, last)


def _folded(stack: Any) -> list[Layer]:
    *blocks, last = stack
    layers = [*(fuse_linear_bn_eval(layer, norm) for layer, norm, _ in blocks), last]
    return [{name: array.numpy().T.copy() for name, array in layer.state_dict().items()} for layer in layers]
