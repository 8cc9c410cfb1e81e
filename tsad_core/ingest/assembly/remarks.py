"""Rows among the readings that are not readings."""

import numpy as np

from tsad_core.ingest import words
from tsad_core.ingest.table import Table, distinct, is_text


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
    is_remark, is_worded = (cells.is_in(texts or [""]).fill_null(False).to_numpy() for texts in (remarks, said))
    stands_alone = ~not_blank(Table(dict(rest))) if rest else False
    return ~(is_remark | (is_worded & stands_alone))


def _is_error(text: str) -> bool:
    return words.says_missing(text) and (bool(words.bare(text)) or len(text) < 3)
