"""The verdicts on the selected data."""

from collections.abc import Callable

import pandas as pd

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.text import tell, telling_errors
from tsad_core import Dataset
from tsad_core.review import History, Review
from tsad_core.workspace import change_review, load_history, load_review, undo_change


def review() -> Review:
    return load_review(workspace(), str(selection.get("data")))


def history() -> History:
    return load_history(workspace(), str(selection.get("data")))


def labels(data: Dataset) -> pd.Series | None:
    """The file's labels, overruled by the verdicts. `data` is the selected data, or a result's."""
    return review().labels(data)


def change(how: Callable[[Review], Review]) -> None:
    """`how` gets the verdicts as they are now, which another tab may have changed since this one was drawn."""
    change_review(workspace(), str(selection.get("data")), how)


def note_to_keep(stored: str, shown: str, typed: str) -> str:
    """A stored note that this tab has not shown is kept in front of the typed one."""
    if unseen := stored not in (shown, typed.strip(), ""):
        tell("The note had been changed in another tab. Both are kept.", "warning")
    return " · ".join(filter(None, [stored * unseen, typed.strip()]))


@telling_errors()
def undo(number: int) -> None:
    undo_change(workspace(), str(selection.get("data")), number)
