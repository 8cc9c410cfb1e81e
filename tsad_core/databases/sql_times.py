"""A table's time column, which may hold times, numbers since 1970 or ISO text."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import pandas as pd
import polars as pl
import sqlalchemy as sql

from tsad_core.errors import TsadError
from tsad_core.ingest.cells.times import MICROSECONDS, number_format, parse_times
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import is_text, tidied

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class TimeColumn:
    form: str  # "time", "text", or the unit of its numbers
    has_zone: bool
    offset: timedelta | None = None  # from UTC, of text that gives one

    @classmethod
    def of(cls, examples: pl.Series, source: str) -> Self:
        cells = tidied(examples)
        if cells.dtype == pl.Datetime:
            return cls("time", getattr(cells.dtype, "time_zone", None) is not None)
        if not is_text(cells) and (unit := number_format(cells.to_numpy(), "")) in ("s", "ms", "us", "ns"):
            return cls(unit, True)
        if is_text(cells) and (stamps := list(filter(_ISO.fullmatch, cells.drop_nulls()))):
            offset = parse_times({"": pl.Series(stamps[:1])}, Choices({}))[0].utcoffset()
            return cls("text", offset is not None, offset)
        raise TsadError(
            f"The source '{source}' has times such as '{examples[0]}', which a database can't put in order. They must "
            "be times, seconds or milliseconds since 1970, or text like 2025-03-11 08:00."
        )

    def read(self, cells: pl.Series) -> pl.Series:
        """Datetimes, in UTC if they have a zone; null where a cell holds no time."""
        kind = pl.Datetime("us", "UTC" if self.has_zone else None)
        if self.form != "time" and cells.count():
            choices = Choices({} if self.form == "text" else {"date_format": self.form})
            cells = pl.Series(pd.Series(parse_times({"": tidied(cells)}, choices)))
        return cells.cast(kind)

    def between(self, column: sql.ColumnElement, start: int | None, stop: int | None) -> list[sql.ColumnElement]:
        """Terms that an index can serve. They may let in a little more than `start` to just before `stop`."""
        edges = ((moment, is_start) for moment, is_start in ((start, True), (stop, False)) if moment is not None)
        return [term for edge in edges for term in self._terms(column, *edge)]

    def _terms(self, column: sql.ColumnElement, moment: int, is_start: bool) -> list[sql.ColumnElement]:
        time = datetime(1970, 1, 1) + timedelta(microseconds=moment)
        if self.form == "text":
            return self._text_terms(column, time + (self.offset or timedelta()), is_start)
        if self.form == "time":
            time = time.replace(tzinfo=UTC if self.has_zone else None)
            return [column >= time if is_start else column < time]
        number = moment * 1000 // round(MICROSECONDS[self.form] * 1000)
        return [column >= number if is_start else column < number + 1]

    def _text_terms(self, column: sql.ColumnElement, wall: datetime, is_start: bool) -> list[sql.ColumnElement]:
        """A T sorts after a blank, and a column may hold both. Summer time moves an offset by an hour."""
        spaced = sql.func.replace(column, "T", " ")
        if is_start:
            text = f"{wall - _HOUR * bool(self.offset):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
            return [column >= text, spaced >= text]
        text = f"{wall + _HOUR * (self.offset is not None) + timedelta(minutes=1):%Y-%m-%d %H:%M}"
        return [column < text.replace(" ", "T"), spaced < text]
