"""The service at work on simulated pumps, inside the dashboard, until that stops. It sends no messages."""

import logging
import shutil
import threading
from functools import cache
from pathlib import Path

import pandas as pd

import tsad_core as tsad
from tsad_app.locations import SITE
from tsad_app.sample import OFF_RULE
from tsad_core.service import Config, Service

FOLDER = "sample-service"
_FEED_SECONDS = 5
_DAY = pd.Timedelta("1D")
_HEALTHY = {"plant_faults.csv": "plant_healthy.csv", "months_running.csv": "months_healthy.csv"}
_NOW_IN_FILE = {"plant_faults.csv": "2025-03-25 06:00", "months_running.csv": "2026-07-01"}
_PUMPS = {  # the file; how much later in it this pump is, in whole days; and for how long it has sent nothing
    "Pump 1": ("plant_faults.csv", 0 * _DAY, 0 * _DAY),
    "Pump 2": ("months_running.csv", 0 * _DAY, 0 * _DAY),
    "Pump 3": ("plant_faults.csv", _DAY, 0 * _DAY),
    "Pump 4": ("plant_faults.csv", _DAY, _DAY / 4),
}

started: set[Path] = set()


@cache
def start(workspace: Path) -> None:
    """Once for each workspace, in the background."""
    shutil.rmtree(folder := workspace / FOLDER, ignore_errors=True)
    folder.mkdir()
    started.add(workspace)
    threading.Thread(target=_run, args=[folder], daemon=True).start()


def _run(folder: Path) -> None:
    """Times are moved so that the chosen moment of each file is now. A row is written when its time comes."""
    began, waiting, text = pd.Timestamp.now("UTC").floor("5min"), {}, '[service]\nevery = "2s"\n'
    shifts = {file: began - pd.Timestamp(moment, tz="UTC") for file, moment in _NOW_IN_FILE.items()}
    for file, healthy in _HEALTHY.items():
        tsad.fit(_moved(healthy, shifts[file]), off=OFF_RULE).save(folder / f"{file}.tsad")
    for name, (file, later, silence) in _PUMPS.items():
        rows = _moved(file, shifts[file] - later).frame
        waiting[folder / f"{name}.csv"] = rows[: began - silence] if silence else rows
        text += f'[machines."{name}"]\nmodel = "{file}.tsad"\nfile = "{name}.csv"\nsince = 2000-01-01\n'
    (folder / "plant.toml").write_text(text)
    logging.getLogger("tsad.service").setLevel(logging.WARNING)
    service, stop = Service(Config.read(folder / "plant.toml"), folder), threading.Event()
    _write_due(waiting)
    threading.Thread(target=service.run, args=[stop], daemon=True).start()
    while not stop.wait(_FEED_SECONDS):
        _write_due(waiting)


def _moved(file: str, shift: pd.Timedelta) -> tsad.Dataset:
    data = tsad.read(SITE / "sample_data" / file)
    return data.take(slice(None), data.frame.index.tz_localize("UTC") + shift)


def _write_due(waiting: dict[Path, pd.DataFrame]) -> None:
    for path, rows in waiting.items():
        if due := rows.index.searchsorted(pd.Timestamp.now("UTC")):
            rows[:due].to_csv(path, mode="a", header=not path.exists())
            waiting[path] = rows[due:]
