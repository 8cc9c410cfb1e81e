"""Signing in, and uploading more than Streamlit's own limit."""

from playwright.sync_api import expect


def test_a_password_leads_on_to_the_page_that_was_asked_for(start_server, visit):
    tab = visit(start_server(environment={"TSAD_PASSWORD": "open sesame"}))
    tab.page.goto(f"{tab.server.url}/train")
    tab.page.get_by_label("Password").fill("open sesame")
    tab.page.get_by_role("button", name="Sign in").click()
    expect(tab.on("Train").get_by_text("No data yet")).to_be_visible()
    assert "401" in tab.problems.pop(0)  # the form's own status


def test_an_upload_of_more_than_200_mb_arrives(dashboard, tmp_path):
    with (large := tmp_path / "large.tsad").open("wb") as file:
        file.truncate(210 << 20)
    page = dashboard.open("train")
    dashboard.click("Upload a model")
    page.locator(".st-key-model-upload input").set_input_files(large)
    expect(page.get_by_text("This is not a tsad model file")).to_be_visible()
