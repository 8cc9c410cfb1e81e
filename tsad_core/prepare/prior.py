"""Prior knowledge of which sensors may depend on which, from an edge list."""

from pathlib import Path
from typing import IO

import pandas as pd

from tsad_core.errors import TsadError


def read_edges(source: str | Path | IO[bytes]) -> list[tuple[str, str]]:
    """(source, target) pairs from the first two columns of a UTF-8 table. A header "source,target" is optional."""
    try:
        table = pd.read_csv(source, sep=r"\s*[,;\t]\s*", engine="python", header=None, dtype=str, encoding="utf-8-sig")
        edges = [(first.strip('"'), second.strip('"')) for first, second, *_ in table.itertuples(index=False)]
    except OSError as error:
        raise TsadError(f"Could not open the edge list: {error.strerror}.") from error
    except (ValueError, AttributeError) as error:
        raise TsadError("An edge list is UTF-8 text with a source and a target sensor on each line: A,B.") from error
    return [edge for edge in edges if tuple(map(str.lower, edge)) not in {("source", "target"), ("from", "to")}]
