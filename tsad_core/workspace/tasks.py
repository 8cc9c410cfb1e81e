"""What background jobs do."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tsad_core.errors import TsadError
from tsad_core.fitting import fit
from tsad_core.progress import Progress
lazy from tsad_core.workspace.root import Workspace

_TRAINING_SHARE = 0.9


def train_and_score(
    workspace: Workspace,
    progress: Callable[[Progress], None],
    cancel: Callable[[], bool],
    *,
    healthy: str,
    scored: str | None,
    name: str,
    keywords: dict[str, Any],
) -> dict[str, Any]:
    """Train on one dataset, and score another so that its events are ready."""

    def within(start: float, end: float) -> Callable[[Progress], None]:
        return lambda step: progress(replace(step, done=start + step.done * (end - start)))

    progress(Progress("Reading the data", 0))
    monitor = fit(workspace.datasets.load(healthy), progress=within(0, _TRAINING_SHARE), cancel=cancel, **keywords)
    model = workspace.models.add(monitor, name, dataset=healthy, keywords=keywords).id
    try:
        if scored:
            workspace.results.get(model, scored, progress=within(_TRAINING_SHARE, 1), cancel=cancel)
    except TsadError:  # the model stands; the page that asks for this result says why there is none
        return {"model": model}
    return {"model": model, "scored": scored}
