"""Signing in, and a large upload."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect


def test_a_password_leads_on_to_the_page_that_was_asked_for_and_again_after_a_restart(start_server, visit):
    tab = visit(start_server(environment=(secret := {"TSAD_PASSWORD": "open sesame"})))

    def sign_in():
        tab.page.get_by_label("Password").fill("open sesame")
        tab.page.get_by_role("button", name="Sign in").click()
        expect(tab.on("Train").get_by_text("No data yet")).to_be_visible()

    tab.page.goto(f"{tab.server.url}/train")
    sign_in()
    tab.server.process.kill()
    tab.server.process.wait()
    start_server("--port", urlsplit(tab.server.url).port, environment=secret)
    expect(tab.page.get_by_role("alert").filter(has_text="Your sign-in ended")).to_be_visible()
    sign_in()
    expected = re.compile("401|CONNECTION_|WebSocket|Client Error|still running")  # the form, and no server
    tab.problems = [problem for problem in tab.problems if not expected.search(problem)]


def test_an_upload_of_more_than_200_mb_arrives(dashboard, tmp_path):
    with (large := tmp_path / "large.tsad").open("wb") as file:
        file.truncate(210 << 20)
    page = dashboard.open("train")
    dashboard.click("Upload a model")
    page.locator(".st-key-model-upload input").set_input_files(large)
    expect(page.get_by_text("This is not a tsad model file")).to_be_visible()
