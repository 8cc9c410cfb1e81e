"""Read a long PostgreSQL table beside pandas, and poll a plant's machines: python -m benchmarks.database

It starts a PostgreSQL of its own. Each way of reading runs in a fresh process, and memory is that process's growth.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
from sqlalchemy import create_engine

from tests.database_servers import Postgres
from tsad_core.databases import Database, read_sources

SENSORS, MACHINES = 50, 200
READINGS = (
    "SELECT timestamptz '2025-01-01 00:00Z' + minute * interval '1 min' AS time, 'm' || machine AS machine, "
    "'sensor ' || sensor AS tag, random() AS value FROM generate_series({}, {}) minute, "
    f"generate_series(1, {{}}) machine, generate_series(1, {SENSORS}) sensor ORDER BY 1, 2"
)


def named(url: str, table: str, more: str = "") -> Database:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plant.toml")
        file.write_text(f'[sources.plant]\nurl = "{url}"\ntable = "{table}"\ntag = "tag"\nvalue = "value"\n{more}')
        return read_sources(file)["plant"]


def measured(way: str, url: str) -> dict[str, float]:
    before, began, cpu = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
    if way == "tsad":
        frame = named(url, "readings").read().frame
    else:
        long = pd.read_sql("SELECT time, tag, value FROM readings", create_engine(url))
        frame = long.pivot(index="time", columns="tag", values="value")
    return {
        "seconds": time.perf_counter() - began,
        "CPU seconds": time.process_time() - cpu,
        "MB": (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 1e6,
        "readings": frame.count().sum(),
    }


def polling(postgres: Postgres) -> None:
    with postgres.engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE TABLE plant AS {READINGS.format(0, 29, MACHINES)}")
        connection.exec_driver_sql("CREATE INDEX ON plant (machine, time); ANALYZE plant")
    database, tags = named(postgres.url, "plant", 'id = "machine"'), [f"sensor {n + 1}" for n in range(SENSORS)]
    sources = [database.open(tags, machine=machine, since="2025-01-01") for machine in database.machines()]
    for minute in (30, 31, 32):
        with postgres.engine.begin() as connection:
            connection.exec_driver_sql(f"INSERT INTO plant {READINGS.format(minute, minute, MACHINES)}")
        began, cpu = time.perf_counter(), time.process_time()
        rows = sum(len(source.read() or ()) for source in sources)
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        print(f"{rows:,} new rows of {MACHINES} machines: {seconds:.1f} s, {cpu:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=5_000_000)
    minutes, figures = parser.parse_args().readings // SENSORS, {}
    with Postgres() as postgres:
        with postgres.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f"CREATE TABLE readings AS {READINGS.format(0, minutes - 1, 1)}")
            connection.exec_driver_sql("CREATE INDEX ON readings (time)")
            connection.exec_driver_sql("VACUUM ANALYZE readings")
        for way in ("tsad", "pandas.read_sql and pivot"):
            with ProcessPoolExecutor(1) as process:
                figures[way] = process.submit(measured, way, postgres.url).result()
        print(pd.DataFrame(figures).T.round(1).to_string())
        polling(postgres)


if __name__ == "__main__":
    main()
