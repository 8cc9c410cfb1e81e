"""A file's named columns, before it is known what they mean."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest.options import listed

_TRIMMED = pl.col(pl.String).str.strip_chars(' \t\r\n\xa0\u202f\ufeff\0\x1a"')
STRIPPED = pl.when(_TRIMMED != "").then(_TRIMMED)  # each column of text, with null for a blank


@dataclass
class Table:
    """Each column is Float64, Datetime or stripped text, with null for an empty cell."""

    columns: dict[str, pl.Series]
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def sliced(self, rows: slice) -> Self:
        return replace(self, columns={name: cells[rows] for name, cells in self.columns.items()})

    def keep(self, flags: np.ndarray) -> int:
        """Drop the other rows, a column at a time to spare memory, and say how many went."""
        dropped = len(flags) - int(np.count_nonzero(flags))
        if dropped:
            mask = pl.Series(flags)
            for name, cells in self.columns.items():
                self.columns[name] = cells.filter(mask)
        return dropped

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its case and padding."""
        if name in self.columns:
            return name
        return next((own for own in self.columns if own.casefold() == name.strip().casefold()), None)

    def require(self, name: str, option: str) -> str:
        if found := self.find(name):
            return found
        raise TsadError(
            f"There is no column '{name}' to use as {option}. Choose from {listed(list(self.columns), 12)}."
        )

    def require_all(self, names: list[str], option: str) -> list[str]:
        return [self.require(name, option) for name in split_names(names, self.find)]


def split_names(names: list[str], exists: Callable[[str], object]) -> list[str]:
    """A command line gives several names as one text with commas, but a name may hold a comma too."""
    return [part.strip() for name in names for part in ([name] if exists(name) else name.split(","))]


def stacked(tables: list[Table]) -> Table:
    """Blocks of one file, end to end. A column that a block lacks is empty there."""
    kinds = {name: cells.dtype for table in tables for name, cells in table.columns.items()}

    def part(table: Table, name: str) -> pl.Series:
        return table.columns[name] if name in table.columns else pl.Series(dtype=kinds[name]).clear(len(table))

    return replace(tables[-1], columns={name: end_to_end([part(table, name) for table in tables]) for name in kinds})


def end_to_end(parts: list[pl.Series]) -> pl.Series:
    if len({part.dtype for part in parts}) > 1:
        parts = [as_text(part) for part in parts]
    return pl.concat(parts, rechunk=False)


def is_text(cells: pl.Series) -> bool:
    return cells.dtype == pl.String


def as_text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_suffix(".0") if cells.dtype == pl.Float64 else cells.cast(pl.String)


def tidied(cells: pl.Series) -> pl.Series:
    """A column of any type as one of a Table's three. What is none of them, such as a list, is left empty."""
    kind = cells.dtype
    if kind.is_numeric() or kind == pl.Boolean:
        return cells.cast(pl.Float64)
    if kind == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if kind in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("us")) if kind == pl.Date else cells.dt.cast_time_unit("us")
    if kind in (pl.String, pl.Categorical, pl.Enum, pl.Time):
        return cells.cast(pl.String).to_frame().select(STRIPPED).to_series()
    return pl.Series([None] * len(cells), dtype=pl.Float64)


def distinct(cells: pl.Series) -> list[str]:
    """A column's different values as text, in the order in which they first appear."""
    return as_text(cells.drop_nulls().unique(maintain_order=True)).to_list()


def rows_with(cells: pl.Series, texts: list[str]) -> np.ndarray:
    return as_text(cells).is_in(texts).fill_null(False).to_numpy() if texts else np.zeros(len(cells), bool)


def sample(cells: pl.Series, size: int = 30) -> pl.Series:
    """Filled cells from all along a column."""
    cells = cells.drop_nulls()
    return cells.gather_every(len(cells) // size | 1) if len(cells) > size else cells


def codes_of(cells: pl.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the distinct values, which are also given. No cell may be empty."""
    values = distinct(cells)
    return as_text(cells).cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int64), values


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column \d+|Unnamed: \d+|__index_level_\d+__", name) is not None


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def unique_names(names: Iterable[object]) -> list[str]:
    """Stripped text, with a stand-in for a blank and a number after a repeat."""
    taken: dict[str, int] = {}
    for position, raw in enumerate(names):
        name = base = " ".join(unicodedata.normalize("NFC", str(raw)).strip().splitlines()) or unnamed(position)
        while name in taken:
            taken[base] += 1
            name = f"{base} ({taken[base]})"
        taken[name] = 1
    return list(taken)
