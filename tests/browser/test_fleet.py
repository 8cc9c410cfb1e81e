"""The Fleet page."""

import re

from playwright.sync_api import expect

from tests.plants import plant, with_offset
from tsad_core.fleet import score_fleet, train_fleet


def test_the_ranking_shows_and_a_machine_opens_on_detect(visit, server, folder, tmp_path):
    tab = visit(server)
    expect(tab.open("fleet").get_by_role("heading", name="No fleet yet")).to_be_visible()
    for week in ("healthy", "new"):
        (tmp_path / week).mkdir()
    for name in ("calm", "hot", "silent"):
        plant().to_csv(tmp_path / f"healthy/{name}.csv")
    plant(600, 1).to_csv(tmp_path / "new/calm.csv")
    with_offset(with_offset(plant(600, 1), "noise", slice(100, 300), 30), "level", slice(500, None), 12).to_csv(
        tmp_path / "new/hot.csv"
    )
    train_fleet(tmp_path / "healthy", tmp_path / "models", model="pca", workers=1)
    score_fleet(tmp_path / "models", tmp_path / "new", folder / "week 6", workers=1)

    page = tab.click("Look again")
    for status in ("In alarm", "Not monitored", "Quiet"):
        expect(tab.metric(status)).to_have_text("1")
    expect(page.get_by_role("listitem").filter(has_text="silent")).to_contain_text("there is no data for it.")
    tab.choose("Machine", "silent")
    expect(page.get_by_role("button", name="Open this machine")).to_be_disabled()
    expect(page.get_by_test_id("stCaptionContainer").get_by_text("no data for it")).to_be_visible()
    grid = page.get_by_test_id("data-grid-canvas").bounding_box()
    page.mouse.move(grid["x"] + 90, grid["y"] + 50, steps=3)
    page.mouse.click(grid["x"] + 90, grid["y"] + 50, delay=100)
    expect(page.get_by_role("button", name="Open this machine")).to_be_enabled()
    tab.click("Open this machine")
    expect(tab.on("Detect").locator(".tsad-chart .threshold")).to_be_visible()
    expect(page.get_by_role("combobox", name="Data").first).to_have_value("hot (week 6)")
    assert int(re.search(r"event=(\d+)", page.url)[1]) >= 500  # the alarm that is on, not the older and stronger one
