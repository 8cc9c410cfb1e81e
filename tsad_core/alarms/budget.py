"""Choose the threshold by how many false events the operators will put up with."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from tsad_core.alarms.policy import Policy
from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import describe_rows

_WEEK = 7 * 86400 * 10**9
_UNTIMED_ROWS = 10_000
_LEAST_EVENTS = 3  # a rate cannot be told from fewer


@dataclass(frozen=True)
class Budget:
    threshold: float
    supported: bool
    message: str


def rate_period(step: int | None) -> tuple[float, str]:
    """The rows that event rates are quoted for, and their name."""
    return (_UNTIMED_ROWS, f"per {_UNTIMED_ROWS:,} rows") if step is None else (_WEEK / step, "a week")


def threshold_for_count(
    score: np.ndarray, follows: np.ndarray, policy: Policy, step: int | None, events: float
) -> float:
    """Lower the threshold from the top score for as long as it gives no more than so many events."""
    scored = score[~np.isnan(score)]
    levels = np.unique(np.quantile(scored, 1 - np.geomspace(0.25, 0.25 / len(scored), 60)))[::-1]
    threshold = float(scored.max())
    for level in levels.tolist():
        if len(replace(policy, threshold=level).episodes(score, follows, step)[1]) > events:
            break
        threshold = level
    return threshold


def meet_budget(healthy_scores: np.ndarray, default: Policy, step: int | None, events: float) -> Budget:
    """The threshold at which held-out healthy data gives about `events` a week (per 10,000 rows without time)."""
    if not isinstance(events, Real) or not 0 < float(events) < np.inf:
        raise TsadError(f"The alarm budget must be a positive number of events, not {events!r}.")
    rows, period = rate_period(step)
    allowed = events * len(healthy_scores) / rows
    threshold = threshold_for_count(healthy_scores, np.ones(len(healthy_scores), bool), default, step, allowed)
    held_out = describe_rows(len(healthy_scores), step)
    if allowed >= _LEAST_EVENTS:
        return Budget(
            threshold, True, f"Set for about {events:g} false events {period}, on {held_out} of healthy data."
        )
    needed = describe_rows(_LEAST_EVENTS * rows / events, step)
    return Budget(
        max(threshold, default.threshold),
        False,
        f"The healthy data is too short to promise {events:g} events {period}: that takes {needed} of held-out "
        f"data, and there is {held_out}. The threshold is set no lower than its default.",
    )
