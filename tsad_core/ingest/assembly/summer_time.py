"""Time zones, and the hour that comes twice when the clocks go back."""

from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tsad_core.errors import TsadError
from tsad_core.ingest.options import Choices

HOUR = np.timedelta64(3_600_000_000, "us")
_SLIVER = np.timedelta64(500_000, "us")
# One zone for each widely used rule of when the clocks change.
_RULES = (
    "Europe/London",
    "Europe/Berlin",
    "Europe/Helsinki",
    "America/New_York",
    "America/Mexico_City",
    "America/Santiago",
    "America/Sao_Paulo",
    "Asia/Jerusalem",
    "Australia/Sydney",
    "Pacific/Auckland",
)


_zone = cache(ZoneInfo)  # its own cache holds only eight


@lru_cache
def may_come_twice(hour: datetime) -> bool:
    zones = map(_zone, _RULES)
    return any(hour.replace(tzinfo=zone).timestamp() < hour.replace(tzinfo=zone, fold=1).timestamp() for zone in zones)


def unfolded(
    times: pd.DatetimeIndex, series: np.ndarray | None, choices: Choices, latest: pd.Timestamp | None, last: bool
) -> pd.DatetimeIndex:
    """Times that tell the two passes of a repeated hour apart.

    `series` numbers each row's machine and tag, and `latest` is the last time of any earlier rows. Unless these
    are the `last` rows, more of the same hour may follow.
    """
    zone = choices.preferred("time_zone")
    if zone:
        choices.made["time_zone"] = zone
    if times.tz is not None:
        return times.tz_convert(zone) if zone else times
    wall = times.to_numpy()
    again = _second_pass(wall, series, any_date=bool(zone))
    if zone:
        return _localised(times, zone, again, latest, hinted="time_zone" not in choices.given)
    hours = wall.astype("datetime64[h]")
    if (
        latest is not None
        and latest.tz is None
        and may_come_twice((hour := latest.to_numpy().astype("datetime64[h]")).item())
    ):
        begun = (wall + HOUR // 2 <= latest.to_numpy()) | (latest.to_numpy() >= hour + HOUR - _SLIVER)
        again |= (hours == hour) & np.logical_or.accumulate((hours == hour) & begun)
        last = False
    elif again.any():
        last |= hours[again][-1] != hours[-1]
    if not again.any():
        return times
    if not last:  # the first pass is given as it comes, which leaves the second only the hour's very end
        return pd.DatetimeIndex(np.where(again, hours + HOUR - _SLIVER + (wall - hours) // (HOUR // _SLIVER), wall))
    twice = np.isin(hours, hours[again])
    choices.count(
        int(twice.sum()),
        "row",
        "The clocks went back: fitted {} from both passes of the repeated hour into that hour, in their order. "
        "Set time_zone to get their exact times.",
    )
    return pd.DatetimeIndex(np.where(twice, hours + (wall - hours + again * HOUR) // 2, wall))


def _second_pass(wall: np.ndarray, series: np.ndarray | None, any_date: bool) -> np.ndarray:
    """Rows after a step back to the start of the same hour."""
    again = np.zeros(len(wall), bool)
    if (wall[1:] > wall[:-1]).all():
        return again
    if not (any_date or any(map(may_come_twice, _small_hours(wall)))):
        return again
    order = np.arange(len(wall)) if series is None else np.argsort(series, kind="stable")
    steps = np.diff(wall[order])
    if (steps < np.timedelta64(0, "us")).sum() > (steps > np.timedelta64(0, "us")).sum():
        order, steps = order[::-1], -steps[::-1]
    forward = steps[steps > np.timedelta64(0, "us")]
    if not len(forward) or len(forward) < (steps < np.timedelta64(0, "us")).sum() * 4:  # in no order at all
        return again
    hours = wall[order].astype("datetime64[h]")
    same_hour = hours[1:] == hours[:-1]
    if series is not None:
        same_hour &= np.diff(series[order]) == 0
    back = same_hour & (steps <= np.timedelta64(0, "us")) & (np.median(forward) - steps >= HOUR // 2)
    ends = np.append(np.flatnonzero(~same_hour), len(steps)) + 1
    for row in np.flatnonzero(back):
        if any_date or may_come_twice(hours[row].item()):
            again[order[row + 1 : ends[np.searchsorted(ends, row + 1, "right")]]] = True
    return again


def _small_hours(wall: np.ndarray) -> list[datetime]:
    hours = pd.unique(wall.astype("datetime64[h]").view(np.int64))
    return hours[(hours + 1) % 24 <= 4].view("datetime64[h]").tolist()


def _localised(
    times: pd.DatetimeIndex, zone: str, again: np.ndarray, latest: pd.Timestamp | None, hinted: bool
) -> pd.DatetimeIndex:
    if latest is not None and latest.tz is not None:
        again = again | (times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="NaT") <= latest)
    local = times.tz_localize(zone, ambiguous=~again, nonexistent="NaT")
    if local.hasnans:
        raise TsadError(
            f"The time {times[local.isna()][0]} does not exist in {zone}, where the clocks went forward. If the logger "
            f"ignores summer time, set time_zone to a fixed zone such as UTC or Etc/GMT-1{' for this file' * hinted}."
        )
    return local
