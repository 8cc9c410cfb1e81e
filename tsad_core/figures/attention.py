"""Attention beside its healthy average, as a matrix and for one sensor's links; and one sensor's over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.compute.streaks import streak_bounds
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.attention import attention_over_time
from tsad_core.explain.graph import GraphView, Moment, group_name
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.names import short_names
from tsad_core.figures.panels import panel_title
from tsad_core.figures.timeseries import Shading, time_figure

MOST_MATRIX_SENSORS = 150
_MOST_TICKS = 45
_BANDS = theme.CATEGORIES[:1] + theme.CATEGORIES[2:]  # no orange, on which the moment's amber line would not show
_MOST_BARS = 10
_ATTENTION = [[0, theme.faded(theme.MUTED, 0.07)], [0.03, theme.faded(theme.ACCENT, 0.16)], [1, "#1f7ae0"]]


def attention_figure(view: GraphView, moment: Moment | None, shown: np.ndarray, height: int = 520) -> go.Figure:
    """Attention at the moment beside its healthy average, sensors in order of group. A row is the sensor forecast."""
    shown = shown[np.argsort(view.groups[shown] % len(view.groups), kind="stable")]
    short = short_names(view.monitor.sensors, 20)
    names = [theme.escape(short[at]) for at in shown]
    panels = {} if moment is None else {"At this moment": view.matrix(moment.attention)}
    panels["Healthy average"] = view.healthy
    starts = np.flatnonzero(np.diff(view.groups[shown], prepend=-2))
    ticks: dict[str, Any] = {"tickvals": list(range(len(shown))), "ticktext": names}
    if len(shown) > _MOST_TICKS:
        middles = (starts + np.r_[starts[1:], len(shown)] - 1) / 2
        ticks = {"tickvals": middles, "ticktext": [group_name(group) for group in view.groups[shown][starts]]}
    ticks |= {"showgrid": False, "tickfont": {"size": 11 if len(shown) <= 28 else 9}}
    bar = {"title": {"text": "Attention", "side": "right"}, "tickformat": ".0%", "thickness": 10, "outlinewidth": 0}
    figure = theme.new_figure(
        height,
        yaxis=ticks | {"range": [len(shown) - 0.5, -0.5], "title": {"text": "Sensor that is forecast"}},
        coloraxis={"colorscale": _ATTENTION, "cmin": 0, "cmax": 1, "colorbar": bar},
    )
    gap, linked = int(len(shown) <= 60), view.healthy[np.ix_(shown, shown)] > 0
    hover = np.full(linked.shape, "", object)
    hover[linked] = [f"{names[source]} → {names[target]}" for target, source in np.argwhere(linked)]
    for number, (title, matrix) in enumerate(panels.items()):
        axis, left = f"x{number + 1}" if number else "x", number / len(panels)
        domain = [left + 0.012 * number, left + 1 / len(panels) - 0.012 * (1 - number)]
        about = {"domain": domain, "tickangle": -60, "title": {"text": "Sensor that it is forecast from"}}
        figure.update_layout({axis.replace("x", "xaxis"): ticks | about | ({"matches": "x"} if number else {})})
        figure.add_heatmap(
            z=matrix[np.ix_(shown, shown)],
            text=hover,
            hovertemplate="%{text} %{z:.0%}<extra></extra>",
            **{"xaxis": axis, "coloraxis": "coloraxis", "xgap": gap, "ygap": gap},
        )
        figure.add_annotation(panel_title(title, domain[0]))
        for start, stop in zip(starts - 0.5, np.r_[starts[1:], len(shown)] - 0.5, strict=True):
            line = {"color": theme.MUTED, "width": 1}
            figure.add_shape(type="rect", x0=start, x1=stop, y0=start, y1=stop, xref=axis, yref="y", line=line)
    return figure


def attention_time_figure(
    result: ScoredData, sensor: int, rows: RowSpan, shadings: Sequence[Shading] = (), height: int = 300
) -> go.Figure:
    """The attention that a sensor pays to each of its sources, stacked. What is left to 100% goes to none of them."""
    axis, table = TimeAxis(result.data), attention_over_time(result, sensor, *rows)
    after_gaps = axis.breaks(rows)
    table = pd.concat([pd.DataFrame(np.nan, after_gaps, table.columns), table]).sort_index(kind="stable")
    figure, short = time_figure(axis, rows, height, shadings), short_names(result.monitor.sensors, 26)
    tops = table.cumsum(axis=1, skipna=False).to_numpy()
    x = axis.x(table.index.to_numpy())
    for number, (source, shares) in enumerate(table.items()):
        colour, name = _BANDS[number % len(_BANDS)], theme.escape(short[int(str(source))])
        outline_x, outline_y = [], list[float]()
        for start, stop in streak_bounds(shares.notna().to_numpy()):  # one closed shape for each unbroken piece
            top = tops[start:stop, number]
            outline_x += [*x[start:stop], *x[start:stop][::-1], None]
            outline_y += [*top, *(top - shares.to_numpy()[start:stop])[::-1], np.nan]
        named = {"name": name, "legendgroup": name}
        fill = {"fill": "toself", "fillcolor": theme.faded(colour, 0.7), "mode": "none", "hoverinfo": "skip"}
        figure.add_scatter(x=outline_x, y=np.array(outline_y, np.float32), **fill, **named)
        hover = {"customdata": shares.to_numpy(), "hovertemplate": "%{customdata:.1%}", "showlegend": False}
        figure.add_scatter(x=x, y=tops[:, number], mode="lines", line={"color": colour, "width": 0.5}, **hover, **named)
    highest = min(1.08 * float(np.nan_to_num(tops).max(initial=0)), 1) or 1
    scale = {"range": [0, highest], "tickformat": ".2~%", "title": {"text": "Attention"}, "fixedrange": True}
    legend = {"itemclick": False, "itemdoubleclick": False, "font": {"size": 12}}
    return figure.update_layout(yaxis=scale, yaxis99_overlaying="y", legend=legend)


def neighbours_figure(view: GraphView, sensor: int, moment: Moment | None) -> go.Figure:
    """A bar for each of the sensor's strongest links, and a tick at its healthy average."""
    table = view.neighbours(sensor, moment)
    table = table[table["position"] != sensor]  # a slow sensor's own share would dwarf the rest
    sources, followers = table[~table["follows"]], table[table["follows"]]
    short = short_names(view.monitor.sensors, 20)
    sources = sources.head(max(_MOST_BARS - len(followers), _MOST_BARS // 2 + 1))
    sections = {"Forecast from": sources, "Helps forecast": followers.head(_MOST_BARS - len(sources))}
    figure, place = theme.new_figure(showlegend=True), 0.0
    lines: list[float] = []
    names: list[str] = []
    for number, (title, links) in enumerate(sections.items()):
        if links.empty:
            continue
        whole = int((table["follows"] == bool(number)).sum())
        if whole > len(links):
            note = {"text": f"the strongest {len(links)} of {whole:,}", "font": {"color": theme.MUTED, "size": 12}}
            figure.add_annotation(x=0, y=place, xanchor="left", showarrow=False, **note)
        lines, names = [*lines, place], [*names, f"<b>{title}</b>"]
        y, place = place + 1 + np.arange(len(links)), place + len(links) + 1.3
        lines += y.tolist()
        names += [
            theme.escape(short[at]) + " <i>(switch)</i>" * switch
            for at, switch in zip(links["position"], links["switch"], strict=True)
        ]
        shared = {"y": y, "hovertemplate": "%{x:.1%}<extra></extra>", "showlegend": len(figure.data) == 0}
        if moment is not None:
            bars = {"color": theme.faded(theme.SELECTED, 0.55 if number else 1), "cornerradius": 3}
            figure.add_bar(x=links["now"], orientation="h", width=0.62, marker=bars, name="Moment", **shared)
        tick = {"symbol": "line-ns", "size": 13, "line": {"width": 3, "color": theme.HEALTHY}}
        figure.add_scatter(x=links["healthy"], mode="markers", marker=tick, name="Healthy", **shared)
    labels = {"tickvals": lines, "ticktext": names, "showgrid": False}
    return figure.update_layout(
        height=int(21 * place) + 80,
        xaxis={
            "rangemode": "tozero",
            "nticks": 4,
            "tickformat": ".1~%",
            "title": {"text": "Attention"},
            "fixedrange": True,
        },
        yaxis=labels | {"range": [place - 0.7, -0.5], "fixedrange": True, "ticklabelstandoff": 4},
        legend={"x": 1, "xanchor": "right", "font": {"size": 12}, "itemclick": False, "itemdoubleclick": False},
    )
