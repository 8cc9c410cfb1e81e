"""A workspace: one folder with a versioned format."""

import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tsad_core.api import fit
from tsad_core.errors import TsadError
from tsad_core.jobs import Job, JobQueue
from tsad_core.models.registry import MODELS
from tsad_core.progress import Progress
from tsad_core.storage.store import Marker
from tsad_core.workspace.cache import Cache
from tsad_core.workspace.data_files import DataFiles
from tsad_core.workspace.datasets import Datasets
from tsad_core.workspace.models import Models
from tsad_core.workspace.preferences import Preferences
from tsad_core.workspace.results import Results

FORMAT_VERSION = 2
_ABANDONED_SECONDS = 3600
_TRAINING_SHARE = 0.9


class Workspace:
    """Safe to share between threads and processes. `folders` are where files may be opened without an upload."""

    def __init__(self, root: str | Path, folders: Iterable[str | Path] = ()) -> None:
        self.root = Path(root).expanduser().resolve()
        self.folders = tuple(Path(folder).expanduser().resolve() for folder in folders)
        self._check()
        self.cache = Cache(self.root / "cache")
        self.sources = DataFiles(self.root / "uploads", self.folders)
        self.datasets = Datasets(self.root / "datasets", self.sources, self.cache)
        self.models = Models(self.root / "models")
        self.results = Results(self.datasets, self.models, self.cache)
        self.jobs = JobQueue(self.root / "jobs", partial(Workspace, self.root, self.folders))
        self.preferences = Preferences(self.root / "preferences.json")

    def train(
        self, healthy: str, scored: str | None = None, model: str = "auto", name: str | None = None, **keywords: Any
    ) -> Job:
        """Train in the background with the dataset's plan, which `keywords` of `tsad.fit` add to or override.

        The finished job's `outcome["model"]` is the new model's ID.
        """
        title = MODELS[model].title if model in MODELS else model
        name = name or f"{title} on {self.datasets.entry(healthy).name}"
        keywords = self.datasets.plan(healthy) | keywords | {"model": model}
        return self.jobs.submit(train_and_score, name, healthy=healthy, scored=scored, name=name, keywords=keywords)

    def _check(self) -> None:
        for folder in self.folders:
            if not folder.is_dir():
                raise TsadError(f"There is no folder {folder}. Check the path given to --folder.")
        Marker(self.root / "workspace.json", "workspace", FORMAT_VERSION).claim()
        self._drop_abandoned_drafts()

    def _drop_abandoned_drafts(self) -> None:
        """Half-written files that a killed process left behind."""
        for draft in list(self.root.rglob(".*.part")):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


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
