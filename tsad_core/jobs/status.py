"""A job's progress, written for the pages a few times a second."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tsad_core.errors import TsadError
from tsad_core.progress import Progress
from tsad_core.storage.store import write_json

REPORT_SECONDS = 0.25


class Status:
    def __init__(self, path: Path) -> None:
        self.path, self.written = path, 0.0
        self.fields: dict[str, Any] = {}
        self.curves: dict[str, list[list[float | None]]] = {}
        self.paced_from: tuple[float, float] | None = None

    def set(self, **fields: Any) -> None:
        """The work goes on if this can't be written. The next report has every field again."""
        self.fields |= fields
        with suppress(TsadError):
            write_json(self.path, self.fields)
        self.written = time.monotonic()

    def progress(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.loss is not None:  # a model of several networks has a curve for each, in turn
            losses = self.fields["losses"] = self.curves.setdefault(progress.stage, [])
            losses.append([progress.loss, progress.held_out_loss])
        if self.paced_from is None and progress.done > 0.02:  # imports and reading say nothing of the pace
            self.paced_from = now, progress.done
        if now - self.written > REPORT_SECONDS or progress.stage != self.fields["stage"]:
            self.set(stage=progress.stage, done=progress.done, seconds_left=self._seconds_left(now, progress.done))

    def _seconds_left(self, now: float, done: float) -> float | None:
        since, first = self.paced_from or (now, done)
        return (now - since) * (1 - done) / (done - first) if now - since > 1 and done > first else None
