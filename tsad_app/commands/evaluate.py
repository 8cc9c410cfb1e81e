"""The `tsad evaluate` command."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.evaluate import BASELINE, BackTest, Comparison, back_test, compare, fit_baseline, read_failures
from tsad_core.exports import write_table
from tsad_core.review import Review, read_verdicts

_MOST_LISTED = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    many: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--healthy", **many, metavar="FILE", help="what MODEL was trained on, to train the baseline")
    parser.add_argument("--beside", **many, metavar="MODEL", help="more models to compare")
    parser.add_argument("--allow", type=int, metavar="N", help="an equal alarm budget: N events for each model")
    parser.add_argument(
        "-o", "--output", type=shared.table_path, metavar="METRICS.csv", help="also write the metrics as numbers"
    )
    parser.add_argument("--verdicts", type=Path, metavar="VERDICTS.csv", help="verdicts that count as labels")
    log = parser.add_argument_group("back-test against a maintenance log")
    log.add_argument("--failures", type=Path, metavar="LOG.csv", help="dates of failures, with optional component")
    log.add_argument("--horizon", metavar="TIME", help="a finding warns of a failure up to this long after it ends")
    table: dict[str, Any] = {"type": shared.table_path, "metavar": "OUT.csv"}
    log.add_argument("--warnings", **table, help="also write each failure's warning")
    log.add_argument("--findings", **table, help="also write each finding, and what it led to")
    shared.add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    paths = [arguments.model, *arguments.beside]
    inputs = [*paths, *arguments.files, *arguments.healthy, arguments.verdicts, arguments.failures]
    shared.check_outputs(arguments, [arguments.output, arguments.warnings, arguments.findings], inputs)
    if not arguments.failures and (arguments.horizon or arguments.warnings or arguments.findings):
        raise tsad.TsadError("--horizon, --warnings and --findings belong to a back-test. Add --failures with the log.")
    monitors = {str(path): shared.load_model(path) for path in paths}
    first = monitors[str(arguments.model)]
    if arguments.healthy:
        healthy = tsad.read(arguments.healthy, remembered=first.provenance.reading)
        monitors[f"{BASELINE} baseline"] = fit_baseline(first, healthy)
    elif not arguments.failures and all(monitor.model != BASELINE for monitor in monitors.values()):
        raise tsad.TsadError(
            f"A model is always judged beside the {BASELINE} baseline. "
            "Add --healthy with the file that the model was trained on."
        )
    data = tsad.read(arguments.files, remembered=first.provenance.reading, **shared.reading(arguments))
    say(data.notes)
    review = read_verdicts(arguments.verdicts, data) if arguments.verdicts else Review()
    failures = read_failures(arguments.failures, data) if arguments.failures else []
    results = {}
    for name, monitor in monitors.items():
        with progress_bar("Scoring") as progress:
            results[name] = monitor.score(data, progress=progress)
    comparison = compare(results, review.labels(results[str(arguments.model)].data), arguments.allow)
    if arguments.output:
        write_table(arguments.output, comparison.table().reset_index())
    print(_summary(comparison))
    if failures:
        tests = {name: back_test(result, failures, arguments.horizon) for name, result in comparison.results.items()}
        own = back_test(results[str(arguments.model)], failures, arguments.horizon)
        for path, table in ((arguments.warnings, own.failures_table), (arguments.findings, own.findings_table)):
            if path:
                write_table(path, table())
        print(_back_test_summary(own, tests))


def _back_test_summary(own: BackTest, tests: dict[str, BackTest]) -> str:
    parts = ["", str(own), own.failures_table(text=True).to_string(index=False)]
    if len(wasted := own.findings_table(text=True).loc[own.led_to_nothing.index].drop(columns="Outcome")):
        parts.append(f"Led to nothing:\n{wasted.to_string(index=False, max_rows=_MOST_LISTED)}")
    if len(tests) > 1:
        parts.append(pd.DataFrame({name: test.totals for name, test in tests.items()}).to_string(col_space=12))
    return "\n\n".join(parts).removeprefix("\n")


def _summary(comparison: Comparison) -> str:
    table, agreement = comparison.table(text=True).rename_axis(None), comparison.agreement
    lines = [table.to_string(col_space=12), ""]
    if len(comparison.results) > 1 and len(agreement):
        lines.append(
            f"The models all agree on {agreement.all(axis=1).sum():,} of {len(agreement):,} stretches with events."
        )
    return "\n".join(lines + comparison.notes)
