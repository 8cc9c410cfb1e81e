"""Trailing windows and means over rows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def windows(values: np.ndarray, length: int) -> np.ndarray:
    """A view, never a copy, of shape (rows - length + 1, length, sensors). Window i ends at row i + length - 1."""
    return sliding_window_view(values, length, axis=0).swapaxes(1, 2)


def windows_at(values: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """A copy of the windows that end at the given rows: (len(ends), length, sensors)."""
    return values[ends[:, None] + np.arange(1 - length, 1)]


def windows_last(values: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """`windows_at` with the windows last, where a network's arithmetic is fastest: (length, sensors, len(ends))."""
    block = np.empty((length, values.shape[1], len(ends)), np.float32)
    for lag in range(length):
        block[-1 - lag] = values[ends - lag].T
    return block


def trailing_mean(values: np.ndarray, length: int) -> np.ndarray:
    """Each row's mean with the rows before it, averaging what exists at the start.

    Summed lag by lag: a running sum would round differently in a chunk, and a huge value would spoil all later rows.
    """
    total = values.copy()
    for lag in range(1, min(length, len(values))):
        total[lag:] += values[:-lag]
    counts = np.minimum(np.arange(1, len(values) + 1), length).astype(values.dtype)
    total /= counts.reshape(-1, *[1] * (values.ndim - 1))
    return total


def spread_evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced, so that a cost stops growing with the recording."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def in_blocks(rows: np.ndarray, most: int, blocks: int) -> np.ndarray:
    """At most `most` of the rows, in a few blocks spread over the period."""
    if len(rows) <= most:
        return rows
    length = most // blocks
    return np.concatenate([rows[at : at + length] for at in spread_evenly(np.arange(len(rows) - length + 1), blocks)])
