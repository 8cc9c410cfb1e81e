"""Figures on a page. All of them follow the theme."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import plotly
import plotly.graph_objects as go
import streamlit as st

from tsad_app.locations import STATIC
from tsad_app.text import telling_errors
from tsad_core import Dataset
from tsad_core.figures import RowSpan, TimeAxis, theme

_SCRIPTS = {
    kind: "\n".join((STATIC / f"{name}.js").read_text("utf-8") for name in ("chart_parts", kind))
    for kind in ("time_chart", "map_chart")
}
_MESSAGES = ("view", "threshold", "range", "click", "cell")


def show(figure: go.Figure, key: str) -> None:
    """A figure to look at, redrawn in place when it changes."""
    _mount(figure, key, {"plain": True, "drag": False, "hint": "", "heard": 0}, {})


def map_chart(
    figure: go.Figure, key: str, subject: str, on_points: Callable[[list[int]], None], lassos: bool, hint: str = ""
) -> None:
    """Points on a plane that zooms and pans, with as much of their names as there is room for.

    `on_points` gets the `customdata` of the lassoed points, or without `lassos` of the clicked one. The zoom stays
    for as long as `subject` does.
    """

    def hear() -> None:
        if message := st.session_state[key].get("chosen"):
            on_points(message["points"])

    _mount(figure, key, {"subject": subject, "lassos": lassos, "hint": hint}, {"on_chosen_change": hear}, "map_chart")


def streamlit_chart(figure: go.Figure, key: str, toolbar: bool = True, **options: Any) -> Any:
    """For a figure that reports selections or stretches. It is slower to appear, as it loads a second Plotly."""
    config = theme.CONFIG | ({} if toolbar else {"displayModeBar": False})
    return st.plotly_chart(figure, key=key, theme=None, config=config, **options)


@dataclass
class _Memory:
    """What a time chart keeps between runs and pages."""

    subject: Any = None
    view: RowSpan | None = None
    heard: dict[str, float] = field(default_factory=dict)  # the number of the last message of each kind
    page_is_stale: bool = False
    lock: Any = field(default_factory=threading.RLock)


@st.fragment
def time_chart(
    draw: Callable[[RowSpan], go.Figure],
    data: Dataset,
    *,
    key: str,
    rows: RowSpan | None = None,
    threshold: float | None = None,
    on_threshold: Callable[[float], None] | None = None,
    on_range: Callable[[RowSpan], None] | None = None,
    on_click: Callable[[int], None] | None = None,
    on_cell: Callable[[int, int], None] | None = None,
    drag: str | None = None,
    hint: str = "",
) -> None:
    """A chart over `data`'s rows, on which a zoom brings in detail: `draw(rows in view)` is called again, alone.

    `draw` builds on `figures.timeseries.time_figure` or `TimeAxis.layout`. `rows` is the view to start from.
    `threshold` puts a line on the first y axis, which the user drags. The `on_` functions get the new threshold,
    a dragged range, a clicked row, or a heatmap's clicked row and line; the whole page reruns after them. `drag` is
    what dragging does at first: "zoom", or "select" (the default with `on_range`). `hint` is one line above the chart.
    """
    axis, home = TimeAxis(data), rows or (0, len(data))
    memory = st.session_state.setdefault(f"{key}-memory", _Memory())
    if memory.subject != (subject := (home, len(data), axis.x([0, -1]))):
        memory.subject, memory.view = subject, None
    actions: dict[str, Callable[[Any], None] | None] = {
        "view": lambda ends: setattr(memory, "view", ends and axis.between(*ends)),
        "threshold": on_threshold,
        "range": on_range and (lambda ends: on_range(axis.between(*ends))),
        "click": on_click and (lambda at: on_click(axis.between(at[0], at[0])[0])),
        "cell": on_cell and (lambda at: on_cell(axis.between(at[0], at[0])[0], round(at[1]))),
    }
    hear = partial(_hear, key, memory, actions)
    hear()  # a run that was cut short may have left a message
    if memory.page_is_stale:
        memory.page_is_stale = False
        st.rerun()
    view = memory.view or home
    controls = {
        "threshold": threshold,
        "selects": on_range is not None,
        "clicks": "cell" if on_cell else "click" if on_click else None,
        "drag": drag or ("select" if on_range else "zoom"),
        "zoomed": view != home,
        "whole": view == (0, len(data)),
        "hint": hint,
        "heard": max(memory.heard.values(), default=0),
    }
    _mount(draw(view), key, controls, {f"on_{name}_change": hear for name in _MESSAGES})


def _mount(
    figure: go.Figure, key: str, controls: dict[str, Any], callbacks: dict[str, Any], kind: str = "time_chart"
) -> None:
    content = {"figure": figure.to_json(), "height": figure.layout.height, "config": theme.CONFIG, **controls}
    component = st.components.v2.component(kind, js=_SCRIPTS[kind], isolate_styles=False)
    component(key=key, data=content | {"script": f"tsad/plotly.js?v={plotly.__version__}"}, **callbacks)


def _hear(key: str, memory: _Memory, actions: dict[str, Any]) -> None:
    """Act once on each new message from the browser. They are numbered, so a late one never undoes a newer."""
    state = st.session_state.get(key) or {}
    for name, act in actions.items():
        with memory.lock, telling_errors():
            if act and (message := state.get(name)) and message["number"] > memory.heard.get(name, 0):
                memory.heard[name] = message["number"]
                memory.page_is_stale |= name != "view"
                act(message["value"])
