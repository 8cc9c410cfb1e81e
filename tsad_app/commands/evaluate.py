"""The `tsad evaluate` command."""

import argparse
from pathlib import Path
from typing import Any

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.evaluate import BASELINE, Comparison, compare, fit_baseline
from tsad_core.exports import write_table
from tsad_core.review import Review, read_verdicts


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
    shared.add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    paths = [arguments.model, *arguments.beside]
    inputs = [*paths, *arguments.files, *arguments.healthy, arguments.verdicts]
    shared.check_outputs(arguments, [arguments.output], inputs)
    monitors = {str(path): shared.load_model(path) for path in paths}
    first = monitors[str(arguments.model)]
    if arguments.healthy:
        healthy = tsad.read(arguments.healthy, remembered=first.provenance.reading)
        monitors[f"{BASELINE} baseline"] = fit_baseline(first, healthy)
    elif all(monitor.model != BASELINE for monitor in monitors.values()):
        raise tsad.TsadError(
            f"A model is always judged beside the {BASELINE} baseline. "
            "Add --healthy with the file that the model was trained on."
        )
    data = tsad.read(arguments.files, remembered=first.provenance.reading, **shared.reading(arguments))
    say(data.notes)
    review = read_verdicts(arguments.verdicts, data) if arguments.verdicts else Review()
    results = {}
    for name, monitor in monitors.items():
        with progress_bar("Scoring") as progress:
            results[name] = monitor.score(data, progress=progress)
    comparison = compare(results, review.labels(results[str(arguments.model)].data), arguments.allow)
    if arguments.output:
        write_table(arguments.output, comparison.table().reset_index())
    print(_summary(comparison))


def _summary(comparison: Comparison) -> str:
    table, agreement = comparison.table(text=True).rename_axis(None), comparison.agreement
    lines = [table.to_string(col_space=12), ""]
    if len(comparison.results) > 1 and len(agreement):
        lines.append(
            f"The models all agree on {agreement.all(axis=1).sum():,} of {len(agreement):,} stretches with events."
        )
    return "\n".join(lines + comparison.notes)
