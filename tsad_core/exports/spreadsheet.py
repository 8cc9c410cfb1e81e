"""Write a long table as an Excel workbook.

XlsxWriter makes the workbook and its headers. It takes half a minute over a million rows, so Polars writes those.
"""

import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import IO

import numpy as np
import pandas as pd
import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from tsad_core.errors import TsadError

SHEET_ROWS = 1_048_575  # below the header; further rows go on to another sheet
SHEET_COLUMNS = 16_384

_EPOCH = pd.Timestamp("1899-12-30")
_LONGEST_TEXT = 32_767
_CELLS_AT_ONCE = 500_000
_TIME_STYLE = 1  # the first that the workbook uses


def write_workbook(file: IO[bytes], parts: Iterator[pd.DataFrame]) -> None:
    first, written = next(parts), 0
    if first.shape[1] > SHEET_COLUMNS:
        raise TsadError(
            f"Excel takes at most {SHEET_COLUMNS:,} columns, but the table has {first.shape[1]:,}. Save it as CSV."
        )
    with ExitStack() as stack:
        sheets = [stack.enter_context(tempfile.TemporaryFile())]
        for part in chain([first], parts):
            while len(part):
                sheet, row = divmod(written, SHEET_ROWS)
                if sheet == len(sheets):
                    sheets.append(stack.enter_context(tempfile.TemporaryFile()))
                count = min(len(part), SHEET_ROWS - row, _CELLS_AT_ONCE // part.shape[1])
                sheets[sheet].write(_rows_xml(part.iloc[:count], row + 2))
                part, written = part.iloc[count:], written + count
        _assemble(file, _headers_only(first, len(sheets)), sheets)


def _headers_only(table: pd.DataFrame, sheets: int) -> io.BytesIO:
    """Excel knows no time zones, so times are by the wall clock and the header names their zone."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        time, bold = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}), book.add_format({"bold": True})
        for sheet in [book.add_worksheet() for _ in range(sheets)]:
            sheet.freeze_panes(1, 0)
            for at, (name, column) in enumerate(table.items()):
                zone, kind = getattr(column.dtype, "tz", None), column.dtype.kind
                title = f"{name} ({zone})" if zone else str(name)
                width = max(20 if kind in "MO" else 12, min(len(title) + 2, 40))
                sheet.set_column(at, at, width, time if kind == "M" else None)
                sheet.write_string(0, at, title, bold)
    return file


def _assemble(file: IO[bytes], headers: IO[bytes], sheets: Sequence[IO[bytes]]) -> None:
    rows_of = {f"xl/worksheets/sheet{number}.xml": rows for number, rows in enumerate(sheets, 1)}
    with zipfile.ZipFile(headers) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name in source.namelist():
            if (rows := rows_of.get(name)) is None:
                book.writestr(name, source.read(name))
                continue
            head, end, tail = re.sub(rb"<dimension [^>]*>", b"", source.read(name)).partition(b"</sheetData>")
            with book.open(name, "w", force_zip64=rows.tell() > zipfile.ZIP64_LIMIT // 2) as member:
                member.write(head)
                rows.seek(0)
                shutil.copyfileobj(rows, member)
                member.write(end + tail)


def _rows_xml(table: pd.DataFrame, first: int) -> bytes:
    number = pl.int_range(first, first + len(table), eager=True).cast(pl.String)
    cells = [
        pl.format(f'<c r="{xl_col_to_name(at)}{{}}"{cell}</c>', number, values)
        for at, (cell, values) in enumerate(_cells(column) for _, column in table.items())
    ]
    row = pl.concat_str(pl.format('<row r="{}">', number), *cells, pl.lit("</row>"), ignore_nulls=True)
    return pl.select(row.str.join()).item().encode()


def _cells(column: pd.Series) -> tuple[str, pl.Series]:
    """The rest of a cell's XML, and the values to put in it. Text is marked as text, so it is never a formula."""
    kind = column.dtype.kind
    if kind == "M":
        days = (column.dt.tz_localize(None) - _EPOCH).dt.total_seconds() / 86400
        return f' s="{_TIME_STYLE}"><v>{{}}</v>', pl.Series(days)
    if kind == "b":
        return ' t="b"><v>{}</v>', pl.Series(column).cast(pl.UInt8)
    if kind in "iuf":
        return "><v>{}</v>", pl.Series(column.where(np.isfinite(column)) if kind == "f" else column)
    text = pl.Series(column.astype("str")).cast(pl.String).str.slice(0, _LONGEST_TEXT)
    text = text.str.replace_all(r"[\x00-\x08\x0b\x0c\x0e-\x1f\uFFFE\uFFFF]", "\ufffd")  # XML cannot hold these
    text = text.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])
    return ' t="inlineStr"><is><t xml:space="preserve">{}</t></is>', text
