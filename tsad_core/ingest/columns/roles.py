"""What each column of a table is for."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number
from tsad_core.ingest.cells.times import parse_times
from tsad_core.ingest.cells.values import state_number
from tsad_core.ingest.columns.calendar import calendar_fields, is_calendar_part
from tsad_core.ingest.columns.labels import label_columns
from tsad_core.ingest.columns.quality import Quality, owners_of, quality_of
from tsad_core.ingest.columns.time import find_time, holds_clock, holds_dates, holds_elapsed_time, numbers_in
from tsad_core.ingest.options import NONE, Choices
from tsad_core.ingest.table import Table, as_text, distinct, is_text, is_unnamed, sample, split_names


@dataclass
class Roles:
    time: list[str] = field(default_factory=list)
    elapsed: str | None = None  # lines up a long table that has no dates
    label: str | None = None
    tag: str | None = None
    value: str | None = None
    more_values: list[str] = field(default_factory=list)  # where each type of data has a value column of its own
    id: str | None = None
    quality: dict[str, list[Quality]] = field(default_factory=dict)  # a column of readings -> those that vouch for it
    others: list[str] = field(default_factory=list)  # in a wide table, the sensors

    def disowned(self, table: Table, name: str) -> np.ndarray | None:
        """The rows of a column of readings that its quality columns call bad."""
        flags = [quality.flags(table.columns[quality.column]) for quality in self.quality.get(name, ())]
        return np.logical_or.reduce(flags) if flags else None

    def values(self, table: Table) -> pl.Series:
        """A long table's readings, from whichever column holds each."""
        columns = [table.columns[name] for name in (str(self.value), *self.more_values)]
        columns = [cells for cells in columns if cells.count()] or columns[:1]
        return pl.select(pl.coalesce(map(as_text, columns) if any(map(is_text, columns)) else columns)).to_series()


def find_roles(table: Table, choices: Choices) -> Roles:
    finder = _Finder(table, choices)
    finder.set_aside(_unwanted(table, choices), "as asked")
    finder.find_time()
    finder.find_label()
    finder.set_aside([name for name in finder.free if _is_counter(name, table)], "of row numbers")
    finder.find_calendar()
    finder.find_long()
    finder.find_quality()
    finder.find_id()
    roles = finder.roles
    roles.others = list(finder.free)
    for option in ("time", "label", "tag", "value", "id"):
        if chosen := getattr(roles, option) or (
            choices.preferred(option) in (NONE, [NONE]) and choices.hints.get(option)
        ):
            choices.made[option] = chosen
    return roles


def _unwanted(table: Table, choices: Choices) -> list[str]:
    names = split_names(choices.preferred("drop") or [], table.find)
    return [found for name in names if (found := table.find(name))]


def _is_counter(name: str, table: Table) -> bool:
    cells = table.columns[name]
    if not (words.names_counter(name) or name == "column 1") or cells.dtype == pl.Datetime:
        return False
    numbers = numbers_in(cells.head(5000))
    if len(numbers) < 3 or (numbers % 1).any():
        return False
    steps = np.diff(numbers)
    if is_unnamed(name):
        is_index = name != "column 1" or (not all(map(is_unnamed, table.columns)) and (steps > 0).all())
        return bool((steps == 1).mean() > 0.9 or (is_index and (steps != 0).all()))
    return bool(max((steps == 1).mean(), (steps == -1).mean()) > 0.8)


class _Finder:
    """Takes columns out of `free` as their roles become clear."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self.table, self.choices, self.roles = table, choices, Roles()
        self.free = dict(table.columns)
        self.asked = {option: self._asked(option) for option in ("label", "tag", "value", "id")}
        for name in self.asked.values():
            self.free.pop(name or "", None)

    def _asked(self, option: str) -> str | None:
        """The column that the user names for a role, NONE, or None to find it."""
        name = self.choices.preferred(option)
        if name is None or name == NONE:
            return name
        return self.table.require(name, option) if option in self.choices.given else self.table.find(name)

    def take(self, name: str | None) -> str | None:
        self.free.pop(name or "", None)
        return None if name == NONE else name

    def set_aside(self, names: list[str], why: str) -> None:
        for name in names:
            self.take(name)
        self.choices.dropped(names, why)

    def named(self, fits: Callable[[str], bool]) -> list[str]:
        return [name for name in self.free if fits(name)]

    def find_time(self) -> None:
        self.roles.time = find_time(Table(self.free), self.choices) if self.free else []
        for name in self.roles.time:
            self.take(name)
        elapsed = [name for name, cells in self.free.items() if holds_elapsed_time(name, cells)]
        elapsed = [name for name in elapsed if not (self.roles.time and name.startswith("T") and words.is_short(name))]
        self.roles.elapsed = next(iter(elapsed), None)
        times = [name for name, cells in self.free.items() if holds_dates(name, cells) or holds_clock(cells)]
        self.set_aside(list(dict.fromkeys(elapsed + times)), "of other times" if self.roles.time else "of times")

    def find_calendar(self) -> None:
        names = [name for name, cells in self.free.items() if not (numbers_in(cells.head(20)) % 1).any()]
        if not (names and self.roles.time):
            return
        rows, fields = np.unique(np.linspace(0, len(self.table) - 1, 500).astype(int)), []
        if len(rows) > 20:
            with suppress(TsadError):
                written = {name: self.table.columns[name].gather(rows) for name in self.roles.time}
                fields = calendar_fields(parse_times(written, Choices(self.choices.given, self.choices.hints)))
        names = [name for name in names if fields or words.calendar_range(name)]
        parts = [name for name in names if is_calendar_part(name, self.free[name].gather(rows), fields)]
        self.set_aside(parts, "with a part of the time")

    def find_label(self) -> None:
        states = self.choices.preferred("states") or ()
        found = [] if self.asked["label"] == NONE else label_columns(Table(self.free))
        found = [name for name in found if name not in states]
        self.roles.label = self.take(self.asked["label"] or next(iter(found), None))
        verdicts = [name for name in self.free if name in found or words.names_changepoint(name)]
        self.set_aside(verdicts, "of further labels")

    def find_long(self) -> None:
        tag, value = self.asked["tag"], self.asked["value"]
        if NONE not in (tag, value) and (self.roles.time or self.roles.elapsed):
            tag, value = self._tag_and_value(tag, value)
            if tag and value and tag != value:
                self.roles.tag, self.roles.value = self.take(tag), self.take(value)
                self.roles.more_values = [str(self.take(name)) for name in self.named(self._holds_more_values)]
                return
        if {self.choices.given.get(option, NONE) for option in ("tag", "value")} != {NONE} and NONE not in (tag, value):
            raise TsadError("A long table needs three columns. Name them as time, tag and value.")
        unused = [name for name in (self.asked["tag"], self.asked["value"]) if name and name != NONE]
        self.free = {name: cells for name, cells in self.table.columns.items() if name in self.free or name in unused}

    def _tag_and_value(self, tag: str | None, value: str | None) -> tuple[str | None, str | None]:
        """By their usual names, or as the only numbers and the words that tell rows of one time apart."""
        numeric = [name for name in self.free if not words.names_quality(name) and self._has_numbers(name)]
        tags = self.named(lambda name: words.names_tag(name) and (name not in numeric or self._groups_rows(name)))
        numeric = [name for name in numeric if name not in tags[:1]]
        filled = (self.free[name].is_not_null() for name in numeric)
        by_type = len(numeric) > 1 and tags and pl.select(pl.sum_horizontal(filled).max()).item() == 1
        named = sorted(self.named(words.names_value), key=lambda name: name not in numeric)
        value = value or next(iter(named or (numeric if len(numeric) == 1 or by_type else [])), None)
        if tag or not value:
            return tag, value
        worded = (name for name in self.free if name not in (*numeric, value) and not words.names_machine(name))
        tags = tags or list(filter(self._separates, worded))
        tags.sort(key=lambda name: (words.bare(name) in ("name", "key"), name in numeric))
        return next(iter(tags), None), value

    def _holds_more_values(self, name: str) -> bool:
        """Whether a column is filled only where the value is not."""
        cells, value = self.free[name], self.table.columns[str(self.roles.value)]
        if words.names_quality(name) or words.names_remark(name) or words.names_unit(name):
            return False
        return (cells.count() > 0 or words.names_value(name)) and not (cells.is_not_null() & value.is_not_null()).any()

    def find_id(self) -> None:
        self.roles.id = self.take(self.asked["id"] or self._likely_id())
        if not self.roles.id and (self.choices.given.get("machine") or self.choices.given.get("runs")):
            raise TsadError("No column was found that names machines or runs. Set id to that column.")

    def find_quality(self) -> None:
        columns, value = list(self.free), self.roles.value
        for name in self.named(words.names_quality):
            owners = [value] if value else owners_of(name, columns)
            readings = [self.table.columns[owner] for owner in owners]
            if owners and (quality := quality_of(name, self.free[name], readings, is_long=bool(value))):
                self.roles.quality |= {owner: [*self.roles.quality.get(owner, ()), quality] for owner in owners}
                self.take(name)

    def _has_numbers(self, name: str) -> bool:
        cells = self.table.columns[name]
        return cells.count() > 0 and (not is_text(cells) or any(map(parse_number, sample(cells))))

    def _is_worded(self, name: str) -> bool:
        """Numbers, too, may still be text here."""
        cells = self.free[name]
        if not is_text(cells):
            return False
        texts = sample(cells)
        numbers = [parse_number(cell) for cell in texts]
        units = {number[1] for number in numbers if number}
        is_code = len(units) > 1 and not texts.str.contains("[ .,]").any()  # 1A and 1B, unlike 1.2 GiB and 980 MiB
        return is_code or numbers.count(None) * 2 >= len(numbers)

    def _likely_id(self) -> str | None:
        names = sorted(self.free, key=lambda name: (not words.names_machine(name), not self._is_worded(name)))
        if self.roles.tag:
            names = [name for name in names if not (words.names_unit(name) and is_text(self.free[name]))]
        elif named := next((name for name in names if self._names_machines(name)), None):
            return named
        repeats = self._repeats()
        if repeats * 10 < len(self.table):
            return None if self.roles.tag else next((name for name in names if self._takes_turns(name)), None)
        most = 2 * len(self.table) / max(1, len(self.table) - repeats) + 1
        few = (name for name in names if self._is_worded(name) or self._groups_rows(name, most))
        return next((name for name in few if self._repeats(name) * 10 <= repeats), None)

    def _names_machines(self, name: str) -> bool:
        """A column called "pump" may also hold the pump's state or speed; an ID never comes back once it has ended."""
        cells = self.free[name]
        if not words.names_machine(name) or not cells.count():
            return False
        if worded := self._is_worded(name):
            if any(state_number(word) <= 1 or words.is_unit(word) > (len(word) == 1) for word in distinct(cells)[:20]):
                return False
        elif not self._groups_rows(name):
            return False
        cells = cells.drop_nulls()
        if re.search("(id|name|serial|asset|host|no|nr|number|.run)$", words.bare(name)):
            return cells.n_unique() * 2 <= len(cells) + 1
        if not worded and (cells.n_unique() == 1 or set(numbers_in(cells.unique())) <= {0, 1}):
            return False
        return cells.rle().len() == cells.n_unique() <= (len(cells) + 1) / 2

    def _groups_rows(self, name: str, most: float = 0) -> bool:
        """Whether a column holds whole numbers that recur."""
        numbers = numbers_in(self.free[name])
        if not len(numbers) or (numbers % 1).any():
            return False
        by_values_alone = most and not words.names_machine(name)
        return len(np.unique(numbers)) <= (min(most, len(numbers) / 3) if by_values_alone else (len(numbers) + 1) / 2)

    def _takes_turns(self, name: str) -> bool:
        """A few names in strict rotation, as where machines report one after another."""
        cells = self.free[name]
        if len(cells) < 10 or not self._is_worded(name):
            return False
        cells = cells.head(2000)
        names = distinct(cells)
        if not 1 < len(names) <= len(cells) / 5 or any(state_number(word) <= 1 for word in names):
            return False
        return cells.rle().len() > 0.9 * len(cells)

    def _separates(self, name: str) -> bool:
        repeats = self._repeats()
        return self._repeats(name) * 10 <= repeats if repeats * 10 >= len(self.table) else self._takes_turns(name)

    def _repeats(self, *also: str) -> int:
        """How many rows have the time and tag of an earlier row, and the same in these further columns."""
        time = self.roles.time or [name for name in [self.roles.elapsed] if name]
        if not time:
            return 0
        names = dict.fromkeys(name for name in (*time, self.roles.tag, *also) if name)
        keys = pl.DataFrame({str(n): self.table.columns[name] for n, name in enumerate(names)}).drop_nulls("0")
        return int((np.diff(np.sort(keys.hash_rows().to_numpy())) == 0).sum())  # n_unique takes ten times the memory
