"""From an event to the operator: Explain, Review, Report and Live."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import tsad_core as tsad
from tsad_core.review import Review
from tsad_core.workspace.reviews import change_review, load_review

NOTE = "<b>blocked</b> *cooler*"
FIRST_COOLER_FAULT, SECOND_COOLER_FAULT = "350", "3650"  # rows


def give_verdict(dashboard, verdict):
    dashboard.page.get_by_test_id("stButtonGroup").get_by_text(verdict, exact=True).click()
    dashboard.settle()


def test_a_verdict_is_kept_and_told_with_the_next_event_like_it(dashboard, workspace, own_data):
    page = dashboard.open("explain", data=own_data, event=FIRST_COOLER_FAULT)
    sentence = page.locator(".tsad-sentence")
    expect(sentence).to_contain_text("From 03:10 on 25 March, Cooler oil outlet temperature (TI204) read high")
    page.get_by_placeholder("Add a note").fill(NOTE)
    give_verdict(dashboard, "Fault")
    dashboard.click("Next")
    expect(sentence).not_to_contain_text("03:10")

    dashboard.open("explain", data=own_data, event=SECOND_COOLER_FAULT)
    expect(sentence).to_contain_text(f"of 25 March, which was a fault: “{NOTE}”")
    dashboard.click("Search the recording")
    expect(page.get_by_test_id("stRadio")).to_contain_text("25 Mar 2025")

    dashboard.drag_across("card", 0.02, 0.15)
    give_verdict(dashboard, "Instrument")
    expect(page.get_by_text("Kept as a missed event.")).to_be_visible()
    stored = [(verdict.verdict, verdict.note, verdict.missed) for verdict in load_review(workspace, own_data).verdicts]
    assert stored == [("fault", NOTE, False), ("instrument", "", True)]


@pytest.fixture
def quick_model(workspace, sample):
    monitor = tsad.fit(workspace.datasets.load(sample.healthy), "pca", **workspace.datasets.plan(sample.healthy))
    before = workspace.models.all()
    yield workspace.models.add(monitor, "Quick", dataset=sample.healthy).id
    for entry in workspace.models.all():
        if entry not in before:
            workspace.models.delete(entry.id)


def test_imported_verdicts_retrain_a_model_that_waits_to_be_chosen(dashboard, workspace, own_data, quick_model):
    lines = "first,last,verdict\n2025-03-25 03:10,2025-03-25 08:45,fault\n2025-03-27 14:00,2025-03-27 19:55,false alarm"
    page = dashboard.open("review", data=own_data, model=quick_model)
    dashboard.click("Import verdicts")
    page.locator("input[type=file]").set_input_files(
        {"name": "v.csv", "mimeType": "text/csv", "buffer": lines.encode()}
    )
    expect(page.get_by_text("Verdicts imported: 2.")).to_be_visible()
    page.keyboard.press("Escape")
    dashboard.settle()
    assert list(pd.read_csv(dashboard.download("Export verdicts"))["verdict"]) == ["fault", "false alarm"]

    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 3.5 * 33})  # ticks the third event
    expect(page.get_by_text("Mark 1 as")).to_be_visible()
    dashboard.click("Planned")
    assert load_review(workspace, own_data).verdicts[-1].verdict == "planned"

    page.get_by_role("button", name="Retrain from the verdicts").click()
    # Six are labelled, two of them overruled, and PCA does not see the sticking valve.
    expect(dashboard.metric("Faults caught")).to_have_text(["3 of 4", "3 of 4"])
    assert dashboard.address["model"] == quick_model
    dashboard.click("Switch to the new model")
    old, new = (workspace.models.load(id) for id in (quick_model, dashboard.address["model"]))
    assert new.provenance.rows >= old.provenance.rows + 72


def test_the_report_opens_offline_and_prints_and_the_presentation_steps(dashboard, workspace, own_data, tmp_path):
    data = workspace.datasets.load(own_data)
    change_review(workspace, own_data, lambda _: Review().judging(data, 326, 390, "fault", NOTE))
    page = dashboard.open("report", data=own_data)
    assert NOTE in list(pd.read_excel(dashboard.download("Events as Excel"))["note"])
    shutil.copy(dashboard.download("Download the report"), tmp_path / "report.html")

    dashboard.click("Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(page.locator(".tsad-slide-title")).to_contain_text("Event 1 ")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tsad-slide-title")).to_contain_text("Event 2 ")
    page.keyboard.press("Escape")
    dashboard.on("Report")

    page.context.set_offline(True)
    report = page.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator(".note")).to_have_text(NOTE)
    expect(report.locator(".js-plotly-plot")).to_have_count(report.locator("article").count() + 1)
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") == 360
    assert report.pdf().startswith(b"%PDF")
    page.context.set_offline(False)


def test_a_replay_gives_the_batch_events_and_a_growing_file_is_followed(dashboard, workspace, sample, folder):
    page = dashboard.open("live")
    dashboard.choose("Speed", "Fastest")
    page.get_by_role("button", name="Play", exact=True).click()
    events = len(workspace.results.get(sample.model, sample.data).events)
    expect(page.get_by_text(f"the same events as on the Detect page: {events}.")).to_be_visible()

    lines = workspace.datasets.paths(sample.data)[0].read_bytes().splitlines(keepends=True)
    (folder / "growing.csv").write_bytes(b"".join(lines[:100]))
    page.get_by_text("Follow a file").click()
    page.get_by_role("combobox", name="File").click()
    page.get_by_role("option", name="growing.csv").click()
    expect(page.locator(".tsad-state")).to_contain_text("Normal")
    with (folder / "growing.csv").open("ab") as file:
        file.writelines(lines[100:1060])
    expect(page.locator(".tsad-state")).to_contain_text("Alarm")
    expect(page.get_by_test_id("stProgress").first).to_contain_text("PI103")
    (folder / "growing.csv").unlink()
