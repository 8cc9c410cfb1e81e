"""Verdicts, which are kept with their dataset, and the job that retrains from them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tsad_core.dataset import Dataset
from tsad_core.jobs import Job
from tsad_core.progress import Progress
from tsad_core.retraining import refit, training_data
from tsad_core.review import History, Review
from tsad_core.storage.store import now, writing
from tsad_core.workspace.cache import load_dataset, save_dataset
from tsad_core.workspace.root import Workspace

_DOCUMENT = "verdicts"
_TRAINING_DATA = "training"  # beside a retrained model's file, so that the next retraining keeps what this one added
_TRAINING_SHARE = 0.9


def load_review(workspace: Workspace, dataset: str) -> Review:
    return Review.from_state(_migrated(workspace.datasets.document(dataset, _DOCUMENT))["verdicts"])


def load_history(workspace: Workspace, dataset: str) -> History:
    return History.from_state(_migrated(workspace.datasets.document(dataset, _DOCUMENT)))


def change_review(workspace: Workspace, dataset: str, change: Callable[[Review], Review]) -> None:
    """No verdict from another tab can be lost between the reading and the writing."""
    _update(workspace, dataset, lambda history: history.changing(change, now()))


def undo_change(workspace: Workspace, dataset: str, number: int) -> None:
    _update(workspace, dataset, lambda history: history.undoing(number, now()))


def _update(workspace: Workspace, dataset: str, how: Callable[[History], History]) -> None:
    workspace.datasets.update_document(dataset, _DOCUMENT, lambda old: how(History.from_state(_migrated(old))).state())


def _migrated(document: Any) -> dict[str, Any]:
    """Format 1 kept the list of verdicts alone."""
    return document if isinstance(document, dict) else {"verdicts": document or [], "changes": []}


def retraining_data(workspace: Workspace, model: str) -> Dataset | None:
    """What a retrained model has learnt; None for any other."""
    folder = workspace.models.path(model).with_name(_TRAINING_DATA)
    return load_dataset(folder) if folder.exists() else None


def learnt_data(workspace: Workspace, model: str, healthy: str) -> Dataset:
    """What a model was trained on: its `healthy` dataset, unless it has been retrained since."""
    return retraining_data(workspace, model) or workspace.datasets.load(healthy)


def start_retraining(workspace: Workspace, model: str, healthy: str, scored: str, quiet: bool = False) -> Job:
    """The finished job's `outcome["retrained"]` is the new model's ID. The old model stays as it is."""
    name = "Retrained: " + workspace.models.entry(model).name.removeprefix("Retrained: ")
    return workspace.jobs.submit(_retrain, name, model=model, healthy=healthy, scored=scored, name=name, quiet=quiet)


def latest_retraining(workspace: Workspace, model: str, scored: str) -> Job | None:
    own = (job for job in reversed(workspace.jobs.all()) if job.task == f"{__name__}:{_retrain.__name__}")
    return next((job for job in own if (job.arguments["model"], job.arguments["scored"]) == (model, scored)), None)


def _retrain(
    workspace: Workspace,
    progress: Callable[[Progress], None],
    cancel: Callable[[], bool],
    *,
    model: str,
    healthy: str,
    scored: str,
    name: str,
    quiet: bool,
) -> dict[str, Any]:
    progress(Progress("Gathering the data", 0))
    result, base = workspace.results.get(model, scored), learnt_data(workspace, model, healthy)
    data = training_data(base, result, load_review(workspace, scored), quiet=quiet)
    monitor = refit(
        result.monitor, data, progress=lambda at: progress(replace(at, done=at.done * _TRAINING_SHARE)), cancel=cancel
    )
    new = workspace.models.add(monitor, name, dataset=healthy, keywords=workspace.models.entry(model).keywords).id
    with writing():
        draft = workspace.models.path(new).with_name(f".{_TRAINING_DATA}.part")
        save_dataset(draft, data)
        draft.replace(draft.with_name(_TRAINING_DATA))
    progress(Progress("Scoring", _TRAINING_SHARE))
    workspace.results.get(new, scored)
    return {"retrained": new}
