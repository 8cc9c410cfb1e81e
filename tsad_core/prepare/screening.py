"""Find faults hidden in data that was given as healthy. Left in, a few would raise the threshold for every sensor.

A stretch is suspect when one sensor stays far from what the others imply, and far further than in most of the period.
A change of load keeps the sensors in step, and what recurs throughout is part of being healthy, so neither counts.
"""

from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.prepare.learning import Scaled
from tsad_core.prepare.timeline import period_of

# Chosen on simulated plants, and held against the public sets, whose healthy periods they leave nearly whole.
_GROUP_ROWS = 5  # judged by their median, so that a spike or two count for nothing
_LEAST_GROUPS = 3
_BLOCKS = 10
_WILD = 6.0  # standard deviations
_PASSES = 4  # a large fault hides smaller ones until it is left out
_FAR = 4.0  # times the furthest that the sensor gets in a typical block of the period
_LEAST_NOISE = 0.02  # variance, of a sensor with a spread of 1; or a calculated tag's rounding would count
_MOST_SHARE = 0.15  # of the rows; more is another mode, not a few faults
_LEAST_ROWS = 500
_DECILE_RANGE = 2.56  # standard deviations, of a bell curve
_MOST_CELLS = 1_000_000  # groups times sensors; beyond this, rows are skipped, and a suspect must last longer


class Suspect(NamedTuple):
    """A period, by its first and last time or row number, and the sensor that was furthest off in it."""

    first: int | str
    last: int | str
    sensor: str


def suspect_periods(scaled: Scaled) -> list[Suspect]:
    """Among the healthy rows. Their values are judged ones, so a counter's reset or a rare mode is not suspect."""
    columns, count = np.flatnonzero(~scaled.states), len(scaled.values)
    if count < _LEAST_ROWS or len(columns) > count // _GROUP_ROWS:
        return []
    sampled, sensors = np.arange(0, count, 1 + count * len(columns) // (_GROUP_ROWS * _MOST_CELLS)), list(scaled.health)
    data, rows, suspects = scaled.data, scaled.rows[sampled], []
    for start, stop, column in _stretches(scaled.values[np.ix_(sampled, columns)].astype(float)):
        ends = rows[[max(start, 0), min(stop, len(rows)) - 1]]
        suspects.append(Suspect(*period_of(data, ends), sensors[columns[column]]))
    return suspects


def _stretches(rows: np.ndarray) -> list[tuple[int, int, int]]:
    """(start, stop, sensor), with a group to spare at either end. `rows` are readings, with NaN where missing."""
    groups = np.sort(rows[: len(rows) // _GROUP_ROWS * _GROUP_ROWS].reshape(-1, _GROUP_ROWS, rows.shape[1]), axis=1)
    levels = groups[:, _GROUP_ROWS // 2]
    low, middle, high = np.nanquantile(np.where(np.isnan(levels).all(axis=0), 0, levels), [0.1, 0.5, 0.9], axis=0)
    varies = (low < middle) & (middle < high)  # a flag, or a sensor that mostly rests, has rare states by nature
    if not varies.any():
        return []
    levels = np.where(varies, (levels - middle) / np.where(varies, (high - low) / _DECILE_RANGE, 1), 0)
    trusted = ~(np.abs(levels) > _WILD).any(axis=1)  # or a fault in two sensors would pass for a relation between them
    trusted |= trusted.mean() < 1 - _MOST_SHARE
    for _ in range(_PASSES):  # each learns the relations without what the last has found
        distance = _distances(levels, trusted)
        furthest = distance.max(axis=1)
        spans = streak_bounds(furthest > 0.5)
        far = np.r_[0, np.cumsum(furthest > 1)]
        spans = spans[far[spans[:, 1]] - far[spans[:, 0]] >= _LEAST_GROUPS]
        spans = spans[(spans[:, 0] > 0) & (spans[:, 1] < len(levels))]  # one that is cut off may be no short one
        before, trusted = trusted, ~cover(spans, len(levels))
        if trusted.all() or trusted.mean() < 1 - _MOST_SHARE:
            return []
        if np.array_equal(trusted, before):
            break
    return [
        ((a - 1) * _GROUP_ROWS, (b + 1) * _GROUP_ROWS, int(distance[a:b].sum(axis=0).argmax()))
        for a, b in spans.tolist()
    ]


def _distances(levels: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """How far each is from what the others imply; above 1 is suspect. A group with a reading missing has no say."""
    whole = ~np.isnan(levels).any(axis=1)
    filled = np.nan_to_num(levels)
    sample = filled[trusted].astype(float)
    mean, noise = sample.mean(axis=0), _LEAST_NOISE + levels.shape[1] / len(sample)
    precision = np.linalg.inv(np.atleast_2d(np.cov(sample, rowvar=False)) + noise * np.eye(len(mean)))
    errors = (filled - mean) @ (precision / np.sqrt(precision.diagonal()))
    errors = np.abs(errors - np.median(errors, axis=0)) * (whole[:, None] if whole.mean() > 0.5 else ~np.isnan(levels))
    usual = np.median([block.max(axis=0) for block in np.array_split(errors, _BLOCKS)], axis=0)
    return errors / (_FAR * np.maximum(usual, 0.5))
