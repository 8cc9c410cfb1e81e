"""The default GDN: a true graph, attention that drives the forecast, and blame where it belongs."""

import numpy as np
import pytest
import torch
from scipy.signal import lfilter

from tsad_core.errors import TsadError
from tsad_core.models.gdn import GDN, GDNSettings
from tsad_core.models.gdn.edge_training import EdgeTrainer
from tsad_core.models.gdn.regression import Regression
from tsad_core.models.healthy import Healthy
from tsad_core.models.windows import windows
from tsad_core.progress import Reporter

# (source, follower): (weight, lag). Sensor 5 stands alone.
LINKS = {(0, 1): (1.0, 1), (0, 2): (-1.0, 3), (1, 3): (0.8, 2), (4, 3): (-0.3, 1), (6, 7): (1.0, 2)}
PAPER = {"preset": "paper", "epochs": 1}


def standardise(values):
    return ((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32)


def plant(rows=3000, memory=0.0):
    noise = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(rows + 300, 8)), axis=0)
    values = noise.copy()
    for sensor in range(8):
        pulls = [w * np.roll(values[:, j], lag) for (j, i), (w, lag) in LINKS.items() if i == sensor]
        drive = sum(pulls) + 0.2 * standardise(noise[:, sensor]) if pulls else noise[:, sensor]
        values[:, sensor] = standardise(lfilter([1], [1, -0.3 if pulls else -0.8], drive))
    return standardise(values[300:])


def fit(values, seed=0, candidates=None, **settings):
    detector = GDN(GDNSettings.parse(settings))
    detector.fit(Healthy(values, np.arange(len(values)), candidates), seed, Reporter())
    return detector


def edges(detector):
    """{(source, follower): attention}"""
    graph = detector.graph()
    slots = np.argwhere(graph.sources >= 0).tolist()
    return {(int(graph.sources[i, slot]), i): graph.attention[i, slot] for i, slot in slots if slot}


def as_windows(values):
    return torch.tensor(windows(values[:-1], 5).transpose(1, 2, 0).copy())


def error(forecast, values):
    return ((np.asarray(forecast) - values[5:]) ** 2).mean(axis=0)


VALUES = plant()


@pytest.fixture(scope="module")
def detector():
    return fit(VALUES)


def test_the_graph_is_the_true_one_for_any_seed(detector):
    assert set(edges(detector)) == set(edges(fit(VALUES, seed=1))) == set(LINKS)


def test_slow_smooth_signals_give_the_true_graph_and_beat_the_last_value():
    values = plant(memory=0.99)
    detector = fit(values)
    assert set(edges(detector)) == set(LINKS)
    assert (error(detector.forecasts(values)[:, 0], values) < 0.7 * error(values[4:-1], values)).all()


def test_a_common_cycle_does_not_hide_the_true_sources():
    found = edges(fit(standardise(VALUES + np.sin(np.arange(len(VALUES)) / 40)[:, None])))
    assert set(found) >= set(LINKS)
    for follower in (1, 2, 3, 7):
        assert max((edge for edge in found if edge[1] == follower), key=found.get) in LINKS


@pytest.mark.parametrize("noise", [0, 0.01])
def test_duplicates_do_not_crowd_out_a_weak_source(noise):
    copies = VALUES[:, [1] * 4] + np.random.default_rng(1).normal(0, noise, (len(VALUES), 4))
    sources = fit(standardise(np.hstack([VALUES, copies])), top_k=2).graph().sources[3]
    assert set(sources) - {1, 8, 9, 10, 11} == {3, 4}
    assert len(sources) == 3


def test_many_unrelated_sensors_add_no_edges():
    unrelated = np.random.default_rng(1).normal(size=(1000, 100))
    assert set(edges(fit(standardise(np.hstack([VALUES[:1000], unrelated])), epochs=1))) == set(LINKS)


def test_linked_sensors_have_similar_embeddings(detector):
    graph = detector.graph()
    assert min(graph.similarity(*link) for link in LINKS) > 0.4
    assert max(abs(graph.similarity(one, other)) for one in range(5) for other in range(5, 8)) < 0.1


def test_near_copies_have_the_same_embedding_and_a_link_within_the_row():
    meter = VALUES[:, [5]] + np.random.default_rng(1).normal(0, 0.05, (len(VALUES), 1))
    graph = fit(standardise(np.hstack([VALUES, -meter]))).graph()
    assert graph.similarity(5, 8) > 0.95
    assert sorted(graph.same_row.tolist()) == [[5, 8], [8, 5]]
    assert (graph.correlations < -0.95).all()


def test_the_embeddings_choose_among_more_useful_sensors_than_fit():
    noise = np.random.default_rng(0).normal(size=(3000, 5))
    noise[:, 4] = 0.5 * noise[:, 4] + np.roll(noise[:, :4], 1, axis=0) @ [0.2, 1, 0.3, 0.8]
    graph = fit(standardise(noise), top_k=2).graph()
    closest = sorted(range(4), key=lambda source: -graph.similarity(4, source))
    assert graph.sources[4].tolist() == [4, *closest[:2]] == [4, 1, 3]


def test_what_a_sensor_s_own_past_explains_is_told_apart_from_noise():
    inflow, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    tank = lfilter([1], [1, -0.995], np.roll(inflow, 1) + 0.3 * noise)
    graph = fit(standardise(np.c_[inflow, tank]), epochs=1).graph()
    np.testing.assert_allclose(graph.explained, [[0, 0], [0.99, 0.999]], atol=0.006)
    assert graph.attention[1, 0] > 0.85


def test_selection_matches_a_regression_for_every_candidate():
    regression = Regression.of(VALUES, np.arange(5, 3000), 5, Reporter())

    def left(chosen):
        covariance, cross = regression._among(chosen)
        return -cross @ np.linalg.solve(covariance, cross)

    chosen = regression._add_sources(3, np.arange(8) != 3, 7)
    assert len(chosen) > 2
    for step in range(1, len(chosen)):
        assert chosen[step] == min(set(range(8)) - set(chosen[:step]), key=lambda j: left([*chosen[:step], j]))


@torch.no_grad()
def test_the_untrained_network_is_the_ridge_regression():
    values = VALUES[:500] + np.float32(0.5)
    sources = np.array([[i, (i + 1) % 8, (i + 6) % 8] for i in range(8)])
    regression = Regression.of(values, np.arange(5, 500), 5, Reporter())
    network = EdgeTrainer(regression, sources, [[]] * 8, torch.ones(8, 64), GDNSettings()).network
    design = windows(values[:-1, [3, 4, 1]], 5).reshape(495, -1).astype(float)
    design -= design.mean(axis=0)
    weights = np.linalg.solve(design.T @ design + 0.02 * 495 * np.eye(15), design.T @ values[5:, 3])
    np.testing.assert_allclose(network(as_windows(values))[3], design @ weights + values[5:, 3].mean(), atol=1e-4)


def test_training_learns_a_link_that_saturates():
    source, noise = np.random.default_rng(0).normal(size=(2, 3000))
    values = standardise(np.c_[source, np.tanh(2 * np.roll(source, 1)) + 0.1 * noise])
    trained, ridge = (error(fit(values, rate=rate).forecasts(values)[:, 0], values) for rate in (0.03, 1e-6))
    assert trained[1] < 0.8 * ridge[1]


@torch.no_grad()
def test_the_attention_shown_is_what_weights_the_messages(detector):
    terms, shown = detector.network.terms(as_windows(VALUES)), detector.attention(VALUES)
    pulls = np.einsum("rsk,skr->rs", shown, terms.messages)
    np.testing.assert_allclose(
        detector.forecasts(VALUES)[:, 0], terms.own.T.numpy() + terms.reach.T.numpy() * pulls, atol=1e-5
    )
    np.testing.assert_allclose(detector.graph().attention, shown.mean(axis=0), atol=0.01)


@torch.no_grad()
def test_removing_a_highly_attended_edge_hurts_more(detector):
    def error_without(slot):
        terms = detector.network.terms(as_windows(VALUES))
        terms.attention[3, slot] = 0
        return error(terms.forecast().T, VALUES)[3]

    weak, strong = 1 + np.argsort(detector.graph().attention[3, 1:3])
    assert error_without(strong) > 2 * error_without(weak) > 2.5 * error(detector.forecasts(VALUES)[:, 0], VALUES)[3]


def test_attention_turns_to_the_neighbour_that_moves(detector):
    values = VALUES[:200].copy()
    values[100:, 4] += 10
    leaders = detector.graph().sources[3, 1 + detector.attention(values)[:, 3, 1:].argmax(axis=1)]
    assert np.mean(leaders[:90] == 4) < 0.5
    assert np.mean(leaders[100:] == 4) > 0.9


@pytest.mark.parametrize("guilty", range(8))
def test_the_sensor_that_reads_wrong_is_blamed_not_its_followers(detector, guilty):
    values = VALUES[:200].copy()
    values[100:, guilty] += 4
    scores = detector.score(values)
    assert scores.contributions[95:].mean(axis=0).argmax() == guilty
    assert scores.contributions.min() >= 0
    np.testing.assert_allclose(scores.contributions.sum(axis=1), scores.score, rtol=1e-4)


def test_a_slow_source_that_reads_wrong_is_blamed_too():
    values = plant(memory=0.99)
    detector, values = fit(values), values[:200].copy()
    values[100:, 1] += 2
    assert detector.score(values).contributions[95:].mean(axis=0).argmax() == 1


def test_a_broken_link_is_seen_while_every_sensor_stays_in_range(detector):
    values = VALUES[:400].copy()
    values[200:, 2] *= -1
    scores = detector.score(values)
    assert np.median(scores.score[200:]) > detector.score(VALUES).score.max()
    assert scores.contributions[200:].mean(axis=0).argmax() == 2


def test_healthy_scores_are_near_one_even_at_the_start_of_a_stretch(detector):
    firsts = [detector.score(VALUES[start : start + 6]).score[0] for start in range(0, 2900, 20)]
    assert np.mean(firsts) == pytest.approx(1, abs=0.2)
    assert detector.score(VALUES).score.mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("settings", [{}, {"graph": "similarity"}, {"graph": "complete"}, PAPER])
def test_only_candidates_are_neighbours_and_only_neighbours_matter(settings):
    candidates = np.ones((8, 8), bool)
    candidates[1, 0] = candidates[7] = False
    detector, values = fit(VALUES[:600], candidates=candidates, **settings), VALUES[:50].copy()
    assert all(candidates[follower, source] for source, follower in edges(detector))
    attention = detector.attention(values)
    np.testing.assert_allclose(attention.sum(axis=2), 1, rtol=1e-5)
    assert not attention[:, detector.graph().sources < 0].any()
    values[:, 0] = 9
    np.testing.assert_array_equal(
        detector.forecasts(values)[:, 0][:, [1, 7]], detector.forecasts(VALUES[:50])[:, 0][:, [1, 7]]
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"graph": "complete"}, {"attention": "windows"}, {"attention": "equal"}, {"deviation": "largest"},
     {"messages": "shared"}, {"window": 1, "smoothing": 1, "drift": 1}, PAPER, PAPER | {"batch_norm": True}],
)  # fmt: skip
@pytest.mark.parametrize("sensors", [1, 10])
def test_awkward_input_gives_finite_causal_scores_that_survive_a_restore(settings, sensors):
    values = np.hstack([VALUES[:60], np.zeros((60, 1)), VALUES[:60, :1]]).astype(np.float32)[:, :sensors]
    detector = fit(values, **{"top_k": 50, "epochs": 1} | settings)
    twin = GDN(detector.settings)
    twin.restore(detector.state())
    wild = values.copy()
    wild[40:45] = np.random.default_rng(0).choice([-1e4, 1e4], (5, sensors))
    scores = twin.score(wild)
    assert all(np.isfinite(part).all() for part in (scores.score, scores.contributions, scores.expected))
    np.testing.assert_array_equal(scores.contributions, detector.score(wild).contributions)
    chunk = detector.score(values[40 - detector.context : 50]).score[-10:]
    np.testing.assert_allclose(chunk, detector.score(values).score[-20:-10], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "settings", "message"),
    [((60, 3), {"window": 30}, "lower window"), ((900, 400), {"window": 40}, "Lower window"),
     ((100, 400), {"graph": "complete"}, "159,600 edges")],
)  # fmt: skip
def test_what_cannot_be_fitted_is_refused(shape, settings, message):
    with pytest.raises(TsadError, match=message):
        fit(np.zeros(shape, np.float32), **settings)
