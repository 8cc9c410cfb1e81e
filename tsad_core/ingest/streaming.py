"""Read a file in pieces: one that is larger than memory, or one that is still being written."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.assembly.label_files import LabelsFile
from tsad_core.ingest.assembly.summer_time import may_come_twice
from tsad_core.ingest.columns.time import unpaired
from tsad_core.ingest.files import Hints
from tsad_core.ingest.formats.delimited import LineParser
from tsad_core.ingest.formats.header import HEAD_ROWS
from tsad_core.ingest.formats.opening import Opener, files_in, tables_of
from tsad_core.ingest.options import Choices, Question
from tsad_core.ingest.shortcut import Shortcut
from tsad_core.ingest.table import Table, distinct, stacked

Lines = str | bytes | Iterable[str] | Iterable[bytes]
_CELLS_A_CHUNK = 5_000_000


class NeedsWholeFile(TsadError):
    """The file can be read, but not in chunks."""


def read_chunks(
    path: str | Path, rows: int | None = None, remembered: Hints = None, **overrides: Any
) -> Iterator[Dataset]:
    """A wide file in time order, as Datasets of about `rows` rows that together equal `read(path)`.

    The size limits don't apply. By default a chunk has about five million cells.
    """
    choices = Choices(overrides, remembered)
    file, *more = files_in(path, limited=False)
    labels = LabelsFile(choices.given["labels_file"]) if "labels_file" in choices.given else None
    if rows is not None and rows < 1:
        raise TsadError("To be read in chunks, a file needs at least one row a chunk.")
    if more or (labels and labels.by_row):
        raise NeedsWholeFile("To be read in chunks, give a single file, and labels by time.")
    assembler, latest = Assembler(choices, in_pieces=True), None
    for table in _pieces(file, assembler, rows):
        data = assembler.dataset(table)
        choices.notes = []
        if not len(data):
            continue
        if assembler.moved or (latest is not None and data.runs is None and data.frame.index[0] <= latest):
            raise NeedsWholeFile(
                f"The rows are not in time order (near {data.frame.index[0]}), so the file can't be read in chunks. "
                "Sort it by time, oldest first, or split it into files that fit in memory."
            )
        latest = data.frame.index[-1]
        if labels:
            values = labels.for_index(data.frame.index, Choices(data.options))
            data = replace(data, labels=pd.Series(values, data.frame.index, name="label"))
        yield data
    if latest is None:
        raise TsadError("The file has no rows of readings. Export a period that holds data, or check the options.")


def _pieces(file: Opener, assembler: Assembler, rows: int | None) -> Iterator[Table]:
    """Tables of about `rows` rows, cut only where no time is shared across the cut."""
    waiting: list[Table] = []
    surveyed = False
    for block in tables_of(file, assembler.choices, limited=False):
        if not surveyed and len(block):
            _survey(block, file, assembler)
            surveyed = True
        size = rows or max(1000, _CELLS_A_CHUNK // max(1, len(block.columns)))
        waiting.append(block)
        while sum(map(len, waiting)) > size:
            table = stacked(waiting)
            cut = _safe_cut(table, size, assembler)
            if cut == len(table):
                break
            waiting = [table.sliced(slice(cut, None))]
            yield table.sliced(slice(cut))
    if waiting:
        yield stacked(waiting)


def _survey(first: Table, file: Opener, assembler: Assembler) -> None:
    """Settle from the first block what a small chunk could not, and from the whole file if it leaves the day open."""
    choices = assembler.choices
    assembler.learn(first)
    if assembler.roles.tag or unpaired(first):
        raise NeedsWholeFile(
            "A long table (tag, time, value) can't be read in chunks. Export it with a column for each sensor, or "
            "split it into files that fit in memory."
        )
    if assembler.roles.id and choices.hints.get("machine") not in distinct(first.columns[assembler.roles.id]):
        choices.hints.pop("machine", None)
    try:
        trial = Assembler(Choices(choices.given, choices.hints), in_pieces=True)
        trial.choices.made = dict(choices.made)
        learnt = trial.dataset(first.sliced(slice(None))).options
        assembler.kinds = trial.kinds
    except Question as question:
        if question.option != "day_first":
            raise
        blocks = tables_of(file, Choices(choices.given, choices.hints), limited=False)
        ends = [_copied(block, rows) for block in blocks for rows in (slice(20), slice(-20, None))]
        assembler.times(stacked(ends))
        learnt = choices.made
    choices.made |= learnt
    _settle_dates(choices)


def _copied(block: Table, rows: slice) -> Table:
    """A few rows that don't keep their whole block in memory."""
    return Table({name: cells.clear().extend(cells[rows]) for name, cells in block.columns.items()})


def _settle_dates(choices: Choices) -> None:
    choices.given |= {name: choices.made[name] for name in ("day_first", "date_format") if name in choices.made}


def _safe_cut(table: Table, size: int, assembler: Assembler) -> int:
    """The first row from `size` on with a new time, and outside an hour that may come twice."""
    if not assembler.roles.time:
        return size
    for reach in (100, 10_000, len(table)):
        times = assembler.times(table.sliced(slice(size - 1, size + reach))).tz_localize(None).to_numpy()
        hours = times.astype("datetime64[h]")
        for row in np.flatnonzero(times[1:] != times[:-1]):
            if np.isnat(hours[row]) or hours[row] != hours[row + 1] or not may_come_twice(hours[row].item()):
                return size + int(row)
    return len(table)


class LineReader:
    """Reads the lines of a growing text table as they come, by the rules of `read`.

    `first_lines` holds the header and may hold some rows, which are given as `first`.
    """

    def __init__(self, first_lines: Lines, remembered: Hints = None, **overrides: Any) -> None:
        self._choices = Choices(overrides, remembered)
        self._assembler = Assembler(self._choices, in_pieces=True)
        self._parser: LineParser | None = None
        self._shortcut: Shortcut | None = None
        self._head = ""
        self.first = self.read(first_lines)

    def read(self, lines: Lines) -> Dataset:
        """The rows of these complete lines. It has none if they are all headers, blanks or remarks."""
        text = self._text(lines)
        self._choices.notes = []
        if self._parser is None:
            self._head += text
            self._parser = self._parser_if_ready()
            if self._parser is None:
                return Dataset(pd.DataFrame())
            text = self._parser.after_header(self._head)
        cells = self._parser.split(text[:-1]) if text.count("\n") == 1 else []
        if self._shortcut and (row := self._shortcut.read(cells)):
            return row
        data = self._assembler.dataset(self._parser.table(text))
        _settle_dates(self._choices)
        self._shortcut = Shortcut.of(self._assembler, self._parser.layout.names, cells, data)
        return data

    def _parser_if_ready(self) -> LineParser | None:
        """The layout is only certain once a row of readings has come."""
        self._head = self._head.lstrip("\ufeff")
        if not self._head.strip() or self._head.count("\n") < self._choices.given.get("header_row", 0):
            return None
        if LineParser(self._head, Choices(self._choices.given, self._choices.hints)).has_readings:
            return LineParser(self._head, self._choices)
        if self._head.count("\n") >= HEAD_ROWS:
            raise TsadError(f"The first {HEAD_ROWS} lines hold no readings. Check separator and header_row.")
        return None

    def _text(self, lines: Lines) -> str:
        encoding = self._choices.given.get("encoding", "utf-8")
        pieces = [lines] if isinstance(lines, str | bytes) else lines
        texts = (piece.decode(encoding, "replace") if isinstance(piece, bytes) else piece for piece in pieces)
        return "".join(text.replace("\r\n", "\n").removesuffix("\n") + "\n" for text in texts if text)
