"""All that can be said about one condition."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain.lasting import Wording
from tsad_core.models.windows import spread_evenly
from tsad_core.plurals import counted
from tsad_core.review import Review, Verdict, about_sensor

_SAMPLE_ROWS = 2000
_MOST_OF_THE_TIME = 2 / 3
_CHANGED = 1.5  # times; a deviation that has changed by less is given by one figure


@dataclass(frozen=True, eq=False, repr=False)
class ConditionExplanation:
    """Of row `number` in `result.conditions`. Each part is worked out when first asked for."""

    result: ScoredData
    number: int
    review: Review = field(default_factory=Review)

    @classmethod
    def of(cls, result: ScoredData, number: int, review: Review | None = None) -> Self:
        if number not in result.conditions.index:
            count = len(result.conditions)
            raise TsadError(f"There is no condition {number}. The result has {count:,}, numbered from 1.")
        return cls(result, int(number), review or Review())

    @cached_property
    def facts(self) -> pd.Series:
        """Its row of `result.conditions`."""
        return self.result.conditions.loc[self.number]

    @property
    def sensor(self) -> str:
        return self.facts["sensor"]

    @cached_property
    def wording(self) -> Wording:
        return Wording.at_end(self.result, self.sensor)

    @property
    def unit(self) -> str:
        return self.wording.unit

    @property
    def start(self) -> int:
        return int(self.facts["first_row"])

    @property
    def stop(self) -> int:
        return int(self.facts["last_row"]) + 1

    @property
    def is_open(self) -> bool:
        return bool(pd.isna(self.facts["cleared"]))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """What people made of it. There may be several, where a new limit has joined two conditions."""
        return about_sensor(self.review, self.result.data, self.sensor, (self.start, self.stop))

    @property
    def confirmed(self) -> bool:
        return any(verdict.faulty for verdict in self.verdicts)

    @property
    def note(self) -> str:
        return " · ".join(verdict.note for verdict in self.verdicts if verdict.note)

    @cached_property
    def sentences(self) -> list[str]:
        said = [self._lead()]
        if self.facts["joint"] and (others := self._joint_with()):
            said.append(f"{counted(others, 'other sensor')} read a little off at the same time.")
        return said

    @property
    def sentence(self) -> str:
        return " ".join(self.sentences)

    @cached_property
    def settled_at(self) -> int:
        """The row since which the deviation has stayed about as large as it is now."""
        offsets = self._offsets
        elsewhere = offsets.index[(offsets - self.facts["offset"]).abs() > self.facts["limit"] / 2]
        row = int(elsewhere.max()) if len(elsewhere) else self.start
        return self.start if row < self.start + 2 * self._lag else row - self._lag

    @cached_property
    def back_at(self) -> int:
        """The last row of an ended condition at which the sensor still read off."""
        off = self._while_off().index
        return max(self.start, int(off[-1]) - self._lag) if len(off) else self.stop - 1

    @property
    def _lag(self) -> int:
        """A window's median follows the readings by half of it."""
        return (self.result.monitor.condition_window or 0) // 2

    @cached_property
    def _offsets(self) -> pd.Series:
        """A sample of the lasting deviation over its life, by row position."""
        rows = spread_evenly(np.arange(self.start, self.stop), _SAMPLE_ROWS)
        return self.result.offsets_at(rows)[self.sensor].dropna()

    def _lead(self) -> str:
        """One figure may stand for the whole life only if the deviation has kept its size, or is growing."""
        facts, words = self.facts, self.wording
        latest, peak = facts["offset"], facts["peak"]
        began = words.when(facts["onset"]) + " or earlier" * self._began_unseen()
        offsets = self._offsets.loc[facts["raised_row"] :] if self.is_open else self._while_off()
        offsets = offsets if len(offsets) else pd.Series([peak])
        typical, lasted = offsets.median(), (offsets * np.sign(peak) >= self._noticeable).mean() >= _MOST_OF_THE_TIME
        if lasted:
            read = f"read about {words.off(typical)} {words.baseline}"
            read += f", and {words.off(peak)} at its furthest" * bool(peak / typical >= _CHANGED)
        else:
            read = f"at times read up to {words.off(peak)} {words.baseline}"
        if not self.is_open:
            return f"From {began} to {words.when(self.result.index[self.back_at])}, {words.name} {read}."
        if lasted and (times := latest / typical) > 1 / _CHANGED and (times < _CHANGED or facts["trend"] == "growing"):
            return words.sentence(facts, began)
        return f"Since {began}, {words.name} has {read}. It now reads {words.off(latest)}{words.trend(facts)}."

    @property
    def _noticeable(self) -> float:
        return min(self.facts["limit"], abs(self.facts["peak"])) / 2

    def _while_off(self) -> pd.Series:
        """The deviations until it came back. It is cleared only after a further wait."""
        offsets = self._offsets.loc[self.facts["raised_row"] :]
        far = offsets.index[offsets.abs() >= self._noticeable]
        return offsets.loc[: far.max()] if len(far) else offsets

    def _began_unseen(self) -> bool:
        """Whether too little was judged before it to have shown the sensor as normal."""
        before = ~(self.result.rows.off | self.result.rows.no_data)[: self.start]
        return bool(np.count_nonzero(before) < self._lag)

    def _joint_with(self) -> int:
        others = self.result.conditions.query("joint and sensor != @self.sensor")
        return others[(others["first_row"] < self.stop) & (others["last_row"] >= self.start)]["sensor"].nunique()

    def __repr__(self) -> str:
        return self.sentence


def worst_first(result: ScoredData) -> pd.DataFrame:
    """`result.conditions`: the open ones by their size in limits, then those that ended by their largest size."""
    table = result.conditions
    is_open = table["cleared"].isna()
    size = table["size"].where(is_open, table["peak"].abs() / table["limit"])
    return table.iloc[np.lexsort([-size, ~is_open])]


def explained_conditions(result: ScoredData, review: Review) -> list[ConditionExplanation]:
    """All of them, worst first."""
    return [ConditionExplanation(result, number, review) for number in worst_first(result).index]
