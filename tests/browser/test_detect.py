"""Detect: the threshold, and all that follows it."""

import io
import re

import pandas as pd
from playwright.sync_api import expect

import tsad_core as tsad
from tsad_core.evaluate.metrics import alarm_metrics

MARKUP = "![x](http://localhost:9/x.png) <b>flow*rate*2</b>"


def trace(page, name):
    return page.evaluate("name => document.querySelector('.tsad-chart .plot').data.find(t => t.name == name)", name)


def test_quick_threshold_moves_reach_the_figures_the_export_and_the_model(dashboard, workspace, sample, own_model):
    page, before = dashboard.open("detect", model=own_model), workspace.results.get(own_model, sample.data)
    expect(dashboard.metric("Events")).to_have_text(str(len(before.events)))
    chart = page.locator(".tsad-chart").bounding_box()
    assert chart["y"] + chart["height"] < 768

    for pixels in (-60, 45, -25, 55):
        dashboard.drag_threshold(pixels)
    shown = float(page.locator(".tsad-chart .threshold").inner_text().split()[-1])
    page.get_by_role("button", name="Download").first.click()
    events = pd.read_csv(dashboard.download("Events as CSV"))
    monitor = tsad.load(dashboard.download("The model, as tuned"))

    assert monitor.policy.threshold == shown < before.monitor.policy.threshold
    after = monitor.score(workspace.datasets.load(sample.data))
    assert events["first_row"].tolist() == after.events["first_row"].tolist() != before.events["first_row"].tolist()
    expect(page.get_by_test_id("stMetricLabel")).to_have_count(4)
    assert trace(page, "Healthy scores") is None
    page.keyboard.press("Escape")
    page.get_by_text("Compare thresholds").click()
    expect(page.locator(".tsad-chart").get_by_text("Healthy scores")).to_be_visible()
    expect(dashboard.metric("Precision")).to_have_text(alarm_metrics(after)["precision"].text)
    page.reload()
    expect(dashboard.metric("Events")).to_have_text(str(len(events)))


def test_the_logo_stays_clear_of_the_title_with_the_sidebar_collapsed(visit, server, sample):
    phone = visit(server, {"data": sample.data, "model": sample.model}, viewport={"width": 400, "height": 800})
    page = phone.open("detect")
    logo = page.get_by_test_id("stHeaderLogo").bounding_box()
    assert logo["y"] + logo["height"] <= page.locator("h1").bounding_box()["y"]


def test_zoom_brings_detail_and_an_event_leads_to_explain(dashboard, workspace, sample):
    page, result = dashboard.open("detect"), workspace.results.get(sample.model, sample.data)
    assert trace(page, "Score")["x"][0] == "2025-03-24T00:00:00"
    dashboard.drag_across("score", 0.06, 0.12)
    times = pd.to_datetime(trace(page, "Score")["x"])
    assert set(times.diff()[1:]) == {pd.Timedelta("5min")}
    assert times[0] < pd.Timestamp("2025-03-25 03:10") < times[-1] < pd.Timestamp("2025-03-26")

    dashboard.drag_across("score", 0.5, 0.5)
    first, last = result.events.loc[1, ["first_row", "last_row"]]
    assert first <= int(dashboard.address["event"]) <= last
    dashboard.click("Explain event 1")
    dashboard.on("Explain")
    page.go_back()
    dashboard.on("Detect")

    table = page.get_by_test_id("stDataFrame")
    table.scroll_into_view_if_needed()
    table.click(position={"x": 150, "y": 35 * 2.5})
    dashboard.on("Explain")
    assert int(dashboard.address["event"]) > last


def test_policy_budget_and_muting_are_saved_and_a_second_tab_keeps_them(dashboard, visit, server, workspace, own_model):
    workspace.models.tune(own_model, lambda monitor: monitor.tuned(deadband=0.14))
    other = visit(server, dashboard.selection)
    page, _ = dashboard.open("detect", model=own_model), other.open("detect", model=own_model)
    page.get_by_role("tab", name="Alarm policy").click()
    for label, value in (("Raise after (min)", "30"), ("Alarm budget", "0.1")):
        page.get_by_role("spinbutton", name=label).fill(value)
        page.keyboard.press("Enter")
        dashboard.settle()
    expect(page.get_by_role("spinbutton", name="Deadband (%)")).to_have_value("14")
    dashboard.click("Set the threshold from it")
    expect(page.get_by_text("too short to promise 0.1 false events a week")).to_be_visible()

    other.page.get_by_role("tab", name="Sensors").click()
    other.settle()
    workspace.models.tune(own_model, lambda monitor: monitor.muting(["TI204"]))
    other.choose("Muted sensors", "PI103")
    monitor = tsad.load(workspace.models.path(own_model))
    assert (monitor.policy.on_delay, set(monitor.muted)) == ("30min", {"PI103", "TI204"})


def test_a_renamed_sensor_is_noticed_and_mapped_and_its_name_stays_text(dashboard, workspace, sample, own_model):
    frame = workspace.datasets.load(sample.healthy).frame.iloc[:600].rename(columns={"TI204": MARKUP})
    data = workspace.datasets.add([(MARKUP, io.BytesIO(frame.to_csv().encode()))])
    page = dashboard.open("detect", data=data.id, model=own_model)
    expect(page.get_by_text("100% of these rows lie in the period that the model was trained on")).to_be_visible()
    missing = page.get_by_role("status").filter(has_text="TI204 is not in the data")
    expect(missing).to_be_visible()

    page.get_by_role("tab", name="Sensors").click()
    dashboard.choose(re.compile("is now called"), "flow*rate*2")
    expect(missing).to_have_count(0)
    assert workspace.models.load(own_model).renames == {MARKUP: "TI204"}
    for tab, text in (("Time monitored", "Warming up"), ("Repeat in code", "--rename")):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel").get_by_text(text).first).to_be_visible()
    workspace.datasets.delete(data.id)
