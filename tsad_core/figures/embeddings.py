"""Maps of embeddings, and the kernel. A point's `customdata` is its position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.embeddings import Alignment
from tsad_core.explain.projections import Projection
from tsad_core.figures import theme
from tsad_core.figures.axis import TimeAxis
from tsad_core.figures.names import label_choices
from tsad_core.figures.panels import panel_title

SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down", "x", "star")
_TIME = [[0, "#6a4fc4"], [0.35, theme.ACCENT], [0.7, theme.HEALTHY], [1, "#b5b82e"]]
_SCORE = [[0, "#93a9bf"], [0.29, "#a9b3be"], [0.31, "#ee9588"], [1, "#c2262e"]]  # no amber: that is the path's
_LIKENESS = [[0, theme.faded(theme.ACCENT, 0.03)], [1, "#1f7ae0"]]
_MOST_KEYS = 12


@dataclass(frozen=True)
class Kind:
    """Points that share a legend entry. `members` flags them."""

    name: str
    members: np.ndarray
    colour: str
    symbol: str = "circle"


@dataclass(frozen=True)
class Shades:
    """A number for each point, shown on a colour bar."""

    title: str
    values: np.ndarray
    scale: list[Any]
    ticks: dict[float, str]
    sizes: np.ndarray | float = 1.0


def numbered_kinds(numbers: np.ndarray, names: Sequence[str]) -> list[Kind]:
    """A kind for each cluster or group; -1 takes the last name, and is grey."""
    return [
        Kind(names[number], numbers == number, theme.category_colour(number), SYMBOLS[number % len(SYMBOLS)])
        for number in sorted(set(numbers.tolist()), key=lambda number: (number < 0, number))
    ]


def label_kinds(labels: np.ndarray) -> list[Kind]:
    return [
        Kind("Unlabelled", np.isnan(labels), theme.MUTED, "circle-open"),
        Kind("Healthy", labels == 0, theme.HEALTHY),
        Kind("Known fault", labels == 1, theme.LABEL, "diamond"),
    ]


def time_shades(result: ScoredData, rows: np.ndarray) -> Shades:
    marked = np.linspace(rows[0], rows[-1], 5).astype(int).tolist()
    index, timed = result.data.frame.index, TimeAxis(result.data).timed
    ticks = {float(row): theme.moment(index[row] if timed else row) for row in marked}
    return Shades("Time", rows, _TIME, ticks)


def score_shades(result: ScoredData, scores: np.ndarray) -> Shades:
    """Grey up to the threshold; above it, red and larger."""
    level, usual = result.monitor.policy.threshold, float(np.median(result.monitor.healthy_scores))
    above, unit = scores > level, abs(level - usual) or 1
    excess = np.log1p(np.maximum(scores - level, 0) / unit)
    below = np.clip(1 + (scores - level) / unit, 0, 1)
    values = np.where(above, 0.31 + 0.69 * excess / (excess.max() or 1), 0.29 * below)
    ticks = {0.0: theme.number(min(usual, level)), 0.3: f"{theme.number(level)}<br>threshold"}
    ticks |= {1.0: theme.number(scores.max())} if above.any() else {}
    return Shades("Score", values, _SCORE, ticks, np.where(above, 1.35, 1))


def blame_shades(shares: np.ndarray) -> Shades:
    top = shares.max() or 1
    return Shades("Blame", shares / top, _SCORE, {0.0: "0%", 1.0: f"{top:.0%}"}, 1 + np.sqrt(shares / top))


def map_figure(
    projection: Projection,
    colours: Sequence[Kind] | Shades,
    hover: Sequence[str],
    *,
    chosen: np.ndarray | None = None,
    names: Sequence[str] | None = None,
    path: np.ndarray | None = None,
    path_name: str = "Selected event",
    height: int = 520,
) -> go.Figure:
    """`hover` is escaped already. All but the `chosen` points fade, and `path` is positions on the map.

    In the dashboard, `names` stand beside the points where there is room.
    """
    points, hovers = projection.places, np.array(hover, object)
    figure = theme.new_figure(
        height, xaxis=_axis(projection, 0), yaxis=_axis(projection, 1), dragmode="lasso", hovermode="closest"
    )
    figure.update_layout(newselection={"line": {"color": theme.SELECTED, "width": 2}})
    size = float(np.clip(200 / np.sqrt(len(points)), 5.5, 12))

    def add(members: np.ndarray, marker: dict[str, Any], **more: Any) -> None:
        x, y = points[members].T
        style = {
            "marker": {"opacity": 0.8, "size": size, "line": {"width": 0}} | marker,
            "unselected": {"marker": {"opacity": 0.2}},
        }
        if chosen is not None and len(chosen):
            more["selectedpoints"] = np.flatnonzero(np.isin(members, chosen)).tolist()
        about = {"customdata": members.tolist(), "hovertext": hovers[members], "hoverinfo": "text"}
        figure.add_scatter(x=x, y=y, mode="markers", **style, **about, **more)

    if isinstance(colours, Shades):
        order, ticks = np.argsort(colours.values, kind="stable"), colours.ticks
        bar = {"title": {"text": colours.title}, "tickvals": list(ticks), "ticktext": list(ticks.values())}
        shades = {
            "color": colours.values[order],
            "colorscale": colours.scale,
            "cmin": min(ticks),
            "cmax": max(1, *ticks),
        }
        shades |= {"colorbar": bar | {"thickness": 9, "len": 0.6, "outlinewidth": 0, "tickfont": {"size": 11}}}
        add(order, shades | {"size": size * np.broadcast_to(colours.sizes, len(points))[order]}, showlegend=False)
    else:
        for number, kind in enumerate(kind for kind in colours if kind.members.any()):
            marker = {"color": kind.colour, "symbol": kind.symbol}
            add(np.flatnonzero(kind.members), marker, name=kind.name, showlegend=number < _MOST_KEYS)
    if names is not None:
        figure.add_trace(_names_trace(points, names, size))
    if path is not None and len(path):
        figure.add_traces(_path_traces(path, path_name))
    drawn = points if path is None else np.vstack([points, path])
    room = np.where(np.ptp(drawn, axis=0) > 0, np.ptp(drawn, axis=0), 1) * (0.06 if names is None else 0.12)
    across, up = np.column_stack([drawn.min(axis=0) - room, drawn.max(axis=0) + room]).tolist()
    return figure.update_layout(xaxis_range=across, yaxis_range=up)


def alignment_figure(result: ScoredData, alignment: Alignment, height: int = 470) -> go.Figure:
    """The kernel beside the codes' similarities, windows in time order. Each has its own colour range."""
    marked = np.unique(np.linspace(0, len(alignment.rows) - 1, 7)[1::2].astype(int))
    times = [theme.moment(time) for time in result.data.frame.index[alignment.rows[marked]]]
    ticks = {"tickvals": marked, "ticktext": ["<br>".join(time.rsplit(" ", 1)) for time in times], "showgrid": False}
    title = {"title": {"text": "Windows, in time order"}}
    figure = theme.new_figure(
        height,
        xaxis=ticks | title | {"domain": [0, 0.43]},
        xaxis2=ticks | title | {"domain": [0.53, 0.96], "matches": "x"},
        yaxis=ticks | {"autorange": "reversed"},
    )
    panels = (("Kernel", "TCK", alignment.kernel, "x", 0), ("Codes", "TKAE", alignment.codes, "x2", 0.53))
    for name, source, matrix, axis, left in panels:
        bar = {"x": left + 0.43, "thickness": 9, "outlinewidth": 0, "xpad": 6}
        hover = "Similarity %{z:.2f}<extra></extra>"
        figure.add_heatmap(
            z=matrix.astype(np.float32), xaxis=axis, colorscale=_LIKENESS, colorbar=bar, hovertemplate=hover
        )
        figure.add_annotation(panel_title(name, left, 1, f"how alike two windows are to {source}"))
    return figure


def _axis(projection: Projection, number: int) -> dict[str, Any]:
    title = f"{projection.method} axis {number + 1} (no unit)"
    if projection.kept is not None:
        title = f"Component {number + 1} ({projection.kept[number]:.0%} of the variation)"
    return {"title": {"text": title}, "showticklabels": False, "showline": True, "mirror": True, "showgrid": False}


def _names_trace(points: np.ndarray, names: Sequence[str], size: float) -> go.Scatter:
    return go.Scatter(
        x=points[:, 0],
        y=points[:, 1],
        text=[" "] * len(names),
        meta={"labels": label_choices(names), "order": list(range(len(names)))},
        mode="markers+text",
        marker={"size": size, "color": "rgba(0,0,0,0)"},
        textfont={"size": 11},
        hoverinfo="skip",
        showlegend=False,
    )


def _path_traces(path: np.ndarray, name: str) -> list[dict[str, Any]]:
    kept = {"type": "scatter", "hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}, "legendgroup": "path"}
    line = {"mode": "lines", "line": {"color": theme.SELECTED, "width": 2}, "name": name, "showlegend": True}
    marker = {"color": theme.SELECTED, "size": 11, "symbol": ["circle-open", "square"], "line": {"width": [2.5, 0]}}
    ends = {
        "mode": "markers+text",
        "marker": marker,
        "text": ["Start", "End"],
        "showlegend": False,
    }
    sides = ["top center", "bottom center"][:: 1 if path[0, 1] >= path[-1, 1] else -1]
    ends |= {"textposition": sides, "textfont": {"weight": 600, "shadow": "auto"}}
    return [
        kept | line | {"x": path[:, 0], "y": path[:, 1]},
        kept | ends | {"x": path[[0, -1], 0], "y": path[[0, -1], 1]},
    ]
