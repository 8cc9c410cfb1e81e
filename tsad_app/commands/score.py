"""The `tsad score` command."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from tqdm import tqdm

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core import exports
from tsad_core.engine import STATES
from tsad_core.ingest import LIMITS, FileChunks, NeedsWholeFile
from tsad_core.live import Runner
from tsad_core.plurals import counted

WHOLE_FILE_BYTES = 500 << 20  # a larger file is worked through in chunks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    shared.add_files(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=shared.table_path,
        required=True,
        metavar="SCORES.csv",
        help="score and alarm by row; .xlsx for Excel",
    )
    parser.add_argument("--events", type=shared.table_path, metavar="EVENTS.csv", help="also write one row an event")
    parser.add_argument(
        "--chunks",
        action=argparse.BooleanOptionalAction,
        help=f"work through the file in pieces, in little memory (default: above {WHOLE_FILE_BYTES >> 20} MB)",
    )
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs(arguments, [arguments.output, arguments.events], [arguments.model, *arguments.files])
    monitor = shared.tuned_model(arguments)
    events, said = _score_as_size_allows(monitor, arguments)
    if arguments.events:
        exports.write_table(arguments.events, exports.events_table(events))
    print(f"{said}\nSaved {' and '.join(map(str, filter(None, [arguments.output, arguments.events])))}")


def score_files(monitor: tsad.Monitor, arguments: argparse.Namespace) -> tsad.Result:
    data = tsad.read(arguments.files, remembered=monitor.provenance.reading, **shared.reading(arguments))
    say(data.notes)
    with progress_bar("Scoring") as progress:
        return monitor.score(data, progress=progress)


def _score_as_size_allows(monitor: tsad.Monitor, arguments: argparse.Namespace) -> tuple[pd.DataFrame, str]:
    """Writes the scores, and gives the events and a summary."""
    (file, *more), chunks = arguments.files, arguments.chunks
    if chunks and more:
        raise tsad.TsadError("--chunks takes a single file. Score the files one at a time, or leave it out.")
    if chunks or (chunks is None and not more and file.is_file() and file.stat().st_size > WHOLE_FILE_BYTES):
        try:
            return _score_chunks(monitor, arguments)
        except NeedsWholeFile:
            if chunks or file.stat().st_size > LIMITS["bytes"]:
                raise
            say(["The file's layout or order doesn't allow chunks, so it is read whole."])
    result = score_files(monitor, arguments)
    exports.write_table(arguments.output, exports.row_table(result.to_frame()))
    return result.events, repr(result)


def _score_chunks(monitor: tsad.Monitor, arguments: argparse.Namespace) -> tuple[pd.DataFrame, str]:
    source = FileChunks(arguments.files[0], monitor.provenance.reading, **shared.reading(arguments))
    runner, ended, states, notices = Runner(monitor.stream(), source), [], np.zeros(len(STATES), int), {}

    def tables(bar: tqdm) -> Iterator[pd.DataFrame]:
        for update, changes, notes in runner:
            say(notes)
            ended.extend(update.ended)
            states[:] += np.bincount(update.codes, minlength=len(STATES))
            notices.update({change["id"]: change["message"] for change in changes if change["type"] == "notice"})
            bar.update(len(update))
            if len(update):
                yield exports.row_table(update.to_frame())
        if states.sum() == states[STATES.index("no data")] + states[STATES.index("warming up")]:
            raise tsad.TsadError("No row could be scored: the readings are missing, or the gaps too frequent.")

    with tqdm(desc="Scoring", unit=" rows", unit_scale=True, mininterval=2) as bar:
        exports.write_table(arguments.output, tables(bar))
    shares = ", ".join(f"{n / states.sum():.1%} {state}" for state, n in zip(STATES, states, strict=True) if n)
    summary = f"Result({states.sum():,} rows, {counted(len(ended), 'event')}; {shares})"
    return runner.stream.table(ended), "\n".join([summary, *notices.values()])
