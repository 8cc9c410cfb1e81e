"""The server's memory after each of many uploads, on Linux: `python -m benchmarks.uploads [COUNT]`."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from playwright.sync_api import sync_playwright

from tests.browser.driving import Dashboard
from tests.servers import Server

_ROWS, _SENSORS = 80_000, 50  # 30 MB as CSV


def write_week(path: Path, seed: int) -> None:
    readings = pl.DataFrame(np.random.default_rng(seed).normal(50, 5, (_ROWS, _SENSORS)))
    times = pl.Series("time", pd.date_range("2025-01-13", periods=_ROWS, freq="min").to_numpy())
    readings.insert_column(0, times).write_csv(path, float_precision=4, datetime_format="%Y-%m-%d %H:%M")


def megabytes(server: Server) -> dict[str, int]:
    """Its own memory, and mapped files, which the system takes back when it needs to."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return {kind: int(size) >> 10 for kind, size in re.findall(r"Rss(Anon|File):\s*(\d+)", status)}


def main(count: int = 12) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright, Server(Path(name) / "w") as server:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = (tab := Dashboard(browser.new_page(), server, {})).open()
        for number in range(1, count + 1):
            write_week(file := Path(name) / f"week {number}.csv", number)
            if number > 1:
                tab.click("Add data")
            page.get_by_label("Sensor readings").set_input_files(file)
            page.get_by_role("button", name="Open").last.click()
            page.get_by_label("Sensor readings").wait_for(state="detached")
            tab.settle()
            file.unlink()
            print(f"upload {number}: {megabytes(server)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
