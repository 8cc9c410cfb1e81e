"""One column of cells as a signal: numbers, with status words missing, or states."""

import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.cells.numbers import parse_number, shown_mark
from tsad_core.ingest.options import Question, listed
from tsad_core.ingest.table import as_text, distinct, is_text, rows_with

Kind = Literal["numbers", "states", "empty", "text"]
MOST_STATES = 20
_OPC_GOOD = "192"  # lower codes are bad or uncertain
_MULTIPLIERS = {"k", "K", "M", "G", "Mil", "Bil"}


@dataclass
class Signal:
    values: np.ndarray
    kind: Kind
    unit: str = ""
    missing: Counter[str] = field(default_factory=Counter)  # the words that were read as missing
    states: dict[str, float] = field(default_factory=dict)


def state_number(word: str) -> float:
    """It depends on the word alone, so that any two files agree whichever states occur in them."""
    if words.says_on(word) or words.says_off(word):
        return float(words.says_on(word))
    return (2000 + zlib.crc32(unicodedata.normalize("NFKC", word).casefold().encode()) % 8000) / 1000


def to_signal(name: str, cells: pl.Series, mark: str = ".", known: Kind | None = None) -> Signal:
    """`known` is the column's kind where the user or earlier rows have settled it."""
    if not is_text(cells):
        return _finite(Signal(cells.to_numpy(), "numbers" if cells.count() else "empty"))
    if mark == "," or cells.str.contains(",", literal=True).any():
        mark = shown_mark(cells) or mark
    plain = cells if mark == "." else cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return _finite(Signal(numbers.to_numpy(), "numbers" if numbers.is_finite().any() else "empty"))
    return _finite(_with_words(name, cells, numbers, mark, known))


def _finite(signal: Signal) -> Signal:
    infinite = np.isinf(signal.values)
    if infinite.any():
        signal.missing["inf"] += int(infinite.sum())
        signal.values = np.where(infinite, np.nan, signal.values)
    return signal


def _with_words(name: str, cells: pl.Series, numbers: pl.Series, mark: str, known: Kind | None) -> Signal:
    odd = cells.filter(numbers.is_null()).drop_nulls().alias("cell")
    counts: dict[str, int] = dict(odd.value_counts().sort("cell").iter_rows())
    parsed = {cell: number for cell in counts if (number := parse_number(cell, mark))}
    said = Counter({cell: count for cell, count in counts.items() if cell not in parsed})
    states = [word for word in said if not words.says_missing(word)]
    numeric = int(numbers.is_finite().sum()) + sum(counts[cell] for cell in parsed)
    kind = known or _kind(name, numeric, {word: said[word] for word in states}, len(cells))
    signal = Signal(np.empty(0), kind)
    if kind == "text":
        return signal
    meanings = {cell: value for cell, (value, _) in parsed.items()}
    if kind == "states":
        signal.states = {word: state_number(word) for word in states + (list(parsed) if not numeric else [])}
    else:
        unit = _one_unit(name, {unit for _, unit in parsed.values()} - {""}, numbers)
        with_unit = sum(counts[cell] for cell in parsed if parsed[cell][1])
        signal.unit = unit if with_unit * 2 >= numeric else ""  # behind a few numbers, a letter is a flag
        if _only_zero_or_one(numbers) and not parsed:
            signal.states = {word: code for word in states if (code := state_number(word)) <= 1}
    meanings |= signal.states
    signal.missing = Counter({word: count for word, count in said.items() if word not in meanings})
    if meanings:
        numbers = numbers.fill_null(cells.replace_strict(meanings, default=None, return_dtype=pl.Float64))
    signal.values = numbers.to_numpy()
    return signal


def _only_zero_or_one(numbers: pl.Series) -> bool:
    return set(numbers.drop_nulls().unique().head(3)) in ({0}, {1}, {0, 1})


def _kind(name: str, numeric: int, states: dict[str, int], rows: int) -> Kind:
    """Whether a column with `numeric` numbers and these other words, counted, is a sensor."""
    worded = sum(states.values())
    if words.names_remark(name) and worded:
        return "text"
    if numeric and (numeric >= worded or (len(states) <= 3 and not words.names_state(name))):
        return "numbers"
    if not states:
        return "empty"
    if len(states) > MOST_STATES:
        return "text"
    if words.names_state(name) or any(state_number(word) <= 1 for word in states):
        return "states"
    return "states" if len(states) > 1 and worded >= max(rows / 2, 2 * len(states)) else "text"


def _one_unit(name: str, units: set[str], plain: pl.Series) -> str:
    """Several units would put the column's numbers on several scales, as would 950 beside 1.2 K."""
    if len(units) > 1 or (units & _MULTIPLIERS and (plain != 0).any()):
        raise mixed_units(name, sorted(units))
    return next(iter(units), "")


def mixed_units(name: str, units: list[str]) -> Question:
    return Question(
        f"The sensor '{name}' comes in mixed units ({listed(units)}), so its numbers can't be compared. "
        f"Export it unformatted or in one unit, or leave it out with drop={name}.",
        "drop",
        {f"Leave out {name}": {"drop": [name]}},
    )


def bad_quality(name: str, cells: pl.Series) -> np.ndarray | None:
    """Which rows a quality column (Good and Bad, OPC codes, or a flag) disowns; None for any other column."""
    if not words.names_quality(name):
        return None
    said = distinct(cells)
    is_flag = said and all(word in ("0", "1") or state_number(word) <= 1 for word in said)
    if is_flag and (words.names_validity(name) or words.names_doubt(name)):
        raised = {word for word in said if word == "1" or words.says_on(word)}
        return rows_with(cells, [*raised] if words.names_doubt(name) else [*set(said) - raised])
    if _OPC_GOOD in said and all(code.isdecimal() and len(code) < 4 for code in said):
        return (as_text(cells).str.zfill(3) < _OPC_GOOD).fill_null(False).to_numpy()
    bad = [word for word in said if words.says_bad(word) or words.says_missing(word)]
    if not said or not all(words.says_good(word) for word in set(said) - set(bad)):
        return None
    return rows_with(cells, bad)
