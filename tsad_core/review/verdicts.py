"""What people made of the events. A verdict holds for a span of time, so it outlives thresholds and models."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from tsad_core import exports
from tsad_core.dataset import Dataset
from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import place, run_starts

MOST_VERDICTS = 100_000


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


@dataclass(frozen=True)
class Verdict:
    first: int | str  # a time, or a row number where there is no time
    last: int | str  # included
    verdict: str
    note: str = ""
    missed: bool = False  # added by hand, as no alarm covered it
    run: str = ""  # where the recording has several

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS:
            raise TsadError(f"There is no verdict {self.verdict!r}. Choose one of {', '.join(VERDICTS)}.")
        try:
            first, last = _end(str(self.first)), _end(str(self.last))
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
    def key(self) -> tuple[int | str, int | str, str]:
        return self.first, self.last, self.run


@dataclass(frozen=True)
class Review:
    """Verdicts on one recording, oldest first. Where two overlap, the later holds."""

    verdicts: tuple[Verdict, ...] = ()

    def __len__(self) -> int:
        return len(self.verdicts)

    def adding(self, verdicts: Iterable[Verdict]) -> Self:
        """With these verdicts, each in place of an earlier one on the very same span."""
        added = {verdict.key: verdict for verdict in verdicts}
        return replace(self, verdicts=(*(old for old in self.verdicts if old.key not in added), *added.values()))

    def without(self, *verdicts: Verdict | None) -> Self:
        gone = set(verdicts)
        return replace(self, verdicts=tuple(old for old in self.verdicts if old not in gone))

    def judging(self, data: Dataset, start: int, stop: int, verdict: str, note: str = "", missed: bool = False) -> Self:
        """With a verdict on the row positions from `start` to before `stop`."""
        return self.revising(data, [Verdict.on_rows(data, start, stop, verdict, note, missed)])

    def revising(self, data: Dataset, verdicts: list[Verdict]) -> Self:
        """With these verdicts, each in place of any on much the same rows, as after a change of threshold."""
        (first, after), same = self.bounds(data).T, np.zeros(len(self), bool)
        for start, stop in Review(tuple(verdicts)).bounds(data).tolist():
            same |= 2 * (np.minimum(after, stop) - np.maximum(first, start)) > np.maximum(after - first, stop - start)
        return replace(self, verdicts=tuple(compress(self.verdicts, ~same))).adding(verdicts)

    def bounds(self, data: Dataset) -> np.ndarray:
        """Each verdict's start and exclusive stop in the rows of `data`; the two are equal if it has none there."""
        runs = {"": slice(0, len(data))}
        if data.runs is not None and data.has_time and self.verdicts:
            starts = np.flatnonzero(run_starts(data)).tolist()
            stops = [*starts[1:], len(data)]
            runs = {str(data.runs.iloc[start]): slice(start, stop) for start, stop in zip(starts, stops, strict=True)}
            runs |= {"": slice(0, len(data))} if data.frame.index.is_monotonic_increasing else {}
        found = [_rows(data, verdict, runs.get(verdict.run, runs.get("", slice(0, 0)))) for verdict in self.verdicts]
        return np.array(found, int).reshape(-1, 2)

    def outside(self, data: Dataset) -> int:
        """How many verdicts touch none of its rows."""
        return int(np.count_nonzero(np.diff(self.bounds(data)) <= 0))

    def rows(self, data: Dataset, *kinds: str) -> np.ndarray:
        """Flags for the rows on which one of these kinds of verdict holds."""
        return np.array([*(verdict.verdict in kinds for verdict in self.verdicts), False])[self._holders(data)]

    def labels(self, data: Dataset) -> pd.Series | None:
        """The data's own labels, overruled by the verdicts; None if neither says anything."""
        holders = self._holders(data)
        settled = np.array([*(verdict.verdict != "unsure" for verdict in self.verdicts), False])[holders]
        if not settled.any():
            return data.labels
        judged = np.array([VERDICTS[verdict.verdict].label for verdict in self.verdicts], float)[holders]
        own = np.nan if data.labels is None else data.labels.to_numpy()
        return pd.Series(np.where(settled, judged, own), data.frame.index, name="label")

    def on(self, data: Dataset, spans: Iterable[tuple[int, int]]) -> list[Verdict | None]:
        """For each (start, stop) of rows, the verdict that holds on most of its judged rows."""
        holders = self._holders(data)
        counts = (np.bincount(holders[start:stop] + 1)[1:] for start, stop in spans)
        return [self.verdicts[count.argmax()] if len(count) else None for count in counts]

    def events(self, result: ScoredData) -> pd.DataFrame:
        """`result.events`, with each one's verdict and note."""
        events = result.events
        found = self.on(result.data, zip(events["first_row"], events["last_row"] + 1, strict=True))
        columns = {name: [getattr(verdict, name, "") for verdict in found] for name in ("verdict", "note")}
        return events.assign(**{name: pd.array(column, dtype="str") for name, column in columns.items()})

    def without_alarm(self, result: ScoredData) -> list[tuple[Verdict, int, int]]:
        """The verdicts that no event touches, such as those on missed events, each with its start and stop."""
        first, last = result.events["first_row"].to_numpy(), result.events["last_row"].to_numpy()
        return [
            (verdict, start, stop)
            for verdict, (start, stop) in zip(self.verdicts, self.bounds(result.data).tolist(), strict=True)
            if start < stop and np.searchsorted(last, start) == np.searchsorted(first, stop)
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.state(), columns=["first", "last", "verdict", "note", "missed", "run"])

    def save(self, path: str | Path) -> None:
        exports.write_table(path, self.to_frame())

    def state(self) -> list[dict[str, Any]]:
        return [dict(vars(verdict)) for verdict in self.verdicts]

    @classmethod
    def from_state(cls, state: list[dict[str, Any]]) -> Self:
        return cls(tuple(Verdict(**verdict) for verdict in state))

    def _holders(self, data: Dataset) -> np.ndarray:
        """For each row, the position of the verdict that holds there; -1 for none."""
        if data not in self._held:
            holders = np.full(len(data), -1, np.int32)
            for at, (start, stop) in enumerate(self.bounds(data).tolist()):
                holders[start:stop] = at
            self._held[data] = holders
        return self._held[data]

    @cached_property
    def _held(self) -> WeakKeyDictionary[Dataset, np.ndarray]:
        return WeakKeyDictionary()


def read_verdicts(source: str | Path | IO[bytes]) -> Review:
    """From a CSV file with the columns first, last and verdict, and optionally note, missed and run."""
    layout = "A file of verdicts is a UTF-8 CSV file with the columns first, last, verdict and note."
    try:
        table = pd.read_csv(source, dtype=str, keep_default_na=False, encoding="utf-8-sig", nrows=MOST_VERDICTS + 1)
    except OSError as error:
        raise TsadError(f"Could not open the verdicts: {error.strerror}.") from error
    except ValueError as error:
        raise TsadError(layout) from error
    if not {"first", "last", "verdict"} <= set(table.columns):
        raise TsadError(layout)
    if len(table) > MOST_VERDICTS:
        raise TsadError(f"The file has more than the limit of {MOST_VERDICTS:,} verdicts.")
    return Review().adding(_from_line(line, number) for number, line in enumerate(table.to_dict("records"), 2))


def _from_line(line: dict[str, str], number: int) -> Verdict:
    note, run = (_as_typed(line.get(name, "")) for name in ("note", "run"))
    missed = line.get("missed", "").strip().lower() in ("true", "yes", "1")
    try:
        return Verdict(line["first"].strip(), line["last"].strip(), line["verdict"].strip().lower(), note, missed, run)
    except TsadError as error:
        raise TsadError(f"Row {number} of the verdicts: {error}") from error


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell.removeprefix("'") if re.match(exports.FORMULA_START, cell) else cell


@lru_cache(2 * MOST_VERDICTS)
def _end(text: str) -> Any:
    if text.isdecimal():
        return int(text)
    if not re.match(r"\d{4}-\d\d-\d\d", text):  # 03/04 could be either month
        raise ValueError(text)
    return pd.Timestamp(text)


def _rows(data: Dataset, verdict: Verdict, run: slice) -> tuple[int, int]:
    if isinstance(verdict.first, int) and isinstance(verdict.last, int):
        return (0, 0) if data.has_time else (min(verdict.first, len(data)), min(verdict.last + 1, len(data)))
    if not data.has_time:
        return 0, 0
    index = data.frame.index
    first, last = (place(_end(str(end)), index) for end in (verdict.first, verdict.last))
    times = index.asi8[run]
    ends = [end.as_unit(index.unit).to_datetime64().view(np.int64) for end in (first, last)]
    return run.start + int(times.searchsorted(ends[0])), run.start + int(times.searchsorted(ends[1], "right"))
