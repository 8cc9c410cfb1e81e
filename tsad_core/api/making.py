"""Train a monitor, or open a saved one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.api.monitor import Monitor
from tsad_core.dataset import Dataset
from tsad_core.engine.fitting import train
from tsad_core.ingest import as_dataset
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.timeline import read_period
from tsad_core.progress import Progress
from tsad_core.storage.archive import read_archive


def fit(
    healthy: Dataset | pd.DataFrame,
    model: str = "auto",
    seed: int = 0,
    *,
    budget: float | None = None,
    progress: Callable[[Progress], None] | None = None,
    cancel: Callable[[], bool] | None = None,
    **settings: Any,
) -> Monitor:
    """Learn what healthy looks like.

    Args:
        healthy: Rows by sensors. Labels, if it has any, only leave faulty rows out.
        model: "auto", "gdn", "rapp", "tkae", "rrcf", "triplet" or "pca".
        seed: The same seed gives the same model.
        budget: Set the threshold for about so many false events a week, or per 10,000 rows without time.
        progress: Called with an object that has `stage` and `done`, from 0 to 1.
        cancel: The work stops when this returns true.
        settings: The model's own settings, and the fields of `Plan`, which say what healthy means. Among
            those, `drivers` names the sensors of load and weather, which explain the others and are never blamed,
            and `limits` gives the lasting deviation that matters for some sensors, in their units.

    Example:
        monitor = tsad.fit(tsad.read("healthy.csv"), off="speed < 200 for 30min")
    """
    data = as_dataset(healthy)
    settings = with_periods_read(settings, data)
    return train(Monitor, data, model, seed, budget=budget, progress=progress, cancel=cancel, **settings)


def with_periods_read(keywords: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """Fields of `Plan`, with their typed periods read as the data's own dates are written."""
    given = {name: keywords[name] for name in ("ranges", "exclude") if name in keywords}
    plan = Plan(**given)  # refuses what is no list of periods
    return keywords | {name: [read_period(span, data) for span in getattr(plan, name)] for name in given}


def load(path: str | Path) -> Monitor:
    """Open a model file that `Monitor.save` wrote. It is JSON and arrays, so opening one runs no code."""
    return read_archive(path, "model", lambda state: _rehearsed(Monitor.from_state(state)))


def _rehearsed(monitor: Monitor) -> Monitor:
    """Score a few made-up rows, so that a model whose parts don't fit together fails as it is opened."""
    logged = monitor.preparation.logged
    lowest = dict(zip(monitor.sensors, monitor.preparation.scaling.low, strict=True))
    readings = np.tile([lowest.get(name, np.nan) for name in logged], (monitor.detector.warmup + 3, 1))
    if len(monitor.sensors) > 1:
        readings[-1, 0] = np.nan
    times = pd.date_range(0, periods=len(readings), freq=pd.Timedelta(monitor.step)) if monitor.step else None
    result = monitor.muting([]).score(pd.DataFrame(readings, times, logged))
    _ = result.events, result.expected, result.band, repr(monitor), monitor.default_policy
    if np.isinf(result.score).any() or not np.isfinite(monitor.healthy_scores).all():
        raise ValueError("the model gives no finite scores")
    return monitor
