"""Each machine's latest readings and scores. Those around a finding stay for good, so that it can be explained."""

import json
import sqlite3
from itertools import groupby, repeat
from operator import itemgetter

import numpy as np
import pandas as pd

from tsad_core.engine import STATES, Update
from tsad_core.engine.intake import Calendar
from tsad_core.service.store import Store

LEAD_ROWS, TRAIL_ROWS = 400, 50  # an explanation looks back 300 rows, and the model needs some before those
MOST_ROWS = 5000  # of one finding, from its start
_TRIM_EVERY = 3600 * 10**9


def readings(update: Update) -> pd.DataFrame:
    return pd.DataFrame(update.rows.readings, update.index, update.monitor.preparation.inputs)


def keep(connection: sqlite3.Connection, machine: str, update: Update) -> None:
    about = json.dumps([update.monitor.preparation.inputs, vars(update.calendar)])
    connection.execute("INSERT OR IGNORE INTO layouts (about) VALUES (?)", [about])
    (layout,) = connection.execute("SELECT number FROM layouts WHERE about = ?", [about]).fetchone()
    states, values = (STATES[code] for code in update.codes), (row.tobytes() for row in update.rows.readings)
    rows = zip(
        repeat(machine), update.rows.stamps.tolist(), update.scores.score.tolist(), states, repeat(layout), values
    )
    connection.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)", rows)


def trim(connection: sqlite3.Connection, machine: str, before: int) -> None:
    """Drop the rows before this stamp that no finding needs."""
    (trimmed,) = connection.execute("SELECT trimmed FROM machines WHERE name = ?", [machine]).fetchone()
    if trimmed is not None and before < trimmed + _TRIM_EVERY:
        return
    start = -(2**63) if trimmed is None else trimmed
    spans = "SELECT first_stamp, last_stamp FROM findings WHERE machine = ? AND last_stamp >= ? ORDER BY first_stamp"
    for first, last in [*connection.execute(spans, [machine, start]), (before, before)]:
        gone = [machine, start, min(first, before)]
        connection.execute("DELETE FROM rows WHERE machine = ? AND stamp >= ? AND stamp < ?", gone)
        start = max(start, last + 1)
    connection.execute("UPDATE machines SET trimmed = ? WHERE name = ?", [before, machine])


def between(store: Store, machine: str, first: int, last: int, most: int = -1) -> pd.DataFrame:
    """The readings kept from one stamp through another; the latest, if there are more than `most`."""
    rows = store.query(
        "SELECT stamp, layout, readings FROM rows WHERE machine = ? AND stamp BETWEEN ? AND ? "
        "ORDER BY stamp DESC LIMIT ?",
        *(machine, first, last, most),
    )
    parts = []
    for layout, alike in groupby(reversed(rows), itemgetter("layout")):
        sensors, calendar = json.loads(store.query("SELECT about FROM layouts WHERE number = ?", layout)[0][0])
        stamps, _, values = zip(*alike, strict=True)
        table = np.frombuffer(b"".join(values)).reshape(len(stamps), len(sensors))
        parts.append(pd.DataFrame(table, Calendar(**calendar).index(stamps), sensors))
    return pd.concat(parts) if parts else pd.DataFrame()
