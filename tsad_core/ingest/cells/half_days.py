"""A 12-hour clock in any language: the order of the rows shows which word marks the afternoon."""

import re

import numpy as np
import polars as pl

from tsad_core.ingest.options import Choices, Question
from tsad_core.ingest.table import distinct, rows_with

_NO_HALF_DAY = re.compile(r"[A-Z]{3,5}|.*/.*|(?i:z|utc|gmt|h|hrs?|uhr|at|um|klo?\.?|à)")  # zones, and "o'clock"
_HALF_DAY = np.timedelta64(12, "h")


def with_half_days(wall: np.ndarray, words: pl.Series, choices: Choices) -> np.ndarray:
    """Times on a 24-hour clock, from those as written and the word beside each."""
    said = distinct(words) if words.count() else []
    known = ",".join(choices.made.get("half_days") or choices.hints.get("half_days") or ["?"]).split(",")
    if len(said) > 2 or all(_NO_HALF_DAY.fullmatch(word) and word not in known for word in said):
        return wall
    worded = rows_with(words, said) & ~np.isnat(wall)
    clock = wall - wall.astype("datetime64[D]")
    if (clock[worded] >= _HALF_DAY + np.timedelta64(1, "h")).any():
        return wall
    morning = np.where(worded & (clock >= _HALF_DAY), wall - _HALF_DAY, wall)
    ways = {(am, pm): morning + rows_with(words, [pm]) * _HALF_DAY for am, pm in _ways(said, *known[:2])}
    turns = {way: _turns(times[worded]) for way, times in ways.items()}
    best, *rivals = [way for way in ways if turns[way] == min(turns.values())]
    if rivals:
        raise Question(
            f"The times end in '{said[0]}', which may mean AM or PM. Set half_days to the two words, AM first.",
            "half_days",
            {f"{said[0]} is {'AM' if way[0] == said[0] else 'PM'}": {"half_days": list(way)} for way in ways},
        )
    choices.made["half_days"] = list(best)
    return ways[best]


def _ways(said: list[str], am: str, pm: str = "?") -> list[tuple[str, str]]:
    """The words for AM and PM that may be meant, given those known. "?" stands for one that has not been seen."""
    first, second, *_ = (*said, "?")
    ways = [(first, second), (second, first)]
    fitting = [(a, p) for a, p in ways if len({a, am} - {"?"}) < 2 and len({p, pm} - {"?"}) < 2]
    merged = [(am if a == "?" else a, pm if p == "?" else p) for a, p in fitting]
    return [way for way in merged if way[0] != way[1]] or ways


def _turns(times: np.ndarray) -> int:
    """How many steps go against the usual direction."""
    steps = np.diff(times).astype(np.int64)
    return int(min((steps < 0).sum(), (steps > 0).sum()))
