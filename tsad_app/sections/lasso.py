"""What a lasso on the Embeddings page caught. It is kept by the points' `key`, whatever their colours or projection."""

from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from tsad_app import charts, selection
from tsad_app.downloads import table_downloads
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.plans import add_periods
from tsad_app.text import notice, telling_errors
from tsad_core import Result
from tsad_core.explain import Embedded, period_table, periods_of, set_apart
from tsad_core.figures import apart_figure, chosen_figure, theme
from tsad_core.plurals import counted

_MOST_APART = 5
_APART = (
    "Each bar runs from the 10th to the 90th percentile of a sensor's readings, with a dot at the median. The "
    "sensors are those whose readings differ most between the lassoed points and the others."
)
_PERIODS = (
    "A period runs from the first to the last of some lassoed points that follow one another. Where the map shows only "
    "a sample of the windows, it includes the rows between them."
)


def caught(key: str) -> np.ndarray:
    whose, points = st.session_state.get("lasso", (None, []))
    return np.unique(np.array(points if whose == key else [], int))


def map_chart(figure: go.Figure, key: str, method: str) -> None:
    charts.map_chart(figure, "map", f"{key}-{method}", partial(_keep, key), lassos=True)


def heading(title: str, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False, width="stretch")
        st.button("Clear", type="tertiary", icon=":material/close:", on_click=_keep, args=[key, []])


def catch(result: Result, embedded: Embedded, key: str, things: str) -> None:
    """When the points happened, and what sets them apart."""
    chosen = caught(key)
    heading(f"{len(chosen):,} of {len(embedded.spans):,} {things} lassoed", key)
    draw = partial(chosen_figure, result, embedded.spans[chosen])
    charts.time_chart(draw, result.data, key="when", hint="When. Their periods are listed below.")
    table = set_apart(result, embedded, chosen).head(_MOST_APART)
    table = table[table["distance"] >= table["distance"].max() / 3]
    st.markdown("**What sets them apart**", help=_APART)
    if table.empty:
        notice("No sensor has readings both inside and outside the lasso.")
    else:
        charts.show(apart_figure(table, result.monitor.preparation), "apart")


def periods(result: Result, embedded: Embedded, key: str) -> None:
    """The points' periods. The buttons act on the ticked ones, or on all."""
    spans = periods_of(result, embedded, caught(key))
    table = period_table(result, spans)
    st.subheader(f"Their {counted(len(spans), 'period')}", anchor=False, help=_PERIODS)
    buttons = st.container(horizontal=True, gap="xsmall")
    shown = table.assign(start=table["start"].map(theme.moment), end=table["end"].map(theme.moment))
    titles: dict[str, Any] = {"start": "From", "end": "To", "run": "Run"}
    titles["rows"] = st.column_config.NumberColumn("Rows", format="localized")
    titles["peak"] = st.column_config.NumberColumn("Peak score", format="%,.1f")
    if told := st.session_state.pop("lasso-told", None):  # here, as the top of the page is out of sight
        notice(told, "success")
    with st.container(key="periods"):
        state = st.dataframe(
            shown,
            height=min(320, 35 * len(shown) + 38),
            hide_index=True,
            column_config=titles,
            key=f"periods-{key}-{hash(spans.tobytes())}",
            on_select="rerun",
        )
    ticked = sorted(state["selection"]["rows"])
    spans, table, which = (spans[ticked], table.iloc[ticked], "ticked") if ticked else (spans, table, "all")
    with buttons:
        if st.button("Open in Explain" if len(spans) == 1 else "Open the longest in Explain", type="primary"):
            selection.select_rows(tuple(spans[np.diff(spans).argmax()].tolist()))
            go_to("explain")
        help = "For models that you train on this data from now on. The Data page lists its periods."
        st.button(f"Mark {which} healthy", help=help, on_click=_mark, args=[result, "ranges", spans])
        st.button(f"Exclude {which}", help=help, on_click=_mark, args=[result, "exclude", spans])
        if "lasso-undo" in st.session_state:
            st.button("Undo", icon=":material/undo:", on_click=lambda: st.session_state.pop("lasso-undo")())
        table_downloads(which.capitalize(), "periods", lambda: table)


def _keep(key: str, points: list[int]) -> None:
    st.session_state["lasso"] = key, points
    st.session_state.pop("lasso-undo", None)


@telling_errors()
def _mark(result: Result, kind: str, spans: np.ndarray) -> None:
    id, datasets = str(selection.get("data")), workspace().datasets
    first_range = kind == "ranges" and not datasets.plan(id).get("ranges")
    st.session_state["lasso-undo"] = add_periods(id, kind, result.data, spans.tolist())
    verb = "marked healthy" if kind == "ranges" else "excluded"
    done = f"{counted(len(spans), 'period')} of {datasets.entry(id).name} {verb}."
    done += " Only its healthy periods now count as healthy, and no longer all of it." * first_range
    if (healthy := datasets.healthy_for(id)).id != id:
        done += f" Its models learn from {healthy.name}. To learn from this data, choose it on Train."
    st.session_state["lasso-told"] = f"{done} The Data page lists them."
