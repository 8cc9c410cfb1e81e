"""The `tsad watch` command."""

import argparse
import io
import json
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_core.engine import Stream, Update
from tsad_core.errors import Damaged
from tsad_core.ingest import ByteStream, FileTail
from tsad_core.storage import read_archive, replacing, write_archive

_POLL_SECONDS = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="a text table that grows; - for standard input")
    parser.add_argument("--state", type=Path, metavar="PATH", help="where to keep the place (default: beside MODEL)")
    parser.add_argument("--once", action="store_true", help="stop at the end of the file; the next run goes on there")
    parser.add_argument("--learn", action="store_true", help="let an rrcf model learn as it goes")
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    monitor = shared.tuned_model(arguments)
    stream = monitor.stream(learn=arguments.learn)
    remembered, options = monitor.provenance.reading, shared.reading(arguments)
    if str(arguments.file) == "-":
        if arguments.state:
            raise tsad.TsadError("Standard input has no place to go back to. Leave out --state, or follow a file.")
        return _read_input(stream, ByteStream(cast(io.BufferedReader, sys.stdin.buffer), remembered, **options))
    place = arguments.state or arguments.model.with_name(f"{arguments.model.name}.{arguments.file.name}.watch")
    shared.check_outputs(arguments, [place], [arguments.model, arguments.file])
    if not arguments.file.is_file() and not place.exists():
        raise tsad.TsadError(f"There is no file {arguments.file}. Check the path.")
    with _alone(place):
        stream, cursor = _resume(place, stream, arguments.file) if place.exists() else (stream, None)
        follower = FileTail(arguments.file, remembered, cursor=cursor, **options)
        return _follow(stream, follower, place, arguments.once)


def _follow(stream: Stream, follower: FileTail, place: Path, once: bool) -> None:
    """The place moves on just after the events are printed, and a signal to stop waits for both."""
    with _deferred_signals() as received:
        while not received:
            if (data := follower.read()) is None:
                if once:
                    return
                time.sleep(_POLL_SECONDS)
                continue
            update = stream.push(data)
            with replacing(place) as draft:
                state = {"file": str(follower.path.absolute()), "follower": follower.cursor, "stream": stream.state()}
                write_archive(draft, "watch", state)
                _print(update)


def _read_input(stream: Stream, source: ByteStream) -> None:
    while (data := source.read()) is not None:
        _print(stream.push(data))
    _print(stream.finish())


def _resume(place: Path, fresh: Stream, file: Path) -> tuple[Stream, dict[str, Any]]:
    def restore(state: dict[str, Any]) -> tuple[Stream, dict[str, Any]]:
        if state["file"] != str(file.absolute()):
            raise tsad.TsadError(f"It was kept for {state['file']}.")
        stream = Stream.from_state(state["stream"], fresh.monitor)
        if bool(stream.engine.learner) != bool(fresh.engine.learner):
            raise tsad.TsadError("It was kept with another choice of --learn.")
        return stream, state["follower"]

    try:
        return read_archive(place, "watch", restore)
    except tsad.TsadError as error:
        cause = (
            "It is damaged." if isinstance(error, Damaged) else str(error).partition(". ")[0].removesuffix(".") + "."
        )
        raise tsad.TsadError(f"Cannot go on from {place}. {cause} Delete it to start over, or give --state.") from error


@contextmanager
def _alone(place: Path) -> Iterator[None]:
    try:
        lock = FileLock(f"{place}.lock").acquire(blocking=False)
    except Timeout as error:
        raise tsad.TsadError(f"Another `tsad watch` is using {place}. Stop it, or give another --state.") from error
    except OSError as error:
        raise tsad.TsadError(f"Could not write {place}: {error.strerror}. Give another --state.") from error
    with lock:
        yield


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    received: list[int] = []
    before = {
        kind: signal.signal(kind, lambda got, _: received.append(got)) for kind in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)


def _print(update: Update) -> None:
    if not update.changes:
        return
    try:
        print(*map(json.dumps, update.changes), sep="\n", flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits
        raise tsad.TsadError(f"Could not print events: {error.strerror}. They will come again next time.") from error
