"""A change to a finding, put in the operator's words, with the numbers for its chart."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.api import Monitor, Result
from tsad_core.engine import Stream
from tsad_core.engine.tables import Change
from tsad_core.errors import TsadError
from tsad_core.explain import condition_sentence
from tsad_core.prepare.timeline import describe_rows
from tsad_core.service.findings import News, status_of, type_of
from tsad_core.service.kept_rows import LEAD_ROWS, MOST_ROWS, TRAIL_ROWS

_CHART_POINTS = 400

type Readings = Callable[[int, int], pd.DataFrame]  # the readings from one stamp through another


def describe(change: Change, monitor: Monitor, rows: Readings, latest: int, standing: dict[str, float]) -> News:
    """`latest` is the stamp of the last row so far, and `standing` the offsets of the conditions that stand."""
    step = monitor.step or 1
    if type_of(change) == "condition":
        now = pd.Timestamp(change["cleared"]).value if change["cleared"] else latest
        span = now - MOST_ROWS * step, now
        try:
            chart = _chart(result := monitor.score(rows(*span)), change["sensor"], result.normal)
        except TsadError:
            chart = None
        return News(change, condition_sentence(monitor, change), change["size"], span, chart)
    onset = pd.Timestamp(change["onset"])
    end = pd.Timestamp(change.get("end") or change["raised"])
    end = pd.Timestamp(latest, tz=end.tz) if status_of(change) == "worsened" else end
    end = min(end, onset + pd.Timedelta(MOST_ROWS * step))
    span = onset.value - LEAD_ROWS * step, end.value + TRAIL_ROWS * step
    sentence, chart = f"From {onset}, the score was high. Most to blame: {', '.join(change['sensors'])}.", None
    with suppress(TsadError):  # too few of its rows were kept
        result = judging_on_top(monitor, standing).score(rows(*span))
        card = result.explain((onset, end))
        sentence, chart = card.sentence, _chart(result, [*card.named, *change["sensors"]][0], result.expected)
    if status_of(change) == "ended":
        sentence = f"The alarm has ended, after {describe_rows(change['duration'], 10**9)}. {sentence}"
    return News(change, sentence, change["peak"] / (abs(monitor.policy.threshold) or 1), span, chart, standing)


def standing_now(stream: Stream, now: pd.Timestamp) -> list[News]:
    """Conditions go on growing between messages, and the board must say how they stand."""
    found = []
    for row in stream.conditions.to_dict("records"):
        change = {"type": "condition", "sensor": row["sensor"]}
        found.append(News(change, condition_sentence(stream.monitor, row, now), row["size"]))
    return found


def judging_on_top(monitor: Monitor, standing: dict[str, float]) -> Monitor:
    """A few rows cannot show that an offset has stood for long, so it is accepted beforehand."""
    for sensor, offset in standing.items():
        monitor = monitor.accepting(sensor, offset)
    return monitor


def _chart(result: Result, sensor: str, expected: pd.DataFrame | None) -> dict[str, Any] | None:
    if sensor not in result.data.frame:
        return None
    curves = pd.DataFrame({"Measured": result.data.frame[sensor]})
    curves = curves if expected is None else curves.assign(Expected=expected[sensor])
    groups = np.arange(len(curves)) // -(-len(curves) // _CHART_POINTS)
    times = curves.index.tz_localize(None).to_series().groupby(groups).first()
    return {
        "title": " ".join(filter(None, [result.data.descriptions.get(sensor), sensor])),
        "unit": result.data.units.get(sensor, ""),
        "times": times.astype(str).tolist(),
        "curves": curves.groupby(groups).mean().to_dict("list"),
    }
