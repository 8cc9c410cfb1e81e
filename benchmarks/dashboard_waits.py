"""What a user waits for in the browser. From the checkout: `python -m benchmarks.dashboard_waits [ROWS]`."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import tsad_core as tsad
from tests.browser.driving import Dashboard
from tests.servers import Server
from tsad_core.workspace import Workspace

SENSORS = 50
# From letting go of the mouse until the chart is drawn again, on the browser's own clock.
_STOPWATCH = """() => { window.wait = new Promise(done => document.addEventListener("mouseup", () => {
    const start = performance.now(), chart = document.querySelector(".tsad-chart");
    new MutationObserver(() => chart.dataset.state == "drawn" && done((performance.now() - start) / 1000))
        .observe(chart, { attributeFilter: ["data-state"] });
}, { once: true, capture: true })) }"""


def large_recording(folder: Path, rows: int) -> None:
    """Noise with a fault every 1,000 rows, scored by `pca`: neither a zoom nor a threshold depends on the model."""
    values, labels = np.random.default_rng(0).normal(size=(rows, SENSORS)), np.arange(rows) % 1000 < 10
    values[labels, 0] += 30
    frame = pd.DataFrame(values, pd.date_range("2025", periods=rows, freq="min", name="time")).add_prefix("sensor ")
    frame.assign(label=labels.astype(int)).to_parquet(folder / "large.parquet")
    workspace = Workspace(folder / "workspace", [folder])
    data = workspace.datasets.add_paths([folder / "large.parquet"]).id
    model = workspace.models.add(tsad.fit(frame[~labels].iloc[:20_000], "pca"), "PCA").id
    print(f"{rows:,} rows x {SENSORS} sensors, {len(workspace.results.get(model, data).events):,} events")


def until_shown(tab: Dashboard, action: Callable[[], object], selector: str) -> float:
    start = time.perf_counter()
    action()
    tab.page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    seconds = time.perf_counter() - start
    tab.settle()
    return seconds


def until_redrawn(tab: Dashboard, action: Callable[..., object], *arguments: object) -> float:
    tab.page.evaluate(_STOPWATCH)
    action(*arguments)
    seconds = tab.page.evaluate("window.wait")
    tab.settle()
    return seconds


def measure(tab: Dashboard) -> dict[str, float]:
    page, chart = tab.page, '.tsad-chart[data-state="drawn"] .threshold:not([hidden])'
    waits = {"Page ready": until_shown(tab, lambda: page.goto(f"{tab.server.url}/train"), ".st-key-train-model label")}
    to_train, to_detect = (page.locator(".st-key-pages").get_by_role("link", name=name) for name in ("Train", "Detect"))
    waits["Detect, first time"] = until_shown(tab, to_detect.click, chart)
    waits["Switch to Train"] = until_shown(tab, to_train.click, ".st-key-train-model label")
    waits["Switch to Detect"] = until_shown(tab, to_detect.click, chart)
    waits["Move the threshold"] = median(until_redrawn(tab, tab.drag_threshold, by) for by in (-9, 9, -9, 9, -9))
    waits["Zoom"] = median(until_redrawn(tab, tab.drag_across, "score", 0.2, 0.8) for _ in range(5))
    return waits


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), playwright.chromium.launch(executable_path=shutil.which("chromium"))
        large_recording(folder, rows)
        with Server(folder / "workspace", "--folder", folder) as server:
            waits = measure(Dashboard(browser.new_page(), server, {}))
        with Server(folder / "empty") as server:
            tab = Dashboard(browser.new_page(), server, {})
            sample = tab.open("detect").get_by_role("button", name="Try the sample")
            waits["Sample: click to events"] = until_shown(tab, sample.click, '.tsad-chart[data-state="drawn"]')
    print("\n".join(f"{step:26} {seconds:6.2f} s" for step, seconds in waits.items()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
