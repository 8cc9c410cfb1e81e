"""What is odd about each sensor in the healthy data, and what to do about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.compute.threads import threaded_map
from tsad_core.errors import TsadError
from tsad_core.prepare.names import require
from tsad_core.prepare.wandering import slow_share

ACTIONS = {
    "use": "Use its readings as they are.",
    "clean": "Use it, but take its placeholders, glitches and frozen stretches as missing.",
    "drifting": "Let its level wander without raising events. Beyond its limit it still gets a condition.",
    "rate": "Judge how fast it counts up, and ignore resets.",
    "ignore": "Leave it out of the model.",
}

# The first of a sensor's flags gives its default action.
FLAGS = {
    "empty": ("ignore", "It has no readings."),
    "counter": ("rate", "It only counts up, so every new value would look unusual."),
    "sentinel-valued": ("clean", "It holds a placeholder such as -999, far from its real readings."),
    "glitchy": ("clean", "A few of its readings lie wildly far from all the rest."),
    "frozen": ("clean", "It repeats one value for a long stretch, though it is lively elsewhere."),
    "wandering": ("use", "Its level drifts through the healthy period, so it gets a wider limit."),
    "mostly missing": ("use", "More than half of its readings are missing."),
    "constant": ("use", "It never changes, so only a change can be noticed."),
    "on/off": ("use", "It has just two values."),
    "clipped": ("use", "It often sits at its highest or lowest value."),
    "duplicate": ("use", "It is a copy of an earlier sensor, so the two can check each other."),
}

SENTINELS = np.array([-99999, -32768, -9999, -999.9, -999.25, -999, -200, -99.9, -99, 9999, 32767, 65535, 99999])
_LEAST_FROZEN_ROWS = 30
_GLITCHES = ((0.001, 4), (0.02, 300))  # at most this share of readings, this many ranges of the rest away
_SAMPLE_ROWS = 5000
_WANDERING_SHARE = 0.4


@dataclass(frozen=True)
class SensorHealth:
    flags: tuple[str, ...]
    action: str
    missing: float  # share of rows
    sentinels: tuple[float, ...] = ()

    @property
    def default_action(self) -> str:
        return FLAGS[self.flags[0]][0] if self.flags else "use"


def check_sensors(
    frame: pd.DataFrame, rows: np.ndarray, actions: Mapping[str, str] | None = None
) -> dict[str, SensorHealth]:
    """Judge each sensor on the flagged rows. `actions` replaces some of the default actions."""
    copies = _duplicates(frame.iloc[np.flatnonzero(rows)[:: max(1, rows.sum() // _SAMPLE_ROWS)]].to_numpy())
    columns = [frame[name].to_numpy() for name in frame.columns]
    with threaded_map(len(frame)) as each:
        checked = each(lambda column, copy: _check(column[rows], copy), columns, copies)
        health = dict(zip(frame.columns, checked, strict=True))
    for name, action in (actions or {}).items():
        if action not in ACTIONS:
            raise TsadError(f"There is no action {action!r} for {name}. Choose one of {', '.join(ACTIONS)}.")
        sensor = require(name, list(health), "an action")
        health[sensor] = replace(health[sensor], action=action)
    return health


def cleaned(readings: np.ndarray, health: SensorHealth) -> np.ndarray:
    """One sensor's healthy readings, with NaN for what its action takes as missing."""
    if health.action == "use":
        return readings
    readings = np.where(np.isin(readings, health.sentinels), np.nan, readings)
    if "glitchy" in health.flags:
        readings = np.where(_glitches(readings), np.nan, readings)
    return np.where(_frozen(readings), np.nan, readings) if "frozen" in health.flags else readings


def placeholders(readings: np.ndarray) -> tuple[float, ...]:
    seen = readings[~np.isnan(readings)]
    return _sentinels(seen) if len(seen) else ()


def without_placeholders(readings: np.ndarray) -> np.ndarray:
    found = placeholders(readings)
    return np.where(np.isin(readings, found), np.nan, readings) if found else readings


def still_streaks(readings: np.ndarray) -> np.ndarray:
    """Bounds of the runs that repeat a value inside the sensor's range. Resting at an end of it is normal."""
    inside = (readings > np.nanmin(readings)) & (readings < np.nanmax(readings))
    return streak_bounds((np.diff(readings, prepend=np.nan) == 0) & inside)


def _check(readings: np.ndarray, is_copy: bool) -> SensorHealth:
    seen = readings[~np.isnan(readings)]
    if len(seen) < 2:
        return SensorHealth(("empty",), "ignore", 1 - len(seen) / max(1, len(readings)))
    sentinels = _sentinels(seen)
    seen = seen[~np.isin(seen, sentinels)] if sentinels else seen
    glitches = _glitches(seen)
    seen = seen[~glitches]
    at_low, at_high = np.mean(seen == seen.min()), np.mean(seen == seen.max())
    few_values = at_low + at_high > 1 - 1e-9
    found = {
        "counter": not few_values and _counts_up(seen),
        "wandering": not few_values and _wanders(seen),
        "sentinel-valued": bool(sentinels),
        "glitchy": glitches.any(),
        "frozen": _frozen(seen).any(),
        "mostly missing": len(seen) < len(readings) / 2,
        "constant": at_low == 1,
        "on/off": few_values and at_low < 1,
        "clipped": not few_values and max(at_low, at_high) > max(0.05, 3 / len(seen)),
        "duplicate": is_copy,
    }
    found["wandering"] &= not found["counter"]
    flags = tuple(flag for flag in FLAGS if found.get(flag))
    health = SensorHealth(flags, "use", 1 - len(seen) / len(readings), sentinels)
    return replace(health, action=health.default_action)


def _sentinels(seen: np.ndarray) -> tuple[float, ...]:
    """Usual placeholders that stand well apart from all the real readings."""
    if not np.isin([seen.min(), seen.max()], SENTINELS).any():
        return ()
    suspect = np.isin(seen, SENTINELS)
    if suspect.all():
        return ()
    real = seen[~suspect]
    margin = min(3 * real.std(), 50)
    return tuple(float(v) for v in np.unique(seen[suspect]) if not real.min() - margin <= v <= real.max() + margin)


def _glitches(readings: np.ndarray) -> np.ndarray:
    """Flags for rare readings far beyond all the rest. One would set the sensor's scale, and hide its faults."""
    seen, flags = np.sort(readings[~np.isnan(readings)]), np.zeros(len(readings), bool)
    for share, ranges in _GLITCHES:
        rare = min(max(2, int(share * len(seen))), (len(seen) - 1) // 2)
        middle, reach = (seen[rare] + seen[-1 - rare]) / 2, ranges * (seen[-1 - rare] - seen[rare])
        if reach > 0:
            flags |= (readings < middle - reach) | (readings > middle + reach)
    return flags


def _counts_up(seen: np.ndarray) -> bool:
    """It rises often, and falls only in rare resets to near its lowest value."""
    steps = np.diff(seen)
    rises, falls = np.count_nonzero(steps > 0), np.flatnonzero(steps < 0)
    if rises < 20 * (1 + len(falls)):
        return False
    return bool(np.all(seen[falls + 1] - seen.min() <= 0.25 * (seen[falls] - seen.min())))


def _wanders(seen: np.ndarray) -> bool:
    """Much of its variance lies between quarters of the period, which a cycle that repeats a few times cannot do."""
    return bool(slow_share(seen, 4) > _WANDERING_SHARE)


def _frozen(readings: np.ndarray) -> np.ndarray:
    """Flags for still runs that are long, and far longer than the sensor's usual ones."""
    bounds = still_streaks(readings)
    lengths = bounds[:, 1] - bounds[:, 0]
    long = lengths >= _LEAST_FROZEN_ROWS
    changes = np.count_nonzero(np.abs(np.diff(readings)) > 0)
    lively = changes > 2 * lengths[~long].sum() and changes > 100 * long.sum()
    return cover(bounds[long & lively], len(readings))


def _duplicates(sample: np.ndarray) -> np.ndarray:
    """Flags for the columns that are a rescaled copy of an earlier one."""
    masked = np.ma.masked_invalid(sample)
    centred = (masked - masked.mean(axis=0)).filled(0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return np.tril(np.abs(unit.T @ unit) > 1 - 1e-9, -1).any(axis=1)
