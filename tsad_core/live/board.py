"""What a live display shows of a stream: its latest rows, the sensors most to blame now, and its events."""

import time

import numpy as np
import pandas as pd

from tsad_core.engine import Update
from tsad_core.errors import TsadError
from tsad_core.live.runner import Runner

SHOWN_ROWS = 1000
MOST_EVENTS = 10_000
_MOST_LOSSES = 3


class Board:
    def __init__(self, runner: Runner) -> None:
        self.runner, self.stream, self.monitor = runner, runner.stream, runner.stream.monitor
        self.failure = ""  # why the source could not be read, the last time that it was tried
        self.losses: list[str] = []
        self.recent = pd.DataFrame()  # score and state of the latest rows
        self.rows = 0
        self._ended: list[np.void] = []
        self._latest: Update | None = None

    def advance(self, seconds: float) -> None:
        """Take a step, and more for up to so many seconds while there are rows."""
        deadline, self.failure = time.monotonic() + seconds, ""
        try:
            for step in self.runner:
                self._take(step.update)
                lost = (change["message"] for change in step.changes if change.get("kind") == "lost rows")
                self.losses = [*self.losses, *lost][-_MOST_LOSSES:]
                if time.monotonic() >= deadline:
                    return
        except TsadError as error:
            self.failure = str(error)

    @property
    def is_stale(self) -> bool:
        """Whether the latest row's state says nothing of the machine now."""
        return bool(self.failure) or self.runner.silent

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
            self.recent = pd.concat(
                [self.recent if len(self.recent) else None, update.to_frame().assign(threshold=update.threshold)]
            ).tail(SHOWN_ROWS)
