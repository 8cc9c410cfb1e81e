"""Which verdict belongs to an event. Events grow, merge and split with the threshold, while verdicts stay put."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsad_core.compute.streaks import streak_bounds
from tsad_core.engine.scored import ScoredData
from tsad_core.review.verdict import Verdict

type RowSpan = tuple[int, int]  # start and exclusive stop

PARTLY_JUDGED = "partly judged"


@dataclass(frozen=True)
class Judgement:
    """What the verdicts say of an event, or of any other rows."""

    start: int
    stop: int
    own: Verdict | None = None  # given to these rows, and so what an edit of them changes. It may be a note alone
    verdict: Verdict | None = None  # what holds for them as a whole: their own, or that of a longer period
    others: tuple[Verdict, ...] = ()  # all but `own` that touch them, in order of time

    @property
    def name(self) -> str:
        """The kind of verdict, PARTLY_JUDGED, or empty."""
        if self.verdict:
            return self.verdict.verdict
        return PARTLY_JUDGED if any(other.verdict for other in self.others) else ""

    @property
    def note(self) -> str:
        """Its own note, or that of the verdict that holds. Failing both verdicts, the notes on its parts."""
        given = [one for one in (self.own, self.verdict) if one] or self.others
        return " · ".join(dict.fromkeys(one.note for one in given if one.note))

    @property
    def dismissed(self) -> bool:
        """All of it is a false alarm or planned work."""
        return self.name in ("false alarm", "planned") and not any(other.faulty for other in self.others)


@dataclass(frozen=True, eq=False)
class Judge:
    """Call it with a start and a stop for their Judgement."""

    result: ScoredData
    verdicts: tuple[Verdict, ...]
    bounds: np.ndarray  # (verdicts, 2): start and exclusive stop
    holders: np.ndarray  # (rows,) the position of the verdict that holds there; -1 for none

    def __call__(self, start: int, stop: int) -> Judgement:
        shared = np.minimum(self.bounds[:, 1], stop) - np.maximum(self.bounds[:, 0], start)
        if not len(met := np.flatnonzero(shared > 0)):
            return Judgement(start, stop)
        likeness = shared[met] / np.maximum(np.diff(self.bounds[met]).ravel(), stop - start)
        closest = int(met[np.flatnonzero(likeness == likeness.max())[-1]])
        is_own = likeness.max() == 1 or (likeness.max() > 0.5 and self._belongs(closest, start, stop))
        own = self.verdicts[closest] if is_own else None
        in_order = met[np.argsort(self.bounds[met, 0], kind="stable")]
        others = tuple(self.verdicts[at] for at in in_order if self.verdicts[at] is not own)
        return Judgement(start, stop, own, own if own and own.verdict else self._holding(start, stop), others)

    @cached_property
    def events(self) -> np.ndarray:
        """(events, 2): start and exclusive stop."""
        return self.result.events[["first_row", "last_row"]].to_numpy(int) + np.array([0, 1])

    def events_met(self, start: int, stop: int) -> list[list[int]]:
        return self.events[(self.events[:, 0] < stop) & (self.events[:, 1] > start)].tolist()

    def _belongs(self, at: int, start: int, stop: int) -> bool:
        """Whether a verdict on much the same rows was meant for this event, under another threshold."""
        (first, after), rows = self.bounds[at].tolist(), np.arange(start, stop)
        alone = self.events_met(first, after) == [[start, stop]]
        return alone and self._is_fringe(start, (rows < first) | (rows >= after))

    def _holding(self, start: int, stop: int) -> Verdict | None:
        """The verdict on most of the rows, if all on them agree and leave no more than a fringe."""
        holders = self.holders[start:stop]
        found, counts = np.unique(holders[holders >= 0], return_counts=True)
        agree = len({self.verdicts[at].verdict for at in found}) == 1
        return self.verdicts[found[counts.argmax()]] if agree and self._is_fringe(start, holders < 0) else None

    def _is_fringe(self, start: int, unjudged: np.ndarray) -> bool:
        """Whether the unjudged rows are the fewer, and the score dies away in them without rising anew."""
        if 2 * unjudged.sum() >= len(unjudged):
            return False
        for first, after in streak_bounds(unjudged).tolist():
            score = self.result.scores.score[start + first : start + after]
            outwards = score if first else score[::-1]
            if (outwards - np.fmin.accumulate(outwards) > self._rise).any():
                return False
        return True

    @cached_property
    def _rise(self) -> float:
        """What it takes to get from normal to an alarm."""
        monitor = self.result.monitor
        return monitor.default_policy.threshold - float(np.median(monitor.healthy_scores))
