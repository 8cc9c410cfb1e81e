"""Write a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tsad_core.errors import TsadError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` once the block succeeds."""
    target = Path(path)
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise TsadError(f"Could not write {target}: {error.strerror or error}. Nothing was changed.") from error
    finally:
        if draft.exists():
            draft.unlink()
