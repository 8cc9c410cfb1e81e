"""How a machine's settings, such as its mode or the wind's direction, shift its other sensors.

The shifts are taken out before any model sees the rows, so a change of mode is no news, and a sensor is judged by
what is normal in the mode at hand. One linear fit serves every sensor, which keeps their relations whole.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.models.windows import in_blocks

_WINDOWS = ([1], [1, 2, 6, 20, 60])  # rows: a shift comes at once, or builds up as heat does
_SAMPLE = (60_000, 30)  # rows and blocks
_MOST_COLUMNS = 200
_LEAST_SHARE = 0.05  # of some sensor's variance, that a setting must explain
_EVIDENCE = 3  # times the usual price of a parameter, as real errors have long tails
_MOST_MEMORY = 0.98
_DEPENDENT = 0.5  # standard deviations; shifted less, a sensor can be judged without knowing the setting
_LEAST_SPREAD = 0.05  # of its own, for a sensor that a setting fixes


@dataclass(frozen=True, eq=False)
class Shifts:
    tags: list[str]  # whose settings count
    windows: list[int]
    usual: np.ndarray  # (settings,) their healthy means
    gains: np.ndarray  # (windows x settings, sensors) standardised
    depends: np.ndarray  # (settings, sensors) true where the sensor cannot be judged without the setting

    @classmethod
    def none(cls) -> Self:
        return cls([], [1], np.empty(0, np.float32), np.empty((0, 0), np.float32), np.empty((0, 0), bool))

    @classmethod
    def fit(
        cls, settings: Mapping[str, np.ndarray], values: np.ndarray, shifted: np.ndarray, elapsed: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """The shifts, and the spread that they leave in each sensor, in which the gains are given.

        Parameters:
            settings: for each tag, what `Tag.settings` gives for the healthy rows.
            values: (rows, sensors), standardised, with NaN for missing readings.
            shifted: (sensors,), false for those that no setting may shift.
        """
        rows = in_blocks(np.arange(len(values)), *_SAMPLE)
        follows = ~np.isnan(elapsed[rows]) & (np.diff(rows, prepend=-2) == 1)
        sample, tags = np.where(shifted, values[rows], 0), list[str]()

        def fitted(names: list[str], windows: list[int], order: int = 1) -> _Fit:
            known = np.hstack([settings[name][rows] for name in names])
            recent = _recent((known - _means(known))[::order], follows[::order], windows)
            return _fit(recent[::order], sample, follows)

        def sets_others(name: str) -> bool:
            """A fan that a thermostat starts follows the sensors, so its future explains them better than its past."""
            fits = [fitted([name], windows) for windows in _WINDOWS]
            price = min(fit.price for fit in fits)
            return any(fit.matters for fit in fits) and price <= fitted([name], _WINDOWS[-1], order=-1).price

        room = min(_MOST_COLUMNS, len(rows) // 20) // len(_WINDOWS[-1])
        for name, known in settings.items():
            if 0 < known.shape[1] <= room and sets_others(name):
                tags.append(name)
                room -= known.shape[1]
        if not tags:
            return cls.none(), np.ones(values.shape[1])
        fit, windows = min(((fitted(tags, windows), windows) for windows in _WINDOWS), key=lambda pair: pair[0].price)
        spread, known = np.sqrt(fit.left).clip(_LEAST_SPREAD), np.hstack([settings[name][rows] for name in tags])
        gains, usual = fit.gains / spread, _means(known)
        lasting = gains.reshape(len(windows), len(usual), -1).sum(axis=0)
        depends = np.abs(lasting) * np.nanmax(np.abs(known - usual), axis=0)[:, None] > _DEPENDENT
        return cls(tags, windows, usual, gains.astype(np.float32), depends), spread

    @property
    def lookback(self) -> int:
        return max(self.windows) - 1

    def follow(self, settings: list[np.ndarray], elapsed: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """What `gains` multiplies in each row, and flags for the cells whose shift is unknown, if there are any."""
        known = np.hstack(settings) - self.usual
        unknown = np.isnan(known)
        return _recent(known, ~np.isnan(elapsed), self.windows), unknown @ self.depends if unknown.any() else None


class _Fit(NamedTuple):
    gains: np.ndarray
    left: np.ndarray  # (sensors,) the share of variance
    matters: bool
    price: float  # the Bayesian information criterion, over all sensors


def _fit(settings: np.ndarray, values: np.ndarray, follows: np.ndarray) -> _Fit:
    """Least squares on what is new in each row. A slow drift that happens to match a mode then counts for little."""
    table, whole = settings.astype(float), np.nan_to_num(values).astype(float)
    rest = whole - table @ _solved(table, whole)
    power = np.square(rest).sum(axis=0)
    memories = (rest[1:] * rest[:-1]).sum(axis=0)[power > 0] / power[power > 0]
    memory, at = np.clip(np.median(memories) if len(memories) else 0, 0, _MOST_MEMORY), np.flatnonzero(follows)
    new_table, new = table[at] - memory * table[at - 1], np.nan_to_num(values[at] - memory * values[at - 1])
    gains = _solved(new_table, new)
    before, after = (np.square(errors).sum(axis=0) + 1e-9 for errors in (new, new - new_table @ gains))
    seen = ~np.isnan(values)
    left = (np.square((whole - table @ gains) * seen).sum(axis=0) + 1e-9) / (np.square(whole).sum(axis=0) + 1e-9)
    price = len(at) * np.log(after / before) + _EVIDENCE * table.shape[1] * np.log(len(at) + 1)
    return _Fit(gains, left, bool(((price < 0) & (left < 1 - _LEAST_SHARE)).any()), float(price.sum()))


def _solved(table: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.linalg.solve(table.T @ table + 1e-3 * np.eye(table.shape[1]), table.T @ targets)


def _means(known: np.ndarray) -> np.ndarray:
    return (np.nansum(known, axis=0, dtype=float) / np.maximum((~np.isnan(known)).sum(axis=0), 1)).astype(np.float32)


def _recent(known: np.ndarray, follows: np.ndarray, windows: list[int]) -> np.ndarray:
    """Each setting's mean over each window, back to the last gap at most. What is unknown counts as usual."""
    totals, stop = np.zeros((len(known) + 1, known.shape[1])), np.arange(1, len(known) + 1)
    np.cumsum(np.nan_to_num(known), axis=0, dtype=float, out=totals[1:])
    reach = np.minimum(streak_lengths(follows) + 1, stop)
    lengths = (np.minimum(reach, window) for window in windows)
    return np.hstack([(totals[1:] - totals[stop - rows]) / rows[:, None] for rows in lengths], dtype=np.float32)
