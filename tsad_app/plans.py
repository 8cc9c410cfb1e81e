"""Edits to what healthy means in a dataset."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from tsad_app.locations import workspace
from tsad_core import Dataset
from tsad_core.figures import RowSpan


def change_plan(dataset: str, field: str, change: Callable[[Any], Any], empty: Any = None) -> None:
    """Store `change(the field's latest value)`, which another tab may have set since this one showed it."""

    def changed(plan: dict[str, Any]) -> dict[str, Any]:
        value = change(plan.pop(field, empty))
        return plan if value == empty else plan | {field: value}

    workspace().datasets.update_document(dataset, "plan", changed, {})


def add_periods(dataset: str, field: str, data: Dataset, spans: list[RowSpan]) -> Callable[[], None]:
    """Add rows of `data`, the dataset at any step, to the plan's `ranges` or `exclude`. Gives what undoes that."""
    periods = [data.frame.index[start:stop] for start, stop in spans]
    ends = [(rows.min(), rows.max()) for rows in periods] if data.has_time else [(a, b - 1) for a, b in spans]
    known = workspace().datasets.plan(dataset).get(field, [])
    added = [period for pair in ends if (period := list(map(written, pair))) not in known]
    change_plan(dataset, field, lambda old: sorted(old + added), [])
    return partial(change_plan, dataset, field, lambda old: [period for period in old if period not in added], [])


def written(time: pd.Timestamp | int) -> str | int:
    """By the plant's wall clock, with an offset only in the second pass of an hour that comes twice."""
    return str(time if time.fold else time.tz_localize(None)) if isinstance(time, pd.Timestamp) else time
