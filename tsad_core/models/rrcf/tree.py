"""One random cut tree in two arrays: insert, forget and score, compiled by numba.

A tree for `size` points has `2 * size` nodes: leaves first, then branches, then the top, whose left child is the root.
A node with a count of 0 is free. `corners` has `3 * size` rows: each node's low corner, then the branches' high
corners. A leaf's one row is its point. No function here checks its indices.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from tsad_core.compute.jit import compiled

NODE = np.dtype(
    [(name, np.int32) for name in ("left", "right", "parent", "count", "dimension")]
    + [("span", np.float32), ("cut", np.float64)]  # span: the summed ranges of the node's box
)
Index = int | np.int64  # always 64 bits wide, or numba would compile a function once for each width
EMPTY = -1
MEASURES = ("codisp", "disp", "aws")
CODISP, DISP, AWS = range(3)

# Kernels allocate nothing, so they need no reference counts, which threads would fight over.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "fastmath": {"reassoc", "nnan", "nsz"}}
_INLINED: dict[str, Any] = _LEAN | {"no_cpython_wrapper": True, "forceinline": True}
kernel = compiled(nogil=True, error_model="numpy", **_LEAN)
_inner = njit(error_model="numpy", **_INLINED)


@_inner
def uniform(random: np.ndarray) -> float:
    """The next draw from (0, 1) by SplitMix64, whose whole state is the one number in `random`."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def insert(nodes: np.ndarray, corners: np.ndarray, point: np.ndarray, random: np.ndarray, spare: Index = 0) -> Index:
    """Add a point to a tree that has room for it, and return its leaf.

    `spare` is a leaf that was just forgotten. Taking its place, and its branch's, saves a search for free nodes.
    """
    size, above = len(nodes) // 2, len(nodes) - 1
    node = np.int64(nodes[above].left)
    if node == EMPTY:
        nodes[above].left = _new_leaf(nodes, corners, point, above, np.int64(spare))
        return nodes[above].left
    while True:
        outside = _outside(corners, node, size, point)
        if outside > 0 and (node < size or uniform(random) * (np.float64(outside) + nodes[node].span) < outside):
            return _split_off(nodes, corners, node, point, random, np.int64(spare))
        if node < size:
            nodes[node].count += 1
            _count_upwards(nodes, corners, node, np.int64(1))
            return node
        node = _follow_cut(nodes, node, point)


@kernel
def forget(nodes: np.ndarray, corners: np.ndarray, leaf: Index) -> None:
    """Remove one copy of a leaf's point."""
    branch = np.int64(nodes[leaf].parent)
    nodes[leaf].count -= 1
    if nodes[leaf].count:
        _count_upwards(nodes, corners, leaf, np.int64(-1))
    elif branch == len(nodes) - 1:
        nodes[branch].left = EMPTY
    else:
        sibling = nodes[branch].left + nodes[branch].right - leaf
        nodes[branch].count = 0
        _take_place(nodes, sibling, branch)
        _count_upwards(nodes, corners, sibling, np.int64(-1))


@kernel
def score(
    nodes: np.ndarray, corners: np.ndarray, point: np.ndarray, measure: int, worth: np.ndarray, parts: np.ndarray
) -> None:
    """Write to `parts` the point's expected score if it were inserted, split by the dimension that cuts it off.

    `worth` is scratch space: the score on being cut off at each depth. The tree does not change.
    """
    size, top = len(nodes) // 2, len(nodes) - 1
    node, depth, sibling, most = np.int64(nodes[top].left), 0, 0, 0.0  # most: the CoDisp of the path so far
    total = nodes[node].count
    factor = math.log2(total + 1.0) if measure == AWS else 1.0
    while True:
        count = nodes[node].count
        worth[depth] = _pick(measure, _larger(count, most), count, factor / (depth + 1))
        if node < size:
            break
        node, depth = _follow_cut(nodes, node, point), depth + 1
        sibling = count - nodes[node].count
        most = _larger(most, sibling / (nodes[node].count + 1))

    for k in range(len(parts)):
        parts[k] = 0
    outside = _outside(corners, node, size, point)
    if outside == 0:
        damped = factor * (1 - count / (2 * total)) / (depth + math.log2(count + 1.0))
        _share_between_cuts(nodes, node, _pick(measure, most, sibling, damped), parts)
    while outside > 0:  # a point inside a box is inside all the boxes above it
        whole = outside + nodes[node].span
        kept, value, high = nodes[node].span / whole, worth[depth], _high(node, size)
        for k in range(len(parts)):
            parts[k] = kept * parts[k] + value * (_gap(corners[node, k], corners[high, k], point[k]) / whole)
        node, depth = np.int64(nodes[node].parent), depth - 1
        if node == top:
            break
        outside = _outside(corners, node, size, point)


@kernel
def refit(nodes: np.ndarray, corners: np.ndarray, branch: Index) -> bool:
    """Work out a branch's count and box from its children. True if the box moved."""
    size, left, right = len(nodes) // 2, np.int64(nodes[branch].left), np.int64(nodes[branch].right)
    left_high, right_high, span, moved = _high(left, size), _high(right, size), 0.0, False
    for k in range(corners.shape[1]):
        low = corners[left, k] if corners[left, k] < corners[right, k] else corners[right, k]
        high = corners[left_high, k] if corners[left_high, k] > corners[right_high, k] else corners[right_high, k]
        moved |= (low != corners[branch, k]) | (high != corners[branch + size, k])
        corners[branch, k], corners[branch + size, k] = low, high
        span += high - low
    nodes[branch].span, nodes[branch].count = span, nodes[left].count + nodes[right].count
    return moved


@_inner
def _pick(measure: int, codisp: float, disp: float, aws: float) -> float:
    return codisp if measure == CODISP else disp if measure == DISP else aws


@_inner
def _larger(one: float, other: float) -> float:
    return one if one > other else other


@_inner
def _follow_cut(nodes: np.ndarray, branch: Index, point: np.ndarray) -> Index:
    """The child on the point's side. By arithmetic, as the processor cannot guess a branch on a random cut."""
    node = nodes[np.uint64(branch)]
    return node.left + (node.right - node.left) * (point[np.uint32(node.dimension)] > node.cut)


@_inner
def _high(node: Index, size: int) -> Index:
    return node if node < size else node + size


@_inner
def _gap(low: np.float32, high: np.float32, value: np.float32) -> np.float32:
    return _larger(_larger(low - value, value - high), np.float32(0))


@_inner
def _outside(corners: np.ndarray, node: Index, size: int, point: np.ndarray) -> np.float32:
    """The L1 distance from the point to the node's box. A fresh cut separates them if it falls in that much range."""
    total, high = np.float32(0), _high(node, size)
    for k in range(len(point)):
        total += _gap(corners[node, k], corners[high, k], point[k])
    return total


@_inner
def _share_between_cuts(nodes: np.ndarray, leaf: Index, value: float, parts: np.ndarray) -> None:
    """No fresh cut separates a copy of a sampled point: blame the cuts above it by how many points each sets aside."""
    node, top = leaf, len(nodes) - 1
    others = nodes[nodes[top].left].count - nodes[leaf].count
    if others == 0:
        for k in range(len(parts)):
            parts[k] = value / len(parts)
    while nodes[node].parent != top:
        branch = np.int64(nodes[node].parent)
        parts[nodes[branch].dimension] += value * (nodes[branch].count - nodes[node].count) / others
        node = branch


@kernel
def _split_off(
    nodes: np.ndarray, corners: np.ndarray, node: Index, point: np.ndarray, random: np.ndarray, spare: Index
) -> Index:
    """Put a branch in the node's place, with a cut drawn evenly from the gaps between its box and the point."""
    size = len(nodes) // 2
    high = _high(node, size)
    remaining, dimension = uniform(random) * _outside(corners, node, size, point), 0
    for k in range(len(point)):
        gap = _gap(corners[node, k], corners[high, k], point[k])
        if gap > 0:
            remaining, dimension = remaining - gap, k
            if remaining < 0:
                break
    value = np.float64(point[dimension])
    below = value < corners[node, dimension]
    start = value if below else np.float64(corners[high, dimension])
    cut = stop = np.float64(corners[node, dimension]) if below else value
    while cut >= stop:  # a draw can round up to the top of its range
        cut = start + uniform(random) * (stop - start)

    branch = _free(nodes, size, 2 * size - 1, np.int64(nodes[spare].parent))
    _take_place(nodes, branch, node)
    leaf = _new_leaf(nodes, corners, point, branch, spare)
    nodes[branch].left, nodes[branch].right = (leaf, node) if below else (node, leaf)
    nodes[branch].dimension, nodes[branch].cut, nodes[node].parent = dimension, cut, branch
    refit(nodes, corners, branch)
    _count_upwards(nodes, corners, branch, np.int64(1))
    return leaf


@_inner
def _new_leaf(nodes: np.ndarray, corners: np.ndarray, point: np.ndarray, parent: Index, spare: Index) -> Index:
    leaf = _free(nodes, np.int64(0), len(nodes) // 2, spare)
    nodes[leaf].count, nodes[leaf].parent = 1, parent
    for k in range(len(point)):
        corners[leaf, k] = point[k]
    return leaf


@_inner
def _free(nodes: np.ndarray, first: Index, stop: Index, guess: Index) -> Index:
    node = guess if first <= guess < stop and not nodes[guess].count else first
    while nodes[node].count:
        node += 1
    return node


@_inner
def _take_place(nodes: np.ndarray, new: Index, old: Index) -> None:
    parent = nodes[new].parent = nodes[old].parent
    if nodes[parent].left == old:
        nodes[parent].left = new
    else:
        nodes[parent].right = new


@kernel
def _count_upwards(nodes: np.ndarray, corners: np.ndarray, node: Index, change: Index) -> None:
    """Add `change` to the counts above a node, and refit their boxes for as far up as they move."""
    moved = True
    while nodes[node].parent != len(nodes) - 1:
        node = np.int64(nodes[node].parent)
        if moved:
            moved = refit(nodes, corners, node)
        else:
            nodes[node].count += change
