import pytest

lazy from tests.database_servers import Postgres


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A real server with no tables. A test may stop or freeze it."""
    yield postgres_server
    if postgres_server.process.poll() is not None:
        postgres_server.start()
    postgres_server.thaw()
    with postgres_server.engine.begin() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
