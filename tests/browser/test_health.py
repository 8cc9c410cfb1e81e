"""Slow faults: the Health page, and conditions on Explain, Review and Present."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import tsad_core as tsad
from tsad_app.sample import MONTHS, add_sample
from tsad_core.workspace import load_review

NOTE = "<b>grease</b> *ordered*"


@pytest.fixture
def months(workspace):
    """The selection of the sample's months, with a quick model."""
    healthy, running = add_sample(workspace, MONTHS)
    monitor = tsad.fit(workspace.datasets.load(healthy.id), "pca", **MONTHS.plan)
    model = workspace.models.add(monitor, "Months", dataset=healthy.id)
    yield {"data": running.id, "model": model.id}
    workspace.models.delete(model.id)
    for entry in (running, healthy):
        workspace.datasets.delete(entry.id)


def test_a_condition_is_noted_limited_accepted_and_presented(visit, server, workspace, months):
    tab = visit(server, months, viewport={"width": 1366, "height": 1200})
    page = tab.open("health")
    sentence = page.locator(".tsad-sentence")
    expect(sentence).to_contain_text("Pump bearing temperature (TI106) has read 6.")
    page.get_by_placeholder("Note what was found").fill(NOTE)
    page.get_by_text("Confirmed as a fault").click()
    expect(page.get_by_role("button", name="TI106")).to_contain_text("confirmed")
    (stored,) = load_review(workspace, months["data"]).verdicts
    assert (stored.sensor, stored.verdict, stored.note) == ("TI106", "fault", NOTE)

    tab.settle()
    learnt = workspace.models.load(months["model"]).limits["TI106"]
    tab.drag_threshold(-150)
    expect(sentence).to_contain_text("(TI106) has no condition")
    expect(page.get_by_text("On its trend, Pump bearing temperature")).to_be_visible()
    expect(page.get_by_text(NOTE)).to_be_visible()
    assert workspace.models.load(months["model"]).limits["TI106"] > 6.5 > learnt
    tab.click("Restore")
    expect(page.get_by_placeholder("Note what was found")).to_have_value(NOTE)

    box = page.locator(".st-key-health .nsewdrag").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + 1.5 * box["height"] / 8)  # the second of eight sensors
    expect(sentence).to_contain_text("(PI103) has read 0.40")
    tab.click("Accept as the new normal")
    expect(page.get_by_text("1 condition stands")).to_be_visible()
    assert list(pd.read_csv(tab.download("Conditions as CSV"))["note"]) == [NOTE]
    tab.click("Take back")
    expect(page.get_by_text("2 conditions stand")).to_be_visible()

    expect(tab.go("Explain").locator(".tsad-sentence").last).to_contain_text("(PI103) has read 0.40")
    expect(tab.go("Review").locator(".tsad-sentence")).to_contain_text("(PI103) has read 0.40")
    tab.go("Report")
    tab.click("Present")
    expect(page.locator(".tsad-slide-title")).to_contain_text(f"Standing, confirmed · {NOTE}")


def test_an_old_model_asks_for_retraining_with_drivers_and_limits(visit, server, workspace, months):
    workspace.models.tune(months["model"], lambda monitor: replace(monitor, behaviour=None, adapts=False))
    tab = visit(server, months)
    page = tab.open("health")
    expect(page.get_by_text("Retraining adds conditions.")).to_be_visible()
    tab.click("Train a new model")
    tab.on("Train").get_by_text("Drivers and limits").click()
    tab.choose("Set a limit for", "TI106")
    page.get_by_placeholder("Learnt").fill("4")
    page.keyboard.press("Enter")
    tab.settle()
    plan = workspace.datasets.plan(workspace.models.entry(months["model"]).dataset)
    assert (plan["drivers"], plan["limits"]) == (["SI100", "TI200"], {"TI106": 4})
