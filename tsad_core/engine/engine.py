"""The one way from readings to scores. It keeps only the last few rows that a score can depend on."""

import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.engine.baseline import Baseline, Course
from tsad_core.engine.evidence import with_evidence
from tsad_core.engine.intake import Block, Intake
from tsad_core.engine.model import TrainedModel
from tsad_core.errors import TsadError
from tsad_core.models.contract import Scores
from tsad_core.prepare.preparation import PreparedRows
from tsad_core.prepare.wandering import Wandered
from tsad_core.progress import Reporter


class Scored(NamedTuple):
    """The rows that one push could score."""

    block: Block
    rows: PreparedRows
    scores: Scores
    course: Course | None  # None for a model without conditions


class Engine:
    """A row gets the same result whether a recording is pushed whole, in chunks or row by row.

    With `learn`, a copy of an RRCF model's forest takes in each row after scoring it. `matched` says that the rows
    will come from `Preparation.match`.
    """

    def __init__(self, model: TrainedModel, *, learn: bool = False, matched: bool = False) -> None:
        if learn and not hasattr(model.detector, "learn"):
            raise TsadError(f"A {model.model} model cannot learn as it goes. Train rrcf for that, or retrain.")
        self.model, self.intake = model, Intake(model, matched=matched)
        self.tail = Block.empty(len(model.preparation.inputs))
        self._wandered: Wandered | None = None  # over the tail's rows
        self._origin: int | None = None  # the first stamp, from which the clock counts
        self.baseline = Baseline(model) if model.has_conditions else None
        self.learner: Any = None
        if learn:
            self.learner = type(model.detector)(model.detector.settings)
            self.learner.restore(copy.deepcopy(model.detector.state()))

    def push(self, data: Dataset | None, *, last: bool = False, report: Reporter | None = None) -> Scored | None:
        """Score the rows that are ready, if any are. `last` says that none will follow, so that none need wait."""
        model, new = self.model, self.intake.take(data, last)
        if not len(new):
            return None
        block, first = self.tail + new, len(self.tail)
        self._origin = int(new.stamps[0]) if self._origin is None else self._origin
        timed = self.intake.calendar.timed and model.step
        clock = (block.stamps - self._origin) / model.step if timed else np.arange(len(block), dtype=float)
        fill = not model.detector.takes_gaps
        follow = partial(self.baseline.follow, new.stamps, self.intake.calendar) if self.baseline else None
        rows = model.preparation.rows(
            block.readings,
            block.sides,
            clock,
            block.starts,
            fill=fill,
            muted=model.muted,
            before=self._wandered,
            baseline_of=follow,
        )
        scores = model.scorer.score(rows, first, report, using=self.learner and self.learner.learn)
        self.tail = block[-(model.preparation.lookback + model.detector.context) :]
        self._wandered = Wandered(rows.level[-len(self.tail) :].copy(), rows.envelope)
        rows = rows.since(first)
        course = self.baseline.conclude(scores, rows.values, len(self.tail)) if self.baseline else None
        scores = self.baseline.lifted(scores, course) if self.baseline and course else scores
        return Scored(new, rows, with_evidence(scores, rows, model), course)

    def state(self) -> dict[str, Any]:
        return {
            "intake": self.intake.state(),
            "tail": vars(self.tail),
            "wandered": self._wandered,
            "origin": self._origin,
            "baseline": self.baseline and self.baseline.state(),
            "learner": self.learner and self.learner.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.intake.restore(state["intake"])
        self.tail, self._origin = Block(**state["tail"]), state["origin"]
        self._wandered = state["wandered"] and Wandered(*state["wandered"])
        if self.baseline:
            self.baseline.restore(state["baseline"])
        if self.learner:
            self.learner.restore(state["learner"])
