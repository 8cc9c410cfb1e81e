"""Users' paths, and writing a file whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from tsad_core.errors import TsadError

# Windows refuses to replace a file that a reader has open, and to open one that is being replaced. Both pass at once.
when_free = retry(
    retry=retry_if_exception_type(PermissionError), wait=wait_random(0, 0.02), stop=stop_after_delay(3), reraise=True
)
# Hidden files, and what Windows, macOS, Office and file servers leave in folders.
_CLUTTER = re.compile(
    r"\..*|~\$.*|.*\.(tmp|lnk)|desktop\.ini|(eh)?thumbs\.db|\$recycle\.bin|system volume information|__macosx|@eadir",
    re.IGNORECASE,
)


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. `Path.expanduser` would refuse a name such as ~export.csv."""
    if not isinstance(path, str | os.PathLike):
        raise TsadError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name))


def visible(folder: Path) -> list[Path]:
    """What a person put in the folder."""
    return sorted(path for path in folder.glob("*") if not is_clutter(path.name))


@when_free
def opened(path: Path) -> BufferedReader:
    """A file to read, which another process may be `replacing`."""
    return path.open("rb")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` once the block succeeds. Links and permissions stay."""
    target = Path(os.path.realpath(expanded(path)))
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        if target.exists() and not target.is_file():
            raise TsadError(f"Could not write {path}: it is a folder, a device or a pipe. Give the name of a file.")
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        when_free(draft.replace)(target)
    except OSError as error:
        raise TsadError(f"Could not write {path}: {error.strerror or error}. Nothing was changed.") from error
    finally:
        if draft.exists():
            draft.unlink()
