"""A stream's line mostly differs from the one before in its clock and its numbers alone, and needs no rules."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.cells.times import MICROSECONDS

_NUMBER = {
    mark: re.compile(rf"(?:-?[0-9]{{1,30}}{decimals})?").fullmatch
    for mark, decimals in {".": r"(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?", ",": "(?:,[0-9]+)?", None: ""}.items()
}
_CLOCK = re.compile(r"(.*?)(?<!\d)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?((?![:.,\d]).*)")


@dataclass(frozen=True, eq=False)
class Shortcut:
    """A line that the full rules have read, as a pattern for the next."""

    assembler: Assembler
    cells: list[str]
    row: Dataset
    mark: str | None  # None while the stream has not shown its decimal mark
    time: list[int]  # positions in the line, as are the next two
    numbers: list[int]
    fixed: list[int]  # IDs, labels, states, status words and the like, which must stay as they are
    sensors: list[int]  # where in the row each of `numbers` goes

    @classmethod
    def of(cls, assembler: Assembler, names: list[str], cells: list[str], row: Dataset) -> Self | None:
        roles, made = assembler.roles, assembler.choices.made
        if roles.tag or len(row) != 1 or len(cells) != len(names):
            return None
        mark = made.get("decimal", "." if made["separator"] == "," else None)
        at = {name: position for position, name in enumerate(names)}
        plain = {
            sensor: at[name]
            for sensor, name in enumerate(row.sensors)
            if assembler.kinds.get(name) == "numbers" and _NUMBER[mark](cells[at[name]])
        }
        read = [*roles.others, *chain(*roles.quality.values()), roles.id, roles.label]
        fixed = {at[name] for name in read if name} - set(plain.values())
        vouched = {at[name] for name in roles.quality}
        if any(position in vouched and np.isnan(row.frame.iat[0, sensor]) for sensor, position in plain.items()):
            return None
        time = [at[name] for name in roles.time]
        return cls(assembler, cells, row, mark, time, list(plain.values()), sorted(fixed), list(plain))

    def read(self, cells: list[str]) -> Dataset | None:
        """The line's row, or None if it takes the full rules."""
        if len(cells) != len(self.cells) or any(cells[at] != self.cells[at] for at in self.fixed):
            return None
        numbers = [cells[at] for at in self.numbers]
        if not any(numbers) or not all(map(_NUMBER[self.mark], numbers)):
            return None
        time = self._time(cells) if self.time else None
        if self.time and time is None:
            return None
        row, values = self.row, self.row.frame.to_numpy(copy=True)
        values[0, self.sensors] = [float(cell.replace(",", ".") or "nan") for cell in numbers]
        index = self.assembler.next_index(1, None if time is None else pd.DatetimeIndex([time], name="time"))
        labels, runs = (None if part is None else part.set_axis(index) for part in (row.labels, row.runs))
        frame = pd.DataFrame(values, index, row.frame.columns, copy=False)
        return Dataset(frame, labels, runs, dict(row.units), dict(row.descriptions), dict(row.options), row.notes)

    def _time(self, cells: list[str]) -> pd.Timestamp | None:
        """The pattern's time, moved on by as much as the clock has, unless the date or the clocks have changed."""
        (day, then), (same_day, now) = self._clock(self.cells), self._clock(cells)
        if day is None or day != same_day:
            return None
        known = self.row.frame.index[0]
        time = known + np.timedelta64(now - then, "us")
        in_doubt = time.tz is not None and (time.utcoffset() != known.utcoffset() or time <= self.assembler.latest)
        return None if in_doubt else time

    def _clock(self, cells: list[str]) -> tuple[object, int]:
        """What is written around the time of day, and that time in microseconds."""
        text, unit = " ".join(cells[at] for at in self.time), self.assembler.choices.made.get("date_format")
        if unit in ("s", "ms", "us", "ns") and re.fullmatch(r"[1-9][0-9]+(\.[0-9]+)?", text):
            return len(text.partition(".")[0]), round(float(text) * MICROSECONDS[unit])
        if not (match := _CLOCK.fullmatch(text)) or (unit and not re.search("^ymd$|%[HI]:%M", unit)):
            return None, 0
        before, hour, minute, second, after = match.groups()
        hours = int(hour) % 12 if re.search(r"(?i)[ap]\.? ?m", before + after) else int(hour)
        return (before, after), round((hours * 3600 + int(minute) * 60 + float(second or 0)) * 1e6)
