"""The sensor graph's links, as arcs with arrowheads."""

from typing import Any, NamedTuple

import numpy as np

from tsad_core.explain.graph import GraphView
from tsad_core.explain.layout import HEIGHT, WIDTH
from tsad_core.figures import theme

_MOST_LINKS = 1200
_BENDS = np.array([0.11, -0.11, 0.22, -0.22, 0.36, -0.36])  # to the left, in order of preference
_SAME_ROW_BENDS = np.array([0, 0.16, -0.16, 0.29, -0.29])  # between those, so that no two links coincide
_CLEARANCE, _MOST_ROUTED = 0.04, 400
_WIDTHS = np.array([0.6, 1.1, 1.8, 2.7, 3.8, 5.2])
_EVEN = 0.1  # links whose width means nothing are drawn as if they had this much attention
_WIDER_AT = np.array([0.02, 0.06, 0.15, 0.3, 0.5])  # attention


class _Style(NamedTuple):
    name: str
    colour: str
    opacity: float
    dash: str = "solid"
    arrow: bool = True


def link_traces(
    view: GraphView,
    attention: np.ndarray,
    shown: np.ndarray,
    nodes: np.ndarray,
    chosen: np.ndarray,
    links: int,
    scale: float,
) -> list[dict[str, Any]]:
    """`attention[i, j]` is the link from j to i, and `nodes` says where the `shown` sensors stand.

    Links between groups are fainter, and the `chosen` node's stand out.
    """
    among, groups = np.ix_(shown, shown), view.groups[shown]
    switches, same_row = view.switches[among], np.triu(view.same_row[among] != 0)
    weights = attention[among] * ~np.eye(len(shown), dtype=bool) * ~switches
    others, inside = _strongest(weights, links) & ~chosen & ~chosen[:, None], groups == groups[:, None]
    styles = [
        (others & ~inside, _Style("", theme.MUTED, float(np.clip(12 / len(nodes), 0.13, 0.45)))),
        (others & inside, _Style("Forecasts", theme.MUTED, 0.6)),
        (chosen[:, None], _Style("To selected", theme.SELECTED, 1)),
        (chosen, _Style("From it", theme.SELECTED, 0.75, "dot")),
    ]
    bends = _bends(weights + switches, (others | chosen | chosen[:, None]) & (weights > 0) | switches, nodes)
    straight = _bends(same_row, same_row, nodes, _SAME_ROW_BENDS)
    return [
        *_styled(_EVEN * same_row, straight, nodes, scale, _Style("Same row", theme.HEALTHY, 0.8, "dash", arrow=False)),
        *(trace for drawn, style in styles for trace in _styled(weights * drawn, bends, nodes, scale, style)),
        *_styled(_EVEN * switches, bends, nodes, scale, _Style("Switch", theme.LABEL, 0.85, "dashdot")),
    ]


def _strongest(weights: np.ndarray, links: int) -> np.ndarray:
    """Flags for each row's strongest links; in a large graph, for the strongest of those."""
    drawn = np.zeros(weights.shape, bool)
    np.put_along_axis(drawn, np.argsort(-weights, axis=1, kind="stable")[:, :links], True, axis=1)
    drawn &= weights > 0
    return drawn & (weights >= np.sort(weights[drawn])[-_MOST_LINKS]) if drawn.sum() > _MOST_LINKS else drawn


def _bends(weights: np.ndarray, drawn: np.ndarray, nodes: np.ndarray, choices: np.ndarray = _BENDS) -> np.ndarray:
    """For each link, the slightest bend that clears other nodes. Opposite links both keep left, so they stay apart."""
    bends, (target, source) = np.full(weights.shape, choices[0]), np.nonzero(drawn)
    if not 0 < len(target) <= _MOST_ROUTED or len(nodes) > _MOST_ROUTED / 2:
        return bends
    costs, links = [], np.arange(len(target))
    for bend in choices:
        arcs = _arc(nodes[source, None], nodes[target, None], np.linspace(0.08, 0.92, 15)[:, None], bend)
        away = np.hypot(*(arcs[..., axis, None] - nodes[:, axis] for axis in (0, 1))).min(axis=1)
        away[links, source] = away[links, target] = np.inf
        barred = ((arcs < 0) | (arcs > [WIDTH, HEIGHT])).any(axis=(1, 2)) | ((bend < 0) & (weights[source, target] > 0))
        costs.append((1 - away / _CLEARANCE).clip(0).sum(axis=1) + abs(bend) + 100 * barred)
    bends[target, source] = choices[np.argmin(costs, axis=0)]
    return bends


def _styled(
    weights: np.ndarray, bends: np.ndarray, nodes: np.ndarray, scale: float, style: _Style
) -> list[dict[str, Any]]:
    """Plotly needs a trace for each width. Arrowheads stand along the way, clear of the labels under the nodes."""
    target, source = np.nonzero(weights)
    if not len(target):
        return []
    start, end, bend = nodes[source, None], nodes[target, None], bends[target, source, None, None]
    arcs = _arc(start, end, np.r_[np.linspace(0, 1, 9), np.nan][:, None], bend)
    classes = np.searchsorted(_WIDER_AT, weights[target, source])
    line = {"color": theme.faded(style.colour, style.opacity), "dash": style.dash}
    quiet = {"type": "scatter", "hoverinfo": "skip", "showlegend": False, "mode": "lines"}
    key = {"x": [None], "y": [None], "line": line | {"width": 2.5}, "name": style.name, "showlegend": bool(style.name)}
    traces = [quiet | key]
    for width in np.unique(classes):
        x, y = arcs[classes == width].reshape(-1, 2).T
        traces.append(quiet | {"x": x, "y": y, "line": line | {"width": _WIDTHS[width] * scale, "simplify": False}})
    if not style.arrow:
        return traces
    tips = np.where(end[..., 1:] > start[..., 1:] + 0.02, 0.48, 0.72) + np.array([[-0.12], [0]])
    x, y = _arc(start, end, tips, bend).reshape(-1, 2).T
    heads = np.column_stack([np.zeros(len(target)), (7 + 1.7 * _WIDTHS[classes]) * scale]).ravel()
    marker = {"symbol": "arrow", "angleref": "previous", "size": heads, "color": style.colour, "line": {"width": 0}}
    opacity = {"opacity": min(1, 1.7 * style.opacity)}
    return [*traces, quiet | {"x": x, "y": y, "mode": "markers", "marker": marker | opacity}]


def _arc(start: np.ndarray, end: np.ndarray, along: np.ndarray, bend: Any) -> np.ndarray:
    left = (end - start)[..., ::-1] * [-1, 1]
    return (start + along * (end - start) + 2 * along * (1 - along) * bend * left).astype(np.float32)
