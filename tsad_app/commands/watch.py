"""The `tsad watch` command."""

import argparse
import json
import sys
import time
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import deferred_signals
from tsad_core import TsadError
from tsad_core.ingest import ByteStream
from tsad_core.live import Runner, Step, Watch, watching_alone
from tsad_core.prepare import nanoseconds

_POLL_SECONDS = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="a text table that grows; - for standard input")
    parser.add_argument("--state", type=Path, metavar="PATH", help="where to keep the place (default: beside MODEL)")
    parser.add_argument("--once", action="store_true", help="stop at the end of the file; the next run goes on there")
    parser.add_argument("--learn", action="store_true", help="let an rrcf model learn as it goes")
    parser.add_argument("--silence", metavar="TIME", help="say when no row has come for so long (default: 30 steps)")
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    monitor, reading = shared.tuned_model(arguments), shared.reading(arguments)
    stream = monitor.stream(learn=arguments.learn)
    patience = nanoseconds(arguments.silence, "--silence") / 1e9 if arguments.silence else None
    if str(arguments.file) == "-":
        if arguments.state:
            raise TsadError("Standard input has no place to go back to. Leave out --state, or follow a file.")
        source = ByteStream(cast(BufferedIOBase, sys.stdin.buffer), monitor.provenance.reading, **reading)
        runner = Runner(stream, source, patience)
        while not runner.finished:
            for step in runner:
                _print(step)
        return
    saved = arguments.state or arguments.model.with_name(f"{arguments.model.name}.{arguments.file.name}.watch")
    shared.check_outputs(arguments, [saved], [arguments.model, arguments.file])
    if not arguments.file.is_file() and not saved.exists():
        raise TsadError(f"There is no file {arguments.file}. Check the path.")
    with watching_alone(saved):
        _follow(Watch(stream, arguments.file, saved, reading, patience), arguments.once)


def _follow(watch: Watch, once: bool) -> None:
    """A signal to stop waits until the findings are printed and the place is saved."""
    with deferred_signals() as received:
        while not received:
            if step := watch.runner.step():
                with watch.moving_on():
                    _print(step)
            elif once:
                return
            else:
                time.sleep(_POLL_SECONDS)


def _print(step: Step) -> None:
    try:
        print(*(json.dumps(change) + "\n" for change in step.changes), sep="", end="", flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits
        raise TsadError(f"Could not print findings: {error.strerror}. They will come again next time.") from error
