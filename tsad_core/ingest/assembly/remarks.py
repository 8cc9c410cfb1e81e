"""Rows among the readings that are not readings."""

import re

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number
from tsad_core.ingest.table import Table, distinct, is_text, rows_with, unique_names


def not_blank(table: Table) -> np.ndarray:
    if not all(cells.has_nulls() for cells in table.columns.values()):
        return np.ones(len(table), bool)
    flags = np.zeros(len(table), bool)
    for cells in table.columns.values():
        flags |= cells.is_not_null().to_numpy()
    return flags


def not_remarks(table: Table) -> np.ndarray:
    """False for a comment, a total, a line of prose or the header over again."""
    (_, cells), *rest = table.columns.items()
    if not is_text(cells):
        return np.ones(len(table), bool)
    said = [text for text in distinct(cells.filter(cells.str.contains("^[^0-9+.−-]|^--"))) if not _is_error(text)]
    remarks = [text for text in said if words.says_total(text) or text.startswith(("#", "--", "//"))]
    headers = _headers(table, said)
    stands_alone = ~not_blank(Table(dict(rest))) if rest else False
    return ~(headers | rows_with(cells, remarks) | (rows_with(cells, said) & stands_alone))


def _headers(table: Table, said: list[str]) -> np.ndarray:
    """Rows that start with the first column's name, or with any two names. They must name the columns alike."""
    names, (first, *others) = list(table.columns), table.columns.values()
    flags = rows_with(first, [text for text in said if text.casefold() == names[0].casefold()])
    if others and (moved := [text for text in said if text in names[1:]]):
        flags = flags | (rows_with(first, moved) & rows_with(others[0], names))
    for name, cells in table.columns.items() if flags.any() else ():
        if other := [text for text in distinct(cells.filter(flags)) if not _is_called(name, text)]:
            raise TsadError(
                f"The header comes again further down, with '{other[0][:60]}' in the place of '{name}'. "
                "Split the file there, and give the parts as several files."
            )
    return flags


def _is_called(name: str, text: str) -> bool:
    """The name may have gained a group or a number that tells repeats apart, and the text may be a parsed number."""
    is_same_number = parse_number(text) is not None and parse_number(text) == parse_number(name)
    return is_same_number or bool(re.fullmatch(rf"(?i)(.+ )?{re.escape(unique_names([text])[0])}( \(\d+\))?", name))


def _is_error(text: str) -> bool:
    return words.says_missing(text) and (bool(words.bare(text)) or len(text) < 3)
