"""Time every feature through the library, the command line and the browser, on generated plants.

Each line of work runs in a fresh process, so imports count, and the peak memory is that process's own.
From the checkout, on Linux: python -m benchmarks.timings [--sizes 500x3 ...] [--models auto ...] [--through ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.plant import plant
from tsad_core.models.registry import MODELS

SIZES = ["500x3", "25000x40", "100000x50", "1000000x50", "100000x1000"]
WAYS = ["library", "command", "browser"]
_FAULT_EVERY = 100

Timing = tuple[str, float, float | None]  # the step, its seconds, and peak megabytes


def run(*arguments: object) -> tuple[str, float, float]:
    """A module's output, wall time and peak megabytes."""
    start, command = time.perf_counter(), [sys.executable, "-m", *map(str, arguments)]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return output, time.perf_counter() - start, usage.ru_maxrss / 1024


def reported(module: str, *arguments: object) -> Iterator[Timing]:
    output, seconds, peak = run(module, *arguments)
    yield from ((step, taken, None) for step, taken in map(json.loads, output.splitlines()))
    yield "all of the above", seconds, peak


def through(way: str, model: str, folder: Path) -> Iterator[Timing]:
    healthy, new, saved = folder / "healthy.csv", folder / "new.csv", folder / "model.tsad"
    if way == "library":
        yield from reported("benchmarks.library", model, healthy, new)
    elif way == "command":
        yield "tsad train", *run("tsad_app.cli", "train", healthy, "--model", model, "-o", saved)[1:]
        yield "tsad score", *run("tsad_app.cli", "score", saved, new, "-o", folder / "scores.csv")[1:]
        if model == "auto":
            yield "tsad report", *run("tsad_app.cli", "report", saved, new, "-o", folder / "report.html")[1:]
    elif model == "auto":
        yield from reported("benchmarks.browser", healthy, new)


def write_plants(folder: Path, rows: int, sensors: int) -> None:
    for name, fault_every in (("healthy", None), ("new", _FAULT_EVERY)):
        table = pl.from_pandas(plant(rows, sensors, fault_every), include_index=True)
        table.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="ROWSxSENSORS")
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    parser.add_argument("--through", nargs="+", default=WAYS, choices=WAYS)
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the first size's files, into DIR")
    arguments = parser.parse_args()
    if arguments.write:
        write_plants(arguments.write, *map(int, arguments.sizes[0].split("x")))
        return
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            run("benchmarks.timings", "--sizes", size, "--write", folder)  # a child's peak starts from its parent's
            for model in arguments.models:
                for way in arguments.through:
                    for step, seconds, peak in through(way, model, Path(folder)):
                        memory = "" if peak is None else f"{peak:7,.0f} MB"
                        print(f"{size:12} {model:8} {way:8} {step:28} {seconds:9.4f} s {memory}", flush=True)


if __name__ == "__main__":
    main()
