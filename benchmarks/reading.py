"""Time the reader on generated files, each in a fresh process so that its peak memory is its own.

python -m benchmarks.reading [--rows 1000000] [--only NAME]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.ingest import LineReader, as_dataset, read, read_chunks


def plant(rows: int, sensors: int) -> pl.DataFrame:
    values = np.random.default_rng(0).normal(100, 10, (sensors, rows)).round(3)
    times = pd.date_range("2025-01-01", periods=rows, freq="min").to_numpy()
    return pl.DataFrame({"time": times} | {f"tag{number}": column for number, column in enumerate(values)})


def write_clean(path: Path, rows: int, sensors: int = 50) -> None:
    plant(rows, sensors).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def write_wide(path: Path, rows: int) -> None:
    write_clean(path, rows // 20, 1000)


def write_parquet(path: Path, rows: int) -> None:
    plant(rows, 50).write_parquet(path)


def write_historian(path: Path, rows: int) -> None:
    """Semicolons, decimal commas, the day first, and status words in every column."""
    cells = pl.col(pl.Float64)
    text = pl.when(cells < 130).then(cells.cast(pl.String).str.replace(r"\.", ",")).otherwise(pl.lit("Bad Input"))
    plant(rows // 4, 80).with_columns(text).write_csv(path, separator=";", datetime_format="%d.%m.%Y %H:%M")


def write_long(path: Path, rows: int) -> None:
    plant(rows // 20, 50).unpivot(index="time", variable_name="tag").write_csv(path)


def whole(path: Path) -> tuple[int, int]:
    return read(path).frame.shape


def in_chunks(path: Path) -> tuple[int, int]:
    shapes = [chunk.frame.shape for chunk in read_chunks(path)]
    return sum(rows for rows, _ in shapes), shapes[0][1]


CASES: dict[str, tuple[Callable[[Path, int], None], Callable[[Path], tuple[int, int]]]] = {
    "clean CSV": (write_clean, whole),
    "clean CSV in chunks": (write_clean, in_chunks),
    "1,000 columns": (write_wide, whole),
    "Parquet": (write_parquet, whole),
    "historian export": (write_historian, whole),
    "long table": (write_long, whole),
}


def measure(reader: Callable[[Path], tuple[int, int]], path: Path) -> str:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    wall, cpu = time.perf_counter(), time.process_time()
    rows, sensors = reader(path)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / 1e6
    return f"{rows:,} x {sensors:,} | {wall:.1f} s | {cpu:.1f} s | {grown:.0f} MB | {rows * sensors * 8 / 1e6:.0f} MB"


def in_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def milliseconds_each(work: Callable[[], object], repeats: int = 200) -> float:
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats * 1000


def single_rows() -> None:
    header, *lines = plant(300, 50).write_csv(datetime_format="%Y-%m-%d %H:%M:%S").splitlines()
    reader, later = LineReader([header, *lines[:10]]), iter(lines[10:])
    frame = reader.first.frame.tail(1)
    print(f"\nOne line of 50 sensors: {milliseconds_each(lambda: reader.read(next(later))):.2f} ms of CPU")
    print(f"One row of a DataFrame: {milliseconds_each(lambda: as_dataset(frame)):.2f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=list(CASES), action="append")
    arguments = parser.parse_args()
    print("| File | Rows x sensors | Wall | CPU | Peak memory added | Result |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or CASES:
            write, reader = CASES[name]
            path = Path(folder) / write.__name__
            if not path.exists():
                in_fresh_process(write, path, arguments.rows)
            print(f"| {name} | {in_fresh_process(measure, reader, path)} |", flush=True)
    single_rows()


if __name__ == "__main__":
    main()
