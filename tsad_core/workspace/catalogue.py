"""What datasets and models have in common: they are listed, found by ID, and have names of their own."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tsad_core.errors import TsadError
from tsad_core.storage.store import Store, locked


@dataclass(frozen=True)
class Named:
    id: str
    name: str
    added: str


class Catalogue[Entry: Named]:
    def __init__(self, folder: Path, noun: str, make: Callable[..., Entry]) -> None:
        self.folder, self._noun, self._make, self._store = folder, noun, make, Store(folder, f"{noun}.json")

    def all(self) -> list[Entry]:
        """Newest first."""
        entries = (self._make(**record) for record in self._store.records().values())
        return sorted(entries, key=lambda entry: entry.added, reverse=True)

    def find(self, id: str | None) -> Entry | None:
        return self._make(**record) if (record := self._store.read(id)) else None

    def entry(self, id: str) -> Entry:
        if (entry := self.find(id)) is None:
            raise TsadError(f"That {self._noun} is no longer in the workspace. Choose another, or add it again.")
        return entry

    def change(self, id: str, **fields: Any) -> Entry:
        """Set some fields of the entry, such as `name`."""
        with locked(self.folder):
            return self._save(replace(self.entry(id), **fields))

    def delete(self, id: str) -> None:
        with locked(self.folder):
            if self.find(id):
                self._store.remove(id)

    def _save(self, entry: Entry) -> Entry:
        """A name that another entry has gets a number."""
        taken = {other.name for other in self.all() if other.id != entry.id}
        names = (entry.name if number == 1 else f"{entry.name} ({number})" for number in count(1))
        entry = replace(entry, name=next(name for name in names if name not in taken))
        self._store.write(entry.id, asdict(entry))
        return entry
