"""Edits to what healthy means in a dataset."""

from collections.abc import Callable
from typing import Any

from tsad_app.locations import workspace


def change_plan(dataset: str, field: str, change: Callable[[Any], Any], empty: Any = None) -> None:
    """Store `change(the field's latest value)`, which another tab may have set since this one showed it."""

    def changed(plan: dict[str, Any]) -> dict[str, Any]:
        value = change(plan.pop(field, empty))
        return plan if value == empty else plan | {field: value}

    workspace().datasets.update_document(dataset, "plan", changed, {})
