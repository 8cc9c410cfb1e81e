"""Read a file that is larger than memory."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest.assembly.arrivals import Arrivals
from tsad_core.ingest.assembly.assembler import Assembler
from tsad_core.ingest.assembly.label_files import LabelsFile
from tsad_core.ingest.assembly.summer_time import may_come_twice
from tsad_core.ingest.columns.reshaping import transposed, unpaired
from tsad_core.ingest.formats.opening import Opener, files_in, tables_of
from tsad_core.ingest.options import Choices, Question, Remembered
from tsad_core.ingest.sources.source import Cursor
from tsad_core.ingest.table import Table, distinct, stacked

_CELLS_A_CHUNK = 5_000_000


class NeedsWholeFile(TsadError):
    """The file can be read, but not in chunks."""


def read_chunks(
    path: str | Path, rows: int | None = None, remembered: Remembered = None, **overrides: Any
) -> Iterator[Dataset]:
    """A file in time order as Datasets that together equal `read(path)`. The size limits don't apply.

    Each comes from about `rows` rows of the file; by default, five million cells. `remembered` and `overrides` are
    those of `read`. A file in another order raises `NeedsWholeFile`.

    >>> rows = sum(len(chunk) for chunk in read_chunks("plant_faults.csv", rows=1000))  # doctest: +SKIP
    """
    choices = Choices(overrides, remembered)
    file, *more = files_in(path, limited=False)
    labels = LabelsFile(choices.given["labels_file"]) if "labels_file" in choices.given else None
    if rows is not None and rows < 1:
        raise TsadError("To be read in chunks, a file needs at least one row a chunk.")
    if more or (labels and labels.by_row):
        raise NeedsWholeFile("To be read in chunks, give a single file, and labels by time.")
    assembler = Assembler(choices, arrivals := Arrivals())
    for table, last in _pieces(file, assembler, rows):
        data = assembler.dataset(table, last=last)
        choices.notes = []
        if arrivals.out_of_order:
            raise NeedsWholeFile(
                f"The rows are not in time order (near {assembler.latest}), so the file can't be read in chunks. "
                "Sort it by time, oldest first, or split it into files that fit in memory."
            )
        if len(data) and labels:
            values = labels.for_index(data.frame.index, Choices(data.options))
            data = replace(data, labels=pd.Series(values, data.frame.index, name="label"))
        if len(data):
            yield data
    if not assembler.rows:
        raise TsadError("The file has no rows of readings. Export a period that holds data, or check the options.")


class FileChunks:
    """`read_chunks` as a Source. To resume, it reads past the rows that were given before."""

    def __init__(
        self,
        path: str | Path,
        remembered: Remembered = None,
        *,
        rows: int | None = None,
        cursor: Cursor | None = None,
        **overrides: Any,
    ) -> None:
        self._chunks, self._passed = read_chunks(path, rows, remembered, **overrides), 0
        self.cursor, self.finished = cursor or {"given": 0}, False

    def read(self) -> Dataset | None:
        for chunk in self._chunks:
            self._passed += len(chunk)
            if (new := self._passed - self.cursor["given"]) > 0:
                self.cursor = {"given": self._passed}
                return chunk.take(slice(-new, None))
        self.finished = True
        return None

    def take_losses(self) -> list[str]:
        return []  # as with `read`, what was dropped is in the notes


def _pieces(file: Opener, assembler: Assembler, rows: int | None) -> Iterator[tuple[Table, bool]]:
    """Tables of about `rows` rows, cut only where no time is shared across the cut, and whether each is the last."""
    waiting: list[Table] = []
    for block in tables_of(file, assembler.choices, limited=False):
        if len(block) and not assembler.learnt:
            _survey(block, file, assembler)
        size = rows or max(1000, _CELLS_A_CHUNK // max(1, len(block.columns)))
        waiting.append(block)
        while sum(map(len, waiting)) > size:
            table = stacked(waiting)
            if (cut := _safe_cut(table, size, assembler)) == len(table):
                break
            waiting = [table.sliced(slice(cut, None))]
            yield table.sliced(slice(cut)), False
    yield stacked(waiting), True


def _survey(first: Table, file: Opener, assembler: Assembler) -> None:
    """Settle from the first block what a small chunk could not, and from the whole file if it leaves the day open."""
    choices = assembler.choices
    if unpaired(first) or transposed(first, choices):
        raise NeedsWholeFile("A file with a row or a time column for each sensor can't be read in chunks. Split it up.")
    assembler.learn(first)
    if assembler.roles.id and choices.hints.get("machine") not in distinct(first.columns[assembler.roles.id]):
        choices.hints.pop("machine", None)
    try:
        trial = Assembler(Choices(choices.given, choices.hints), Arrivals())
        trial.choices.made = dict(choices.made)
        choices.made |= trial.dataset(first.sliced(slice(None)), last=True).options
        assembler.kinds = trial.kinds
    except Question as question:
        if question.option != "day_first":
            raise
        blocks = tables_of(file, Choices(choices.given, choices.hints), limited=False)
        assembler.times(stacked([_copied(block, rows) for block in blocks for rows in (slice(20), slice(-20, None))]))
    choices.settle_dates()


def _copied(block: Table, rows: slice) -> Table:
    """A few rows that don't keep their whole block in memory."""
    return Table({name: cells.clear().extend(cells[rows]) for name, cells in block.columns.items()})


def _safe_cut(table: Table, size: int, assembler: Assembler) -> int:
    """The first row from `size` on with a new time, and not just after an hour that may come twice."""
    if not assembler.roles.time:
        return size
    for reach in (100, 10_000, len(table)):
        times = assembler.times(table.sliced(slice(size - 1, size + reach))).tz_localize(None).to_numpy()
        for row in np.flatnonzero((times[1:] != times[:-1]) & ~np.isnat(times[:-1])):
            if not may_come_twice(times[row].astype("datetime64[h]").item()):
                return size + int(row)
    return len(table)
