"""Readings that are findings in themselves, whatever a detector makes of them.

They lie beyond the instrument's range, or are a new state, or are held far from any healthy value. A forecast sees
only the step to such a value, and would let go of it a few rows later.
"""

from dataclasses import replace

import numpy as np

from tsad_core.engine.model import TrainedModel
from tsad_core.models.contract import Scores
from tsad_core.prepare.preparation import PreparedRows

_LEAD = 2  # times the blame of any other sensor, which may well have been thrown off by it
_FAR = (0.5, 1.5)  # beyond the healthy range by this share of it, and by so many standard deviations at least


def with_evidence(scores: Scores, rows: PreparedRows, model: TrainedModel) -> Scores:
    """Such a row scores far above the default threshold, which is not lifted there, and its sensor leads the blame."""
    stepwise = model.preparation.judging.stepwise
    if rows.marks is None and not len(stepwise):
        return scores
    evident = rows.evident
    evident[:, stepwise] |= _held_far(rows, stepwise, model.preparation.scaling.healthy_range[:, stepwise])
    evident &= ~np.isin(model.sensors, model.drivers)
    if not len(at := np.flatnonzero(evident.any(axis=1))):
        return scores
    blame = scores.contributions
    if blame is None and model.scorer.inflation is not None:  # it blames, but could score none of these rows
        blame = np.full(evident.shape, np.nan, np.float32)
    if blame is not None:
        own = np.nan_to_num(blame[at])
        least = np.maximum(_LEAD * np.where(evident[at], 0, own).max(axis=1), abs(model.evident_score))
        blame[at] = np.where(evident[at], np.maximum(own, least[:, None]), own)
    scores.score[at] = np.fmax(scores.score[at], model.evident_score)
    if scores.lift is not None:
        scores.lift[at] = 1
    return replace(scores, contributions=blame)


def _held_far(rows: PreparedRows, sensors: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """Until it has become a condition, or been accepted. A sensor that is left to wander may go anywhere."""
    (low, high), values = healthy, rows.values[:, sensors]
    values = values if rows.baseline is None else values - rows.baseline[:, sensors]
    margin = np.where(np.isin(sensors, rows.wandering), np.inf, np.maximum(_FAR[0] * (high - low), _FAR[1]))
    return ((values < low - margin) | (values > high + margin)) & ~rows.missing[:, sensors] & ~rows.off[:, None]
