"""What lies behind an event card: blame, readings against expected values, look-alikes and filled readings."""

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app import charts, selection
from tsad_app.downloads import table_downloads
from tsad_app.text import literal
from tsad_core import Result, exports
from tsad_core.engine import ScoredData
from tsad_core.explain import Explanation, has_expected
from tsad_core.figures import around, blame_figure, card_figure, heatmap_figure, observed_figure, own_shading
from tsad_core.prepare import listed
from tsad_core.report import match_line, sensor_rows

_FIRST_SHOWN, _MOST_SHOWN = 4, 12
_BAR_PIXELS = 26  # a time chart's buttons, which the ranking beside it must skip for their rows to line up
_COLUMN_HELP = {
    "Blame": "The sensor's share of the score over these rows.",
    "Went": "How it left the band that holds nearly all healthy readings, or how it stepped suddenly.",
    "Onset": "When it did so. The others count from the first.",
    "Furthest reading": "Its reading where it was furthest out.",
    "Expected": "The model's value for that row. A range is that of the healthy data.",
}


def blame(explanation: Explanation) -> None:
    st.subheader("Sensors by blame", anchor=False)
    height = 110 + 22 * len(explanation.sensors)
    ranking, heatmap = st.columns([2, 5], gap="medium")
    with ranking:
        figure = blame_figure(explanation, height + _BAR_PIXELS)
        charts.show(figure.update_layout(margin_t=figure.layout.margin.t + _BAR_PIXELS), key="blame")
    with heatmap:
        basis = "its expected value" if has_expected(explanation.result) else "its healthy range"
        charts.time_chart(
            lambda rows: heatmap_figure(explanation, rows, height),
            explanation.result.data,
            key="heatmap",
            rows=around(explanation),
            hint=f"How far each sensor is from {basis}",
        )
    if len(table := pd.DataFrame(sensor_rows(explanation))):
        config = {name: st.column_config.TextColumn(help=text) for name, text in _COLUMN_HELP.items()}
        st.dataframe(table.loc[:, (table != "").any()], hide_index=True, column_config=config)


def observed(explanation: Explanation) -> None:
    result = explanation.result
    st.subheader("Measured against expected" if has_expected(result) else "Readings", anchor=False)
    first = [one.name for one in explanation.sensors[:_FIRST_SHOWN]]
    if sensors := _choose_sensors(result, first, f"observed-{explanation.start}-{explanation.stop}"):
        charts.time_chart(
            lambda rows: observed_figure(result, sensors, rows, [own_shading(explanation)]),
            result.data,
            key="observed",
            rows=around(explanation),
            hint="" if has_expected(result) else "This kind of model has no expected values.",
        )


@st.fragment
def look_alikes(explanation: Explanation) -> None:
    result, key = explanation.result, f"look-alikes-{explanation.start}-{explanation.stop}"
    st.subheader("Look-alikes", anchor=False)
    st.caption(
        f"Stretches of the whole recording, alarmed or not, with this shape in {literal(listed(explanation.named))}."
    )
    if not st.session_state.get(key):
        st.button(
            "Search the recording", icon=":material/search:", on_click=st.session_state.update, args=[{key: True}]
        )
        return
    if not (matches := explanation.look_alikes):
        st.markdown("Nothing else in the recording looks like this.")
        return
    choices, overlay = st.columns([2, 5], gap="medium")
    with choices:
        lines = [literal(match_line(result, match)) for match in matches]
        help = "100% is the same shape at the same size, whatever its level."
        match = matches[st.radio("Lay over the chart", range(len(lines)), format_func=lines.__getitem__, help=help)]
        if st.button("Explain that one"):
            selection.select_rows((match.start, match.stop))
            st.rerun()
    with overlay:
        figure = card_figure(explanation, overlay=match, height=180 + 80 * len(explanation.named))
        charts.show(figure, key="look-alike")


def filled_readings(result: Result) -> None:
    """Only for a model that takes gaps as they are."""
    if not result.monitor.detector.takes_gaps or result.scores.expected is None:
        return
    st.subheader("Filled readings", anchor=False)
    counts = result.rows.missing.sum(axis=0)
    if not counts.any():
        st.caption("This model can fill in missing readings, and this data has none.")
        return
    st.caption(
        f"{counts.sum():,} readings are missing. Diamonds mark the model's estimates; they are not measurements."
    )
    gappiest = [result.monitor.sensors[at] for at in np.argsort(-counts, kind="stable")[:2] if counts[at]]
    if sensors := _choose_sensors(result, gappiest, "filled"):
        charts.time_chart(lambda rows: observed_figure(result, sensors, rows), result.data, key="filled")
    with st.container(horizontal=True):
        table_downloads("Filled table", "filled", lambda: exports.filled_table(result))


def _choose_sensors(result: ScoredData, first: list[str], key: str) -> list[str]:
    descriptions = result.data.descriptions
    return st.multiselect(
        "Sensors",
        result.monitor.sensors,
        first,
        format_func=lambda name: f"{name} · {descriptions[name]}" if descriptions.get(name) else name,
        key=f"{key}-{selection.get('model')}-sensors",
        max_selections=_MOST_SHOWN,
        label_visibility="collapsed",
        placeholder="Choose sensors",
    )
