"""Find a fleet's machines: in a folder of files, or in one file with an ID column."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.fleet.folder import INDEX
from tsad_core.ingest import read, split_machines
from tsad_core.storage.files import opened, visible


@dataclass(frozen=True, eq=False)
class Machine:
    id: str
    origin: list[Path] | Dataset  # its files, or its part of a shared file

    def data(self, remembered: Mapping[str, Any] | None, reading: Mapping[str, Any]) -> Dataset:
        return self.origin if isinstance(self.origin, Dataset) else read(self.origin, remembered, **reading)

    def digest(self) -> str:
        """Changes when its own data does, and not when a file is merely copied or another machine's rows change."""
        if isinstance(self.origin, list):
            return " ".join(file_digest(path) for path in self.origin)
        data = self.origin
        digest = hashlib.sha256(repr((data.sensors, data.units, data.descriptions)).encode())
        for part in (data.frame, data.labels, data.runs):
            if part is not None:
                digest.update(pd.util.hash_pandas_object(part).to_numpy())
        return digest.hexdigest()


def find_machines(
    source: Path, pattern: str, reading: Mapping[str, Any], remembered: Mapping[str, Any] | None = None
) -> list[Machine]:
    """In a folder, each file is a machine, and so is each subfolder. Only files that match `pattern` count."""
    if not source.is_dir():
        return [Machine(name, data) for name, data in split_machines(source, remembered, **reading)]
    files = defaultdict(list)
    for entry in _entries(source):
        name = entry.name if entry.is_dir() else Path(entry.name.removesuffix(".gz").removesuffix(".zip")).stem
        for path in _entries(entry) if entry.is_dir() else [entry]:
            if path.is_file() and fnmatch(path.name, pattern):
                files[name].append(path.resolve())
    if not files:
        raise TsadError(f"{source} has no files{'' if pattern == '*' else f' that match {pattern}'}.")
    return [Machine(name, paths) for name, paths in files.items()]


def file_digest(path: Path) -> str:
    """Empty if the file can't be read, which the machine's own task will then report."""
    try:
        with opened(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _entries(folder: Path) -> list[Path]:
    """A fleet's own output may lie among its machines."""
    return [path for path in visible(folder) if not (path / INDEX).exists()]
