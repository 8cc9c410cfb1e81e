"""Verdicts from a file."""

import re
from pathlib import Path
from typing import IO

from tsad_core import exports
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import read_cells
from tsad_core.prepare.timeline import read_period
from tsad_core.review.review import Review
from tsad_core.review.verdict import MOST_VERDICTS, Verdict

_LAYOUT = "A file of verdicts is a CSV or Excel table with the columns first, last, verdict and note."


def read_verdicts(source: str | Path | IO[bytes], data: Dataset | None = None) -> Review:
    """Verdicts from a table such as `Review.save` writes.

    Args:
        source: CSV or Excel, with the columns first, last and verdict, and optionally note, missed, run and sensor.
        data: The recording. With it, times may also be written as its own are, such as 25.03.2025.

    Example:
        read_verdicts("verdicts.csv").events(result)
    """
    header, *rows = read_cells(source) or [[]]
    header = [name.strip().lower() for name in header]
    if not {"first", "last", "verdict"} <= set(header):
        raise TsadError(_LAYOUT)
    if len(rows) > MOST_VERDICTS:
        raise TsadError(f"The file has more than the limit of {MOST_VERDICTS:,} verdicts.")
    verdicts = []
    for number, row in enumerate(rows, 2):
        try:
            verdicts.append(_from_line(dict(zip(header, row, strict=True)), data))
        except TsadError as error:
            raise TsadError(f"Row {number} of the verdicts: {error}") from error
    return Review().adding(verdicts)


def _from_line(line: dict[str, str], data: Dataset | None) -> Verdict:
    note, run, sensor = (_as_typed(line.get(name, "")) for name in ("note", "run", "sensor"))
    missed = line.get("missed", "").strip().lower() in ("true", "yes", "1")
    ends = line["first"].strip(), line["last"].strip()
    first, last = ends if data is None or ends[0].isdecimal() else read_period(ends, data)
    return Verdict(first, last, line["verdict"].strip().lower(), note, missed, run, sensor)


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell.removeprefix("'") if re.match(exports.FORMULA_START, cell) else cell
