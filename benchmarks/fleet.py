"""Time a fleet of ten servers locally and on a loopback Dask cluster: python -m benchmarks.fleet DATA [--model NAME]

DATA/anomaly/smd holds a folder for each server, with train.parquet and test.parquet. Times are wall seconds. Local
ones include starting the processes; the cluster is up beforehand, as a user's would be, but has imported nothing.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from distributed import LocalCluster

from tsad_core.fleet import read_ranking, score_fleet, train_fleet


def timed(servers: Path, model: str, **where: Any) -> tuple[dict[str, float], pd.DataFrame]:
    seconds: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        models, results = Path(scratch, "models"), Path(scratch, "results")
        for again in ("", " again"):
            began = time.perf_counter()
            failed = train_fleet(servers, models, files="train.parquet", model=model, **where).failed
            trained = time.perf_counter()
            failed |= score_fleet(models, servers, results, files="test.parquet", **where).failed
            seconds |= {f"train{again}": trained - began, f"score{again}": time.perf_counter() - trained}
            if failed:
                raise SystemExit(f"Some servers failed: {failed}")
        return seconds, read_ranking(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    servers, count = arguments.data / "anomaly" / "smd", arguments.workers
    local, ranking = timed(servers, arguments.model, workers=count)
    loopback: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None}
    loopback["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # Dask's health checks, on any free port
    with LocalCluster(n_workers=count, threads_per_worker=1, **loopback) as cluster:
        dask, dask_ranking = timed(servers, arguments.model, scheduler=cluster.scheduler_address)
    print(ranking.drop(columns="note").round(3).to_string(), end="\n\n")
    print(pd.DataFrame({f"{count} local processes": local, f"{count} Dask workers": dask}).T.round(1).to_string())
    print("The two rankings are", "the same." if ranking.equals(dask_ranking) else "DIFFERENT.")


if __name__ == "__main__":
    main()
