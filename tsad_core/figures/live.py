"""The latest scores of a stream."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tsad_core.compute.streaks import streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.engine.model import TrainedModel
from tsad_core.figures import theme
from tsad_core.figures.axis import TimeAxis
from tsad_core.figures.timeseries import Shading, line_traces, scores_axis, threshold_trace, time_figure


def live_figure(monitor: TrainedModel, recent: pd.DataFrame, scored: int, height: int = 330) -> go.Figure:
    """`recent` has the score and state of the last of so many `scored` rows."""
    rows = (0, len(recent))
    axis, score = TimeAxis(Dataset(recent[["score"]])), recent["score"].to_numpy()
    if not axis.timed:
        axis.positions += scored - len(recent)
    shadings = [
        Shading(
            state.capitalize(), streak_bounds(np.asarray(recent["state"] == state)), theme.STATE_COLOURS[state], pattern
        )
        for state, pattern in ({"alarm": "", "standing": ""} | theme.STATE_PATTERNS).items()
    ]
    figure = time_figure(axis, rows, height, shadings).update_layout(yaxis=scores_axis(monitor, score))
    figure.add_traces(line_traces(axis.line(score, rows), "Score", theme.ACCENT))
    return figure.add_trace(threshold_trace(figure, monitor.policy.threshold)).update_xaxes(fixedrange=True)
