"""The charts behind an explanation: measured against expected, blame, deviation and look-alikes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import deviations, has_expected
from tsad_core.explain.explanation import Explanation
from tsad_core.explain.facts import SensorFacts
from tsad_core.explain.sentence import compared
from tsad_core.explain.similar import Match
from tsad_core.figures import theme
from tsad_core.figures.axis import BINS, RowSpan, TimeAxis
from tsad_core.figures.timeseries import Shading, panel_axis, sensors_figure, time_figure, unscored_shadings

_LEAST_MARGIN_ROWS = 12
_HEAT_COLUMNS = 300
_HEAT_BANDS = 4
_HEAT_COLOURS = [  # whatever is within its band stays blank
    [0, "#1c5a96"],
    [0.37, theme.faded(theme.ACCENT, 0.4)],
    [0.38, "rgba(133,144,156,0.1)"],
    [0.62, "rgba(133,144,156,0.1)"],
    [0.63, theme.faded(theme.ALARM, 0.4)],
    [1, "#b3261e"],
]
_AXIS_PIXELS = 70  # the same under the ranking and the heatmap, so that their rows line up
_MOST_FILLED_MARKS = 2000


def around(explanation: Explanation) -> RowSpan:
    """The explained rows, with the lead-up to them and their aftermath."""
    start, stop = explanation.start, explanation.stop
    margin = max(_LEAST_MARGIN_ROWS, (stop - start) // 2)
    onsets = [one.first_sign for one in explanation.sensors if one.name in explanation.named]
    first = min([start, *(row for row in onsets if row is not None)])
    return max(0, first - margin), min(len(explanation.result.data), stop + margin)


def observed_figure(
    result: ScoredData, sensors: Sequence[str], rows: RowSpan, shadings: Sequence[Shading] = (), **layout: int
) -> go.Figure:
    """Readings beside the model's values. Where a model that takes gaps has filled one, the value is marked so."""
    first = max(0, rows[0] - 1)
    expected = result.expected_between(first, rows[1] + 1)
    shadings = [*shadings, *unscored_shadings(result)]
    figure = sensors_figure(
        result.data,
        sensors,
        rows,
        expected=expected,
        band=result.band,
        expected_from=first,
        shadings=shadings,
        **layout,
    )
    for shading in shadings:  # these fill most of the chart, and the lines must stand out
        if not shading.pattern:
            figure.update_traces(
                fillcolor=theme.faded(shading.colour, 0.11), selector={"name": shading.name, "yaxis": "y99"}
            )
    if expected is not None and result.monitor.detector.takes_gaps:
        axis, marked = TimeAxis(result.data), False
        for number, sensor in enumerate(sensors):
            values = expected[sensor].to_numpy()
            missing = result.rows.missing[first : first + len(values), result.monitor.sensors.index(sensor)]
            filled = np.flatnonzero(missing & ~np.isnan(values))
            if len(filled := filled[:: 1 + len(filled) // _MOST_FILLED_MARKS]):
                figure.add_trace(_filled_marks(axis.x(first + filled), values[filled], number, legend=not marked))
                marked = True
    return figure


def card_figure(
    explanation: Explanation,
    rows: RowSpan | None = None,
    overlay: Match | None = None,
    height: int = 400,
    bins: int = BINS,
) -> go.Figure:
    """The sensors that the sentence names, with the reading that it quotes. `overlay` replaces the precedent."""
    result, rows = explanation.result, rows or around(explanation)
    sensors = explanation.named or result.monitor.sensors[:1]
    panel_height = (height - 80) // len(sensors)
    figure = observed_figure(result, sensors, rows, [own_shading(explanation)], panel_height=panel_height, bins=bins)
    axis = TimeAxis(result.data)
    if match := overlay or explanation.precedent:
        figure.add_traces(_overlay(explanation, match, axis, rows, bins // 2))
    for facts in explanation.sensors:
        if facts.name in sensors:
            _add_evidence(figure, result, facts, sensors.index(facts.name), axis, rows)
    return figure


def own_shading(explanation: Explanation) -> Shading:
    span = [(explanation.start, explanation.stop)]
    if explanation.event is None:
        return Shading("Selected", span, theme.SELECTED)
    return Shading(f"Event {explanation.event}", span, theme.ALARM)


def blame_figure(explanation: Explanation, height: int = 340) -> go.Figure:
    sensors = explanation.sensors
    bar = go.Bar(
        x=[one.blame for one in sensors],
        orientation="h",
        marker_color=[theme.sensor_colour(one.name) for one in sensors],
        text=[theme.percent(one.blame) for one in sensors],
        textposition="outside",
        cliponaxis=False,
        hovertext=[theme.sensor_title(one.name, {}, explanation.result.data.descriptions) for one in sensors],
        hoverinfo="text",
    )
    title = "Share of the deviation" if explanation.result.scores.contributions is None else "Share of the score"
    share = {"title": {"text": title}, "tickformat": ".0%", "range": [0, 1.25 * sensors[0].blame or 1], "nticks": 4}
    figure = theme.new_figure(height, xaxis=share | {"fixedrange": True}, yaxis=_sensor_axis(sensors))
    return figure.add_trace(bar).update_layout(margin_b=_AXIS_PIXELS)


def heatmap_figure(explanation: Explanation, rows: RowSpan | None = None, height: int = 340) -> go.Figure:
    """Sensors by time. Where a column holds several rows, it shows the furthest out."""
    result, sensors, (start, stop) = explanation.result, explanation.sensors, rows or around(explanation)
    columns = np.array([result.monitor.sensors.index(one.name) for one in sensors])
    values, axis = deviations(result, slice(start, stop), columns), TimeAxis(result.data)
    gaps = axis.breaks((start, stop))[:_HEAT_COLUMNS]
    firsts = np.union1d(np.arange(start, stop, -(-(stop - start) // _HEAT_COLUMNS)), gaps)
    high, low = (extreme.reduceat(values, firsts - start) for extreme in (np.fmax, np.fmin))
    after_gaps = np.searchsorted(firsts, gaps)
    edges = np.r_[axis.positions[firsts], axis.positions[stop - 1] + axis.step]
    edges = np.insert(edges, after_gaps, np.minimum(axis.positions[gaps - 1] + axis.step, axis.positions[gaps]))
    words = ("Below", "As expected", "Above") if has_expected(result) else ("Below", "In healthy range", "Above")
    heat = go.Heatmap(
        x=axis.written(edges),
        z=np.insert(np.where(high >= -low, high, low), after_gaps, np.nan, axis=0).T,
        zmin=-_HEAT_BANDS,
        zmax=_HEAT_BANDS,
        ygap=2,
        colorscale=_HEAT_COLOURS,
        colorbar={"thickness": 10, "tickvals": [-3, 0, 3], "ticktext": words, "outlinewidth": 0},
        hovertemplate="%{z:+.1f} times the usual limit<extra></extra>",
        hoverongaps=False,
    )
    figure = time_figure(axis, (start, stop), height).update_layout(yaxis=_sensor_axis(sensors), hovermode="closest")
    for edge in axis.written(axis.edges(np.array([[explanation.start, explanation.stop]]))[0]):
        figure.add_shape(
            x0=edge, x1=edge, y0=0, y1=1, yref="paper", type="line", line={"color": theme.MUTED, "width": 1}
        )
    return figure.add_trace(heat).update_xaxes(anchor="y").update_layout(margin_b=_AXIS_PIXELS)


def _sensor_axis(sensors: Sequence[SensorFacts]) -> dict[str, Any]:
    names = [theme.escape(theme.shorten(one.name, 24)) for one in sensors]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "ticks": "", "ticklabelstandoff": 6}
    return ticks | {"range": [len(names) - 0.5, -0.5], "showgrid": False, "fixedrange": True}


def _filled_marks(x: list[Any], y: np.ndarray, panel: int, legend: bool) -> go.Scatter:
    marker = {"symbol": "diamond-open", "color": theme.SELECTED, "size": 7}
    name = {"name": "Filled, not measured", "legendgroup": "filled", "showlegend": legend}
    return go.Scatter(x=x, y=y, yaxis=panel_axis(panel), mode="markers", marker=marker, yhoverformat=",.5~g", **name)


def _overlay(explanation: Explanation, match: Match, axis: TimeAxis, rows: RowSpan, bins: int) -> list[go.Scatter]:
    """The match's readings, moved in time so that the two start together."""
    result, shift, (first, last) = explanation.result, match.start - explanation.start, around(explanation)
    first, last = max(first, -shift), min(last, len(result.data) - shift)
    name, traces = f"Event {match.event}, laid over" if match.event else "Look-alike, laid over", list[go.Scatter]()
    for number, sensor in enumerate(explanation.named):
        if sensor in result.data.frame:
            readings = result.data.frame[sensor].to_numpy()[first + shift : last + shift]
            line = axis.line(readings, rows, bins, first) if first < rows[1] and rows[0] < last else {}
            look = {"mode": "lines", "line": {"color": theme.LABEL, "dash": "dash", "width": 1}, "opacity": 0.8}
            named = {"name": name, "legendgroup": name, "showlegend": not traces, "yhoverformat": ",.5~g"}
            traces.append(go.Scatter(**line, **look, **named, yaxis=panel_axis(number)))
    return traces


def _add_evidence(
    figure: go.Figure, result: ScoredData, facts: SensorFacts, panel: int, axis: TimeAxis, rows: RowSpan
) -> None:
    """A ring on the quoted reading, and the edge of the healthy range if that is what it was judged by."""
    reading, quiet = facts.furthest, {"yaxis": panel_axis(panel), "showlegend": False, "hoverinfo": "skip"}
    if reading is None or reading.words or result.monitor.preparation.tags[facts.name].kind == "counter":
        return
    if reading.expected is None:
        edge = reading.high if reading.measured > reading.high else reading.low
        line, name = {"color": theme.HEALTHY, "width": 1, "dash": "dash"}, "Limit of the healthy data"
        named = {"name": name, "legendgroup": name, "showlegend": name not in (trace.name for trace in figure.data)}
        figure.add_scatter(x=axis.layout(rows)["range"], y=[edge] * 2, mode="lines", line=line, **quiet | named)
    if panel == 0 and rows[0] <= reading.row < rows[1]:
        ring = {"symbol": "circle-open", "size": 11, "color": theme.ALARM, "line": {"width": 2}}
        side = "top left" if reading.measured > reading.high else "bottom left"  # away from the line
        text = theme.escape(compared(reading, facts.unit)[0])
        label = {"text": [text], "textposition": side, "textfont": {"weight": 600}}
        where = {"x": axis.x([reading.row]), "y": [reading.measured]}
        figure.add_scatter(**where, mode="markers+text", marker=ring, cliponaxis=False, **label, **quiet)
