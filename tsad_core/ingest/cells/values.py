"""One column of cells as a signal: numbers, with status words missing, or states."""

import re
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
from tsad_core.ingest.table import is_text

Kind = Literal["numbers", "states", "empty", "text"]
MOST_STATES = 20
_FEW = 50  # cells, as in a feed's latest lines, that Python reads sooner than polars starts
_PLAIN = {mark: re.compile(rf"-?[0-9]{{1,30}}([{mark}][0-9]+)?").fullmatch for mark in ".,"}
_MULTIPLIERS = {"k", "K", "M", "G", "Mil", "Bil"}


@dataclass
class Signal:
    values: np.ndarray
    kind: Kind
    unit: str = ""
    missing: Counter[str] = field(default_factory=Counter)  # the words that were read as missing
    states: dict[str, float] = field(default_factory=dict)
    out_of_range: np.ndarray | None = None  # 1 above the instrument's range, -1 below, else NaN


def state_number(word: str) -> float:
    """It depends on the word alone, so that any two files agree whichever states occur in them."""
    if words.says_on(word) or words.says_off(word):
        return float(words.says_on(word))
    return (2000 + zlib.crc32(unicodedata.normalize("NFKC", word).casefold().encode()) % 8000) / 1000


def to_signal(name: str, cells: pl.Series, mark: str = ".", known: Kind | None = None, is_tag: bool = False) -> Signal:
    """`known` is the column's kind where the user or earlier rows have settled it. A long table's tag `is_tag`."""
    if not is_text(cells):
        return _finite(Signal(cells.to_numpy(), "numbers" if cells.null_count() < len(cells) else "empty"))
    if 0 < len(cells) <= _FEW and all(cell and _PLAIN[mark](cell) for cell in cells.to_list()):
        return Signal(np.array([float(cell.replace(",", ".")) for cell in cells.to_list()]), "numbers")
    if mark == "," or cells.str.contains(",", literal=True).any():
        mark = shown_mark(cells) or mark
    plain = cells if mark == "." else cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return _finite(Signal(numbers.to_numpy(), "numbers" if numbers.is_finite().any() else "empty"))
    return _finite(_with_words(name, cells, numbers, mark, known, is_tag))


def _finite(signal: Signal) -> Signal:
    infinite = np.isinf(signal.values)
    if infinite.any():
        signal.missing["inf"] += int(infinite.sum())
        signal.values = np.where(infinite, np.nan, signal.values)
    return signal


def _with_words(name: str, cells: pl.Series, numbers: pl.Series, mark: str, known: Kind | None, is_tag: bool) -> Signal:
    odd = cells.filter(numbers.is_null()).drop_nulls().alias("cell")
    counts: dict[str, int] = dict(odd.value_counts().sort("cell").iter_rows())
    parsed = {cell: number for cell in counts if (number := parse_number(cell.lstrip("<>≤≥= "), mark))}
    said = Counter({cell: count for cell, count in counts.items() if cell not in parsed})
    sides = {cell: side for cell in counts if (side := _side(cell, cell in parsed))}
    states = [word for word in said if not words.says_missing(word) and word not in sides]
    numeric = int(numbers.is_finite().sum()) + sum(counts[cell] for cell in parsed)
    worded = {word: said[word] for word in states}
    if known:
        kind = known
    elif numeric and _are_readings(name, numeric, worded, numbers, [value for value, _ in parsed.values()]):
        kind = "text" if states and words.names_remark(name) else "numbers"
    else:
        kind = _kind_of_words(name, worded, 0 if is_tag else len(cells))
    signal = Signal(np.empty(0), kind)
    if kind == "text":
        return signal
    meanings = {cell: value for cell, (value, _) in parsed.items()}
    if kind == "states":
        states += [word for word in said if word in sides or words.says_error(word)]
        signal.states = {word: state_number(word) for word in states}
    else:
        if sides:
            signal.out_of_range = cells.replace_strict(sides, default=None, return_dtype=pl.Float64).to_numpy()
        unit = _one_unit(name, {unit for _, unit in parsed.values()} - {""}, numbers)
        with_unit = sum(counts[cell] for cell in parsed if parsed[cell][1])
        signal.unit = unit if with_unit * 2 >= numeric else ""  # behind a few numbers, a letter is a flag
        if _only_zero_or_one(numbers) and not parsed:
            signal.states = {word: code for word in states if (code := state_number(word)) <= 1}
    meanings |= signal.states
    signal.missing = Counter({word: count for word, count in said.items() if word not in meanings | sides})
    if meanings:
        numbers = numbers.fill_null(cells.replace_strict(meanings, default=None, return_dtype=pl.Float64))
    signal.values = numbers.to_numpy()
    return signal


def _only_zero_or_one(numbers: pl.Series) -> bool:
    return set(numbers.drop_nulls().unique().head(3)) in ({0}, {1}, {0, 1})


def _side(cell: str, is_number: bool) -> int:
    """Which end of the instrument's range a cell lies beyond, as in ">150" or "Under Range"; else 0."""
    if is_number:
        return (cell[0] in ">≥") - (cell[0] in "<≤")
    return -1 if words.says_under(cell) else words.says_over(cell) * (-1 if re.match("[-−]", cell) else 1)


def _are_readings(name: str, count: int, words_said: dict[str, int], plain: pl.Series, more: list[float]) -> bool:
    """Whether `count` numbers among these words, counted, are measured. A few small whole ones may be states' codes."""
    if count >= sum(words_said.values()) or (len(words_said) <= 3 and not words.names_state(name)):
        return True
    values = np.unique(np.r_[plain.filter(plain.is_finite()).to_numpy(), more])
    are_codes = len(values) <= len(words_said) and np.isin(values, range(-1, 100)).all()
    return len(words_said) <= MOST_STATES and not are_codes


def _kind_of_words(name: str, states: dict[str, int], rows: int) -> Kind:
    """A single word is a state if it sounds like one. Others must recur, and fill most of the `rows`."""
    if not states:
        return "empty"
    if len(states) > MOST_STATES or words.names_remark(name):
        return "text"
    if words.names_state(name) or any(state_number(word) <= 1 for word in states):
        return "states"
    if len(states) == 1:
        (word,) = states
        sounds_so = (
            words.says_healthy(word) or words.says_good(word) or words.says_faulty(word) or words.says_steady(word)
        )
        return "states" if not rows or (sounds_so and len(word) > 1) else "text"
    return "states" if sum(states.values()) >= max(rows / 2, len(states) * (2 if rows else 1)) else "text"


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
