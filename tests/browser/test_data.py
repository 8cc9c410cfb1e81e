"""The Data page: uploads, questions, reading choices and healthy data."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.plants import plant


@pytest.fixture
def tab(visit, server, workspace):
    """On the shared server, where it leaves no data behind."""
    before = {entry.id for entry in workspace.datasets.all()}
    dashboard = visit(server)
    dashboard.open()
    yield dashboard
    dashboard.page.goto("about:blank")
    for id in {entry.id for entry in workspace.datasets.all()} - before:
        workspace.datasets.delete(id)


def text_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def start_adding(tab):
    if tab.page.get_by_role("button", name="Add data").count():
        tab.click("Add data")


def finish_adding(tab):
    tab.page.get_by_role("button", name="Open").last.click()
    expect(tab.page.get_by_text("Sensor readings", exact=True)).to_have_count(0)
    return tab.settle()


def upload(tab, **boxes):
    start_adding(tab)
    for box, files in boxes.items():
        tab.page.locator(f'[class*="st-key-upload-{box}"] input').set_input_files(files)
        tab.settle()
    return finish_adding(tab)


def open_tab(tab, name):
    tab.page.get_by_role("tab", name=name).click()
    return tab.settle()


def enter(tab, label, text):
    field = tab.page.get_by_label(label).and_(tab.page.locator("input")).first
    field.fill(text)
    field.press("Enter")
    tab.settle()


def test_from_the_first_screen_to_a_plan_that_survives_a_reload(start_server, visit):
    tab, frame = visit(start_server()), plant().assign(speed=1500.0)
    frame.iloc[600:700, -1] = 0
    expect(tab.open().get_by_role("button", name="Try the sample")).to_be_visible()
    german = {"sep": ";", "decimal": ",", "date_format": "%Y-%m-%d %H:%M"}
    parts = [text_file("a.csv", frame[:800].to_csv(**german)), text_file("b.csv", frame[800:].to_csv(**german))]
    page = upload(tab, readings=parts, labels=text_file("faults.csv", "start,end\n2025-01-01 12:00,2025-01-01 12:09\n"))
    left = page.locator(".st-key-amount-left")
    open_tab(tab, "Healthy data")
    expect(left).to_contain_text("1,490 healthy rows")

    tab.choose("Off while", "speed")
    enter(tab, "limit", "200")
    enter(tab, "and after", "10")
    expect(left).to_contain_text("110 machine off, 10 labelled faulty")
    tab.drag_across("readings", 0.1, 0.9)
    assert page.get_by_label("Healthy from").input_value().startswith("2025-01-01 02:")  # the plant's clock
    enter(tab, "Healthy from", "soon")
    expect(page.get_by_role("alert")).to_contain_text("'soon' is not a time")
    enter(tab, "Healthy from", "2025-01-01 01:00")
    enter(tab, "Healthy to", "2025-01-01 20:59")
    page.get_by_role("radio", name="Excluded").click()
    tab.settle()
    tab.drag_across("readings", 0.2, 0.3)
    expect(left).to_contain_text("excluded")
    page.get_by_role("button", name="Remove").and_(page.get_by_test_id("stBaseButton-tertiary")).last.click()
    expect(left).to_contain_text("1,080 healthy rows")
    tab.choose("Resample", "10min")
    page.reload()
    expect(left).to_contain_text("108 healthy rows")
    tab.click("Train a model")
    tab.on("Train")


def test_a_question_is_asked_once_for_an_export_and_a_choice_can_be_overridden(tab):
    def week(day, frame):
        return text_file("week.csv", frame.set_axis(pd.date_range(day, periods=60, freq="min")).to_csv(**dates))

    dates, frame = {"date_format": "%d/%m/%Y %H:%M", "index_label": "time"}, plant(60).add_prefix("*a*_")
    page = upload(tab, readings=week("2025-04-03", frame))
    expect(page.get_by_role("heading", name="Which number is the day?")).to_be_visible()
    tab.click("3 April 2025")
    expect(page.locator(".tsad-chart .hint")).to_contain_text("3 Apr 2025")
    open_tab(tab, "How it was read")
    tab.choose("Leave out", "*a*_noise")
    page.keyboard.press("Escape")
    tab.click("Read again")
    expect(page.get_by_text("Left out 1 column as asked: '*a*_noise'.")).to_be_visible()

    upload(tab, readings=week("2025-04-10", frame))
    expect(page.locator(".tsad-chart .hint")).to_contain_text("5 sensors · a row every 1 min · 10 Apr 2025")
    upload(tab, readings=week("2025-04-10", frame.add_prefix("another machine's ")))
    expect(page.get_by_role("heading", name="Which number is the day?")).to_be_visible()


def test_undoing_a_bad_reading_choice_keeps_the_answers_before_it(tab):
    rows = "".join(f"03/04/2025 00:{minute:02},{minute}.5,{'AB'[minute // 30]}x\n" for minute in range(60))
    page = upload(tab, readings=text_file("undo.csv", "time,heat,mode\n" + rows))
    tab.click("3 April 2025")
    open_tab(tab, "How it was read")
    tab.choose("State columns", "none")
    page.keyboard.press("Escape")
    tab.click("Read again")
    open_tab(tab, "How it was read")
    expect(page.get_by_text("Left out 1 column of text: 'mode'.")).to_be_visible()
    enter(tab, "Header row", "300")
    tab.click("Undo my reading choices")
    expect(page.locator(".tsad-chart .hint")).to_contain_text("1 sensor · a row every 1 min · 3 Apr 2025")


def test_a_file_in_a_named_folder_is_narrowed_to_one_machine(tab, folder):
    pd.concat({"pump-a": plant(100), "pump-b": plant(200)}, names=["asset"]).swaplevel().to_csv(folder / "pumps.csv")
    start_adding(tab)
    tab.page.get_by_role("radio", name="From a folder").click()
    tab.choose("Sensor readings", "pumps.csv")
    tab.page.get_by_text("Several files of one machine").click(force=True)
    hint = finish_adding(tab).locator(".tsad-chart .hint")
    tab.click("Only pump-b")
    expect(hint).to_contain_text("200 rows")
    open_tab(tab, "How it was read")
    tab.click("Choose another machine")
    tab.click("All, as separate runs")
    expect(hint).to_contain_text("2 runs")


def test_an_action_is_changed_in_the_health_table_of_the_separate_healthy_file(tab, workspace):
    healthy = text_file("healthy.csv", plant(200)[["flow", "heat"]].assign(mode=1).to_csv())
    page = upload(tab, readings=text_file("new.csv", plant(100).to_csv()), healthy=healthy)
    tab.click("1 sensor flagged")
    grid = page.get_by_test_id("data-grid-canvas")
    expect(grid.get_by_test_id("glide-cell-0-0")).to_have_text("mode")
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    page.mouse.dblclick(box["x"] + box["width"] - 50, box["y"] + 50, delay=100)
    page.get_by_role("option", name="ignore").click()
    tab.settle()
    assert workspace.datasets.plan(workspace.datasets.healthy_for(tab.address["data"]).id)["actions"] == {
        "mode": "ignore"
    }


def test_an_unreadable_file_says_why_and_deleting_it_asks_first(tab, workspace):
    page = upload(tab, readings=text_file("header.csv", "time,flow,heat\n"))
    expect(page.get_by_text("no rows of readings")).to_be_visible()
    id = tab.address["data"]
    page.get_by_text("Files", exact=True).click()
    tab.click("Delete this data")
    tab.click("Keep it")
    assert workspace.datasets.find(id)
    tab.click("Delete this data")
    tab.click("Delete for good")
    expect(page.get_by_text("no rows of readings")).to_have_count(0)
    assert workspace.datasets.find(id) is None


def test_a_stale_tab_changes_only_the_part_of_the_plan_that_it_touches(tab, workspace):
    frame = plant(600, start="2025-03-12").assign(speed=1500.0, tiny=0.000012)
    page = upload(tab, readings=text_file("day first.csv", frame.to_csv(date_format="%d.%m.%Y %H:%M")))
    id = tab.address["data"]
    workspace.datasets.update_plan(id, off="speed < 200", ranges=[["2025-03-12 01:00:00", "2025-03-12 02:00:00"]])
    tab.open(data=id)
    workspace.datasets.update_plan(id, off="flow > 900", step="10min")  # as another tab would
    enter(tab, "and after", "20")
    enter(tab, "Healthy to", "12.03.2025 09:00")
    ranges = [["2025-03-12 01:00:00", "2025-03-12 09:00:00"]]
    assert workspace.datasets.plan(id) == {"off": "flow > 900 for 20min", "step": "10min", "ranges": ranges}
    expect(page.get_by_role("combobox", name="Off while")).to_have_value("flow")

    workspace.datasets.update_plan(id, ranges=(moved := [["2025-03-12 03:00:00", "2025-03-12 09:00:00"]]))
    enter(tab, "Healthy to", "08:00")
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    assert workspace.datasets.plan(id)["ranges"] == moved
    open_tab(tab, "Preview")
    expect(page.get_by_test_id("glide-cell-8-0")).to_have_text("0.000012")


def test_a_job_that_ends_leaves_the_dialog_its_upload_and_the_model_alone(tab, workspace, sample, endless_job):
    queued = workspace.train(sample.healthy, sample.data, "pca", name="Queued")
    page = tab.open(data=sample.data, model=sample.model, job=queued.id)
    start_adding(tab)
    page.get_by_label("Sensor readings").set_input_files(text_file("kept.csv", plant(80).to_csv()))
    tab.settle()
    workspace.jobs.cancel(endless_job.id)
    expect(page.get_by_test_id("stSidebar").get_by_text("is ready.")).to_be_attached()
    assert tab.address["model"] == sample.model
    expect(finish_adding(tab).locator(".tsad-chart .hint")).to_contain_text("80 rows")
    assert not list(workspace.root.glob(".upload-*"))
    tab.go("Train")
    assert workspace.models.entry(tab.address["model"]).name == "Queued"
    workspace.models.delete(tab.address["model"])
