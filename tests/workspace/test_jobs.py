"""Background jobs, in real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import wait_for
from tests.workspace.tasks import report_in_vain, stumble, wait_for_gate
from tsad_core.workspace import Workspace


@pytest.fixture(autouse=True)
def workers_find_the_tests(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    yield
    for job in workspace.jobs.live():
        workspace.jobs.cancel(job.id)
    wait_for(lambda: not workspace.jobs.live())


def reaches(workspace, job, **fields):
    def reached():
        now = workspace.jobs.find(job.id)
        assert now.live or fields.get("state") == now.state, now
        return all(getattr(now, name) == value for name, value in fields.items()) and now

    return wait_for(reached)


def test_a_double_click_trains_once_with_the_plan_and_has_the_events_ready(workspace, healthy, faulty):
    workspace.datasets.update_plan(healthy, exclude=[["2025-01-01 00:00", "2025-01-01 01:39"]])
    job, again = (workspace.train(healthy, faulty, "pca", seed=3) for _ in range(2))
    assert again.id == job.id
    model = reaches(workspace, job, state="done").outcome["model"]
    assert [entry.id for entry in workspace.models.all()] == [model]
    provenance, steps = workspace.models.load(model).provenance, []
    assert (provenance.seed, provenance.rows) == (3, 1400)
    assert len(workspace.results.get(model, faulty, progress=steps.append).events)
    assert not steps


def test_jobs_queue_and_one_that_is_killed_or_cancelled_makes_way(workspace):
    first, second, third = (workspace.jobs.submit(wait_for_gate, gate, gate=gate) for gate in "abc")
    assert reaches(workspace, first, stage="At the gate").losses
    for waiting in (second, third):
        reaches(workspace, waiting, state="queued")

    workspace.jobs.cancel(second.id)
    reaches(workspace, second, state="cancelled")
    os.kill(int((workspace.root / "a.pid").read_text()), signal.SIGKILL)
    assert "Start it again" in reaches(Workspace(workspace.root), first, state="failed").error

    (workspace.root / "c").touch()
    assert reaches(workspace, third, state="done").outcome["priority"] > min(os.nice(0), 18)
    assert not (workspace.root / "b.pid").exists()


def test_a_job_outlives_the_server_that_started_it(workspace):
    server = (
        "import os, sys; from tests.workspace.tasks import *; from tsad_core.workspace import *;"
        "Workspace(sys.argv[1]).jobs.submit(wait_for_gate, 'Left behind', gate='a'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", server, workspace.root]).returncode == -signal.SIGKILL
    (job,) = workspace.jobs.live()
    reaches(workspace, job, stage="At the gate")
    (workspace.root / "a").touch()
    reaches(workspace, job, state="done")


def test_progress_that_cannot_be_written_does_not_fail_the_job(workspace):
    assert reaches(workspace, workspace.jobs.submit(report_in_vain, "Unheard"), state="done").outcome == {
        "heard": False
    }


def test_a_failure_is_told_in_plain_words_and_saves_no_model(workspace, healthy):
    workspace.datasets.update_plan(healthy, off="speed < 1")
    refused, fault = workspace.train(healthy, model="pca"), workspace.jobs.submit(stumble, "Stumbling")
    assert "no sensor 'speed'" in reaches(workspace, refused, state="failed").error
    assert "inner detail" not in reaches(workspace, fault, state="failed").error
    assert "inner detail" in (workspace.jobs.folder / fault.id / "log.txt").read_text()
    assert not workspace.models.all()
