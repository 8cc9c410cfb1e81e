"""Sensors that have settled away from where they were in the training data."""

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import RANGE_MARGIN, healthy_range
from tsad_core.explain.facts import judged_unit
from tsad_core.explain.sentence import amounts
from tsad_core.models.windows import spread_evenly
from tsad_core.review import Review

LEAST_SHIFT = 1.5  # standard deviations; in unchanged data of any shape, the median is within 1 of the mean
LEAST_OUTSIDE = 0.25
_RECENT_ROWS = (50, 500, 5000)  # too few to judge; the least to call recent; the most to look at
_LAST_ROWS = 9  # so many outvote a spike, or a stop at the very end


def drift(result: ScoredData, review: Review | None = None) -> pd.DataFrame:
    """One row for each sensor that has drifted, the furthest first.

    It judges the last third of the scored rows by their median, which a passing fault hardly moves, and leaves out
    confirmed faults and planned work. `shift` is in healthy standard deviations, and `outside` is the share of
    readings beyond the healthy range. `now` is that median, unless the last readings have left it: then it is the
    furthest of those. A sensor whose last readings are back at their healthy level has not drifted.
    """
    scored = np.flatnonzero(~np.isnan(result.scores.score))
    rows = scored[~(review or Review()).rows(result.data, "fault", "instrument", "planned")[scored]]
    rows = spread_evenly(rows[-max(len(rows) // 3, _RECENT_ROWS[1]) :], _RECENT_ROWS[2])
    values, last = _readings(result, rows), _readings(result, scored[-_LAST_ROWS:])
    scaling, (low, high) = result.monitor.preparation.scaling, healthy_range(result)
    shift, seen, latest = values.median().to_numpy(), values.count().to_numpy(), last.median().to_numpy()
    beyond = (values < low - RANGE_MARGIN) | (values > high + RANGE_MARGIN)
    outside = beyond.sum().to_numpy() / np.maximum(seen, 1)
    moved_on = np.abs(latest - shift) > LEAST_SHIFT
    now = np.where(moved_on, np.where(latest > shift, last.max(), last.min()), shift)
    table = pd.DataFrame(
        {"healthy": scaling.mean, "now": scaling.mean + now * scaling.scale, "shift": shift, "outside": outside},
        pd.Index(result.monitor.sensors, name="sensor"),
    ).assign(unit=[judged_unit(result, at) for at in range(len(shift))])
    shifted = (np.abs(shift) > LEAST_SHIFT) & ~(moved_on & (np.abs(latest) <= LEAST_SHIFT))
    swings = (np.abs(shift) <= LEAST_SHIFT) & (outside > LEAST_OUTSIDE)
    has_level = ~np.isin(list(result.monitor.kinds.values()), ["state", "angle"])
    drifted = np.flatnonzero(has_level & (seen >= _RECENT_ROWS[0]) & (shifted | swings))
    drifted = drifted[np.argsort(-np.abs(now[drifted]), kind="stable")]
    lasting = scaling.mean + shift * scaling.scale
    return table.iloc[drifted].assign(message=[_message(table.iloc[at], lasting[at]) for at in drifted])


def _readings(result: ScoredData, rows: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(np.where(result.rows.missing[rows], np.nan, result.rows.values[rows]), dtype=float)


def _message(drifted: pd.Series, lasting: float) -> str:
    sensor, (healthy, now, shift, outside, unit) = drifted.name, drifted
    if abs(shift) <= LEAST_SHIFT:
        return f"{sensor} has {outside:.0%} of its recent readings outside the range of the training data."
    level, was = amounts([lasting, healthy], unit, abs(lasting - healthy))
    if now == lasting:
        return f"{sensor} now reads about {level}, where the training data averaged {was}."
    (latest,) = amounts([now], unit, abs(now - lasting))
    return f"{sensor} reached {latest} in its last readings, after about {level}. The training data averaged {was}."
