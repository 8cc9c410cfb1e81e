"""The process that runs one job: `python -m tsad_core.workspace.worker JOB_FOLDER [NAMED_FOLDER ...]`."""

import os
import sys
import time
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock

from tsad_core.errors import Cancelled, TsadError
from tsad_core.progress import Progress, Reporter
from tsad_core.workspace.jobs import ALIVE, CANCEL, REQUEST, STATUS
from tsad_core.workspace.root import Workspace
from tsad_core.workspace.storage import read_json, write_json

_REPORT_SECONDS = 0.25
_NICENESS = 5


class Status:
    """The job's progress, written for the pages a few times a second."""

    def __init__(self, path: Path) -> None:
        self.path, self.written = path, 0.0
        self.fields: dict[str, Any] = {}
        self.curves: dict[str, list[list[float | None]]] = {}
        self.paced_from: tuple[float, float] | None = None

    def set(self, **fields: Any) -> None:
        self.fields |= fields
        write_json(self.path, self.fields)
        self.written = time.monotonic()

    def progress(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.loss is not None:  # a model of several networks has a curve for each, in turn
            losses = self.curves.setdefault(progress.stage, [])
            losses.append([progress.loss, progress.held_out_loss])
            self.fields["losses"] = losses
        if self.paced_from is None and progress.done > 0.02:  # imports and reading say nothing of the pace
            self.paced_from = now, progress.done
        if now - self.written > _REPORT_SECONDS or progress.stage != self.fields["stage"]:
            self.set(stage=progress.stage, done=progress.done, seconds_left=self._seconds_left(now, progress.done))

    def _seconds_left(self, now: float, done: float) -> float | None:
        since, first = self.paced_from or (now, done)
        return (now - since) * (1 - done) / (done - first) if now - since > 1 and done > first else None


def run(workspace: Workspace, folder: Path, status: Status) -> dict[str, Any]:
    request, cancel = read_json(folder / REQUEST), (folder / CANCEL).exists
    status.set(state="queued", stage="Waiting for an earlier job")
    while workspace.jobs.live()[0].id != folder.name:
        Reporter(cancel=cancel)(0)
        time.sleep(_REPORT_SECONDS)
    status.set(state="running", stage="Starting")
    return resolve_name(request["task"])(workspace, status.progress, cancel, **request["arguments"])


def main(folder: Path, named_folders: list[str]) -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    status = Status(folder / STATUS)
    with FileLock(folder / ALIVE):
        try:
            outcome = run(Workspace(folder.parent.parent, named_folders), folder, status)
            status.set(state="done", done=1.0, outcome=outcome)
        except TsadError as error:
            status.set(state="cancelled" if isinstance(error, Cancelled) else "failed", error=str(error))
        except MemoryError:
            status.set(state="failed", error="Memory ran out. Use fewer rows or sensors, or a longer step.")
        except Exception:
            traceback.print_exc()
            status.set(state="failed", error=f"A fault in tsad stopped the job. The details are in {folder}/log.txt.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
