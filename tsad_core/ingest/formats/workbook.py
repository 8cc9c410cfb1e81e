"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from typing import Any

import polars as pl
lazy import fastexcel

from tsad_core.errors import TsadError
from tsad_core.ingest.formats.header import HEAD_ROWS, Row, cell_kind, find_header
from tsad_core.ingest.limits import check_limit, reading_as
from tsad_core.ingest.options import Choices, Question, listed
from tsad_core.ingest.table import Table, as_text, stripped


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """A sheet is unpacked as a full grid, so one stray cell in a far corner could fill the memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    check_limit("cells in a sheet", columns * int(corner[2]))


def sheet_table(content: bytes, choices: Choices) -> Table:
    with reading_as("a workbook"):
        book = fastexcel.read_excel(content)
        sheet, text = _chosen_sheet(book, choices)
        exact = _load(book, sheet, "float")  # as text, numbers are rounded
    choices.made["sheet"] = sheet
    header = find_header(_rows(text.head(HEAD_ROWS)), choices)
    columns = [_column(*pair) for pair in zip(text[header.start :], exact[header.start :], strict=True)]
    return Table(dict(zip(header.names, columns, strict=False)), header.units, header.descriptions)


def sheet_rows(content: bytes) -> list[Row]:
    """The first sheet as text."""
    book = fastexcel.read_excel(content)
    return _rows(_load(book, book.sheet_names[0], "string"))


def _load(book: Any, sheet: str, kind: str) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()


def _rows(text: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in text.iter_rows()]


def _chosen_sheet(book: Any, choices: Choices) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or the only one with a table of any size."""
    if (wanted := choices.preferred("sheet")) in book.sheet_names:
        return wanted, _load(book, wanted, "string")
    if "sheet" in choices.given:
        raise TsadError(f"The workbook has no sheet '{wanted}'. Set sheet to one of {listed(book.sheet_names, 12)}.")
    sheets = {name: _load(book, name, "string") for name in book.sheet_names}
    sizes = {name: _readings(text) for name, text in sheets.items()}
    best = max(sizes, key=lambda name: sizes[name])
    rivals = [name for name in sizes if sizes[name] * 5 > sizes[best]]
    if len(rivals) > 1:
        raise Question(
            f"The workbook has tables on several sheets: {listed(rivals)}. Set sheet to the one to read.",
            "sheet",
            {name: {"sheet": name} for name in rivals},
        )
    choices.count(len(sheets) - 1, "other sheet", f"Left out {{}}, and read '{best}'.")
    return best, sheets[best]


def _readings(text: pl.DataFrame) -> float:
    rows = _rows(text.head(HEAD_ROWS))
    return sum(any(cell_kind(cell) == "number" for cell in row) for row in rows) * len(text) / max(1, len(rows))


def _column(text: pl.Series, exact: pl.Series) -> pl.Series:
    cell = stripped(pl.col("text")).str.replace("^1899-12-3[01] ", "")  # a time of day comes with Excel's day zero
    is_number = cell.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$") & pl.col("exact").is_not_null()
    is_number &= ~cell.str.contains(r"\.[0-9]*0$").any()  # only text has a trailing zero, and 1.000 may be a thousand
    cells = pl.DataFrame({"text": text, "exact": exact, "written": as_text(exact)}).with_columns(
        text=pl.when(is_number).then("written").otherwise(cell), exact=pl.when(is_number).then("exact")
    )
    return cells["exact"] if cells["exact"].count() == cells["text"].count() else cells["text"]
