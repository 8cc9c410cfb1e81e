"""Where a graph's nodes stand: communities in boxes, and nodes on a lattice, so that no two labels can overlap.

Nothing here is random, so a graph always gets the same picture.
"""

from dataclasses import dataclass

import numpy as np
lazy import networkx as nx
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.sparse.csgraph import shortest_path

WIDTH, HEIGHT = 1.6, 1.0
_CELL_SHAPE = 1.9  # width over height: a label is wide
_SPARE_CELLS = 1.45
_BOX_EXTRA = 1.5  # the room that a box's title and edges take, in nodes
_MAJORISATION_STEPS = 60


@dataclass(frozen=True, eq=False)
class GraphLayout:
    places: np.ndarray  # (nodes, 2), inside WIDTH by HEIGHT
    boxes: dict[int, np.ndarray]  # by group: left, bottom, right, top
    room: np.ndarray  # (nodes,): the width of each node's cell


def communities(weights: np.ndarray) -> np.ndarray:
    """Each node's Louvain community, numbered from the largest. Nodes without a link share the number -1."""
    graph = nx.from_numpy_array((weights + weights.T).astype(float))
    found = nx.community.louvain_communities(graph, seed=0) if graph.size() else []
    groups = np.full(len(weights), -1)
    for number, members in enumerate(sorted((c for c in found if len(c) > 1), key=lambda c: (-len(c), min(c)))):
        groups[list(members)] = number
    return groups


def arrange(weights: np.ndarray, groups: np.ndarray) -> GraphLayout:
    """Linked groups get neighbouring boxes, and linked nodes neighbouring cells."""
    links = (weights + weights.T).astype(float)
    numbers, member_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    membership = np.eye(len(numbers))[member_of]
    centres = _spread_out(membership.T @ links @ membership)
    centres[numbers < 0] = centres.max(axis=0) + 1e-6  # so that nodes without a link go last, out of the links' way
    boxes = _divide(np.array([0, 0, WIDTH, HEIGHT]), np.arange(len(numbers)), sizes + _BOX_EXTRA, centres)
    places = np.array([(boxes[at][:2] + boxes[at][2:]) / 2 for at in member_of])
    room = np.zeros(len(links))
    for at, box in boxes.items():
        members = np.flatnonzero(member_of == at)
        cells, room[members] = _lattice(box, len(members))
        places[members] = _seat(members, cells, links, places)
    return GraphLayout(places, {int(numbers[at]): box for at, box in boxes.items()}, room)


def _spread_out(links: np.ndarray) -> np.ndarray:
    """Points whose distances are like those along the links: classical scaling, then stress majorisation."""
    count = len(links)
    if count < 3:
        return np.column_stack([np.arange(count, dtype=float), np.zeros(count)])
    lengths = np.where(links > 0, 1 / (0.3 + np.sqrt(links / (links.max() or 1))), 0)
    wanted = shortest_path(lengths, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    centring = np.eye(count) - 1 / count
    sizes, directions = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    turns = np.arange(count) * 2.4  # a nudge apart for nodes that the links can't tell apart
    points = directions[:, :-3:-1] * np.sqrt(sizes[:-3:-1].clip(0)) + 0.01 * np.c_[np.cos(turns), np.sin(turns)]
    pull = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    inverse = np.linalg.inv(np.diag(pull.sum(axis=1)) - pull + 1 / count)
    for _ in range(_MAJORISATION_STEPS):
        push = pull * wanted / np.hypot(*(axis[:, None] - axis for axis in points.T)).clip(1e-9)
        points = inverse @ (push.sum(axis=1)[:, None] * points - push @ points)
    return points


def _divide(box: np.ndarray, groups: np.ndarray, areas: np.ndarray, centres: np.ndarray) -> dict[int, np.ndarray]:
    """Cut a box across its longer side into two of about equal area, and so on until each group has its own."""
    if len(groups) == 1:
        return {int(groups[0]): box}
    side = int(box[3] - box[1] > (box[2] - box[0]) / 1.25)
    along = centres[groups, np.argmax(np.ptp(centres[groups], axis=0))]
    ordered = groups[np.argsort(along, kind="stable")]
    shares = np.cumsum(areas[ordered])[:-1] / areas[ordered].sum()
    cut = int(np.argmin(np.abs(shares - 0.5)))
    first, second = box.copy(), box.copy()
    near, far = ((0, 2), (3, 1))[side]  # left to right, or top to bottom
    first[far] = second[near] = box[near] + shares[cut] * (box[far] - box[near])
    return _divide(first, ordered[: cut + 1], areas, centres) | _divide(second, ordered[cut + 1 :], areas, centres)


def _lattice(box: np.ndarray, nodes: int) -> tuple[np.ndarray, float]:
    """Cell centres in staggered rows under the box's title, and a cell's width."""
    left, bottom, right, top = box + np.array([0.012, 0.018, -0.012, -0.04]) * min(1, 5 * (box[2:] - box[:2]).min())
    wanted = nodes * _SPARE_CELLS if nodes > 2 else nodes
    columns = max(1, round(np.sqrt(wanted * (right - left) / (top - bottom) / _CELL_SHAPE)))
    rows, stagger = int(np.ceil(wanted / columns)), 0.5
    width = (right - left) / (columns + stagger * (rows > 1))
    row, column = np.divmod(np.arange(rows * columns), columns)
    x, y = left + (column + 0.5 + stagger * (row % 2)) * width, top - (row + 0.45) * (top - bottom) / rows
    return np.column_stack([x, y]), width


def _seat(members: np.ndarray, cells: np.ndarray, links: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A cell for each member. Of the turns and mirror images of the group, the one with the shortest links wins."""
    points = _spread_out(links[np.ix_(members, members)])
    source, target = np.nonzero(links[members])
    strengths, trial, options = links[members][source, target], places.copy(), []
    for angle in np.linspace(0, 2 * np.pi, 12 if len(members) <= 60 else 2, endpoint=False):
        for mirror in (1, -1):
            turned = points * [1, mirror] @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            unit = (turned - turned.min(axis=0) + 1e-6) / (np.ptp(turned, axis=0) + 2e-6)
            stretched = cells.min(axis=0) + unit * np.ptp(cells, axis=0)
            trial[members] = cells[linear_sum_assignment(((stretched[:, None] - cells) ** 2).sum(axis=2))[1]]
            length = strengths @ ((trial[members[source]] - trial[target]) ** 2).sum(axis=1)
            options.append((round(float(length), 9), trial[members]))
    return min(options, key=lambda option: option[0])[1]
