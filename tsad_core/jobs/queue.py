"""Jobs that run one at a time, each in a worker of its own, and outlive a page, a tab and the server.

A job's folder holds its request, a status that the worker replaces as it goes, and a lock that the worker holds for
as long as it lives. A free lock on an unfinished job therefore means a crash.
"""

import os
import sys
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tsad_core.errors import TsadError
from tsad_core.jobs.status import REPORT_SECONDS, Status
from tsad_core.jobs.worker import Worker, attempt
from tsad_core.progress import Reporter
from tsad_core.storage.store import Record, Store, digest, locked, read_json, writing

_STATUS, _ALIVE, _CANCEL, _LOG = "status.json", "alive.lock", "cancel", "log.txt"
_STARTING_SECONDS = 60  # for the worker to take its lock, should the server stop in that moment
_KEPT = 20
_NICENESS = 5
_CRASHED = (
    "The job stopped without finishing: it was killed, the computer restarted, or memory or disk space ran out. "
    "Nothing else was changed. Start it again."
)


@dataclass(frozen=True)
class Job:
    id: str
    title: str
    task: str
    arguments: dict[str, Any]
    submitted: float
    state: str = "starting"  # then queued, running, and one of done, failed and cancelled
    stage: str = "Starting"
    done: float = 0.0
    seconds_left: float | None = None
    losses: list[list[float | None]] = field(default_factory=list)  # for each epoch: training and held-out loss
    outcome: dict[str, Any] = field(default_factory=dict)  # what the task returned
    error: str = ""

    @property
    def live(self) -> bool:
        return self.state in ("starting", "queued", "running")


class JobQueue:
    """Each worker calls `context` for its task's first argument."""

    def __init__(self, folder: Path, context: Callable[[], Any]) -> None:
        self.folder, self._context, self._store = folder, context, Store(folder, "job.json")
        self._workers: dict[str, Worker] = {}

    def submit(self, task: Callable[..., dict[str, Any]], title: str, **arguments: Any) -> Job:
        """Queue `task(context, progress, cancel, **arguments)`, a module's function that takes and returns JSON.

        Asking again for a job that is still live gives that job.
        """
        name, id = f"{task.__module__}:{task.__name__}", uuid.uuid4().hex[:12]
        with locked(self.folder):
            jobs = self.all()
            for job in jobs:
                wanted = job.live and not (self.folder / job.id / _CANCEL).exists()
                if wanted and digest(job.task, job.arguments) == digest(name, arguments):
                    return job
            for job in [job for job in jobs if not job.live][:-_KEPT]:
                self._store.remove(job.id)
                self._workers.pop(job.id, None)
            request: Record = {"title": title, "task": name, "arguments": arguments, "submitted": time.time()}
            try:
                self._store.write(id, request)
                with writing(), (self.folder / id / _LOG).open("wb") as log:
                    worker = self._workers[id] = Worker(log=log)
            except TsadError:
                self._store.remove(id)
                raise
        worker.send(partial(JobQueue(self.folder, self._context)._work, id, task))
        threading.Thread(target=worker.close, daemon=True).start()
        return Job(id, **request)

    def all(self) -> list[Job]:
        """Oldest first."""
        return sorted((self._job(*item) for item in self._store.records().items()), key=lambda job: job.submitted)

    def live(self) -> list[Job]:
        return [job for job in self.all() if job.live]

    def find(self, id: str | None) -> Job | None:
        return self._job(str(id), request) if (request := self._store.read(id)) else None

    def cancel(self, id: str) -> None:
        if self.find(id):
            with writing():
                (self.folder / id / _CANCEL).touch()

    def _work(self, id: str, task: Callable[..., dict[str, Any]]) -> dict[str, Any]:
        """Runs in the worker."""
        status, cancel = Status(self.folder / id / _STATUS), (self.folder / id / _CANCEL).exists

        def in_turn() -> dict[str, Any]:
            status.set(state="queued", stage="Waiting for an earlier job")
            while self.live()[0].id != id:
                Reporter(cancel=cancel)(0)
                time.sleep(REPORT_SECONDS)
            status.set(state="running", stage="Starting")
            return task(self._context(), status.progress, cancel, **self._store.read(id)["arguments"])

        if sys.platform != "win32":
            os.nice(_NICENESS)
        with FileLock(self.folder / id / _ALIVE):
            status.set(**asdict(attempt(in_turn, self.folder / id / _LOG)), done=1.0)
        return {}

    def _job(self, id: str, request: Record) -> Job:
        job = Job(id, **request, **read_json(self.folder / id / _STATUS, {}))
        if not job.live:
            return job
        if self._alive(job):
            return replace(job, stage="Cancelling", seconds_left=None) if (self.folder / id / _CANCEL).exists() else job
        job = Job(id, **request, **read_json(self.folder / id / _STATUS, {}))  # it may have just finished
        return Job(id, **request, state="failed", error=_CRASHED) if job.live else job

    def _alive(self, job: Job) -> bool:
        if worker := self._workers.get(job.id):
            return worker.process.returncode is None
        if job.state == "starting" and time.time() - job.submitted < _STARTING_SECONDS:
            return True
        try:
            with FileLock(self.folder / job.id / _ALIVE, blocking=False):
                return False
        except OSError as error:  # with no room even for a lock, nothing holds one
            return isinstance(error, Timeout)
