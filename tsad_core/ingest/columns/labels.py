"""Labels: which column holds them, and what its values mean."""

import re

import numpy as np
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number
from tsad_core.ingest.options import NONE, Question, listed
from tsad_core.ingest.table import Table, distinct, is_text


def label_columns(table: Table) -> list[str]:
    """Every column that gives a verdict and so must never be a sensor, the likeliest label first."""
    found = [name for name, cells in table.columns.items() if _is_label(name, cells, table)]
    return sorted(found, key=lambda name: (not words.names_label(name), not table.columns[name].count()))


def ask_if_label(name: str, cells: pl.Series) -> None:
    """A column called "class" with a few codes, such as 0, 2 and 102, may hold faults' numbers."""
    if words.names_class(name) and words.bare(name) != "y" and len(cells) >= 10:
        codes = [code for code in distinct(cells)[:100] if not words.says_missing(code)]
        if 0 < len(codes) <= min(30, len(cells) / 2) and all(re.fullmatch(r"\d+(\.0)?", code) for code in codes):
            raise Question(
                f"Column '{name}' holds codes ({listed(codes)}) that may mark faults. Set label to {name} if 0 is "
                "healthy and any other code a fault, or to none if it is a sensor.",
                "label",
                {
                    "It marks faults": {"label": name},
                    "It is a sensor": {"label": NONE},
                    "Leave it out": {"drop": [name]},
                },
            )


def _is_label(name: str, cells: pl.Series, table: Table) -> bool:
    named = words.names_label(name)
    if not (named or words.names_verdict(name)) or cells.dtype == pl.Datetime:
        return False
    values = [value for value in distinct(cells)[:1000] if not words.says_missing(value)]
    numbers = [number[0] for value in values if (number := parse_number(value))]
    verdicts = [value for value in values if words.says_healthy(value) or words.says_faulty(value)]
    if values and not (numbers or verdicts or cells.has_nulls()) and any(map(words.names_value, table.columns)):
        return False  # the tags of a long table
    if named:  # but a "temperature anomaly" is measured
        return all(number.is_integer() for number in numbers) and len(numbers) <= 100
    if numbers:
        is_axis = words.bare(name) == "y" and table.find("x")
        return words.names_class(name) and set(numbers) <= {0, 1} and len(cells) >= 10 and not is_axis
    if verdicts != values:
        return False
    return any(words.says_faulty(value) or words.bare(value) in ("normal", "healthy", "benign") for value in values)


def label_values(name: str, cells: pl.Series) -> np.ndarray:
    """1 faulty, 0 healthy, NaN unknown."""
    if cells.dtype == pl.Datetime:
        raise TsadError(f"Column '{name}' holds times, not labels. Set label to a column of 0 and 1, or to none.")
    if is_text(cells):
        meanings = {word: _meaning(word) for word in distinct(cells)}
        blank = None
        if set(meanings.values()) == {1.0} and not any(map(parse_number, meanings)):
            if cells.has_nulls():  # as where someone has typed "leak" beside some rows
                blank = 0.0
            elif not any(words.says_faulty(word) or words.says_on(word) for word in meanings):
                meanings = {}  # names of classes, none of which is known to be the healthy one
        cells = cells.replace_strict(meanings | {None: blank}, default=None, return_dtype=pl.Float64)
    values = cells.to_numpy()
    if re.search(r"-1 ?[:=]", name) or set(np.unique(values[np.isfinite(values)])) == {-1, 1}:
        return np.select([values == -1, values == 1], [1.0, 0.0], np.nan)  # the custom of outlier detection
    return np.select([values > 0, values == 0], [1.0, 0.0], np.nan)


def _meaning(word: str) -> float:
    if number := parse_number(word):
        return number[0]
    if words.says_healthy(word) or words.says_off(word) or words.bare(word) == "none":
        return 0.0
    return np.nan if words.says_missing(word) or words.bare(word).startswith("unlabel") else 1.0
