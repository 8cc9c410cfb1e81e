import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.explain.graph import GraphView, Moment, telling_moment
from tsad_core.explain.layout import arrange, communities
from tsad_core.figures.attention import attention_figure, neighbours_figure
from tsad_core.figures.graph import graph_figure
from tsad_core.models.contract import HasGraph

ODD = {"heat": "<b>heat</b> & *more*", "level": "level\x01"}
FLOW, POWER, HEAT = 0, 2, 3


@pytest.fixture(scope="module")
def result():
    monitor = tsad.fit(plant().rename(columns=ODD), model="gdn", epochs=1)
    return monitor.score(with_offset(plant(400, seed=1), "heat", slice(200, 260), 8).rename(columns=ODD))


def chains(count, length):
    """Weights of some chains of nodes, each tied loosely to the next."""
    nodes = np.arange(1, count * length)
    weights = np.zeros((count * length,) * 2)
    weights[nodes, nodes - 1] = np.where(nodes % length, 0.8, 0.02)
    return weights


def test_the_page_opens_while_the_sensor_is_out_though_the_score_peaks_later(result):
    score = result.scores.score.copy()
    score[265] = 2 * np.nanmax(score)
    row, sensor = telling_moment(replace(result, scores=replace(result.scores, score=score)), 200, 270)
    assert sensor == HEAT and 200 <= row < 260


def test_communities_follow_the_strong_links():
    groups = communities(np.pad(chains(3, 4), (0, 2)))
    assert groups.tolist() == [0] * 4 + [1] * 4 + [2] * 4 + [-1, -1]


@pytest.mark.parametrize("weights", [np.zeros((1, 1)), np.zeros((5, 5)), np.ones((30, 30)), chains(20, 5)])
def test_every_node_has_a_cell_of_its_own_in_its_groups_box(weights):
    groups = communities(weights)
    layout = arrange(weights, groups)
    boxes = np.array([layout.boxes[group] for group in groups])
    assert ((layout.places > boxes[:, :2]) & (layout.places < boxes[:, 2:])).all()
    across, down = np.abs(layout.places[:, None] - layout.places).transpose(2, 0, 1)
    clash = (across < (layout.room + layout.room[:, None]) / 2 - 1e-9) & (down < 0.04)
    assert clash.sum() == len(weights)
    assert np.array_equal(arrange(weights, groups).places, layout.places)


def test_linked_nodes_stand_close():
    weights = chains(10, 6)
    places = arrange(weights, communities(weights)).places
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    assert distances[weights > 0.5].mean() < distances.mean() / 4


def test_a_moment_holds_that_rows_attention_and_deviation(result):
    moment, member = Moment.at(result, 200), result.monitor.offering(HasGraph)
    assert moment.attention == pytest.approx(result.view(member.attention, np.arange(400))[1][200 - 400], abs=1e-5)
    assert moment.deviation[HEAT] > 3 and moment.blame.argmax() == HEAT
    assert Moment.at(result, 0) is None


def test_neighbours_and_matrix_agree_with_the_graph(result):
    view, graph = GraphView(result.monitor), result.monitor.graph()
    links = view.neighbours(POWER).query("sensor != 'power'")
    assert set(links[~links["follows"]]["sensor"]) == set(graph.predecessors("power"))
    assert set(links[links["follows"]]["sensor"]) == set(graph.successors("power")) >= {ODD["heat"]}
    assert view.healthy[HEAT, POWER] == pytest.approx(graph.edges["power", ODD["heat"]]["attention"])
    assert view.healthy.sum(axis=1) == pytest.approx(1)
    assert view.nearest(HEAT, 2).tolist() == [POWER, HEAT]


def test_graphml_reads_back(result):
    graph = nx.read_graphml(io.BytesIO(GraphView(result.monitor).graphml()))
    assert set(graph.edges) == set(result.monitor.graph().edges)
    assert graph.nodes["level\\x01"]["group"] == "No links"


def test_the_figures_keep_names_literal_and_nodes_in_place(result):
    view, moment = GraphView(result.monitor), Moment.at(result, 200)
    healthy, now = graph_figure(view), graph_figure(view, moment, selected=HEAT)
    assert np.array_equal(healthy.data[-1].x, now.data[-1].x)
    assert "▲" in now.data[-1].text[HEAT] and "▲" not in now.data[-1].text[FLOW]
    for figure in (now, attention_figure(view, moment, np.arange(6)), neighbours_figure(view, POWER, moment)):
        assert "&lt;b&gt;" in str(figure.to_dict()) and "<b>heat" not in str(figure.to_dict())


def test_a_model_without_a_graph_says_so():
    with pytest.raises(tsad.TsadError, match="no sensor graph"):
        graph_figure(GraphView(tsad.fit(plant(), model="pca")))
