"""Sensors' names for tight spaces, cut so that they can still be told apart."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from tsad_core.figures import theme

_WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")  # with the separators after it
_BRIEF = (10, 16, 24)  # letters
_ONE_LINE, _LONGEST = 16, 80


def short_names(names: Sequence[str], most: int) -> list[str]:
    """Each name in `most` letters, keeping the words that few other names have.

    A name that would then look like another gets more letters.

    Example:
        short_names(["XMV_1_d_feed_flow", "XMV_2_e_feed_flow"], 10) gives ["XMV_1_d…", "XMV_2_e…"]
    """
    return list(_short_names(tuple(names), most))


def label_choices(names: Sequence[str]) -> list[list[str]]:
    """For each name, ever fuller labels, escaped for Plotly. A map shows the last one that it has room for."""
    brief, whole = zip(*(short_names(names, most) for most in _BRIEF), strict=True), short_names(names, _LONGEST)
    return [
        list(dict.fromkeys([*map(theme.escape, cuts), *([_on_two_lines(name)] if name not in cuts else [])]))
        for cuts, name in zip(brief, whole, strict=True)
    ]


@lru_cache(maxsize=32)
def _short_names(names: tuple[str, ...], most: int) -> tuple[str, ...]:
    words = [_WORD.findall(name) for name in names]
    commonness = Counter(word for name in words for word in set(map(_bare, name)))
    short, clashing = list(names), list(range(len(names)))
    for letters in range(most, max(map(len, names), default=0) + 2, 2):
        for at in clashing:
            short[at] = _cut(words[at], commonness, letters)
        counts = Counter(short)
        clashing = [at for at, text in enumerate(short) if counts[text] > 1]
    return tuple(short)


def _cut(words: list[str], commonness: Counter[str], most: int) -> str:
    """The longest run of words around the rarest one, from the name's start if that is in reach."""
    if len(whole := "".join(words)) <= most:
        return whole
    rarest = min(range(len(words)), key=lambda at: commonness[_bare(words[at])])

    def text(start: int, stop: int) -> str:
        return "…" * (start > 0) + "".join(words[start:stop]).rstrip("_-./ ") + "…" * (stop < len(words))

    runs = [(start, stop) for start in range(rarest + 1) for stop in range(len(words), rarest, -1)]
    fitting = (text(*run) for run in runs if len(text(*run)) <= most)
    return next(fitting, f"{whole[: (most - 1) // 2]}…{whole[-(most // 2) :]}")


def _bare(word: str) -> str:
    return re.sub(r"[\W_]", "", word)


def _on_two_lines(name: str) -> str:
    ends = [word.end() for word in _WORD.finditer(name)][:-1]
    if len(name) <= _ONE_LINE or not ends:
        return theme.escape(name)
    cut = min(ends, key=lambda end: abs(end - len(name) / 2))
    return f"{theme.escape(name[:cut])}<br>{theme.escape(name[cut:])}"
