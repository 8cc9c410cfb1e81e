"""Find the rule that says when the machine is off."""

import math
from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import streak_bounds, streak_lengths
from tsad_core.models.windows import in_blocks
from tsad_core.prepare import timeline
from tsad_core.prepare.completion import Completed
from tsad_core.prepare.formulas import quoted
from tsad_core.prepare.kinds.states import State
from tsad_core.prepare.kinds.tag import words_of
from tsad_core.prepare.placeholders import without_placeholders

_MOTION = {"speed", "rpm", "running", "run", "drehzahl"}
_EFFORT = {"power", "pwr", "kw", "mw", "current", "amps", "load", "flow", "leistung"}
_WEATHER = {"wind", "windspeed", "solar", "irradiance", "rain"}
_STOPPED = {"off", "stop", "stopped", "idle", "standby", "shutdown", "down", "aus", "stillstand"}
_SAMPLE = (40_000, 20)  # rows and blocks
_NEAR_ZERO = 0.1  # of a sensor's high level
_SHARES = (0.003, 0.8)  # of the rows; rarer stops are left to be found as stretches
_LEAST_STAY = 5  # rows, of the stop that the median stopped row lies in
_AGREEING = 0.4  # of the other sensors, that must then be away from their running levels
_AWAY = 1.0  # standard deviations
_SETTLED = (0.99, 3)  # the share of running that a settled machine lies within, and the rows that it must do so for


class Stop(NamedTuple):
    rule: str
    sensor: str
    reason: str


def find_stop(completed: Completed, rows: np.ndarray) -> Stop | None:
    """A sensor that rests near zero, or a state that says so, while many of the others leave their running levels."""
    data, _, step, tags, _ = completed
    chosen = in_blocks(np.flatnonzero(rows), _SAMPLE[0], _SAMPLE[1])
    columns = {name: without_placeholders(data.frame[name].to_numpy()[chosen]) for name in data.sensors}
    measured = [name for name in columns if tags[name].is_plain and _varies(columns[name])]
    table, found = np.column_stack([columns[name] for name in measured] or [np.empty((len(chosen), 0))]), []
    for name, readings in columns.items():
        words = words_of(f"{name} {data.descriptions.get(name, '')} {data.units.get(name, '')}")
        tag = tags[name]
        test = _stopped_state(tag, readings) if isinstance(tag, State) and tag.words else _near_zero(readings)
        if test is None or words & _WEATHER or tag.family in ("angle", "counter") or not _are_stops(test[1]):
            continue
        away = _away(table[:, [other != name for other in measured]], test[1])
        if len(away) and away.mean() >= _AGREEING:
            rank = 3 * test[0].startswith("==") + 2 * bool(words & _MOTION) + bool(words & _EFFORT) + away.mean()
            found.append((rank, name, *test, away))
    if not found:
        return None
    _, name, comparison, stopped, away = max(found, key=lambda one: one[0])
    wait = _settling_rows(table, stopped, np.diff(chosen, prepend=-2) == 1)
    length = "" if not wait else f" for {timeline.written_rows(wait, step)}"
    reason = (
        f"That holds for {stopped.mean():.1%} of the time, and {away.sum()} of the {len(away)} other sensors "
        "then leave their running levels."
    )
    reason += f" After a start they take about {timeline.describe_rows(wait, step)} to settle." * bool(wait)
    return Stop(f"{quoted(name)} {comparison}{length}", name, reason)


def _varies(readings: np.ndarray) -> bool:
    return bool(np.fmin.reduce(readings) < np.fmax.reduce(readings))


def _stopped_state(tag: State, readings: np.ndarray) -> tuple[str, np.ndarray] | None:
    word = next((word for word in tag.words if word.isalpha() and word.lower() in _STOPPED), None)
    return None if word is None else (f'== "{word}"', readings == tag.words[word])


def _near_zero(readings: np.ndarray) -> tuple[str, np.ndarray] | None:
    """Under a round limit, if the readings pile up at zero rather than merely reach down to it."""
    seen = readings[~np.isnan(readings)]
    if not len(seen) or (high := np.quantile(seen, 0.95)) <= 0 or seen.min() < -_NEAR_ZERO * high:
        return None
    running = np.quantile(seen[seen > _NEAR_ZERO * high], 0.02)
    unit = 10.0 ** math.floor(math.log10(running / 2))
    limit = max(size * unit for size in (1, 2, 5) if size * unit <= running / 2 * (1 + 1e-9))
    at_rest, between = np.count_nonzero(seen < limit), np.count_nonzero((seen >= limit) & (seen < 2 * limit))
    return (f"< {limit:.6g}", readings < limit) if at_rest > 4 * between else None


def _are_stops(stopped: np.ndarray) -> bool:
    if not _SHARES[0] <= stopped.mean() <= _SHARES[1]:
        return False
    stays = np.diff(streak_bounds(stopped))[:, 0]
    return bool(stays[stays >= _LEAST_STAY].sum() > stays.sum() / 2)


def _away(table: np.ndarray, stopped: np.ndarray) -> np.ndarray:
    running, resting = (np.ma.masked_invalid(table[rows][:: 1 + rows.sum() // 2000]) for rows in (~stopped, stopped))
    return np.ma.filled(np.abs(resting.mean(axis=0) - running.mean(axis=0)) > _AWAY * running.std(axis=0), False)


def _settling_rows(table: np.ndarray, stopped: np.ndarray, follows: np.ndarray) -> int:
    """How long after a typical start the sensors agree with each other as they do in steady running."""
    age, running = streak_lengths(~stopped & follows), np.flatnonzero(~stopped)
    age[~stopped[np.maximum(np.arange(len(age)) - age, 0)]] = len(age)  # its start was not seen
    stays = np.diff(streak_bounds(~stopped))[:, 0]
    longest = int(np.median(np.repeat(stays, stays))) // 4
    steady = np.ma.masked_invalid(table[running[age[running] > longest]])
    if longest < _SETTLED[1] or len(steady) < 10 * table.shape[1]:
        return 0
    values = np.ma.filled((np.ma.masked_invalid(table) - steady.mean(axis=0)) / steady.std(axis=0), 0)
    calm = values[age > longest]
    precision = np.linalg.inv(calm.T @ calm / len(calm) + 0.01 * np.eye(table.shape[1]))
    distance = ((values @ precision) * values).sum(axis=1)
    unsettled, early = distance > np.quantile(distance[age > longest], _SETTLED[0]), (age > 0) & (age <= longest)
    starts, odd = (np.bincount(age[early & rows], minlength=longest + 1)[1:] for rows in (early, unsettled))
    is_settled = streak_lengths(odd <= starts / 3) >= _SETTLED[1]
    return int(is_settled.argmax()) + 1 - _SETTLED[1] if is_settled.any() else longest
