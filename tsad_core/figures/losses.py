"""How training is going."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tsad_core.figures import theme


def loss_figure(losses: Sequence[Sequence[float | None]]) -> go.Figure:
    """`losses` has a pair for each epoch: the loss on training rows, and on held-out rows if there are any."""
    epochs = list(range(1, len(losses) + 1))
    figure = theme.new_figure(
        220,
        xaxis={"title": "Round of training", "dtick": 1 + len(losses) // 12, "showgrid": False, "fixedrange": True},
        yaxis={"title": "Loss (lower is better)", "fixedrange": True, "hoverformat": ".3g"},
        showlegend=True,
    )
    lines = (("Training rows", theme.ACCENT, "solid"), ("Held-out rows", theme.SELECTED, "dot"))
    for (name, colour, dash), values in zip(lines, zip(*losses, strict=True), strict=True):
        if any(value is not None for value in values):
            figure.add_scatter(x=epochs, y=values, name=name, line={"color": colour, "dash": dash}, marker_size=5)
    return figure
