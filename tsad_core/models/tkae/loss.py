"""What the autoencoder minimises: masked reconstruction, weight decay and kernel alignment."""

import torch
from torch import Tensor

from tsad_core.models.tkae.network import Network
from tsad_core.models.tkae.settings import NetworkSettings

_TINY = 1e-12  # a root has no gradient at 0


def total_loss(
    network: Network, settings: NetworkSettings, series: Tensor, lengths: Tensor | None, features: Tensor | None
) -> Tensor:
    """Of a batch, whose kernel is the dot products of `features`. Out of training, the reconstruction error alone."""
    if not network.training:
        return masked_error(series, network.decode(network.encode(series, lengths)[-1], len(series)))
    codes = network.encode(hide(series, settings.hiding), lengths)[-1]
    prompts = series.masked_fill(torch.rand_like(series[..., :1]) < settings.sampling, torch.nan)
    loss = masked_error(series, network.decode(codes, len(series), prompts))
    squares = sum(weight.square().sum() for weight in network.parameters() if weight.ndim > 1)
    loss = loss + settings.decay * squares / 2
    return loss if features is None else loss + settings.alignment * misalignment(codes, features @ features.T)


def masked_error(series: Tensor, outputs: Tensor) -> Tensor:
    seen = ~series.isnan()
    return ((series.nan_to_num() - outputs) * seen).square().sum() / seen.sum().clamp(min=1)


def misalignment(codes: Tensor, kernel: Tensor) -> Tensor:
    similarity = codes @ codes.T
    return _norm(similarity / _norm(similarity) - kernel / _norm(kernel))


def hide(series: Tensor, most: float) -> Tensor:
    """Make gaps, each series at its own rate: in single readings, or for one series in four in whole variables."""
    chance, each = torch.rand_like(series), series[:1, :, :1]
    chance = torch.where(torch.rand_like(each) < 0.25, chance[:1], chance)
    return series.masked_fill(chance < most * torch.rand_like(each), torch.nan)


def _norm(matrix: Tensor) -> Tensor:
    return (matrix.square().sum() + _TINY).sqrt()
