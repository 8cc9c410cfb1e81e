"""A forest from its snapshot. The kernels trust every index, so all that they rely on is checked here first."""

import numpy as np

from tsad_core.models.contract import State
from tsad_core.models.rrcf.forest import LARGEST, Forest
from tsad_core.models.rrcf.tree import refit


def restore_forest(state: State) -> Forest:
    """Raises ValueError unless the snapshot describes whole, consistent trees."""
    points = np.asarray(state.get("points"))
    _require(points.ndim == 3 and points.size > 0, "points")
    trees, size, dimensions = points.shape
    forest = Forest.empty(trees, size, dimensions)
    places = {
        "points": (forest.corners[:, :size], -LARGEST, LARGEST),
        "left": (forest.nodes["left"], 0, 2 * size - 2),
        "right": (forest.nodes["right"], 0, 2 * size - 2),
        "dimension": (forest.nodes["dimension"], 0, dimensions - 1),
        "cut": (forest.nodes["cut"], -LARGEST, LARGEST),
        "leaves": (forest.leaves, 0, size - 1),
        "keys": (forest.keys, -np.inf, np.inf),
        "random": (forest.random, 0, np.inf),
    }
    for name, (place, low, high) in places.items():
        array = np.asarray(state.get(name))
        _require(array.shape == place.shape and array.dtype == place.dtype, name)
        _require(low <= array.min() and array.max() <= high, name)
        place[...] = array
    _require(isinstance(state.get("clock"), int) and 0 <= state["clock"] < 2**53, "clock")
    forest.clock = state["clock"]
    for nodes, corners, leaves in zip(forest.nodes, forest.corners, forest.leaves, strict=True):
        _rebuild(nodes, corners, leaves)
    return forest


def _rebuild(nodes: np.ndarray, corners: np.ndarray, leaves: np.ndarray) -> None:
    """Work out parents, counts and boxes from the links and the points."""
    size, top = len(leaves), len(nodes) - 1
    lefts, rights = nodes["left"].tolist(), nodes["right"].tolist()
    reached = [lefts[top]]
    for node in reached:  # grows as it goes, parents before children
        _require(len(reached) < len(nodes), "links")
        if node >= size:
            reached += [lefts[node], rights[node]]
    _require(sorted(node for node in reached if node < size) == np.unique(leaves).tolist(), "links")

    branches = np.array([node for node in reached if node >= size], int)
    left, right, dimension, cut = (nodes[name][branches] for name in ("left", "right", "dimension", "cut"))
    nodes["parent"][left], nodes["parent"][right], nodes["parent"][reached[0]] = branches, branches, top
    nodes["count"][:size] = np.bincount(leaves, minlength=size)
    for branch in branches[::-1]:
        refit(nodes, corners, branch)
    left_high = corners[np.where(left < size, left, left + size), dimension]
    _require(bool(((left_high <= cut) & (cut < corners[right, dimension])).all()), "cuts")


def _require(sound: bool, part: str) -> None:
    if not sound:
        raise ValueError(f"The forest is damaged: see its {part}.")
