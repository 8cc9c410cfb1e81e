"""The facts in an operator's words. Every clause rests on a number in the facts, and none speaks of causes."""

import math
from typing import Any

import pandas as pd

from tsad_core.engine.scored import ScoredData
from tsad_core.explain.deviation import blame
from tsad_core.explain.facts import Reading, SensorFacts, first_judged, standing_condition
from tsad_core.explain.lasting import Wording
from tsad_core.explain.similar import Match
from tsad_core.prepare.timeline import describe_rows
from tsad_core.review import VERDICTS

NAMED_SHARE = 0.35  # of the most blamed sensor's blame
_LEADING_SHARE = 0.1  # of that blame, for a sensor that stepped first to take the lead
_MOST_OTHERS = 2
_WENT = {"high": "read high", "low": "read low", "noisy": "read both high and low"}


def sentences(
    result: ScoredData, start: int, stop: int, cast: list[SensorFacts], precedent: Match | None, *, is_event: bool
) -> list[str]:
    """What the leading sensor did, what moved before and after it, when the event began, and what it resembles."""
    if not cast:
        states = " or ".join(result.state.iloc[start:stop].unique())
        return [f"These rows have no score ({states}), so there is nothing to explain."]
    said = [_lead(result, start, cast[0]), *(_other(result, other, cast[0]) for other in cast[1:])]
    if standing := standing_condition(result, result.monitor.sensors.index(cast[0].name), start):
        words = Wording.at_end(result, cast[0].name)
        began, off = words.when(result.index[standing[0]]), words.off(standing[1])
        said.append(f"{cast[0].name} has had a condition since {began}, and already read {off} normal.")
    if is_event and (since := cast[0].since) is not None and since != start:
        said.append(_beginning(result, start, since, cast[0]))
    return said + ([_resemblance(result, start, precedent)] if precedent else [])


def worth_naming(facts: list[SensorFacts]) -> list[SensorFacts]:
    """The leader, and then a few others in order of onset. `facts` are by falling blame.

    The most blamed leads, unless it only strayed after another blamed sensor had stepped: then it was most
    likely its expected value that moved, and it is left out. So it is if it did not stray, and another blamed one did.
    """
    if not facts:
        return []
    leader, *rest = facts
    blamed = [one for one in rest if one.direction and one.blame > NAMED_SHARE * leader.blame]
    suspects = [one for one in rest if one.direction and one.blame > _LEADING_SHARE * leader.blame]
    steppers = [one for one in suspects if one.moved_at is not None and one.moved_at <= (leader.onset or one.moved_at)]
    if steppers and not (leader.move or leader.did) and (leader.furthest is None or leader.furthest.usual):
        leader = min(steppers, key=lambda one: one.moved_at or 0)
    elif blamed and leader.since is None:
        leader = blamed[0]
    notable = [one for one in rest if (one.move and one.direction) or one in blamed]
    others = [one for one in notable if one is not leader][:_MOST_OTHERS]
    return [leader, *sorted(others, key=lambda one: (one.moved_at if one.move else one.onset) or 0)]


def amounts(values: list[float], unit: str, apart: float) -> list[str]:
    """Values with their unit, to as many decimals as show a difference of `apart` and no more."""
    decimals = 1 - math.floor(math.log10(apart)) if 0 < apart < math.inf else 2
    if decimals > 5 or max(map(abs, values)) >= 1e12:
        digits = min(15, max(2, decimals + math.ceil(math.log10(max(map(abs, values)) or 1))))
        return [f"{value:.{digits}g} {unit}".strip() for value in values]
    decimals = max(decimals, 0) if any(abs(value - round(value)) > 1e-6 * apart for value in values) else 0
    return [f"{round(value, decimals) + 0.0:,.{decimals}f} {unit}".strip() for value in values]


def compared(reading: Reading, unit: str) -> tuple[str, str]:
    """The reading, and the expected value or the healthy range, as text."""
    if reading.words:
        return reading.words
    if reading.expected is not None:
        apart = abs(reading.measured - reading.expected)
        measured, expected = amounts([reading.measured, reading.expected], unit, apart)
        return measured, expected
    apart = max(reading.low - reading.measured, reading.measured - reading.high)
    measured, low, high = amounts([reading.measured, reading.low, reading.high], unit, apart)
    return measured, high if low == high else f"{low.removesuffix(unit).strip()} to {high}"


def between(result: ScoredData, first: int, second: int) -> str:
    """The time from one row to another."""
    if not result.data.has_time:
        return describe_rows(abs(second - first), None)
    index = result.data.frame.index
    return describe_rows(1, abs((index[second] - index[first]).value))


def _lead(result: ScoredData, start: int, leader: SensorFacts) -> str:
    name, index = _named(leader), result.data.frame.index
    if leader.direction and leader.furthest and leader.since is not None:
        onset, reading = index[leader.since], leader.furthest
        measured, usual = compared(reading, leader.unit)
        against = f"healthy readings were {usual}" if reading.expected is None else f"{usual} was expected"
        at = "" if reading.row == leader.since else f" at {_when(index[reading.row], onset)}"
        unknown_before = " or earlier" * first_judged(result, leader.name, leader.since)
        did = leader.did or _WENT[leader.direction]
        return f"From {_when(onset)}{unknown_before}, {name} {did}: {measured}{at}, where {against}."
    if leader.move and leader.moved_at is not None:
        return f"At {_when(index[leader.moved_at])}, {name} {leader.move} sharply."
    if result.scores.contributions is None:
        return f"From {_when(index[start])}, {name} is furthest from its usual level, but did not stray far."
    return f"From {_when(index[start])}, {name} adds most to the score, but did not stray far."


def _other(result: ScoredData, other: SensorFacts, leader: SensorFacts) -> str:
    """Only a reading that itself stepped "rose": one may be high merely because its expected value fell."""
    row, since = other.moved_at if other.move else other.onset, leader.since
    assert row is not None
    did = other.did or other.move or _WENT[str(other.direction)]
    if (
        not (other.did or other.move)
        and other.furthest
        and other.furthest.expected is not None
        and other.direction != "noisy"
    ):
        did = f"went {'above' if other.direction == 'high' else 'below'} its expected value"
    if since is None:
        when = f"at {_when(result.data.frame.index[row])}"
    elif row == since:
        when = "at the same time"
    else:
        when = f"{between(result, row, since)} {'later' if row > since else 'earlier'}"
    return f"{_named(other)} {did} {when}."


def _beginning(result: ScoredData, start: int, since: int, leader: SensorFacts) -> str:
    """Why the event does not begin where the sentence does."""
    index = result.data.frame.index
    quoted = leader.furthest.row if leader.furthest else since
    one_day = result.data.has_time and index[since].date() == index[quoted].date()
    when = _when(index[start], index[since] if one_day else None)
    if start > since:
        return f"The event began at {when}, when the score passed its threshold."
    first = result.monitor.sensors[int(blame(result, start, since).argmax())]
    if first == leader.name:
        return f"The event began at {when}, with smaller or briefer deviations of {first}."
    return f"The event began at {when}, when {first} stood out most."


def _resemblance(result: ScoredData, start: int, match: Match) -> str:
    (then, now), verdict = result.data.frame.index[[match.start, start]], match.verdict
    another_day = result.data.has_time and then.date() != now.date()
    said = f"It resembles event {match.event} " + (f"of {_day(then)}" if another_day else f"at {_when(then, now)}")
    if verdict is None:
        return f"{said}."
    note = " ".join(verdict.note.split())
    quoted = f": “{note if len(note) <= 80 else note[:79] + '…'}”" if note else ""
    return f"{said}, which was {VERDICTS[verdict.verdict].phrase}{quoted}."


def _named(sensor: SensorFacts) -> str:
    return f"{sensor.description} ({sensor.name})" if sensor.description else sensor.name


def _when(place: Any, since: Any = None) -> str:
    """The day is left out where it is that of `since`."""
    if not isinstance(place, pd.Timestamp):
        return f"row {place}"
    time = f"{place:%H:%M:%S}" if place.second else f"{place:%H:%M}"
    return time if since is not None and since.date() == place.date() else f"{time} on {_day(place)}"


def _day(time: pd.Timestamp) -> str:
    return f"{time.day} {time.month_name()}"
