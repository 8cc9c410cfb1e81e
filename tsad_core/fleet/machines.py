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


@dataclass(frozen=True, eq=False)
class Machine:
    id: str
    source: list[Path] | Dataset  # its files, or its part of a shared file

    def data(self, remembered: Mapping[str, Any] | None, reading: Mapping[str, Any]) -> Dataset:
        return self.source if isinstance(self.source, Dataset) else read(self.source, remembered, **reading)

    def digest(self) -> str:
        """Changes when its own data does, and not when a file is merely copied or another machine's rows change."""
        if isinstance(self.source, list):
            return " ".join(file_digest(path) for path in self.source)
        data = self.source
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
    for entry in _visible(source):
        name = entry.name if entry.is_dir() else Path(entry.name.removesuffix(".gz").removesuffix(".zip")).stem
        for path in _visible(entry) if entry.is_dir() else [entry]:
            if path.is_file() and fnmatch(path.name, pattern):
                files[name].append(path.resolve())
    if not files:
        raise TsadError(f"{source} has no files{'' if pattern == '*' else f' that match {pattern}'}.")
    return [Machine(name, paths) for name, paths in files.items()]


def file_digest(path: Path) -> str:
    """Empty if the file can't be read, which the machine's own job will then report."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _visible(folder: Path) -> list[Path]:
    """All but hidden entries and fleets' own output."""
    return sorted(path for path in folder.glob("[!.]*") if not (path / INDEX).exists())
