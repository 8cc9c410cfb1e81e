"""The data in a workspace: its files, how they are read, and what the user has said about them."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import OPTIONS, read
from tsad_core.storage.store import digest, locked, now, read_json, write_json
from tsad_core.workspace.cache import Cache, load_dataset, save_dataset
from tsad_core.workspace.catalogue import Catalogue, Named
from tsad_core.workspace.data_files import DataFile, DataFiles

_IN_MEMORY = 4


@dataclass(frozen=True)
class DatasetEntry(Named):
    files: list[DataFile]
    options: dict[str, Any] = field(default_factory=dict)  # the user's overrides of `tsad.read`
    remembered: dict[str, Any] = field(default_factory=dict)  # hints from an earlier file of the same export
    labels_file: DataFile | None = None
    healthy: str | None = None  # the dataset that models for this one are trained on, if it is another
    fetched: dict[str, Any] = field(default_factory=dict)  # its "source" and "query", if it came from a database


class Datasets(Catalogue[DatasetEntry]):
    def __init__(self, folder: Path, files: DataFiles, cache: Cache) -> None:
        super().__init__(folder, "dataset", DatasetEntry)
        self.files, self._cache = files, cache
        self._opened = lru_cache(_IN_MEMORY)(self._open)

    def add(self, uploads: Iterable[tuple[str, IO[bytes]]], name: str | None = None, **fields: Any) -> DatasetEntry:
        """One dataset from (file name, content) pairs, not yet read. The same files and `options` give the same one.

        `fields` are `options` and `remembered`.
        """
        with locked(self.folder):
            return self._add([self.files.store(*upload) for upload in uploads], name, **fields)

    def add_paths(self, paths: Iterable[str | Path], name: str | None = None, **fields: Any) -> DatasetEntry:
        """As `add`, for files in the named folders. They stay where they are, and are read again when they change."""
        with locked(self.folder):
            return self._add([self.files.link(path) for path in paths], name, **fields)

    def keep_fetched(
        self, id: str | None, name: str, upload: tuple[str, IO[bytes]], fetched: dict[str, Any]
    ) -> DatasetEntry:
        """Rows from a database: as new data, or in place of that dataset's."""
        with locked(self.folder):
            entry = self.entry(id) if id else DatasetEntry(digest(name, now()), name, now(), [])
            kinds = {kind: fetched["reading"][kind] for kind in fetched["reading"].keys() & {"states", "on_change"}}
            files, remembered = [self.files.store(*upload)], entry.remembered | kinds
            entry = self._save(replace(entry, files=files, remembered=remembered, fetched=fetched))
            self._drop_unused_files()
        return entry

    def attach_labels(self, id: str, upload: tuple[str, IO[bytes]] | None) -> DatasetEntry:
        """Give the dataset a file of labels, or take it away."""
        with locked(self.folder):
            return self._save(replace(self.entry(id), labels_file=upload and self.files.store(*upload)))

    def delete(self, id: str) -> None:
        """Also deletes its documents and cached copies. Files in the named folders are left alone."""
        super().delete(id)
        with locked(self.folder):
            self._drop_unused_files()
        self._cache.clear()
        self._opened.cache_clear()

    def load(self, id: str) -> Dataset:
        """Read once, then from a fast copy. Raises the reader's TsadError or Question. The values are read-only."""
        return self._opened(self._reading(id))

    def keyed(self, id: str) -> tuple[str, Dataset]:
        """`key` and `load` of one and the same reading, whatever another tab changes meanwhile."""
        reading = self._reading(id)
        return digest(reading), self._opened(reading)

    def key(self, id: str) -> str:
        """Changes whenever `load` would give something else: key caches on it."""
        return digest(self._reading(id))

    def paths(self, id: str) -> list[Path]:
        return [self.files.path(file) for file in self.entry(id).files]

    def document(self, id: str, name: str, default: Any = None) -> Any:
        """A small JSON value that is kept with the dataset, such as "verdicts"."""
        return read_json(self._document_path(id, name), default)

    def update_document(self, id: str, name: str, change: Callable[[Any], Any], default: Any = None) -> Any:
        """Store `change(current value)`. Nobody else's change can come between the reading and the writing."""
        with locked(self.folder):
            changed = change(self.document(id, name, default))
            write_json(self._document_path(id, name), changed)
        return changed

    def plan(self, id: str) -> dict[str, Any]:
        """What healthy means in this dataset: fields of Plan, to pass to `tsad.fit`."""
        return self.document(id, "plan", {})

    def update_plan(self, id: str, **fields: Any) -> dict[str, Any]:
        """Set some fields of the plan. An empty one is dropped."""

        def changed(plan: dict[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in (plan | fields).items() if value or value is False}

        return self.update_document(id, "plan", changed, {})

    def healthy_for(self, id: str) -> DatasetEntry:
        """The dataset to train on for this one: its separate healthy file, or itself."""
        entry = self.entry(id)
        return self.find(entry.healthy) or entry

    def _add(self, files: Sequence[DataFile], name: str | None, **fields: Any) -> DatasetEntry:
        if not files:
            raise TsadError("Choose at least one file.")
        id = digest([file.get("digest") or file["path"] for file in files], fields.get("options") or {})
        name = name or files[0]["name"] + (f" and {len(files) - 1} more" if len(files) > 1 else "")
        return self.find(id) or self._save(DatasetEntry(id, name, now(), list(files), **fields))

    def _save(self, entry: DatasetEntry) -> DatasetEntry:
        if any(OPTIONS[name].kind == "file" for name in entry.options.keys() & OPTIONS.keys()):
            raise TsadError("A reading option can't name a file here. Upload the file of labels instead.")
        return super()._save(entry)

    def _drop_unused_files(self) -> None:
        if len(left := self.all()) == len(self._store.ids()):  # a damaged record may still need its files
            used = (file for entry in left for file in [*entry.files, entry.labels_file or {}])
            self.files.keep_only({file.get("digest", "") for file in used})

    def _document_path(self, id: str, name: str) -> Path:
        machine = self.entry(id).options.get("machine")  # what was said of one machine doesn't hold for the next
        return self.folder / id / "documents" / ("" if machine is None else digest(machine)) / f"{name}.json"

    def _reading(self, id: str) -> str:
        """All that decides what is read, as JSON."""
        entry = self.entry(id)
        files = [*entry.files, *([entry.labels_file] if entry.labels_file else [])]
        labels = {"labels_file": str(self.files.path(entry.labels_file))} if entry.labels_file else {}
        reading = {
            "paths": [str(self.files.path(file)) for file in entry.files],
            "keywords": entry.options | labels | {"remembered": entry.remembered},
            "versions": [self.files.version(file) for file in files],
        }
        return json.dumps(reading, sort_keys=True)

    def _open(self, reading: str) -> Dataset:
        paths, keywords = (json.loads(reading)[part] for part in ("paths", "keywords"))
        return self._cache.fetch(reading, lambda: read(paths, **keywords), save_dataset, load_dataset)
