"""What a runner asks of wherever its rows come from, and the simplest such source."""

from typing import Any, Protocol

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.ingest.frames import as_dataset

type Cursor = dict[str, Any]


class Source(Protocol):
    """Gives each row once. Joined, its pieces equal what `read` gives for the whole."""

    @property
    def finished(self) -> bool:
        """Whether nothing more will ever come."""

    @property
    def cursor(self) -> Cursor:
        """Plain JSON. A source that is made with it goes on after the rows given so far."""

    def read(self) -> Dataset | None:
        """The next rows, or None if there is nothing more for now. It has no rows if only the cursor has moved."""

    def take_losses(self) -> list[str]:
        """Sentences on the rows that were skipped or may be lost since this was last called."""


class Slices:
    """A Dataset or DataFrame, `rows` rows at a time; by default, all at once."""

    def __init__(self, data: Dataset | pd.DataFrame, rows: int | None = None, *, cursor: Cursor | None = None) -> None:
        self.data, self.rows = as_dataset(data), rows
        self.given: int = cursor["given"] if cursor else 0

    @property
    def finished(self) -> bool:
        return self.given >= len(self.data)

    @property
    def cursor(self) -> Cursor:
        return {"given": self.given}

    def read(self) -> Dataset | None:
        piece = self.data.take(slice(self.given, self.rows and self.given + self.rows))
        self.given += len(piece)
        return piece if len(piece) else None

    def take_losses(self) -> list[str]:
        return []
