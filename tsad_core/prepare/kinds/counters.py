"""Totals: energy meters, running hours, parts made."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.prepare.kinds.tag import Judged, Tag, bin_lasts
from tsad_core.prepare.placeholders import glitches
from tsad_core.prepare.stuck import BLUNT_SHARE, is_multiple

_NAMES = {"total", "totaliser", "totalizer", "tot", "count", "counter", "cumulative", "odometer", "starts", "cycles"}
_NAMES |= {"hours", "hrs", "runtime", "uptime", "energy", "wh", "kwh", "mwh", "zähler", "betriebsstunden"}
_LEVELS = {"pressure", "press", "dp", "pd", "pdi", "pdt", "drop", "druck", "pa", "kpa", "bar", "mbar", "psi"}
_LEVELS |= {"temperature", "temp", "level", "vibration", "wear", "fouling", "resistance"}
_LEAST_RISES = 20  # for each reset
_MANY_DIGITS = 1e4  # times its smallest step; instruments seldom resolve so finely, and totals soon do
_LATE = 1.5  # periods, after which a slow counter has stood still
_DIGIT_ROWS = (4, 8)  # readings that must all lack a digit: at the very start, and later
_LONG_ROWS = 100  # over so many, even rounded readings show the rate


@dataclass(frozen=True, kw_only=True)
class Counter(Tag):
    """Judged by its rise in a step."""

    family: ClassVar[str] = "counter"
    can_stick: ClassVar[bool] = False

    slowest: float = -math.inf  # healthy rates
    fastest: float = math.inf
    finest: float = math.inf  # readings that are rounded to more than this blur its rate

    @property
    def lookback(self) -> int:
        return 0 if self.finest == math.inf else max(_LONG_ROWS, math.ceil(4 * _LATE * self.period)) + _DIGIT_ROWS[1]

    def binned(self, readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        return bin_lasts(readings, firsts)

    def fitted(self, readings: np.ndarray, elapsed: np.ndarray, earlier: Mapping[str, tuple[Tag, np.ndarray]]) -> Self:
        rates = self._rates(readings, elapsed)
        if not len(rates := rates[~np.isnan(rates)]) or not rates.any():
            return self
        harmless = BLUNT_SHARE * max(rates.std(), 0.01 * rates.mean()) * max(1, self.period)
        finest = max(harmless, 1.5 * np.quantile(_rounding(readings, harmless), 0.9))
        return replace(self, slowest=float(rates.min()), fastest=float(rates.max()), finest=float(finest))

    def judged(self, readings: np.ndarray, elapsed: np.ndarray, others: Mapping[str, np.ndarray]) -> Judged:
        rates, rounded = self._rates(readings, elapsed), np.zeros(len(readings), bool)
        reference = readings - rates * elapsed
        reference[1:] = np.where(np.isnan(reference[1:]), readings[:-1], reference[1:])
        if self.finest < math.inf and (coarse := (unit := _rounding(readings, self.finest)) > self.finest).any():
            coarse &= readings > _MANY_DIGITS * unit
            unit /= max(1, self.period)
            lasting = np.where(self._is_usual(rates, unit), _long_rates(rates), rates)
            rounded = coarse & self._is_usual(lasting, unit / _LONG_ROWS) & ~np.isnan(rates)
            rates = np.where(rounded, np.nan, np.where(coarse, lasting, rates))
        return Judged(rates, reference, rounded=rounded)

    def restored(self, values: np.ndarray, reference: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        return reference + values * elapsed

    def _is_usual(self, rates: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        return ~((rates < self.slowest - doubt) | (rates > self.fastest + doubt))

    def _rates(self, readings: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """NaN at a reset, after a gap, and where a clock change fits two hours into one."""
        rise = np.diff(readings, prepend=np.nan)
        if self.period <= _LATE:
            return np.where(rise >= 0, rise, np.nan) / np.where(elapsed > 0.501, elapsed, np.nan)
        clock, broken = np.cumsum(np.nan_to_num(elapsed)), np.isnan(rise + elapsed)
        last = np.maximum.accumulate(np.where(broken | (rise != 0), np.arange(len(rise)), 0))
        before = np.r_[0, last[:-1]]
        waited, late = clock - clock[before], _LATE * self.period + 1e-6
        waited = np.where(waited > late, self.period, np.where(broken[before] | (waited < 0.501), np.nan, waited))
        rates = np.where(~broken & (rise > 0), rise, np.nan) / waited
        return np.where(clock - clock[last] > late, 0, rates[last])


def find_counter(seen: np.ndarray, words: set[str]) -> Counter | None:
    """It rises often, and falls only in rare resets to near its lowest value.

    A level that creeps up may do so too. It then climbs by its last digit, now and then.
    """
    if np.count_nonzero(seen[1:] < seen[:-1]) > 0.8 * np.count_nonzero(seen[1:] > seen[:-1]):  # spares a sort
        return None
    seen = seen[~glitches(seen)]
    steps = np.diff(seen)
    rises, falls = steps[steps > 0], np.flatnonzero(steps < 0)
    resets = seen[falls + 1] - seen.min() <= 0.25 * (seen[falls] - seen.min())
    if len(rises) < _LEAST_RISES * (1 + len(falls)) or not resets.all():
        return None
    by_last_digit = rises.max() < 2.5 * rises.min() and len(rises) < len(steps) / 2
    is_short = seen.max() < _MANY_DIGITS * rises.min() and not is_multiple(seen, 1).all()
    creeps = (by_last_digit and is_short) or words & _LEVELS
    return None if creeps and not words & _NAMES else Counter(why="It only counts up, apart from resets.")


def _rounding(readings: np.ndarray, least: float) -> np.ndarray:
    """What the recent readings have all been rounded to, as decimals or as 32-bit numbers; 0 if far below `least`."""
    size, unit = np.minimum(np.abs(readings), 1e30), np.zeros(len(readings))
    for power in 10.0 ** (np.floor(np.log10(least)) + np.arange(-1, 7)):
        unit[is_multiple(size, power)] = power
    spacing = np.spacing(size.astype(np.float32)).astype(float)
    is_single = (size.astype(np.float32) == size) | (unit > spacing / 10)
    unit = np.where(np.isnan(size), np.inf, np.where(is_single, np.maximum(unit, spacing), unit))
    recent = unit.copy()
    for lag in range(1, _DIGIT_ROWS[1]):
        np.minimum(recent[lag:], unit[:-lag], out=recent[lag:])
    recent[: _DIGIT_ROWS[0] - 1] = np.where(is_single, spacing, 0)[: _DIGIT_ROWS[0] - 1]
    return np.where(np.isnan(size), 0, recent)


def _long_rates(rates: np.ndarray) -> np.ndarray:
    totals = np.cumsum(np.nan_to_num(rates))
    means = (totals - np.r_[np.zeros(_LONG_ROWS), totals][: len(totals)]) / _LONG_ROWS
    return np.where(streak_lengths(~np.isnan(rates)) >= _LONG_ROWS, means, np.nan)
