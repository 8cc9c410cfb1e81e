"""Numbers as people write them: either decimal mark, grouped digits, a unit behind."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from tsad_core.ingest import words
from tsad_core.ingest.options import Choices, Question

_NUMBER = re.compile(
    r"(?P<sign>[-+(]?) ?(?P<currency>[$€£]?) ?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]{0,40})(?:[eEdD](?P<power>[-+]?\d{1,3}))?"
    r"(?P<after>[-)]?) ?(?P<unit>(?:[^\W\d_]|[°%‰$€£/])[^\s,;:]{0,11}(?: [A-Za-z])?|(?<= )1/\w+)?"
)
_HEXADECIMAL = re.compile("0[xX][0-9a-fA-F]+")  # a status word or an address: a name, since its size means nothing
_TWO_WAYS = r"^[-+−(]?[1-9][0-9]{0,2}[.,][0-9]{3}(?:$|[^0-9.,eE])"


def _proof(mark: str, other: str) -> str:
    """A pattern for numbers that make sense only if `mark` is the decimal mark."""
    forms = (
        f"[0-9]*[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+[eE][-+]?[0-9]+)",  # 1.5
        f"(?:0|[0-9]{{4,}})[{mark}][0-9]+",  # 0.125
        f"[0-9]{{1,3}}(?:[{other} '’\xa0\u202f][0-9]{{3}})+[{mark}][0-9]+",  # 1,000.125
        f"[0-9]{{1,3}}(?:[{other}][0-9]{{3}}){{2,}}",  # 1,000,000
    )
    return f"^[-+−($€£]?(?:{'|'.join(forms)})(?:$|[^0-9.,:])"


_PROOFS = {".": _proof(".", ","), ",": _proof(",", ".")}
_GRAMMARS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


def parse_number(text: str, mark: str = ".") -> tuple[float, str] | None:
    """The value and unit of one cell. `mark` decides only where the digits can be read both ways."""
    match = _NUMBER.fullmatch(text if text.isascii() else _ascii_digits(text))
    if not match or (match["sign"] == "(") != (match["after"] == ")") or _HEXADECIMAL.fullmatch(text):
        return None
    unit = match["unit"] or match["currency"]
    if len(unit) > 2 and words.bare(unit) and words.says_missing(unit):
        return None
    digits = re.sub("[ '’]", "", match["digits"])
    for decimal, grouping in (".,", ",.") if mark == "." else (",.", ".,"):
        if _GRAMMARS[decimal].fullmatch(digits):
            value = float(f"{digits.replace(grouping, '').replace(decimal, '.')}e{match['power'] or 0}")
            return -value if match["sign"] == "-" or match["after"] else value, unit
    return None


def _ascii_digits(text: str) -> str:
    """Plain forms of minus signs, spaces and full-width digits; units such as m³ stay as they are."""
    return re.sub(
        "[\xa0\u2009\u202f\uff01-\uff5e]", lambda odd: unicodedata.normalize("NFKC", odd[0]), re.sub("[−–]", "-", text)
    )


def shown_mark(cells: pl.Series) -> str | None:
    """The decimal mark that most of these cells prove, if any does."""
    points, commas = (cells.str.contains(_PROOFS[mark]).sum() for mark in ".,")
    return None if points == commas == 0 else "." if points >= commas else ","


def decimal_mark(columns: Iterable[pl.Series], choices: Choices) -> str:
    """The mark for cells such as 1.234 in columns that hold no proof of their own."""
    if mark := choices.firm("decimal") or choices.made.get("decimal"):
        return choices.made.setdefault("decimal", mark)
    texts = [cells for cells in columns if cells.dtype == pl.String and cells.str.contains("[.,]").any()]
    if not texts:
        return "."
    sample = pl.concat([cells.gather_every(len(cells) // 500 + 1) for cells in texts])
    mark = shown_mark(sample)
    if mark is None:
        everything = pl.concat(texts)
        mark = shown_mark(everything) or choices.hints.get("decimal")
        if mark is None:
            _ask_if_in_doubt(everything.filter(everything.str.contains(_TWO_WAYS)), choices)
            return "."
    choices.made["decimal"] = mark
    return mark


def _ask_if_in_doubt(two_ways: pl.Series, choices: Choices) -> None:
    if two_ways.str.contains(",", literal=True).any() or (len(two_ways) and choices.made.get("separator") == ";"):
        cell = two_ways[0]
        raise Question(
            f"Numbers such as '{cell[:40]}' can be read in two ways: the mark may start the decimals or group the "
            "thousands. Set decimal to '.' or ','.",
            "decimal",
            {"Decimal point (1,234.5)": {"decimal": "."}, "Decimal comma (1.234,5)": {"decimal": ","}},
        )
