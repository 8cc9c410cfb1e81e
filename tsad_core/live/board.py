"""What a live display shows of a stream: its latest rows, the sensors most to blame now, and its events."""

import numpy as np
import pandas as pd

from tsad_core.api import Monitor
from tsad_core.dataset import Dataset
from tsad_core.engine.stream import Update

SHOWN_ROWS = 1000
MOST_EVENTS = 10_000


class Board:
    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.stream = monitor, monitor.stream()
        self.recent = pd.DataFrame()  # score and state of the latest rows
        self.rows = 0
        self._ended: list[np.void] = []
        self._latest: Update | None = None

    def push(self, rows: Dataset) -> None:
        self._take(self.stream.push(rows))

    def finish(self) -> None:
        self._take(self.stream.finish())

    @property
    def events(self) -> pd.DataFrame:
        """With the one that is still open."""
        return self.stream.table([*self._ended, *self.stream.unfinished])

    def top_sensors(self, most: int = 5) -> pd.DataFrame:
        """Each one's share of the latest score, and its reading. Empty if that row blames nobody."""
        if self._latest is None or (shares := self._latest.scores.contributions) is None:
            return pd.DataFrame(columns=["share", "reading"])
        blame = np.maximum(np.nan_to_num(shares[-1]), 0)
        readings = self._latest.rows.readings[-1, : len(blame)]
        table = pd.DataFrame({"share": blame / (blame.sum() or 1), "reading": readings}, self.monitor.sensors)
        return table[blame > 0].nlargest(most, "share")

    @property
    def unmonitored(self) -> list[str]:
        """Sensors without a usable reading in the latest row."""
        missing = [] if self._latest is None else np.flatnonzero(self._latest.missing[-1]).tolist()
        return [name for at in missing if (name := self.monitor.sensors[at]) not in self.monitor.muted]

    def _take(self, update: Update) -> None:
        self._ended = [*self._ended, *update.ended][-MOST_EVENTS:]
        if len(update):
            self._latest, self.rows = update, self.rows + len(update)
            self.recent = pd.concat([self.recent if len(self.recent) else None, update.to_frame()]).tail(SHOWN_ROWS)
