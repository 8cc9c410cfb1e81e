"""The latest scores of a stream."""

import numpy as np
import plotly.graph_objects as go

from tsad_core.dataset import Dataset
from tsad_core.figures import theme
from tsad_core.figures.axis import TimeAxis
from tsad_core.figures.timeseries import Shading, line_traces, scores_axis, threshold_trace, time_figure
from tsad_core.live.board import Board
from tsad_core.runs import run_bounds


def live_figure(board: Board, height: int = 330) -> go.Figure:
    recent, rows = board.recent, (0, len(board.recent))
    axis, score = TimeAxis(Dataset(recent[["score"]])), recent["score"].to_numpy()
    if not axis.timed:
        axis.places += board.rows - len(recent)
    shadings = [
        Shading(
            state.capitalize(), run_bounds(np.asarray(recent["state"] == state)), theme.STATE_COLOURS[state], pattern
        )
        for state, pattern in ({"alarm": ""} | theme.STATE_PATTERNS).items()
    ]
    figure = time_figure(axis, rows, height, shadings).update_layout(yaxis=scores_axis(board.monitor, score))
    figure.add_traces(line_traces(axis.line(score, rows), "Score", theme.ACCENT))
    return figure.add_trace(threshold_trace(figure, board.monitor.policy.threshold)).update_xaxes(fixedrange=True)
