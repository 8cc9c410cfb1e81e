"""Which time is healthy, and what each sensor looks like in it."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from tsad_core.compute.streaks import streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.figures import theme
from tsad_core.figures.axis import RowSpan
from tsad_core.figures.timeseries import Shading, panel_axis, sensors_figure
from tsad_core.prepare.completion import complete
from tsad_core.prepare.off_rule import OffRule
lazy from tsad_core.proposal import Advice

_REASONS = {
    "outside the healthy periods": ("Outside the healthy periods", theme.MUTED, ""),
    "excluded": ("Excluded", theme.SELECTED, "\\"),
    "machine off": ("Off", theme.STATE_COLOURS["off"], theme.STATE_PATTERNS["off"]),
    "labelled faulty": ("Known fault", theme.LABEL, "x"),
}
_PLOT_HEIGHT, _LEAST_PANEL_HEIGHT = 285, 80
_STRIP_ROOM = 0.06
_SPARKLINE_POINTS = 90


def overview_figure(
    data: Dataset, sensors: Sequence[str], rows: RowSpan, shadings: Sequence[Shading], off: OffRule | None = None
) -> go.Figure:
    """A few sensors in a steady height, with the off rule's limit across its sensor."""
    height = max(_LEAST_PANEL_HEIGHT, _PLOT_HEIGHT // max(1, len(sensors)))
    figure = sensors_figure(data, sensors, rows, shadings=shadings, panel_height=height)
    lowest = figure.layout[panel_axis(max(0, len(sensors) - 1)).replace("y", "yaxis")]
    lowest.domain = [_STRIP_ROOM, (lowest.domain or [0, 1])[1]]
    figure.update_layout(legend_traceorder="normal")  # grouped, it would stack up over the chart
    if off and (limit := off.limit) and limit.sensor in sensors:
        figure.add_scatter(
            x=figure.layout.xaxis.range,
            y=[limit.value] * 2,
            yaxis=panel_axis(list(sensors).index(limit.sensor)),
            name=f"Off {'under' if limit.below else 'over'} {theme.number(limit.value)}",
            mode="lines",
            line={"color": theme.MUTED, "dash": "dash", "width": 1.2},
            hoverinfo="skip",
            legendrank=3000,
        )
    return figure


def proposal_figure(data: Dataset, advice: Advice) -> go.Figure:
    """The whole file, as it would be trained on if all the advice were taken."""
    data, plan, step, *_ = complete(data, advice.plan())
    shadings = healthy_shadings(plan.healthy_rows(data, step), plan.left_out(data, step))
    return overview_figure(data, advice.telling_sensors or data.sensors[:3], (0, len(data)), shadings, plan.off_rule)


def healthy_shadings(healthy: np.ndarray, left_out: Mapping[str, np.ndarray]) -> list[Shading]:
    """A strip under the rows that a model would train on, and a shading for each reason of `Plan.left_out`."""
    shadings = [Shading("Healthy", streak_bounds(healthy), theme.HEALTHY, strip=True)]
    for why, flags in left_out.items():
        name, colour, pattern = _REASONS[why]
        shadings.append(Shading(name, streak_bounds(flags), colour, pattern))
    return shadings


def sparkline(readings: np.ndarray) -> list[float]:
    """Evenly spread readings, with the lowest and the highest, scaled from 0 to 1."""
    seen = readings[~np.isnan(readings)]
    if len(seen) < 2:
        return []
    spread = np.linspace(0, len(seen) - 1, _SPARKLINE_POINTS, dtype=int)
    seen = seen[np.union1d(spread, [seen.argmin(), seen.argmax()])]
    return ((seen - seen.min()) / np.ptp(seen) if np.ptp(seen) else np.full(2, 0.5)).round(3).tolist()
