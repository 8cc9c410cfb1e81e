"""Choose the threshold by how many false events the operators will put up with."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.findings.policy import Policy
from tsad_core.findings.sweep import Sweep
from tsad_core.plurals import counted
from tsad_core.prepare.timeline import describe_rows

_WEEK = 7 * 86400 * 10**9
_UNTIMED_ROWS = 10_000
_LEAST_EVENTS = 3  # a rate cannot be told from fewer
_MOST_IN_ALARM = 0.05  # of healthy time; beyond it events run together, and their count hides how much is in alarm


@dataclass(frozen=True)
class Budget:
    threshold: float
    supported: bool
    message: str


def rate_period(step: int | None) -> tuple[float, str]:
    """The rows that event rates are quoted for, and their name."""
    return (_UNTIMED_ROWS, f"per {_UNTIMED_ROWS:,} rows") if step is None else (_WEEK / step, "a week")


def check_budget(events: float) -> None:
    if not isinstance(events, Real) or not 0 < float(events) < np.inf:
        raise TsadError(f"The alarm budget must be a positive number of events, not {events!r}.")


def meet_budget(healthy_scores: np.ndarray, default: Policy, step: int | None, events: float) -> Budget:
    """The threshold at which held-out healthy data gives about `events` a week (per 10,000 rows without time)."""
    check_budget(events)
    rows, period = rate_period(step)
    allowed = events * len(healthy_scores) / rows
    sweep = Sweep(healthy_scores, np.ones(len(healthy_scores), bool), default, step, healthy_scores)
    threshold, held_out = sweep.threshold_within(allowed), describe_rows(len(healthy_scores), step)
    rate, lowest = f"{counted(events, 'false event')} {period}", _lowest_threshold(sweep)
    if allowed >= _LEAST_EVENTS and threshold >= lowest:
        return Budget(threshold, True, f"Set for about {rate}, on {held_out} of healthy data.")
    if allowed >= _LEAST_EVENTS:
        _, count = next(sweep.alarms(np.array([lowest])))
        return Budget(
            lowest,
            False,
            f"A threshold for {rate} would keep the alarm on for over {_MOST_IN_ALARM:.0%} of healthy time. It is "
            f"set no lower than that, which gives about {round(count * rows / len(healthy_scores)):,} {period}.",
        )
    needed = describe_rows(_LEAST_EVENTS * rows / events, step)
    return Budget(
        max(threshold, default.threshold),
        False,
        f"The healthy data is too short to promise {rate}: that takes {needed} of held-out data, and it has "
        f"{held_out}. The threshold is set no lower than its default.",
    )


def _lowest_threshold(sweep: Sweep) -> float:
    """The lowest at which the healthy scores are in alarm for no more than _MOST_IN_ALARM of the time."""
    levels = np.unique(np.quantile(sweep.score, 1 - np.geomspace(0.5, 0.001, 60)))
    shares = (len(alarmed) / len(sweep.score) for alarmed, _ in sweep.alarms(levels))
    bearable = (level for level, share in zip(levels.tolist(), shares, strict=True) if share <= _MOST_IN_ALARM)
    return min(next(bearable, np.inf), sweep.policy.threshold)
