"""Conditions as users see them: by name, in the sensors' units, and in time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsad_core.conditions import DAY, Condition, Ledger
from tsad_core.engine.model import TrainedModel
from tsad_core.engine.tables import Change, When, finding_ids, plain

_FURTHEST = 10  # times the span that a trend was drawn through
_FORECASTS = ("reaches", "earliest", "latest")


def condition_table(conditions: Sequence[Condition], when: When, model: TrainedModel, rows: int) -> pd.DataFrame:
    """One row a condition. `cleared` is missing while it stands; `rows` is how many have been scored."""

    def column(name: str, kind: type = np.int64) -> np.ndarray:
        return np.array([getattr(one, name) for one in conditions], kind)

    at, is_open = column("sensor"), np.array([one.cleared is None for one in conditions], bool)
    sensors, scale = [model.sensors[sensor] for sensor in at.tolist()], model.preparation.scaling.scale[at]
    onset, raised = when(column("onset")), when(column("raised"))
    cleared = when(np.array([one.raised if one.cleared is None else one.cleared for one in conditions], np.int64))
    offset, peak, limit, slope = (column(name, float) * scale for name in ("offset", "peak", "limit", "slope"))
    ids = [f"{id}-{sensor}" for id, sensor in zip(finding_ids("condition", raised), sensors, strict=True)]
    growth = slope * np.where(is_open, offset, peak)
    table = {
        "sensor": pd.array(sensors, "str"),
        "onset": onset,
        "raised": raised,
        "cleared": cleared.where(~is_open),
        "offset": offset,
        "trend": pd.array(np.select([growth > 0, growth < 0], ["growing", "shrinking"], "steady"), "str"),
        "rate": slope * _stamps_a_day(onset),
        "peak": peak,
        "limit": limit,
        "size": np.abs(offset) / limit,
        "joint": column("joint", bool),
        "first_row": column("first_row"),
        "raised_row": column("raised_row"),
        "last_row": np.array([rows - 1 if one.last_row is None else one.last_row for one in conditions], np.int64),
        "id": pd.array(ids, "str"),
    }
    return pd.DataFrame(table, pd.Index(column("number"), name="condition"))


def condition_changes(news: Sequence[tuple[str, Condition]], when: When, model: TrainedModel) -> list[Change]:
    if not news:
        return []
    table = condition_table([one for _, one in news], when, model, 0)
    records = table.drop(columns=["first_row", "raised_row", "last_row"]).to_dict("records")
    return [
        {"type": "condition", "status": status, "condition": one.number}
        | {name: plain(value) for name, value in record.items()}
        | {"unit": model.preparation.units.get(record["sensor"], "")}
        for (status, one), record in zip(news, records, strict=True)
    ]


def outlook_table(ledger: Ledger | None, dated: When, model: TrainedModel) -> pd.DataFrame:
    """When each sensor with a user's limit would reach it, for those whose trend supports a forecast."""
    sensors, sizes, stamps = [], [], []
    for sensor, limit in model.given_limits.items():
        at = model.sensors.index(sensor)
        scale, found = model.preparation.scaling.scale[at], ledger and ledger.trend(at)
        if not found or abs(found.level) * scale >= limit:
            continue
        waits = found.reaches(limit / scale)
        if waits[0] <= _FURTHEST * found.span and found.end + waits[2] < np.iinfo(np.int64).max:
            sensors.append(sensor)
            sizes.append((found.level * scale, limit, found.slope * scale))
            stamps.append([found.end + round(wait) for wait in waits])
    times = dict(zip(_FORECASTS, map(dated, np.array(stamps, np.int64).reshape(-1, 3).T), strict=True))
    offset, limits, slope = np.array(sizes).reshape(-1, 3).T
    table = {"offset": offset, "limit": limits, "rate": slope * _stamps_a_day(times["reaches"]), **times}
    return pd.DataFrame(table, pd.Index(sensors, "str", name="sensor"))


def _stamps_a_day(times: pd.Index) -> int:
    """A rate is for a day, or for a row where there are no times."""
    return DAY if isinstance(times, pd.DatetimeIndex) else 1
