"""The service's round and memory: `python -m benchmarks.service [--machines 200] [--days 30]`.

Each machine has 50 sensors and an `auto` model, and all share one SQLite table. Rounds of one new row each are timed
as the days go by. Those come six hours at a time, and for only --aged of the machines, to keep the run short.
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

import psutil

import tsad_core as tsad
from benchmarks.plant import plant
from tsad_core.service import Config, Service

_HEALTHY_ROWS = 20_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--machines", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--aged", type=int, default=10)
    parser.add_argument("--long", action="store_true", help="a table of time, tag and value")
    arguments = parser.parse_args()
    rows = plant(_HEALTHY_ROWS + 1440 * (arguments.days + 1), 50)
    with tempfile.TemporaryDirectory() as name, sqlite3.connect(f"{name}/plant.db") as database:
        folder, names = Path(name), [f"m{number}" for number in range(arguments.machines)]
        tsad.fit(rows[:_HEALTHY_ROWS]).save(folder / "model.tsad")
        source = 'url = "sqlite:///plant.db"\ntable = "readings"\nid = "machine"\n'
        source += 'tag = "tag"\nvalue = "value"\n' * arguments.long
        tables = (f'[machines.{one}]\nmodel = "model.tsad"\nsource = "plant"\nsince = 2000-01-01\n' for one in names)
        (folder / "plant.toml").write_text(f"[sources.plant]\n{source}{''.join(tables)}")
        service, given = Service(Config.read(folder / "plant.toml"), folder), dict.fromkeys(names, _HEALTHY_ROWS)

        def round_with(count: int, machines: list[str]) -> float:
            for machine in machines:
                new, given[machine] = rows[given[machine] :][:count], given[machine] + count
                table = new.rename_axis(columns="tag").stack().rename("value") if arguments.long else new
                table.reset_index().assign(machine=machine).to_sql(
                    "readings", database, index=False, if_exists="append"
                )
            database.execute("CREATE INDEX IF NOT EXISTS by_time ON readings (machine, time)")
            began = time.perf_counter()
            for one in service.machines[: len(machines)]:
                while one.turn():
                    pass
            return time.perf_counter() - began

        def report(when: str) -> None:
            seconds = statistics.median(round_with(1, names) for _ in range(3))
            memory, disk = psutil.Process().memory_info().rss, service.store.path.stat().st_size
            print(
                f"{when}: a round takes {seconds:.2f} s; {memory / 1e9:.2f} GB of memory, {disk / 1e9:.2f} GB on disk"
            )

        with service.alone():
            round_with(200, names)
            report("At the start")
            for day in range(1, arguments.days + 1):
                for _ in range(4):
                    round_with(360, names[: arguments.aged])
                if day % 10 == 0:
                    report(f"After {day} days")
        assert not any(one.failure for one in service.machines)


if __name__ == "__main__":
    main()
