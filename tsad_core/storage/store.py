"""Folders of small JSON records, written so that a crash or a full disk leaves the old state whole."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from tsad_core.errors import TsadError
from tsad_core.storage.files import opened, replacing, visible, when_free

Record = dict[str, Any]

_ID = re.compile(r"([a-z0-9-]{1,40}-)?[0-9a-f]{12}")  # IDs come from the address bar too, and become part of a path


@dataclass(frozen=True)
class Store:
    """A subfolder for each item, named by its ID. An item exists once its record does, and while that can be read."""

    folder: Path
    record_name: str

    def read(self, id: str | None) -> Record:
        """Empty if there is no such item."""
        return read_json(self.folder / id / self.record_name, {}) if id and _ID.fullmatch(id) else {}

    def records(self) -> dict[str, Record]:
        found = {}
        for id in self.ids():
            with suppress(TsadError):
                found[id] = self.read(id)
        return {id: record for id, record in found.items() if record}

    def ids(self) -> list[str]:
        """Those of damaged records too."""
        return sorted(path.parent.name for path in self.folder.glob(f"*/{self.record_name}"))

    def write(self, id: str, record: Record) -> None:
        write_json(self.folder / id / self.record_name, record)

    def remove(self, id: str) -> None:
        """The record goes first, so that half an item is never listed."""
        with writing():
            when_free((self.folder / id / self.record_name).unlink)(missing_ok=True)
        shutil.rmtree(self.folder / id, ignore_errors=True)


@dataclass(frozen=True)
class Marker:
    """The file that says what a folder holds, and in which version of its format."""

    path: Path
    holds: str
    version: int

    def read(self) -> Record:
        """Empty if the folder holds something else."""
        about = read_json(self.path) if self.path.is_file() else None
        if not isinstance(about, dict) or about.get("format") != f"tsad {self.holds}":
            return {}
        if about.get("version") not in range(1, self.version + 1):
            raise TsadError(f"{self.path.parent} has format version {about.get('version')}. Upgrade tsad to open it.")
        return about

    def write(self, **content: Any) -> None:
        write_json(self.path, content | {"format": f"tsad {self.holds}", "version": self.version})

    def claim(self) -> None:
        """Mark a new or empty folder, and bring an older mark up to date, so that an older tsad keeps out."""
        folder = self.path.parent
        if not (about := self.read()):
            if folder.is_file() or visible(folder):
                what = "is a file" if folder.is_file() else "already holds other files"
                raise TsadError(f"{folder} {what}. Give a new or empty folder for the {self.holds}.")
            self.write()
        elif about["version"] < self.version:
            with suppress(TsadError):  # what can't be written to can still be looked at
                self.write(**about)


def digest(*parts: Any) -> str:
    """An ID for some JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def now() -> str:
    return datetime.now(UTC).isoformat()


def read_json(path: Path, default: Any = None) -> Any:
    try:
        with opened(path) as file:
            return json.load(file)
    except FileNotFoundError:
        return default
    except OSError as error:
        raise TsadError(f"Could not read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise TsadError(f"The file {path} is damaged. Restore it from a backup, or delete it.") from error


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=1)
    with writing():
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other threads and processes from changing anything in this folder."""
    with writing():
        lock = FileLock(folder / ".lock").acquire(poll_interval=0.005)
    with lock:
        yield


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise TsadError(f"Could not write {error.filename or 'to the disk'}: {cause}. Nothing was changed.") from error
