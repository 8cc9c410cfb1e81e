"""Counts and latches that run down the blocks of a push, and go on in the next from where they stood."""

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.conditions.features import fading_means


class Tallies:
    """Each has a name, and works on arrays of (blocks, columns). Before the first block, all are 0."""

    def __init__(self, kept: dict[str, np.ndarray] | None = None) -> None:
        self.kept = dict(kept or {})

    def count(self, name: str, step: np.ndarray, reset: np.ndarray | None = None) -> np.ndarray:
        """How many blocks have had `step` since the last one with `reset`; by default, how many running."""
        total = np.cumsum(step, axis=0) + self.kept.get(name, 0)
        count = total - np.maximum.accumulate(total * (~step if reset is None else reset), axis=0)
        self.kept[name] = count[-1].copy()
        return count

    def latch(self, name: str, on: np.ndarray, off: np.ndarray) -> np.ndarray:
        """True from `on` until `off`. Where both are, `on` wins."""
        return self.hold(name, on, on | off)

    def hold(self, name: str, values: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """The values of the last block in which they were `taken`."""
        last = np.arange(len(taken))[:, None] - streak_lengths(~taken)
        held = values[last, np.arange(taken.shape[1])]
        held[last < 0] = np.broadcast_to(self.kept.get(name, 0), held.shape)[last < 0]
        self.kept[name] = held[-1].copy()
        return held

    def fade(self, name: str, values: np.ndarray, lag: float) -> np.ndarray:
        """The fading mean, with a time constant of `lag` blocks."""
        means = fading_means(values, self.kept.get(name, np.zeros(values.shape[1], np.float32)), lag)
        self.kept[name] = means[-1].copy()
        return means

    def before(self, name: str, values: np.ndarray) -> np.ndarray:
        """The values a block earlier."""
        earlier = np.vstack([self.kept.get(name, np.zeros_like(values[0])), values[:-1]])
        self.kept[name] = values[-1].copy()
        return earlier
