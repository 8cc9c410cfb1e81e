"""Where the names, the units and the readings are among a file's first rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Literal

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number
from tsad_core.ingest.cells.times import is_clock, is_stamp
from tsad_core.ingest.limits import check_limit
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import unique_names

Row = list[str]
HEAD_ROWS = 400  # the readings must start within these
_BODY_ROWS = 25
_TITLE_ROWS = 10  # so many rows running with a time are readings, however narrow


@dataclass
class Header:
    names: list[str]
    start: int  # the first row of readings
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)


@lru_cache(maxsize=2**14)
def cell_kind(cell: str) -> Literal["empty", "number", "time", "word"]:
    if len(cell) > 60:
        return "word"
    if re.fullmatch(r"-?\d+\.?\d*", cell):
        return "number"
    if is_stamp(cell) or is_clock(cell):
        return "time"
    if parse_number(cell):
        return "number"
    return "empty" if words.says_missing(cell) and not words.names_value(cell.replace("#", "x")) else "word"


def filled(row: Row) -> int:
    return sum(map(bool, row))


def body_of(rows: list[Row]) -> list[Row]:
    """Late rows, which are readings and not titles. In a short file, only those with a number or a time."""
    late = [row for row in rows[-4 * _BODY_ROWS :] if any(cell_kind(cell) in ("number", "time") for cell in row)]
    return late[len(late) // 3 :][-_BODY_ROWS:]


class _Body:
    """What the rows of readings look like."""

    def __init__(self, rows: list[Row]) -> None:
        body = body_of(rows)
        tallies = [Counter[str]() for _ in range(max(map(len, body), default=0))]
        for row in body:
            for tally, cell in zip(tallies, row, strict=False):
                tally[cell_kind(cell) if cell else "blank"] += 1
        self.used = [n for n, tally in enumerate(tallies) if tally.total() > tally["blank"]]
        self.times = [n for n in self.used if tallies[n]["time"] * 2 > len(body)]
        self.numbers = [n for n in self.used if tallies[n]["number"] > tallies[n]["word"] and n not in self.times]
        lengths = Counter(max(n for n, cell in enumerate(row, 1) if cell) for row in body)
        self.width = max((n for n, count in lengths.items() if count * 2 > len(body)), default=0)
        self.starts_with_word = bool(tallies and tallies[0]["word"] * 2 > len(body))
        self.example = body[-1] if body else []

    def holds(self, row: Row) -> bool:
        if self.times:
            return any(cell_kind(_at(row, n)) == "time" for n in self.times)
        kinds = Counter(cell_kind(_at(row, n)) for n in self.numbers)
        named = any(words.names_time(_at(row, n)) for n in self.numbers[:2])
        return not named and (kinds["number"] > kinds["word"] or (not kinds["word"] and _only_marks(row)))

    def spans(self, row: Row) -> bool:
        return filled(row) * 2 > len(self.used)

    def is_typical(self, row: Row) -> bool:
        """Unlike a count of rows, or a setting such as "Rate,10,10"."""
        return self.spans(row) and (self.starts_with_word or cell_kind(row[0]) != "word")

    def is_named_by(self, row: Row) -> bool:
        names = {cell for n in self.used if cell_kind(cell := _at(row, n)) == "word"}
        return len(names) * 2 > len(self.used) and not words.says_total(row[0])

    def merit_as_header(self, row: Row) -> float:
        cells = [_at(row, n) for n in self.used if n not in self.times] or row
        names = {cell for cell in cells if cell_kind(cell) != "number" and not words.is_unit(cell)} - {""}
        merit = (len(names) + filled(cells)) / len(cells) / 2
        merit += 0.3 * any(words.names_time(_at(row, n)) for n in self.times or [0])
        merit -= 0.5 * (words.names_unit(row[0]) or words.names_description(row[0])) * (0 in self.times)
        return merit - 0.5 * any(cell_kind(cell) == "time" or cell.endswith(":") for cell in row)


def _only_marks(row: Row) -> bool:
    return any(row) and all(re.fullmatch(r"(?i)|nan|na|n/a|null|\?|#n/a", cell) for cell in row)


def _at(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def find_header(rows: list[Row], choices: Choices) -> Header:
    """`rows` are the first rows of a text file or a sheet, their cells stripped."""
    check_limit("columns", max(map(len, rows), default=0))
    if not any(map(any, rows)):
        raise TsadError("The file is empty. Export it again, with a row for each time and a column for each sensor.")
    body = _Body(rows)
    if (asked := choices.firm("header_row")) and "header_row" not in choices.given:
        asked = (
            asked
            if asked <= len(rows) and any(rows[asked - 1]) and not (body.times and body.holds(rows[asked - 1]))
            else None
        )
    if asked is not None:
        header = asked - 1
        if header >= len(rows) or (header >= 0 and not any(rows[header])):
            raise TsadError(f"Row {header + 1} holds no names. Set header_row to the row that does, or to 0 for none.")
        start = _first_reading(rows, body, header + 1)
    else:
        start = _first_reading(rows, body, 0)
        header = _header(rows[:start], body)
        if not body.used:
            start = header + 1
        elif header < 0 and _numbers_its_columns(rows[start : start + 2]):
            header, start = start, start + 1
    choices.made["header_row"] = header + 1
    if header < 0:
        choices.notes.append("The file has no header, so its columns are named by their position.")
    names = _names(rows, header, start, body) if header >= 0 else [""] * max(body.used or [0]) + [""]
    found = Header(unique_names(_paired_names(names, rows[:start], body)), start)
    skipped = [row for n, row in enumerate(rows[:start]) if n != header and any(row)]
    skipped = [row for row in skipped if not _annotate(found, row, header >= 0 and row in rows[header:start])]
    choices.count(len(skipped), "row", "Skipped {} of titles or remarks above the readings.")
    return found


def _first_reading(rows: list[Row], body: _Body, least: int) -> int:
    """The first row of readings after the last row of names. Titles and settings may hold dates and numbers too.

    A row of names doesn't count once true readings have stood under another, or many have stood before it.
    """
    if not body.used:
        return least or len(rows)
    after, named, typical, running = least, [rows[least - 1]] if least else [], 0, 0
    for n, row in enumerate(rows[least:], least):
        if body.holds(row):
            typical += body.is_typical(row)
            running += bool(body.times)
        elif body.is_named_by(row) and row not in named and any(map(body.holds, rows[n:])):
            after, named, running = n + 1, [*named, row], 0
        if typical > (0 if named else _TITLE_ROWS) or running > _TITLE_ROWS:
            break
    readings = [n for n in range(after, min(len(rows), after + 100)) if body.holds(rows[n])]
    first = next(iter(readings), next((n for n in range(after, len(rows)) if body.holds(rows[n])), len(rows)))
    if named or body.times:
        return first
    return next((n for n in readings if len(rows[n]) >= body.width and body.is_typical(rows[n])), first)


def _header(above: list[Row], body: _Body) -> int:
    """The row of names, or -1. Of equally good rows, the first in the last block wins."""
    if not body.used:
        return max(range(len(above)), key=lambda n: filled(above[n]))
    best, header, block_ended = -1.0, -1, False
    for n, row in enumerate(above):
        is_ruler = all(re.fullmatch(r"[-=_+:]*", cell) for cell in row)
        is_setting = row and cell_kind(row[-1]) == "number" and len(row) <= 2 and len(body.used) > 1 and not body.times
        is_narrow = (filled(row) + 1) * 2 <= len(body.used) or (filled(row) == 1 and len(body.used) > 2)
        if is_ruler or is_narrow or (is_setting and (len(row) == 1 or n + 1 < len(above))):
            block_ended = block_ended or not is_ruler or not any(row)
            continue
        merit = body.merit_as_header(row)
        if merit > best or (merit == best and block_ended):
            best, header, block_ended = merit, n, False
    return header


def _numbers_its_columns(rows: list[Row]) -> bool:
    """A header of 0, 1, 2, as data frames without names are written."""
    if len(rows) < 2:
        return False
    first = rows[0][1:] if rows[0][0] == "" else rows[0]
    counts = any(first == [str(n + base) for n in range(len(first))] for base in (0, 1))
    return counts and (len(first) > 3 or (len(first) > 1 and any("." in cell for cell in rows[1])))


def _names(rows: list[Row], header: int, start: int, body: _Body) -> Row:
    names = [re.sub(r"^#\s*(?=\S)", "", rows[header][0]), *rows[header][1:]]
    if names[0] == "#" and len(names) == body.width + 1:
        names = names[1:]
    if len(names) == body.width - 1:
        split_time = body.times[:2] == [0, 1]
        row_names = body.example[0].isdecimal() and not words.names_time(names[0]) and body.times[:1] in ([], [1])
        if split_time or (row_names and _counts_rows(rows[start:])):
            return ["", *names]
    below = rows[header + 1] if header + 1 < start else []
    for n in body.used:  # as in "Flow" over both "Value" and "Quality"
        if 0 < n <= len(names) and not _at(names, n) and names[n - 1] and words.names_quality(_at(below, n)):
            names[n : n + 1] = [f"{names[n - 1]} {below[n]}"]
    named = [name for name in names if name]
    if len(set(named)) < len(named) and header > 0 and filled(rows[header - 1][1:]) and len(body.times) < 2:
        group = ""
        for position, name in enumerate(names):  # a row above, of merged cells, tells the repeats apart
            group = _at(rows[header - 1], position) or group
            names[position] = f"{group} {name}".strip() if named.count(name) > 1 else name
    return names


def _paired_names(names: Row, above: list[Row], body: _Body) -> Row:
    """Where each sensor has a time column of its own, its name may stand above that, or in another row."""
    if len(body.times) < 2 or any(n + 1 in body.times or n + 1 not in body.used for n in body.times):
        return names
    for row, shift in product([names, *above], (1, 0)):
        own = [_at(row, n + shift) for n in body.times]
        if len(set(own)) == len(own) and all(cell and cell_kind(cell) == "word" for cell in own):
            given = {n + 1: name for n, name in zip(body.times, own, strict=True)} | dict.fromkeys(body.times, "time")
            return (
                [given.get(n, _at(names, n)) for n in range(max(len(names), body.used[-1] + 1))]
                if row is not names or not shift
                else names
            )
    return names


def _counts_rows(rows: list[Row]) -> bool:
    return [_at(row, 0) for row in rows[:3]] in (["1", "2", "3"], ["0", "1", "2"])


def _annotate(header: Header, row: Row, below_header: bool) -> bool:
    """Take a row as units or descriptions, if it is either."""
    cells = {name: cell for name, cell in zip(header.names, row, strict=False) if cell}
    if not cells:
        return False
    is_summary = words.says_total(row[0]) and any(cell_kind(cell) == "number" for cell in row)  # "min" is a unit too
    unit_like = sum(map(words.is_unit, cells.values())) * 3 >= len(cells) and not is_summary
    if not header.units and (words.names_unit(row[0]) or (below_header and unit_like)):
        units = {name: re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) for name, cell in cells.items()}
        header.units = {name: unit for name, unit in units.items() if unit not in ("", "-")}
        return True
    worded = below_header and len(cells) > 1 and any(" " in cell for cell in cells.values())
    if not header.descriptions and (words.names_description(row[0]) or worded):
        header.descriptions = cells
        return True
    return False
