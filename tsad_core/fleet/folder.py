"""A fleet's output folder: a versioned index, and a folder for each machine with a record of what was done there."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from tsad_core.errors import TsadError
from tsad_core.storage.files import replacing

FORMAT_VERSION = 1
INDEX, RECORD = "fleet.json", "record.json"
MODEL, DATA, SCORES, EVENTS = "model.tsad", "data.parquet", "scores.csv", "events.csv"

Record = dict[str, Any]  # always has "machine"; "problem" if its job failed


@dataclass(frozen=True)
class FleetFolder:
    path: Path
    kind: Literal["models", "results"]

    def place(self, machine: str) -> Path:
        """An ID may hold anything, and differ from another by case alone, so its digest makes the name."""
        readable = re.sub(r"[^a-z0-9]+", "-", machine.lower())[:40].strip("-")
        digest = hashlib.sha256(machine.encode(errors="replace")).hexdigest()[:12]
        return self.path / "machines" / f"{readable or 'machine'}-{digest}"

    def is_one(self) -> bool:
        return _read(self.path / INDEX).get("format") == f"tsad fleet {self.kind}"

    def index(self) -> dict[str, Any]:
        index = _read(self.path / INDEX)
        if not self.is_one() or not isinstance(index.get("version"), int):
            command = "train" if self.kind == "models" else "score"
            raise TsadError(
                f"{self.path} holds no fleet's {self.kind}. Give a folder that `tsad fleet {command}` wrote."
            )
        if index["version"] > FORMAT_VERSION:
            raise TsadError(f"{self.path} has format version {index['version']}. Upgrade tsad to open it.")
        return index

    def write_index(self, **content: Any) -> None:
        _write(self.path / INDEX, {"format": f"tsad fleet {self.kind}", "version": FORMAT_VERSION, **content})

    def record(self, machine: str) -> Record:
        """Empty if there is none."""
        return _read(self.place(machine) / RECORD)

    def records(self) -> dict[str, Record]:
        found = (_read(path) for path in sorted(self.path.glob(f"machines/*/{RECORD}")))
        return {record["machine"]: record for record in found if "machine" in record}

    def write_record(self, record: Record) -> None:
        place = self.place(record["machine"])
        _make(place)
        _write(place / RECORD, record)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Claim the folder for one run. It must be new, empty or a fleet's of this kind."""
        _make(self.path)
        if not any(self.path.glob("[!.]*")):
            self.write_index()
        elif not self.is_one():
            raise TsadError(f"{self.path} already holds other files. Choose a new folder for the {self.kind}.")
        self.index()
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise TsadError(f"Another run is writing to {self.path}. Wait for it, or choose another folder.") from error
        with lock:
            yield


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TsadError(f"Could not make the folder {folder}: {error.strerror}.") from error


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def _write(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1))
