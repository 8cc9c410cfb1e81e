"""Readings that are findings in themselves, whatever a detector makes of them: out of range, or a new state."""

from dataclasses import replace

import numpy as np

from tsad_core.engine.model import TrainedModel
from tsad_core.models.contract import Scores
from tsad_core.prepare.preparation import PreparedRows

_LEAD = 2  # times the blame of any other sensor, which may well have been thrown off by it


def with_evidence(scores: Scores, rows: PreparedRows, model: TrainedModel) -> Scores:
    """Such a row scores far above the default threshold, which is not lifted there, and its sensor leads the blame."""
    if rows.marks is None:
        return scores
    evident = rows.evident & ~np.isin(model.sensors, model.drivers)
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
