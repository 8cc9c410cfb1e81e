"""A model's result on a dataset. Each pair is scored once; a change of alarm policy rescores nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tsad_core.api import Monitor, Result
from tsad_core.engine.baseline import Course
from tsad_core.models.contract import Scores
from tsad_core.prepare.preparation import PreparedRows
from tsad_core.storage.store import digest
from tsad_core.workspace.cache import Cache, load_arrays, save_arrays
from tsad_core.workspace.datasets import Datasets
from tsad_core.workspace.models import Models

_IN_MEMORY = 6


class Results:
    def __init__(self, datasets: Datasets, models: Models, cache: Cache) -> None:
        self._datasets, self._models, self._cache = datasets, models, cache
        self._slot: Callable[[str], dict[str, Result]] = lru_cache(_IN_MEMORY)(lambda key: {})

    def key(self, model: str, dataset: str) -> str:
        """Changes whenever the scores would, but not with the alarm policy: key caches on it."""
        return _key(model, self._models.load(model), self._datasets.key(dataset))

    def get(self, model: str, dataset: str, **reporting: Any) -> Result:
        """The result under the model's saved policy. `reporting` is `progress` and `cancel`, should it need scoring."""
        monitor, (data_key, data) = self._models.load(model), self._datasets.keyed(dataset)
        slot = self._slot(key := _key(model, monitor, data_key))

        def score() -> Result:
            return monitor.score(data, **reporting)

        def load(folder: Path) -> Result:
            rows, scores = PreparedRows(**load_arrays(folder / "rows")), Scores(**load_arrays(folder / "scores"))
            course = Course.from_arrays(load_arrays(folder / "course")) if monitor.has_conditions else None
            return Result(monitor, monitor.preparation.match(data, monitor.renames), rows, scores, course)

        result = slot.get("latest") or self._cache.fetch(key, score, _save, load)
        slot["latest"] = result = result if result.monitor is monitor else replace(result, monitor=monitor)
        return result


def _key(model: str, monitor: Monitor, data_key: str) -> str:
    return digest(model, sorted(monitor.muted), monitor.renames, monitor.given_limits, monitor.accepted, data_key)


def _save(folder: Path, result: Result) -> None:
    save_arrays(folder / "rows", vars(result.rows))
    save_arrays(folder / "scores", vars(result.scores))
    if result.course:
        save_arrays(folder / "course", result.course.arrays())
