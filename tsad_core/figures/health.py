"""The charts of slow faults: all sensors by weeks, and one sensor against what it should have read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.condition import ConditionExplanation, worst_first
from tsad_core.explain.facts import judged_unit
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.names import short_names
from tsad_core.figures.panels import panel_title
from tsad_core.figures.timeseries import Shading, line_traces, outside_shading, time_figure, unscored_shadings
from tsad_core.models.windows import spread_evenly
from tsad_core.prepare.timeline import describe_rows

_SAMPLE_ROWS = 4000  # a lasting deviation changes slowly, so these say as much as all rows
_PERIODS = {"weeks": 7 * 86400, "days": 86400, "hours": 3600, "minutes": 60}  # in seconds
_LEAST_COLUMNS = 5
_UNTIMED_COLUMNS = 30
_MOST_SPACED = 60  # with more columns, the gaps between them would take up the chart
_FIRST_MONDAY = 4 * 86400 * 10**6  # in microseconds since 1970
_MOST_LIMITS = 4  # where the colours are deepest
_COLOURS = [  # faint within the limit, with a step at it
    [0, "#1c5a96"],
    [0.374, theme.faded(theme.ACCENT, 0.5)],
    [0.376, theme.faded(theme.ACCENT, 0.22)],
    [0.5, "rgba(133,144,156,0.1)"],
    [0.624, theme.faded(theme.ALARM, 0.22)],
    [0.626, theme.faded(theme.ALARM, 0.5)],
    [1, "#b3261e"],
]
_ROW_PIXELS = 19
_MOST_READINGS = 500  # more are drawn as means


def sensors_by_health(result: ScoredData) -> list[str]:
    """All but the drivers: those with a condition, worst first, then the rest by how near they came to their limits."""
    limits = pd.Series(result.monitor.limits)
    offsets = result.offsets_at(spread_evenly(np.arange(len(result.data)), _SAMPLE_ROWS))[limits.index]
    nearest = (offsets.abs().max() / limits).sort_values(ascending=False, kind="stable")
    return list(dict.fromkeys([*worst_first(result)["sensor"], *nearest.index]))


def health_figure(
    result: ScoredData, sensors: Sequence[str], rows: RowSpan | None = None, selected: str | None = None
) -> go.Figure:
    """Each sensor's mean lasting deviation by week, or by a shorter period, in multiples of its limit."""
    axis, rows = TimeAxis(result.data), rows or (0, len(result.data))
    period, edges = _columns(axis, rows)
    sample = spread_evenly(np.arange(*rows), _SAMPLE_ROWS)
    sample = sample[~(result.rows.off[sample] | result.rows.no_data[sample])]
    column = np.searchsorted(edges, axis.positions[sample], "right") - 1
    offsets = result.offsets_at(sample)[list(sensors)].groupby(column).mean().reindex(range(len(edges) - 1))
    times = offsets / pd.Series(result.monitor.limits)[list(sensors)]
    heat = go.Heatmap(
        x=axis.written(edges),
        z=times.T.to_numpy().round(2),
        text=[_hover_texts(result, sensor, offsets[sensor]) for sensor in sensors],
        zmin=-_MOST_LIMITS,
        zmax=_MOST_LIMITS,
        xgap=int(len(edges) <= _MOST_SPACED),
        ygap=2,
        colorscale=_COLOURS,
        colorbar={"thickness": 10, "tickvals": [-3, 0, 3], "ticktext": ["Below", "Normal", "Above"], "outlinewidth": 0},
        hovertemplate="%{text}<br>%{z:+.1f} times its limit<extra></extra>",
        hoverongaps=False,
    )
    names = [theme.escape(name) for name in short_names(sensors, 28)]
    names = [f"<b>▸ {name}</b>" if sensor == selected else name for sensor, name in zip(sensors, names, strict=True)]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "ticks": "", "ticklabelstandoff": 6}
    figure = time_figure(axis, rows, 84 + _ROW_PIXELS * max(len(sensors), 4)).add_trace(heat)
    figure.add_trace(_condition_lines(result, sensors, axis))
    return figure.update_layout(
        xaxis={"anchor": "y", "title": f"{axis.title}, in {period}"},
        legend={"x": 1, "xanchor": "right"},
        yaxis=ticks | {"range": [len(names) - 0.5, -0.5], "showgrid": False, "fixedrange": True},
        hovermode="closest",
    )


def life(condition: ConditionExplanation) -> RowSpan:
    """Its rows, with enough before and after to show the sensor as it was."""
    margin = max((condition.stop - condition.start) // 2, 5 * _window(condition.result))
    return max(0, condition.start - margin), min(len(condition.result.data), condition.stop + margin)


def condition_figure(condition: ConditionExplanation, height: int = 400) -> go.Figure:
    """Its sensor over its whole life."""
    return deviation_figure(condition.result, condition.sensor, life(condition), height=height)


def deviation_figure(
    result: ScoredData, sensor: str, rows: RowSpan | None = None, *, dragged: float | None = None, height: int = 400
) -> go.Figure:
    """Measured against expected, over the lasting deviation and its limits. The deviation has the first y axis.

    `dragged` is the limit, above or below zero, that the page draws itself.
    """
    axis, rows, limit = TimeAxis(result.data), rows or (0, len(result.data)), result.monitor.limits[sensor]
    own = result.conditions[result.conditions["sensor"] == sensor]
    standing = Shading("Condition", _spans(own), theme.STANDING, faint=True)
    unjudged = [shading for shading in unscored_shadings(result) if shading.name != "Warming up"]
    figure = time_figure(axis, rows, height, [standing, outside_shading(result), *unjudged])

    measured, expected, averaged = _means(result, sensor, axis, rows)
    for trace in line_traces(expected, "Expected", theme.MUTED) + line_traces(measured, "Measured", theme.ACCENT):
        figure.add_trace(trace | {"yaxis": "y2"})
    figure.update_traces(line={"dash": "dot", "width": 1.6}, selector={"name": "Expected"})
    sample = spread_evenly(np.arange(*rows), _MOST_READINGS)
    offsets = np.where(result.rows.off[sample], np.nan, result.offsets_at(sample)[sensor])
    figure.add_traces(line_traces(_broken(axis, rows, sample, offsets), "Deviation", theme.ACCENT, legend=False))
    for level in (limit, -limit):
        line = {"color": theme.ALARM, "dash": "dash", "width": 1}
        named = {"name": f"Limit ±{theme.number(limit)}", "legendgroup": "limit", "hoverinfo": "skip"}
        if level != dragged:
            ends = {"x": figure.layout.xaxis.range, "y": [level] * 2, "showlegend": level < 0 or dragged == -limit}
            figure.add_scatter(mode="lines", line=line, **ends, **named)

    low, high = np.nanmin([*offsets, -limit]), np.nanmax([*offsets, limit])
    units, room = {sensor: judged_unit(result, result.monitor.sensors.index(sensor))}, 0.2 * (high - low)
    window = describe_rows(_window(result), result.monitor.step)
    titles = [
        panel_title(theme.sensor_title(sensor, units, result.data.descriptions), 0, 0.93, averaged),
        panel_title(
            theme.sensor_title("Lasting deviation", {"Lasting deviation": units[sensor]}), 0, 0.42, f"over {window}"
        ),
    ]
    return figure.update_layout(
        yaxis={"domain": [0, 0.42], "range": [low - room, high + room], "fixedrange": True, "nticks": 5},
        yaxis2={"domain": [0.51, 0.93], "fixedrange": True, "nticks": 5},
        annotations=titles,
    )


def _window(result: ScoredData) -> int:
    return result.monitor.condition_window or 1


def _spans(conditions: pd.DataFrame) -> np.ndarray:
    return conditions[["first_row", "last_row"]].to_numpy(int) + np.array([0, 1])


def _columns(axis: TimeAxis, rows: RowSpan) -> tuple[str, np.ndarray]:
    """The name of the columns' period, and their edges. Weeks start on Monday."""
    first, last = axis.edges(np.array([rows]))[0]
    name, length = next(
        (
            (name, seconds * 10**6)
            for name, seconds in _PERIODS.items()
            if last - first >= _LEAST_COLUMNS * seconds * 10**6
        ),
        ("", 0),
    )
    if not axis.timed or length < axis.step:
        count = -(-(rows[1] - rows[0]) // _UNTIMED_COLUMNS)
        return f"steps of {describe_rows(count, None)}", np.r_[axis.positions[rows[0] : rows[1] : count], last]
    return name, np.unique(
        np.clip(np.arange(first - (first - _FIRST_MONDAY) % length, last + length, length), first, last)
    )


def _hover_texts(result: ScoredData, sensor: str, offsets: pd.Series) -> list[str]:
    title = theme.sensor_title(sensor, {}, result.data.descriptions)
    unit = theme.escape(judged_unit(result, result.monitor.sensors.index(sensor)))
    return [f"{title}<br>{theme.signed(offset)} {unit}" for offset in offsets.tolist()]


def _condition_lines(result: ScoredData, sensors: Sequence[str], axis: TimeAxis) -> go.Scatter:
    """A line along each condition, so that colour is not the only signal."""
    shown = result.conditions[result.conditions["sensor"].isin(sensors)]
    edges = axis.edges(_spans(shown))
    x = [end for pair in edges for end in (*axis.written(pair), None)]
    y = [height for sensor in shown["sensor"] for height in (*[sensors.index(sensor)] * 2, None)]
    return go.Scatter(
        x=x, y=y, mode="lines", line={"color": theme.STANDING, "width": 3}, name="Condition", hoverinfo="skip"
    )


def _means(
    result: ScoredData, sensor: str, axis: TimeAxis, rows: RowSpan
) -> tuple[dict[str, Any], dict[str, Any], str]:
    """The measured and the expected line, and what each point is a mean of.

    Over months, the swings of load would hide a difference of a few degrees between the readings themselves.
    """
    (start, stop), window = rows, _window(result)
    width = -(-(stop - start) // _MOST_READINGS)
    if width > 1 and stop - start >= 20 * window:
        width = -(-width // window) * window
    at, scaling = result.monitor.sensors.index(sensor), result.monitor.preparation.scaling
    assert result.course is not None
    judged = result.rows.values[start:stop, at]
    if result.monitor.kinds[sensor] == "counter" or sensor not in result.data.frame:
        measured = judged * scaling.scale[at] + scaling.mean[at]
    else:
        measured = result.data.frame[sensor].to_numpy(float)[start:stop]
    expected = measured - (judged - result.course.normal[start:stop, at]) * scaling.scale[at]
    known = ~(np.isnan(expected) | result.rows.missing[start:stop, at])
    firsts = np.union1d(np.arange(start, stop, width), axis.breaks(rows)) - start
    counts = np.add.reduceat(known, firsts, dtype=int)
    middles = start + (firsts + np.append(firsts[1:], stop - start) - 1) // 2

    def line(values: np.ndarray) -> dict[str, Any]:
        means = np.add.reduceat(np.where(known, values, 0), firsts) / np.where(counts, counts, np.nan)
        return _broken(axis, rows, middles, means)

    return line(measured), line(expected), f"means of {describe_rows(width, result.monitor.step)}" * (width > 1)


def _broken(axis: TimeAxis, rows: RowSpan, points: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    """`x` and `y` of a line through some rows, broken at gaps."""
    breaks = axis.breaks(rows)
    at = np.searchsorted(points, breaks)
    return {"x": axis.x(np.insert(points, at, breaks)), "y": np.insert(values.astype(float), at, np.nan)}
