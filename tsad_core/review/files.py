"""Verdicts from a file."""

import re
from pathlib import Path
from typing import IO

import pandas as pd

from tsad_core import exports
from tsad_core.errors import TsadError
from tsad_core.review.review import Review
from tsad_core.review.verdict import MOST_VERDICTS, Verdict


def read_verdicts(source: str | Path | IO[bytes]) -> Review:
    """From a CSV file with the columns first, last and verdict, and optionally note, missed and run."""
    layout = "A file of verdicts is a UTF-8 CSV file with the columns first, last, verdict and note."
    try:
        table = pd.read_csv(source, dtype=str, keep_default_na=False, encoding="utf-8-sig", nrows=MOST_VERDICTS + 1)
    except OSError as error:
        raise TsadError(f"Could not open the verdicts: {error.strerror}.") from error
    except ValueError as error:
        raise TsadError(layout) from error
    if not {"first", "last", "verdict"} <= set(table.columns):
        raise TsadError(layout)
    if len(table) > MOST_VERDICTS:
        raise TsadError(f"The file has more than the limit of {MOST_VERDICTS:,} verdicts.")
    return Review().adding(_from_line(line, number) for number, line in enumerate(table.to_dict("records"), 2))


def _from_line(line: dict[str, str], number: int) -> Verdict:
    note, run, sensor = (_as_typed(line.get(name, "")) for name in ("note", "run", "sensor"))
    missed = line.get("missed", "").strip().lower() in ("true", "yes", "1")
    try:
        return Verdict(
            line["first"].strip(), line["last"].strip(), line["verdict"].strip().lower(), note, missed, run, sensor
        )
    except TsadError as error:
        raise TsadError(f"Row {number} of the verdicts: {error}") from error


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell.removeprefix("'") if re.match(exports.FORMULA_START, cell) else cell
