"""Delimited text, read in blocks."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import IO

import numpy as np
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest.cells.numbers import shown_mark
from tsad_core.ingest.formats.header import HEAD_ROWS, Row, cell_kind, find_header
from tsad_core.ingest.formats.text import text_blocks
from tsad_core.ingest.limits import check_limit, reading_as
from tsad_core.ingest.options import SEPARATORS, Choices
from tsad_core.ingest.table import STRIPPED, Table, is_text

_PLAIN = re.compile(r"|(?i:nan)|[-+]?(?:0|[1-9]\d{0,14})?(?:\.\d*)?(?<![-+])(?:[eE][-+]?\d+)?")
_STARTS_READING = re.compile(r'"?[-+.\d]|.*\d\d:\d\d')
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")
_NOT_A_TABLE = "The file is not a table. Give delimited text such as CSV (also zipped), Excel, Parquet, JSON or .npy."


def text_tables(stream: IO[bytes], choices: Choices, limited: bool = True) -> Iterator[Table]:
    """One table for each block of lines, and at least one."""
    with reading_as("text"):
        blocks = text_blocks(stream, choices, limited)
        first = next(blocks).lstrip("\ufeff")
        parser = LineParser(first, choices)
        yield parser.table(parser.after_header(first))
        yield from map(parser.table, blocks)


def text_rows(text: str) -> list[Row]:
    """A table that may hold no numbers is cut by the separator that gives the most rows of one width."""
    if _CONTROL.search(text):
        raise TsadError(_NOT_A_TABLE)
    lines = text.lstrip("\ufeff").split("\n")

    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for _, row in _rows(lines[:HEAD_ROWS], separator) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return [row for _, row in _rows(lines, max("\t;,|", key=evenness))]


class LineParser:
    """Learns a file's layout from its first lines, and then turns any of its lines into a Table."""

    def __init__(self, first: str, choices: Choices, names: Sequence[str] = ()) -> None:
        """`names` are those of an earlier file of the same feed, for one that has no header."""
        self.choices = choices
        lines = first.split("\n", HEAD_ROWS)[:HEAD_ROWS]
        if re.match(r"\s*(<[?!a-z]|[{[]\s*[\"{[])", first) or len(_CONTROL.findall(first, 0, 1000)) > 20:
            raise TsadError(_NOT_A_TABLE)
        check_limit("characters in a line", max(map(len, lines)))
        if (asked := choices.firm("separator")) and SEPARATORS[asked] in first:
            choices.made["separator"] = asked
        choices.made.setdefault("separator", choices.given.get("separator") or _separator(lines))
        self.separator = SEPARATORS[choices.made["separator"]]
        numbered = list(_rows(lines, self.separator))
        rows = [row for _, row in numbered]
        self.header = find_header(rows, choices)
        if not choices.made["header_row"] and len(names) == len(self.header.names):
            self.header.names = list(names)
        self._header_lines = numbered[self.header.start - 1][0] if self.header.start else 0
        self.has_readings = any(map(self._is_reading, rows[self.header.start :]))
        widths = [len(row) for row in rows[self.header.start :] if len(row) > 1]
        self._usual_width = self._width = int(np.quantile(widths or 0, 0.1, method="higher"))
        self._schema = self._types(rows[self.header.start :])

    def after_header(self, first: str) -> str:
        return "".join(first.split("\n", self._header_lines)[self._header_lines :])

    def _split(self, line: str) -> Row:
        return next(_rows([line], self.separator))[1]

    def live_table(self, text: str) -> Table:
        """A feed must go on past a line that its writer never finished, which may end in the middle of a number."""
        lines, kept = text.split("\n")[:-1], []
        for line, after in zip_longest(lines, lines[1:], fillvalue=""):
            if _STARTS_READING.match(line):
                is_open = line.count('"') % 2 and re.search(rf'(^|[{self.separator}])"[^"]*$', line)
                width = len(line.split()) if self.separator == " " else line.count(self.separator) + 1
                is_short, self._width = width < min(self._width, self._usual_width), width
                if is_short or (is_open and (not after or _STARTS_READING.match(after))):
                    self.choices.lose(1, "line", f"Skipped {{}} that is cut short: '{line[:40]}'.")
                    continue
            kept.append(line + "\n")
        return self.table("".join(kept), live=True)

    def table(self, lines: str, live: bool = False) -> Table:
        """The last column of `cells` is a spare, which shows the rows that are too long."""
        if self.separator == " ":
            lines = "\n".join(" ".join(line.split()) for line in lines.split("\n"))
        *columns, spare = self._cells(self._without_torn_end(lines)).get_columns()
        if '"' in lines and lines.count("\n") > len(spare):
            self._check_quotes([*columns, spare])
        table = Table(dict(zip(self.header.names, columns, strict=True)), self.header.units, self.header.descriptions)
        too_long = spare.count()
        if too_long > max(2, len(spare) / (2 if live else 100)):
            raise TsadError(
                f"{too_long:,} rows have more cells than the header's {len(columns)}, such as the row that starts with "
                f"'{str(columns[0][spare.is_not_null().arg_max() or 0])[:40]}'. Check separator and header_row, and "
                "that numbers with a comma in them are quoted."
            )
        self.choices.lose(too_long, "row", "Dropped {} with more cells than the header.")
        if too_long:
            table.keep(spare.is_null().to_numpy())
        return table

    def _without_torn_end(self, lines: str) -> str:
        """A file that was copied while being written ends in mid-line, perhaps in the middle of a number."""
        if lines.endswith("\n"):
            return lines
        whole, _, last = lines.rpartition("\n")
        before = whole[whole.rfind("\n") + 1 :]
        in_quotes = whole.count('"') % 2 or before.count('"') % 2
        if in_quotes or not re.match(r'"?[-+.\d]', last) or len(self._split(last)) >= len(self._split(before)):
            return lines
        self.choices.notes.append("Dropped the last line, which is cut short.")
        return whole

    def _is_reading(self, row: Row) -> bool:
        """While a file is only a line or two long, a title with a number in it must not pass for a reading."""
        kinds = Counter(map(cell_kind, row))
        values = kinds["number"] + kinds["time"]
        fits_header = self.choices.made["header_row"] > 0 and len(row) == len(self.header.names) > 2
        return values > kinds["word"] or (fits_header and values > 1)

    def _check_quotes(self, columns: list[pl.Series]) -> None:
        """A quoted cell may run over lines, but not over rows of readings."""
        row_inside = rf"\n[-0-9][^\n]*[{self.separator}][-0-9]"
        for cells in filter(is_text, columns):
            if len(found := cells.filter(cells.str.contains(row_inside))):
                raise TsadError(f"The quote before '{found[0][:40]}' is never closed. Remove it, or export again.")

    def _types(self, rows: list[Row]) -> dict[str, type[pl.DataType]]:
        """Columns that start with plain numbers are parsed straight to floats, unless a point might group digits."""
        rows = rows[:50]
        mark = self.choices.firm("decimal") or shown_mark(pl.Series([c for row in rows for c in row], dtype=pl.String))
        points = mark == "." or (mark is None and self.separator == ",")
        if mark == ".":
            self.choices.made["decimal"] = mark
        width = len(self.header.names)
        plain = [points and all(_PLAIN.fullmatch(row[n]) for row in rows if n < len(row)) for n in range(width)]
        return {str(n): pl.Float64 if is_plain else pl.String for n, is_plain in enumerate([*plain, False])}

    def _cells(self, lines: str) -> pl.DataFrame:
        try:
            cells = self._parsed(lines, self._schema)
        except pl.exceptions.PolarsError:
            return self._cells_with_words(lines)
        return cells.with_columns(STRIPPED)

    def _cells_with_words(self, lines: str) -> pl.DataFrame:
        schema: dict[str, type[pl.DataType]] = dict.fromkeys(self._schema, pl.String)
        try:
            cells = self._parsed(lines, schema)
        except pl.exceptions.PolarsError:  # polars refuses a quote inside a cell, as in 5" pipe
            rows = [(row + [""] * len(schema))[: len(schema)] for _, row in _rows(lines.split("\n"), self.separator)]
            cells = pl.DataFrame(rows, schema, orient="row")
        cells = cells.select(STRIPPED)
        numbers = cells.cast(self._schema, strict=False)  # type: ignore[arg-type]
        pairs = zip(numbers, cells, strict=True)
        return pl.DataFrame([number if number.null_count() == text.null_count() else text for number, text in pairs])

    def _parsed(self, lines: str, schema: dict[str, type[pl.DataType]]) -> pl.DataFrame:
        if not lines or lines.isspace():
            return pl.DataFrame(schema=schema)
        lines = lines.rstrip("\n") if lines.endswith("\n\n") else lines
        header = self.separator.join(schema)  # or polars would take the width from the first line
        data = f"{header}\n{lines}".encode(errors="replace")
        return pl.read_csv(data, separator=self.separator, schema=schema, truncate_ragged_lines=True)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each row's stripped cells, after the number of its last line."""
    tidy = (" ".join(line.split()) if separator == " " else line for line in lines)
    reader = csv.reader((line + "\n" for line in tidy), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip().strip("\0\ufeff") for cell in row]
    except csv.Error as error:
        raise TsadError(
            f"The file can't be split into cells ({error}). Look for a quote that is never closed."
        ) from error


def _separator(lines: list[str]) -> str:
    """The one that cuts the lines into the most numbers and times. Spaces are also found inside cells."""
    late = [line[:3000] for line in lines if line.strip()][-20:]
    late = late[len(late) // 3 :]
    if all(cell_kind(line.strip()) == "time" for line in late):
        return ","
    merits = {name: _merit(late, mark) for name, mark in SEPARATORS.items()}
    spaces = merits.pop("space")
    best = max(merits, key=lambda name: merits[name])
    if spaces > merits[best] and (spaces > 0.9 or merits[best] <= 0):
        return "space"
    first, *rest = [line for line in lines if line.strip()] or [""]
    if best == "," and "," not in first and rest and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in rest):
        return ";"  # one column, with decimal commas
    return best if merits[best] >= 0 else ","


def _merit(lines: list[str], separator: str) -> float:
    rows = [row for line in lines for _, row in islice(_rows([line], separator), 1) if len(row) > 1]
    if len(rows) * 2 <= len(lines):
        return -1.0
    kinds = Counter(cell_kind(cell) for row in rows for cell in row[:30])
    return (kinds["number"] + kinds["time"]) / max(1, kinds.total() - kinds["empty"])
