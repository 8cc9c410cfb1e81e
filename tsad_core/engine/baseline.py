"""The engine's use of normal behaviour: what is known about each row before the detector judges what is new."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tsad_core.conditions import Blocks, Followed, Judge, Ledger, Tracker, Verdicts
from tsad_core.engine.intake import Calendar
from tsad_core.engine.lifting import Lifting
from tsad_core.engine.model import TrainedModel
from tsad_core.errors import TsadError
from tsad_core.models.contract import Scores
from tsad_core.prepare.timeline import place

_BETTER = 0.33  # of the detector's healthy error
_FURTHEST = 4.0  # standard deviations; several wild neighbours can imply any value for a sensor that reads as usual
_FOLLOWED = 0.4  # of the way from the normal value to a reading that is off


class Judged(NamedTuple):
    verdicts: Verdicts  # the one in force before the first row, then one for each block
    ledger: Ledger


@dataclass(frozen=True, eq=False)
class Course:
    """How some rows compared with normal behaviour. A whole recording's can be judged again under other limits."""

    normal: np.ndarray  # (rows, sensors) standardised
    verdict: np.ndarray  # (rows,) the position of the verdict in force
    blocks: Blocks
    _judged: dict[bytes, Judged] = field(default_factory=dict)

    def judged(self, model: TrainedModel) -> Judged:
        assert model.behaviour is not None
        given = model.standardised_limits
        if (found := self._judged.get(given.tobytes())) is None:
            judge, verdicts = Judge(model.behaviour, given), [Verdicts.blank(1, len(given))]
            verdicts += [judge.push(self.blocks)] if len(self.blocks.means) else []
            for stale in list(self._judged)[1:]:
                self._judged.pop(stale, None)
            found = self._judged[given.tobytes()] = Judged(Verdicts.joined(verdicts), judge.ledger)
        return found

    def arrays(self) -> dict[str, Any]:
        return {"normal": self.normal, "verdict": self.verdict, **self.blocks._asdict()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        return cls(arrays["normal"], arrays["verdict"], Blocks(*(arrays[name] for name in Blocks._fields)))


class Baseline:
    """Takes out of the rows whatever is no news: a timetable, accepted offsets, and lasting deviations."""

    def __init__(self, model: TrainedModel) -> None:
        assert model.behaviour is not None
        self.model, self.behaviour = model, model.behaviour
        self.tracker = Tracker(model.behaviour, model.standardised_limits)
        self._recent = np.empty((0, len(model.sensors)), np.float32)  # over the engine's tail
        spread, watched = 0.0 if model.scorer.spread is None else model.scorer.spread, self.behaviour.watched
        # A detector that forgives a sensor its seasons expects it near its yearly mean.
        self._better_known = np.flatnonzero(watched & (self.behaviour.noise < _BETTER * spread))
        self._lifting, self._default_threshold = Lifting(), model.default_policy.threshold
        self._pending: tuple[Followed, np.ndarray] | None = None

    def follow(self, stamps: np.ndarray, calendar: Calendar, values: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """The baseline of all these rows, of which the last are new: as many as there are `stamps`."""
        values, usable, cycle = values[-len(stamps) :], usable[-len(stamps) :], self.behaviour.cycle
        wall = calendar.wall(stamps) if cycle and calendar.timed else None
        timetable = cycle if cycle and cycle.rules and self.model.adapts else None
        if timetable and wall is None:
            raise TsadError("This machine keeps to a timetable, so its rows need times. Give data that has them.")
        accepted = self._accepted(stamps, calendar)
        followed = self.tracker.push(values if accepted is None else values - accepted, usable, stamps, wall)
        explained, drifting = followed.shift, self.model.preparation.wandering.sensors
        explained[:, drifting] = followed.correction[:, drifting] = 0  # their wandering is taken out instead
        if accepted is not None:
            explained += accepted
            followed.normal[:] += accepted
        if timetable and wall is not None:
            explained += timetable.profile[timetable.slots(wall)]
        if not self.model.adapts:
            explained = np.zeros(values.shape, np.float32) if accepted is None else accepted
        self._pending = followed, explained
        baseline = explained + followed.correction if self.model.adapts else explained
        self._recent = np.concatenate([self._recent, baseline]) if len(self._recent) else baseline
        return self._recent

    def conclude(self, scores: Scores, values: np.ndarray, kept_rows: int) -> Course:
        """Mend the new rows' scores in place: no driver is blamed, and nothing expected follows a fault."""
        assert self._pending is not None
        (followed, explained), self._pending = self._pending, None
        self._recent, verdicts = self._recent[-kept_rows:].copy(), followed.verdicts
        if scores.contributions is not None:
            scores.contributions[:, ~self.behaviour.watched] *= 0
        if scores.expected is not None:
            scores.expected[:] += explained
            self._keep_normal(scores.expected, values, followed)
        judged = {self.model.standardised_limits.tobytes(): Judged(verdicts, self.tracker.judge.ledger)}
        return Course(followed.normal, followed.verdict, followed.blocks, judged)

    def lifted(self, scores: Scores, course: Course) -> Scores:
        """With the threshold's lift, on the rows where a condition stands."""
        if not self.model.adapts:
            return scores
        standing = course.judged(self.model).verdicts.standing.any(axis=1)[course.verdict]
        return replace(scores, lift=self._lifting.push(scores.score, standing, self._default_threshold))

    def state(self) -> dict[str, Any]:
        return {"tracker": self.tracker.state(), "recent": self._recent, "lifting": vars(self._lifting)}

    def restore(self, state: dict[str, Any]) -> None:
        self.tracker.restore(state["tracker"])
        self._recent, self._lifting = state["recent"], Lifting(**state["lifting"])

    def _keep_normal(self, expected: np.ndarray, values: np.ndarray, followed: Followed) -> None:
        """Mend the detector's expected values in place, where the normal ones are better."""
        verdicts, at = followed.verdicts, followed.verdict
        if self.model.adapts and verdicts.correction.any():  # within its limit, a deviation is no fault
            np.add(expected, followed.correction, out=expected, where=~(verdicts.suspect | verdicts.standing)[at])
        if self.model.adapts and len(self._better_known):
            calm = ~(followed.astray & ~verdicts.suspect[at]).any(axis=1) & ~np.isnan(expected[:, 0])
            cells = np.ix_(np.flatnonzero(calm), self._better_known)
            expected[cells] = followed.normal[cells]
        cells = np.nonzero(followed.astray)
        reading, forecast, normal = values[cells], expected[cells], followed.normal[cells]
        believable = (np.abs(normal) < _FURTHEST) | (np.abs(reading) > _FURTHEST)
        expected[cells] = np.where(
            believable & ((forecast - normal) / (reading - normal) > _FOLLOWED), normal, forecast
        )

    def _accepted(self, stamps: np.ndarray, calendar: Calendar) -> np.ndarray | None:
        if not self.model.accepted:
            return None
        model, index = self.model, calendar.index(stamps)
        offsets = np.zeros((len(stamps), len(model.sensors)), np.float32)
        for sensor, offset, since in model.accepted:
            at, always = model.sensors.index(sensor), since is None or not isinstance(index, pd.DatetimeIndex)
            offsets[slice(None) if always else index >= place(since, index), at] += (
                offset / model.preparation.scaling.scale[at]
            )
        return offsets
