"""Arithmetic and tests on sensors, such as `front - rear` or `speed < 200 and mode == "Idle"`.

Python's parser reads a formula into a tree, and only the operations listed here are taken from it: nothing is run.
A test gives 1 or 0, and NaN where missing readings leave it open.
"""

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.ingest.cells.values import state_number
from tsad_core.prepare.names import require

MOST_CHARACTERS = 4000
MOST_TERMS = 200  # names, numbers and operations; it bounds the time and the depth of working one out


def _connective(decisive: int, *tests: np.ndarray) -> np.ndarray:
    """`or` is decided by one true test and `and` by one false, even if the others are open."""
    decided = reduce(np.logical_or, (~np.isnan(test) & ((test != 0) == decisive) for test in tests))
    return np.where(decided, decisive, np.where(np.isnan(sum(tests)), np.nan, 1 - decisive))


def _compared(comparison: np.ufunc, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, comparison(left, right))


_OF_ONE: dict[str, Callable[..., np.ndarray]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
    "sin": lambda degrees: np.sin(np.radians(degrees)),
    "cos": lambda degrees: np.cos(np.radians(degrees)),
    "wrap": lambda degrees: (degrees + 180) % 360 - 180,
}
_OF_MANY: dict[str, Callable[..., np.ndarray]] = {
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
    "mean": lambda *terms: reduce(np.add, terms) / len(terms),
}
FUNCTIONS = (*_OF_ONE, *_OF_MANY)
_OPERATORS: dict[type, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: lambda base, power: np.where(np.isnan(base + power), np.nan, np.power(base, power)),
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: partial(_compared, np.equal, np.zeros(1)),
    ast.And: partial(_connective, 0),
    ast.Or: partial(_connective, 1),
    ast.Lt: partial(_compared, np.less),
    ast.LtE: partial(_compared, np.less_equal),
    ast.Gt: partial(_compared, np.greater),
    ast.GtE: partial(_compared, np.greater_equal),
    ast.Eq: partial(_compared, np.equal),
    ast.NotEq: partial(_compared, np.not_equal),
}
_KEYWORDS = ("and", "or", "not", "for")
_SIGNS = {"^": "**", "=": "==", "<>": "!="}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUOTED = r"`(?P<quoted>(?:[^`]|``)+)`|(?P<word>\"[^\"]*\"|'[^']*')"
_PLAIN = rf"(?P<number>{_NUMBER})|(?P<name>\w+)(?P<call>\s*\()?|(?P<sign>[<>=!]=|<>|[=^#])"
_TOKEN = re.compile(f"{_QUOTED}|{_PLAIN}")

type Term = Callable[[Mapping[str, np.ndarray]], np.ndarray]


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    sensors: tuple[str, ...]  # in order of first mention
    is_test: bool
    _term: Term

    def __call__(self, readings: Mapping[str, np.ndarray]) -> np.ndarray:
        """A value for each row; NaN where there is none, as for a division by zero."""
        with np.errstate(all="ignore"):
            return self._term(readings)


@lru_cache(1024)
def parse(text: str) -> Formula:
    """A formula as `spelled` gives it."""
    names: dict[str, str] = {}

    def in_python(token: re.Match[str]) -> str:
        if name := _sensor(token):
            return f" {names.setdefault(name, f'_{len(names)}')} {token['call'] or ''}"
        if token["word"] or token["number"]:
            return f" {state_number(token['word'][1:-1].strip()) if token['word'] else float(token['number'])!r} "
        return "?" if token[0] == "#" else _SIGNS.get(token[0], token[0].lower())

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(_TOKEN.sub(in_python, _short(text)).split()), mode="eval").body
        if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > MOST_TERMS:
            raise RecursionError
        term = _term(tree, {alias: name for name, alias in names.items()})
    except RecursionError, MemoryError:
        raise TsadError(f"A formula may have {MOST_TERMS} terms at most. Split it into several.") from None
    except SyntaxError, ValueError:
        raise TsadError(
            f"Cannot read the formula {text!r}. It may hold sensors, numbers, + - * / ^, comparisons, and, or, not, "
            f"and the functions {', '.join(FUNCTIONS)}. Put an awkward name between backticks, like `TI-204 (°C)`."
        ) from None
    if not names:
        raise TsadError(f"The formula {text!r} names no sensor. Put a name that is a number between backticks.")
    is_test = isinstance(tree, ast.Compare | ast.BoolOp) or isinstance(getattr(tree, "op", None), ast.Not)
    return Formula(text, tuple(names), is_test, term)


def spelled(text: str, sensors: Sequence[str], role: str) -> str:
    """The formula with each name as the data spells it, and between backticks if it is awkward.

    Such a name may be typed bare: the longest that fits is taken, whatever its padding and case.
    """
    said = " ".join(_short(text).split()).lower()
    awkward = (" ".join(name.split()) for name in sensors if quoted(name) != name)
    typed = [name for name in awkward if name.lower() in said and not _is_syntax(name)]
    bare = "|".join(r"\s+".join(map(re.escape, name.split())) for name in sorted(typed, key=len, reverse=True))

    def respelled(token: re.Match[str]) -> str:
        name = token["bare"] or _sensor(token)
        return quoted(require(name, sensors, role)) + (token["call"] or "") if name else token[0]

    return re.sub(rf"{_QUOTED}|(?P<bare>(?i:{bare or '(?!)'}))(?!\w)|{_PLAIN}", respelled, text.strip())


def quoted(name: str) -> str:
    """A sensor's name as a formula holds it."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _KEYWORDS
    return name if is_plain else f"`{name.replace('`', '``')}`"


def _is_syntax(name: str) -> bool:
    return name.lower() in _KEYWORDS or bool(re.fullmatch(rf"[-+]?{_NUMBER}|\W*", name))


def _short(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise TsadError(f"A formula may have {MOST_CHARACTERS:,} characters at most. Split it into several.")
    return text


def _sensor(token: re.Match[str]) -> str | None:
    if token["quoted"]:
        return token["quoted"].replace("``", "`")
    name = token["name"]
    return None if not name or token["call"] or name.lower() in _KEYWORDS else name


def _term(node: Any, names: Mapping[str, str]) -> Term:
    def applied(operation: Callable[..., np.ndarray], *nodes: ast.expr) -> Term:
        terms = [_term(one, names) for one in nodes]
        return lambda readings: _finite(operation(*(term(readings) for term in terms)))

    match node:
        case ast.Name(alias) if alias in names:
            return lambda readings: readings[names[alias]]
        case ast.Constant(float(number)):
            return lambda readings: np.array([number])
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if type(operator) in _OPERATORS:
            return applied(_OPERATORS[type(operator)], left, right)
        case ast.Compare(left, [_, _, *_] as operators, rights):  # 10 < speed < 200
            links = zip([left, *rights], operators, rights, strict=False)
            compares: list[ast.expr] = [ast.Compare(one, [sign], [other]) for one, sign, other in links]
            if any(isinstance(inner, ast.Compare) for middle in rights[:-1] for inner in ast.walk(middle)):
                raise ValueError(node)  # a middle is worked out twice, so nesting would double the work each time
            return applied(_OPERATORS[ast.And], *compares)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return applied(_OPERATORS[type(sign)], operand)
        case ast.BoolOp(connective, tests):
            return applied(_OPERATORS[type(connective)], *tests)
        case ast.Call(ast.Name(name), [argument], []) if name in _OF_ONE:
            return applied(_OF_ONE[name], argument)
        case ast.Call(ast.Name(name), [_, *_] as arguments, []) if name in _OF_MANY:
            return applied(_OF_MANY[name], *arguments)
    raise ValueError(node)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(values), np.nan, values)
