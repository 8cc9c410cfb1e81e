"""A maintenance log: when the machine failed, and what."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import read_cells, read_time

MOST_FAILURES = 10_000
_COLUMNS = {
    "component": r"components?|parts?|assembly|sub-?system|equipment",
    "sensors": r"sensors?|tags?",
    "run": r"run",
}


@dataclass(frozen=True)
class Failure:
    """One entry of a maintenance log.

    Args:
        time: When it failed; a row number where the data has no time. A date alone stands for the start of that day.
        component: What failed. A finding that its repair ends is no warning of its next failure.
        sensors: Names, or patterns such as "Gen_*". If given, only findings that name one of them count.
        run: Which run, where the recording has several that overlap in time.

    Example:
        Failure("2016-10-27 16:26", "generator", sensors=("Gen_*",))
    """

    time: int | str
    component: str = ""
    sensors: tuple[str, ...] = ()
    run: str = ""

    def __post_init__(self) -> None:
        given = re.split("[,;]", self.sensors) if isinstance(self.sensors, str) else self.sensors
        object.__setattr__(self, "sensors", tuple(filter(None, map(str.strip, given))))


def read_failures(source: str | Path | IO[bytes], data: Dataset) -> list[Failure]:
    """The failures in a maintenance log.

    Args:
        source: CSV or Excel. The first column of times says when, and `component`, `sensors` and `run` are used if
            there. Without a header, a second column is the component.
        data: The recording. Times are read as its own are written, and in its zone.

    Example:
        failures = read_failures("log.csv", result.data)
    """
    rows = read_cells(source)
    if len(rows) > MOST_FAILURES + 1:
        raise TsadError(f"The log has more than the limit of {MOST_FAILURES:,} failures.")
    has_header = bool(rows) and _time_column(rows[:1], [], data) is None
    header, body = ([name.strip().lower() for name in rows[0]], rows[1:]) if has_header else ([], rows)
    if (when := _time_column(body, header, data)) is None:
        kind = "dates, such as 2025-03-25" if data.has_time else "row numbers, as this data has no times"
        raise TsadError(f"A maintenance log needs a column of {kind}. It may also have component and sensors.")
    columns = {
        field: at for field, names in _COLUMNS.items() for at, name in enumerate(header) if re.fullmatch(names, name)
    }
    columns |= {"component": 1} if not header and when == 0 and len(body[0]) > 1 else {}
    failures = []
    for number, row in enumerate(body, 1 + has_header):
        try:
            time = read_time(row[when], data)
        except TsadError as error:
            raise TsadError(f"Row {number} of the log: {error}") from error
        fields = {field: row[at].strip() for field, at in columns.items()}
        failures.append(Failure(time if isinstance(time, int) else str(time), **fields))  # type: ignore[arg-type]
    return failures


def _time_column(rows: list[list[str]], header: list[str], data: Dataset) -> int | None:
    """The first column whose first cell has the form of a time, or of a row number; but one named so comes first."""
    form = r".*(\d\W\d\d?\W\d|[a-z]{3}.*\d{4}\b|\d{4}-\d\d).*" if data.has_time else r"\d+"
    fitting = [at for at, cell in enumerate(rows[0] if rows else []) if re.fullmatch(form, cell.strip().lower())]
    named = [at for at in fitting if header and re.search("fail|time|dat|row", header[at])]
    return next(iter(named + fitting), None)
