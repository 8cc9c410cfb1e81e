"""The `tsad score` command."""

import argparse
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

import tsad_core as tsad
from tsad_app.commands import arguments as shared
from tsad_app.commands.terminal import progress_bar, say
from tsad_core import exports
from tsad_core.engine import NO_CONDITIONS, STATES
from tsad_core.ingest import LIMITS, FileChunks, NeedsWholeFile
from tsad_core.live import Runner
from tsad_core.plurals import counted
lazy from tsad_core.explain import condition_sentence

WHOLE_FILE_BYTES = 500 << 20  # a larger file is worked through in chunks
_MOST_SAID = 5  # conditions


class Found(NamedTuple):
    events: pd.DataFrame
    conditions: pd.DataFrame
    last: Any  # the last row's time or number
    summary: str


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
    table: dict[str, Any] = {"type": shared.table_path}
    parser.add_argument("--conditions", **table, metavar="CONDITIONS.csv", help="also write one row a condition")
    parser.add_argument("--expected", **table, metavar="EXPECTED.csv", help="also write what each sensor should read")
    parser.add_argument(
        "--chunks",
        action=argparse.BooleanOptionalAction,
        help=f"work through the file in pieces, in little memory (default: above {WHOLE_FILE_BYTES >> 20} MB)",
    )
    shared.add_reading(parser)
    shared.add_tuning(parser)


def run(arguments: argparse.Namespace) -> None:
    outputs = [arguments.output, arguments.events, arguments.conditions, arguments.expected]
    shared.check_outputs(arguments, outputs, [arguments.model, *arguments.files])
    monitor = shared.tuned_model(arguments)
    if (arguments.conditions or arguments.expected) and not monitor.has_conditions:
        raise tsad.TsadError(NO_CONDITIONS)
    found = _score_as_size_allows(monitor, arguments)
    if arguments.events:
        exports.write_table(arguments.events, exports.events_table(found.events))
    if arguments.conditions:
        exports.write_table(arguments.conditions, exports.conditions_table(found.conditions))
    standing = found.conditions[found.conditions["cleared"].isna()].sort_values("size", ascending=False)
    said = [condition_sentence(monitor, fields, found.last) for _, fields in standing.head(_MOST_SAID).iterrows()]
    print(found.summary, *said, f"Saved {' and '.join(map(str, filter(None, outputs)))}", sep="\n")


def score_files(monitor: tsad.Monitor, arguments: argparse.Namespace) -> tsad.Result:
    data = tsad.read(arguments.files, remembered=monitor.provenance.reading, **shared.reading(arguments))
    say(data.notes)
    with progress_bar("Scoring") as progress:
        return monitor.score(data, progress=progress)


def _score_as_size_allows(monitor: tsad.Monitor, arguments: argparse.Namespace) -> Found:
    """Writes the tables that have a line for each row."""
    (file, *more), chunks = arguments.files, arguments.chunks
    if chunks and more:
        raise tsad.TsadError("--chunks takes a single file. Score the files one at a time, or leave it out.")
    if chunks and arguments.expected:
        raise tsad.TsadError("--expected needs the whole file at once. Leave out --chunks.")
    large = not (more or arguments.expected) and file.is_file() and file.stat().st_size > WHOLE_FILE_BYTES
    if chunks or (chunks is None and large):
        try:
            return _score_chunks(monitor, arguments)
        except NeedsWholeFile:
            if chunks or file.stat().st_size > LIMITS["bytes"]:
                raise
            say(["The file's layout or order doesn't allow chunks, so it is read whole."])
    result = score_files(monitor, arguments)
    exports.write_table(arguments.output, exports.row_table(result.to_frame()))
    if arguments.expected:
        exports.write_table(arguments.expected, exports.expected_table(result))
    return Found(result.events, result.conditions, result.index[-1], repr(result))


def _score_chunks(monitor: tsad.Monitor, arguments: argparse.Namespace) -> Found:
    source = FileChunks(arguments.files[0], monitor.provenance.reading, **shared.reading(arguments))
    runner, ended, states, notices = Runner(monitor.stream(), source), [], np.zeros(len(STATES), int), {}
    news, last = list[pd.DataFrame](), None

    def tables(bar: tqdm) -> Iterator[pd.DataFrame]:
        nonlocal last
        for update, changes, notes in runner:
            say(notes)
            ended.extend(update.ended)
            states[:] += np.bincount(update.codes, minlength=len(STATES))
            notices.update({change["id"]: change["message"] for change in changes if change["type"] == "notice"})
            bar.update(len(update))
            news.append(update.conditions)
            if len(update):
                last = update.index[-1]
                yield exports.row_table(update.to_frame())
        if states.sum() == states[STATES.index("no data")] + states[STATES.index("warming up")]:
            raise tsad.TsadError("No row could be scored: the readings are missing, or the gaps too frequent.")

    with tqdm(desc="Scoring", unit=" rows", unit_scale=True, mininterval=2) as bar:
        exports.write_table(arguments.output, tables(bar))
    shares = ", ".join(f"{n / states.sum():.1%} {state}" for state, n in zip(STATES, states, strict=True) if n)
    told = pd.concat([*filter(len, news), runner.stream.conditions])
    conditions = told[~told.index.duplicated(keep="last")].sort_index()
    counts = counted(len(ended), "event") + f", {counted(len(conditions), 'condition')}" * bool(len(conditions))
    summary = "\n".join([f"Result({states.sum():,} rows, {counts}; {shares})", *notices.values()])
    return Found(runner.stream.table(ended), conditions, last, summary)
