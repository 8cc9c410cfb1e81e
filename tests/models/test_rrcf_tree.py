"""Single trees: the worked examples, and the theorem that inserts and forgets keep a fresh tree's distribution."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsad_core.models.rrcf import tree as kernels
from tsad_core.models.rrcf.forest import Forest
from tsad_core.models.rrcf.tree import AWS, CODISP, DISP, EMPTY

FIVE = [[0], [1], [2], [10], [11]]
EXAMPLES = [
    ([[0], [1], [10]], [1.1, 1, 1.9]),
    ([[0, 0], [1, 0], [0, 3]], [1, 1.25, 1.75]),
    (FIVE, [191 / 110, 211 / 198, 67 / 45, 151 / 99, 1649 / 990]),
]
TRIALS = 1500


class Tree:
    def __init__(self, points=(), seed=0, size=12, dimensions=None):
        forest = Forest.empty(1, size, dimensions or len(points[0]), seed)
        self.nodes, self.corners, self.random, self.size = forest.nodes[0], forest.corners[0], forest.random[0], size
        self.leaves = [self.insert(point) for point in points]

    def insert(self, point):
        return kernels.insert(self.nodes, self.corners, np.array(point, np.float32), self.random)

    def forget(self, leaf):
        kernels.forget(self.nodes, self.corners, leaf)

    def parts(self, point, measure=CODISP):
        parts, worth = np.empty(len(point), np.float32), np.empty(self.size, np.float32)
        kernels.score(self.nodes, self.corners, np.array(point, np.float32), measure, worth, parts)
        return parts

    def shape(self, node=None):
        """Nested (dimension, cut, left, right), with a list of equal points for a leaf. Checks all on the way."""
        node = self.nodes["left"][-1] if node is None else node
        if node == EMPTY:
            return []
        this = self.nodes[node]
        if node < self.size:
            return [tuple(self.corners[node].tolist())] * this["count"]
        shape = (this["dimension"], this["cut"], self.shape(this["left"]), self.shape(this["right"]))
        left, right, both = (np.array(points_of(part)) for part in (shape[2], shape[3], shape))
        assert left[:, this["dimension"]].max() <= this["cut"] < right[:, this["dimension"]].min()
        assert this["count"] == len(both)
        assert self.nodes["parent"][this["left"]] == self.nodes["parent"][this["right"]] == node
        assert (self.corners[node] == both.min(axis=0)).all()
        assert (self.corners[node + self.size] == both.max(axis=0)).all()
        assert this["span"] == pytest.approx(np.ptp(both, axis=0).sum(), rel=1e-6)
        return shape


def points_of(shape):
    return shape if isinstance(shape, list) else points_of(shape[2]) + points_of(shape[3])


def build(points, random):
    """The paper's batch construction."""
    points = np.array(points, float)
    ranges = np.ptp(points, axis=0)
    if not ranges.any():
        return [tuple(point) for point in points]
    dimension = random.choice(len(ranges), p=ranges / ranges.sum())
    cut = random.uniform(points[:, dimension].min(), points[:, dimension].max())
    left = points[:, dimension] <= cut
    return dimension, cut, build(points[left], random), build(points[~left], random)


def codisp(shape, point):
    if isinstance(shape, list):
        return 0
    dimension, cut, own, other = shape
    if point[dimension] > cut:
        own, other = other, own
    return max(len(points_of(other)) / len(points_of(own)), codisp(own, point))


def in_one_batch(points, seed):
    return build(points, np.random.default_rng(seed))


def inserted_in_order(points, seed):
    return Tree(points, seed).shape()


def inserted_backwards(points, seed):
    return Tree(points[::-1], seed).shape()


def with_others_forgotten(points, seed):
    far, near, copy = [40] * len(points[0]), [0.5] * len(points[0]), points[0]
    tree = Tree([far, *points[:2], near, copy, *points[2:]], seed)
    for place in (3, 0, 4):
        tree.forget(tree.leaves[place])
    return tree.shape()


def assert_mean(draws, expected):
    error = np.std(draws, axis=0) / np.sqrt(len(draws))
    assert (np.abs(np.mean(draws, axis=0) - expected) <= 4 * error + 1e-5).all(), np.mean(draws, axis=0)


@pytest.mark.parametrize("grow", [in_one_batch, inserted_in_order, inserted_backwards, with_others_forgotten])
@pytest.mark.parametrize(("points", "expected"), EXAMPLES)
def test_every_way_of_growing_a_tree_gives_the_exact_codisp(grow, points, expected):
    shapes = [grow(points, seed) for seed in range(TRIALS)]
    assert_mean([[codisp(shape, point) for point in points] for shape in shapes], expected)


@pytest.mark.parametrize(("points", "expected"), EXAMPLES)
def test_scoring_a_point_against_the_others_gives_the_exact_codisp(points, expected):
    for place, point in enumerate(points):
        others = points[:place] + points[place + 1 :]
        assert_mean([Tree(others, seed).parts(point).sum() for seed in range(TRIALS)], expected[place])


def test_a_companion_masks_a_point_from_disp():
    assert_mean([Tree([[0], [1], [2], [11]], seed).parts([10], DISP)[0] for seed in range(TRIALS)], 115 / 99)


def test_cuts_are_weighted_by_range():
    assert_mean([Tree([[0, 0], [1, 3]], seed).shape()[0] == 0 for seed in range(TRIALS)], 1 / 4)
    assert_mean([Tree([[0], [10], [1]], seed).shape()[1] >= 1 for seed in range(TRIALS)], 0.9)


def test_the_score_is_the_mean_over_real_inserts_and_its_parts_follow_the_separating_cut():
    random = np.random.default_rng(0)
    tree, point, draws = Tree(random.normal(size=(11, 3)).tolist()), [0.3, 1.9, -0.4], np.zeros((TRIALS, 3))
    before = tree.shape()
    for draw in draws:
        leaf = tree.insert(point)
        draw[tree.nodes["dimension"][tree.nodes["parent"][leaf]]] = codisp(tree.shape(), point)
        tree.forget(leaf)
    assert tree.shape() == before
    assert_mean(draws, tree.parts(point))


def test_copies_share_a_leaf():
    tree = Tree([[0]] * 9 + [[5]])
    assert len(set(tree.leaves)) == 2
    assert Tree([[0]] * 9).parts([5]) == pytest.approx([9])
    assert Tree([[0]] * 8 + [[5]]).parts([0]) == pytest.approx([1 / 9])
    assert Tree([[0]] * 9).parts([0]) == [0]


def test_the_aws_score_and_its_parts():
    tree = Tree([[0, 0], [2, 2]])
    assert tree.parts([6, 3], AWS) == pytest.approx([0.986199, 0.246550], abs=1e-6)
    assert tree.parts([2, 2], AWS).sum() == pytest.approx((1 - 1 / 4) / (1 + 1) * np.log2(3))


def test_the_box_where_two_points_part_spans_their_distance():
    points = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)
    tree = Tree(points)
    parents = tree.nodes["parent"]

    def ancestors(node):
        return [] if parents[node] == len(parents) - 1 else [parents[node], *ancestors(parents[node])]

    for point, leaf in zip(points[1:], tree.leaves[1:], strict=True):
        common = next(node for node in ancestors(leaf) if node in ancestors(tree.leaves[0]))
        assert tree.nodes["span"][common] >= np.abs(point - points[0]).sum() - 1e-5


AWKWARD = [0, 1e-45, -1e-45, 1, float(np.nextafter(np.float32(1), np.float32(2))), 1e9, 1e9 + 64, -3]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.sampled_from(AWKWARD)] * 2) | st.integers(0, 11), max_size=40), st.integers(0, 99))
def test_any_inserts_and_forgets_of_awkward_values_leave_a_sound_tree(operations, seed):
    tree, members = Tree(seed=seed, size=40, dimensions=2), []
    for operation in operations:
        if isinstance(operation, tuple):
            if members:
                assert 0 <= tree.parts(operation).sum() <= len(members) * 1.001
            members.append((tree.insert(operation), tuple(np.float32(operation).tolist())))
        elif members:
            tree.forget(members.pop(operation % len(members))[0])
        assert sorted(points_of(tree.shape())) == sorted(point for _, point in members)
