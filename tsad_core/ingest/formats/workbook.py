"""One sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from typing import Any

import polars as pl
lazy import fastexcel

from tsad_core.errors import TsadError
from tsad_core.ingest.formats.header import HEAD_ROWS, Row, cell_kind, find_header
from tsad_core.ingest.limits import check_limit, reading_as
from tsad_core.ingest.options import Choices, Question, listed
from tsad_core.ingest.table import Table, as_text, tidied

_FILLED_CELL = r"""[<:]c (?:[^>]* )?r=["'][A-Z]{1,3}[0-9]{1,10}["'](?:[^>]*[^/>])?>"""
_NEW_ERROR = re.compile(rb"v>#(?!DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def checked_sheets(archive: zipfile.ZipFile) -> bytes | None:
    """Refuse a sheet that would fill the memory. Gives a copy with errors as text if fastexcel would fail on one."""
    sheets = [name for name in archive.namelist() if re.fullmatch(r"(?i)xl/.*sheet.*\.xml", name)]
    if not [name for name in sheets if _scan(archive, name)]:
        return None
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            copy.writestr(
                name, archive.read(name).replace(b' t="e"', b' t="str"') if name in sheets else archive.read(name)
            )
    return content.getvalue()


def _scan(archive: zipfile.ZipFile, name: str) -> bool:
    """Whether a sheet has a newer kind of error. It is unpacked as a full grid, out to its farthest cell."""
    rows = columns = cells = 0
    has_new_errors, rest = False, b""
    with archive.open(name) as sheet:
        while text := rest + (more := sheet.read(2**24)):
            cut = text.rfind(b"</") if more else -1  # not inside a cell's opening tag
            block, rest = (text[:cut], text[cut:]) if cut > 0 else (text, b"")
            has_new_errors |= bool(_NEW_ERROR.search(block))
            found = pl.Series([block.decode("latin-1")]).str.extract_all(_FILLED_CELL).explode().drop_nulls()
            place = found.str.extract_groups(r"""r=["']([A-Z]*)([0-9]+)""").struct.unnest()
            letters = place["1"].unique().to_list()
            numbers = (sum((ord(letter) - 64) * 26**n for n, letter in enumerate(text[::-1])) for text in letters)
            rows, columns = (
                max(rows, int(place["2"].cast(pl.Int64).to_numpy().max(initial=0))),
                max([columns, *numbers]),
            )
            cells += len(found)
    if rows * columns > max(10**7, 50 * cells):
        raise TsadError(
            f"A sheet reaches to row {rows:,} and column {columns:,}, but is nearly empty. Delete the stray cells far "
            "from its table, or copy the table to a new workbook."
        )
    check_limit("cells in a sheet", rows * columns)
    return has_new_errors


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
    cell = pl.col("text").str.replace("^1899-12-3[01] ", "")  # a time of day comes with Excel's day zero
    is_number = cell.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$") & pl.col("exact").is_not_null()
    is_number &= ~cell.str.contains(r"\.[0-9]*0$").any()  # only text has a trailing zero, and 1.000 may be a thousand
    cells = pl.DataFrame({"text": tidied(text), "exact": exact, "written": as_text(exact)}).with_columns(
        text=pl.when(is_number).then("written").otherwise(cell), exact=pl.when(is_number).then("exact")
    )
    return cells["exact"] if cells["exact"].count() == cells["text"].count() else cells["text"]
