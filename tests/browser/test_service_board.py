"""The Live page as the service's board."""

from playwright.sync_api import expect


def test_the_sample_service_from_its_board_to_a_finding_s_card(start_server, visit):
    dashboard = visit(start_server())
    page = dashboard.open("live")
    page.get_by_text("Service", exact=True).click()
    dashboard.click("Try it on the sample")
    states = ["Pump 1Alarm", "Pump 4Not monitored", "Pump 2Condition", "Pump 3Normal"]
    expect(page.locator(".tsad-machine")).to_contain_text(states, timeout=180_000)

    alarm = page.locator("[class*=st-key-finding-open]").filter(has_text="Pump 1")
    expect(alarm).to_contain_text("TI204")
    alarm.get_by_role("button", name="Acknowledge").click()
    expect(alarm).to_contain_text("Acknowledged")
    page.reload()
    expect(alarm).to_contain_text("Acknowledged")

    alarm.get_by_role("button", name="Explain").click()
    dashboard.on("Explain")
    expect(page.locator(".tsad-sentence")).to_contain_text("(TI204) read high")
