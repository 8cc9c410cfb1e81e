"""Detect's chart: the score, the threshold that the user drags, and what other thresholds would give."""

from dataclasses import replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import time_chart
from tsad_app.prerequisites import result_key
from tsad_app.sections.tuning import tune
from tsad_core import Result
from tsad_core.evaluate import distributions, tradeoff
from tsad_core.figures import RowSpan, add_tradeoff, score_figure

_HINT = "Click an event to select it. Drag the red threshold line to get more events, or fewer."
_TRADEOFF_HINT = "Drag the red threshold line: the panels on the right show what each height gives."


def score_chart(result: Result, labels: pd.Series | None, tradeoffs: bool) -> None:
    policy = result.monitor.policy
    key = (result_key(), repr(replace(policy, threshold=0)), verdicts.review().state())
    curves = _curves(key, result, labels) if tradeoffs else None

    def draw(rows: RowSpan) -> go.Figure:
        figure = score_figure(result, rows, labels=labels, selected=selection.rows(result), threshold=False, height=350)
        return add_tradeoff(figure, *curves, result.monitor.step) if curves else figure

    def select_nearest(row: int) -> None:
        if len(result.events):
            selection.select_event(result, selection.nearest_event(result, row))

    time_chart(
        draw,
        result.data,
        key="score",
        threshold=policy.threshold,
        on_threshold=lambda level: tune(lambda monitor: monitor.tuned(threshold=level)),
        on_range=selection.select_rows,
        on_click=select_nearest,
        drag="zoom",
        hint=_TRADEOFF_HINT if tradeoffs else _HINT,
    )


@st.cache_resource(max_entries=16, show_spinner=False)
def _curves(key: Any, _result: Result, _labels: pd.Series | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    return tradeoff(_result, _labels), distributions(_result)
