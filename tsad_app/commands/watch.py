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

import pandas as pd
from filelock import FileLock, Timeout

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import say
from tsad_core.engine import Stream, Update
from tsad_core.errors import Damaged
from tsad_core.live import Follower, Lines, whole_lines
from tsad_core.storage import read_archive, replacing, write_archive

_POLL_SECONDS = 0.25
_RAISED_FIELDS = ("onset", "raised", "peak", "sensors")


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
    stream, reading = monitor.stream(learn=arguments.learn), (monitor.provenance.reading, shared.reading(arguments))
    if str(arguments.file) == "-":
        if arguments.state:
            raise tsad.TsadError("Standard input has no place to go back to. Leave out --state, or follow a file.")
        return _read_input(stream, Lines(*reading))
    place = arguments.state or arguments.model.with_name(f"{arguments.model.name}.{arguments.file.name}.watch")
    shared.check_outputs(arguments, [place], [arguments.model, arguments.file])
    if not arguments.file.is_file() and not place.exists():
        raise tsad.TsadError(f"There is no file {arguments.file}. Check the path.")
    with _alone(place):
        follower = Follower(arguments.file, *reading)
        stream = _resume(place, stream, follower) if place.exists() else stream
        return _follow(stream, follower, place, arguments.once)


def json_lines(stream: Stream, update: Update) -> str:
    """A line as each event is raised, and another once it is over."""
    table = stream.table([event for _, event in update.changes]).drop(columns=["first_row", "last_row"])
    lines = []
    for (kind, event), row in zip(update.changes, table.to_dict("records"), strict=True):
        fields = {name: _plain(value) for name, value in row.items() if kind == "ended" or name in _RAISED_FIELDS}
        lines.append(json.dumps({"type": kind, "event": event.number} | fields) + "\n")
    return "".join(lines)


def _follow(stream: Stream, follower: Follower, place: Path, once: bool) -> None:
    """The place moves on just after the events are printed, and a signal to stop waits for both."""
    absent: list[str] = []
    with _deferred_signals() as received:
        while not received:
            if (data := follower.read()) is None:
                if once:
                    return
                time.sleep(_POLL_SECONDS)
                continue
            update = stream.push(data)
            absent = _say_absent(stream, absent)
            with replacing(place) as draft:
                state = {"file": str(follower.path.absolute()), "follower": follower.state(), "stream": stream.state()}
                write_archive(draft, "watch", state)
                _print(stream, update)


def _read_input(stream: Stream, lines: Lines) -> None:
    waiting, absent = b"", list[str]()
    while written := cast(io.BufferedReader, sys.stdin.buffer).read1(1 << 20):
        whole = whole_lines(waiting := waiting + written)
        if whole:
            waiting = waiting[len(whole) :]
            _print(stream, stream.push(lines.read(whole)))
            absent = _say_absent(stream, absent)
    if waiting:
        _print(stream, stream.push(lines.read(waiting)))
    _print(stream, stream.finish())


def _resume(place: Path, fresh: Stream, follower: Follower) -> Stream:
    def restore(state: dict[str, Any]) -> Stream:
        if state["file"] != str(follower.path.absolute()):
            raise tsad.TsadError(f"It was kept for {state['file']}.")
        if (state["stream"]["learner"] is not None) != fresh.learns:
            raise tsad.TsadError("It was kept with another choice of --learn.")
        follower.restore(state["follower"])
        return Stream.from_state(state["stream"], fresh.monitor)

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


def _print(stream: Stream, update: Update) -> None:
    if not update.changes:
        return
    try:
        print(json_lines(stream, update), end="", flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits
        raise tsad.TsadError(f"Could not print events: {error.strerror}. They will come again next time.") from error


def _say_absent(stream: Stream, said: list[str]) -> list[str]:
    say(f"{name} is not in the data, so it is not monitored." for name in stream.absent if name not in said)
    return stream.absent


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return value
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, pd.Timedelta) else value
