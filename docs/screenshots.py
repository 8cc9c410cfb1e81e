"""Retake the manual's screenshots on the sample: `python -m docs.screenshots`, with chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import PATIENCE_SECONDS, Dashboard
from tests.servers import Server

IMAGES = Path(__file__).parent / "images"


def save(tab: Dashboard, name: str) -> None:
    page = tab.settle()
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    no_toast = '[data-testid="stToastContainer"] { display: none; }'
    page.screenshot(path=IMAGES / f"{name}.png", style=no_toast, animations="disabled")


def walk(tab: Dashboard) -> None:
    page = tab.open()
    page.get_by_role("button", name="Try the sample").click()
    page.locator(".tsad-chart .threshold:not([hidden])").wait_for()
    save(tab, "detect")

    tab.go("Data")
    save(tab, "data")

    tab.go("Explain")
    tab.choose("Event", "Event 1 of")
    page.get_by_placeholder("Add a note").fill("blocked cooler")
    page.get_by_test_id("stButtonGroup").get_by_text("Fault", exact=True).click()
    tab.choose("Event", "5 Apr")
    save(tab, "explain")

    tab.go("Graph")
    save(tab, "graph")


def main() -> None:
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = Dashboard(browser.new_page(viewport={"width": 1366, "height": 768}), server, {})
        walk(tab)
        if problems := tab.close():
            raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()
