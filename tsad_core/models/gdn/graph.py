"""Choosing each sensor's neighbours. `sources` is laid out as in `SensorGraph`: itself first, -1 for an empty slot."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from tsad_core.models.gdn.regression import Regression
from tsad_core.progress import Reporter

_SPREADING_STEPS = 3


def cosines(embeddings: Tensor) -> Tensor:
    unit = normalize(embeddings.detach(), dim=1)
    return unit @ unit.T


def most_similar(embeddings: Tensor, allowed: Tensor, top_k: int) -> Tensor:
    """The paper's graph: the allowed sensors with the largest cosines. Ties go to the lower index."""
    ranked, order = cosines(embeddings).masked_fill_(~allowed, -2).sort(dim=1, descending=True, stable=True)
    others = order[:, :top_k].masked_fill(ranked[:, :top_k] < -1.5, -1)
    return torch.cat([torch.arange(len(order), device=order.device)[:, None], others], dim=1)


def most_useful(regression: Regression, allowed: np.ndarray, top_k: int, report: Reporter) -> np.ndarray:
    """The default graph: up to `top_k` sensors that each improve the forecast."""
    sources = np.full((len(allowed), top_k + 1), -1)
    for sensor, candidates in enumerate(allowed):
        chosen = [sensor, *regression.best_sources(sensor, candidates, top_k)]
        sources[sensor, : len(chosen)] = chosen
        report(sensor / len(allowed))
    return sources[:, (sources >= 0).any(axis=0)]


def embed(regression: Regression, sources: np.ndarray, width: int) -> np.ndarray:
    """Unit vectors that point alike where sensors are strongly linked.

    Each sensor starts in a direction of its own, and is averaged with its neighbours a few times.
    """
    sensors = len(sources)
    links = np.zeros((sensors, sensors))
    for sensor, row in enumerate(sources):
        spreads = regression.filters(row[row >= 0]).spreads
        links[sensor, row[row >= 0][1:]] = spreads[1:] / spreads.sum()
    links = np.maximum(links, links.T) + np.eye(sensors) / 2
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(max(sensors, width), width))).Q[:sensors]
    for _ in range(_SPREADING_STEPS):
        directions = links @ directions
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions.astype(np.float32)
