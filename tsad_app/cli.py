"""Find and explain anomalies in multivariate sensor data. With no command, open the dashboard."""

import argparse
import sys
from collections.abc import Sequence

from tsad_app.commands import dashboard, evaluate, fleet, models, report, score, train, watch
from tsad_core import TsadError

COMMANDS = {
    "train": train,
    "score": score,
    "report": report,
    "watch": watch,
    "evaluate": evaluate,
    "fleet": fleet,
    "models": models,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tsad", description=__doc__)
    dashboard.add_arguments(parser)
    parser.set_defaults(run=dashboard.run)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except TsadError as error:
        print(f"tsad: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
