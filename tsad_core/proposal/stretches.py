"""Find the long stretches in which a sensor was off from how the machine behaves in most of the file.

Normal behaviour is first learnt from the half of the file that agrees best with itself. It is then learnt again from
all that shows no condition, until that settles.
"""

from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.conditions import Behaviour, Tracker, learn_behaviour

_PARTS = 40
_STARTS = 10
_NOISE = 0.01  # variance; or a calculated tag, which the others give exactly, would decide alone
_ROUNDS = 4
_CLEARLY = 1.5  # times its limit, for half of its length
_MARGIN = 2  # windows; stretches this close are one
_RECURRING = (5, 0.03)  # stretches, each shorter than this share of the rows; what keeps recurring is the machine's way
_MOST_SHARE = 0.55  # of the rows; more, and nothing says which part is the healthy one


class Stretch(NamedTuple):
    start: int
    stop: int
    sensor: int
    offset: float  # standardised; its median while the sensor had a condition


def unhealthy_stretches(
    values: np.ndarray, watched: np.ndarray, step: int | None, wall: np.ndarray | None
) -> tuple[list[Stretch], Behaviour]:
    """With the behaviour of the other rows. The parameters are those of `learn_behaviour`."""
    healthy, found = _agreeing_half(values, watched), list[Stretch]()
    for _ in range(_ROUNDS):
        behaviour = learn_behaviour(values[healthy], watched, step, None if wall is None else wall[healthy])
        found = _standing(behaviour, values, wall)
        before, healthy = healthy, ~cover(np.array([one[:2] for one in found], int).reshape(-1, 2), len(values))
        if healthy.mean() < 1 - _MOST_SHARE:
            healthy, found = np.ones(len(values), bool), []
        if np.mean(healthy != before) < 0.01:
            break
    return found, behaviour


def _agreeing_half(values: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """Flags for the parts among which the sensors are best explained: Rousseeuw's concentration steps, on parts."""
    parts = np.array_split(np.column_stack([np.ones(len(values)), np.nan_to_num(values)]), _PARTS)
    moments = np.array([part.T @ part / len(part) for part in parts])
    given = np.flatnonzero(np.append(True, ~watched))
    noise = np.diag(np.append(0, np.full(len(watched), _NOISE)))

    def concentrated(chosen: np.ndarray) -> tuple[float, np.ndarray]:
        for _ in range(8):
            whole = moments[chosen].mean(axis=0) + noise
            drivers, precision = whole[np.ix_(given, given)], np.linalg.inv(whole)
            precision[np.ix_(given, given)] -= np.linalg.inv(drivers)
            before, chosen = chosen, np.sort(np.argsort((moments * precision).sum(axis=(1, 2)))[: len(chosen)])
            if np.array_equal(chosen, before):
                break
        return float(np.linalg.slogdet(whole)[1] - np.linalg.slogdet(drivers)[1]), chosen

    starts = (np.sort((first + np.arange(_PARTS // 2)) % _PARTS) for first in range(0, _PARTS, _PARTS // _STARTS))
    _, best = min(map(concentrated, starts), key=lambda pair: pair[0])
    return np.repeat(np.isin(np.arange(_PARTS), best), [len(part) for part in parts])


def _standing(behaviour: Behaviour, values: np.ndarray, wall: np.ndarray | None) -> list[Stretch]:
    tracker, rows = Tracker(behaviour, np.full(values.shape[1], np.nan)), len(values)
    followed = tracker.push(values, ~np.isnan(values).all(axis=1), np.arange(rows), wall)
    offsets, own = followed.verdicts.offset, []
    for one in tracker.judge.ledger.all:
        stop = rows if one.last_row is None else max(one.last_row + 1 - behaviour.window, one.raised_row + 1)
        during = offsets[followed.verdict[one.raised_row] : followed.verdict[stop - 1] + 1, one.sensor]
        if abs(offset := float(np.median(np.nan_to_num(during)))) > _CLEARLY * one.limit:
            own.append(
                (abs(offset) / one.limit * (stop - one.first_row), Stretch(one.first_row, stop, one.sensor, offset))
            )
    margin = _MARGIN * behaviour.window // 2
    bounds = np.array([(one.start - margin, one.stop + margin) for _, one in own], int).reshape(-1, 2).clip(0, rows)
    merged = [
        max(pair for pair in own if start <= pair[1].start < stop)[1]._replace(start=start, stop=stop)
        for start, stop in streak_bounds(cover(bounds, rows)).tolist()
    ]
    long = [one for one in merged if one.stop - one.start > _RECURRING[1] * rows]
    return long if len(merged) - len(long) >= _RECURRING[0] else merged
