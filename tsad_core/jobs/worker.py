"""A process that runs the tasks it is sent, one at a time.

Python's own process pools would rerun the user's script in each worker, and end with the process that made them.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from tsad_core.errors import Cancelled, TsadError

type Task = Callable[[], dict[str, Any]]

_ONE_AT_A_TIME = threading.RLock()  # a Dask worker may have threads, but seeds belong to the whole process
# Out of the terminal's process group, so that Ctrl-C reaches only the process that started the worker.
_DETACHED: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS}


@dataclass(frozen=True)
class Ending:
    state: str  # done, failed or cancelled
    outcome: dict[str, Any] = field(default_factory=dict)  # what the task returned
    error: str = ""


def attempt(task: Task, log: object = "the terminal") -> Ending:
    """Whatever goes wrong becomes plain words."""
    try:
        with _ONE_AT_A_TIME:
            return Ending("done", task())
    except TsadError as error:
        return Ending("cancelled" if isinstance(error, Cancelled) else "failed", error=str(error))
    except MemoryError:
        return Ending("failed", error="Memory ran out. Use fewer rows or sensors, or a longer step.")
    except Exception:
        traceback.print_exc()
        return Ending("failed", error=f"A fault in tsad stopped the work. The details are in {log}.")


class Worker:
    """It ends once it is closed, or its starter has gone, and the task in hand is done."""

    def __init__(self, environment: Mapping[str, str] | None = None, log: IO[bytes] | None = None) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **(environment or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            **_DETACHED,
        )

    def send(self, task: Task) -> None:
        with suppress(OSError):  # `receive` tells of a death
            self.process.stdin.write(pickle.dumps(task))
            self.process.stdin.flush()

    def receive(self) -> Ending | None:
        """None if the worker died."""
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(self.process.stdout)
        self.close()
        return None

    def close(self) -> None:
        with suppress(OSError), self.process:
            pass


def serve() -> None:
    endings = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a task prints must not mix with them
    with suppress(EOFError, OSError):
        while True:
            endings.write(pickle.dumps(attempt(pickle.load(sys.stdin.buffer))))
