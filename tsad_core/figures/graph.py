"""The sensor graph. A point's `customdata` is its sensor's position."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tsad_core.explain.graph import GraphView, Moment, group_name
from tsad_core.explain.layout import HEIGHT, WIDTH, GraphLayout
from tsad_core.figures import theme
from tsad_core.figures.links import link_traces
from tsad_core.figures.names import label_choices, short_names

_PIXELS = 470  # to a unit of the layout, on a laptop
_LETTER, _LEAST_LETTERS = 6.2, 8
_NEUTRAL = "#9ba6b2"
_FURTHEST = 3  # bands; colour stops deepening here
_DEVIATION = [
    [0, "#1763a6"],
    [1 / 3, "#74aede"],
    [0.41, _NEUTRAL],
    [0.59, _NEUTRAL],
    [2 / 3, "#ee9588"],
    [1, "#c9281c"],
]


def graph_figure(
    view: GraphView,
    moment: Moment | None = None,
    *,
    selected: int | None = None,
    shown: np.ndarray | None = None,
    links: int = 3,
    height: int = 520,
) -> go.Figure:
    """Each sensor's `links` strongest links, and all of the selected one's, as wide as their attention.

    At a moment, a sensor's colour is its deviation and its size is its share of the score. `shown` narrows the graph.
    """
    layout = view.layout(None if shown is None else tuple(shown.tolist()))
    shown = np.arange(len(view.links)) if shown is None else shown
    attention = view.healthy if moment is None else view.matrix(moment.attention)
    size = float(np.clip(150 / np.sqrt(len(shown)), 6, 26))
    sizes = np.full(len(shown), size * 0.75)
    if moment is not None:
        sizes += max(size * 0.75, 12) * np.sqrt(moment.blame[shown])
    hidden = {"visible": False, "fixedrange": False}
    figure = theme.new_figure(
        height,
        xaxis=hidden | {"range": [0, WIDTH]},
        yaxis=hidden | {"range": [0, HEIGHT]},
        margin={"l": 0, "r": 0, "t": 0, "b": 52},
        legend={"y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False, "font": {"size": 12}},
        hovermode="closest",
        dragmode="pan",
        **_boxes(layout),
    )
    chosen = shown == selected
    figure.add_traces(link_traces(view, attention, shown, layout.places, chosen, links, min(1, 0.25 + size / 26)))
    if chosen.any():
        ring = {"symbol": "circle-open", "size": sizes[chosen] + 9, "color": theme.SELECTED, "line": {"width": 2.5}}
        x, y = layout.places[chosen].T
        figure.add_scatter(x=x, y=y, mode="markers", marker=ring, hoverinfo="skip", showlegend=False)
    return figure.add_trace(_node_trace(view, moment, layout, shown, sizes, chosen))


def _node_trace(
    view: GraphView,
    moment: Moment | None,
    layout: GraphLayout,
    shown: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
) -> go.Scatter:
    marker: dict[str, Any] = {"size": sizes, "color": _NEUTRAL, "opacity": 1, "line": {"width": 0}}
    deviation = np.zeros(len(shown)) if moment is None else moment.deviation[shown]
    if moment is not None:
        bar = {
            "orientation": "h",
            "x": 1,
            "xanchor": "right",
            "y": 0,
            "yanchor": "top",
            "len": 190,
            "lenmode": "pixels",
        }
        bar |= {"thickness": 8, "outlinewidth": 0, "ypad": 8, "tickfont": {"size": 11}, "tickangle": 0}
        bar |= {"tickvals": [-2.2, 0, 2.2], "ticktext": ["▼ low", "as expected", "▲ high"]}
        marker |= {"color": np.nan_to_num(deviation), "colorscale": _DEVIATION, "colorbar": bar}
        marker |= {"cmin": -_FURTHEST, "cmax": _FURTHEST, "symbol": np.where(np.isnan(deviation), "x", "circle")}
    return go.Scatter(
        x=layout.places[:, 0],
        y=layout.places[:, 1],
        customdata=shown.tolist(),
        mode="markers+text",
        marker=marker,
        text=_labels(view.monitor.sensors, shown, layout, deviation, chosen),
        meta=_label_choices(view.monitor.sensors, shown, deviation, chosen),
        textposition="bottom center",
        textfont={"size": 12 if len(shown) <= 30 else 11, "shadow": "auto"},
        hovertext=[_described(view, moment, at) for at in shown.tolist()],
        hoverinfo="text",
        showlegend=False,
        unselected={"marker": {"opacity": 1}},
    )


def _labels(
    names: list[str], shown: np.ndarray, layout: GraphLayout, deviation: np.ndarray, chosen: np.ndarray
) -> list[str]:
    """For a figure outside the dashboard: names cut to the cells' width. Tiny cells name only the selected one."""
    letters = int(np.median(layout.room) * _PIXELS / _LETTER)
    short, fits = short_names(names, max(letters, _LEAST_LETTERS)), letters >= _LEAST_LETTERS - 3
    return [
        _marked(theme.escape(short[at]), away, bold) if fits or bold else " "
        for at, away, bold in zip(shown.tolist(), deviation.tolist(), chosen, strict=True)
    ]


def _label_choices(names: list[str], shown: np.ndarray, deviation: np.ndarray, chosen: np.ndarray) -> dict[str, Any]:
    """For the dashboard, which fits them in the browser: first the selected sensor's, then the furthest out."""
    choices = label_choices(names)
    labels = [
        [_marked(label, away, bold) for label in choices[at]]
        for at, away, bold in zip(shown.tolist(), deviation.tolist(), chosen, strict=True)
    ]
    order = np.lexsort((-np.nan_to_num(np.abs(deviation)), ~chosen)).tolist()
    return {"labels": labels, "order": order, "chosen": order[0] if chosen.any() else None}


def _marked(label: str, away: float, bold: bool) -> str:
    label += "▲" * (away > 1) or "▼" * (away < -1)
    return f"<b>{label}</b>" if bold or abs(away) > 1 else label


def _described(view: GraphView, moment: Moment | None, sensor: int) -> str:
    about = view.monitor.preparation
    title = f"<b>{theme.sensor_title(about.sensors[sensor], about.units, about.descriptions)}</b>"
    if moment is None:
        return title
    away = moment.deviation[sensor]
    reading = f"{abs(away):.1f} healthy bands {'above' if away > 0 else 'below'} expected"
    return f"{title}<br>{'No reading' if np.isnan(away) else reading}<br>{moment.blame[sensor]:.0%} of the score"


def _boxes(layout: GraphLayout) -> dict[str, list[dict[str, Any]]]:
    shapes, titles = [], []
    for group, box in layout.boxes.items():
        left, bottom, right, top = (box + np.array([1, 1, -1, -1]) * 0.005).tolist()
        round_by = min(0.018, (right - left) / 4, (top - bottom) / 4)
        outline = (
            f"M{left},{bottom + round_by}L{left},{top - round_by}Q{left},{top} {left + round_by},{top}"
            f"L{right - round_by},{top}Q{right},{top} {right},{top - round_by}"
            f"L{right},{bottom + round_by}Q{right},{bottom} {right - round_by},{bottom}"
            f"L{left + round_by},{bottom}Q{left},{bottom} {left},{bottom + round_by}Z"
        )
        fill = theme.faded(theme.category_colour(group), 0.075)
        shapes.append({"type": "path", "path": outline, "fillcolor": fill, "line": {"width": 0}, "layer": "below"})
        roomy = len(layout.boxes) <= 24 or group < 0
        place = {"x": left, "y": top, "xanchor": "left", "yanchor": "top", "xshift": 4 * roomy, "yshift": -2 * roomy}
        font = {"size": 11 if roomy else 9, "color": theme.category_colour(group), "weight": 600}
        titles.append(
            {"text": group_name(group) if roomy else str(group + 1), "font": font, "showarrow": False} | place
        )
    return {"shapes": shapes, "annotations": titles[:150]}
