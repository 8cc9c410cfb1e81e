"""An autoencoder's errors: by layer over time, its three scores, and one event's profile."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.layers import SCORES, Layers
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.names import short_names
from tsad_core.figures.panels import log_ticks, panel_title
from tsad_core.figures.timeseries import Shading, line_traces, panel_axis, time_figure

_SCORE_TITLES = ("input only", "all layers, summed", "all layers, each against its healthy spread")
_TITLE, _HEAT = 0.055, 0.34  # shares of the height


def layers_figure(
    result: ScoredData, rows: RowSpan | None = None, shadings: Sequence[Shading] = (), height: int = 560
) -> go.Figure:
    """Each layer's error, and under it the three scores on one scale. 1 is the healthy limit."""
    axis, rows = TimeAxis(result.data), rows or (0, len(result.data))
    layers, figure = Layers.over(result, *rows), time_figure(axis, rows, height, shadings)
    if not len(layers.rows):
        return figure
    edges, breaks = _cells(axis, layers)
    ratios = np.insert(layers.ratios, breaks, np.nan, axis=0)
    top = float(np.log10(max(layers.ratios.max(), 10)))
    figure.add_trace(_heatmap(axis.written(edges), ratios[:, len(SCORES) :].T, layers.names, top))
    figure.update_layout(yaxis={"domain": [1 - _HEAT, 1 - _TITLE], "showgrid": False, "fixedrange": True})
    figure.update_layout(yaxis99={"domain": [0, 1 - _HEAT - _TITLE]})  # shadings would tint the heatmap
    figure.add_annotation(panel_title("Error by layer", 0, 1 - _TITLE, "its part of NAP, coloured above its limit"))
    x, share = axis.x(np.insert(layers.rows, breaks, layers.rows[breaks])), (1 - _HEAT) / len(SCORES)
    scores = layers.ratios[:, : len(SCORES)]
    low, high = np.log10([np.clip(scores.min(), 0.01, 0.3), max(scores.max(), 3)]) + np.array([-0.1, 0.1])
    for number, name in enumerate(SCORES):
        on, ceiling = panel_axis(number + 1), 1 - _HEAT - number * share - _TITLE
        scale = {"type": "log", "range": [low, high], "fixedrange": True, **log_ticks(low, high, 3)}
        figure.update_layout(
            {on.replace("y", "yaxis"): scale | {"domain": [max(0, ceiling + _TITLE - share), ceiling]}}
        )
        figure.add_annotation(panel_title(name, 0, ceiling, _SCORE_TITLES[number]))
        traces = line_traces({"x": x, "y": ratios[:, number]}, name, theme.ACCENT, legend=False)
        figure.add_traces([trace | {"yaxis": on, "hovertemplate": "%{y:,.3~r}× its limit"} for trace in traces])
        limit = {"mode": "lines", "line": {"color": theme.HEALTHY, "dash": "dash", "width": 1.5}, "hoverinfo": "skip"}
        named = {"name": "Healthy limit (1×)", "legendgroup": "limit", "showlegend": number == 0}
        figure.add_scatter(x=figure.layout.xaxis.range, y=[1, 1], yaxis=on, **limit, **named)
    return figure


def profile_figure(layers: Layers, name: str = "This event", height: int = 300) -> go.Figure:
    """The typical error in each layer over some rows, against the healthy range."""
    names, typical, healthy = layers.names, layers.typical[len(SCORES) :], layers.healthy[:, len(SCORES) :]
    low, high = np.log10([max(min(healthy.min(), typical.min()), 1e-3), max(typical.max(), 3)])
    high += 0.18 * (high - low)  # room for the figures
    scale = {"type": "log", "range": [low - 0.1, high], "title": {"text": "Times the healthy limit"}}
    figure = theme.new_figure(
        height,
        xaxis={"showgrid": False, "fixedrange": True, "range": [-0.5, len(names) - 0.5]},
        yaxis=scale | {"fixedrange": True, **log_ticks(low, high, 5)},
    )
    fill = {"fill": "toself", "fillcolor": theme.faded(theme.HEALTHY, 0.2), "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(x=names + names[::-1], y=np.r_[healthy[0], healthy[2, ::-1]], name="Healthy", **fill)
    return figure.add_scatter(
        x=names,
        y=typical,
        name=name,
        mode="lines+markers+text",
        line={"color": theme.SELECTED, "width": 2},
        marker={"size": 10, "symbol": np.where(typical > 1, "circle", "circle-open")},
        text=[f"{theme.number(ratio, 2)}×" for ratio in typical.tolist()],
        textposition="top center",
        hoverinfo="skip",
        cliponaxis=False,
    )


def behind_figure(behind: pd.DataFrame, names: list[str]) -> go.Figure:
    """Rows of `sensors_behind`'s table. `names` are all the model's sensors."""
    short = dict(zip(names, short_names(names, 18), strict=True))
    ticks = {"tickvals": list(range(len(behind))), "ticktext": [theme.escape(short[name]) for name in behind.index]}
    fixed = {"showgrid": False, "fixedrange": True}
    figure = theme.new_figure(
        27 * len(behind) + 36, xaxis=fixed | {"side": "top"}, yaxis=fixed | ticks | {"autorange": "reversed"}
    )
    return figure.add_heatmap(
        x=list(behind.columns),
        z=behind.to_numpy(),
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=[[0, theme.faded(theme.MUTED, 0.08)], [1, theme.faded(theme.SELECTED, 0.75)]],
        showscale=False,
        text=behind.map(lambda share: "" if np.isnan(share) else f"{share:.0%}").to_numpy(),
        texttemplate="%{text}",
        textfont={"size": 12, "color": theme.LIGHT.text},
        hoverinfo="skip",
    )


def _cells(axis: TimeAxis, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the heatmap's columns, and the rows before which a blank column stands for unscored time."""
    centres, reach = axis.positions[layers.rows] + axis.step / 2, (layers.stride - 0.5) * axis.step
    breaks = np.flatnonzero(np.diff(centres) > 2 * reach + axis.step / 2) + 1
    edges = np.r_[centres[0] - reach, (centres[1:] + centres[:-1]) / 2, centres[-1] + reach]
    edges[breaks] = centres[breaks] - reach
    edges = np.insert(edges, breaks, centres[breaks - 1] + reach)
    return edges.astype(np.int64) if axis.timed else edges - 0.5, breaks


def _heatmap(x: list[Any], ratios: np.ndarray, names: list[str], top: float) -> go.Heatmap:
    bar = {"len": _HEAT - _TITLE, "y": 1 - _TITLE, "yanchor": "top", "thickness": 9, "outlinewidth": 0, "ypad": 0}
    ticks = log_ticks(0, top, 3)
    return go.Heatmap(
        x=x,
        y=names,
        z=np.log10(ratios),
        customdata=ratios,
        zmin=0,
        zmax=top,
        ygap=2,
        colorscale=[[0, theme.faded(theme.MUTED, 0.1)], [0.01, theme.faded("#e6a028", 0.3)], *theme.SEQUENTIAL[1:]],
        colorbar=bar | ticks | {"tickvals": np.log10(ticks["tickvals"]), "xpad": 0},
        hovertemplate="%{y}: %{customdata:,.3~r}× its limit<extra></extra>",
        hoverongaps=False,
    )
