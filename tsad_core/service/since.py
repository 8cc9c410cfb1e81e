"""A growing file from a given time on."""

from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import Source
from tsad_core.prepare.timeline import place


class Since:
    """A Source without its rows before `since`. "now" leaves out all that it holds when it is first read."""

    finished = False

    def __init__(self, opening: Callable[..., Source], since: date | str, cursor: dict[str, Any] | None) -> None:
        self._source = opening(cursor=cursor and cursor["source"])
        self._since: str | None = cursor["since"] if cursor else str(since)  # None once it has been passed

    @property
    def cursor(self) -> dict[str, Any]:
        return {"source": self._source.cursor, "since": self._since}

    def read(self) -> Dataset | None:
        if self._since == "now":
            while self._source.read() is not None:
                self._source.take_losses()
            self._since = None
        rows = self._source.read()
        if rows is None or self._since is None or not len(rows) or not rows.has_time:
            return rows
        try:
            first = place(pd.Timestamp.fromisoformat(self._since), rows.frame.index)
        except ValueError:
            raise TsadError(f"Write since as 2025-03-11T08:00:00, not {self._since!r}.") from None
        rows = rows.take(rows.frame.index >= first)
        self._since = None if len(rows) else self._since
        return rows

    def take_losses(self) -> list[str]:
        return self._source.take_losses()
