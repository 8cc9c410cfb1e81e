"""A finding's chart as a picture, since mail programs run no scripts."""

import io
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from tsad_core.figures import theme


def chart_png(chart: dict[str, Any]) -> bytes:
    figure, picture = Figure((8, 3), layout="constrained"), io.BytesIO()
    axes, times = figure.add_subplot(), np.array(chart["times"], "datetime64[us]")
    for (name, values), colour in zip(chart["curves"].items(), (theme.ACCENT, theme.MUTED), strict=False):
        axes.plot(times, values, color=colour, label=name, linewidth=1.3)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.set_title(chart["title"], loc="left", parse_math=False)
    axes.set_ylabel(chart["unit"], parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
