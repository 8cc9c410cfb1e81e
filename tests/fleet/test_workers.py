"""Real processes and a real Dask cluster on loopback, with workers that die."""

import socket
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

import tsad_core as tsad
from tests.workspace.tasks import die, threads
from tsad_app.cli import main
from tsad_core.fleet import read_ranking, score_fleet, train_fleet
from tsad_core.jobs import pool, run_tasks


def test_local_workers_have_one_thread_and_survive_a_death(tmp_path):
    tasks = {"fatal": die, "unlucky": partial(die, tmp_path / "once"), "fine": threads}
    endings = dict(run_tasks(tasks, 2, None))
    assert "worker died" in endings["fatal"].error
    assert endings["unlucky"].outcome == endings["fine"].outcome == {"OMP": "1", "POLARS": "1"}


def test_the_command_line_goes_on_past_a_bad_file(fleet, capsys):
    (fleet / "healthy/broken.csv").write_bytes(b"")
    models, results, alone = str(fleet / "models"), str(fleet / "results"), ["--workers", "1"]
    assert main(["fleet", "train", str(fleet / "healthy"), "-o", models, "--model", "pca", *alone]) == 3
    printed = capsys.readouterr()
    assert "3 done, 0 already up to date, 1 failed" in printed.out
    assert "broken: " in printed.err
    assert main(["fleet", "score", models, str(fleet / "new"), "-o", results, *alone]) == 3
    assert capsys.readouterr().out.splitlines()[1].split()[:4] == ["1", "failing", "in", "alarm"]


@pytest.fixture
def scheduler():
    """With no dashboard, and no workers yet."""
    distributed = pytest.importorskip("distributed")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
    }
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **loopback) as scheduler:
        yield scheduler


@pytest.fixture
def cluster(scheduler):
    """Two worker processes that nothing restarts."""
    with scheduler.get_client() as client:
        options = [
            "--no-nanny",
            "--nthreads=1",
            "--no-dashboard",
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
        ]
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address, *options]
        processes = {name: subprocess.Popen([*command, f"--name={name}"]) for name in ("doomed", "lucky")}
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, processes["doomed"]
        finally:
            for process in processes.values():
                process.kill()
                process.wait()


def test_dask_finishes_with_a_worker_killed_midway_and_agrees_with_local_processes(fleet, cluster):
    client, doomed = cluster
    for copy in range(9):
        (fleet / f"healthy/copy{copy}.csv").write_bytes((fleet / "healthy/calm.csv").read_bytes())
    (address,) = (at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "doomed")
    killed = []

    def kill_while_busy(progress):
        if not killed and client.processing()[address]:
            doomed.kill()
            killed.append(progress.done)

    on_dask = {"scheduler": client.scheduler.address}
    outcome = train_fleet(fleet / "healthy", fleet / "models", model="pca", progress=kill_while_busy, **on_dask)
    assert killed[0] < 1
    assert (len(outcome.done), outcome.failed) == (12, {})
    score_fleet(fleet / "models", fleet / "new", fleet / "on dask", **on_dask)
    score_fleet(fleet / "models", fleet / "new", fleet / "local", workers=1)
    pd.testing.assert_frame_equal(read_ranking(fleet / "on dask"), read_ranking(fleet / "local"))


def test_a_task_that_kills_the_only_dask_worker_fails_alone(scheduler):
    scheduler.scale(1)
    tasks = {"fatal": die, "second": dict}
    endings = dict(run_tasks(tasks, None, scheduler.scheduler_address))
    assert [endings[name].state for name in tasks] == ["failed", "done"]


def test_a_cluster_without_workers_says_so_at_once_and_is_given_up(fleet, scheduler, monkeypatch, caplog):
    monkeypatch.setattr(pool, "_NO_WORKER_SECONDS", 2.5)
    with pytest.raises(tsad.TsadError, match="has had no workers"):
        train_fleet(fleet / "healthy", fleet / "models", scheduler=scheduler.scheduler_address)
    assert "has no workers" in caplog.text


def test_a_scheduler_that_does_not_answer_is_named(fleet, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pool, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(tsad.TsadError, match="No Dask scheduler answers"):
            train_fleet(fleet / "healthy", fleet / "models", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
