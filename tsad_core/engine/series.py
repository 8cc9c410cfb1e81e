"""What a whole recording and a stream's update both give for each of their rows."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.engine.model import TrainedModel
from tsad_core.findings.events import Trace
from tsad_core.models.contract import Scores

STATES = ("normal", "alarm", "off", "no data", "warming up")


class RowSeries(ABC):
    monitor: TrainedModel
    scores: Scores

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
    def alarm(self) -> pd.Series:
        """True or false, under the alarm policy."""
        return pd.Series(self.state_codes == STATES.index("alarm"), self.index, name="alarm")

    @cached_property
    def state(self) -> pd.Series:
        """One of STATES for each row."""
        return pd.Series(pd.Categorical.from_codes(self.state_codes, STATES), self.index, name="state")

    @cached_property
    def contributions(self) -> pd.DataFrame | None:
        """Rows by sensors; larger is more to blame."""
        shares = self.scores.contributions
        return None if shares is None else pd.DataFrame(shares, self.index, self.monitor.sensors, copy=False)

    def to_frame(self) -> pd.DataFrame:
        """Score, alarm and state for each row, and its run if there are several."""
        runs = {} if self.run_names is None else {"run": self.run_names}
        return pd.DataFrame(runs | {one.name: one.array for one in (self.score, self.alarm, self.state)}, self.index)


def state_codes(score: np.ndarray, alarm: np.ndarray, off: np.ndarray, no_data: np.ndarray) -> np.ndarray:
    """Positions in STATES."""
    return np.select([alarm, off, no_data, np.isnan(score)], np.arange(1, 5, dtype=np.int8), np.int8(0))


def traced(model: TrainedModel, scores: Scores, stamps: np.ndarray, first_row: int, follows: np.ndarray) -> Trace:
    """Scores as the event builder takes them. Until a row has a score, nothing shows whether it will have blame."""
    blame = scores.contributions
    if blame is None:
        blame = np.broadcast_to(np.float32(np.nan), (len(stamps), len(model.sensors)))
    return Trace(stamps, first_row + np.arange(len(stamps)), scores.score, follows, blame)
