"""Time one model through the library, in this process: `python -m benchmarks.library MODEL HEALTHY NEW`."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import tsad_core as tsad
lazy from tsad_core import exports
lazy from tsad_core.explain.projections import METHODS, project
lazy from tsad_core.models.contract import HasEmbeddings
lazy from tsad_core.models.windows import spread_evenly
lazy from tsad_core.report.document import report_html

_STREAMED_ROWS = 200
_PROJECTED_ROWS = 2000


def timed(step: str, work: Callable[[], Any], repeats: int = 1) -> Any:
    start = time.perf_counter()
    made = work()
    print(json.dumps([step, (time.perf_counter() - start) / repeats]), flush=True)
    return made


def main(model: str, healthy_path: str, new_path: str) -> None:
    healthy = timed("read CSV", lambda: tsad.read(healthy_path))
    monitor = timed("train", lambda: tsad.fit(healthy, model))  # noqa: F821
    del healthy
    new = tsad.read(new_path)
    result = timed("score", lambda: monitor.score(new))
    timed("events at a new threshold", lambda: result.tuned(threshold=monitor.policy.threshold * 1.1).events)
    stream, rows = monitor.stream(), [new.frame[at : at + 1] for at in range(300, 300 + _STREAMED_ROWS)]
    stream.push(new.frame[:300])
    timed("one row in a stream", lambda: [stream.push(row) for row in rows], len(rows))
    if model == "auto":
        time_views(result)


def time_views(result: tsad.Result) -> None:
    explanation = result.explain(len(result.events))
    timed("event card", lambda: (explanation.sentence, explanation.relations, explanation.figure()))
    timed("look-alikes", lambda: explanation.look_alikes)
    timed("report", lambda: report_html(result))
    timed("scores as CSV", lambda: exports.table_bytes(exports.row_table(result.to_frame())))
    rows = spread_evenly(np.arange(len(result.data)), _PROJECTED_ROWS)
    _, codes = result.view(result.monitor.offering(HasEmbeddings).embed, rows)
    for method in METHODS:
        timed(f"project with {method}", lambda method=method: project(codes, method))  # type: ignore[misc]


if __name__ == "__main__":
    main(*sys.argv[1:])
