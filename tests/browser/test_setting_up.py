"""The Data page: the proposed set-up, formulas and kinds."""

from playwright.sync_api import expect

from tests.browser.test_data import enter, open_tab, text_file, upload
from tests.test_proposal import year


def test_a_long_file_is_set_up_in_one_click_and_each_part_can_be_changed(start_server, visit):
    tab = visit(start_server())
    tab.open()
    page = upload(tab, readings=text_file("pump.csv", year().to_csv()))
    left = page.locator(".st-key-amount-left")
    expect(left).to_contain_text("As proposed")
    expect(left).to_contain_text("machine off")
    page.get_by_text("Off while `Pump speed` < 500").click()
    expect(left).not_to_contain_text("machine off")

    open_tab(tab, "Calculated tags")
    expect(left).to_contain_text("8,000 healthy rows")
    enter(tab, "Formula", "casing - ambient")
    expect(page.get_by_role("alert")).to_contain_text("no sensor 'ambient'")
    page.get_by_label("Name", exact=True).fill("rise")
    enter(tab, "Formula", "casing - ambient temp")
    expect(page.get_by_label("Formula of")).to_have_value("casing - `Ambient temp`")
    open_tab(tab, "Healthy data")
    enter(tab, "As a formula", "pump speed < 500 and flow < 50 for 6h")
    expect(left).to_contain_text("machine off")
    page.mouse.wheel(0, 600)
    tab.settle()

    open_tab(tab, "Proposed set-up")
    expect(page.get_by_text("bearing read about 4 more")).to_be_visible()
    tab.click("Accept and train")
    tab.on("Train")
    expect(page.get_by_text("of 8,000")).not_to_contain_text("8,000 of")
