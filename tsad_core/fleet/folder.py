"""A fleet's output folder: a versioned index, and a folder for each machine with a record of what was done there."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from tsad_core.errors import TsadError
from tsad_core.storage.store import Marker, Record, Store

FORMAT_VERSION = 2
INDEX = "fleet.json"
MODEL, DATA, SCORES, EVENTS = "model.tsad", "data.parquet", "scores.csv", "events.csv"


class FleetFolder:
    """A machine's record always has "machine", and has "problem" if its task failed."""

    def __init__(self, path: str | Path, kind: Literal["models", "results"]) -> None:
        self.path, self.kind = Path(path).resolve(), kind
        self.marker = Marker(self.path / INDEX, f"fleet {kind}", FORMAT_VERSION)
        self._store = Store(self.path / "machines", "record.json")

    def of(self, machine: str) -> Path:
        """An ID may hold anything, and differ from another by case alone, so its digest makes the name."""
        readable = re.sub(r"[^a-z0-9]+", "-", machine.lower())[:40].strip("-")
        digest = hashlib.sha256(machine.encode(errors="replace")).hexdigest()[:12]
        return self._store.folder / f"{readable or 'machine'}-{digest}"

    def index(self) -> Record:
        if not (index := self.marker.read()):
            step = "train" if self.kind == "models" else "score"
            raise TsadError(f"{self.path} holds no fleet's {self.kind}. Give a folder that `tsad fleet {step}` wrote.")
        return index

    def record(self, machine: str) -> Record:
        """Empty if there is none, or it is damaged: the machine is then done again."""
        with suppress(TsadError):
            return self._store.read(self.of(machine).name)
        return {}

    def records(self) -> dict[str, Record]:
        return {record["machine"]: record for record in self._store.records().values()}

    def write_record(self, record: Record) -> None:
        self._store.write(self.of(record["machine"]).name, record)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other commands out. The folder must be new, empty or a fleet's of this kind."""
        self.marker.claim()
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise TsadError(f"Another command is writing to {self.path}. Wait for it, or choose another.") from error
        with lock:
            yield
