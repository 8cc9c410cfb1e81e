"""What each sensor did over some rows, in its own units."""

from dataclasses import dataclass

import numpy as np

from tsad_core.engine.scored import ScoredData
from tsad_core.explain import deviation
from tsad_core.explain.onset import Departure, departure, sudden_moves
from tsad_core.prepare.timeline import describe_rows

MOST_SENSORS = 12
_MOST_MOVERS = 4
_ROWS_BEFORE = 300
_JUST_BEFORE = 10  # rows
_SENSIBLE = 0.05  # standard deviations beyond the healthy range


@dataclass(frozen=True)
class Reading:
    """One row's reading beside what it should have been: the model's value and band, or else the healthy range."""

    row: int
    measured: float
    expected: float | None
    low: float
    high: float
    usual: bool = False  # inside the healthy range, and so odd only beside the model's value


@dataclass(frozen=True)
class SensorFacts:
    name: str
    description: str
    unit: str
    blame: float  # share, 0 to 1
    direction: str | None  # "high", "low" or "noisy"; None if it kept to its band
    onset: int | None  # the row at which it left its band
    furthest: Reading | None
    move: str | None  # "rose" or "fell", if the reading itself stepped as it had not done before
    moved_at: int | None

    @property
    def first_sign(self) -> int | None:
        """A step counts over a band that was left just before it: a model may be quicker than the sensor."""
        if self.onset is not None and self.moved_at is not None and 0 < self.moved_at - self.onset <= _JUST_BEFORE:
            return self.moved_at
        return min((row for row in (self.onset, self.moved_at) if row is not None), default=None)


def sensor_facts(result: ScoredData, start: int, stop: int) -> list[SensorFacts]:
    """The most blamed sensors, and a few more that moved suddenly, by falling blame. Empty if no row has a score."""
    blame = deviation.blame(result, start, stop)
    if np.isnan(result.scores.score[start:stop]).all():
        return []
    moved_at, signs = _moves(result, start, stop)
    order = np.argsort(-blame, kind="stable")
    others = order[MOST_SENSORS:]
    facts = []
    for at in [*order[:MOST_SENSORS], *others[signs[others] != 0][:_MOST_MOVERS]]:
        name, (left, reading) = result.monitor.sensors[at], sensor_departure(result, at, start, stop)
        move = {1: "rose", -1: "fell"}.get(signs[at])
        if left and (left.direction, move) in (("high", "fell"), ("low", "rose")):  # it was on its way back
            move = None
        facts.append(
            SensorFacts(
                name,
                result.data.descriptions.get(name, ""),
                judged_unit(result, at),
                float(blame[at]),
                left.direction if left else None,
                left.onset if left else None,
                reading,
                move,
                int(moved_at[at]) if move else None,
            )
        )
    return facts


def sensor_departure(result: ScoredData, at: int, start: int, stop: int) -> tuple[Departure | None, Reading | None]:
    """Judged by the model's band. A model may follow a sensor astray, so the healthy range has the last word."""
    first, sensor = lead_in(result, start), np.array([at])
    rows = slice(first, stop)
    outside = deviation.from_healthy(result, rows, sensor)[:, 0]
    left, by_model = departure(outside, start - first), False
    if deviation.has_expected(result):
        strayed = _from_expected(result, at, rows, start - first)
        opposed = left and strayed and {left.direction, strayed.direction} == {"high", "low"}
        overruled = opposed and strayed and abs(outside[strayed.furthest]) > 1
        if strayed and (not overruled or at in result.rows.wandering):
            left, by_model = strayed, True
    if left is None:
        return None, None
    left = Departure(left.direction, first + left.onset, first + left.furthest)
    return left, _reading(result, at, left.furthest, by_model)


def lead_in(result: ScoredData, start: int) -> int:
    """The first of the rows that lead up to `start` without a break."""
    return start - int(np.clip(result.rows.history[start], 0, _ROWS_BEFORE))


def judged_unit(result: ScoredData, at: int) -> str:
    """A counter is judged by its rise in one step."""
    monitor = result.monitor
    unit = result.data.units.get(monitor.sensors[at], "")
    return f"{unit} in {describe_rows(1, monitor.step)}".strip() if monitor.preparation.scaling.is_counter[at] else unit


def _from_expected(result: ScoredData, at: int, rows: slice, start: int) -> Departure | None:
    assert result.scores.expected is not None
    monitor, sensor, expected = result.monitor, np.array([at]), result.scores.expected[rows, at]
    strays, values = (view(result, rows, sensor)[:, 0] for view in (deviation.from_expected, deviation.judged))
    low, high = deviation.healthy_range(result)[:, at]
    possible = np.clip(expected, np.fmin(low, values), np.fmax(high, values))
    sensible = np.abs(expected - possible) < _SENSIBLE  # not, say, a negative flow
    recovery = monitor.detector.context + monitor.policy.delays(monitor.step)[1]
    left = departure(strays, start, recovery, sensible)
    if left and left.direction == "noisy" and not np.isnan(values[:start]).all():
        # It may be the expected value that swings. Count only the rows on which the reading itself had moved.
        moved = (values - np.nanmedian(values[:start])) * np.sign(strays) > np.abs(values - expected) / 2
        return departure(strays * moved, start, recovery, sensible) or left
    return left


def _reading(result: ScoredData, at: int, row: int, by_model: bool) -> Reading:
    scaling, sensor = result.monitor.preparation.scaling, result.monitor.sensors[at]

    def real(value: float) -> float:
        return float(value) * float(scaling.scale[at]) + float(scaling.mean[at])

    is_counter = scaling.is_counter[at]
    measured = real(result.rows.values[row, at]) if is_counter else float(result.data.frame[sensor].iloc[row])
    low, high = deviation.healthy_range(result)[:, at]
    if by_model and result.scores.expected is not None and (bands := result.band) is not None:
        expected, band = real(result.scores.expected[row, at]), float(bands.iloc[at])
        return Reading(
            row, measured, expected, expected - band, expected + band, bool(low <= result.rows.values[row, at] <= high)
        )
    ends = (real(low), real(high)) if is_counter else (float(scaling.low[at]), float(scaling.high[at]))
    return Reading(row, measured, None, *ends)


def _moves(result: ScoredData, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Only the first two thirds are searched: a step at the end is a sensor coming back.

    Nor are more rows searched than lead up to them, or chance alone would give a step larger than any before.
    """
    first, everyone = lead_in(result, start), np.arange(len(result.monitor.sensors))
    last = min(stop - (stop - start) // 3, start + (start - first))
    rows = slice(first, min(last + 2, len(result.data)))
    values = deviation.judged(result, rows, everyone)
    values[~result.follows[rows]] = np.nan
    calm = start - first - min(result.monitor.detector.context, 5)  # smoothing makes the score late
    moved_at, signs = sudden_moves(values, calm)
    return first + moved_at, signs
