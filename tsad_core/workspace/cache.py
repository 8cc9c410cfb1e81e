"""Copies that can be made again, kept as arrays that open at once and take no memory until they are read."""

import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.storage.files import replacing
from tsad_core.storage.store import digest, read_json, write_json

MOST_BYTES = 8 << 30
# An upgrade may read or score differently, so it starts afresh.
_CODE_VERSION = max(path.stat().st_mtime for path in Path(__file__).parents[1].rglob("*.py"))


@dataclass(frozen=True)
class Cache:
    folder: Path
    most_bytes: int = MOST_BYTES

    def fetch[Kept](
        self, key: str, make: Callable[[], Kept], save: Callable[[Path, Kept], None], load: Callable[[Path], Kept]
    ) -> Kept:
        """The copy under `key`, made if need be. Work goes on without a copy that is damaged or has no room."""
        place = self.folder / digest(key, _CODE_VERSION)
        with suppress(OSError, ValueError, EOFError, TypeError, TsadError):
            os.utime(place)
            return load(place)
        made, draft = make(), self.folder / f".{uuid.uuid4().hex}.part"
        try:
            draft.mkdir(parents=True)
            save(draft, made)
            with FileLock(self.folder / ".lock"):
                shutil.rmtree(place, ignore_errors=True)
                draft.replace(place)
                self._trim()
            return load(place)
        except OSError, TsadError:
            return made
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def clear(self) -> None:
        for place in self.folder.glob("[!.]*"):
            shutil.rmtree(place, ignore_errors=True)

    def _trim(self) -> None:
        """Drop the copies that were used longest ago, but never the newest."""
        total = 0
        for rank, place in enumerate(sorted(self.folder.glob("[!.]*"), key=os.path.getmtime, reverse=True)):
            total += sum(file.stat().st_size for file in place.rglob("*"))
            if rank and total > self.most_bytes:
                shutil.rmtree(place, ignore_errors=True)


def save_arrays(folder: Path, arrays: dict[str, np.ndarray | None]) -> None:
    present = {name: array for name, array in arrays.items() if array is not None}
    write_json(folder / "arrays.json", list(present))  # so that one which goes missing is noticed
    for name, array in present.items():
        with replacing(folder / f"{name}.npy") as draft, draft.open("wb") as file:
            np.save(file, array, allow_pickle=False)


def load_arrays(folder: Path) -> dict[str, np.ndarray]:
    names = read_json(folder / "arrays.json")
    return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}


def save_dataset(folder: Path, data: Dataset) -> None:
    save_arrays(folder, {"values": np.asfortranarray(data.frame.to_numpy())})  # a chart reads a sensor at a time
    beside = {name: series for name, series in (("labels", data.labels), ("runs", data.runs)) if series is not None}
    rows = pd.DataFrame({name: series.array for name, series in beside.items()}, data.frame.index)
    rows.assign(row=False).to_parquet(folder / "rows.parquet")  # a table with no column would lose its length
    if data.out_of_range is not None:
        data.out_of_range.to_parquet(folder / "out_of_range.parquet")
    about = {name: getattr(data, name) for name in ("sensors", "units", "descriptions", "options", "notes", "states")}
    write_json(folder / "about.json", about | {"names": {name: series.name for name, series in beside.items()}})


def load_dataset(folder: Path) -> Dataset:
    about, rows = read_json(folder / "about.json"), pd.read_parquet(folder / "rows.parquet")
    values = np.asarray(np.load(folder / "values.npy", mmap_mode="r"))
    return Dataset(
        pd.DataFrame(values, rows.index, about["sensors"], copy=False),
        **{column: rows[column].rename(name) for column, name in about["names"].items()},
        **{name: about[name] for name in ("units", "descriptions", "options", "states")},
        notes=tuple(about["notes"]),
        out_of_range=pd.read_parquet(flags) if (flags := folder / "out_of_range.parquet").exists() else None,
    )
