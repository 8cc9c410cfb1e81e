"""Scores, events and filled readings as CSV and Excel. Text that looks like a formula stays text."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.files import replacing
from tsad_core.result import Result

SHEET_ROWS = 1_048_575  # below the header; further rows go on to another sheet
FORMULA_START = r"^('*[=+\-@\t\r])"  # a CSV cell that starts so gets an apostrophe in front

_EXCEL_EPOCH = pd.Timestamp("1899-12-30")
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


def filled_table(result: Result) -> pd.DataFrame:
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
    write = _write_excel if Path(path).suffix.lower() == ".xlsx" else _write_csv
    with replacing(path) as draft, draft.open("wb") as file:
        write(file, iter([parts] if isinstance(parts, pd.DataFrame) else parts))


def table_bytes(table: pd.DataFrame, *, excel: bool = False) -> bytes:
    file = io.BytesIO()
    (_write_excel if excel else _write_csv)(file, iter([table]))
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


def _write_excel(file: IO[bytes], parts: Iterator[pd.DataFrame]) -> None:
    import xlsxwriter

    first = next(parts)
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet, row = _add_sheet(book, first), 0
        for part in chain([first], parts):
            writers = [_excel_writer(column) for _, column in part.items()]
            for cells in pl.DataFrame([_excel_column(column) for _, column in part.items()]).iter_rows():
                if row == SHEET_ROWS:
                    sheet, row = _add_sheet(book, first), 0
                row += 1
                for at, cell in enumerate(cells):
                    if cell is not None:
                        getattr(sheet, writers[at])(row, at, cell)


def _add_sheet(book: Any, table: pd.DataFrame) -> Any:
    """Excel knows no time zones, so times are by the wall clock and the header names their zone."""
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    for at, (name, column) in enumerate(table.items()):
        zone, timed = getattr(column.dtype, "tz", None), column.dtype.kind == "M"
        title = f"{name} ({zone})" if zone else str(name)
        style = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}) if timed else None
        sheet.set_column(at, at, max(20 if column.dtype.kind in "MO" else 12, min(len(title) + 2, 40)), style)
        sheet.write_string(0, at, title, bold)
    sheet.freeze_panes(1, 0)
    return sheet


def _excel_writer(column: pd.Series) -> str:
    """Chosen by type, as XlsxWriter's own `write` would take some text for a formula or a link."""
    kind = column.dtype.kind
    return "write_boolean" if kind == "b" else "write_number" if kind in "iufM" else "write_string"


def _excel_column(column: pd.Series) -> pl.Series:
    if column.dtype.kind == "M":
        column = (column.dt.tz_localize(None) - _EXCEL_EPOCH).dt.total_seconds().div(86400).rename(column.name)
    if column.dtype.kind == "f":
        column = column.where(np.isfinite(column))
    return pl.Series(column if column.dtype.kind in "biuf" else column.astype("str"))
