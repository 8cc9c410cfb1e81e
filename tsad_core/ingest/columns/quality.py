"""Columns that say whether a reading is to be trusted."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.table import as_text, distinct, rows_with

_OPC_GOOD = 0xC0  # both bits are set in each good code
_USUAL_GOOD = ("", "0", "1", "100", "128")  # no remark; OPC UA and many historians; a flag; a percentage; Siemens
_MOST_CODES = 30


@dataclass(frozen=True)
class Quality:
    column: str
    is_bad: Callable[[str], bool]  # settled once, since a later piece of a feed may hold only bad codes

    def flags(self, cells: pl.Series) -> np.ndarray:
        return rows_with(cells, list(filter(self.is_bad, distinct(cells))))


def quality_of(name: str, cells: pl.Series, readings: list[pl.Series], is_long: bool) -> Quality | None:
    """None if the column is no verdict on these readings: "Air quality" is measured, and a status may be a state."""
    said, is_named_so = distinct(cells), not words.names_status(name) and not re.search(r"(?i)(\b|_)q$", name)
    if len(said) > _MOST_CODES:
        return None
    is_flag = said and all(word.isdecimal() or words.says_on(word) or words.says_off(word) for word in said)
    if is_flag and (words.names_doubt(name) or words.names_validity(name)):
        return Quality(name, lambda word: (word == "1" or words.says_on(word)) == words.names_doubt(name))
    if _OPC_GOOD in (codes := list(map(_code, said))) and None not in codes:
        return Quality(name, lambda word: (_code(word) or 0) & _OPC_GOOD != _OPC_GOOD)
    is_worded = said and all(words.says_good(word) or words.says_bad(word) for word in said)
    if is_worded or (is_named_so and any(map(words.says_good, said))) or (is_long and any(map(words.says_bad, said))):
        quality = Quality(name, (lambda word: not words.says_good(word)) if is_named_so else words.says_bad)
        is_sure = is_long or words.bare(name) != "status" or "good" in map(words.bare, said)  # else, the machine's
        return (
            quality if (is_sure and len(readings) == 1) or _are_placeholders(readings, quality.flags(cells)) else None
        )
    usual = as_text(cells).fill_null("").mode().sort()[0]  # a code of the logger's own, or a blank
    if usual not in _USUAL_GOOD and not usual.isalpha():
        return None
    quality = Quality(name, lambda word: word != usual)
    if (is_named_so and is_long) or (len(readings) == 1 and said in ([], [usual] * is_named_so)):
        return quality
    may_be_state = words.names_status(name) and not is_long and usual
    return quality if not may_be_state and _are_placeholders(readings, quality.flags(cells)) else None


def _code(word: str) -> int | None:
    with suppress(ValueError):
        return int(word, 0)
    return None


def _are_placeholders(readings: list[pl.Series], flagged: np.ndarray) -> bool:
    """Whether there are flagged rows, and each column has but one value in them, such as 0."""
    return bool(flagged.any()) and all(cells.filter(flagged).drop_nulls().n_unique() <= 1 for cells in readings)


def owners_of(name: str, columns: list[str]) -> list[str]:
    """In a wide table: the column that shares its name; for a bare "Quality", the one before it, or else all."""
    others = [other for other in columns if not words.names_quality(other)]
    stem = words.bare(words.QUALITY.sub("", name))
    if stem not in ("", "data", "opc", "value"):
        named = (other for other in others if re.fullmatch(f"{stem}(value|val|v|pv)?", words.bare(other)))
        return list(named)[:1] or sorted(filter(name.startswith, others), key=len)[-1:]
    if sum(words.bare(other) == words.bare(name) for other in columns) > 1:
        return [other for other in columns[: columns.index(name)] if other in others][-1:]
    return others if len(others) == 1 or not words.names_status(name) else []
