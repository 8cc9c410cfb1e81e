"""The `paper` preset: worked examples, and a slow twin written straight from the equations."""

import numpy as np
import pytest
import torch
from torch.nn.functional import leaky_relu

import tsad_core as tsad
from tests.plants import plant
from tsad_core.models.gdn import GDNSettings
from tsad_core.models.gdn.deviation import LargestDeviation
from tsad_core.models.gdn.graph import cosines, most_similar
from tsad_core.models.gdn.shared_network import SharedNetwork

THREE = torch.tensor([[1.0, 0], [2, 1], [0, 1]])
HEALTHY = plant(500)


def others(sensors):
    return ~torch.eye(sensors, dtype=torch.bool)


def network(sources, **settings):
    torch.manual_seed(0)
    return SharedNetwork(np.array(sources), GDNSettings.parse({"preset": "paper"} | settings)).eval()


def fit(**settings):
    return tsad.fit(HEALTHY, model="gdn", **{"preset": "paper", "epochs": 2, "top_k": 2} | settings)


def test_neighbours_are_those_with_the_largest_cosines():
    np.testing.assert_allclose(cosines(THREE)[[0, 0, 1], [1, 2, 2]], [0.894427, 0, 0.447214], atol=1e-6)
    assert most_similar(THREE, others(3), 1).tolist() == [[0, 1], [1, 0], [2, 1]]


def test_candidates_limit_the_neighbours():
    allowed = others(3)
    allowed[2, 1] = False
    assert most_similar(THREE, allowed, 1)[2].tolist() == [2, 0]
    assert most_similar(THREE, allowed, 2)[2].tolist() == [2, 0, -1]


def test_ties_go_to_the_lower_index():
    assert most_similar(torch.ones(40, 2), others(40), 3)[1].tolist() == [1, 0, 2, 3]


def test_the_graph_ignores_the_length_of_an_embedding():
    torch.manual_seed(0)
    embeddings = torch.randn(12, 5)
    stretched = embeddings * torch.logspace(-2, 2, 12)[:, None]
    assert most_similar(stretched, others(12), 4).equal(most_similar(embeddings, others(12), 4))


@torch.no_grad()
def test_attention_and_aggregation_match_the_worked_example():
    net = network([[0, 1], [1, 0]], window=2, width=2)
    net.embeddings[:], net.project.weight[:] = THREE[:2], torch.eye(2)
    net.attend[:] = torch.tensor([0, 0, -2, 0, 1, 0, 0, 0.5])
    windows = torch.tensor([[1.0, 0], [0, 2]])[..., None]
    np.testing.assert_allclose(net.attention(windows)[0, :, 0], [0.231475, 0.768525], atol=1e-6)
    np.testing.assert_allclose(net.aggregate(windows)[0, 0], [0.231475, 1.537050], atol=1e-6)


def plain_forecast(net, windows, sensor, settings):
    v, projected = net.embeddings, windows.T @ net.project.weight.T
    g = torch.cat([v * (settings["attention"] == "full"), projected], dim=1)
    sources = [j for j in net.sources[sensor].tolist() if j >= 0]
    p = torch.stack([leaky_relu(net.attend @ torch.cat([g[sensor], g[j]]), 0.2) for j in sources])
    z = (p * (settings["attention"] != "equal")).softmax(0) @ projected[sources]
    if settings["batch_norm"]:
        out = net.after(net.before((z + net.project.bias)[None]).relu() * v[sensor])
    else:
        out = z.relu() * v[sensor]
    return (net.last(net.first(out).relu()) if settings["hidden"] else net.first(out)).item()


@pytest.mark.parametrize(
    "changed", [{}, {"hidden": 0}, {"batch_norm": True}, {"attention": "windows"}, {"attention": "equal"}]
)
@torch.no_grad()
def test_the_forecast_follows_the_equations(changed):
    settings = {"attention": "full", "hidden": 8, "batch_norm": False, "width": 6} | changed
    net = network([[0, 2, 3], [1, 0, -1], [2, -1, -1], [3, 1, 2]], **settings)
    windows = 3 * torch.randn(5, 4, 7)
    want = [[plain_forecast(net, windows[..., row], sensor, settings) for row in range(7)] for sensor in range(4)]
    np.testing.assert_allclose(net(windows), want, atol=1e-6)


def test_deviation_is_in_inter_quartile_ranges_above_the_median():
    errors = [np.array([1.0, -2, 3, 4, -5]).reshape(5, 1, 1)]
    for span, want in [(0, 3), (1, 2.985075)]:
        score, _ = LargestDeviation.of(errors, np.array([span])).score(np.array([[[9.0]], [[0]]]), 1, False)
        assert score[0] == pytest.approx(want, abs=1e-6)
        assert score[1] < 0


@pytest.mark.parametrize(("smooth_first", "want"), [(False, [4, 4]), (True, [4, 2])])
def test_both_smoothing_orders(smooth_first, want):
    errors = np.array([[[4.0, 0]], [[0, 4]]])
    assert LargestDeviation(np.zeros(2), np.ones(2)).score(errors, 2, smooth_first)[0].tolist() == want


def test_the_threshold_is_the_largest_validation_score():
    monitor = fit()
    held_out = np.arange(len(HEALTHY)) * 20 // len(HEALTHY) % 5 == 4
    result = monitor.score(HEALTHY)
    assert not result.alarm[held_out].any()
    assert result.score[held_out].max() == pytest.approx(monitor.policy.threshold, rel=1e-4)


def test_training_lowers_the_error_and_ends_on_the_graph_of_its_embeddings():
    steps = []
    graph = fit(epochs=5, progress=steps.append).detector.graph()
    losses = [step.held_out_loss for step in steps if step.held_out_loss is not None]
    assert losses[-1] < losses[0] / 2
    assert graph.sources.tolist() == most_similar(torch.tensor(graph.embeddings), others(6), 2).tolist()


def test_the_ablations_in_turn():
    assert fit(graph="complete").graph().number_of_edges() == 6 * 5
    np.testing.assert_allclose(fit(graph="complete", attention="equal").detector.graph().attention, 1 / 6, rtol=1e-5)
    detector = fit(graph="complete", attention="windows").detector
    np.testing.assert_allclose(detector.network.attention(detector.network.low.expand(5, 6, 1)).detach(), 1 / 6)


def test_batch_norm_and_dropout_leave_scoring_pure():
    monitor = fit(batch_norm=True, smooth_first=True)
    np.testing.assert_allclose(monitor.score(HEALTHY[:50]).score, monitor.score(HEALTHY).score[:50], atol=1e-4)
