"""The verdicts on the selected data."""

from collections.abc import Callable

import pandas as pd

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.text import telling_errors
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


@telling_errors()
def undo(number: int) -> None:
    undo_change(workspace(), str(selection.get("data")), number)
