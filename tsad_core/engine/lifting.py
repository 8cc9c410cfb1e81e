"""While a condition stands, lift the threshold above scores that have been high for days.

Taking a sensor's offset out does not quieten a machine that has also become noisier, or has a new daily pattern. Its
alarm would stay on, and hide all that follows. Such rows are never shown as normal, as the condition stands.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Chosen on the public servers, whose lasting changes these leave out of alarm, and whose long faults they leave in.
_BLOCK_ROWS = 400
_BLOCKS, _HIGH_BLOCKS = 11, 4  # so scores must have been high for 1,600 of the last 4,400 scored rows
_HIGH = 0.9  # quantile, of a block's scores
_MARGIN = 2.0


@dataclass(eq=False)
class Lifting:
    highs: np.ndarray = field(default_factory=lambda: np.zeros(_BLOCKS))  # of the latest whole blocks
    waiting: np.ndarray = field(default_factory=lambda: np.empty(0))  # the scores since

    def push(self, score: np.ndarray, standing: np.ndarray, default_threshold: float) -> np.ndarray:
        """For each row, the factor of 1 or more that the threshold is lifted by. It depends on earlier rows only."""
        scored = ~np.isnan(score)
        before = (len(self.waiting) + np.cumsum(scored) - scored) // _BLOCK_ROWS  # whole blocks, since the last push
        scores = np.concatenate([self.waiting, score[scored]])
        whole, highs = len(scores) // _BLOCK_ROWS * _BLOCK_ROWS, self.highs
        if whole:
            highs = np.concatenate([highs, np.quantile(scores[:whole].reshape(-1, _BLOCK_ROWS), _HIGH, axis=1)])
        self.highs, self.waiting = highs[-_BLOCKS:].copy(), scores[whole:].copy()
        if default_threshold <= 0 or not standing.any():
            return np.ones(len(score), np.float32)
        levels = np.sort(sliding_window_view(highs, _BLOCKS), axis=1)[:, -_HIGH_BLOCKS]
        return np.maximum(_MARGIN * levels[before] * standing / default_threshold, 1).astype(np.float32)
