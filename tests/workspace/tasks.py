"""Jobs whose course a test decides."""

import os
import time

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
