"""A GDN saved in format 1, restated as today's. Its network is the one with no switches and no queries."""

from dataclasses import asdict

import numpy as np

from tsad_core.models.contract import State
from tsad_core.models.gdn.deviation import Misleading
from tsad_core.models.gdn.edge_network import POWERS
from tsad_core.models.gdn.settings import GDNSettings

_OWN_NEWS = 0.8  # what format 1 took as the news of a sensor's own slot; now that slot has none


def upgraded(state: State, settings: GDNSettings) -> State:
    sensors = len(state["attention"])
    return state | {
        "network": _edge_network(state["network"], settings) if settings.messages == "edge" else state["network"],
        "misleading": asdict(Misleading.never()),
        "reliance": state["attention"],
        "same_row": np.empty((0, 2), int),
        "correlations": np.empty(0, np.float32),
        "explained": np.full((sensors, 2), np.nan),
    }


def _edge_network(old: dict[str, np.ndarray], settings: GDNSettings) -> dict[str, np.ndarray]:
    filters, offsets, spreads = (old[name].copy() for name in ("filters", "offsets", "spreads"))
    sensors, window = len(filters), settings.window
    own = np.hstack([filters[:, 0, window:], offsets[:, 0]]).T[..., None]
    biases = np.moveaxis(old["logits"][..., 0], 0, -1).copy()
    if settings.attention == "windows":  # a link's usual strength had no say
        biases[..., :1] = -np.log(np.where(spreads > 0, spreads, 1))
    biases[:, 0, 0] = biases[:, 0] @ (_OWN_NEWS / (1 + _OWN_NEWS)) ** np.arange(POWERS)
    filters[:, 0] = offsets[:, 0] = 0
    spreads[:, 0] *= 1 + _OWN_NEWS
    return {
        "sources": old["sources"],
        "switches": np.empty((sensors, 0), int),
        "own": own,
        "filters": filters,
        "offsets": offsets,
        "spreads": spreads,
        "squash": np.ones((sensors, 1, 1), np.float32),
        "embeddings": old["embeddings"],
        "queries": np.zeros((sensors, POWERS, settings.width), np.float32),
        "biases": biases,
        "gains": np.zeros((sensors, 1), np.float32),
        "switch_filters": np.empty((sensors, 0, window + 1), np.float32),
    }
