"""Move rows from a source through a stream. `tsad watch`, `tsad score` in chunks and the Live page all do it so."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pandas as pd

from tsad_core.engine import Stream, Update
from tsad_core.engine.tables import Change
from tsad_core.ingest import Source
from tsad_core.prepare.timeline import describe_rows

_SILENT_STEPS = 30  # as many rows as a sensor may lack without a notice
_LEAST_SILENCE, _UNTIMED_SILENCE = 60, 3600  # seconds


class Step(NamedTuple):
    update: Update
    changes: list[Change]  # the update's, and the source's own notices
    notes: tuple[str, ...] = ()  # on how the rows were read


class Runner:
    """A source that gives no row for `patience` seconds gets a notice; by default, for 30 of the model's steps."""

    def __init__(self, stream: Stream, source: Source, patience: float | None = None) -> None:
        self.stream, self.source, step = stream, source, stream.monitor.step
        self.patience = patience or (max(_SILENT_STEPS * step / 1e9, _LEAST_SILENCE) if step else _UNTIMED_SILENCE)
        self.heard = time.time()  # when rows last came, or else when the runner first started
        self.silent = self.finished = False

    def __iter__(self) -> Iterator[Step]:
        """Steps, until there is nothing more for now."""
        return iter(self.step, None)

    def step(self) -> Step | None:
        """Read once, and score what came. None if nothing has changed."""
        if self.finished:
            return None
        rows, heard = self.source.read(), self.heard
        self.finished = rows is None and self.source.finished
        notices = [self._notice("lost rows", "ended", loss, time.time()) for loss in self.source.take_losses()]
        if rows is not None and len(rows):
            self.heard = time.time()
        if self.silent != (time.time() - self.heard > self.patience and not self.finished):
            self.silent = not self.silent
            notices.append(self._silence(heard))
        if rows is None and not notices and not self.finished:
            return None
        update = self.stream.finish() if self.finished else self.stream.push(pd.DataFrame() if rows is None else rows)
        return Step(update, [*notices, *update.changes], () if rows is None else rows.notes)

    @property
    def notices(self) -> list[Change]:
        """What cannot be monitored at present."""
        return [self._silence(self.heard)] * self.silent + self.stream.notices

    def state(self) -> dict[str, Any]:
        """To go on, make the stream and the source from their parts of this, and `restore` the rest."""
        return {"stream": self.stream.state(), "cursor": self.source.cursor, "heard": self.heard, "silent": self.silent}

    def restore(self, state: dict[str, Any]) -> None:
        self.heard, self.silent = state["heard"], state["silent"]

    def _silence(self, since: float) -> Change:
        length = describe_rows(round(time.time() - since), 10**9)
        if self.silent:
            return self._notice("silent", "open", f"No row has come for {length}. The machine is not monitored.", since)
        return self._notice("silent", "ended", f"Rows are coming again, after {length} without any.", since)

    @staticmethod
    def _notice(kind: str, status: str, message: str, since: float) -> Change:
        start = datetime.fromtimestamp(since, UTC).isoformat()
        about = {"id": f"{kind}-{start}", "status": status, "kind": kind, "sensor": None, "start": start}
        return {"type": "notice", **about, "message": message}
