"""One machine's training or scoring, as it runs on a worker."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tsad_core.api import fit_tuned, load, tuned
from tsad_core.exports import events_table, row_table, write_snapshot, write_table
from tsad_core.fleet.folder import DATA, EVENTS, MODEL, SCORES, FleetFolder
from tsad_core.fleet.machines import Machine
from tsad_core.fleet.ranking import summarise
from tsad_core.storage.store import Record

_OUTPUTS = {"models": (MODEL,), "results": (SCORES, EVENTS, MODEL, DATA)}


class MachineTask:
    """`work(machine, its folder)` gives the facts for its record, and depends only on its data and on `recipe`."""

    def __init__(self, machine: Machine, folder: FleetFolder, work: Callable[..., Record], *recipe: Any) -> None:
        inputs = json.dumps([machine.digest(), *recipe], sort_keys=True, default=str)
        self.machine, self.folder, self.work = machine, folder, work
        self.fingerprint = hashlib.sha256(inputs.encode()).hexdigest()

    def is_done(self) -> bool:
        record, folder = self.folder.record(self.machine.id), self.folder.of(self.machine.id)
        unchanged = record.get("fingerprint") == self.fingerprint and "problem" not in record
        return unchanged and all((folder / name).is_file() for name in _OUTPUTS[self.folder.kind])

    def __call__(self) -> Record:
        if not self.is_done():  # Dask may repeat a finished task when the worker that did it dies
            name = self.machine.id
            earlier = self.folder.record(name) or {"machine": name, "problem": "It was interrupted."}
            self.folder.write_record(earlier | {"fingerprint": None})  # its files are about to change
            facts = self.work(self.machine, self.folder.of(name))
            self.folder.write_record({"machine": name, "fingerprint": self.fingerprint, **facts})
        return {}


def train(reading: Record, tuning: Record, keywords: Record, machine: Machine, folder: Path) -> Record:
    monitor = fit_tuned(machine.data(None, reading), tuning, **keywords)
    monitor.save(folder / MODEL)
    return {"reading": monitor.provenance.reading}


def score(reading: Record, tuning: Record, model: Path, machine: Machine, folder: Path) -> Record:
    monitor = tuned(load(model), tuning)
    data = machine.data(monitor.provenance.reading, reading)
    result = monitor.score(data)
    write_table(folder / SCORES, row_table(result.to_frame()))
    write_table(folder / EVENTS, events_table(result.events))
    monitor.save(folder / MODEL)
    return summarise(result) | {"reading": write_snapshot(data, folder / DATA)}
