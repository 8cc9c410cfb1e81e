"""Train and score a whole fleet, skipping what is already done."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tsad_core.exports import write_table
from tsad_core.fleet.folder import MODEL, FleetFolder, Record
from tsad_core.fleet.jobs import Job, Scoring, Training
from tsad_core.fleet.machines import find_machines
from tsad_core.fleet.ranking import rank
from tsad_core.fleet.workers import run_jobs
from tsad_core.progress import Progress, Reporter

RANKING = "ranking.csv"
_DIED = "Its worker died each time, perhaps for lack of memory. Try fewer workers, or this machine alone."
_UNSHARED = "The worker wrote its files elsewhere. Every worker must see the same folders under the same paths."


@dataclass(frozen=True)
class FleetRun:
    """The machines that a run did, skipped as already done, and failed on, with the reason."""

    done: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def train_fleet(
    source: str | Path,
    models: str | Path,
    *,
    files: str = "*",
    reading: Mapping[str, Any] | None = None,
    tuning: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    **keywords: Any,
) -> FleetRun:
    """Train a model for each machine, into the folder `models`. `reading` goes to `read`, and `keywords` to `fit`."""
    folder, reading, tuning = FleetFolder(Path(models).resolve(), "models"), dict(reading or {}), dict(tuning or {})
    machines = find_machines(Path(source), files, reading)
    with folder.writing():
        jobs = [Training(machine, folder, reading, tuning, keywords) for machine in machines]
        return _run(jobs, {}, workers, scheduler, Reporter(progress, stage="Training"))


def score_fleet(
    models: str | Path,
    source: str | Path,
    results: str | Path,
    *,
    files: str = "*",
    reading: Mapping[str, Any] | None = None,
    tuning: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> FleetRun:
    """Score each machine with its model, into the folder `results`, where `read_ranking` finds the ranking."""
    trained, folder = FleetFolder(Path(models).resolve(), "models"), FleetFolder(Path(results).resolve(), "results")
    trained.index()
    known, reading, tuning = trained.records(), dict(reading or {}), dict(tuning or {})
    remembered: Record = next((record["reading"] for record in known.values() if "reading" in record), {})
    shared = {name: value for name, value in remembered.items() if name != "machine"}
    machines = {machine.id: machine for machine in find_machines(Path(source), files, reading, shared)}
    obstacles = {name: _obstacle(known.get(name), name in machines) for name in known | machines}
    jobs = [
        Scoring(machine, folder, reading, tuning, trained.place(name) / MODEL)
        for name, machine in machines.items()
        if not obstacles[name]
    ]
    records = {name: _failure(name, why or "The run has not reached it.") for name, why in obstacles.items()}
    with folder.writing():
        _write_ranking(folder, records)  # if this process is killed, last week's ranking must not pass for this week's
        try:
            run = _run(jobs, records, workers, scheduler, Reporter(progress, stage="Scoring"))
        finally:
            _write_ranking(folder, records)
    run.failed.update({name: why for name, why in obstacles.items() if why})
    return run


def _run(
    jobs: Sequence[Job], records: dict[str, Record], workers: int | None, scheduler: str | None, report: Reporter
) -> FleetRun:
    """Keeps `records` up to date as it goes."""
    run, due = FleetRun(), []
    for job in jobs:
        if job.is_done():
            run.skipped.append(job.machine.id)
            records[job.machine.id] = job.folder.record(job.machine.id)
        else:
            due.append(job)
    with closing(run_jobs(Job.run, due, workers, scheduler)) as outcomes:
        for count, (at, record) in enumerate(outcomes, 1):
            job, name = due[at], due[at].machine.id
            records[name] = _checked(job, record)
            job.folder.write_record(records[name])
            if "problem" in records[name]:
                run.failed[name] = records[name]["problem"]
            else:
                run.done.append(name)
            report(count / len(due))
    return run


def _checked(job: Job, record: Record | None) -> Record:
    if record is None:
        return _failure(job.machine.id, _DIED)
    if "problem" not in record and job.folder.record(job.machine.id).get("fingerprint") != job.fingerprint:
        return _failure(job.machine.id, _UNSHARED)
    return record


def _obstacle(trained: Record | None, has_data: bool) -> str | None:
    if trained is None:
        return "No model was trained for it."
    if "problem" in trained:
        return f"Its training failed: {trained['problem']}"
    return None if has_data else "It has a model, but there is no data for it."


def _failure(machine: str, problem: str) -> Record:
    return {"machine": machine, "problem": problem}


def _write_ranking(folder: FleetFolder, records: Mapping[str, Record]) -> None:
    ranking = rank(records.values())
    folder.write_index(ranking=json.loads(ranking.to_json(orient="records")))
    places = [
        None if "problem" in records[name] else f"machines/{folder.place(name).name}" for name in ranking["machine"]
    ]
    write_table(folder.path / RANKING, ranking.assign(folder=places).reset_index())
