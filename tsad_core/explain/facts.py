"""What each sensor did over some rows, in its own units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.explain import deviation
from tsad_core.explain.deviation import possible_expected
from tsad_core.explain.evident import evident
from tsad_core.explain.onset import Departure, departure, sudden_moves
from tsad_core.prepare.timeline import describe_rows

MOST_SENSORS = 12
_MOST_MOVERS = 4
_ROWS_BEFORE = 300
_JUST_BEFORE = 10  # rows
_SENSIBLE = 0.05  # standard deviations
_CLEARLY = 2  # bands; the offset is itself known only roughly
_FOLLOWED = 3  # times as far beyond the healthy range as from the model's value


@dataclass(frozen=True)
class Reading:
    """One row's reading beside what it should have been: the model's value and band, or else the healthy range."""

    row: int
    measured: float
    expected: float | None
    low: float
    high: float
    usual: bool = False  # inside the healthy range, and so odd only beside the model's value
    words: tuple[str, str] | None = None  # the reading and the healthy ones, where numbers cannot say it

    @property
    def distance(self) -> float:
        if self.words:  # any two such readings are as far out
            return 1.0
        return abs(self.measured - ((self.low + self.high) / 2 if self.expected is None else self.expected))


@dataclass(frozen=True)
class SensorFacts:
    name: str
    description: str
    unit: str
    blame: float  # share, 0 to 1
    direction: str | None  # "high", "low", "noisy" or "new", of a state; None if it kept to its band
    onset: int | None  # the row at which it left its band
    furthest: Reading | None
    move: str | None  # "rose" or "fell", if the reading itself stepped as it had not done before
    moved_at: int | None
    did: str | None = None  # its departure in the words of its kind, if not those of a measurement

    @property
    def since(self) -> int | None:
        """The row that a sentence about it starts from."""
        if self.onset is None or self.furthest is None:
            return self.moved_at
        return min(max(self.onset, self.first_sign or 0), self.furthest.row)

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
        tag, marked = result.monitor.preparation.tags[name], evident(result, at, start, stop)
        did = marked.did if marked else tag.pointed if left else None
        is_returning = left and (left.direction, move) in (("high", "fell"), ("low", "rose"))
        if is_returning or did or tag.kind in ("state", "angle"):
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
                did,
            )
        )
    return facts


def sensor_departure(result: ScoredData, at: int, start: int, stop: int) -> tuple[Departure | None, Reading | None]:
    """Judged by the model's band. A model may follow a sensor astray, so the healthy range has the last word."""
    if marked := evident(result, at, start, stop):
        scaling, row = result.monitor.preparation.scaling, marked.departure.furthest
        measured = float(result.data.frame[result.monitor.sensors[at]].iloc[row])
        return marked.departure, Reading(row, measured, None, scaling.low[at], scaling.high[at], words=marked.words)
    if result.monitor.preparation.tags[result.monitor.sensors[at]].kind == "state":
        return None, None
    reach = _ROWS_BEFORE
    while True:  # further back, until the departure's beginning is in sight
        first = lead_in(result, start, reach)
        left, by_model = _departure(result, at, slice(first, stop), start - first)
        if left is None:
            return None, None
        if reach == _ROWS_BEFORE and (onset := _onset_on_top(result, at, slice(first, stop), start - first)):
            left = left._replace(onset=onset)
        if left.onset > 0 or start - first < reach:
            left = Departure(left.direction, first + left.onset, first + left.furthest)
            return left, _reading(result, at, slice(first, stop), left.furthest, by_model)
        reach *= 8


def standing_condition(result: ScoredData, at: int, row: int) -> tuple[int, float] | None:
    """The first row of the sensor's condition and its offset then, if one was raised before this row and stands."""
    own = result.conditions[result.conditions["sensor"] == result.monitor.sensors[at]]
    firsts = own["first_row"][(own["raised_row"] < row) & (row <= own["last_row"])]
    if firsts.empty or np.isnan(offset := result.offsets_at(np.array([row - 1])).iloc[0, at]):
        return None
    return int(firsts.iloc[0]), float(offset)


def lead_in(result: ScoredData, start: int, most: int = _ROWS_BEFORE) -> int:
    """The first of the rows that lead up to `start` without a break."""
    return start - int(np.clip(result.rows.history[start], 0, most))


def first_judged(result: ScoredData, sensor: str, row: int) -> bool:
    """Whether nothing is known of the sensor just before this row."""
    if row == 0 or not result.follows[row]:
        return True
    return bool(
        result.rows.missing[row - 1, result.monitor.sensors.index(sensor)] or np.isnan(result.scores.score[row - 1])
    )


def judged_unit(result: ScoredData, at: int) -> str:
    return unit_as_judged(result.monitor, result.data.units, at)


def unit_as_judged(monitor: TrainedModel, units: Mapping[str, str], at: int) -> str:
    """A counter is judged by its rise in one step."""
    name = monitor.sensors[at]
    unit, is_counter = units.get(name, ""), monitor.preparation.tags[name].kind == "counter"
    return f"{unit} in {describe_rows(1, monitor.step)}".strip() if is_counter else unit


def _departure(result: ScoredData, at: int, rows: slice, start: int) -> tuple[Departure | None, bool]:
    """With its rows counted from the first of `rows`; and whether it is from the model's band."""
    sensor = np.array([at])
    outside = deviation.from_healthy(result, rows, sensor)[:, 0]
    left = departure(outside, start)
    if not deviation.has_expected(result) or not (strayed := _from_expected(result, at, rows, start)):
        return left, False
    if left:
        values, expected = (view(result, rows, sensor)[start:, 0] for view in (deviation.judged, possible_expected))
        beyond = values - np.clip(values, *deviation.healthy_range(result)[:, at])
        followed = np.nansum(np.abs(beyond)) > _FOLLOWED * np.nansum(np.abs(values - expected))
        opposed = {left.direction, strayed.direction} == {"high", "low"}
        if followed or (opposed and abs(outside[strayed.furthest]) > 1 and at not in result.rows.wandering):
            return left, False
    return strayed, True


def _onset_on_top(result: ScoredData, at: int, rows: slice, start: int) -> int | None:
    """Where a sensor with a condition clearly left even its standing offset, if it did."""
    standing, band = standing_condition(result, at, rows.start + start), result.band
    if standing is None or band is None or not deviation.has_expected(result):
        return None
    strays = deviation.from_expected(result, rows, np.array([at]))[:, 0] - standing[1] / band.iloc[at]
    before = np.abs(np.nan_to_num(strays[: start + 1]))
    strays /= max(1, float(np.quantile(before, 0.95)))  # a condition may come with wider swings
    on_top = departure(strays, start)
    return on_top.onset if on_top and abs(strays[on_top.furthest]) > _CLEARLY else None


def _from_expected(result: ScoredData, at: int, rows: slice, start: int) -> Departure | None:
    assert result.scores.expected is not None
    monitor, views = result.monitor, (deviation.from_expected, deviation.judged, possible_expected)
    strays, values, expected = (view(result, rows, np.array([at]))[:, 0] for view in views)
    sensible = np.abs(result.scores.expected[rows, at] - expected) < _SENSIBLE  # the chart shows the same value there
    recovery = monitor.detector.context + monitor.policy.delays(monitor.step)[1]
    left = departure(strays, start, recovery, sensible)
    if left and left.direction == "noisy" and not np.isnan(values[:start]).all():
        # It may be the expected value that swings. Count only the rows on which the reading itself had moved.
        moved = (values - np.nanmedian(values[:start])) * np.sign(strays) > np.abs(values - expected) / 2
        return departure(strays * moved, start, recovery, sensible) or left
    return left


def _reading(result: ScoredData, at: int, rows: slice, row: int, by_model: bool) -> Reading:
    preparation, sensor = result.monitor.preparation, result.monitor.sensors[at]
    scaling, kind, value = preparation.scaling, preparation.tags[sensor].kind, result.rows.values[row, at]

    def real(value: float) -> float:
        if kind == "counter":
            return float(value) * float(scaling.scale[at]) + float(scaling.mean[at])
        everyone = np.full((1, len(scaling.scale)), value, float)
        return float(preparation.in_units(everyone, result.rows, slice(row, row + 1))[0, at])

    measured = real(value) if kind == "counter" else float(result.data.frame[sensor].iloc[row])
    low, high = deviation.healthy_range(result)[:, at]
    if by_model and (bands := result.band) is not None:
        expected = real(possible_expected(result, rows, np.array([at]))[row - rows.start, 0])
        band = float(bands.iloc[at])
        return Reading(row, measured, expected, expected - band, expected + band, bool(low <= value <= high))
    ends = (real(low), real(high)) if kind == "counter" else (float(scaling.low[at]), float(scaling.high[at]))
    if kind == "angle" or (preparation.shifts.tags and ends[0] <= measured <= ends[1]):  # its range depends on the row
        return Reading(row, measured, real(0), real(low), real(high))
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
