"""Train a model on healthy data."""

import argparse
from pathlib import Path

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("healthy", type=Path, nargs="+", metavar="HEALTHY", help="one or more files of one machine")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    shared.add_training(parser)
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs([arguments.output], arguments.healthy)
    keywords = shared.training_keywords(arguments)
    data = tsad.read(arguments.healthy, **dict(arguments.read))
    say(data.notes)
    with progress_bar("Preparing") as progress:
        monitor = shared.tuned(tsad.fit(data, progress=progress, **keywords), arguments)
    monitor.save(arguments.output)
    print(f"{monitor}\nSaved {arguments.output}")
