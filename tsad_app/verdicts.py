"""The verdicts on the selected data."""

from collections.abc import Callable

import pandas as pd

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_core import Dataset
from tsad_core.review import Review
from tsad_core.workspace import change_review, load_review


def review() -> Review:
    return load_review(workspace(), str(selection.get("data")))


def labels(data: Dataset) -> pd.Series | None:
    """The file's labels, overruled by the verdicts. `data` is the selected data, or a result's."""
    return review().labels(data)


def change(how: Callable[[Review], Review]) -> None:
    change_review(workspace(), str(selection.get("data")), how)
