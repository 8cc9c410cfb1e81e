"""Rank a fleet's machines by need of attention."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.api import Result
from tsad_core.errors import TsadError
from tsad_core.fleet.folder import FleetFolder, Record
from tsad_core.prepare import timeline

STATUSES = {
    "in alarm": "An alarm is still on at the last scored row.",
    "not monitored": "Nothing is known: its file or model is missing or unusable, or it was off throughout.",
    "had events": "It raised alarms, and they have cleared.",
    "partly monitored": "No events, but a sensor, or more than a tenth of the running time, was not monitored.",
    "quiet": "Monitored, with no events.",
}
EXPLANATION = (
    "Machines still in alarm come first, then those that could not be monitored, had events, were only partly "
    "monitored or were quiet; within each group, more time in alarm ranks higher."
)
COLUMNS = {
    "machine": "str",
    "status": "str",
    "events": "Int64",
    "time_in_alarm": "float",  # share of the scored rows
    "peak": "float",  # the highest score, as a multiple of the threshold
    "sensors": "str",  # most blamed in the longest event
    "last_event": "str",
    "monitored": "float",  # share of the running time
    "note": "str",
}
ENOUGH_MONITORED = 0.9


def summarise(result: Result) -> dict[str, Any]:
    """What the ranking needs to know of one machine, as plain JSON."""
    scored, events, threshold = result.score.notna().to_numpy(), result.events, result.monitor.policy.threshold
    if not scored.any():
        return {"monitored": 0.0, "note": "It was off, or not yet warmed up, throughout."}
    index, step = result.data.frame.index, result.monitor.step
    steps = np.diff(timeline.clock(index, step), prepend=0)[~result.follows & ~timeline.run_starts(result.data)]
    running = np.count_nonzero(~result.rows.off) + np.maximum(steps - 1, 0).sum()
    facts = {
        "in_alarm": bool(result.alarm[scored].iloc[-1]),
        "events": len(events),
        "time_in_alarm": float(result.alarm.sum() / scored.sum()),
        "peak": float(result.score.max() / threshold) if threshold > 0 else None,
        "monitored": float(scored.sum() / running),
        "note": " ".join(result.notices["message"]),
        "span": [str(index.min()), str(index.max())] if result.data.has_time else None,
    }
    if len(events):
        onset = events["onset"].iloc[-1]
        facts["sensors"] = ", ".join(events["sensors"].loc[events["duration"].idxmax()])
        facts["last_event"] = f"{onset:%Y-%m-%d %H:%M}" if result.data.has_time else f"row {onset}"
    return facts


def rank(records: Iterable[Record]) -> pd.DataFrame:
    """One row a machine, numbered from 1. A figure that is not known is missing, never zero."""
    rows: list[Record] = [record | {"status": _status(record)} for record in _with_early_ends(list(records))]
    order = list(STATUSES).index
    rows.sort(
        key=lambda row: (order(row["status"]), -row.get("time_in_alarm", 0), row.get("monitored", 0), row["machine"])
    )
    return _table([row | {"note": row.get("problem") or row.get("note") or None} for row in rows])


def read_ranking(results: str | Path) -> pd.DataFrame:
    """The ranking that `score_fleet` left in a folder."""
    try:
        ranking = _table(FleetFolder(Path(results), "results").index().get("ranking", []))
        if ranking["machine"].isna().any() or not ranking["status"].isin(STATUSES).all():
            raise ValueError("a row lacks its machine or status")
    except (TypeError, ValueError) as error:
        raise TsadError(f"The ranking in {results} is damaged. Run `tsad fleet score` again.") from error
    return ranking


def _table(rows: list[Record]) -> pd.DataFrame:
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="rank"), list(COLUMNS)).astype(COLUMNS)


def _status(record: Record) -> str:
    if "problem" in record or not record["monitored"]:
        return "not monitored"
    if record["events"]:
        return "in alarm" if record["in_alarm"] else "had events"
    return "partly monitored" if record["note"] or record["monitored"] < ENOUGH_MONITORED else "quiet"


def _with_early_ends(records: list[Record]) -> list[Record]:
    """A machine that stopped reporting has no gap of its own to show: only the other machines reveal it."""
    spans = {
        at: pd.to_datetime(record["span"], utc=True, format="ISO8601")
        for at, record in enumerate(records)
        if record.get("span")
    }
    ends = sorted(last for _, last in spans.values())
    for at, (first, last) in spans.items():
        usual, record = ends[len(ends) // 2], records[at]
        if usual > last and (share := (last - first) / (usual - first)) < ENOUGH_MONITORED:
            note = f"Its data ends at {record['span'][1]}, well before the other machines'. {record['note']}"
            records[at] = record | {"monitored": record["monitored"] * share, "note": note.strip()}
    return records
