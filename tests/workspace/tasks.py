"""Jobs whose course a test decides."""

import os
import time
from unittest import mock

from tsad_core.progress import Reporter


def wait_for_gate(workspace, progress, cancel, *, gate):
    """Runs until a file of that name appears in the workspace."""
    (workspace.root / f"{gate}.pid").write_text(str(os.getpid()))
    while not (workspace.root / gate).exists():
        Reporter(progress, cancel, "At the gate")(0.5, loss=1.0)
        time.sleep(0.05)
    return {"priority": os.nice(0)}


def stumble(workspace, progress, cancel):
    raise KeyError("an inner detail")


def report_in_vain(workspace, progress, cancel):
    """While it reports, its status can't be written."""
    (status,) = workspace.jobs.folder.glob("*/status.json")
    with mock.patch.object(os, "fsync", side_effect=OSError(28, "No space left on device")):
        Reporter(progress, cancel, "Unheard")(0.5)
    return {"heard": "Unheard" in status.read_text()}


def die(once=None):
    if once is None or not once.exists():
        once and once.touch()
        os._exit(1)
    return threads()


def threads():
    print("This is no part of the outcome.", flush=True)
    return {"OMP": os.environ["OMP_NUM_THREADS"], "POLARS": os.environ["POLARS_MAX_THREADS"]}
