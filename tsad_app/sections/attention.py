"""The Graph page's views of attention: one sensor's now and over time, the links that changed, and the matrix."""

from functools import partial

import numpy as np
import streamlit as st

from tsad_app import charts, selection
from tsad_app.sections.graph import ATTENTION, Focus, moment_chart
from tsad_app.text import literal
from tsad_app.widgets import select
from tsad_core import Result
from tsad_core.explain import GraphView, Moment, attention_changes
from tsad_core.figures import (
    MOST_MATRIX_SENSORS,
    attention_figure,
    attention_time_figure,
    neighbours_figure,
    short_names,
    theme,
)

_MOST_CHANGES = 8
_LEAST_CHANGE = 0.005
_EXPLAINED = (
    "Shares of the sensor's variance in the healthy data, when it is forecast one row ahead. What neither its own "
    "past nor its neighbours explain is noise, or comes from something that is not measured."
)


def neighbours(view: GraphView, moment: Moment | None, focus: Focus) -> None:
    about = view.monitor.preparation
    names = [" · ".join(filter(None, [name, about.descriptions.get(name)])) for name in about.sensors]
    label, save = "Sensor: click one in the graph, or search", partial(setattr, focus, "sensor")
    select(label, dict(enumerate(names)), focus.sensor, save, "graph-sensor", help=ATTENTION)
    own, whole = view.learnt.explained[focus.sensor].tolist()
    if not np.isnan(own):
        shares = [f"{share:.1%}" for share in (own, max(whole - own, 0), 1 - max(whole, own))]
        st.caption(
            "Its own past explains {}, and its neighbours {} more. {} is unexplained.".format(*shares), help=_EXPLAINED
        )
    if len(view.neighbours(focus.sensor)) > 1:
        charts.show(neighbours_figure(view, focus.sensor, moment), "neighbours")
    if len(partners := np.flatnonzero(view.same_row[focus.sensor])):
        told = [f"{literal(about.sensors[at])} ({view.same_row[focus.sensor, at]:+.2f})" for at in partners]
        help = "In brackets, the correlation of the two sensors' forecast errors in the healthy data."
        st.caption(f"Moves within the same row with {', '.join(told)}.", help=help)


def over_time(result: Result, view: GraphView, focus: Focus) -> None:
    name = literal(view.monitor.sensors[focus.sensor])
    help = f"{ATTENTION} The bands are stacked. Over a long period, each step is a mean of some of its rows."
    st.subheader(f"Attention of {name} over time", anchor=False, help=help)
    if view.links[focus.sensor].any():
        moment_chart(result, focus, partial(attention_time_figure, result, focus.sensor), "attention")
    else:
        st.caption("No other sensor improves this one's forecast, so it has nothing to attend to.")


def changes(result: Result, focus: Focus, shown: np.ndarray | None) -> None:
    """For the selected event, condition or period, and the links into the sensors that the graph shows."""
    help = (
        "Each link's mean attention over the selected event or period, beside its healthy mean. Attention rises when "
        "a source moves more than usual or a switch selects it, which healthy running can do too."
    )
    st.subheader("Links that changed most", anchor=False, help=help)
    if selection.rows(result) is None:
        st.caption("There are no events. Drag across a period on Detect to compare it with the healthy data.")
        return
    sensors, table = result.monitor.sensors, attention_changes(result, *focus.span)
    table = table if shown is None else table[table["target"].isin([sensors[at] for at in shown])]
    table = table.head(_MOST_CHANGES)
    if (table := table[table["change"].abs() >= _LEAST_CHANGE]).empty:
        st.caption(f"No link in the graph above moved by as much as {_LEAST_CHANGE * 100:g} points.")
        return
    key = f"changes-{focus.subject}-{table.index.tolist()}"

    def choose() -> None:
        for row, _ in st.session_state[key]["selection"]["cells"]:
            focus.sensor = sensors.index(table["target"].iloc[row])

    short = dict(zip(sensors, short_names(sensors, 18), strict=True))
    columns = {"From": table["source"].map(short), "To": table["target"].map(short)}
    columns |= {"Healthy": table["healthy"].map(theme.percent), "Here": table["during"].map(theme.percent)}
    with st.container(key="changes"):
        st.dataframe(columns, hide_index=True, key=key, on_select=choose, selection_mode="single-cell")
    st.caption("Of the sensors in the graph above. Click a link to select the sensor that it runs to.")


def matrix(view: GraphView, moment: Moment | None, focus: Focus, shown: np.ndarray | None) -> None:
    if not (section := st.expander("Attention as a matrix", key="attention-matrix", on_change="rerun")).open:
        return
    with section:
        st.caption("The diagonal is the attention that goes to no neighbour, and outlines mark the groups.")
        shown = np.arange(len(view.links)) if shown is None else shown
        if len(shown) > MOST_MATRIX_SENSORS:
            shown, name = view.nearest(focus.sensor, 40), literal(view.monitor.sensors[focus.sensor])
            st.caption(f"Too many sensors for one matrix. These are the {len(shown)} most closely tied to {name}.")
        height = int(np.clip(14 * len(shown) + 220, 380, 660))
        charts.show(attention_figure(view, moment, shown, height), "matrix")
