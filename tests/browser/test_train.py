"""Train: background jobs, settings, and the list of models."""

import io
import os
import re

from playwright.sync_api import expect

import tsad_core as tsad
from tests.plants import plant
from tsad_core.workspace import Workspace

# Polls come often, and take a while on their way.
LATE_MESSAGES = """
const [send, repeat] = [WebSocket.prototype.send, setInterval];
WebSocket.prototype.send = function (message) { setTimeout(send.bind(this), 150, message.slice()); };
window.setInterval = (action, wait) => repeat(action, wait == 500 ? 50 : wait);
"""


def test_one_click_takes_a_newcomer_to_events_through_a_restart_of_the_server(start_server, visit):
    first = visit(start_server())
    first.open("detect").get_by_role("button", name="Try the sample").click()
    expect(first.page.get_by_text("This goes on in the background")).to_be_visible()
    address = first.address
    first.page.goto("about:blank")
    first.server.process.kill()

    second = visit(start_server())
    second.page.goto(f"{second.server.url}/detect?data={address['data']}&job={address['job']}")
    expect(second.metric("Faults caught")).to_contain_text("of 6")
    (model,) = Workspace(second.server.root).models.all()
    assert (model.kind, second.address["model"]) == ("auto", model.id)


def test_a_double_click_trains_one_model_with_the_chosen_settings(dashboard, workspace):
    page, before = dashboard.open("train"), workspace.models.all()
    page.get_by_role("radiogroup").get_by_text("PCA", exact=True).click()
    dashboard.settle()
    page.get_by_text("Settings", exact=True).click()
    dashboard.choose("calibration", "maximum")
    page.get_by_text("Repeat in code").click()
    expect(page.get_by_text("calibration=maximum")).to_be_visible()

    page.get_by_role("button", name="Train PCA").dblclick()
    dashboard.click("See its events")
    dashboard.on("Detect")
    (model,) = (entry for entry in workspace.models.all() if entry not in before)
    assert dashboard.address["model"] == model.id
    assert workspace.models.load(model.id).settings["calibration"] == "maximum"
    assert not workspace.jobs.live()
    workspace.models.delete(model.id)


def test_downloads_and_a_change_of_model_and_page_outlast_late_polls(dashboard, sample, own_model, endless_job):
    dashboard.page.add_init_script(LATE_MESSAGES)
    page = dashboard.page
    page.goto(f"{dashboard.server.url}/train?data={sample.data}&model={sample.model}")
    row = page.locator(f".st-key-model-{sample.model}")
    for _ in range(3):
        with page.expect_download() as started:
            row.get_by_role("button", name="Download").first.click()
        assert tsad.load(started.value.path()).model == "auto"
    page.locator(f".st-key-model-{own_model}").get_by_role("button", name="Use").first.click()
    expect(page.locator("h1")).to_have_text("Detect")
    page.wait_for_timeout(1500)
    assert page.locator("h1").all_inner_texts() == ["Detect"]
    assert dashboard.address["model"] == own_model


def test_a_failure_is_reported_until_dismissed_though_another_job_followed(dashboard, workspace, sample):
    failing = workspace.train(sample.healthy, model="pca", name="First", off="XX1 < 1")
    second = workspace.train(sample.healthy, sample.data, "pca", name="Second")
    page = dashboard.open("train", job=f"{failing.id} {second.id}")
    expect(page.get_by_role("button", name="See its events")).to_be_visible()
    assert page.locator("h1").all_inner_texts() == ["Train"]
    failure = page.get_by_role("alert").filter(has_text="First failed")
    expect(failure).to_contain_text("XX1")
    dashboard.open("train")  # as a tab that never followed it
    expect(failure).to_be_visible()
    dashboard.click("Dismiss")
    dashboard.open("train")
    expect(failure).to_have_count(0)
    workspace.models.delete(workspace.jobs.find(second.id).outcome["model"])


def test_graph_asks_for_an_uploaded_models_healthy_data_and_keeps_its_off_rule(dashboard, workspace, tmp_path):
    healthy, later = plant(600).assign(speed=1500.0), plant(300, seed=1, start="2025-02-01").assign(speed=1500.0)
    healthy.iloc[200:260, -1] = 0
    healthy.to_csv(file := tmp_path / "healthy.csv")
    data = workspace.datasets.add([("later.csv", io.BytesIO(later.to_csv().encode()))]).id
    uploaded = workspace.models.add(tsad.fit(healthy, "pca", off="speed < 200"), "Uploaded").id
    page = dashboard.open("data", data=data, model=uploaded)
    dashboard.click("See its events")
    dashboard.on("Detect")
    dashboard.go("Graph")
    expect(page.get_by_text("Which data is that?")).to_be_visible()
    page.get_by_label("A file of healthy data").set_input_files(file)
    page.get_by_role("button", name="Train Auto").click()
    expect(page.get_by_role("button", name="GraphML")).to_be_visible()
    dashboard.go("Detect")
    new = workspace.models.entry(dashboard.address["model"])
    assert (new.kind, new.keywords["off"]) == ("auto", "speed < 200")
    assert workspace.datasets.entry(new.dataset).name == "healthy.csv"
    page.goto("about:blank")
    for model, dataset in ((uploaded, data), (new.id, new.dataset)):
        workspace.models.delete(model)
        workspace.datasets.delete(dataset)


def test_training_shows_its_loss_survives_a_reload_and_can_be_cancelled(dashboard, workspace, endless_job):
    before, page = workspace.models.all(), dashboard.open("train", job=endless_job.id)
    expect(page.get_by_test_id("stMain").get_by_text("Held-out rows")).to_be_visible()
    page.reload()
    expect(page.get_by_test_id("stMain").get_by_text(re.compile("about .* left"))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("was cancelled. Nothing was saved.")).to_be_visible()
    assert workspace.models.all() == before


def test_prior_knowledge_is_checked_and_kept_with_the_data(dashboard, workspace, own_data, tmp_path):
    workspace.datasets.change(own_data, healthy=None)
    page = dashboard.open("train", data=own_data)
    page.get_by_text("Prior knowledge", exact=True).click()
    for source, outcome in (("XX1", "There is no sensor 'XX1'"), ("SI100", "An edge list allows")):
        (edges := tmp_path / f"{source}.csv").write_text(f"{source},FI104\n")
        page.locator(".st-key-edges input").set_input_files(edges)
        expect(page.get_by_text(outcome)).to_be_visible()
    dashboard.choose("Group 1", "TI203")
    assert workspace.datasets.plan(own_data) == {"prior": [["SI100", "FI104"]], "groups": [["TI203"]]}


def test_models_download_and_upload_a_cut_file_is_refused_and_deleting_asks(dashboard, workspace, own_model, tmp_path):
    page, row = dashboard.open("train", model=own_model), f".st-key-model-{own_model}"
    with page.expect_download() as started:
        page.locator(row).get_by_role("button", name="Download").first.click()
    started.value.save_as(file := tmp_path / "*pump*.tsad")
    assert tsad.load(file).model == "auto"
    (cut := tmp_path / "cut.tsad").write_bytes(file.read_bytes()[:5000])

    dashboard.click("Upload a model")
    for upload, outcome in ((cut, "or it is damaged"), (file, "Added *pump*, and selected it.")):
        page.locator(".st-key-model-upload input").set_input_files(upload)
        expect(page.get_by_text(outcome)).to_be_visible()
    uploaded = workspace.models.all()[0].id

    os.truncate(workspace.models.path(uploaded), 5000)
    dashboard.open("detect", model=uploaded)
    expect(page.get_by_role("alert")).to_contain_text("*pump* won't open")
    dashboard.click("Train or upload a model")
    page.locator(f".st-key-model-{uploaded}").get_by_role("button", name="Delete").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("*pump* and its tuning will be gone")
    assert workspace.models.find(uploaded)
    dashboard.click("Delete the model")
    expect(page.get_by_text("Deleted *pump*.")).to_be_visible()
    assert not workspace.models.find(uploaded)
