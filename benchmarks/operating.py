"""Time the stream, explanations, the report and the exports on a generated plant of 50 sensors, in CPU seconds.

python benchmarks/operating.py [--rows 1000000] [--model auto] [--no-excel]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tsad_core as tsad
from tsad_core import exports
from tsad_core.explain.drift import drift
from tsad_core.figures.explanation import heatmap_figure
from tsad_core.report.document import report_html
from tsad_core.review import Review, Verdict

SENSORS, HEALTHY_ROWS, STREAMED_ROWS = 50, 10_000, 300


def plant(rows: int) -> pd.DataFrame:
    """After the healthy rows, one row in a hundred starts a short fault."""
    random = np.random.default_rng(0)
    values = lfilter([1], [1, -0.8], random.normal(size=(rows, 8)), axis=0) @ random.normal(size=(8, SENSORS))
    values += random.normal(size=values.shape)
    for start in range(HEALTHY_ROWS + 50, rows, 100):
        values[start : start + 10, random.integers(SENSORS)] += 30
    return pd.DataFrame(values, pd.date_range("2025-01-01", periods=rows, freq="min")).add_prefix("tag")


def timed(name: str, work: Callable[[], Any]) -> Any:
    start = time.process_time()
    made = work()
    size = f", {len(made) / 1e6:.1f} MB" if isinstance(made, str | bytes) and len(made) > 1e5 else ""
    print(f"{name}: {time.process_time() - start:.2f} s{size}", flush=True)
    return made


def time_stream(monitor: tsad.Monitor, new: pd.DataFrame) -> None:
    stream, rows = monitor.stream(), [new[at : at + 1] for at in range(1000, 1000 + STREAMED_ROWS)]
    stream.push(new[:1000])
    start = time.process_time()
    for row in rows:
        stream.push(row)
    print(f"one row in a stream: {(time.process_time() - start) / len(rows) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--no-excel", action="store_true")
    arguments = parser.parse_args()
    recording = plant(HEALTHY_ROWS + arguments.rows)
    monitor, new = tsad.fit(recording[:HEALTHY_ROWS], arguments.model), recording[HEALTHY_ROWS:]
    time_stream(monitor, new)
    result = monitor.score(new)
    spans = result.events[["first_row", "last_row"]].to_numpy().tolist()
    print(f"{len(new):,} rows, {len(spans):,} events")
    explanation = result.explain(len(spans))
    timed("sentence, similar events and relations", lambda: (explanation.sentence, explanation.relations))
    explanation.figure()  # Plotly loads its validators once
    timed("card and heatmap", lambda: (explanation.figure(), heatmap_figure(explanation)))
    timed("look-alikes", lambda: explanation.look_alikes)
    timed("drift", lambda: drift(result))
    review = Review(tuple(Verdict.on_rows(result.data, first, last + 1, "fault") for first, last in spans))
    timed("a verdict for every event, matched", lambda: review.events(result))
    timed("report", lambda: report_html(result, review))
    table = exports.row_table(result.to_frame())
    timed("scores as CSV", lambda: exports.table_bytes(table))
    if not arguments.no_excel:
        timed("scores as Excel", lambda: exports.table_bytes(table, excel=True))


if __name__ == "__main__":
    main()
