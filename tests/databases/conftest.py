import json

import pytest
from sqlalchemy import NullPool, create_engine

from tsad_core.databases import read_sources


@pytest.fixture
def named(tmp_path):
    """A Database with these keys, by way of a TOML file."""
    opened = []

    def toml(value):
        is_table = isinstance(value, dict)
        return "{" + ", ".join(f"{k} = {toml(v)}" for k, v in value.items()) + "}" if is_table else json.dumps(value)

    def name(**keys):
        (tmp_path / "plant.toml").write_text(f"[sources]\nplant = {toml(keys)}")
        opened.append(read_sources(tmp_path / "plant.toml")["plant"])
        return opened[-1]

    yield name
    for database in opened:
        database.close()


class Table:
    """The table "readings", and the ways to read it."""

    def __init__(self, url, engine, named):
        self.url, self.engine, self._named = url, engine, named

    def add(self, frame, **columns):
        frame.assign(**columns).to_sql("readings", self.engine, index=False, if_exists="append")

    def add_long(self, wide, **columns):
        self.add(wide.rename_axis(columns="tag").stack().dropna().rename("value").reset_index(), **columns)

    def wide(self, **keys):
        return self._named(**{"url": self.url, "table": "readings"} | keys)

    def long(self, **keys):
        return self.wide(**{"tag": "tag", "value": "value"} | keys)


@pytest.fixture
def sqlite(tmp_path, named):
    return Table("sqlite:///plant.db", create_engine(f"sqlite:///{tmp_path}/plant.db", poolclass=NullPool), named)


@pytest.fixture
def postgresql(postgres, named):
    return Table(postgres.url, postgres.engine, named)


@pytest.fixture(params=["sqlite", "postgresql"])
def table(request):
    return request.getfixturevalue(request.param)
