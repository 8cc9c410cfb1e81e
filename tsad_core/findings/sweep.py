"""Try many thresholds on one series of scores, under the rest of an alarm policy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.findings.blame import SURGE_ROWS, first_of_each, surges
from tsad_core.findings.policy import Policy

_LEVELS = 24
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Sweep:
    score: np.ndarray
    follows: np.ndarray
    policy: Policy
    step: int | None
    healthy_scores: np.ndarray
    blame: np.ndarray | None = None  # given where a fault in another sensor opens an event within an alarm

    def thresholds(self) -> np.ndarray:
        """From the healthy median to the top score, and closer together where the scores are."""
        scored, healthy = self.score[~np.isnan(self.score)], self.healthy_scores
        if not len(scored):
            return np.empty(0)
        low, high = min(np.median(healthy), np.median(scored)), max(healthy.max(), scored.max())
        by_rank = np.quantile(scored, 1 - np.geomspace(0.25, 0.25 / len(scored), _LEVELS))
        return np.unique(np.r_[by_rank, spaced(low, high, _LEVELS)])

    def alarms(self, thresholds: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """For each of the rising thresholds, the positions of the rows in alarm and the number of events.

        Rows long after the last high score can change neither, so each threshold works on fewer rows than the last.
        """
        score, follows, positions = self.score, self.follows, np.arange(len(self.score))
        _, off_delay, merge = self.policy.delays(self.step)
        for threshold in thresholds.tolist():
            policy = replace(self.policy, threshold=threshold)
            kept = streak_lengths(~(score >= policy.clear_level)) <= off_delay + merge + 1
            score, follows, positions = score[kept], follows[kept], positions[kept]
            alarm, episodes = policy.episodes(score, follows, self.step)
            onsets, rows = positions[episodes[:, 0]], positions[alarm & (score > threshold) & self._surging[positions]]
            rows = rows[rows - onsets[np.searchsorted(onsets, rows, "right") - 1] >= SURGE_ROWS]
            yield positions[alarm], len(episodes) + len(first_of_each(rows))

    def threshold_within(self, events: float) -> float:
        """The lowest threshold that gives at most so many events, sought from the policy's own.

        Counts mislead at both ends: far down, events run together, and near the top a long fault breaks into many.
        """
        levels = np.union1d(self.thresholds(), self.policy.threshold)
        counts, own = self._counts(levels), int(np.searchsorted(levels, self.policy.threshold))
        start = own if counts[own] > events else own - int(counts[own::-1].argmax())
        lowest = start + int(np.argmax(counts[start:] <= events))
        finer = np.linspace(levels[max(lowest - 1, start)], levels[lowest], _LEVELS // 2)
        return float(finer[np.argmax(self._counts(finer) <= events)])

    @cached_property
    def _surging(self) -> np.ndarray:
        flags = np.zeros(len(self.score), bool)
        if self.blame is not None:
            high = np.flatnonzero(self.score > self.thresholds().min(initial=self.policy.threshold))
            for rows in np.array_split(high, 1 + len(high) // _ROWS_AT_ONCE):
                flags[rows] = surges(self.blame, rows)
        return flags

    def _counts(self, thresholds: np.ndarray) -> np.ndarray:
        return np.array([count for _, count in self.alarms(thresholds)])


def spaced(low: float, high: float, count: int) -> np.ndarray:
    return np.geomspace(low, high, count) if low > 0 else np.linspace(low, high, count)
