"""A process is killed outright, with a file half written."""

import signal
import subprocess
import sys

import pytest

from tsad_core.workspace import Workspace

PRELUDE = """
import io, os, shutil, signal, sys
import numpy as np
from tsad_core.workspace import Workspace

def half_then_killed(file):
    file.write(b"half" * 10_000)
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)

workspace, model = Workspace(sys.argv[1]), sys.argv[2]
shutil.copyfileobj = lambda source, file: half_then_killed(file)
np.lib.format.write_array = lambda file, *_, **__: half_then_killed(file)
"""
WORK = {
    "upload": "workspace.datasets.add([('next.csv', io.BytesIO(b'a,b'))])",
    "tuning": "workspace.models.tune(model, lambda monitor: monitor.tuned(threshold=99))",
    "new model": "workspace.models.add(workspace.models.load(model), 'Next')",
}


@pytest.mark.parametrize("work", WORK)
def test_the_earlier_state_stands_and_no_lock_is_left(work, workspace, healthy, model, upload):
    policy = workspace.models.load(model).policy
    killed = subprocess.run([sys.executable, "-c", PRELUDE + WORK[work], workspace.root, model])
    assert killed.returncode == -signal.SIGKILL
    assert [draft.stat().st_size > 0 for draft in workspace.root.rglob("*.part")] == [True]

    after = Workspace(workspace.root)
    assert [entry.id for entry in [*after.datasets.all(), *after.models.all()]] == [healthy, model]
    assert after.models.load(model).policy == policy
    assert after.models.tune(model, lambda monitor: monitor.tuned(threshold=7)).policy.threshold == 7
    assert len(after.datasets.load(upload(after.datasets.load(healthy).to_frame()[:99]))) == 99
