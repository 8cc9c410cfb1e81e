"""What each threshold would give, under the rest of the alarm policy."""

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.evaluate.truth import Truth
from tsad_core.findings.budget import rate_period
from tsad_core.findings.sweep import Sweep, spaced

_BINS = 60


def tradeoff(result: ScoredData, labels: pd.Series | np.ndarray | None = None) -> pd.DataFrame:
    """One row a threshold, rising. The policy's own threshold plays no part, so the table outlives a change of it.

    `events` is their count, `rate` their number a week of scored time (see `rate_period`), and `in_alarm` the share of
    scored rows. With labelled faults, `caught` is their share and `warning` the mean warning time in steps.
    """
    sweep, truth, scored = sweep_of(result), Truth.of(result, labels), result.score.count()
    periods, thresholds = scored / rate_period(result.monitor.step)[0], sweep.thresholds()
    rows, stood = [], (standing := truth.standing(result)).any()
    for alarmed, events in sweep.alarms(thresholds):
        row = {"events": events, "rate": events / periods, "in_alarm": len(alarmed) / scored}
        if len(truth.faults):
            flagged = np.flatnonzero(np.bincount(alarmed, minlength=len(standing)) | standing) if stood else alarmed
            row |= {"caught": (truth.first_alarms(flagged) >= 0).mean(), "warning": truth.warnings(flagged).mean()}
        rows.append(row)
    columns = ["events", "rate", "in_alarm", *(["caught", "warning"] if len(truth.faults) else [])]
    return pd.DataFrame(rows, pd.Index(thresholds, name="threshold"), columns)


def sweep_of(result: ScoredData) -> Sweep:
    monitor = result.monitor
    blame = result.scores.contributions if monitor.event_builder().splits else None
    return Sweep(result.scores.unlifted, result.follows, monitor.policy, monitor.step, monitor.healthy_scores, blame)


def distributions(result: ScoredData) -> pd.DataFrame:
    """The shares of held-out `healthy` rows and of `current` scored rows with a score from `low` to `high`."""
    samples = {"healthy": result.monitor.healthy_scores, "current": result.score.dropna().to_numpy()}
    both = np.concatenate(list(samples.values()))
    low, high = np.quantile(both, 0.001), both.max()
    edges = spaced(low, high if high > low else low + 1, _BINS + 1)
    shares = {
        name: np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / max(len(values), 1)
        for name, values in samples.items()
    }
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], **shares})
