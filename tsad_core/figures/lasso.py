"""Points chosen on a map: where they lie in time, and the sensors that set them apart."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan, TimeAxis
from tsad_core.figures.panels import compact
from tsad_core.figures.timeseries import score_figure
from tsad_core.prepare.preparation import Preparation


def chosen_figure(
    result: ScoredData, spans: np.ndarray, rows: RowSpan | None = None, selected: RowSpan | None = None
) -> go.Figure:
    """The score, with a dot on the highest row of each of the spans."""
    figure, score = score_figure(result, rows, selected=selected, height=150), result.scores.score
    peaks = np.array([start + np.nanargmax(score[start:stop]) for start, stop in spans.tolist()], int)
    dots = {
        "mode": "markers",
        "marker": {"color": theme.SELECTED, "size": 4.5 if len(spans) > 50 else 9},
        "name": "Lassoed",
        "hoverinfo": "skip",
    }
    figure.add_scatter(x=TimeAxis(result.data).x(peaks), y=score[peaks], **dots)
    return compact(figure)


def apart_figure(table: pd.DataFrame, about: Preparation) -> go.Figure:
    """Rows of `set_apart`'s table. Each sensor has its own scale, so its medians are written beside it."""
    ranges = np.array([table[side].tolist() for side in ("inside", "outside")])  # (side, sensor, percentile)
    low, high = ranges.min(axis=(0, 2))[:, None], ranges.max(axis=(0, 2))[:, None]
    scaled, y = (ranges - low) / np.where(high > low, high - low, 1), np.arange(len(table))
    hidden = {"visible": False, "fixedrange": True}
    figure = theme.new_figure(
        48 * len(table) + 34,
        xaxis=hidden | {"range": [-0.015, 1.015]},
        yaxis=hidden | {"range": [len(table) - 0.6, -0.6]},
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        hovermode=False,
    )
    sides = (("Lassoed", theme.SELECTED, "circle"), ("Others", theme.MUTED, "diamond"))
    for number, (name, colour, symbol) in enumerate(sides):
        start, middle, end = scaled[number].T
        bar = {"array": end - middle, "arrayminus": middle - start, "symmetric": False, "width": 0, "thickness": 5}
        marker, bar = {"color": colour, "size": 8, "symbol": symbol}, bar | {"color": theme.faded(colour, 0.45)}
        figure.add_scatter(x=middle, y=y + 0.2 * number, mode="markers", marker=marker, error_x=bar, name=name)
    for at, (sensor, medians) in enumerate(zip(table.index, ranges[:, :, 1].T, strict=True)):
        counter = about.tags[sensor].kind == "counter"
        unit = " ".join(filter(None, [theme.shorten(about.units.get(sensor, ""), 10), "a row" if counter else ""]))
        digits = next((n for n in range(3, 9) if len({theme.number(value, n) for value in medians}) > 1), 3)
        inside, outside = (theme.number(value, digits) for value in medians)
        name = theme.shorten(" · ".join(filter(None, [sensor, about.descriptions.get(sensor)])), 32)
        place = {"xref": "paper", "y": at - 0.08, "yanchor": "bottom", "showarrow": False, "font": {"size": 12}}
        figure.add_annotation(text=theme.escape(name), x=0, xanchor="left", **place)
        figure.add_annotation(
            text=f"<b>{inside}</b> against {outside} {theme.escape(unit)}", x=1, xanchor="right", **place
        )
    return figure
