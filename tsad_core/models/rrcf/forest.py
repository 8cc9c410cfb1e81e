"""Many trees, each with its own sample of the points, worked on by several threads."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from threading import Lock
from typing import Self

import numba
import numpy as np

from tsad_core.errors import TsadError
from tsad_core.models.contract import State
from tsad_core.models.rrcf.tree import EMPTY, NODE, forget, insert, kernel, score, uniform

LARGEST = 1e30  # summed ranges must stay finite in float32
FROZEN, RESERVOIR, WINDOW = range(3)
THREADS = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

_GROUPS = 8  # of trees; fixed, so that sums round alike however many threads there are
_BLOCK_VALUES = 200_000
_WORTH_THREADS = 64  # points
_busy = Lock()  # one block at a time: it uses every core, and no tree may be read while it changes


@dataclass(eq=False)
class Forest:
    """The first axis of each array is the tree. A sample is always full: a new member evicts the largest key."""

    nodes: np.ndarray  # (trees, 2 * size)
    corners: np.ndarray  # (trees, 3 * size, dimensions)
    leaves: np.ndarray  # (trees, size): where each member of the sample is
    keys: np.ndarray  # (trees, size)
    random: np.ndarray  # (trees, 1)
    clock: int = 0  # points offered since planting

    @classmethod
    def empty(cls, trees: int, size: int, dimensions: int, seed: int = 0) -> Self:
        nodes = np.zeros((trees, 2 * size), NODE)
        nodes["left"][:, -1] = EMPTY
        return cls(
            nodes,
            np.zeros((trees, 3 * size, dimensions), np.float32),
            np.zeros((trees, size), np.int64),
            np.zeros((trees, size)),
            np.random.SeedSequence(seed).generate_state(trees, np.uint64).reshape(trees, 1),
        )

    def plant(self, tree: int, points: np.ndarray, keys: np.ndarray) -> None:
        """Fill an empty tree. Inserting points one by one gives the same distribution as cutting them all at once."""
        arrays = self.nodes[tree], self.corners[tree]
        self.leaves[tree] = [insert(*arrays, point, self.random[tree], 0) for point in _checked(points)]
        self.keys[tree] = keys

    def run(self, values: np.ndarray, measure: int, sampling: int = FROZEN, decay: float = 0.0) -> np.ndarray:
        """Each shingle's mean score, split by sensor. Unless frozen, it is then offered to the samples."""
        values = _checked(values)
        shingle = self.corners.shape[2] // values.shape[1]
        shares = np.empty((len(values) - shingle + 1, values.shape[1]), np.float32)
        step = max(_BLOCK_VALUES // values.shape[1], _WORTH_THREADS)
        for start in range(0, len(shares), step):
            block = values[start : start + step + shingle - 1]
            with _busy:
                shares[start : start + step] = self._run_block(block, shingle, measure, sampling, decay)
        return shares

    def snapshot(self) -> State:
        """Copies of all that cannot be worked out again."""
        with _busy:
            links = {name: self.nodes[name].copy() for name in ("left", "right", "dimension", "cut")}
            sample = {name: getattr(self, name).copy() for name in ("leaves", "keys", "random")}
            return links | sample | {"points": self.corners[:, : self.keys.shape[1]].copy(), "clock": self.clock}

    def _run_block(self, values: np.ndarray, shingle: int, measure: int, sampling: int, decay: float) -> np.ndarray:
        trees, size = self.keys.shape
        rows = len(values) - shingle + 1

        def run_group(first: int) -> np.ndarray:
            group = slice(first * trees // _GROUPS, (first + 1) * trees // _GROUPS)
            arrays = self.nodes[group], self.corners[group], self.leaves[group], self.keys[group], self.random[group]
            scratch = np.empty(size, np.float32), np.empty(self.corners.shape[2], np.float32)
            shares = np.zeros((rows, values.shape[1]), np.float32)
            _run_trees(*arrays, values.ravel(), measure, sampling, decay, self.clock, *scratch, shares)
            return shares

        with ThreadPoolExecutor(THREADS) as pool:
            groups = (pool.map if rows >= _WORTH_THREADS else map)(run_group, range(_GROUPS))
            total = reduce(np.add, groups)
        if sampling != FROZEN:
            self.clock += rows
        return total / np.float32(trees)


def _checked(values: np.ndarray) -> np.ndarray:
    if not (np.abs(values) <= LARGEST).all():
        raise TsadError("RRCF cannot take missing or infinite values. Fill or remove them first.")
    return np.require(values, np.float32, ["C", "W"])


# numba's cache watches this file only: after editing tree.py, delete this folder's __pycache__.
@kernel
def _run_trees(
    nodes: np.ndarray,
    corners: np.ndarray,
    leaves: np.ndarray,
    keys: np.ndarray,
    random: np.ndarray,
    flat: np.ndarray,
    measure: int,
    sampling: int,
    decay: float,
    clock: int,
    worth: np.ndarray,
    parts: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Take all the rows through one tree before the next, so that the tree stays in the processor's cache."""
    (rows, sensors), growth = shares.shape, math.exp(decay)
    for tree in range(len(nodes)):
        weakest = _largest(keys[tree])
        chance = math.exp(keys[tree, weakest] + decay * clock)  # no less than a point's chance of entering the sample
        for row in range(rows):
            point = flat[row * sensors : row * sensors + len(parts)]  # a shingle is consecutive rows
            score(nodes[tree], corners[tree], point, measure, worth, parts)
            for lag in range(len(parts) // sensors):
                for sensor in range(sensors):
                    shares[row, sensor] += parts[np.uint64(lag * sensors + sensor)]
            if sampling == FROZEN:
                continue
            time, draw, chance = clock + row + 1.0, uniform(random[tree]), chance * growth
            if sampling == RESERVOIR and 1 - draw > 1.001 * chance:  # most points are spared two logarithms
                continue
            key = -time if sampling == WINDOW else math.log(-math.log(draw)) - decay * time
            if key < keys[tree, weakest]:
                leaf = leaves[tree, weakest]
                forget(nodes[tree], corners[tree], leaf)
                leaves[tree, weakest] = insert(nodes[tree], corners[tree], point, random[tree], leaf)
                keys[tree, weakest] = key
                weakest = _largest(keys[tree])
                chance = math.exp(keys[tree, weakest] + decay * time)


@kernel
def _largest(keys: np.ndarray) -> int:
    place, largest = 0, keys[0]
    for index in range(len(keys)):
        if keys[index] > largest:
            place, largest = index, keys[index]
    return place
