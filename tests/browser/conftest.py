"""The browser harness: one server, one trained sample and one Chromium for the whole session.

A test takes `dashboard` and calls `dashboard.open("detect")`. It fails on a traceback in the page or the server's
log, an error in the browser's console, or a request to another origin. A test that changes the model, or the data's
documents, takes `own_model` or `own_data` and passes it to `open`. One that needs an empty workspace, or other
options, takes `start_server` and `visit`.
"""

import io
import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect, sync_playwright

import tsad_core as tsad
from tests.browser.driving import PATIENCE_SECONDS, Dashboard
from tests.servers import Server, wait_for
from tsad_app.sample import add_sample
from tsad_core.workspace import Workspace


@dataclass(frozen=True)
class Sample:
    """IDs in the shared workspace."""

    healthy: str
    data: str
    model: str


def pytest_collection_modifyitems(items):
    """Browser tests go last: Playwright keeps an event loop running, which other tests' `asyncio.run` would refuse."""
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The folder that the shared server was started with: files put here can be opened without an upload."""
    return tmp_path_factory.mktemp("folder")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory, folder):
    return Workspace(tmp_path_factory.mktemp("workspace"), [folder])


@pytest.fixture(scope="session")
def sample(workspace):
    healthy, faults = add_sample(workspace)
    keywords = workspace.datasets.plan(healthy.id) | {"model": "auto"}
    monitor = tsad.fit(workspace.datasets.load(healthy.id), **keywords)
    model = workspace.models.add(monitor, f"Auto on {healthy.name}", dataset=healthy.id, keywords=keywords)
    workspace.results.get(model.id, faults.id)
    return Sample(healthy.id, faults.id, model.id)


@pytest.fixture(scope="session")
def server(browser, workspace, folder):
    with Server(workspace.root, "--folder", folder) as running:
        yield running


@pytest.fixture
def start_server(browser, tmp_path):
    """Starts further servers, on an empty workspace unless `root` is given."""
    with ExitStack() as servers:
        yield lambda *options, root=tmp_path / "workspace", **more: servers.enter_context(
            Server(root, *options, **more)
        )


@pytest.fixture
def visit(browser):
    """Opens a tab on a server, far from UTC, and checks at the end of the test that nothing went wrong in it."""
    tabs = []

    def open_tab(server, selection=None, **context):
        usual = {"viewport": {"width": 1366, "height": 768}, "timezone_id": "Pacific/Auckland"}
        tabs.append(Dashboard(browser.new_context(**usual | context).new_page(), server, selection or {}))
        return tabs[-1]

    yield open_tab
    problems = [problem for tab in tabs for problem in tab.close()]
    assert not problems


@pytest.fixture
def dashboard(visit, server, sample):
    return visit(server, {"data": sample.data, "model": sample.model})


@pytest.fixture
def own_model(workspace, sample):
    """The ID of a copy of the sample's model."""
    entry = workspace.models.entry(sample.model)
    copy = workspace.models.add(workspace.models.load(entry.id), "Copy", dataset=entry.dataset, keywords=entry.keywords)
    yield copy.id
    workspace.models.delete(copy.id)


@pytest.fixture
def own_data(workspace, sample):
    """The ID of a copy of the sample's weeks with faults."""
    content = io.BytesIO(workspace.datasets.paths(sample.data)[0].read_bytes() + b"\n")
    copy = workspace.datasets.add([("copy.csv", content)])
    workspace.datasets.change(copy.id, healthy=sample.healthy)
    yield copy.id
    workspace.datasets.delete(copy.id)


@pytest.fixture
def endless_job(workspace, sample):
    """A training that goes on until it is cancelled. Later jobs wait for it."""
    job = workspace.train(sample.healthy, sample.data, "gdn", epochs=1000, patience=1000, steps=0, batch=8)
    yield job
    workspace.jobs.cancel(job.id)
    wait_for(lambda: not workspace.jobs.live())
