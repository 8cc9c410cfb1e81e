"""One verdict. It holds for a span of time, so it outlives thresholds and models."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import place

type Key = tuple[int | str, int | str, str, str]

MOST_VERDICTS = 100_000
_DATE = r"\d{4}-\d\d-\d\d"
_DAY = pd.Timedelta("1D") - pd.Timedelta("1us")


class Meaning(NamedTuple):
    label: float
    phrase: str  # completes "which was ..."
    help: str


VERDICTS = {
    "fault": Meaning(1, "a fault", "The plant misbehaved. Counts as faulty, and is never learnt."),
    "instrument": Meaning(1, "an instrument problem", "A sensor misread. Counts as faulty, and is never learnt."),
    "planned": Meaning(np.nan, "planned work", "Maintenance or a test. Counts neither way, and is not learnt."),
    "false alarm": Meaning(0, "a false alarm", "Nothing was wrong. Counts as healthy, and retraining learns it."),
    "unsure": Meaning(np.nan, "left unsure", "Not settled yet. The file's own labels stand, and it is not learnt."),
}
FAULTY = tuple(name for name, meaning in VERDICTS.items() if meaning.label == 1)


@dataclass(frozen=True)
class Verdict:
    """What a person made of a period.

    Args:
        first: An ISO time, or a row number where the data has no time.
        last: Likewise, and included. A date without a time of day covers that whole day.
        verdict: "fault", "instrument", "planned", "false alarm" or "unsure"; empty for a note alone.
        note: Any text.
        missed: It was added by hand, as no alarm covered it.
        run: Which run, where the recording has several.
        sensor: Set if it is about this sensor's condition. It then says nothing of the rows or their events.

    Example:
        Verdict("2025-03-25 03:10", "2025-03-25 08:45", "fault", "blocked cooler")
    """

    first: int | str
    last: int | str
    verdict: str
    note: str = ""
    missed: bool = False
    run: str = ""
    sensor: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS and (self.verdict or not self.note):
            raise TsadError(f"There is no verdict {self.verdict!r}. Choose one of {', '.join(VERDICTS)}.")
        try:
            first, last = _end(str(self.first)), _end(str(self.last))
            if re.fullmatch(_DATE, str(self.last)):
                last += _DAY
            backwards = first > last
        except (TypeError, ValueError) as error:
            raise TsadError(
                f"A verdict needs two times such as 2025-03-25 03:10, or two row numbers, "
                f"not {self.first!r} and {self.last!r}."
            ) from error
        if backwards:
            raise TsadError(f"The verdict from {first} to {last} ends before it starts.")
        for name, end in (("first", first), ("last", last)):
            object.__setattr__(self, name, end if isinstance(end, int) else str(end))

    @classmethod
    def on_rows(cls, data: Dataset, start: int, stop: int, verdict: str, note: str = "", missed: bool = False) -> Self:
        """A verdict on the row positions from `start` to before `stop`."""
        if data.runs is not None and data.runs.iloc[start] != data.runs.iloc[stop - 1]:
            raise TsadError("That range spans two runs. Choose one inside a single run.")
        first, last = data.frame.index[[start, stop - 1]] if data.has_time else (start, stop - 1)
        run = str(data.runs.iloc[start]) if data.runs is not None and data.has_time else ""
        return cls(first, last, verdict, note.strip(), missed, run)

    @property
    def key(self) -> Key:
        return self.first, self.last, self.run, self.sensor

    @property
    def faulty(self) -> bool:
        return self.verdict in FAULTY

    def bounds(self, data: Dataset, run: slice) -> tuple[int, int]:
        """Its start and exclusive stop among the rows of a run."""
        if self.sensor:
            return 0, 0
        if isinstance(self.first, int) and isinstance(self.last, int):
            return (0, 0) if data.has_time else (min(self.first, len(data)), min(self.last + 1, len(data)))
        if not data.has_time:
            return 0, 0
        index = data.frame.index
        first, last = (place(_end(str(end)), index) for end in (self.first, self.last))
        times = index.asi8[run]
        ends = [end.as_unit(index.unit).to_datetime64().view(np.int64) for end in (first, last)]
        return run.start + int(times.searchsorted(ends[0])), run.start + int(times.searchsorted(ends[1], "right"))


@lru_cache(2 * MOST_VERDICTS)
def _end(text: str) -> Any:
    if text.isdecimal():
        return int(text)
    if not re.match(_DATE, text):  # 03/04 could be either month
        raise ValueError(text)
    return pd.Timestamp(text)
