"""Time what a user waits for in the browser: `python -m benchmarks.browser HEALTHY NEW`."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import tsad_core as tsad
from tests.browser.driving import AT_REST, Dashboard
from tests.servers import Server
from tsad_app.navigation import PAGES
from tsad_core.workspace import Workspace

_CHART = '.tsad-chart[data-state="drawn"]'
# From letting go of the mouse until the chart is drawn again, on the browser's own clock.
_STOPWATCH = """() => { window.wait = new Promise(done => document.addEventListener("pointerup", () => {
    const start = performance.now(), chart = document.querySelector(".tsad-chart");
    new MutationObserver(() => chart.dataset.state == "drawn" && done((performance.now() - start) / 1000))
        .observe(chart, { attributeFilter: ["data-state"] });
}, { once: true, capture: true })) }"""


def prepare(root: Path, healthy: Path, new: Path) -> dict[str, str]:
    """A workspace with `auto` trained and scored, and the selection that opens it."""
    workspace = Workspace(root, [new.parent])
    source, data = (workspace.datasets.add_paths([path]).id for path in (healthy, new))
    workspace.datasets.change(data, healthy=source)
    model = workspace.models.add(tsad.fit(workspace.datasets.load(source)), "Auto", dataset=source).id
    workspace.results.get(model, data)
    return {"data": data, "model": model}


def until_shown(tab: Dashboard, action: Callable[[], object], title: str) -> float:
    """Until the page has finished running and its time charts are drawn."""
    start = time.perf_counter()
    action()
    shown = f"title => document.querySelector('h1')?.textContent == title && ({AT_REST})()"
    tab.page.wait_for_function(shown, arg=title)
    seconds = time.perf_counter() - start
    tab.settle()
    return seconds


def until_redrawn(tab: Dashboard, action: Callable[..., object], *arguments: object) -> float:
    tab.page.evaluate(_STOPWATCH)
    action(*arguments)
    seconds = tab.page.evaluate("window.wait")
    tab.settle()
    return seconds


def measure(tab: Dashboard) -> Iterator[tuple[str, float]]:
    for visit in ("first", "again"):
        for title in map(str.capitalize, [*PAGES][1:] + [*PAGES][:1]):
            link = tab.page.locator(".st-key-pages").get_by_role("link", name=title)
            yield f"{title} page, {visit}", until_shown(tab, link.click, title)
    tab.go("Detect")
    yield "move the threshold", median(until_redrawn(tab, tab.drag_threshold, by) for by in (-9, 9, -9, 9, -9))
    yield "zoom", median(until_redrawn(tab, tab.drag_across, "score", 0.2, 0.8) for _ in range(5))


def measure_first_steps(tab: Dashboard) -> Iterator[tuple[str, float]]:
    sample, start = tab.page.get_by_role("button", name="Try the sample"), time.perf_counter()
    tab.page.goto(tab.server.url)
    sample.wait_for()
    yield "first screen", time.perf_counter() - start
    start = time.perf_counter()
    sample.click()
    tab.page.locator(f"{_CHART} .threshold:not([hidden])").wait_for()
    yield "sample: click to events", time.perf_counter() - start


def main(healthy: Path, new: Path) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Server(folder / "empty") as server:
            waits = list(measure_first_steps(Dashboard(browser.new_page(), server, {})))
        selection = prepare(folder / "workspace", healthy, new)
        with Server(folder / "workspace", "--folder", new.parent) as server:
            tab = Dashboard(browser.new_page(), server, selection)
            tab.open("data")
            waits += measure(tab)
    print("\n".join(map(json.dumps, waits)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
