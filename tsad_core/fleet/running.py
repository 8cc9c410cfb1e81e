"""Train and score a whole fleet, skipping what is already done."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tsad_core.exports import write_table
from tsad_core.fleet.folder import FORMAT_VERSION, MODEL, FleetFolder
from tsad_core.fleet.machines import file_digest, find_machines
from tsad_core.fleet.ranking import rank
from tsad_core.fleet.tasks import MachineTask, score, train
from tsad_core.jobs import run_tasks
from tsad_core.progress import Progress, Reporter
from tsad_core.storage.store import Record

RANKING = "ranking.csv"
_UNSHARED = "The worker wrote its files elsewhere. Every worker must see the same folders under the same paths."


@dataclass(frozen=True)
class FleetOutcome:
    """The machines that were done, were skipped as up to date, and failed, with the reason."""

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
) -> FleetOutcome:
    """Train a model for each machine, into the folder `models`. `reading` goes to `read`, and `keywords` to `fit`."""
    folder, reading, tuning = FleetFolder(models, "models"), dict(reading or {}), dict(tuning or {})
    machines = find_machines(Path(source), files, reading)
    with folder.claimed():
        work = partial(train, reading, tuning, keywords)
        tasks = {machine.id: MachineTask(machine, folder, work, *work.args) for machine in machines}
        return _complete(tasks, {}, workers, scheduler, Reporter(progress, stage="Training"))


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
) -> FleetOutcome:
    """Score each machine with its model, into the folder `results`, where `read_ranking` finds the ranking."""
    trained, folder = FleetFolder(models, "models"), FleetFolder(results, "results")
    trained.index()
    known, reading, tuning = trained.records(), dict(reading or {}), dict(tuning or {})
    remembered: Record = next((record["reading"] for record in known.values() if "reading" in record), {})
    shared = {name: value for name, value in remembered.items() if name != "machine"}
    machines = {machine.id: machine for machine in find_machines(Path(source), files, reading, shared)}
    obstacles = {name: _obstacle(known.get(name), name in machines) for name in known | machines}
    tasks = {}
    for name in (name for name in machines if not obstacles[name]):
        model = trained.of(name) / MODEL
        recipe = reading, tuning, file_digest(model), FORMAT_VERSION  # an older record lacks some of the facts
        tasks[name] = MachineTask(machines[name], folder, partial(score, reading, tuning, model), *recipe)
    records = {name: _failure(name, why or "Scoring has not reached it.") for name, why in obstacles.items()}
    with folder.claimed():
        _write_ranking(folder, records)  # if this process is killed, last week's ranking must not pass for this week's
        try:
            outcome = _complete(tasks, records, workers, scheduler, Reporter(progress, stage="Scoring"))
        finally:
            _write_ranking(folder, records)
    outcome.failed.update({name: why for name, why in obstacles.items() if why})
    return outcome


def _complete(
    tasks: dict[str, MachineTask], records: Record, workers: int | None, scheduler: str | None, report: Reporter
) -> FleetOutcome:
    """Keeps each machine's entry in `records` up to date as it goes."""
    due = {name: task for name, task in tasks.items() if not task.is_done()}
    outcome = FleetOutcome(skipped=[name for name in tasks if name not in due])
    records |= {name: tasks[name].folder.record(name) for name in outcome.skipped}
    with closing(run_tasks(due, workers, scheduler)) as endings:
        for count, (name, ending) in enumerate(endings, 1):
            if due[name].is_done():
                outcome.done.append(name)
            else:
                outcome.failed[name] = ending.error or _UNSHARED
                due[name].folder.write_record(_failure(name, outcome.failed[name]))
            records[name] = due[name].folder.record(name)
            report(count / len(due))
    return outcome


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
    folder.marker.write(ranking=json.loads(ranking.to_json(orient="records")))
    folders = [
        None if "problem" in records[name] else f"machines/{folder.of(name).name}" for name in ranking["machine"]
    ]
    write_table(folder.path / RANKING, ranking.assign(folder=folders).reset_index())
