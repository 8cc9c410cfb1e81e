"""Rows among the readings that are not readings."""

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.table import Table, distinct, is_text, rows_with


def not_blank(table: Table) -> np.ndarray:
    if not all(cells.has_nulls() for cells in table.columns.values()):
        return np.ones(len(table), bool)
    flags = np.zeros(len(table), bool)
    for cells in table.columns.values():
        flags |= cells.is_not_null().to_numpy()
    return flags


def not_remarks(table: Table) -> np.ndarray:
    """False for a comment, a total, a line of prose or the header over again."""
    (name, cells), *rest = table.columns.items()
    if not is_text(cells):
        return np.ones(len(table), bool)
    said = [text for text in distinct(cells.filter(cells.str.contains("^[^0-9+.−-]|^--"))) if not _is_error(text)]
    remarks = [text for text in said if text == name or words.says_total(text) or text.startswith(("#", "--", "//"))]
    if name in remarks:
        _check_same_header(table, rows_with(cells, [name]))
    stands_alone = ~not_blank(Table(dict(rest))) if rest else False
    return ~(rows_with(cells, remarks) | (rows_with(cells, said) & stands_alone))


def _check_same_header(table: Table, headers: np.ndarray) -> None:
    """Exports pasted end to end must agree on their columns. A name may have gained a number or a group."""
    for name, cells in table.columns.items():
        if other := [text for text in distinct(cells.filter(headers)) if text not in name]:
            raise TsadError(
                f"The header comes again further down, with '{other[0][:60]}' in the place of '{name}'. "
                "Split the file there, and give the parts as several files."
            )


def _is_error(text: str) -> bool:
    return words.says_missing(text) and (bool(words.bare(text)) or len(text) < 3)
