"""Readings from SQL databases and Prometheus, which a TOML file names.

`settings` reads that file. A `backend` answers a few plain queries, `source` turns them into each row once, and
`Database` is what users hold.
"""

lazy from tsad_core.databases.database import Database, named_source, read_sources
lazy from tsad_core.databases.settings import with_environment
lazy from tsad_core.databases.source import DatabaseSource

__all__ = ["Database", "DatabaseSource", "named_source", "read_sources", "with_environment"]
