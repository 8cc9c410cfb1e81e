"""Prior knowledge of which sensors may depend on which, from an edge list."""

from pathlib import Path
from typing import IO

from tsad_core.errors import TsadError
from tsad_core.ingest import read_cells


def read_edges(source: str | Path | IO[bytes]) -> list[tuple[str, str]]:
    """(source, target) pairs from the first two columns of a table. A header "source,target" is optional."""
    rows = [row[:2] for row in read_cells(source)]
    if not rows or not all(len(row) == 2 and all(row) for row in rows):
        raise TsadError("An edge list has a source and a target sensor on each line: A,B.")
    return [(a, b) for a, b in rows if (a.lower(), b.lower()) not in {("source", "target"), ("from", "to")}]
