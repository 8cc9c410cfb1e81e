"""How a tag is logged: in every row, less often, or only when it changes."""

import math
from typing import NamedTuple

import numpy as np

_OVERDUE = 3  # times a usual long wait
_REGULAR = (0.6, 0.15)  # this share of the waits lie within this share of the usual one
_LEAST_REPEATED_ROWS = 3
_LEAST_CHANGES = 12
_DEADBAND = 0.25  # of its median move; noise has one move in seven below this


class Pace(NamedTuple):
    """In rows."""

    period: float = 0
    hold: float = 0


ON_CHANGE = Pace(0, math.inf)


def find_pace(readings: np.ndarray, counts_up: bool) -> Pace:
    """From an unbroken stretch of one tag's readings, with NaN where none was logged."""
    logged = np.flatnonzero(~np.isnan(readings))
    if len(logged) < 2:
        return Pace()
    moves = np.abs(np.diff(readings[logged]))
    if np.median(np.diff(logged)) >= 2:
        stepwise = (moves > 0).mean() > 0.8 and np.quantile(moves[moves > 0], 0.03) > _DEADBAND * np.median(moves)
        return ON_CHANGE if stepwise and not _is_regular(np.diff(logged)) else slow_pace(readings)
    changes = logged[1:][moves > 0]  # an export may have repeated each reading until the next
    if len(changes) < _LEAST_CHANGES or np.median(np.diff(changes)) < _LEAST_REPEATED_ROWS:
        return Pace()
    new = np.diff(readings[changes])
    is_lively = len(np.unique(readings[changes])) > _LEAST_CHANGES and new.min() < 0 < new.max()
    return slow_pace(readings) if _is_regular(np.diff(changes)) and (counts_up or is_lively) else Pace()


def slow_pace(readings: np.ndarray) -> Pace:
    """Of a tag that is known to be slow: by its readings, or by its changes if every row has one."""
    logged = np.flatnonzero(~np.isnan(readings))
    waits = np.diff(logged)
    if len(waits) and np.median(waits) < 2 and len(changes := logged[1:][np.diff(readings[logged]) != 0]) > 1:
        waits = np.diff(changes)
    period, long = np.quantile(waits, [0.5, 0.95]) if len(waits) else (1, 1)
    return Pace(float(period), float(_OVERDUE * long))


def _is_regular(waits: np.ndarray) -> bool:
    usual = np.median(waits)
    return len(waits) > 2 and bool(np.mean(np.abs(waits - usual) <= _REGULAR[1] * usual) >= _REGULAR[0])
