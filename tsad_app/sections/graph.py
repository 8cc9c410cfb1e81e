"""The parts of the Graph page."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from tsad_app import charts, selection
from tsad_app.downloads import download_button
from tsad_app.text import literal
from tsad_app.widgets import select
from tsad_core import Monitor, Result
from tsad_core.explain import GraphView, Moment, group_name, nearest_scored, surroundings, telling_moment
from tsad_core.figures import (
    MOST_MATRIX_SENSORS,
    RowSpan,
    Shading,
    TimeAxis,
    attention_figure,
    compact,
    graph_figure,
    neighbours_figure,
    score_figure,
    sensors_figure,
    theme,
)
from tsad_core.models import HasGraph
from tsad_core.plurals import counted

_AROUND = 16
_FORECAST_PANELS = 5
_ATTENTION = (
    "Attention is the weight that a sensor's forecast gives to each of its sources, and to its own "
    "past. For each sensor it adds up to 100%."
)
_READING = (
    f"An arrow runs from a sensor to one that is forecast from it, and is as wide as its attention. {_ATTENTION}\n\n"
    "Colour is deviation: ▲ or ▼ marks a sensor further from its expected value than nearly any healthy reading, and "
    "✕ one with no reading. Size is the sensor's share of the score. Groups are sensors that mostly attend to each "
    "other. A very large graph shows only its strongest links. Drag to zoom in, and double-click to zoom out."
)


@dataclass
class Focus:
    """The moment and the sensor that the page is about. They start afresh with each event."""

    subject: Any
    span: RowSpan
    row: int
    sensor: int


def view_of(result: Result) -> GraphView:
    return _view(str(selection.get("model")), result.monitor)


@st.cache_resource(max_entries=4, show_spinner=False)
def _view(model: str, _monitor: Monitor) -> GraphView:
    return GraphView(_monitor)


def focus_on(result: Result) -> Focus:
    """At first, the sensor most to blame for the selected event or period, when it was furthest out."""
    span = selection.rows(result) or (0, len(result.data))
    subject, focus = (selection.get("model"), selection.get("data"), span), st.session_state.get("graph-focus")
    if focus is None or focus.subject != subject or focus.row >= len(result.data):
        focus = st.session_state["graph-focus"] = Focus(subject, span, *telling_moment(result, *span))
    return focus


def export_button(view: GraphView) -> None:
    help = "The whole graph with its healthy attention, for Gephi, yEd, Cytoscape or NetworkX."
    download_button("GraphML", view.graphml, "graph.graphml", help=help)


def network(view: GraphView, moment: Moment | None, focus: Focus) -> np.ndarray | None:
    """The graph under its controls. Gives the sensors that it was narrowed to."""
    most = int(np.count_nonzero(view.links, axis=1).max())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        shown = _scope(view, focus)
        links = min(most, 3)
        if most > 1:
            counts = {count: f"Top {counted(count, 'link')} each" for count in range(1, most)} | {most: "All links"}
            links = st.selectbox(
                "Links", counts, links - 1, counts.__getitem__, label_visibility="collapsed", width=160
            )
        states = ["This moment", "Healthy average"]
        state = st.segmented_control("State", states, default=states[0], required=True, label_visibility="collapsed")
        st.caption("Key", help=_READING, width="content")
    figure = graph_figure(
        view, moment if state == states[0] else None, selected=focus.sensor, shown=shown, links=links, height=570
    )
    key = f"graph-{focus.sensor}"  # a new one forgets the last click, so that any sensor can be clicked again

    def choose() -> None:
        for point in st.session_state[key]["selection"]["points"]:
            focus.sensor = int(point.get("customdata", focus.sensor))

    with st.container(key="network"):
        charts.streamlit_chart(figure, key, toolbar=False, on_select=choose, selection_mode="points")
    return shown


def moment_picker(result: Result, focus: Focus) -> None:
    def move(row: int) -> None:
        focus.row = nearest_scored(result, row)

    def step(by: int) -> None:
        focus.row = nearest_scored(result, focus.row + by, by)

    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="moment-name"):
        help = "The moment that the page shows. At first, it is when the most blamed sensor was furthest out."
        st.markdown(f"**{theme.moment(result.data.frame.index[focus.row])}**", help=help, width="stretch")
        st.button("Earlier", type="tertiary", icon=":material/chevron_left:", on_click=step, args=[-1])
        st.button(
            "Later", type="tertiary", icon=":material/chevron_right:", icon_position="right", on_click=step, args=[1]
        )

    def draw(rows: RowSpan) -> go.Figure:
        return _marked(compact(score_figure(result, rows, height=130)), result, focus.row)

    rows = surroundings(result, *focus.span)
    charts.time_chart(draw, result.data, key="moment", rows=rows, on_click=move, hint="Click a moment")


def neighbours(view: GraphView, moment: Moment | None, focus: Focus) -> None:
    about = view.monitor.preparation
    names = [" · ".join(filter(None, [name, about.descriptions.get(name)])) for name in about.sensors]
    label, save = "Sensor: click one in the graph, or search", partial(setattr, focus, "sensor")
    select(label, dict(enumerate(names)), focus.sensor, save, "graph-sensor", help=_ATTENTION)
    charts.show(neighbours_figure(view, focus.sensor, moment), "neighbours")


def forecasts(result: Result, view: GraphView, moment: Moment | None, focus: Focus) -> None:
    """Measured against forecast, for the sensor and its strongest neighbours."""
    name, links = view.monitor.sensors[focus.sensor], view.neighbours(focus.sensor, moment)
    sensors = list(dict.fromkeys([name, *links["sensor"]]))[:_FORECAST_PANELS]
    help = "The dotted line is what the model expected, and the band holds nearly all healthy readings."
    others = " and its strongest neighbours" if len(sensors) > 1 else ""
    forecast = "forecast" if result.monitor.offering(HasGraph) is result.monitor.detector else "expected"
    st.subheader(f"{literal(name)}{others}, measured against {forecast}", anchor=False, help=help)
    shadings = [] if selection.rows(result) is None else [Shading("Selected", [focus.span], theme.SELECTED)]

    def draw(rows: RowSpan) -> go.Figure:
        first = max(rows[0] - 1, 0)
        expected = result.expected_between(first, rows[1] + 1)
        figure = sensors_figure(
            result.data, sensors, rows, expected=expected, band=result.band, expected_from=first, shadings=shadings
        )
        return _marked(figure, result, focus.row)

    def move(row: int) -> None:
        focus.row = nearest_scored(result, row)

    inside = focus.span[0] <= focus.row < focus.span[1]
    rows = surroundings(result, *(focus.span if inside else (focus.row, focus.row + 1)))
    charts.time_chart(draw, result.data, key="forecasts", rows=rows, on_click=move, hint="Click to move the moment.")


def matrix(view: GraphView, moment: Moment | None, focus: Focus, shown: np.ndarray | None) -> None:
    help = f"{_ATTENTION} The diagonal is a sensor's own past, and outlines mark the groups."
    st.subheader("Attention as a matrix", anchor=False, help=help)
    shown = np.arange(len(view.links)) if shown is None else shown
    if len(shown) > MOST_MATRIX_SENSORS:
        shown, name = view.nearest(focus.sensor, 40), literal(view.monitor.sensors[focus.sensor])
        st.caption(f"Too many sensors for one matrix. These are the {len(shown)} most closely tied to {name}.")
    height = int(np.clip(14 * len(shown) + 220, 380, 660))
    charts.show(attention_figure(view, moment, shown, height), "matrix")


def _scope(view: GraphView, focus: Focus) -> np.ndarray | None:
    groups, sizes = np.unique(view.groups, return_counts=True)
    options: dict[Any, str] = {"all": f"All sensors · {len(view.groups):,}", "around": "Around the selected sensor"}
    for group, size in sorted(zip(groups.tolist(), sizes.tolist(), strict=True), key=lambda pair: pair[0] < 0):
        options[group] = f"{group_name(group)} · {counted(size, 'sensor')}"
    scope = st.selectbox("Show", options, 0, options.__getitem__, label_visibility="collapsed", width=220)
    if scope == "all":
        return None
    return view.nearest(focus.sensor, _AROUND) if scope == "around" else np.flatnonzero(view.groups == scope)


def _marked(figure: go.Figure, result: Result, row: int) -> go.Figure:
    line = {"mode": "lines", "line": {"color": theme.SELECTED, "width": 2}, "hoverinfo": "skip"}
    return figure.add_scatter(x=TimeAxis(result.data).x([row, row]), y=[0, 1], yaxis="y99", name="The moment", **line)
