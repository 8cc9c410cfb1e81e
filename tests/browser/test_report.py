"""Report: what was typed and chosen is in the download, and stays."""

import re

from playwright.sync_api import expect


def test_the_title_and_the_chosen_events_reach_the_download_and_outlast_present_and_a_reload(dashboard, own_data):
    page = dashboard.open("report", data=own_data)
    title, cards = page.get_by_label("Title"), page.get_by_test_id("stMultiSelect")
    expect(cards).to_contain_text("1 · 25 Mar")
    cards.get_by_role("button", name=re.compile(r"\b1 · 25 Mar")).last.click()
    expect(cards).not_to_contain_text("1 · 25 Mar")
    dashboard.settle()
    title.fill("Week 13, pump 2")  # and no Enter
    report = dashboard.download("Download the report").read_text("utf-8")
    assert "<title>Week 13, pump 2" in report

    dashboard.click("Present")
    page.reload()
    expect(page.locator(".tsad-slide-title")).to_contain_text("Event 2 ")
    dashboard.settle().keyboard.press("Escape")
    dashboard.on("Report")
    expect(title).to_have_value("Week 13, pump 2")
    expect(cards).to_contain_text("2 · ")
    expect(cards).not_to_contain_text("1 · 25 Mar")
