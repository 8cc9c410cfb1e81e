"""An event card's lines of text, as the report and the dashboard both show them."""

from tsad_core.explain.explanation import Explanation
from tsad_core.explain.relations import Relation
from tsad_core.explain.sentence import between, compared
from tsad_core.explain.similar import Match
from tsad_core.figures import theme
from tsad_core.figures.explanation import match_name
from tsad_core.prepare.timeline import describe_rows
from tsad_core.result import Result
from tsad_core.review import Verdict

_DIRECTIONS = {"high": "↑ high", "low": "↓ low", "noisy": "↕ both ways"}


def title(explanation: Explanation) -> str:
    if explanation.event:
        return f"Event {explanation.event:,}"
    return "Missed event" if explanation.verdict and explanation.verdict.missed else "Chosen range"


def span(result: Result, start: int, stop: int) -> str:
    """Such as "25 Mar 2025 03:10, for 5.7 h"."""
    return f"{theme.moment(result.data.frame.index[start])}, for {length(result, start, stop)}"


def length(result: Result, start: int, stop: int) -> str:
    index, step = result.data.frame.index, result.monitor.step
    if not result.data.has_time or step is None or result.data.runs is not None:
        return describe_rows(stop - start, step if result.data.has_time else None)
    return describe_rows(1, (index[stop - 1] - index[start]).value + step)


def verdict_name(verdict: Verdict | None) -> str:
    return verdict.verdict.capitalize() if verdict else "No verdict"


def relation_line(relation: Relation) -> str:
    usually = "rise and fall together" if relation.correlation > 0 else "move in opposite directions"
    apart = f"{theme.number(relation.times, 2)} times as far out of step as usual"
    return f"{relation.source} and {relation.target} {usually} when healthy. Here they were {apart}."


def match_line(result: Result, match: Match) -> str:
    judged = verdict_name(match.verdict) + (f", “{match.verdict.note}”" if match.verdict and match.verdict.note else "")
    return f"{match_name(result, match)} · {match.similarity:.0%} alike · {judged}"


def sensor_rows(explanation: Explanation) -> list[dict[str, str]]:
    """For each of the explanation's sensors: how and when it went astray, and its furthest reading."""
    result, rows = explanation.result, []
    signs = [one.first_sign for one in explanation.sensors if one.first_sign is not None]
    for one in explanation.sensors:
        measured, usual = compared(one.furthest, one.unit) if one.furthest else ("", "")
        onset = ""
        if one.first_sign is not None:
            first = one.first_sign == min(signs)
            place = result.data.frame.index[one.first_sign]
            onset = theme.moment(place) if first else f"{between(result, min(signs), one.first_sign)} later"
        went = _DIRECTIONS.get(str(one.direction)) or {"rose": "↑ rose", "fell": "↓ fell"}.get(str(one.move), "")
        rows.append(
            {
                "Sensor": one.name,
                "Description": one.description,
                "Blame": theme.percent(one.blame),
                "Went": went,
                "Onset": onset,
                "Furthest reading": measured,
                "Expected": usual,
            }
        )
    return rows
