"""One look for every figure: colours, the Plotly template, literal text, and how numbers and times are written.

Every mark's colour reads on both a light and a dark page, so a figure function never needs to know the theme.
"""

import html
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tsad_core.evaluate import metrics


@dataclass(frozen=True)
class Palette:
    page: str
    panel: str
    text: str


LIGHT = Palette(page="#fcfcfb", panel="#f1f3f4", text="#1f2933")
DARK = Palette(page="#14181d", panel="#1e242b", text="#dde3ea")

ACCENT = "#2f7fc1"  # the score, and whatever else a chart is about
ALARM = "#dc4c3e"
STANDING = "#e2861f"  # conditions
HEALTHY = "#2e9e7b"
LABEL = "#9467d0"  # faults known from labels or verdicts
SELECTED = "#d9960a"
MUTED = "#85909c"  # expected values, baselines, context
GRID = "rgba(133,144,156,0.18)"
STATE_COLOURS = {
    "normal": HEALTHY,
    "alarm": ALARM,
    "standing": STANDING,
    "off": MUTED,
    "no data": "#b08d57",
    "warming up": "#4fa8c4",
}
STATE_COLOURS["standing"] = STANDING
STATE_PATTERNS = {"off": "/", "no data": "x", "warming up": "."}

# No red: that is the alarm's.
CATEGORIES = (
    *("#2f7fc1", "#d9822b", "#2e9e7b", "#9467d0", "#c75b9b", "#1f9fb5"),
    *("#8f9a27", "#a9744f", "#5f6fd8", "#58a445", "#c09a1c", "#6a8caf"),
)
SEQUENTIAL = [[0, "rgba(217,150,10,0.04)"], [0.35, "rgba(230,160,40,0.65)"], [0.7, "#e2672f"], [1, "#c2262e"]]
DIVERGING = [[0, ACCENT], [0.5, "rgba(133,144,156,0.06)"], [1, ALARM]]
FONT = '"Source Sans", "Source Sans 3", system-ui, sans-serif'

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def template(dark: bool = False) -> dict[str, Any]:
    palette = DARK if dark else LIGHT
    title = {"standoff": 8, "font": {"size": 13}}
    axis = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True, "title": title}
    layout = {
        "font": {"family": FONT, "size": 13, "color": palette.text},
        "colorway": CATEGORIES,
        "colorscale": {"sequential": SEQUENTIAL, "diverging": DIVERGING},
        "hoverlabel": {"bgcolor": palette.panel, "font": {"color": palette.text}, "namelength": -1},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": ACCENT},
        "xaxis": axis,
        "yaxis": axis,
    }
    return {"layout": layout}


def new_figure(height: int = 360, **layout: Any) -> go.Figure:
    """An empty figure in the house style, with a clear background. The dashboard turns it dark where needed."""
    house = {
        "template": template(),
        "height": height,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 12, "t": 28, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return go.Figure(layout=house).update_layout(**layout)


def sensor_colour(sensor: str) -> str:
    """The same for a name on every page, in every file and in every process."""
    return CATEGORIES[zlib.crc32(sensor.encode()) % len(CATEGORIES)]


def category_colour(number: int) -> str:
    """For groups, clusters and models, counted from 0. Grey for -1, which belongs to none."""
    return MUTED if number < 0 else CATEGORIES[number % len(CATEGORIES)]


def faded(colour: str, opacity: float) -> str:
    """A "#rrggbb" colour, partly transparent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape(text: object) -> str:
    """Users' text for Plotly, which reads HTML. Even so, keep it out of `hovertemplate`."""
    return html.escape(str(text), quote=False)


def shorten(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def sensor_title(sensor: str, units: Mapping[str, str], descriptions: Mapping[str, str] | None = None) -> str:
    """Such as "TI204 · Oil temperature (°C)", escaped for Plotly."""
    described = (descriptions or {}).get(sensor)
    name = shorten(sensor, 60) + (f" · {shorten(described, 60)}" if described else "")
    return escape(f"{name} ({units[sensor]})" if units.get(sensor) else name)


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, but every digit before the point: 0.0123, 12.3, 12,345. A dash for NaN."""
    if not math.isfinite(value):
        return "–"
    if value and not 1e-3 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:,.{digits}g}"


def signed(value: float) -> str:
    """A deviation, with its sign and two digits."""
    return ("\N{MINUS SIGN}" if value < 0 else "+") + number(abs(value), 2)


def percent(share: float) -> str:
    """As the metrics are written. A dash for NaN."""
    return metrics.percent(share) if math.isfinite(share) else "–"


def time_unit(nanoseconds: float | None) -> tuple[str, int]:
    """The largest unit that fits into this length of time, and its own length; rows where there is no time."""
    if nanoseconds is None:
        return "rows", 1
    sizes = {"days": 86400 * 10**9, "h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9}
    return next((unit for unit in sizes.items() if unit[1] <= nanoseconds), ("ms", 10**6))


def moment(place: Any) -> str:
    """An entry of the data's index: "24 Mar 2025 03:10", with seconds if it has any, or "row 1,204"."""
    if not isinstance(place, pd.Timestamp):
        return f"row {place:,}" if pd.api.types.is_number(place) else str(place)
    return f"{place.day} {place:%b %Y %H:%M}" + (f":{place:%S}" if place.second else "")
