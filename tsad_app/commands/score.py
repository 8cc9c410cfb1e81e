"""Score a file with a trained model."""

import argparse
from pathlib import Path

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core import exports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="one or more files of one machine")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SCORES.csv", help="score and alarm by row")
    parser.add_argument("--events", type=Path, metavar="EVENTS.csv", help="also write one row an event")
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs([arguments.output, arguments.events], [arguments.model, *arguments.files])
    monitor = shared.tuned(tsad.load(arguments.model), arguments)
    data = tsad.read(arguments.files, remembered=monitor.provenance.reading, **dict(arguments.read))
    say(data.notes)
    with progress_bar("Scoring") as progress:
        result = monitor.score(data, progress=progress)
    exports.write_table(arguments.output, exports.row_table(result.to_frame()))
    if arguments.events:
        exports.write_table(arguments.events, exports.events_table(result.events))
    print(result)
