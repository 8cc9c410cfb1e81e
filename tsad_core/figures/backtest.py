"""The findings of a back-test along time, a line a sensor, with the failures across them."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.dataset import Dataset
from tsad_core.evaluate.warning_times import BackTest
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.timeseries import time_figure

_MOST_LINES = 10
_LINE_HEIGHT = 24
_OUTCOMES = {  # later ones are drawn on top
    "nothing": ("Led to nothing", theme.MUTED, 6),
    "too recent": ("Too soon to tell", theme.ACCENT, 6),
    "at a failure": ("Raised at a failure", theme.STANDING, 10),
    "warning": ("Warned of a failure", theme.HEALTHY, 12),
}


def back_test_figure(test: BackTest, data: Dataset, rows: RowSpan | None = None) -> go.Figure:
    """A finding lies on the line of its first sensor."""
    axis, rows, findings = TimeAxis(data), rows or (0, len(data)), test.findings
    leads = np.array([sensors[0] if sensors else "" for sensors in findings["sensors"]], object)
    ranked = [*leads[findings["outcome"] == "warning"], *(name for name, _ in Counter(leads).most_common())]
    names = [name for name in dict.fromkeys(ranked) if name][:_MOST_LINES]
    lines = pd.Index(names, dtype=object).get_indexer(leads) % (len(names) + 1)  # the rest share the last line
    titles = [theme.escape(theme.shorten(name, 32)) for name in names] + ["Others"] * bool((lines == len(names)).any())
    figure, spans = time_figure(axis, rows, 130 + _LINE_HEIGHT * len(titles)), findings[["raised_row", "last_row"]]
    ends = [max(len(titles), 1) - 0.4, -0.6]
    ticks = {"tickvals": list(range(len(titles))), "ticktext": titles}
    figure.update_layout(yaxis={"range": ends, "fixedrange": True, "zeroline": False, **ticks}, hovermode="closest")
    for outcome, (name, colour, width) in _OUTCOMES.items():
        x: list[Any] = []
        y: list[int | None] = []
        for line in range(len(titles)):
            own = spans[(findings["outcome"] == outcome) & (lines == line)].to_numpy() + np.array([0, 1])
            for edges in axis.visible(own, rows):
                x += [*axis.written(edges), None]
                y += [line, line, None]
        if x:
            figure.add_scatter(x=x, y=y, name=name, mode="lines", line={"color": colour, "width": width}, hoverinfo="x")
    x = [end for place in _failure_places(test, axis) for end in (place, place, None)]
    parts = [theme.escape(component or "Failure") for component in test.failures["component"] for _ in range(3)]
    style = {
        "mode": "lines+markers",
        "line": {"color": theme.ALARM, "width": 1.5, "dash": "dash"},
        "marker": {"size": 4},
    }
    return figure.add_scatter(
        x=x, y=[*ends, None] * (len(x) // 3), name="Failure", hovertext=parts, hoverinfo="x+text", **style
    )


def _failure_places(test: BackTest, axis: TimeAxis) -> list[int | str]:
    """Empty where runs overlap in time, as the axis then counts rows."""
    times = test.failures["failure"]
    if axis.timed:
        return [str(time.tz_localize(None)) for time in times]
    return [] if axis.data.has_time else list(times)
