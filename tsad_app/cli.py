"""Find and explain anomalies in multivariate sensor data. With no command, open the dashboard."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tsad_app.commands import dashboard
lazy from tsad_core import TsadError

VERSION = "0.2.0"
COMMANDS = {  # each is a module in tsad_app.commands
    "setup": "Propose how to train on one long file, with reasons; and train so.",
    "train": "Train a model on healthy data.",
    "score": "Score a file with a trained model.",
    "report": "Write a report on a file: one HTML page that opens offline and prints.",
    "watch": "Follow a growing file, and print events as JSON lines.",
    "service": "Watch many machines unattended, keep their findings and send messages.",
    "evaluate": "Judge models on a file, beside the PCA baseline.",
    "fleet": "Train and score a model for each of many machines.",
    "fetch": "Copy readings from a SQL database or Prometheus to a file.",
    "models": "List the models, or one model's settings.",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """Only a command among the words is imported, since the library takes a second to load."""
    parser = argparse.ArgumentParser(
        prog="tsad", description=__doc__, epilog="`tsad COMMAND --help` lists a command's options."
    )
    parser.add_argument("--version", action="version", version=f"tsad {VERSION}")
    dashboard.add_arguments(parser)
    parser.set_defaults(run=dashboard.run)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if name in words:
            command = import_module(f"tsad_app.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console's code page may lack a sensor's letters
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        return _PIPE_CLOSED
    except OSError as error:  # such as a full disk behind standard output
        print(f"tsad: {error}", file=sys.stderr)
        return 1


def _run(words: Sequence[str]) -> int:
    arguments = build_parser(words).parse_args(words)
    try:
        status = arguments.run(arguments) or 0
    except TsadError as error:
        print(f"tsad: {error}", file=sys.stderr)
        return 1
    print(end="", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
