"""Titles, names and ticks for small panels."""

import math
from typing import Any

import plotly.graph_objects as go

from tsad_core.figures import theme


def panel_title(text: str, x: float, y: float = 1, note: str = "") -> dict[str, Any]:
    """An annotation that stands on a panel's top left corner. Escape users' text first."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": f"<b>{text}</b>" + (f" · {note}" if note else ""), "showarrow": False, **place}


def log_ticks(low: float, high: float, most: int, suffix: str = "×") -> dict[str, Any]:
    """About `most` powers of ten between two logarithms, spaced so that 1 is among them if it is in range.

    A short range also gets steps in between.
    """
    step = max(1, math.ceil((high - low) / (most + 0.5)))
    values = [10.0 ** (step * power) for power in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if len(values) < 2:
        digits = (1, 3) if high - low > 1 else (1, 2, 5)
        finer = (digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in digits)
        values = [value for value in finer if low <= math.log10(value) <= high] if step == 1 else values
    return {"tickvals": values, "ticktext": [theme.number(value) + suffix for value in values]}


def compact(figure: go.Figure) -> go.Figure:
    """A `score_figure` for a narrow column."""
    low, high = figure.layout.yaxis.range
    ticks = log_ticks(low, high, 2, "") if figure.layout.yaxis.type == "log" else {"nticks": 3}
    return figure.update_layout(
        showlegend=False, margin={"t": 4, "b": 0}, xaxis={"title": None, "nticks": 5}, yaxis=ticks | {"title": "Score"}
    )
