import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.explain.attention import attention_changes, attention_over_time
from tsad_core.explain.graph import GraphView, Moment, telling_moment
from tsad_core.explain.layout import arrange, communities
from tsad_core.figures.attention import attention_figure, attention_time_figure, neighbours_figure
from tsad_core.figures.graph import graph_figure
from tsad_core.figures.names import label_choices, short_names
from tsad_core.models.contract import HasGraph

ODD = {"heat": "<b>heat</b> & *more*", "level": "level\x01"}
FLOW, PRESSURE, POWER, HEAT = range(4)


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
    forecasts = nx.DiGraph(
        [(source, target) for source, target, kind in graph.edges(data="kind") if kind != "same row"]
    )
    assert set(links[~links["follows"]]["sensor"]) == set(forecasts.predecessors("power"))
    assert set(links[links["follows"]]["sensor"]) == set(forecasts.successors("power")) >= {ODD["heat"]}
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


def test_a_link_within_a_row_is_drawn_apart_from_the_others(result):
    view = GraphView(result.monitor)
    assert view.same_row[FLOW, PRESSURE] == view.same_row[PRESSURE, FLOW] < -0.9
    dashes = {trace.name: trace.line.dash for trace in graph_figure(view).data if trace.showlegend}
    assert dashes == {"Same row": "dash", "Forecasts": "solid"}


def test_attention_over_time_is_the_result_s_and_has_its_gaps(result):
    whole = result.attention(ODD["heat"])["power"]
    np.testing.assert_allclose(attention_over_time(result, HEAT, 0, 100)[POWER], whole[:100], rtol=1e-4)
    np.testing.assert_allclose(
        attention_over_time(result, HEAT, 0, 400)[POWER][3:], whole.rolling(2).mean()[7::2], 1e-4
    )
    assert "power" in [trace.name for trace in attention_time_figure(result, HEAT, (0, 400)).data]


def test_the_links_out_of_a_sensor_that_jumps_change_most(result):
    jumped = result.monitor.score(with_offset(plant(400, seed=1), "power", slice(200, 260), 8).rename(columns=ODD))
    changes = attention_changes(jumped, 205, 260).set_index(["source", "target"])
    link = changes.loc["power", ODD["heat"]]
    assert link["during"] == pytest.approx(jumped.attention(ODD["heat"])["power"][205:260].mean(), rel=1e-4)
    assert link["change"] > 0.1 and "power" in changes.index[0]
    assert attention_changes(jumped, 0, 3).empty


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["XMV_1_d_feed_flow", "XMV_2_e_feed_flow", "TI204"], ["XMV_1_d…", "XMV_2_e…", "TI204"]),
        (["Plant.Line1.Pump.PV", "Plant.Line1.Valve.PV"], ["…Pump.PV", "…Valve.PV"]),
    ],
)
def test_short_names_keep_what_tells_them_apart(names, expected):
    assert short_names(names, 10) == expected


def test_no_two_sensors_ever_share_a_short_name():
    rng = np.random.default_rng(0)
    words = ["Plant", "a", "b", "<i>", "TemperatureOfTheBearing1", "TemperatureOfThe2Bearing1", " ", "…"]
    names = sorted({"_".join(rng.choice(words, rng.integers(1, 6))) for _ in range(300)})
    for most in (5, 10, 11, 24):
        assert len(set(short_names(names, most))) == len(names)
    assert not any("<i>" in label for labels in label_choices(names) for label in labels)


def test_a_model_without_a_graph_says_so():
    with pytest.raises(tsad.TsadError, match="no sensor graph"):
        graph_figure(GraphView(tsad.fit(plant(), model="pca")))
