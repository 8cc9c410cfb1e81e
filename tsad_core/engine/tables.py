"""Findings as users see them: a table of events, and plain records of what has just changed."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.engine.model import TrainedModel
from tsad_core.engine.troubles import message
from tsad_core.findings.events import EVENT, OPEN, STAMPS
from tsad_core.findings.notices import Notice

type Change = dict[str, Any]  # plain JSON, with a "type" and the finding's "id"
type When = Callable[[np.ndarray], pd.Index]  # from stamps to times, or to row numbers

_WHILE_OPEN = ("id", "onset", "raised", "peak", "sensors")


def finding_ids(kind: str, onsets: pd.Index) -> list[str]:
    """A finding is known by when it began, so its ID is the same after a restart and in a batch."""
    if not isinstance(onsets, pd.DatetimeIndex):
        return [f"{kind}-{onset}" for onset in onsets.tolist()]
    instants = (onsets.tz_convert(None) if onsets.tz else onsets).as_unit("us").to_numpy()
    return [f"{kind}-{text.removesuffix('.000000')}" for text in np.datetime_as_string(instants).tolist()]


def event_table(records: Sequence[np.void] | np.ndarray, when: When, model: TrainedModel) -> pd.DataFrame:
    """One row an event. `cleared` is missing while an event is still open."""
    events, sensors = np.array(records, EVENT), model.sensors
    is_open = events["cleared"] == OPEN
    events["cleared"][is_open] = events["end"][is_open]
    times = {name: when(events[name]) for name in STAMPS}
    timed = isinstance(times["onset"], pd.DatetimeIndex)
    rows = events["last_row"] - events["first_row"] + 1
    table = {
        **{name: times[name] for name in ("onset", "raised", "end")},
        "cleared": times["cleared"].where(~is_open),
        "duration": times["end"] - times["onset"] + pd.Timedelta(model.step or 0) if timed else rows,
        "peak": events["peak"],
        "peak_at": times["peak_at"],
        "sensors": [tuple(sensors[at] for at in named if at >= 0) for named in events["sensors"].tolist()],
        **{name: events[name] for name in ("first_row", "last_row")},
        "id": pd.array(finding_ids("event", times["onset"]), "str"),
    }
    return pd.DataFrame(table, pd.Index(events["number"], name="event"))


def event_changes(changes: Sequence[tuple[str, np.void]], when: When, model: TrainedModel) -> list[Change]:
    if not changes:
        return []
    table = event_table([event for _, event in changes], when, model).drop(columns=["first_row", "last_row"])
    return [
        {"type": kind, "event": int(event["number"])}
        | {name: plain(value) for name, value in row.items() if kind == "ended" or name in _WHILE_OPEN}
        for (kind, event), row in zip(changes, table.to_dict("records"), strict=True)
    ]


def notice_table(notices: Iterable[Notice], when: When, model: TrainedModel) -> pd.DataFrame:
    """One row a sensor, from its first notice to its last; and for the machine as a whole, one of each kind."""

    def subject(notice: Notice) -> tuple[str, str]:
        return notice.sensor, "" if notice.sensor else notice.kind

    table = []
    for (sensor, _), group in groupby(sorted(notices, key=lambda one: (subject(one), one.start)), subject):
        own = list(group)
        kind, rows = own[0].kind, sum(one.rows for one in own)
        start, end = when(np.array([own[0].start, max(one.end for one in own)])).tolist()
        table.append((sensor, kind, start, end, rows, message(model, sensor, kind, start, rows)))
    return pd.DataFrame(table, columns=["sensor", "kind", "start", "end", "rows", "message"])


def notice_change(notice: Notice, when: When, model: TrainedModel) -> Change:
    times = when(np.array([notice.start, notice.end, notice.end if notice.cleared is None else notice.cleared]))
    (start, end, cleared), is_open = times.tolist(), notice.cleared is None
    return {
        "type": "notice",
        "id": finding_ids("-".join(filter(None, [notice.kind, notice.sensor])), times[:1])[0],
        "status": "open" if is_open else "ended",
        "kind": notice.kind,
        "sensor": notice.sensor or None,
        "start": plain(start),
        **({} if is_open else {"end": plain(end), "cleared": plain(cleared)}),
        "message": message(model, notice.sensor, notice.kind, start, None if is_open else notice.rows),
    }


def plain(value: Any) -> Any:
    """A table's cell as JSON."""
    if isinstance(value, tuple):
        return list(value)
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, pd.Timedelta) else value
