"""What every threshold would give, drawn beside the score so that one threshold line crosses it all."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.figures import theme
from tsad_core.findings.budget import rate_period

_PANEL, _GAP = 0.066, 0.017  # shares of the figure's width
_THOUSANDS = {"tickformat": "~s"}


def add_tradeoff(figure: go.Figure, table: pd.DataFrame, spread: pd.DataFrame, step: int | None) -> go.Figure:
    """Narrow panels on the right of a score figure, from `evaluate.tradeoff`'s `tradeoff` and `distributions`."""
    period = "a week" if step else f"per {rate_period(step)[0] / 1000:g}k rows"
    curves: list[tuple[str, pd.Series, str, dict[str, Any]]] = [
        (f"Events<br>{period}", table["rate"], theme.ALARM, _THOUSANDS if table["rate"].max() >= 1000 else {}),
        ("Time in<br>alarm (%)", 100 * table["in_alarm"], theme.ALARM, {}),
    ]
    if "caught" in table:
        unit, size = theme.time_unit(step and table["warning"].max() * step)
        curves += [
            ("Faults<br>caught (%)", 100 * table["caught"], theme.LABEL, {"range": [-5, 125], "dtick": 100}),
            (f"Warning<br>time ({unit})", table["warning"] * (step or 1) / size, theme.LABEL, {}),
        ]
    left = 1 - (len(curves) + 1) * (_PANEL + _GAP)
    axes = {"xaxis2": _axis(left, 0, "Share<br>of rows", {"showticklabels": False, "showgrid": False})}
    traces = [
        _distribution(spread, "healthy", "Healthy scores", theme.HEALTHY, filled=True),
        _distribution(spread, "current", "These scores", theme.ACCENT, filled=False),
    ]
    for place, (title, values, colour, scale) in enumerate(curves, 1):
        axes[f"xaxis{place + 2}"] = _axis(left, place, title, scale)
        line = {"x": values.to_numpy(), "y": table.index.to_numpy(), "line": {"color": colour, "width": 1.6}}
        hover = f"{title.replace('<br>', ' ')}: %{{x:.3~r}}<br>Threshold: %{{y:.3~r}}"
        look = {"mode": "lines", "showlegend": False, "hovertemplate": f"{hover}<extra></extra>"}
        traces.append({"type": "scatter", "xaxis": f"x{place + 2}", **line, **look})
    for name, axis in axes.items():  # several times quicker than `update_layout`, and this runs on every drag
        figure.layout[name] = axis
    return figure.update_layout(xaxis_domain=[0, left], hovermode="closest").add_traces(traces)


def _axis(left: float, place: int, title: str, scale: dict[str, Any]) -> dict[str, Any]:
    start = left + _GAP + place * (_PANEL + _GAP)
    return {
        "domain": [start, min(start + _PANEL, 1)],
        "anchor": "y",
        "title": {"text": title, "font": {"size": 12}, "standoff": 4 if scale.get("showticklabels", True) else 20},
        "tickfont": {"size": 11},
        "tickangle": 0,
        "nticks": 3,
        "rangemode": "tozero",
        "fixedrange": True,
        "showline": True,
        **scale,
    }


def _distribution(spread: pd.DataFrame, column: str, name: str, colour: str, filled: bool) -> dict[str, Any]:
    edges = spread[["low", "high"]].to_numpy().ravel()
    return {
        "type": "scatter",
        "x": np.r_[0, np.repeat(spread[column].to_numpy(), 2), 0],
        "y": np.r_[edges[0], edges, edges[-1]],
        "xaxis": "x2",
        "name": name,
        "mode": "none" if filled else "lines",
        "fill": "toself" if filled else None,
        "fillcolor": theme.faded(colour, 0.45),
        "line": {"color": colour, "width": 1.3},
        "hoverinfo": "name",
        "showlegend": filled,  # the other has the score's own colour
        "legendrank": 3000,
    }
