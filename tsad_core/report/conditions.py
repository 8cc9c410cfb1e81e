"""Conditions in words and as a table, as the report and the dashboard both show them."""

import numpy as np
import pandas as pd

from tsad_core import exports
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.condition import ConditionExplanation, worst_first
from tsad_core.explain.health import unjudged
from tsad_core.figures import theme
from tsad_core.plurals import counted
from tsad_core.prepare.names import listed
from tsad_core.review import Review


def condition_summary(result: ScoredData) -> list[str]:
    """How many conditions stand and how many have ended, or why that cannot be said."""
    if why := unjudged(result):
        return [why]
    if (conditions := worst_first(result)).empty:
        return ["No sensor has a condition."]
    standing = list(conditions["sensor"][conditions["cleared"].isna()])
    ended = len(conditions) - len(standing)
    if not standing:
        return [f"{counted(ended, 'condition')} came and went, and none stands at the end of the data."]
    stand = f"{counted(len(standing), 'condition')} {'stands' if len(standing) == 1 else 'stand'}"
    return [
        f"{stand} at the end of the data, on {listed(standing, 3)}.",
        *[f"{ended:,} more came and went."] * bool(ended),
    ]


def condition_line(condition: ConditionExplanation) -> str:
    """Such as "+5.1 °C, growing · since 12 May · Confirmed"."""
    result, facts = condition.result, condition.facts
    first, last = (condition.wording.when(result.index[row]) for row in (condition.start, condition.back_at))
    size = f"{theme.signed(facts['offset' if condition.is_open else 'peak'])} {condition.unit}".strip()
    parts = (
        [f"{size}, {facts['trend']}", f"since {first}"]
        if condition.is_open
        else [f"up to {size}", f"{first} to {last}"]
    )
    return " · ".join(parts + ["confirmed"] * condition.confirmed)


def condition_status(condition: ConditionExplanation) -> str:
    return ("Standing" if condition.is_open else "Ended") + ", confirmed" * condition.confirmed


def conditions_table(result: ScoredData, review: Review) -> pd.DataFrame:
    """`exports.conditions_table`, with each one's unit, sentence, confirmation and note."""
    told = [ConditionExplanation(result, number, review) for number in result.conditions.index]
    texts = {name: pd.array([getattr(one, name) for one in told], dtype="str") for name in ("unit", "sentence", "note")}
    confirmed = np.array([one.confirmed for one in told], bool)
    return exports.conditions_table(result.conditions).assign(**texts, confirmed=confirmed)
