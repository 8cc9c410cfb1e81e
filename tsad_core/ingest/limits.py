"""How large a file may be, and what to say about one that can't be opened."""

from collections.abc import Iterator
from contextlib import contextmanager

from tsad_core.errors import TsadError

LIMITS = {
    "bytes": 8 * 2**30,
    "unpacked bytes": 8 * 2**30,
    "bytes of JSON": 2**29,
    "rows": 100_000_000,
    "columns": 20_000,
    "cells": 500_000_000,
    "cells in a sheet": 100_000_000,
    "characters in a line": 2**21,
    "files in an archive": 5_000,
}


def check_limit(what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise TsadError(
            f"The file has more than {LIMITS[what]:,} {what}, which is the limit. "
            "Export a shorter period, a coarser step or fewer sensors."
        )


def check_shape(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on damaged bytes into a message."""
    try:
        yield
    except TsadError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except MemoryError as error:
        raise TsadError("There is not enough memory to read the file. Export a shorter period.") from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        cause = str(error).partition("\n")[0][:150]
        raise TsadError(f"The file can't be read as {kind} ({cause}). Export or copy it again.") from error
