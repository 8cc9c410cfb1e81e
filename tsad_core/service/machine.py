"""One machine under watch. Each step's findings, messages, rows and place are saved in one transaction."""

import hashlib
import io
import logging
import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tsad_core.api import Monitor, load
from tsad_core.engine import STATES, Stream, Update
from tsad_core.engine.stream import fingerprint
from tsad_core.engine.tables import Change
from tsad_core.errors import TsadError
from tsad_core.ingest import FileTail, Source
from tsad_core.live import Runner
from tsad_core.service import kept_rows
from tsad_core.service.config import MachineConfig
from tsad_core.service.describing import describe, standing_now
from tsad_core.service.findings import News, record, reword
from tsad_core.service.handover import Handover
from tsad_core.service.since import Since
from tsad_core.service.store import Store
from tsad_core.storage.archive import pack, unpack

log = logging.getLogger("tsad.service")

_TURN_SECONDS = 2  # a machine that is catching up lets the others have their turn after this
_REWORD_ROWS = 30
_RECOVERED = "The service is reading and scoring this machine again, from where it stopped."


class Machine:
    def __init__(self, config: MachineConfig, store: Store, keep: int) -> None:
        self.config, self.name, self._store, self._keep = config, config.name, store, keep
        self._runner: Runner | None = None
        self._monitor: Monitor | None = None
        self._model_file: object = None  # its size and time, when it was opened
        self._model = ""  # its digest
        self._handover = Handover()
        self._saved_cursor: object = None
        self._reworded = -(2**63)  # the stamp at which the conditions' sentences were last brought up to date
        self._may_have_failed = True
        self.failure = ""

    def turn(self) -> bool:
        """Score what has come, and say whether more is waiting. A failure becomes a notice, and stops nothing else."""
        try:
            behind = self._advance()
        except Exception as error:
            self._fail(error)
            return False
        self.failure = ""
        return behind

    def _advance(self) -> bool:
        runner, deadline = self._current_runner(), time.monotonic() + _TURN_SECONDS
        while True:
            step = runner.step()
            behind = step is not None and getattr(runner.source, "behind", True)
            self._save(runner, step.update if step else None, step.changes if step else [], behind)
            if not behind or time.monotonic() > deadline:
                return behind

    def _current_runner(self) -> Runner:
        """From the last checkpoint, at the start, after a failure, and whenever the model's file has changed."""
        status = self.config.model.stat() if self.config.model.is_file() else None
        if (file := status and (status.st_size, status.st_mtime_ns)) != self._model_file or not self._monitor:
            self._runner, self._monitor, self._model_file = None, load(self.config.model), file
            self._model = self._keep_model(self._monitor)
        if self._runner is None:
            self._runner = self._resumed(self._monitor)
        return self._runner

    def _keep_model(self, monitor: Monitor) -> str:
        """The dashboard explains a finding with the model that made it, and may read only the workspace."""
        if monitor.step is None:
            raise TsadError("The service needs a model that was trained on rows with times.")
        pack(file := io.BytesIO(), "model", monitor.state())
        digest = hashlib.sha256(file.getvalue()).hexdigest()
        with self._store.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO models VALUES (?, ?)", [digest, file.getvalue()])
        return digest

    def _resumed(self, monitor: Monitor) -> Runner:
        found = self._store.query("SELECT state FROM checkpoints WHERE machine = ?", self.name)
        saved = unpack(io.BytesIO(found[0][0]), "service checkpoint") if found else {}
        source = self._source(monitor, saved["cursor"] if saved.get("origin") == self.config.origin else None)
        if saved and saved["stream"]["model"] == fingerprint(monitor):
            stream, self._handover = Stream.from_state(saved["stream"], monitor), Handover(saved["handover"])
        else:
            stream = monitor.stream()
            self._handover = Handover.to(stream, self._store, self.name, self._keep) if saved else Handover()
        runner = Runner(stream, source, self.config.patience)
        if saved:
            runner.restore(saved)
        self._saved_cursor = None
        return runner

    def _source(self, monitor: Monitor, cursor: dict[str, Any] | None) -> Source:
        config, remembered = self.config, monitor.provenance.reading
        if isinstance(config.source, Path):
            if cursor is None and not config.source.is_file():
                raise TsadError(f"There is no file {config.source}.")
            return Since(partial(FileTail, config.source, remembered, **config.reading), config.since, cursor)
        tags, id = [*monitor.preparation.logged, *monitor.renames], config.id if config.source.id else None
        return config.source.open(tags, machine=id, since=config.since, cursor=cursor, remembered=remembered)

    def _save(self, runner: Runner, update: Update | None, changes: list[Change], behind: bool) -> None:
        update = update if update is not None and len(update) else None
        if update and not update.calendar.timed:
            raise TsadError("The service needs rows with times, and these have none.")
        changes = self._handover.changes(runner, changes, len(update or ()))
        news, cursor = self._described(changes, runner.stream, update), runner.source.cursor
        standing: list[News] = []
        if update and update.rows.stamps[-1] >= self._reworded + _REWORD_ROWS * (update.monitor.step or 0):
            standing, self._reworded = standing_now(runner.stream, update.index[-1]), int(update.rows.stamps[-1])
        status: dict[str, Any] = {"checked": time.time(), "patience": runner.patience, "behind": behind}
        with self._store.transaction() as connection:
            failed = "SELECT id FROM findings WHERE machine = ? AND open AND details ->> 'kind' = 'failure'"
            for (id,) in connection.execute(failed, [self.name]).fetchall() if self._may_have_failed else ():
                news.insert(0, News(_failure(id, "ended"), _RECOVERED))
            for one in news:
                record(connection, self.name, self._model, len(self.config.notify), one)
            for one in standing:
                reword(connection, self.name, one)
            if update:
                kept_rows.keep(connection, self.name, update)
                kept_rows.trim(connection, self.name, int(update.rows.stamps[-1]) - self._keep)
                status |= {"last_row": update.index[-1].isoformat(), "state": STATES[update.codes[-1]]}
                status |= {"score": float(update.scores.score[-1]), "threshold": update.monitor.policy.threshold}
            if update or news or cursor != self._saved_cursor:
                own = {"origin": self.config.origin, "handover": self._handover.waiting}
                pack(state := io.BytesIO(), "service checkpoint", runner.state() | own)
                connection.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", [self.name, state.getvalue()])
            settings = ", ".join(f"{name} = ?" for name in status)
            connection.execute(f"UPDATE machines SET {settings} WHERE name = ?", [*status.values(), self.name])
        self._saved_cursor, self._may_have_failed = cursor, False
        for one in news:
            log.info("%s: %s", self.name, one.sentence)

    def _described(self, changes: list[Change], stream: Stream, update: Update | None) -> list[News]:
        if all("message" in change for change in changes):
            return [News(change, change["message"]) for change in changes]
        new, conditions = kept_rows.readings(update) if update else pd.DataFrame(), stream.conditions
        assert self._monitor is not None

        def rows(first: int, last: int) -> pd.DataFrame:
            own = new[(first <= update.rows.stamps) & (update.rows.stamps <= last)] if update else new
            parts = [part for part in (kept_rows.between(self._store, self.name, first, last), own) if len(part)]
            return pd.concat(parts) if parts else own

        def standing(change: Change) -> dict[str, float]:
            before = conditions[conditions["raised"] < pd.Timestamp(change["onset"])] if len(conditions) else conditions
            return dict(zip(before["sensor"], before["offset"].tolist(), strict=True))

        latest = int(stream.engine.tail.stamps[-1])
        return [
            News(change, change["message"])
            if "message" in change
            else describe(change, self._monitor, rows, latest, standing(change))
            for change in changes
        ]

    def _fail(self, error: Exception) -> None:
        """What is in memory may be ahead of what was saved, so the next turn starts again from the checkpoint."""
        cause = str(error) if isinstance(error, TsadError) else "A fault in tsad stopped it; the log has the details."
        if cause != self.failure:
            log.error("%s: %s", self.name, cause, exc_info=None if isinstance(error, TsadError) else error)
        self._runner, self._may_have_failed, self.failure = None, True, cause
        news = News(_failure(f"failure-{time.time():.3f}", "open"), f"The machine is not monitored. {cause}")
        try:
            with self._store.transaction() as connection:
                record(connection, self.name, self._model, len(self.config.notify), news)
        except TsadError:
            log.debug("%s: the failure could not be recorded either", self.name)


def _failure(id: str, status: str) -> Change:
    return {"type": "notice", "id": id, "status": status, "kind": "failure", "sensor": None}
