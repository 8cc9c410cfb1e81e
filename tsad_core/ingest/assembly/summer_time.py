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
def may_come_twice(hour: datetime, zone: str | None = None) -> bool:
    zones = map(_zone, [zone] if zone else _RULES)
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
    again = _second_pass(wall, series, zone)
    if zone:
        choices.count(int(again.sum()), "row", "The clocks went back: placed {} in the repeated hour's second pass.")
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


def _second_pass(wall: np.ndarray, series: np.ndarray | None, zone: str | None) -> np.ndarray:
    """In an hour that may come twice: rows after a step back to its start, or else the second of each pair."""
    again = np.zeros(len(wall), bool)
    if (wall[1:] > wall[:-1]).all() or not (
        twice := [hour for hour in _small_hours(wall) if may_come_twice(hour, zone)]
    ):
        return again
    rows = pd.DataFrame({"wall": wall, "hour": wall.astype("datetime64[h]"), "series": 0 if series is None else series})
    steps = rows.groupby("series")["wall"].diff()
    forward, back = (steps > pd.Timedelta(0)).sum(), (steps < pd.Timedelta(0)).sum()
    rows, in_order = rows[::-1] if back > forward else rows, max(forward, back) >= 4 * min(forward, back)
    step = steps[steps != pd.Timedelta(0)].abs().median()
    for hour in twice:
        near = rows[(rows["hour"] - hour).abs() <= pd.Timedelta(hours=2)]
        inside, repeated = near["hour"] == hour, near.duplicated(["series", "wall"])
        own = near[inside].groupby("series")["wall"].diff()
        went_back = (own <= pd.Timedelta(0)) & (step - own >= pd.Timedelta(minutes=30)) & in_order
        if went_back.any():
            again[own.index] = went_back.groupby(near["series"]).cummax()
        elif repeated[inside].mean() > 1 / 3 and repeated[~inside].sum() * 10 < (~inside).sum():
            again[own.index] = repeated[inside]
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
