"""The models in a workspace. Each is an ordinary model file, which always holds the latest tuning."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from tsad_core.api import Monitor, load
from tsad_core.errors import TsadError
from tsad_core.storage.files import replacing
from tsad_core.workspace.storage import (
    is_id,
    locked,
    now,
    read_json,
    records,
    remove,
    unused_name,
    write_json,
    writing,
)

_RECORD, _FILE = "model.json", "model.tsad"
_IN_MEMORY = 8


@dataclass(frozen=True)
class ModelEntry:
    id: str
    name: str
    kind: str  # its name in the registry
    added: str
    dataset: str | None = None  # what it was trained on; None if it was uploaded
    keywords: dict[str, Any] = field(default_factory=dict)  # of `tsad.fit`


class Models:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._slot: Callable[[str], dict[bytes, Monitor]] = lru_cache(_IN_MEMORY)(lambda id: {})

    def all(self) -> list[ModelEntry]:
        """Newest first."""
        entries = (ModelEntry(**record) for _, record in records(self.folder, _RECORD))
        return sorted(entries, key=lambda entry: entry.added, reverse=True)

    def find(self, id: str | None) -> ModelEntry | None:
        record = read_json(self.folder / str(id) / _RECORD) if is_id(id) else None
        return ModelEntry(**record) if record else None

    def entry(self, id: str) -> ModelEntry:
        if (entry := self.find(id)) is None:
            raise TsadError("That model is no longer in the workspace. Choose another, or train again.")
        return entry

    def path(self, id: str) -> Path:
        return self.folder / self.entry(id).id / _FILE

    def add(self, monitor: Monitor, name: str, **fields: Any) -> ModelEntry:
        """`fields` are `dataset` and `keywords`."""
        id = uuid.uuid4().hex[:12]
        with locked(self.folder):
            name = unused_name(name, {entry.name for entry in self.all()})
            entry = ModelEntry(id, name, monitor.model, now(), **fields)
            try:
                with writing():
                    (self.folder / id).mkdir()
                self._save(self.folder / id / _FILE, monitor)
                write_json(self.folder / id / _RECORD, asdict(entry))
            except TsadError:
                remove(self.folder / id / _RECORD)
                raise
        return entry

    def add_file(self, name: str, content: IO[bytes]) -> ModelEntry:
        """An uploaded model file, if it opens."""
        trial = self.folder / f".{uuid.uuid4().hex}.part"
        try:
            content.seek(0)
            with locked(self.folder), replacing(trial) as draft, draft.open("wb") as file:
                shutil.copyfileobj(content, file)
            return self.add(load(trial), name.removesuffix(".tsad"))
        finally:
            trial.unlink(missing_ok=True)

    def load(self, id: str) -> Monitor:
        """The same object until the file changes."""
        path, slot = self.path(id), self._slot(id)
        stamp = _stamp(path)
        if (monitor := slot.get(stamp)) is None:
            monitor = load(path)
            slot.clear()
            slot[stamp] = monitor
        return monitor

    def tune(self, id: str, change: Callable[[Monitor], Monitor]) -> Monitor:
        """Save `change(monitor)` at once, such as `lambda monitor: monitor.tuned(threshold=4)`."""
        with locked(self.folder):
            monitor = change(self.load(id))
            self._save(self.path(id), monitor)
        return monitor

    def rename(self, id: str, name: str) -> None:
        with locked(self.folder):
            name = unused_name(name, {entry.name for entry in self.all() if entry.id != id})
            entry = replace(self.entry(id), name=name)
            write_json(self.folder / id / _RECORD, asdict(entry))

    def delete(self, id: str) -> None:
        with locked(self.folder):
            if self.find(id):
                remove(self.folder / id / _RECORD)

    def _save(self, path: Path, monitor: Monitor) -> None:
        monitor.save(path)
        slot = self._slot(path.parent.name)
        slot.clear()
        slot[_stamp(path)] = monitor


def _stamp(path: Path) -> bytes:
    """Tells versions of a file apart, which its time alone may not: a zip ends with each member's checksum."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            file.seek(max(0, status.st_size - (1 << 16)))
            return hashlib.sha256(b"%d" % status.st_mtime_ns + file.read()).digest()
    except OSError:
        return b""
