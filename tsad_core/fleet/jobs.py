"""One machine's training or scoring, as it runs on a worker."""

import hashlib
import json
import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from tsad_core.api import load
from tsad_core.api.tuning import fit_tuned, tuned
from tsad_core.errors import TsadError
from tsad_core.exports import events_table, row_table, write_table
from tsad_core.fleet.folder import DATA, EVENTS, MODEL, SCORES, FleetFolder, Record
from tsad_core.fleet.machines import Machine, file_digest
from tsad_core.fleet.ranking import summarise
from tsad_core.fleet.snapshot import write_snapshot

_ONE_AT_A_TIME = threading.Lock()  # a Dask worker may have threads, but seeds belong to the whole process


@dataclass(frozen=True, eq=False)
class Job:
    machine: Machine
    folder: FleetFolder
    reading: dict[str, Any]
    tuning: dict[str, Any]

    outputs: ClassVar[tuple[str, ...]]

    @property
    def place(self) -> Path:
        return self.folder.place(self.machine.id)

    @cached_property
    def fingerprint(self) -> str:
        """Of everything that the outputs depend on."""
        inputs = [self.machine.digest(), self.reading, self.tuning, self._recipe()]
        return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()

    def is_done(self) -> bool:
        record = self.folder.record(self.machine.id)
        unchanged = record.get("fingerprint") == self.fingerprint and "problem" not in record
        return unchanged and all((self.place / name).is_file() for name in self.outputs)

    def run(self) -> Record:
        """Never raises: whatever goes wrong with one machine becomes its record's problem."""
        try:
            with _ONE_AT_A_TIME:
                facts = self._work() | {"fingerprint": self.fingerprint}
        except TsadError as error:
            facts = {"problem": str(error)}
        except Exception as error:
            facts = {"problem": f"Unexpected {type(error).__name__}: {error}"}
        return {"machine": self.machine.id, **facts}

    def _begin_writing(self) -> None:
        """From here on, the record of an earlier run no longer describes the files."""
        if not self.is_done():  # Dask may repeat a finished job when the worker that did it dies
            unfinished = {"problem": "The run stopped before it finished.", "fingerprint": self.fingerprint}
            self.folder.write_record({"machine": self.machine.id, **unfinished})

    def _recipe(self) -> Any:
        raise NotImplementedError

    def _work(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Training(Job):
    keywords: dict[str, Any]  # of `fit`

    outputs = (MODEL,)

    def _recipe(self) -> Any:
        return self.keywords

    def _work(self) -> dict[str, Any]:
        monitor = fit_tuned(self.machine.data(None, self.reading), self.tuning, **self.keywords)
        self._begin_writing()
        monitor.save(self.place / MODEL)
        return {"reading": monitor.provenance.reading}


@dataclass(frozen=True, eq=False)
class Scoring(Job):
    model: Path

    outputs = (SCORES, EVENTS, MODEL, DATA)

    def _recipe(self) -> Any:
        return file_digest(self.model)

    def _work(self) -> dict[str, Any]:
        monitor = tuned(load(self.model), self.tuning)
        data = self.machine.data(monitor.provenance.reading, self.reading)
        result = monitor.score(data)
        self._begin_writing()
        write_table(self.place / SCORES, row_table(result.to_frame()))
        write_table(self.place / EVENTS, events_table(result.events))
        monitor.save(self.place / MODEL)
        return summarise(result) | {"reading": write_snapshot(data, self.place / DATA)}
