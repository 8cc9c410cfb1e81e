"""What a whole recording and a stream's update both give for each of their rows."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.engine.baseline import Course
from tsad_core.engine.model import TrainedModel
from tsad_core.findings.events import Trace
from tsad_core.models.contract import Scores
from tsad_core.prepare.preparation import PreparedRows

STATES = ("normal", "alarm", "off", "no data", "warming up", "standing")
SCORED = ("normal", "alarm", "standing")


class RowSeries(ABC):
    monitor: TrainedModel
    scores: Scores
    course: Course | None

    @property
    @abstractmethod
    def index(self) -> pd.Index: ...

    @property
    @abstractmethod
    def state_codes(self) -> np.ndarray:
        """Positions in STATES."""

    @property
    @abstractmethod
    def run_names(self) -> Any:
        """Each row's run, or None if there is only one."""

    @cached_property
    def score(self) -> pd.Series:
        """Higher is more anomalous; NaN where a row could not be scored."""
        return pd.Series(self.scores.score, self.index, name="score", copy=False)

    @cached_property
    def threshold(self) -> pd.Series:
        """The policy's, or higher while a condition stands and scores have been high for days."""
        lift = 1.0 if self.scores.lift is None else self.scores.lift.astype(float)
        return pd.Series(self.monitor.policy.threshold * lift, self.index, name="threshold")

    @cached_property
    def alarm(self) -> pd.Series:
        """True or false, under the alarm policy."""
        return pd.Series(self.state_codes == STATES.index("alarm"), self.index, name="alarm")

    @cached_property
    def state(self) -> pd.Series:
        """One of STATES for each row."""
        return pd.Series(pd.Categorical.from_codes(self.state_codes, STATES), self.index, name="state")

    @cached_property
    def standing(self) -> pd.DataFrame:
        """Rows by sensors: true while the sensor has a condition."""
        flags = np.zeros((len(self.index), len(self.monitor.sensors)), bool)
        if self.course:
            flags = self.course.judged(self.monitor).verdicts.standing[self.course.verdict]
        return pd.DataFrame(flags, self.index, self.monitor.sensors, copy=False)

    @cached_property
    def offsets(self) -> pd.DataFrame | None:
        """Rows by sensors: the lasting deviation as it was known then, in the sensors' units. NaN for drivers."""
        if self.course is None:
            return None
        offsets = self.course.judged(self.monitor).verdicts.offset * self.monitor.preparation.scaling.scale
        return pd.DataFrame(
            offsets.astype(np.float32)[self.course.verdict], self.index, self.monitor.sensors, copy=False
        )

    @cached_property
    def outside(self) -> pd.Series:
        """True while the machine runs outside what was learnt."""
        return pd.Series(machine_flags(self.monitor, self.course, len(self.index))[1], self.index, name="outside")

    @cached_property
    def contributions(self) -> pd.DataFrame | None:
        """Rows by sensors; larger is more to blame."""
        shares = self.scores.contributions
        return None if shares is None else pd.DataFrame(shares, self.index, self.monitor.sensors, copy=False)

    def to_frame(self) -> pd.DataFrame:
        """Score, alarm and state for each row, and its run if there are several."""
        runs = {} if self.run_names is None else {"run": self.run_names}
        return pd.DataFrame(runs | {one.name: one.array for one in (self.score, self.alarm, self.state)}, self.index)


def state_codes(score: np.ndarray, alarm: np.ndarray, rows: PreparedRows, standing: np.ndarray) -> np.ndarray:
    """Positions in STATES."""
    flags = [alarm, rows.off, rows.no_data, np.isnan(score), standing]
    return np.select(flags, np.arange(1, len(STATES), dtype=np.int8), np.int8(0))


def machine_flags(model: TrainedModel, course: Course | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether any condition stands, and whether the machine runs outside what was learnt."""
    if course is None:
        return np.zeros(rows, bool), np.zeros(rows, bool)
    verdicts = course.judged(model).verdicts
    return verdicts.standing.any(axis=1)[course.verdict], verdicts.outside[course.verdict]


def traced(model: TrainedModel, scores: Scores, stamps: np.ndarray, first_row: int, follows: np.ndarray) -> Trace:
    """Scores as the event builder takes them. Until a row has a score, nothing shows whether it will have blame."""
    blame = scores.contributions
    if blame is None:
        blame = np.broadcast_to(np.float32(np.nan), (len(stamps), len(model.sensors)))
    return Trace(stamps, first_row + np.arange(len(stamps)), scores.score, follows, blame, scores.unlifted)
