"""Long work in processes of its own, one at a time, so that it outlives a page, a tab and the server.

A job's folder holds its request, a status that the worker replaces as it goes, and a lock that the worker holds for
as long as it lives. A free lock on an unfinished job therefore means a crash.
"""

import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tsad_core.errors import TsadError
from tsad_core.workspace.storage import digest, is_id, locked, read_json, records, remove, write_json, writing

REQUEST, STATUS, ALIVE, CANCEL = "job.json", "status.json", "alive.lock", "cancel"
_STARTING_SECONDS = 60  # for the worker to take its lock, should the server stop in that moment
_KEPT = 20
_CRASHED = (
    "The job stopped without finishing: it was killed, the computer restarted, or memory or disk space ran out. "
    "Nothing else was changed. Start it again."
)
# Out of the terminal's process group, so that Ctrl-C stops the server alone.
_DETACHED: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS}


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


class Jobs:
    def __init__(self, folder: Path, named_folders: Sequence[Path]) -> None:
        self.folder, self._named_folders = folder, named_folders
        self._processes: dict[str, subprocess.Popen[Any]] = {}

    def submit(self, task: Callable[..., dict[str, Any]], title: str, **arguments: Any) -> Job:
        """Queue `task(workspace, progress, cancel, **arguments)`, a module's function that takes and returns JSON.

        Asking again for a job that is still live gives that job.
        """
        name, id = f"{task.__module__}:{task.__name__}", uuid.uuid4().hex[:12]
        with locked(self.folder):
            jobs = self.all()
            for job in jobs:
                wanted = job.live and not (self.folder / job.id / CANCEL).exists()
                if wanted and digest(job.task, job.arguments) == digest(name, arguments):
                    return job
            for job in [job for job in jobs if not job.live][:-_KEPT]:
                remove(self.folder / job.id / REQUEST)
                self._processes.pop(job.id, None)
            request: dict[str, Any] = {"title": title, "task": name, "arguments": arguments, "submitted": time.time()}
            try:
                write_json(self.folder / id / REQUEST, request)
                self._start(id)
            except TsadError:
                remove(self.folder / id / REQUEST)
                raise
        return Job(id, **request)

    def all(self) -> list[Job]:
        """Oldest first."""
        return sorted((self._job(*record) for record in records(self.folder, REQUEST)), key=lambda job: job.submitted)

    def live(self) -> list[Job]:
        return [job for job in self.all() if job.live]

    def find(self, id: str | None) -> Job | None:
        request = read_json(self.folder / str(id) / REQUEST) if is_id(id) else None
        return self._job(str(id), request) if request else None

    def cancel(self, id: str) -> None:
        if self.find(id):
            with writing():
                (self.folder / id / CANCEL).touch()

    def _start(self, id: str) -> None:
        folder = self.folder / id
        command = [sys.executable, "-P", "-m", "tsad_core.workspace.worker", folder, *self._named_folders]
        with writing(), (folder / "log.txt").open("wb") as log:
            process = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, **_DETACHED
            )
        self._processes[id] = process
        threading.Thread(target=process.wait, daemon=True).start()

    def _job(self, id: str, request: dict[str, Any]) -> Job:
        job = Job(id, **request, **read_json(self.folder / id / STATUS, {}))
        if not job.live:
            return job
        if self._alive(job):
            return replace(job, stage="Cancelling", seconds_left=None) if (self.folder / id / CANCEL).exists() else job
        job = Job(id, **request, **read_json(self.folder / id / STATUS, {}))  # it may have just finished
        return Job(id, **request, state="failed", error=_CRASHED) if job.live else job

    def _alive(self, job: Job) -> bool:
        if job.state == "starting":
            if process := self._processes.get(job.id):
                return process.returncode is None
            return time.time() - job.submitted < _STARTING_SECONDS
        try:
            with FileLock(self.folder / job.id / ALIVE, blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # with no room even for a lock, nothing holds one
            return False
