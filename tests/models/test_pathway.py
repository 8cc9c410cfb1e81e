import numpy as np
import pytest

from tsad_core.models.pathway import Pathway

EXAMPLE = np.array([[1, 1], [-1, -1], [1, 0], [-1, 0]], float)


def nap(pathway, differences):
    return pathway.errors(np.asarray(differences))[:, 2]


def test_the_worked_example():
    pathway, per_row = Pathway.fit(EXAMPLE, [1, 1]), len(EXAMPLE) - 1
    errors = pathway.errors(np.array([[1.0, 3], [1, -1]]))
    np.testing.assert_allclose(errors[:, :2], [[1, 10], [1, 2]])
    np.testing.assert_allclose(errors[:, 2:] / per_row, [[6.5, 0.1, 6.4], [2.5, 0.9, 1.6]], rtol=1e-5)
    np.testing.assert_allclose(nap(pathway, EXAMPLE) / per_row, 0.5, rtol=1e-5)


@pytest.mark.parametrize(("rows", "width", "rank"), [(50, 6, 6), (5, 12, 4), (20, 1500, 19)])
def test_training_scores_sum_to_the_rank(rows, width, rank):
    differences = np.random.default_rng(0).normal(size=(rows, width))
    assert nap(Pathway.fit(differences, [width]), differences).sum() / (rows - 1) == pytest.approx(rank, rel=1e-3)


def test_nap_is_the_mahalanobis_distance():
    rng = np.random.default_rng(0)
    healthy, new = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5)) + 3, rng.normal(size=(7, 5))
    centred = new - healthy.mean(axis=0)
    distances = (centred @ np.linalg.inv(np.cov(healthy.T)) * centred).sum(axis=1)
    np.testing.assert_allclose(nap(Pathway.fit(healthy, [2, 3]), new), distances, rtol=1e-4)


def test_a_duplicated_column_changes_nothing():
    pathway = Pathway.fit(EXAMPLE[:, [0, 1, 1]], [1, 2])
    assert nap(pathway, [[1.0, 3, 3]]) / 3 == pytest.approx(6.5, rel=1e-3)


@pytest.mark.parametrize("width", [4, 1100])
def test_a_direction_that_never_varied_is_not_invisible(width):
    healthy = np.random.default_rng(0).normal(size=(300, width))
    healthy[:, 0] = 0
    pathway, moved = Pathway.fit(healthy[:200], [width], healthy[200:]), healthy[200:201].copy()
    moved[0, 0] = 50
    assert nap(pathway, moved) > nap(pathway, healthy[200:]).max()
    assert pathway.shares(moved).argmax() == 0


def test_a_perfect_reconstruction_scores_nothing():
    assert not Pathway.fit(np.zeros((5, 3)), [1, 2]).errors(np.zeros((1, 3))).any()


def test_few_rows_do_not_make_new_healthy_rows_look_far_away():
    training, held_out, new = np.random.default_rng(0).normal(size=(3, 60, 55))
    assert nap(Pathway.fit(training, [55]), new).mean() > 5 * 55
    assert nap(Pathway.fit(training, [55], held_out), new).mean() < 55
