"""Users' paths, and writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tsad_core.errors import TsadError


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. `Path.expanduser` would refuse a name such as ~export.csv."""
    if not isinstance(path, str | os.PathLike):
        raise TsadError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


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
        draft.replace(target)
    except OSError as error:
        raise TsadError(f"Could not write {path}: {error.strerror or error}. Nothing was changed.") from error
    finally:
        if draft.exists():
            draft.unlink()
