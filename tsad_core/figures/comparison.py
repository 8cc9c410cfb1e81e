"""Several models' scores on one time axis, and their precision-recall curves."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from tsad_core.evaluate.comparison import Comparison
from tsad_core.evaluate.metrics import event_spans
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.downsample import extremes
from tsad_core.figures.panels import log_ticks, panel_title
from tsad_core.figures.timeseries import (
    label_shading,
    line_traces,
    panel_axis,
    score_axis,
    time_figure,
    unscored_shadings,
)

_PANEL_HEIGHT, _TITLE_HEIGHT = 120, 26
_LABEL_ROOM = 0.06
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def scores_figure(comparison: Comparison, rows: RowSpan | None = None) -> go.Figure:
    """One panel a model, each with its own scale, threshold and events."""
    first, count = comparison.first, len(comparison.results)
    axis, rows = TimeAxis(first.data), rows or (0, len(first.data))
    floor = _LABEL_ROOM if len(comparison.truth.faults) else 0
    figure = time_figure(
        axis, rows, count * _PANEL_HEIGHT + 90, [*unscored_shadings(first), label_shading(comparison.truth.faulty)]
    )
    for number, (name, result) in enumerate(comparison.results.items()):
        on, scale, level = panel_axis(number), score_axis(result), result.monitor.policy.threshold
        bottom, top = floor + (1 - floor) * (1 - (number + np.array([1, _TITLE_HEIGHT / _PANEL_HEIGHT])) / count)
        ends, panel = np.array(scale["range"]), {"domain": [bottom, top], "title": None, "nticks": 4}
        if scale["type"] == "log":
            ends, panel = 10**ends, panel | (log_ticks(ends[0], ends[1], 3, ""))
        figure.update_layout({on.replace("y", "yaxis"): scale | panel})
        figure.add_annotation(
            panel_title(theme.escape(theme.shorten(name, 80)), 0, top, scale["title"]["text"].lower())
        )
        shared = {"yaxis": on, "hoverinfo": "skip", "showlegend": number == 0}
        edges = axis.visible(event_spans(result), rows)
        corners = {"x": axis.written(edges[:, [0, 0, 1, 1]].ravel()), "y": np.tile(ends[[0, 1, 1, 0]], len(edges))}
        fill = {"mode": "none", "fill": "toself", "fillcolor": theme.faded(theme.ALARM, 0.2)}
        figure.add_scatter(name="Event", legendgroup="Event", **corners, **fill, **shared)
        traces = line_traces(axis.line(result.scores.score, rows), "Score", theme.category_colour(number), False)
        figure.add_traces([trace | {"yaxis": on} for trace in traces])
        line = {"mode": "lines", "line": {"color": theme.ALARM, "dash": "dash", "width": 1.2}, "legendgroup": "Limit"}
        figure.add_scatter(x=figure.layout.xaxis.range, y=[level] * 2, name="Threshold", **line, **shared)
    return figure


def curves_figure(comparison: Comparison, names: Sequence[str] | None = None, height: int = 440) -> go.Figure:
    """A model's dot is its alarm as it stands, delays included, so it may lie off its curve."""
    share = {"range": [-0.02, 1.03], "tickformat": ".0%", "fixedrange": True}
    figure = theme.new_figure(
        height,
        xaxis=share | {"title": {"text": "Recall: faulty rows found"}},
        yaxis=share | {"title": {"text": "Precision: alarmed rows that are faulty"}},
    )
    hover = {"hovertemplate": "Recall %{x:.0%}, precision %{y:.0%}<extra></extra>"}
    for number, (name, curve) in enumerate(comparison.curves.items()):
        kept, colour, metrics = extremes(curve.precision, 400), theme.category_colour(number), comparison.metrics[name]
        line = {"color": colour, "dash": _DASHES[number % len(_DASHES)], "shape": "vh", "width": 2}
        x, y = np.r_[0, curve.recall[kept]], np.r_[curve.precision[0], curve.precision[kept]]
        title = theme.escape(theme.shorten(names[number] if names else name))
        figure.add_scatter(x=x, y=y, mode="lines", line=line, name=title, **hover)
        alarm = {"x": [metrics["recall"].value], "y": [metrics["precision"].value], "showlegend": False}
        figure.add_scatter(mode="markers", marker={"color": colour, "size": 11}, **alarm, **hover)
    chance = float(comparison.truth.faulty.sum() / comparison.truth.known.sum())
    line = {"color": theme.MUTED, "width": 1}
    return figure.add_scatter(x=[0, 1], y=[chance] * 2, mode="lines", line=line, name="Chance", hoverinfo="skip")
