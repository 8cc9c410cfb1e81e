"""The `tsad train` command."""

import argparse
from pathlib import Path

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core.api import fit_tuned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_files(parser, "HEALTHY")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    shared.add_training(parser)
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs(arguments, [arguments.output], [*arguments.files, arguments.prior])
    keywords = shared.training_keywords(arguments)
    data = tsad.read(arguments.files, **shared.reading(arguments))
    say(data.notes)
    with progress_bar("Preparing") as progress:
        monitor = fit_tuned(data, shared.tuning(arguments, data.sensors), progress=progress, **keywords)
    monitor.save(arguments.output)
    print(f"{monitor}\nSaved {arguments.output}")
