"""The table of events."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from tsad_core.compute.streaks import cover

NAMED_SENSORS = 3
_NAMED_SHARE = 0.2  # of the most blamed sensor's blame


def event_table(
    episodes: np.ndarray, score: pd.Series, contributions: pd.DataFrame | None, step: int | None
) -> pd.DataFrame:
    """One row an event, numbered from 1. `cleared` is missing while an event is still open."""
    index, scores = score.index, np.fmax(score.to_numpy(), -np.inf)  # an unscored row is no peak
    onset, raised, cleared = episodes.T
    peak = np.array([start + scores[start:stop].argmax() for start, _, stop in episodes.tolist()], int)
    timed = isinstance(index, pd.DatetimeIndex)
    table = {
        "onset": index[onset],
        "raised": index[raised],
        "end": index[cleared - 1],
        "cleared": index[np.minimum(cleared, len(index) - 1)].where(cleared < len(index)),
        "duration": index[cleared - 1] - index[onset] + pd.Timedelta(step or 0) if timed else cleared - onset,
        "peak": scores[peak],
        "peak_at": index[peak],
        "sensors": [()] * len(episodes)
        if contributions is None
        else _blamed(contributions, scores > -np.inf, episodes),
        "first_row": onset,
        "last_row": cleared - 1,
    }
    return pd.DataFrame(table).set_axis(pd.RangeIndex(1, len(episodes) + 1, name="event"))


def most_blamed(blame: np.ndarray, sensors: Sequence[str]) -> list[tuple[str, ...]]:
    """For each row of (events, sensors) blame, the few sensors that carry most of it."""
    if (quiet := len(sensors) // 5) > 0:  # noise alone earns every sensor some blame
        blame = blame - np.partition(blame, quiet, axis=1)[:, quiet, None]
    order = np.argsort(-blame, axis=1, kind="stable")[:, :NAMED_SENSORS]
    top = np.take_along_axis(blame, order, axis=1)
    counts = np.maximum(1, (top > _NAMED_SHARE * top[:, :1]).sum(axis=1))
    return [tuple(sensors[at] for at in row[:count]) for row, count in zip(order.tolist(), counts, strict=True)]


def _blamed(contributions: pd.DataFrame, scored: np.ndarray, episodes: np.ndarray) -> list[tuple[str, ...]]:
    """One sparse product sums every event's scored rows, without a copy of them."""
    values, rows = contributions.to_numpy(), np.flatnonzero(cover(episodes[:, [0, 2]], len(scored)) & scored)
    firsts = np.r_[np.searchsorted(rows, episodes[:, 0]), len(rows)]
    membership = csr_array((np.ones(len(rows), values.dtype), rows, firsts), shape=(len(episodes), len(scored)))
    return most_blamed(membership @ values, list(contributions.columns))
