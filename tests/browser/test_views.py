"""The Graph, Layers, Embeddings and Compare pages."""

import re

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

import tsad_core as tsad


@pytest.fixture(scope="module")
def rapp(workspace, sample):
    monitor = tsad.fit(workspace.datasets.load(sample.healthy), "rapp", **workspace.datasets.plan(sample.healthy))
    entry = workspace.models.add(monitor, "RaPP *1*", dataset=sample.healthy)
    yield entry.id
    workspace.models.delete(entry.id)


def lasso_everything_left(page):
    box = page.locator(".st-key-map .nsewdrag").bounding_box()
    corners = [(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]
    for number, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        if not number:
            page.mouse.down()
    page.mouse.up()


def test_click_a_sensor_and_a_moment_and_export_the_graph(dashboard, workspace, sample):
    page, monitor = dashboard.open("graph"), workspace.models.load(sample.model)
    dashboard.choose("Show", "All sensors")
    nodes = page.locator(".st-key-network .scatterlayer .trace").last.locator(".point")
    expect(nodes).to_have_count(len(monitor.sensors))
    expect(page.locator(".st-key-network")).to_be_in_viewport(ratio=1)
    for sensor in ("FI303", "TI105"):
        node = nodes.nth(monitor.sensors.index(sensor))
        node.hover(force=True)
        expect(page.locator(".st-key-network .hovertext")).to_contain_text(sensor)
        node.click(force=True)
        expect(page.get_by_role("heading", name=f"{sensor} and its strongest neighbours")).to_be_visible()
        dashboard.settle()
        source = next(source for source, _, kind in monitor.graph().in_edges(sensor, "kind") if kind != "same row")
        expect(page.locator(".st-key-neighbours")).to_contain_text(source)
        expect(page.locator(".st-key-attention .legend")).to_contain_text(source)
    expect(page.locator(".st-key-changes")).to_be_visible()

    names = page.locator(".st-key-network .textpoint text").filter(has_text=re.compile(r"\w"))
    expect(names).to_have_count(len(monitor.sensors))
    page.locator(".st-key-network").get_by_role("button", name="Zoom in").click(click_count=3)
    expect(names).not_to_have_count(len(monitor.sensors))
    expect(names.filter(has_text="TI105")).to_be_visible()

    moment = page.locator(".st-key-moment-name strong")
    peak = moment.inner_text()
    dashboard.drag_across("moment", 0.1, 0.1)
    expect(moment).not_to_have_text(peak)
    assert pd.Timestamp(moment.inner_text()) < pd.Timestamp(peak)
    assert set(nx.read_graphml(dashboard.download("GraphML")).edges) == set(monitor.graph().edges)


def test_the_event_list_holds_its_place_from_page_to_page(dashboard, workspace, sample):
    third = workspace.results.get(sample.model, sample.data).events.loc[3, "first_row"]
    page = dashboard.open("layers", event=third)
    dashboard.go("Embeddings")
    expect(page.get_by_role("combobox", name="Event")).to_have_value(re.compile("^Event 3 of"))


def test_layers_and_embeddings_follow_the_selection(dashboard, rapp):
    page = dashboard.open("layers", model=rapp)
    expect(page.get_by_text("times its healthy limit")).to_be_visible()
    expect(page.get_by_role("status").filter(has_text="for most of it")).to_be_visible()
    expect(page.locator(".st-key-behind")).to_contain_text("%")
    expect(page.locator(".st-key-layers")).to_contain_text("Error by layer")
    dashboard.drag_across("layers", 0.02, 0.2)
    expect(page.get_by_text("both stay within their healthy limits")).to_be_visible()

    dashboard.go("Embeddings")
    expect(page.locator(".st-key-map")).to_contain_text("Path of your period")
    lasso_everything_left(page)
    expect(page.get_by_role("heading", name=re.compile(r"\d+ of [\d,]+ windows lassoed"))).to_be_visible()
    expect(page.locator(".st-key-apart")).to_contain_text("against")

    dashboard.go("Graph")
    expect(page.get_by_text("RaPP has no sensor graph")).to_be_visible()
    dashboard.click("Switch to")
    expect(page.locator(".st-key-network")).to_contain_text("Group 1")


def test_a_lasso_outlasts_new_colours_and_its_periods_can_be_used(dashboard, workspace, own_data):
    page = dashboard.open("embeddings", data=own_data)
    lasso_everything_left(page)
    heading = page.get_by_role("heading", name=re.compile(r"windows lassoed"))
    caught = heading.inner_text()
    for choice in ("Time", "t-SNE"):
        page.get_by_role("radio", name=choice).click()
        dashboard.settle()
        expect(heading).to_have_text(caught)
    expect(page.locator(".st-key-map")).to_contain_text("t-SNE axis 1")

    periods = pd.read_csv(dashboard.download("All as CSV"), parse_dates=["start", "end"])
    dashboard.click("Exclude all")
    excluded = workspace.datasets.plan(own_data)["exclude"]
    assert [list(map(pd.Timestamp, period)) for period in excluded] == periods[["start", "end"]].to_numpy().tolist()
    dashboard.click("Undo")
    assert "exclude" not in workspace.datasets.plan(own_data)

    dashboard.click("in Explain")
    dashboard.on("Explain")
    start, stop = map(int, dashboard.address["range"].split("-"))
    assert stop - start == periods["rows"].max()


def test_the_sensor_map_names_its_points(dashboard):
    page = dashboard.open("embeddings")
    page.get_by_role("radio", name="Sensors").click()
    expect(page.locator(".st-key-map")).to_contain_text("t-SNE axis 1")
    expect(page.locator(".st-key-map .textpoint").filter(has_text="TI105")).to_be_visible()


def test_compare_stands_beside_the_baseline(dashboard, rapp):
    page = dashboard.open("compare", model=rapp)
    expect(page.locator(".st-key-scores")).to_contain_text(re.compile(r"RaPP \*1\*.*PCA baseline"))
    metrics = pd.read_csv(dashboard.download("Metrics as CSV"), index_col="metric")
    assert metrics.loc["ap", "PCA baseline"] > 0.5

    page.get_by_text("Equal budget").click()
    page.get_by_role("spinbutton", name="Events for each model").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("at most 2 events")).to_be_visible()
    dashboard.settle()
    assert pd.read_csv(dashboard.download("Metrics as CSV"), index_col="metric").loc["events"].max() == 2
