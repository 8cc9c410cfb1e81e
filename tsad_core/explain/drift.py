"""Sensors that have settled away from where they were in the training data."""

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import healthy_range
from tsad_core.explain.facts import judged_unit
from tsad_core.explain.sentence import amounts
from tsad_core.models.windows import spread_evenly
from tsad_core.review import Review

LEAST_SHIFT = 1.5  # standard deviations; in unchanged data of any shape, the median is within 1 of the mean
LEAST_OUTSIDE = 0.25
_RECENT_ROWS = (50, 500, 5000)  # too few to judge; the least to call recent; the most to look at


def drift(result: ScoredData, review: Review | None = None) -> pd.DataFrame:
    """One row for each sensor that has drifted, the furthest first.

    It judges the last third of the scored rows by their median, which a passing fault hardly moves, and leaves out
    confirmed faults and planned work. `shift` is in healthy standard deviations, and `outside` is the share of
    readings beyond the healthy range.
    """
    explained = (review or Review()).rows(result.data, "fault", "instrument", "planned")
    rows = np.flatnonzero(~np.isnan(result.scores.score) & ~explained)
    rows = spread_evenly(rows[-max(len(rows) // 3, _RECENT_ROWS[1]) :], _RECENT_ROWS[2])
    values = pd.DataFrame(np.where(result.rows.missing[rows], np.nan, result.rows.values[rows]), dtype=float)
    scaling, (low, high) = result.monitor.preparation.scaling, healthy_range(result)
    shift, seen = values.median().to_numpy(), values.count().to_numpy()
    outside = ((values < low - 1e-4) | (values > high + 1e-4)).sum().to_numpy() / np.maximum(seen, 1)
    table = pd.DataFrame(
        {"healthy": scaling.mean, "now": scaling.mean + shift * scaling.scale, "shift": shift, "outside": outside},
        pd.Index(result.monitor.sensors, name="sensor"),
    ).assign(unit=[judged_unit(result, at) for at in range(len(shift))])
    drifted = table[(seen >= _RECENT_ROWS[0]) & ((np.abs(shift) > LEAST_SHIFT) | (outside > LEAST_OUTSIDE))]
    drifted = drifted.sort_values("shift", key=np.abs, ascending=False)
    return drifted.assign(message=[_message(*row) for row in drifted.itertuples()])


def _message(sensor: str, healthy: float, now: float, shift: float, outside: float, unit: str) -> str:
    if abs(shift) <= LEAST_SHIFT:
        return f"{sensor} has {outside:.0%} of its recent readings outside the range of the training data."
    level, was = amounts([now, healthy], unit, abs(now - healthy))
    return f"{sensor} now reads about {level}, where the training data averaged {was}."
