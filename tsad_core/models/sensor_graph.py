"""What a graph model has learnt of the sensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy import networkx as nx


@dataclass(frozen=True)
class SensorGraph:
    """Row i lists what sensor i is forecast from. Slot 0 is i itself; -1 marks an empty slot."""

    sources: np.ndarray  # (sensors, slots)
    attention: np.ndarray  # (sensors, slots), mean over healthy rows
    switches: np.ndarray  # (sensors, slots), true for a source that steers attention among the others, as a valve does
    embeddings: np.ndarray  # (sensors, width)
    same_row: np.ndarray  # (links, 2): source and target that move together within a row; no forecast uses these
    correlations: np.ndarray  # (links,), of the two sensors' forecast errors
    explained: np.ndarray  # (sensors, 2): share of variance explained by its own past, and by the forecast; or NaN

    def similarity(self, one: int, other: int) -> float:
        """The cosine of two sensors' embeddings."""
        first, second = self.embeddings[[one, other]]
        return float(np.clip(first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-12), -1, 1))

    def to_networkx(self, names: Sequence[str]) -> nx.DiGraph:
        """As `Monitor.graph` documents it."""
        graph = nx.DiGraph()
        for name, attention, shares in zip(names, self.attention[:, 0].tolist(), self.explained.tolist(), strict=True):
            known = zip(("own_past", "explained"), shares, strict=True)
            graph.add_node(name, attention=attention, **{key: share for key, share in known if not np.isnan(share)})
        links = {(source, target): {"kind": "same row", "attention": 0.0} for source, target in self.same_row.tolist()}
        for target, slot in np.argwhere(self.sources[:, 1:] >= 0) + np.array([0, 1]):
            kind = "switch" if self.switches[target, slot] else "forecast"
            links[self.sources[target, slot], target] = {"kind": kind, "attention": float(self.attention[target, slot])}
        for (source, target), about in links.items():
            graph.add_edge(names[source], names[target], similarity=self.similarity(source, target), **about)
        for (source, target), correlation in zip(self.same_row, self.correlations.tolist(), strict=True):
            graph.edges[names[source], names[target]]["same_row"] = correlation
        return graph
