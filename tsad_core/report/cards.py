"""An event card's lines of text, as the report and the dashboard both show them."""

import math

import numpy as np

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.explanation import Explanation
from tsad_core.explain.relations import Relation
from tsad_core.explain.sentence import between, compared
from tsad_core.explain.similar import Match
from tsad_core.figures import theme
from tsad_core.prepare.timeline import describe_rows

_LEAST_BLAME = 0.05  # a sensor with less is mostly astray because a blamed one spoils its expected value
_WENT = {"high": "↑ high", "low": "↓ low", "noisy": "↕ both ways", "rose": "↑ up sharply", "fell": "↓ down sharply"}


def title(explanation: Explanation) -> str:
    """Rows without an event get a card only if they are a known fault."""
    if explanation.event:
        return f"Event {explanation.event:,}"
    return "Known fault" if had_condition(explanation.result, explanation.start, explanation.stop) else "Missed event"


def had_condition(result: ScoredData, start: int, stop: int) -> bool:
    """Whether one was raised during these rows. One that stood before is no sign that they were noticed."""
    return bool(result.conditions["raised_row"].between(start, stop - 1).any())


def span(result: ScoredData, start: int, stop: int) -> str:
    """Such as "25 Mar 2025 03:10, for 5.7 h"."""
    return f"{theme.moment(result.data.frame.index[start])}, for {length(result, start, stop)}"


def length(result: ScoredData, start: int, stop: int) -> str:
    return lengths(result, [start], [stop])[0]


def lengths(result: ScoredData, starts: list[int], stops: list[int]) -> list[str]:
    """How long each of some spans of rows lasts."""
    index, step, lasts = result.data.frame.index, result.monitor.step, np.array(stops) - 1
    if not result.data.has_time or step is None:
        return [describe_rows(rows, None) for rows in (lasts + 1 - starts).tolist()]
    times = (index[lasts] - index[starts]).as_unit("ns").asi8 + step
    return [describe_rows(1, time) for time in np.where(times > 0, times, (lasts + 1 - starts) * step).tolist()]


def verdict_name(explanation: Explanation) -> str:
    return explanation.judgement.name.capitalize() or ("No verdict" if explanation.event else "Labelled faulty")


def relation_line(relation: Relation) -> str:
    usually = "rise and fall together" if relation.correlation > 0 else "move in opposite directions"
    apart = f"{theme.number(relation.times, 2)} times as far out of step as usual"
    return f"{relation.source} and {relation.target} {usually} when healthy. Here they were {apart}."


def match_line(result: ScoredData, match: Match) -> str:
    kind, note = (match.judgement.name, match.judgement.note) if match.judgement else ("", "")
    judged = (kind.capitalize() or "No verdict") + f", “{note}”" * bool(note)
    name = (f"Event {match.event}, " if match.event else "") + span(result, match.start, match.stop)
    return f"{name} · {math.floor(100 * match.similarity)}% alike · {judged}"


def sensor_rows(explanation: Explanation) -> list[dict[str, str]]:
    """The notable sensors that went astray, in order of onset, each with its furthest reading."""
    result, rows = explanation.result, []
    notable = [
        one for one in explanation.sensors if one.move or one.name in explanation.named or one.blame >= _LEAST_BLAME
    ]
    astray = [(one.first_sign, one) for one in notable if one.first_sign is not None]
    first = min((row for row, _ in astray), default=0)
    for row, one in sorted(astray, key=lambda pair: pair[0]):
        measured, usual = compared(one.furthest, one.unit) if one.furthest else ("", "")
        onset = theme.moment(result.data.frame.index[row]) if row == first else f"{between(result, first, row)} later"
        rows.append(
            {
                "Onset": onset,
                "Sensor": one.name,
                "Description": one.description,
                "Went": one.did or _WENT[str(one.direction or one.move)],
                "Furthest reading": measured,
                "Expected": usual,
                "Blame": theme.percent(one.blame),
            }
        )
    return rows
