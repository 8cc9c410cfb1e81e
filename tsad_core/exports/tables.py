"""Scores, events and filled readings as CSV and Excel. Text that looks like a formula stays text."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pandas as pd
import polars as pl

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.exports.spreadsheet import write_workbook
from tsad_core.storage.files import replacing

FORMULA_START = r"^('*[=+\-@\t\r])"  # a CSV cell that starts so gets an apostrophe in front

_TIME_FORMAT = "%Y-%m-%d %H:%M:%S%.f"


def row_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame such as `result.to_frame()`, with its index as the first column."""
    name = "time" if isinstance(frame.index, pd.DatetimeIndex) else "row"
    while name in frame.columns:
        name += "_"
    return frame.reset_index(names=name)


def events_table(events: pd.DataFrame) -> pd.DataFrame:
    """A frame such as `result.events`, with the sensors as text and the duration as a number."""
    timed = pd.api.types.is_timedelta64_dtype(events["duration"])
    table = events.assign(
        duration=events["duration"].dt.total_seconds() if timed else events["duration"],
        cleared=events["cleared"] if timed else events["cleared"].convert_dtypes(),
        sensors=pd.array([", ".join(names) for names in events["sensors"]], dtype="str"),
    )
    return table.rename(columns={"duration": "duration_s" if timed else "duration_rows"}).reset_index()


def conditions_table(conditions: pd.DataFrame) -> pd.DataFrame:
    """A frame such as `result.conditions`. The name of its `rate` says what that is per."""
    timed = conditions["onset"].dtype.kind == "M"
    table = conditions if timed else conditions.assign(cleared=conditions["cleared"].convert_dtypes())
    return table.rename(columns={"rate": "rate_per_day" if timed else "rate_per_row"}).reset_index()


def expected_table(result: ScoredData) -> pd.DataFrame:
    """What each sensor should have read, in its own units. Drivers and states are left out."""
    if result.normal is None:
        raise TsadError("This model has not learnt what each sensor should read. Train it again for expected values.")
    return row_table(result.normal[list(result.monitor.limits)])


def filled_table(result: ScoredData) -> pd.DataFrame:
    """The readings, with the model's values in the gaps. The last column names the sensors filled in each row."""
    if not result.monitor.detector.takes_gaps or result.expected is None:
        raise TsadError(f"A {result.monitor.model} model does not fill gaps. Train tkae for that.")
    readings = result.data.frame.reindex(columns=result.monitor.sensors)
    filled = result.rows.missing & result.expected.notna().to_numpy()
    flagged = (pl.when(pl.Series(filled[:, at])).then(pl.lit(name)) for at, name in enumerate(readings.columns))
    names = pl.select(pl.concat_str(flagged, separator=", ", ignore_nulls=True)).to_series()
    table = row_table(readings.mask(filled, result.expected.to_numpy()))
    return table.assign(**{"filled sensors" if "filled" in table else "filled": names.to_pandas()})


def write_table(path: str | Path, parts: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
    """Write a table, or its parts one after another: as Excel if the name ends in .xlsx, else as CSV."""
    write = write_workbook if Path(path).suffix.lower() == ".xlsx" else _write_csv
    with replacing(path) as draft, draft.open("wb") as file:
        write(file, iter([parts] if isinstance(parts, pd.DataFrame) else parts))


def table_bytes(table: pd.DataFrame, *, excel: bool = False) -> bytes:
    file = io.BytesIO()
    (write_workbook if excel else _write_csv)(file, iter([table]))
    return file.getvalue()


def _write_csv(file: IO[bytes], parts: Iterator[pd.DataFrame]) -> None:
    for number, part in enumerate(parts):
        names = _inert(pl.Series(list(map(str, part.columns))))
        table = pl.DataFrame({name: _csv_column(column) for name, (_, column) in zip(names, part.items(), strict=True)})
        table.write_csv(file, include_header=number == 0, datetime_format=_TIME_FORMAT)


def _csv_column(column: pd.Series) -> pl.Series:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return _zoned_text(column)
    if column.dtype.kind in "biufM":
        return pl.Series(column)
    return _inert(pl.Series(column.astype("str")).cast(pl.String))


def _inert(text: pl.Series) -> pl.Series:
    return text.str.replace(FORMULA_START, "'$1")


def _zoned_text(times: pd.Series) -> pl.Series:
    """Wall-clock time and its offset. Polars cannot hold every zone that pandas can, such as a bare +05:30."""
    wall = times.dt.tz_localize(None)
    minutes = pl.Series((wall - times.dt.tz_convert(None)).dt.total_seconds() // 60).cast(pl.Int32)
    offsets = {m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes.drop_nulls().unique()}
    suffixes = minutes.replace_strict(offsets, return_dtype=pl.String).cast(pl.String)  # also when there are none
    return pl.Series(wall).dt.to_string(_TIME_FORMAT) + suffixes
