"""The parts of the Graph page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from tsad_app import charts, selection
from tsad_app.downloads import download_button
from tsad_app.text import literal
from tsad_app.widgets import select
from tsad_core import Monitor, Result
from tsad_core.explain import GraphView, Moment, group_name, most_blamed, nearest_scored, surroundings, telling_moment
from tsad_core.figures import (
    RowSpan,
    Shading,
    TimeAxis,
    compact,
    graph_figure,
    score_figure,
    selected_shading,
    sensors_figure,
    theme,
)
from tsad_core.models import HasGraph
from tsad_core.plurals import counted

_AROUND = 14
_ALL_AT_FIRST = 20  # sensors; more open on the event's neighbourhood
_MOST_CONDITIONS = 200
_FORECAST_PANELS = 5
ATTENTION = (
    "Attention is the share of a sensor's forecast that goes to each of its sources. What goes to no neighbour leaves "
    "the forecast to the sensor's own past. For each sensor it adds up to 100%."
)
_READING = (
    f"An arrow runs from a sensor to one that is forecast from it, and is as wide as its attention. {ATTENTION}\n\n"
    "A purple arrow comes from a switch, such as a valve, whose reading decides which source counts. A dashed green "
    "line joins two sensors that move together within one row, which no forecast can use.\n\n"
    "Colour is deviation: ▲ or ▼ marks a sensor further from its expected value than nearly any healthy reading, and "
    "✕ one with no reading. Size is the sensor's share of the score. Groups are sensors that are mostly linked to each "
    "other. A very large graph shows only its strongest links. Zoom in for fuller names."
)


@dataclass
class Focus:
    """The moment and the sensor that the page is about. They start afresh with each event."""

    subject: Any
    span: RowSpan
    row: int
    sensor: int
    blamed: list[int]


def view_of(result: Result) -> GraphView:
    return _view(str(selection.get("model")), result.monitor)


@st.cache_resource(max_entries=4, show_spinner=False)
def _view(model: str, _monitor: Monitor) -> GraphView:
    return GraphView(_monitor)


def focus_on(result: Result) -> Focus:
    """At first, the selected condition's sensor, or else the most blamed, when it was furthest out."""
    span = selection.rows(result) or (0, len(result.data))
    subject, focus = (selection.get("model"), selection.get("data"), span), st.session_state.get("graph-focus")
    if focus is None or focus.subject != subject or focus.row >= len(result.data):
        standing = [result.monitor.sensors.index(name) for name, rows in _conditions(result) if rows == span]
        blamed = standing or most_blamed(result, *span)
        focus = Focus(subject, span, *telling_moment(result, *span, blamed[0]), blamed)
        st.session_state["graph-focus"] = focus
    return focus


def condition_picker(result: Result) -> None:
    """Selects a condition's rows, as a dragged period."""
    index = result.data.frame.index
    if names := {rows: f"{name} from {theme.moment(index[rows[0]])}" for name, rows in _conditions(result)}:
        chosen = span if (span := selection.dragged(result)) in names else None
        look = {"placeholder": "Or a condition", "index": None, "label_visibility": "collapsed", "width": 190}
        select("Condition", names, chosen, selection.select_rows, "graph-condition", **look)


def export_button(view: GraphView) -> None:
    help = "The whole graph with its healthy attention, for Gephi, yEd, Cytoscape or NetworkX."
    download_button("GraphML", view.graphml, "graph.graphml", help=help)


def network(result: Result, view: GraphView, moment: Moment | None, focus: Focus) -> np.ndarray | None:
    """The graph under its controls. Gives the sensors that it was narrowed to."""
    most = int(np.count_nonzero(view.links, axis=1).max())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        shown = _scope(result, view, focus)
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
        view, moment if state == states[0] else None, selected=focus.sensor, shown=shown, links=links, height=545
    )

    def choose(sensors: list[int]) -> None:
        focus.sensor = next(iter(sensors), focus.sensor)

    subject = f"{selection.get('model')}-{None if shown is None else shown.tolist()}"
    charts.map_chart(figure, "network", subject, choose, lassos=False, hint="Click a sensor")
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


def forecasts(result: Result, view: GraphView, moment: Moment | None, focus: Focus) -> None:
    """Measured against forecast, for the sensor and its strongest neighbours."""
    name, links = view.monitor.sensors[focus.sensor], view.neighbours(focus.sensor, moment)
    switches = links["sensor"][links["switch"] & ~links["follows"]]
    partners = [view.monitor.sensors[at] for at in np.flatnonzero(view.same_row[focus.sensor])]
    sensors = list(dict.fromkeys([name, *switches, *links["sensor"], *partners]))[:_FORECAST_PANELS]
    help = "The dotted line is what the model expected, and the band holds nearly all healthy readings."
    others = " and its strongest neighbours" if len(sensors) > 1 else ""
    forecast = "forecast" if result.monitor.offering(HasGraph) is result.monitor.detector else "expected"
    st.subheader(f"{literal(name)}{others}, measured against {forecast}", anchor=False, help=help)

    def draw(rows: RowSpan, shadings: list[Shading]) -> go.Figure:
        first = max(rows[0] - 1, 0)
        expected = result.expected_between(first, rows[1] + 1)
        return sensors_figure(
            result.data, sensors, rows, expected=expected, band=result.band, expected_from=first, shadings=shadings
        )

    moment_chart(result, focus, draw, "forecasts")


def moment_chart(result: Result, focus: Focus, draw: Callable[[RowSpan, list[Shading]], go.Figure], key: str) -> None:
    """A time chart around the selection that marks the moment, and moves it on a click."""
    shadings = [] if selection.rows(result) is None else [selected_shading(focus.span)]

    def move(row: int) -> None:
        focus.row = nearest_scored(result, row)

    inside = focus.span[0] <= focus.row < focus.span[1]
    charts.time_chart(
        lambda rows: _marked(draw(rows, shadings), result, focus.row),
        result.data,
        key=key,
        rows=surroundings(result, *(focus.span if inside else (focus.row, focus.row + 1))),
        on_click=move,
        hint="Click to move the moment.",
    )


def _conditions(result: Result) -> list[tuple[str, RowSpan]]:
    """The sensor and rows of the worst conditions."""
    worst = result.conditions.sort_values("size", ascending=False).head(_MOST_CONDITIONS)
    return [(str(one.sensor), (int(one.first_row), int(one.last_row) + 1)) for one in worst.itertuples()]


def _scope(result: Result, view: GraphView, focus: Focus) -> np.ndarray | None:
    groups, sizes = np.unique(view.groups, return_counts=True)
    options: dict[Any, str] = {"all": f"All sensors · {len(view.groups):,}", "around": "Around the selected sensor"}
    if selection.rows(result):
        blamed = {"blamed": "Around the most blamed"}
        options = options | blamed if len(view.groups) <= _ALL_AT_FIRST else blamed | options
    for group, size in sorted(zip(groups.tolist(), sizes.tolist(), strict=True), key=lambda pair: pair[0] < 0):
        options[group] = f"{group_name(group)} · {counted(size, 'sensor')}"
    scope = st.selectbox("Show", options, 0, options.__getitem__, label_visibility="collapsed", width=220)
    if scope == "all":
        return None
    if isinstance(scope, int):
        return np.flatnonzero(view.groups == scope)
    near = view.nearest(focus.blamed, _AROUND)
    return near if scope == "blamed" and focus.sensor in near else view.nearest(focus.sensor, _AROUND)


def _marked(figure: go.Figure, result: Result, row: int) -> go.Figure:
    line = {"mode": "lines", "line": {"color": theme.SELECTED, "width": 2}, "hoverinfo": "skip"}
    return figure.add_scatter(x=TimeAxis(result.data).x([row, row]), y=[0, 1], yaxis="y99", name="The moment", **line)
