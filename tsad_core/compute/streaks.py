"""Streaks of consecutive true flags: the stuff of gaps, stretches and events."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

_PIECE_CELLS = 200_000


def streak_bounds(flags: np.ndarray) -> np.ndarray:
    """Start and exclusive stop of each streak: (streaks, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def streak_lengths(flags: np.ndarray) -> np.ndarray:
    """How many rows running have been true, up to and including each row. Works down each column."""
    count = np.arange(1, len(flags) + 1, dtype=np.int32).reshape(-1, *[1] * (flags.ndim - 1))
    return count - np.maximum.accumulate(count * ~flags, axis=0)


def latched(on: np.ndarray, off: np.ndarray, before: bool = False) -> np.ndarray:
    """Flags that turn true where `on` is, and stay so until `off` is. Where both are, `on` wins."""
    turns = np.sort(np.concatenate([streak_bounds(on)[:, 0], streak_bounds(off & ~on)[:, 0]]))
    return np.repeat(np.concatenate([[before], on[turns]]), np.diff(turns, prepend=0, append=len(on)))


def cover(bounds: np.ndarray, length: int) -> np.ndarray:
    """Flags that are true inside any of the (start, stop) pairs."""
    edges = np.bincount(bounds[:, 0], minlength=length + 1) - np.bincount(bounds[:, 1], minlength=length + 1)
    return np.cumsum(edges[:length]) > 0


def pieces(chosen: np.ndarray, history: np.ndarray, context: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Cut the chosen rows into unbroken pieces that fit the processor's cache, for rows `width` numbers wide.

    `history` counts the rows before each in its stretch. Yields (context start, start, stop).
    """
    longest = max(512, 8 * context, _PIECE_CELLS // width)
    for start, stop in streak_bounds(chosen).tolist():
        restarts = start + np.flatnonzero(history[start:stop] == 0)
        cuts = sorted({*range(start, stop, longest), *restarts.tolist(), stop})
        for first, last in pairwise(cuts):
            yield first - min(context, int(history[first])), first, last
