"""The default alarm policy, from the scores of healthy rows that the model did not train on."""

from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.findings.policy import Policy

# These were chosen on the five public sets of docs/benchmarks.md, and on simulated plants.
_TAIL = 0.99
_MARGIN = 2.1  # the threshold is this many times as far above the median as the tail is
_LONG_TAIL = 5  # medians; a longer one is made of spikes, which are a margin already
_LEAST_MARGIN = 1.2
_ENOUGH_ROWS = 2000  # fewer show less of what is normal, so the margin widens
_FEW_ROWS, _FEW_ROWS_POWER = 400, 0.8  # fewer in all have not seen the load's range, so it widens further
_UNSATURATED = 0.07  # of the ceiling; the tail of plain noise reaches this
_SATURATION = 9  # near a ceiling, even a large fault scores little more than a healthy spike
_CLEAR_SHARE = 0.3  # of the way back from the threshold to the median
_BLOCKS = 10
_LEAST_FAULT = (20, 0.01)  # rows, and share of all rows


class Levels(NamedTuple):
    middle: float
    tail: float
    threshold: float


def calibrate(healthy_scores: np.ndarray, rule: str, rows: float = np.inf, ceiling: float = np.inf) -> Policy:
    """`rows` is how many healthy rows there were in all, and `ceiling` the highest score that the detector can give."""
    if rule == "maximum":
        return Policy(threshold=float(healthy_scores.max()))
    middle, tail, threshold = _levels(without_hidden_faults(healthy_scores), len(healthy_scores))
    threshold = middle + (threshold - middle) * max(1, _FEW_ROWS / rows) ** _FEW_ROWS_POWER
    threshold = tail + (threshold - tail) * float(np.clip(1 + _UNSATURATED - tail / ceiling, 0, 1)) ** _SATURATION
    deadband = min(_CLEAR_SHARE * (threshold - middle) / max(abs(threshold), 1e-12), 0.5)
    on_delay, extreme = (2, 1.5) if rows >= _FEW_ROWS else (8, 2.0)  # an unseen load gives brief, marginal crossings
    return Policy(
        threshold=threshold, deadband=round(deadband, 2), on_delay=on_delay, off_delay=3, merge=10, extreme=extreme
    )


def without_hidden_faults(scores: np.ndarray) -> np.ndarray:
    """Drop long episodes that most blocks of the period would call an alarm. Brief spikes are part of being healthy."""
    limit = np.median(
        [_levels(block, len(scores)).threshold for block in np.array_split(scores, min(_BLOCKS, len(scores)))]
    )
    starts, stops = streak_bounds(scores > (limit + np.median(scores)) / 2).T
    above = np.r_[0, np.cumsum(scores > limit)]
    faulty = above[stops] - above[starts] >= max(_LEAST_FAULT[0], _LEAST_FAULT[1] * len(scores))
    return scores[~cover(np.column_stack([starts, stops])[faulty], len(scores))]


def _levels(scores: np.ndarray, rows: int) -> Levels:
    middle, high = np.quantile(scores, [0.5, _TAIL])
    tail = max(high - middle, 0.01 * abs(middle))
    shrink = np.sqrt(_LONG_TAIL * middle / tail) if tail > _LONG_TAIL * middle > 0 else 1
    margin = max(_MARGIN * shrink, _LEAST_MARGIN) * max(1, _ENOUGH_ROWS / rows) ** 0.2
    return Levels(float(middle), float(middle + tail), float(middle + margin * tail))
