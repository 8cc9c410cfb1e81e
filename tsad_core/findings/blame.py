"""What each row's blame says of an event: which sensors to name, and where another fault begins."""

import numpy as np
lazy from scipy.sparse import csr_array

from tsad_core.compute.streaks import cover

NAMED_SENSORS = 3
SURGE_ROWS = 24  # longer than any default detector's smoothing, so that a fault's first ripples are its own
_NAMED_SHARE = 0.2  # of the most blamed sensor's blame
_SURGE = 10  # blame is mostly a square, so this is about three times as far off
_RISE_ROWS = 4  # smoothed blame takes a few rows to reach the lead
_FEW_SPANS = 8


def summed(blame: np.ndarray, scored: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(spans, sensors): the blame of each span's scored rows. Spans are (start, stop), in order and apart."""
    if len(spans) <= _FEW_SPANS:
        return np.array([blame[a:b].sum(axis=0, dtype=float, where=scored[a:b, None]) for a, b in spans.tolist()])
    rows = np.flatnonzero(cover(spans, len(scored)) & scored)
    firsts = np.r_[np.searchsorted(rows, spans[:, 0]), len(rows)]
    return csr_array((np.ones(len(rows), blame.dtype), rows, firsts), shape=(len(spans), len(scored))) @ blame


def most_blamed(blame: np.ndarray) -> np.ndarray:
    """For each row of (events, sensors) blame, the positions of the few sensors that carry most, padded with -1."""
    if (quiet := blame.shape[1] // 5) > 0:  # noise alone earns every sensor some blame
        blame = blame - np.partition(blame, quiet, axis=1)[:, quiet, None]
    order = np.argsort(-blame, axis=1, kind="stable")[:, :NAMED_SENSORS]
    top = np.take_along_axis(blame, order, axis=1)
    order[:, 1:][~(top[:, 1:] > _NAMED_SHARE * top[:, :1])] = -1
    return np.pad(order, [(0, 0), (0, NAMED_SENSORS - order.shape[1])], constant_values=-1)


def surges(blame: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Flags for those of the rows at which a sensor that was quiet leaps into the lead. It looks back SURGE_ROWS."""
    leader = blame[rows].argmax(axis=1)
    level = blame[rows, leader]
    found = (rows >= SURGE_ROWS) & (level > 0)
    for back in range(SURGE_ROWS, _RISE_ROWS - 1, -1):
        left = np.flatnonzero(found)
        found[left] = level[left] > _SURGE * blame[rows[left] - back, leader[left]]
    return found


def first_of_each(surging: np.ndarray) -> list[int]:
    """Of the rows at which a sensor surges, those that begin a fault: the next few rows belong to the same one."""
    firsts: list[int] = []
    for row in surging.tolist():
        if not firsts or row - firsts[-1] >= SURGE_ROWS:
            firsts.append(row)
    return firsts
