"""Small JSON files, locks and folders, written so that a crash or a full disk leaves the old state whole."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from tsad_core.errors import TsadError
from tsad_core.storage.files import opened, replacing

_ID = re.compile(r"[0-9a-f]{12}")


def digest(*parts: Any) -> str:
    """An ID for some JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def is_id(text: object) -> bool:
    """IDs come from the address bar too, so nothing else may become part of a path."""
    return isinstance(text, str) and bool(_ID.fullmatch(text))


def now() -> str:
    return datetime.now(UTC).isoformat()


def read_json(path: Path, default: Any = None) -> Any:
    try:
        with opened(path) as file:
            return json.load(file)
    except FileNotFoundError:
        return default
    except OSError as error:
        raise TsadError(f"Could not read the workspace file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise TsadError(f"The workspace file {path} is damaged. Restore it from a backup, or delete it.") from error


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=1)
    with writing():
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text)


def records(folder: Path, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The ID and record of each item in the folder. An item exists once its record does, and while it can be read."""
    for path in folder.glob(f"*/{name}"):
        try:
            if is_id(path.parent.name) and (record := read_json(path)):
                yield path.parent.name, record
        except TsadError:
            continue


def remove(record: Path) -> None:
    """Delete an item's record, and then the rest of its folder."""
    with writing():
        record.unlink(missing_ok=True)
    shutil.rmtree(record.parent, ignore_errors=True)


def unused_name(name: str, taken: set[str]) -> str:
    candidates = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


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
        raise TsadError(f"Could not write to the workspace: {error.strerror or error}. Nothing was changed.") from error
