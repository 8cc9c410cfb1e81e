"""What is odd about each sensor in the healthy data, and what to do about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tsad_core.compute.streaks import cover
from tsad_core.compute.threads import threaded_map
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare.kinds.tag import Tag
from tsad_core.prepare.kinds.tags import Tags
from tsad_core.prepare.names import require
from tsad_core.prepare.placeholders import glitches, placeholders
from tsad_core.prepare.stuck import still_streaks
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
    "out of range": ("use", "It often lies beyond its instrument's range, so that is no finding."),
    "duplicate": ("use", "It is a copy of an earlier sensor, so the two can check each other."),
}

_LEAST_FROZEN_ROWS = 30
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
    data: Dataset, rows: np.ndarray, tags: Tags, actions: Mapping[str, str] | None = None
) -> dict[str, SensorHealth]:
    """Judge each sensor on the flagged rows of completed data. `actions` replaces some of the default actions."""
    frame = data.frame
    copies = _duplicates(frame.iloc[np.flatnonzero(rows)[:: max(1, rows.sum() // _SAMPLE_ROWS)]].to_numpy())
    columns = [frame[name].to_numpy() for name in frame.columns]
    with threaded_map(len(frame)) as each:
        checked = each(lambda name, column, copy: _check(column[rows], tags[name], copy), data.sensors, columns, copies)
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
        readings = np.where(glitches(readings), np.nan, readings)
    return np.where(_frozen(readings), np.nan, readings) if "frozen" in health.flags else readings


def _check(readings: np.ndarray, tag: Tag, is_copy: bool) -> SensorHealth:
    seen = readings[~np.isnan(readings)]
    if len(seen) < 2:
        return SensorHealth(("empty",), "ignore", 1 - len(seen) / max(1, len(readings)))
    sentinels = () if tag.kind == "state" else placeholders(seen)
    seen = seen[~np.isin(seen, sentinels)] if sentinels else seen
    wild = np.zeros(len(seen), bool) if tag.kind in ("state", "angle") else glitches(seen)
    seen = seen[~wild]
    at_low, at_high = np.mean(seen == seen.min()), np.mean(seen == seen.max())
    few_values = at_low + at_high > 1 - 1e-9
    found = {
        "counter": tag.kind == "counter",
        "wandering": not few_values and tag.is_plain and _wanders(seen),
        "sentinel-valued": bool(sentinels),
        "glitchy": wild.any(),
        "frozen": not tag.rests and _frozen(seen).any(),
        "mostly missing": len(seen) < len(readings) / 2,
        "constant": at_low == 1,
        "on/off": few_values and at_low < 1,
        "clipped": not (few_values or tag.rests) and max(at_low, at_high) > max(0.05, 3 / len(seen)),
        "out of range": bool(tag.usually_beyond),
        "duplicate": is_copy,
    }
    flags = tuple(flag for flag in FLAGS if found.get(flag))
    health = SensorHealth(flags, "use", 1 - len(seen) / len(readings), sentinels)
    return replace(health, action=health.default_action)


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
