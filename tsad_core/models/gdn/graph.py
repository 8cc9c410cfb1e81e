"""Embeddings, and the graph that they give. `sources` is laid out as in `SensorGraph`: itself first, -1 for no one."""

import numpy as np
import torch
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor, nn
from torch.nn.functional import normalize

from tsad_core.models import training
from tsad_core.models.gdn.screening import Screening
from tsad_core.progress import Reporter

_SCHEDULE = training.Schedule(epochs=1, batch=1, rate=0.1, anneal=True)
_STEPS = 60
_UNLINKED_WEIGHT = 0.1  # most pairs have no link, and must not outvote those that have
_ALIKE_POWER = 8  # only readings that are nearly the same count: a correlation of 0.99 gives 0.92, and 0.8 gives 0.17
_LEAST_SAME_ROW = 0.3  # correlation; about a tenth of the error's variance is shared
_BY_CHANCE = 5.0  # standard errors


def cosines(embeddings: Tensor) -> Tensor:
    unit = normalize(embeddings, dim=1)
    return unit @ unit.T


def most_similar(embeddings: Tensor, allowed: Tensor, top_k: int) -> Tensor:
    """The paper's graph: the allowed sensors with the largest cosines. Ties go to the lower index."""
    ranked, order = cosines(embeddings.detach()).masked_fill_(~allowed, -2).sort(dim=1, descending=True, stable=True)
    others = order[:, :top_k].masked_fill(ranked[:, :top_k] < -1.5, -1)
    return torch.cat([torch.arange(len(order), device=order.device)[:, None], others], dim=1)


def learn_embeddings(screening: Screening, correlation: np.ndarray, width: int) -> Tensor:
    """Train the cosine of each pair towards how closely it is tied: by a link, within a row, or by reading alike.

    The forecast cannot teach this, as no gradient passes through the choice of neighbours.
    """
    linked = np.maximum(screening.strengths, screening.strengths.T)
    ties = np.maximum.reduce([linked, screening.same_row**2, correlation**_ALIKE_POWER, np.eye(len(linked))])
    table = nn.Embedding.from_pretrained(_spectral(ties, width), freeze=False)
    wanted, weights = (
        torch.tensor(part, dtype=torch.float32, device=training.device())
        for part in (ties, np.where(linked > 0, 1, _UNLINKED_WEIGHT))
    )

    def loss(_: np.ndarray) -> Tensor:
        return (weights * (cosines(table.weight) - wanted).square()).sum() / len(ties)

    training.train(table, loss, np.arange(_STEPS), None, _SCHEDULE, Reporter())
    return table.weight.detach()


def same_row_links(
    correlation: np.ndarray, rows: int, allowed: np.ndarray, sources: np.ndarray, top_k: int
) -> np.ndarray:
    """(links, 2) of source and target: sensors whose forecast errors move together within a row.

    Only a spanning forest of the strongest is kept, so that a family of meters does not give every pair. A link runs
    both ways, except into a sensor that has `top_k` others already.
    """
    strength = np.abs(correlation) * (allowed | allowed.T)
    strength[strength < max(_LEAST_SAME_ROW, _BY_CHANCE / rows**0.5)] = 0
    pairs = np.column_stack(minimum_spanning_tree(-strength).nonzero())
    room, links = top_k - (sources[:, 1:] >= 0).sum(axis=1), []
    for one, other in pairs[np.argsort(-strength[*pairs.T], kind="stable")].tolist():
        for source, target in (one, other), (other, one):
            new = source not in sources[target]
            if allowed[target, source] and room[target] >= new:
                room[target] -= new
                links.append((source, target))
    return np.array(links, int).reshape(-1, 2)


def _spectral(ties: np.ndarray, width: int) -> Tensor:
    """A start that no seed changes. It is turned to entries of about 1, so that Adam moves every direction alike."""
    sizes, directions = np.linalg.eigh(ties)
    points = (directions * np.sqrt(sizes.clip(1e-3)))[:, ::-1][:, :width]
    random = np.random.default_rng(0)
    points = points @ np.linalg.qr(random.normal(size=(width, width))).Q[: points.shape[1]]
    points += random.normal(0, 0.01 / width**0.5, points.shape)  # beyond `width` sensors, a loner would have none
    return normalize(torch.tensor(points, dtype=torch.float32)) * width**0.5
