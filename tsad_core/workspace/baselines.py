"""The PCA baseline of a model in the workspace. A job trains it, and only its scores are kept."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsad_core.api import Result, load
from tsad_core.errors import Cancelled, TsadError
from tsad_core.evaluate import fit_baseline
from tsad_core.jobs import Job
from tsad_core.models.contract import Scores
from tsad_core.progress import Progress
from tsad_core.workspace.cache import load_arrays, save_arrays
from tsad_core.workspace.reviews import learnt_data
from tsad_core.workspace.root import Workspace

_TRAINING_SHARE = 0.7


def find_baseline(workspace: Workspace, model: str, scored: str) -> Result | None:
    """The baseline's result, if a job has worked it out."""

    def missing() -> Result:
        raise LookupError

    try:
        return _cached(workspace, model, scored, missing)
    except LookupError:
        return None


def baseline_job(workspace: Workspace, model: str, scored: str, again: bool = False) -> Job:
    """The job for this baseline, started if there has been none. Its `outcome["why"]` says why it can't be trained."""
    arguments = {"model": model, "scored": scored, "key": _key(workspace, model, scored)}
    earlier = (job for job in reversed(workspace.jobs.all()) if job.arguments == arguments and not again)
    return next(earlier, None) or workspace.jobs.submit(_train, "The baseline", **arguments)


def _train(
    workspace: Workspace,
    progress: Callable[[Progress], None],
    cancel: Callable[[], bool],
    *,
    model: str,
    scored: str,
    key: str,
) -> dict[str, Any]:
    def within(start: float, end: float) -> dict[str, Any]:
        return {"progress": lambda at: progress(replace(at, done=start + at.done * (end - start))), "cancel": cancel}

    def make() -> Result:
        healthy = learnt_data(workspace, model, _healthy(workspace, model, scored))
        baseline = fit_baseline(workspace.models.load(model), healthy, **within(0, _TRAINING_SHARE))
        return baseline.score(workspace.datasets.load(scored), **within(_TRAINING_SHARE, 1))

    progress(Progress("Reading the data", 0))
    try:
        _cached(workspace, model, scored, make)
    except Cancelled:
        raise
    except TsadError as error:  # nobody asked for this job, so it isn't reported as a failure
        return {"why": f"{workspace.datasets.entry(_healthy(workspace, model, scored)).name} can't train it. {error}"}
    return {}


def _cached(workspace: Workspace, model: str, scored: str, make: Callable[[], Result]) -> Result:
    def save(folder: Path, result: Result) -> None:
        result.monitor.save(folder / "model.tsad")
        save_arrays(folder, {"score": result.scores.score, "contributions": result.scores.contributions})

    def read(folder: Path) -> Result:
        monitor, scores = load(folder / "model.tsad"), Scores(**load_arrays(folder))
        return replace(workspace.results.get(model, scored), monitor=monitor, scores=scores)

    return workspace.cache.fetch(_key(workspace, model, scored), make, save, read)


def _healthy(workspace: Workspace, model: str, scored: str) -> str:
    """An uploaded model doesn't say what it learnt from, so the scored data's healthy data is tried."""
    datasets = workspace.datasets
    return (datasets.find(workspace.models.entry(model).dataset) or datasets.healthy_for(scored)).id


def _key(workspace: Workspace, model: str, scored: str) -> str:
    healthy = workspace.datasets.key(_healthy(workspace, model, scored))
    return f"baseline {workspace.results.key(model, scored)} {healthy}"
