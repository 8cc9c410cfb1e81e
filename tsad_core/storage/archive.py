"""The model file: a zip of one JSON manifest and the NumPy arrays that it points to. Never pickle."""

import errno
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from tsad_core.errors import Damaged, TsadError
from tsad_core.storage.files import expanded, opened, replacing

FORMAT_VERSION = 2
MOST_BYTES = 2 << 30
_MANIFEST = "manifest.json"


def write_archive(path: str | Path, kind: str, state: dict[str, Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        pack(file, kind, state)


def pack(file: IO[bytes], kind: str, state: dict[str, Any]) -> None:
    arrays: dict[str, np.ndarray] = {}

    def point_to(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = f"{len(arrays)}.npy"
        arrays[name] = value
        return {"$array": [name]}

    manifest = json.dumps({"format": f"tsad {kind}", "version": FORMAT_VERSION, "state": state}, default=point_to)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive[Built](path: str | Path, kind: str, build: Callable[[dict[str, Any]], Built]) -> Built:
    """What `build` makes of the stored state. Only a file that fails to unpack, by its checksums, is called damaged."""
    try:
        with opened(expanded(path)) as file:
            state = unpack(file, kind)
    except OSError as error:
        raise TsadError(f"Could not open {path}: {error.strerror}.") from error
    try:
        return build(state)
    except TsadError:
        raise
    except Exception as error:
        raise TsadError(
            f"This {kind} file is whole, but could not be used here ({type(error).__name__}: {error}). "
            "Unless the file was edited, the cause lies in this computer or its installation."
        ) from error


def unpack(file: IO[bytes], kind: str) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(file) as archive:
            return _state(archive, kind)
    except TsadError:
        raise
    except MemoryError as error:
        raise TsadError(f"Memory ran out while opening this {kind} file. Close other programs.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # the disk's fault, not a wild seek
            raise
        raise Damaged(f"This is not a tsad {kind} file, or it is damaged. Use another copy, or train again.") from error


def _state(archive: zipfile.ZipFile, kind: str) -> dict[str, Any]:
    def fetch(item: dict[str, Any]) -> Any:
        if not isinstance(item.get("$array"), list):  # a sensor may be called "$array", but never maps to a list
            return item
        with archive.open(item["$array"][0]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise TsadError(f"This {kind} file unpacks to more than the limit of {MOST_BYTES >> 30} GB.")
    manifest = json.loads(archive.read(_MANIFEST), object_hook=fetch)
    if manifest["format"] != f"tsad {kind}":
        raise ValueError(manifest["format"])
    if manifest["version"] > FORMAT_VERSION:
        raise TsadError(f"This {kind} file has format version {manifest['version']}. Upgrade tsad to open it.")
    return manifest["state"]
