"""What a monitor found in a recording."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.engine.model import TrainedModel
from tsad_core.findings.events import event_table
from tsad_core.models.contract import Scores
from tsad_core.plurals import counted
from tsad_core.prepare.notices import instrument_notices
from tsad_core.prepare.preparation import PreparedRows

STATES = ("normal", "alarm", "off", "no data", "warming up")
BAND_SIGMAS = 3


@dataclass(frozen=True, eq=False, repr=False)
class ScoredData:
    """Every series is indexed like `data`: the scored data at the model's step, under the model's sensor names."""

    monitor: TrainedModel
    data: Dataset
    rows: PreparedRows
    scores: Scores

    @cached_property
    def score(self) -> pd.Series:
        """Higher is more anomalous; NaN where a row could not be scored."""
        return pd.Series(self.scores.score, self.data.frame.index, name="score", copy=False)

    @cached_property
    def alarm(self) -> pd.Series:
        return pd.Series(self.episodes[0], self.data.frame.index, name="alarm")

    @cached_property
    def state(self) -> pd.Series:
        """One of STATES for each row."""
        codes = state_codes(self.scores.score, self.episodes[0], self.rows.off, self.rows.no_data)
        return pd.Series(pd.Categorical.from_codes(codes, STATES), self.data.frame.index, name="state")

    @cached_property
    def events(self) -> pd.DataFrame:
        return event_table(self.episodes[1], self.score, self.contributions, self.monitor.step)

    @cached_property
    def contributions(self) -> pd.DataFrame | None:
        """Rows by sensors; larger is more to blame."""
        if self.scores.contributions is None:
            return None
        return pd.DataFrame(self.scores.contributions, self.data.frame.index, self.monitor.sensors, copy=False)

    @cached_property
    def expected(self) -> pd.DataFrame | None:
        """In the sensors' own units."""
        return self.expected_between(0, len(self.data))

    @property
    def band(self) -> pd.Series | None:
        """For each sensor, how far from `expected` nearly all healthy readings stay, in its own units."""
        if (spread := self.monitor.scorer.spread) is None:
            return None
        return pd.Series(BAND_SIGMAS * spread * self.monitor.preparation.scaling.scale, self.monitor.sensors)

    @cached_property
    def notices(self) -> pd.DataFrame:
        """One row for each sensor that was missing, empty or frozen."""
        return instrument_notices(self.data, self.rows, self.monitor.preparation, self.monitor.muted)

    @cached_property
    def follows(self) -> np.ndarray:
        """False for a row that comes after a gap or starts a run."""
        return ~np.isnan(self.rows.elapsed)

    def expected_between(self, start: int, stop: int) -> pd.DataFrame | None:
        """`expected` for some row positions, without working out the rest."""
        if self.scores.expected is None:
            return None
        scaling, sensors, span = self.monitor.preparation.scaling, self.monitor.sensors, slice(max(0, start - 1), stop)
        frame = self.data.frame.iloc[span]
        counters = frame.reindex(columns=np.array(sensors, object)[scaling.is_counter]).to_numpy(float)
        restored = scaling.restore(self.scores.expected[span], counters, self.rows.elapsed[span])
        return pd.DataFrame(restored, frame.index, sensors, copy=False).iloc[start - span.start :]

    def tuned(self, **policy: Any) -> Self:
        """The same scores under another alarm policy, such as `tuned(threshold=4)`. Nothing is rescored."""
        return replace(self, monitor=self.monitor.tuned(**policy))

    def to_frame(self) -> pd.DataFrame:
        """Score, alarm and state for each row, and its run if there are several."""
        runs = {} if self.data.runs is None else {"run": self.data.runs.array}
        columns = {series.name: series.array for series in (self.score, self.alarm, self.state)}
        return pd.DataFrame(runs | columns, self.data.frame.index)

    def view(self, compute: Callable[[np.ndarray], np.ndarray], positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A detector's per-row view, such as `embed`, at some rows: the positions that have one, and their values."""
        chosen = np.zeros(len(self.data), bool)
        chosen[positions] = True
        spans = list(self.monitor.scorer.pieces(self.rows, chosen & ~self.rows.no_data))
        if not spans:
            return np.empty(0, int), np.empty((0, 0))
        parts = [compute(self.rows.steadied(context, stop))[start - stop :] for context, start, stop in spans]
        return np.concatenate([np.arange(start, stop) for _, start, stop in spans]), np.concatenate(parts)

    @cached_property
    def episodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The alarm and the events as bare arrays; see `Policy.episodes`."""
        return self.monitor.policy.episodes(self.scores.score, self.follows, self.monitor.step)

    def __repr__(self) -> str:
        shares = self.state.value_counts(normalize=True, sort=False)
        states = ", ".join(f"{share:.1%} {state}" for state, share in shares.items() if share)
        summary = f"Result({len(self.data):,} rows, {counted(len(self.episodes[1]), 'event')}; {states})"
        return "\n".join([summary, *self.notices["message"]])


def state_codes(score: np.ndarray, alarm: np.ndarray, off: np.ndarray, no_data: np.ndarray) -> np.ndarray:
    """Positions in STATES."""
    return np.select([alarm, off, no_data, np.isnan(score)], [1, 2, 3, 4], 0).astype(np.int8)
