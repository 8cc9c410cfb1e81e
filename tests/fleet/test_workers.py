"""Real processes and a real Dask cluster on loopback, with workers that die."""

import os
import socket
import subprocess
import sys

import pandas as pd
import pytest

import tsad_core as tsad
from tsad_app.cli import main
from tsad_core.fleet import read_ranking, score_fleet, train_fleet, workers


def test_local_workers_have_one_thread_and_survive_a_death(tmp_path):
    def work(job):
        if job == "fatal" or (job == "unlucky" and not (tmp_path / job).exists()):
            (tmp_path / job).touch()
            os._exit(1)
        return job, os.environ["OMP_NUM_THREADS"], os.environ["POLARS_MAX_THREADS"]

    outcomes = dict(workers.run_jobs(work, ["fatal", "unlucky", "fine"], 2, None))
    assert outcomes == {0: None, 1: ("unlucky", "1", "1"), 2: ("fine", "1", "1")}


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
def cluster():
    """A scheduler with no dashboard, and two worker processes that nothing restarts."""
    distributed = pytest.importorskip("distributed")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, **loopback) as scheduler, distributed.Client(scheduler) as client:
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
    run = train_fleet(fleet / "healthy", fleet / "models", model="pca", progress=kill_while_busy, **on_dask)
    assert killed[0] < 1
    assert (len(run.done), run.failed) == (12, {})
    score_fleet(fleet / "models", fleet / "new", fleet / "on dask", **on_dask)
    score_fleet(fleet / "models", fleet / "new", fleet / "local", workers=1)
    pd.testing.assert_frame_equal(read_ranking(fleet / "on dask"), read_ranking(fleet / "local"))


def test_a_scheduler_that_does_not_answer_is_named(fleet, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(tsad.TsadError, match="No Dask scheduler answers"):
            train_fleet(fleet / "healthy", fleet / "models", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
