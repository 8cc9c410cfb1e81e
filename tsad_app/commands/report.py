"""The `tsad report` command."""

import argparse
from pathlib import Path

from tsad_app.commands import arguments as shared
from tsad_app.commands.score import score_files
from tsad_app.commands.terminal import say
from tsad_core.review import Review, read_verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html", help="the file to write")
    parser.add_argument("--verdicts", type=Path, metavar="VERDICTS.csv", help="as exported from the Review page")
    parser.add_argument(
        "--event", type=int, action="append", metavar="N", help="give this event a card (default: the main 20)"
    )
    parser.add_argument("--title", default="", metavar="TEXT", help="the report's heading")
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs(arguments, [arguments.output], [arguments.model, arguments.verdicts, *arguments.files])
    result = score_files(shared.tuned_model(arguments), arguments)
    review = read_verdicts(arguments.verdicts, result.data) if arguments.verdicts else Review()
    if outside := review.outside(result.data):
        say([f"{outside:,} of the {len(review):,} verdicts lie outside this data."])
    names = {"data": ", ".join(path.name for path in arguments.files), "model": arguments.model.name}
    result.report(arguments.output, review, events=arguments.event, title=arguments.title, names=names)
    print(f"{result}\nSaved {arguments.output}")
