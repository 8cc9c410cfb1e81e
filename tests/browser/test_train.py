"""Train: background jobs, settings, and the list of models."""

import os
import re

from playwright.sync_api import expect

import tsad_core as tsad
from tests.servers import wait_for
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
    dashboard.on("Detect")
    (model,) = (entry for entry in workspace.models.all() if entry not in before)
    assert dashboard.address["model"] == model.id
    assert workspace.models.load(model.id).settings["calibration"] == "maximum"
    assert not workspace.jobs.live()
    workspace.models.delete(model.id)


def test_a_poll_that_comes_after_the_training_leaves_detect_and_the_new_model_in_place(dashboard, workspace):
    dashboard.page.add_init_script(LATE_MESSAGES)
    page, before = dashboard.open("train"), workspace.models.all()
    page.get_by_role("radiogroup").get_by_text("PCA", exact=True).click()
    page.get_by_role("button", name="Train PCA").click()
    dashboard.on("Detect")
    page.wait_for_timeout(1500)
    (model,) = (entry for entry in workspace.models.all() if entry not in before)
    assert page.locator("h1").all_inner_texts() == ["Detect"]
    assert dashboard.address["model"] == model.id
    workspace.models.delete(model.id)


def test_training_shows_its_loss_survives_a_reload_and_can_be_cancelled(dashboard, workspace, sample):
    before = workspace.models.all()
    job = workspace.train(sample.healthy, sample.data, "gdn", epochs=1000, patience=1000, steps=0, batch=8)
    try:
        page = dashboard.open("train", job=job.id)
        expect(page.get_by_test_id("stMain").get_by_text("Held-out rows")).to_be_visible()
        page.reload()
        expect(page.get_by_test_id("stMain").get_by_text(re.compile("about .* left"))).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("was cancelled. Nothing was saved.")).to_be_visible()
    finally:
        workspace.jobs.cancel(job.id)
        wait_for(lambda: not workspace.jobs.live())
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
