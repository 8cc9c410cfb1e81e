"""What every kind of tag does. As it stands, a tag is a plain measurement."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import ClassVar, NamedTuple, Self

import numpy as np

KINDS = {
    "measurement": "A number that is logged in every row.",
    "slow": "Logged less often than the rest. A reading stands until the next is overdue.",
    "on change": "Logged only when it changes. A reading stands until the next.",
    "angle": "A direction, which wraps round. It is judged beside the direction that it follows, if there is one.",
    "counter": "A total. It is judged by how fast it rises, and a reset is no fault.",
    "state": "A category that sets what is normal for the others. Only a state never seen before is a finding.",
}
_NAME_PARTS = re.compile(r"[A-ZÄÖÜ]?[a-zäöüß]+|[A-ZÄÖÜ]+(?![a-zäöüß])")


class Mark(IntEnum):
    """What is known of a cell besides its value. All but the last are findings in themselves."""

    BELOW_RANGE = -1
    ABOVE_RANGE = 1
    NEW_STATE = 2
    UNREFERENCED = 3  # the direction or the state that it is judged against is not known


class Judged(NamedTuple):
    """One tag's readings as a model takes them. Each part has an entry a row."""

    values: np.ndarray
    reference: np.ndarray  # the reading that a value of zero stands for
    marks: np.ndarray | int = 0
    rounded: np.ndarray | bool = False


class LastReading(NamedTuple):
    value: float = math.nan
    side: int = 0  # of its instrument's range that it was beyond
    tick: int = 0


class Timing(NamedTuple):
    ticks: np.ndarray  # each row's time or number
    starts: np.ndarray  # true where a run starts
    step: int  # ticks


@dataclass(frozen=True, kw_only=True)
class Tag:
    """Lengths of time are in the model's steps."""

    family: ClassVar[str] = "measurement"
    can_stick: ClassVar[bool] = True  # repeating one value may mean that it is frozen
    pointed: ClassVar[str | None] = None  # stands in for "read high" and "read low"

    why: str = ""  # what showed its kind
    period: float = 0  # between the readings of a tag that is slower than the rest
    hold: float = 0  # how long a reading stands for the missing ones after it
    usually_beyond: list[int] = field(default_factory=list)  # sides of its instrument's range that health reaches

    @property
    def kind(self) -> str:
        """One of KINDS."""
        if not self.is_plain:
            return self.family
        return "on change" if self.hold == math.inf else "slow" if self.period else self.family

    @property
    def is_plain(self) -> bool:
        """Its readings are judged and averaged as they are."""
        return self.family == Tag.family

    @property
    def rests(self) -> bool:
        """It may keep one value for ever, so it is never frozen, and no sign that the feed is alive."""
        return self.hold == math.inf

    @property
    def lookback(self) -> int:
        """How many earlier rows a judged value can depend on."""
        return 0

    def held(
        self, readings: np.ndarray, sides: np.ndarray, timing: Timing, before: LastReading
    ) -> tuple[np.ndarray, np.ndarray, LastReading]:
        """Readings, and the sides of the range that they lie beyond, carried forward within their run; and the last."""
        values, sides, ticks = (np.append(*pair) for pair in zip(before, (readings, sides, timing.ticks), strict=True))
        is_logged = ~np.isnan(values) | (sides != 0) | np.append(True, timing.starts)
        last = np.maximum.accumulate(np.where(is_logged, np.arange(len(values)), 0))[1:]
        stands, end = ticks[1:] - ticks[last] <= self.hold * timing.step, last[-1]
        latest = LastReading(float(values[end]), int(sides[end]), int(ticks[end]))
        return np.where(stands, values[last], np.nan), (sides[last] * stands).astype(np.int8), latest

    @property
    def is_stepwise(self) -> bool:
        """At the model's step it rests between readings, and then jumps."""
        return self.period >= 2 or (self.is_plain and self.hold == math.inf)

    def binned(self, readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """One reading for each bin of rows. The bins start at the positions `firsts`."""
        return bin_means(readings, firsts)

    def fitted(self, readings: np.ndarray, elapsed: np.ndarray, earlier: Mapping[str, tuple[Tag, np.ndarray]]) -> Self:
        """With what it learns from its healthy readings at the model's step, and from the tags fitted `earlier`."""
        return self

    def judged(self, readings: np.ndarray, elapsed: np.ndarray, others: Mapping[str, np.ndarray]) -> Judged:
        """`elapsed` has the steps since the row before, or NaN after a gap."""
        return Judged(readings, np.zeros(len(readings)))

    def restored(self, values: np.ndarray, reference: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """The readings that judged values stand for."""
        return reference + values

    def settings(self, readings: np.ndarray) -> np.ndarray:
        """(rows, any): what it says of how the machine is set, which may shift the other sensors; NaN if unknown."""
        return np.empty((len(readings), 0), np.float32)


def bin_means(readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    seen = ~np.isnan(readings)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.where(seen, readings, 0), firsts) / np.add.reduceat(seen, firsts, dtype=float)


def bin_lasts(readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    last = np.maximum.reduceat(np.where(np.isnan(readings), -1, np.arange(len(readings))), firsts)
    return np.where(last < 0, np.nan, readings[last])


def words_of(label: str) -> set[str]:
    """The words in a name or a unit: "WindDir_avg" has wind, dir and avg."""
    return {word.lower() for word in (*_NAME_PARTS.findall(label), *re.findall(r"[^\W\d_]+", label))}
