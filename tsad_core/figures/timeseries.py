"""Sensors and scores over time. `rows` narrows a figure to some row positions, and brings in their detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.compute.streaks import streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.engine.series import STATES
from tsad_core.figures import theme
from tsad_core.figures.axis import BINS, RowSpan, TimeAxis

MOST_POINTS = 40_000
_PANEL_HEIGHT, _TITLE_HEIGHT = 120, 24
_LABEL_STRIP = 0.045


@dataclass(frozen=True)
class Shading:
    """Stretches of rows to mark behind the lines. `spans` holds ordered (start, exclusive stop) pairs."""

    name: str
    spans: Any
    colour: str
    pattern: str = ""  # a Plotly fill pattern such as "/", so that colour is not the only signal
    strip: bool = False  # a bar along the bottom, in place of the full height
    outline: bool = False
    faint: bool = False  # for what may fill most of the chart


def event_shading(result: ScoredData) -> Shading:
    return Shading("Event", result.events[["first_row", "last_row"]].to_numpy() + np.array([0, 1]), theme.ALARM)


def standing_shading(result: ScoredData) -> Shading:
    """Rows that are not in alarm, and yet not normal."""
    spans = streak_bounds(result.state_codes == STATES.index("standing"))
    return Shading("Condition standing", spans, theme.STANDING, faint=True)


def outside_shading(result: ScoredData) -> Shading:
    return Shading("Outside what was learnt", streak_bounds(result.outside.to_numpy()), theme.LABEL, "\\")


def selected_shading(rows: RowSpan) -> Shading:
    """An outline, so that an event's own shading shows through."""
    return Shading("Selected", [rows], theme.SELECTED, outline=True)


def label_shading(labels: pd.Series | np.ndarray) -> Shading:
    return Shading("Known fault", streak_bounds(np.asarray(labels) == 1), theme.LABEL, strip=True)


def unscored_shadings(result: ScoredData) -> list[Shading]:
    codes = result.state.cat.codes.to_numpy()
    return [
        Shading(state.capitalize(), streak_bounds(codes == STATES.index(state)), theme.STATE_COLOURS[state], pattern)
        for state, pattern in theme.STATE_PATTERNS.items()
    ]


def sensors_figure(
    data: Dataset,
    sensors: Sequence[str],
    rows: RowSpan | None = None,
    *,
    expected: pd.DataFrame | None = None,
    band: pd.Series | None = None,
    expected_from: int = 0,
    shadings: Sequence[Shading] = (),
    panel_height: int = _PANEL_HEIGHT,
    bins: int = BINS,
) -> go.Figure:
    """One panel a sensor, in its own units. Panel n (from 0) has the y axis `panel_axis(n)`.

    `expected` may hold only some rows, as from `Result.expected_between`: its first is row `expected_from`.
    """
    axis, rows, count = TimeAxis(data), rows or (0, len(data)), max(len(sensors), 1)
    bins = min(bins, MOST_POINTS // (2 * count * (1 if expected is None else 4)))
    traces, panels, titles = [], {}, []
    for number, sensor in enumerate(sensors):
        top, on = 1 - (number + _TITLE_HEIGHT / panel_height) / count, {"yaxis": panel_axis(number)}
        if expected is not None and sensor in expected:
            line = axis.line(expected[sensor].to_numpy(), rows, bins, expected_from)
            width = None if band is None else float(band[sensor])
            traces += [trace | on for trace in _expected_traces(line, width, legend=number == 0)]
        if sensor in data.frame:
            line = axis.line(data.frame[sensor].to_numpy(), rows, bins)
            traces += [
                trace | on for trace in line_traces(line, theme.escape(sensor), theme.sensor_colour(sensor), False)
            ]
        domain = [max(0, 1 - (number + 1) / count), top]
        panels[panel_axis(number).replace("y", "yaxis")] = {"domain": domain, "fixedrange": True, "nticks": 4}
        title = theme.sensor_title(sensor, data.units, data.descriptions)
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
        titles.append({"text": title, "showarrow": False, **place})
    figure = time_figure(axis, rows, count * panel_height + 80, shadings)
    return figure.update_layout(annotations=titles, **panels).add_traces(traces)


def score_figure(
    result: ScoredData,
    rows: RowSpan | None = None,
    *,
    labels: pd.Series | np.ndarray | None = None,
    selected: RowSpan | None = None,
    threshold: bool = True,
    height: int = 360,
) -> go.Figure:
    """The score, with events, known faults (the data's own unless `labels` is given) and unscored time.

    Pass `threshold=False` where the page draws a line that can be dragged.
    """
    axis, rows = TimeAxis(result.data), rows or (0, len(result.data))
    labels = result.data.labels if labels is None else labels
    shadings = [standing_shading(result), event_shading(result), *unscored_shadings(result)]
    shadings += [] if labels is None else [label_shading(labels)]
    shadings += [] if selected is None else [selected_shading(selected)]
    scale = score_axis(result)
    figure = time_figure(axis, rows, height, shadings).update_layout(yaxis=scale, yaxis99_overlaying="y")
    for events in figure.select_traces({"name": "Event"}):  # a solid cap, as a short event's shading is faint
        cap = {"y": 1 - _LABEL_STRIP / 2 * events.y, "fillcolor": theme.ALARM, "showlegend": False}
        figure.add_trace(go.Scatter(events.update(legendgroup="Event"), **cap))
    hover = {"hovertemplate": "%{x}<br>Score %{y:,.3~r}<extra></extra>"}
    figure.add_traces(line_traces(axis.line(result.scores.score, rows) | hover, "Score", theme.ACCENT))
    if (lift := result.scores.lift) is not None and (lift > 1).any():
        lifted = axis.line(np.where(lift > 1, result.threshold, np.nan), rows)
        line = {"color": theme.ALARM, "dash": "dot", "width": 1.2}
        figure.add_trace(go.Scatter(lifted, mode="lines", line=line, name="Threshold on top of a condition"))
    if threshold:
        figure.add_trace(threshold_trace(figure, result.monitor.policy.threshold))
    return figure


def threshold_trace(figure: go.Figure, level: float) -> go.Scatter:
    line, name = {"color": theme.ALARM, "dash": "dash", "width": 1.5}, f"Threshold {theme.number(level)}"
    return go.Scatter(x=figure.layout.xaxis.range, y=[level] * 2, mode="lines", line=line, name=name)


def score_axis(result: ScoredData) -> dict[str, Any]:
    return scores_axis(result.monitor, result.scores.score)


def scores_axis(monitor: TrainedModel, score: np.ndarray) -> dict[str, Any]:
    """A y axis that holds the scores and the threshold: logarithmic, unless the model's scores can be negative."""
    scored, healthy, level = score[~np.isnan(score)], monitor.healthy_scores, monitor.policy.threshold
    low, high = scored.min(initial=min(healthy.min(), level)), scored.max(initial=max(healthy.max(), level))
    logarithmic = low >= 0 and level > 0 and bool(healthy.any())
    if logarithmic:  # a stray score near zero must not squash the rest
        samples = (values[:: 1 + len(values) // 10_000] for values in (healthy[healthy > 0], scored[scored > 0]))
        floor = min(level, *(np.quantile(sample, 0.005) / 1.3 for sample in samples if len(sample)))
        low, high = np.log10([max(low, floor), high])
    margin = 0.08 * (high - low) or 1
    return {
        "type": "log" if logarithmic else "linear",
        "range": [float(low - margin), float(high + margin)],
        "title": {"text": "Score (log scale)" if logarithmic else "Score"},
        "fixedrange": True,
        **({"dtick": 1 if high - low > 2.5 else "D2", "minorloglabels": "complete"} if logarithmic else {}),
    }


def time_figure(axis: TimeAxis, rows: RowSpan, height: int, shadings: Sequence[Shading] = ()) -> go.Figure:
    """A figure with the time axis and the shadings, ready for lines. The shadings have the y axis "y99"."""
    figure = theme.new_figure(
        height,
        xaxis=axis.layout(rows) | {"anchor": "y99"},
        yaxis99={"range": [0, 1], "visible": False, "fixedrange": True},
        hovermode="x",
        hoversubplots="axis",  # the shadings' axis lies on top, and would keep the pointer from the lines
        showlegend=True,
    )
    for shading in shadings:
        edges = axis.visible(shading.spans, rows)
        if shading.name == "No data":
            edges = np.concatenate([edges, axis.gaps(rows)])
        if len(edges):
            figure.add_trace(_shading_trace(shading, axis.written(edges[:, [0, 0, 1, 1]].ravel())))
    return figure


def panel_axis(number: int) -> str:
    return "y" if number == 0 else f"y{number + 1 + (number >= 98)}"


def line_traces(line: dict[str, Any], name: str, colour: str, legend: bool = True) -> list[dict[str, Any]]:
    """A trace for what `TimeAxis.line` gave, and dots for readings with a gap on both sides, which no line shows."""
    present = np.pad(~np.isnan(line["y"]), 1)
    alone = np.flatnonzero(present[1:-1] & ~present[:-2] & ~present[2:])
    shared = {"type": "scatter", "name": name, "legendgroup": name, "yhoverformat": ",.5~g"}
    traces = [shared | line | {"mode": "lines", "line": {"color": colour, "width": 1.3}, "showlegend": legend}]
    if len(alone):
        dots = {"x": [line["x"][at] for at in alone], "y": line["y"][alone], "mode": "markers", "hoverinfo": "skip"}
        traces.append(shared | dots | {"marker": {"color": colour, "size": 3}, "showlegend": False})
    return traces


def _expected_traces(line: dict[str, Any], band: float | None, legend: bool) -> list[dict[str, Any]]:
    (middle, *_), traces = line_traces(line, "Expected", theme.MUTED, legend), []
    if band is not None:
        x, y = [], []
        for start, stop in streak_bounds(~np.isnan(line["y"])):  # one closed shape for each unbroken piece
            x += [*line["x"][start:stop], *line["x"][start:stop][::-1], None]
            y += [*(line["y"][start:stop] + band), *(line["y"][start:stop] - band)[::-1], np.nan]
        fill = {"fill": "toself", "fillcolor": theme.faded(theme.MUTED, 0.2), "mode": "none", "hoverinfo": "skip"}
        name = {"name": "Expected range", "legendgroup": "Expected range", "showlegend": legend}
        traces.append({"type": "scatter", "x": x, "y": np.array(y), **fill, **name})
    return [*traces, middle | {"line": {"color": theme.MUTED, "width": 1.3, "dash": "dot"}}]


def _shading_trace(shading: Shading, corners: list[Any]) -> go.Scatter:
    top, opacity = (
        (_LABEL_STRIP, 0.9) if shading.strip else (1, 0.04 if shading.outline else 0.1 if shading.faint else 0.18)
    )
    hatch = {"shape": shading.pattern, "fgcolor": theme.faded(shading.colour, 0.7), "size": 6, "solidity": 0.2}
    return go.Scatter(
        x=corners,
        y=np.tile(np.array([0, top, top, 0], np.float32), len(corners) // 4),
        yaxis="y99",
        name=theme.escape(shading.name),
        mode="lines" if shading.outline else "none",
        line={"color": shading.colour, "width": 2},
        fill="toself",
        fillcolor=theme.faded(shading.colour, opacity),
        fillpattern=hatch | {"bgcolor": theme.faded(shading.colour, 0.1)} if shading.pattern else None,
        hoverinfo="skip",
        legendrank=2000,
    )
