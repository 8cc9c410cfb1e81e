"""A long or wide table, through SQLAlchemy. Only SELECTs are sent, and nothing is ever committed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
import sqlalchemy as sql

from tsad_core.databases.backend import QUALITY, TAG, TIME, VALUE, Backend, Selection, microseconds
from tsad_core.databases.settings import Settings, with_environment
from tsad_core.databases.sql_times import TimeColumn
from tsad_core.errors import TsadError
from tsad_core.ingest.options import listed
from tsad_core.ingest.table import as_text, tidied


@dataclass(frozen=True)
class _Shape:
    types: dict[str, pl.DataType]  # of each column, in the table's order
    times: TimeColumn | None  # None while the table is empty

    def find(self, name: str) -> str | None:
        return name if name in self.types else next((own for own in self.types if own.lower() == name.lower()), None)


_UNKNOWN = _Shape({}, None)


class SqlTable(Backend):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if not settings.table or bool(settings.tag) != bool(settings.value):
            raise self._refusal("needs a table, and for a long table both a tag and a value.")
        self.long, self._known = bool(settings.tag), _UNKNOWN
        self._table = sql.table(settings.table, schema=settings.schema or None)

    def has_zone(self) -> bool | None:
        return None if (times := self._shape().times) is None else times.has_zone

    def tags(self, machine: str | None) -> list[str]:
        if self.long:
            return self._distinct(self.settings.tag, machine)
        self._known = _UNKNOWN  # a column may have been added
        return self._sensors(self._shape())

    def machines(self) -> list[str]:
        return self._distinct(self.settings.id, None)

    def first(self, selection: Selection, start: int | None) -> int | None:
        return self._extreme(sql.func.min, selection, start, None)

    def last(self, selection: Selection, stop: int) -> int | None:
        return self._extreme(sql.func.max, selection, None, stop)

    def rows(self, selection: Selection, start: int, stop: int) -> pl.DataFrame:
        if not (self.long or all(map(self._known.find, selection.tags or ()))):
            self._known = _UNKNOWN  # the column may have been added since
        settings, shape = self.settings, self._shape()
        if shape.times is None:
            return pl.DataFrame(schema={TIME: pl.Datetime})
        if self.long:
            roles = {TAG: settings.tag, VALUE: settings.value, QUALITY: settings.quality}
            columns = {role: self._column(name) for role, name in roles.items() if name}
        else:
            asked = None if selection.tags is None else {shape.find(tag) for tag in selection.tags}
            columns = {name: self._column(name) for name in self._sensors(shape) if asked is None or name in asked}
        time = self._column(settings.time)
        within = shape.times.between(time, start, stop)
        frame = self._select(sql.select(time, *columns.values()).where(*self._chosen(selection), *within))
        times, *others = frame.get_columns()
        moments = microseconds(times := shape.times.read(times))
        frame = pl.DataFrame({TIME: times} | {name: tidied(cells) for name, cells in zip(columns, others, strict=True)})
        inside = (start <= moments) & (moments < stop)
        return frame if inside.all() else frame.filter(pl.Series(inside))

    def close(self) -> None:
        self._known = _UNKNOWN  # the table may have changed
        if "_engine" in vars(self):
            self._engine.dispose()

    @cached_property
    def _engine(self) -> sql.Engine:
        url = sql.make_url(with_environment(self.settings.url))
        if url.get_backend_name() == "sqlite":
            file = (self.settings.folder / (url.database or "")).resolve()
            if not file.is_file():
                raise TsadError(f"there is no file {file}")
            url = sql.URL.create("sqlite", database=file.as_uri(), query={"mode": "ro", "uri": "true"})
        try:
            return sql.create_engine(url, pool_pre_ping=True, max_overflow=-1)
        except ImportError as error:
            raise TsadError(f"its driver is missing. Install the Python package that provides {error.name}") from None

    def _fetch(self, statement: sql.Select) -> pl.DataFrame:
        with self._engine.connect() as connection:
            result = connection.execute(statement)
            names, columns = list(result.keys()), list(zip(*result.all(), strict=True))
        return pl.DataFrame([pl.Series(n, columns[at] if columns else (), strict=False) for at, n in enumerate(names)])

    def _select(self, statement: sql.Select) -> pl.DataFrame:
        return self._ask(lambda: self._fetch(statement.select_from(self._table)))

    def _shape(self) -> _Shape:
        if (shape := self._known).times is None:
            settings = self.settings
            shape = _Shape(dict(self._select(sql.select(sql.text("*")).limit(1)).schema), None)
            named = (settings.time, settings.tag, settings.value, settings.quality, settings.id, *settings.where)
            if absent := [name for name in named if name and not shape.find(name)]:
                raise self._refusal(f"has no column {listed(absent)}. It has {listed(list(shape.types), 12)}.")
            time: sql.ColumnElement = sql.column(str(shape.find(settings.time)))
            example = self._select(sql.select(time).where(time.is_not(None)).limit(100)).to_series()
            shape = self._known = _Shape(shape.types, TimeColumn.of(example, settings.name) if len(example) else None)
        return shape

    def _sensors(self, shape: _Shape) -> list[str]:
        roles = {shape.find(name) for name in (self.settings.time, self.settings.id, *self.settings.where)}
        return [name for name in shape.types if name not in roles]

    def _column(self, name: str) -> sql.ColumnElement:
        return sql.column(self._shape().find(name) or name)

    def _among(self, name: str, values: list[Any]) -> sql.ColumnElement:
        """Tags and machines are named by text, even where the table numbers them."""
        if self._shape().types[str(self._shape().find(name))].is_integer():
            values = [int(value) for value in values if re.fullmatch(r"-?\d{1,18}", str(value))]
        return self._is_in(self._column(name), values) if values else sql.false()

    def _is_in(self, column: sql.ColumnElement, values: list[Any]) -> sql.ColumnElement:
        return column.in_(values)

    def _chosen(self, selection: Selection) -> list[sql.ColumnElement]:
        wanted = {name: value if isinstance(value, list) else [value] for name, value in self.settings.where.items()}
        terms = [self._among(name, values) for name, values in wanted.items()]
        if selection.machine is not None:
            terms.append(self._among(self.settings.id, [selection.machine]))
        if self.long and selection.tags is not None:
            terms.append(self._among(self.settings.tag, list(selection.tags)))
        return terms

    def _distinct(self, name: str, machine: str | None) -> list[str]:
        found = self._select(sql.select(self._column(name)).where(*self._chosen(Selection(None, machine))).distinct())
        return sorted(as_text(tidied(found.to_series())).drop_nulls())

    def _extreme(self, pick: Callable, selection: Selection, start: int | None, stop: int | None) -> int | None:
        if (times := self._shape().times) is None:
            return None
        time = self._column(self.settings.time)
        found = self._select(sql.select(pick(time)).where(*self._chosen(selection), *times.between(time, start, stop)))
        if not len(moments := microseconds(times.read(found.to_series()).drop_nulls())):
            return None
        moment = int(moments[0])
        return max(moment, start) if start is not None else moment if stop is None else min(moment, stop - 1)
