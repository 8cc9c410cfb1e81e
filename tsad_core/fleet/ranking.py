"""Rank a fleet's machines by need of attention."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsad_core.api import Result
from tsad_core.errors import TsadError
from tsad_core.fleet.folder import FleetFolder
from tsad_core.prepare import timeline
from tsad_core.storage.store import Record
lazy from tsad_core.explain import unjudged, worst_first

STATUSES = {
    "in alarm": "An alarm is still on at the last scored row.",
    "has conditions": "A sensor has read off for a long time, and still does.",
    "not monitored": "Nothing is known: its file or model is missing or unusable, or it was off throughout.",
    "had events": "It raised alarms or had conditions, and they have cleared.",
    "partly monitored": "No events, but a sensor, or more than a tenth of the running time, was not monitored.",
    "quiet": "Monitored, with no events and no conditions.",
}
EXPLANATION = (
    "Machines still in alarm come first, then those that have conditions, could not be monitored, had events, were "
    "only partly monitored or were quiet. Within each group, a larger condition, then more time in alarm, ranks higher."
)
COLUMNS = {
    "machine": "str",
    "status": "str",
    "conditions": "Int64",  # that stand at the end; missing for a model that has none
    "worst_condition": "str",
    "condition_size": "float",  # the worst one's deviation, as a multiple of its limit
    "events": "Int64",
    "time_in_alarm": "float",  # share of the scored rows
    "peak": "float",  # the highest score, as a multiple of the threshold
    "sensors": "str",  # most blamed in the featured event
    "last_event": "str",
    "monitored": "float",  # share of the running time
    "note": "str",
}
ENOUGH_MONITORED = 0.9
_ENOUGH_ROWS = 0.5  # of the usual number; recordings without times differ in length for many good reasons


def summarise(result: Result) -> dict[str, Any]:
    """What the ranking needs to know of one machine, as plain JSON."""
    scored, events, threshold = result.score.notna().to_numpy(), result.events, result.monitor.policy.threshold
    if not scored.any():
        return {"monitored": 0.0, "note": "It was off, or not yet warmed up, throughout."}
    index, step = result.data.frame.index, result.monitor.step
    steps = np.diff(timeline.clock(index, step), prepend=0)[~result.follows & ~timeline.run_starts(result.data)]
    running = np.count_nonzero(~result.rows.off) + np.maximum(steps - 1, 0).sum()
    facts = {
        "in_alarm": _in_alarm(result),
        "events": len(events),
        "time_in_alarm": float(result.alarm.sum() / scored.sum()),
        "peak": float(result.score.max() / threshold) if threshold > 0 else None,
        "monitored": float(scored.sum() / running),
        "note": " ".join(result.notices["message"]),
        "span": [str(index.min()), str(index.max())] if result.data.has_time else None,
        "rows": len(index),
    }
    facts |= _conditions(result)
    if (featured := featured_event(result)) is not None:
        onset = events["onset"].iloc[-1]
        facts["sensors"] = ", ".join(events["sensors"].loc[featured])
        facts["last_event"] = f"{onset:%Y-%m-%d %H:%M}" if result.data.has_time else f"row {onset}"
    return facts


def featured_event(result: Result) -> int | None:
    """The number of the event that the ranking speaks of: the one still in alarm, or else the longest."""
    if result.events.empty:
        return None
    return int(result.events.index[-1] if _in_alarm(result) else result.events["duration"].idxmax())


def rank(records: Iterable[Record]) -> pd.DataFrame:
    """One row a machine, numbered from 1. A figure that is not known is missing, never zero."""
    rows: list[Record] = [record | {"status": _status(record)} for record in _with_short_data(list(records))]
    order = list(STATUSES).index

    def need(row: Record) -> tuple[Any, ...]:
        worse = (-row.get(name, 0) for name in ("condition_size", "time_in_alarm"))
        return order(row["status"]), *worse, row.get("monitored", 0), row["machine"]

    rows.sort(key=need)
    return _table([row | {"note": row.get("problem") or row.get("note") or None} for row in rows])


def read_ranking(results: str | Path) -> pd.DataFrame:
    """The ranking that `score_fleet` left in a folder."""
    try:
        ranking = _table(FleetFolder(results, "results").index().get("ranking", []))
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
    if record["in_alarm"]:
        return "in alarm"
    if record.get("conditions"):
        return "has conditions"
    if record["events"] or record.get("had_conditions"):
        return "had events"
    return "partly monitored" if record["note"] or record["monitored"] < ENOUGH_MONITORED else "quiet"


def _conditions(result: Result) -> Record:
    if unjudged(result):
        return {}
    standing = worst_first(result).query("cleared.isna()")
    facts: Record = {"conditions": len(standing), "had_conditions": not result.conditions.empty}
    if len(standing):
        worst = result.condition(standing.index[0])
        facts["worst_condition"] = f"{worst.sensor} {worst.wording.off(worst.facts['offset'])}, {worst.facts['trend']}"
        facts["condition_size"] = float(worst.facts["size"])
    return facts


def _in_alarm(result: Result) -> bool:
    return bool(result.alarm[result.score.notna().to_numpy()].iloc[-1])


def _with_short_data(records: list[Record]) -> list[Record]:
    """Data that starts late or stops early has no gap of its own to show: only the other machines reveal it."""
    timed = {at: record["span"] for at, record in enumerate(records) if record.get("span")}
    spans = {at: pd.to_datetime(span, utc=True, format="ISO8601").as_unit("ms").asi8 for at, span in timed.items()}
    untimed = {at: (0, record["rows"]) for at, record in enumerate(records) if "rows" in record and at not in timed}
    for group, enough in ((spans, ENOUGH_MONITORED), (untimed, _ENOUGH_ROWS)):
        for at, share in zip(group, _shares_of_usual(*np.reshape(list(group.values()), (-1, 2)).T), strict=True):
            if share < enough:
                record = records[at]
                extent = "runs from {} to {}".format(*timed[at]) if at in timed else f"has {record['rows']:,} rows"
                note = f"Its data {extent}, and covers {share // 0.01:.0f}% of the other machines'. {record['note']}"
                records[at] = record | {"monitored": record["monitored"] * share, "note": note.strip()}
    return records


def _shares_of_usual(firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Each span over the fleet's usual length, or over the time until the usual end if that is more."""
    if not len(lengths := np.maximum(lasts - firsts, 1.0)):
        return lengths
    # Weighted by length, so that even a majority of stumps does not become the usual.
    usual_length = np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf")
    return lengths / np.maximum(usual_length, np.quantile(lasts, 0.5, method="higher") - firsts)
