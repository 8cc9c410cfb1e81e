"""Findings as the service keeps them, and the messages that their changes queue."""

import json
import sqlite3
import time
from dataclasses import dataclass, field
from typing import Any

from tsad_core.engine.tables import Change

_HEADINGS = {
    "event": {"open": "Alarm", "worsened": "Alarm, far worse", "ended": "Alarm ended"},
    "condition": {"open": "Condition", "worsened": "Condition, far worse", "ended": "Condition ended"},
    "notice": {"open": "Not monitored", "ended": "Monitored again"},
}


@dataclass(frozen=True)
class News:
    """One change to a finding, in words."""

    change: Change
    sentence: str
    size: float = 0.0  # an event's peak over the threshold, or a condition's offset over its limit
    span: tuple[int, int] | None = None  # the stamps of the rows to keep for it
    chart: dict[str, Any] | None = None
    standing: dict[str, float] = field(default_factory=dict)  # the offsets that an event was judged on top of


def type_of(change: Change) -> str:
    return change["type"] if change["type"] in _HEADINGS else "event"


def status_of(change: Change) -> str:
    return str(change.get("status", "open" if change["type"] == "raised" else change["type"]))


def subject_of(change: Change) -> str:
    """At most one finding is open on each subject. So one that a retrained model raises anew is known as the same."""
    return json.dumps([type_of(change), change.get("kind"), change.get("sensor")])


def reword(connection: sqlite3.Connection, machine: str, news: News) -> None:
    """Bring an open finding up to date, without a message."""
    latest = "UPDATE findings SET sentence = ?, size = ? WHERE machine = ? AND open AND subject = ?"
    connection.execute(latest, [news.sentence, news.size, machine, subject_of(news.change)])


def record(connection: sqlite3.Connection, machine: str, model: str, recipients: int, news: News) -> None:
    """Open, update or end the finding, and queue a message for each recipient unless the finding is shelved."""
    change, kind, status, now = news.change, type_of(news.change), status_of(news.change), time.time()
    known = connection.execute(
        "SELECT * FROM findings WHERE machine = ? AND open AND subject = ?", [machine, subject := subject_of(change)]
    ).fetchone()
    if known and status == "open":
        return
    if known is None:
        new = "INSERT INTO findings (machine, id, type, subject, model) VALUES (?, ?, ?, ?, ?) RETURNING *"
        known = connection.execute(new, [machine, change["id"], kind, subject, model]).fetchone()
    first, last = news.span or (known["first_stamp"], known["last_stamp"])
    fields = {
        "open": status != "ended",
        "size": news.size or known["size"] or 0.0,
        "sentence": news.sentence,
        "details": json.dumps({"standing": news.standing} | json.loads(known["details"] or "{}") | change),
        "chart": json.dumps(news.chart) if news.chart else known["chart"],
        "first_stamp": first,
        "last_stamp": last,
        "changed": now,
        "acknowledged": None if status == "worsened" else known["acknowledged"],
    }
    settings = ", ".join(f"{name} = ?" for name in fields)
    connection.execute(f"UPDATE findings SET {settings} WHERE number = ?", [*fields.values(), known["number"]])
    if (known["shelved_until"] or 0) > now and status != "worsened":
        return
    is_loss = change.get("kind") == "lost rows"
    heading = "Rows were lost" if is_loss else _HEADINGS[kind][status]
    tone = "success" if status == "ended" and not is_loss else "failure" if kind == "event" else "warning"
    connection.executemany(
        "INSERT INTO outbox (machine, recipient, finding, tone, title, body, queued) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(machine, at, known["number"], tone, f"{machine}: {heading}", news.sentence, now) for at in range(recipients)],
    )
