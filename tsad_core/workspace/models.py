"""The models in a workspace. Each is an ordinary model file, which always holds the latest tuning."""

import hashlib
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from tsad_core.api import Monitor, load
from tsad_core.errors import TsadError
from tsad_core.storage.files import opened
from tsad_core.storage.store import locked, now, writing
from tsad_core.workspace.catalogue import Catalogue, Named

_FILE = "model.tsad"
_IN_MEMORY = 8


@dataclass(frozen=True)
class ModelEntry(Named):
    kind: str  # its name in the registry
    dataset: str | None = None  # what it was trained on; None if it was uploaded
    keywords: dict[str, Any] = field(default_factory=dict)  # of `tsad.fit`


class Models(Catalogue[ModelEntry]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "model", ModelEntry)
        self._slot: Callable[[str], dict[bytes, Monitor]] = lru_cache(_IN_MEMORY)(lambda id: {})

    def path(self, id: str) -> Path:
        return self.folder / self.entry(id).id / _FILE

    def add(self, monitor: Monitor, name: str, **fields: Any) -> ModelEntry:
        """`fields` are `dataset` and `keywords`."""
        id = uuid.uuid4().hex[:12]
        with locked(self.folder):
            try:
                with writing():
                    (self.folder / id).mkdir()
                self._write(self.folder / id / _FILE, monitor)
                return self._save(ModelEntry(id, name, now(), monitor.model, **fields))
            except TsadError:
                self._store.remove(id)
                raise

    def add_file(self, name: str, content: IO[bytes]) -> ModelEntry:
        """An uploaded model file, if it opens."""
        with writing(), TemporaryDirectory(".part", ".", self.folder.parent) as folder:
            content.seek(0)
            Path(folder, _FILE).write_bytes(content.read())
            return self.add(load(Path(folder, _FILE)), name.removesuffix(".tsad"))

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
            self._write(self.path(id), monitor)
        return monitor

    def rename(self, id: str, name: str) -> None:
        self.change(id, name=name)

    def _write(self, path: Path, monitor: Monitor) -> None:
        monitor.save(path)
        slot = self._slot(path.parent.name)
        slot.clear()
        slot[_stamp(path)] = monitor


def _stamp(path: Path) -> bytes:
    """Tells versions of a file apart, which its time alone may not: a zip ends with each member's checksum."""
    try:
        with opened(path) as file:
            status = os.fstat(file.fileno())
            file.seek(max(0, status.st_size - (1 << 16)))
            return hashlib.sha256(b"%d" % status.st_mtime_ns + file.read()).digest()
    except OSError:
        return b""
