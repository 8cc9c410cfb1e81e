"""PostgreSQL through ADBC, which fetches columns and makes no Python object for a reading."""

from contextlib import closing
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

import polars as pl
import pyarrow as pa
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql
lazy import adbc_driver_postgresql.dbapi as adbc

from tsad_core.databases.settings import with_environment
from tsad_core.databases.sql import SqlTable
from tsad_core.errors import TsadError

_DIALECT = postgresql.base.PGDialect(paramstyle="numeric_dollar")


class PostgresTable(SqlTable):
    def close(self) -> None:
        super().close()
        self._pool.dispose()

    @cached_property
    def _pool(self) -> sql.QueuePool:
        pool = sql.QueuePool(self._connect, max_overflow=-1)
        sql.event.listen(pool, "checkout", self._begin)
        return pool

    def _connect(self) -> Any:
        url = sql.make_url(with_environment(self.settings.url))
        keys = {"application_name": "tsad", "connect_timeout": round(self.settings.seconds_allowed) + 2}
        keys |= url.translate_connect_args(username="user", database="dbname") | dict(url.query)
        try:
            return adbc.connect(f"postgresql://?{urlencode(keys, quote_via=quote)}")
        except ImportError:
            raise TsadError('its driver is missing. Install it with: pip install "tsad[postgresql]"') from None

    def _begin(self, connection: Any, *_: Any) -> None:
        """For this transaction alone, as a pooler may share the session. The pool replaces a connection that fails."""
        milliseconds = self.settings.microseconds("timeout") // 1000 + 1000
        try:
            with connection.cursor() as cursor:
                cursor.executescript(f"SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = {milliseconds}")
        except adbc.Error as error:
            raise sql.exc.DisconnectionError from error

    def _fetch(self, statement: sql.Select) -> pl.DataFrame:
        query = statement.compile(dialect=_DIALECT)
        with closing(self._pool.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(str(query), [*map(query.params.get, query.positiontup or ())] or None)
            table = cursor.fetch_arrow_table()
        return pl.DataFrame([_cells(name, table[at]) for at, name in enumerate(table.column_names)])

    def _is_in(self, column: sql.ColumnElement, values: list[Any]) -> sql.ColumnElement:
        """One array is quicker to bind than a parameter for each tag."""
        return column == (sql.func.any(sql.bindparam(None, values)) if len(values) > 1 else values[0])

    def _column(self, name: str) -> sql.ColumnElement:
        """Text can't be compared with an enum or a UUID, which also arrive as bytes."""
        column, shape = super()._column(name), self._shape()
        is_text = shape.types[str(shape.find(name))] in (pl.String, pl.Binary)
        return sql.cast(column, sql.Text) if is_text else column


def _cells(name: str, column: pa.ChunkedArray) -> pl.Series:
    """NUMERIC arrives as text, and other types that Arrow lacks as bytes, each under an opaque type."""
    if isinstance(column.type, pa.OpaqueType):
        cells = pl.Series(name, column.cast(column.type.storage_type))
        return cells.cast(pl.Float64, strict=False) if column.type.type_name == "numeric" else cells
    return pl.Series(name, column)
