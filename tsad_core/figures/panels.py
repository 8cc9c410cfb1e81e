"""Titles, names and ticks for figures of several panels."""

import math
from typing import Any

from tsad_core.figures import theme


def panel_title(text: str, x: float, y: float = 1, note: str = "") -> dict[str, Any]:
    """An annotation that stands on a panel's top left corner. Escape users' text first."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": f"<b>{text}</b>" + (f" · {note}" if note else ""), "showarrow": False, **place}


def log_ticks(low: float, high: float, most: int, suffix: str = "×") -> dict[str, Any]:
    """About `most` powers of ten between two logarithms, spaced so that 1 is among them if it is in range."""
    step = max(1, math.ceil((high - low) / (most + 0.5)))
    values = [10.0 ** (step * power) for power in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return {"tickvals": values, "ticktext": [theme.number(value) + suffix for value in values]}


def abridged(name: str, most: int) -> str:
    """Cut in the middle, since tags often differ only at the end."""
    return name if len(name) <= most else f"{name[: (most - 1) // 2]}…{name[-(most // 2) :]}"
