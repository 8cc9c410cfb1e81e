"""The data, model and event that all pages share. They stand in the address, so they survive a reload.

Pages may call the `select_` functions anywhere, callbacks included. Rerun afterwards to redraw the sidebar.
"""

import re

import numpy as np
import streamlit as st

from tsad_app.locations import workspace
from tsad_core import Result
from tsad_core.explain import worst_first
from tsad_core.figures import RowSpan
from tsad_core.workspace import DatasetEntry, ModelEntry

_NAMES = ("data", "model", "event", "range", "sensor", "job")


def dataset() -> DatasetEntry | None:
    return workspace().datasets.find(get("data"))


def model() -> ModelEntry | None:
    return workspace().models.find(get("model"))


def select_dataset(id: str | None) -> None:
    if id != get("data"):
        put(data=id, event=None, range=None, sensor=None)


def select_model(id: str | None) -> None:
    put(model=id)


def event(result: Result) -> int | None:
    """The selected event's number in `result.events`: the strongest until one is chosen, None if there is none.

    Numbers change with the threshold, so what is kept is a row, and the event is the one nearest to it.
    """
    if result.events.empty:
        return None
    if not re.fullmatch(r"\d{1,12}", row := get("event") or ""):
        return int(result.events["peak"].idxmax())
    return nearest_event(result, int(row))


def nearest_event(result: Result, row: int) -> int:
    events = result.events
    return int(np.maximum(events["first_row"] - row, row - events["last_row"]).idxmin())


def select_event(result: Result, number: int) -> None:
    put(event=str(peak_row(result, number)), range=None)


def peak_row(result: Result, number: int) -> int:
    first, last = result.events.loc[number, ["first_row", "last_row"]]
    return int(first + np.nanargmax(result.scores.score[first : last + 1]))


def dragged(result: Result) -> RowSpan | None:
    """The period that the user dragged, if that came after their last choice of event."""
    if not (match := re.fullmatch(r"(\d{1,12})-(\d{1,12})", get("range") or "")):
        return None
    start, stop = int(match[1]), min(int(match[2]), len(result.data))
    return (start, stop) if start < stop else None


def select_rows(rows: RowSpan | None) -> None:
    """Select a dragged period in place of the event; None goes back to the event."""
    put(range=rows and f"{rows[0]}-{rows[1]}")


def rows(result: Result) -> RowSpan | None:
    """What the pages should explain: the dragged period, or else the selected event's rows."""
    if (span := dragged(result)) or (number := event(result)) is None:
        return span
    first, last = result.events.loc[number, ["first_row", "last_row"]]
    return int(first), int(last) + 1


def sensor() -> str | None:
    """The sensor whose conditions are being looked at."""
    return (get("sensor") or "").partition(":")[2] or None


def condition(result: Result) -> int | None:
    """Its number in `result.conditions`: the worst until a sensor is chosen, None if that sensor has none."""
    ranked, row = worst_first(result), (get("sensor") or "").partition(":")[0]
    own = ranked[ranked["sensor"] == sensor()] if sensor() in result.monitor.limits else ranked
    if own.empty:
        return None
    if sensor() in result.monitor.limits and re.fullmatch(r"\d{1,12}", row):
        return int(np.maximum(own["first_row"] - int(row), int(row) - own["last_row"]).idxmin())
    return int(own.index[0])


def select_sensor(name: str, row: int | None = None) -> None:
    """With its condition nearest to `row`, or else its worst. Their numbers change with the limits."""
    put(sensor=f"{'' if row is None else row}:{name}")


def get(name: str) -> str | None:
    return _chosen().get(name)


def put(**values: str | None) -> None:
    _chosen().update(values)
    write_address()


def settle(waiting: bool) -> None:
    """Take the newest data and model in place of any that is not in the workspace. A tab `waiting` takes no model."""
    if dataset() is None:
        select_dataset(next((entry.id for entry in workspace().datasets.all()), None))
    if model() is None and not waiting:
        select_model(next((entry.id for entry in workspace().models.all()), None))


def write_address() -> None:
    others = {name: value for name, value in st.query_params.items() if name not in _NAMES}
    if (wanted := as_query() | others) != st.query_params.to_dict():
        st.query_params.from_dict(wanted)


def as_query() -> dict[str, str]:
    return {name: value for name, value in _chosen().items() if value}


def _chosen() -> dict[str, str | None]:
    if "tsad-selection" not in st.session_state:
        st.session_state["tsad-selection"] = {name: st.query_params.get(name) for name in _NAMES}
    return st.session_state["tsad-selection"]
