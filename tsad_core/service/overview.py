"""What the service's records say now, for the Live page and the health check, and what people do about it."""

import json
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from tsad_core.errors import TsadError
from tsad_core.prepare.timeline import describe_rows
from tsad_core.review import VERDICTS
from tsad_core.service.store import FILE, Store

_GRACE_SECONDS = 60  # beyond three rounds, before the service or a machine counts as stuck
_ZONE_SECONDS = 14 * 3600  # a time without a zone may be this far from UTC
_URGENCY = ("alarm", "not monitored", "standing", "no data", "warming up", "off", "normal")
_ACTIONS = ("acknowledged", "shelved_until", "verdict", "note")


@dataclass(frozen=True)
class MachineStatus:
    name: str
    state: str  # one of a row's states, or "not monitored"
    reason: str  # why it is not monitored; else empty
    last_state: str | None
    last_row: pd.Timestamp | None
    age: float | None  # seconds; a time without a zone is taken as this computer's
    open_findings: int


@dataclass(frozen=True)
class Finding:
    number: int
    machine: str
    id: str
    type: str  # "event", "condition" or "notice"
    open: bool
    size: float
    sentence: str
    details: dict[str, Any]  # as `tsad watch` prints them
    changed: float
    acknowledged: float | None
    shelved_until: float | None
    verdict: str
    note: str

    @property
    def is_shelved(self) -> bool:
        return (self.shelved_until or 0) > time.time()


class Overview:
    def __init__(self, folder: Path) -> None:
        self.store = Store(folder)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE).is_file()

    def stopped(self) -> str:
        """Why the service does not count as running; empty while it does."""
        beats = self.store.query("SELECT beat FROM service")
        if beats and abs(silence := time.time() - beats[0]["beat"]) < _GRACE_SECONDS:
            return ""
        return f"The service last ran {_span(silence)} ago." if beats else "The service has not run yet."

    def machines(self) -> list[MachineStatus]:
        """Worst first. None has a row's state unless that row is fresh."""
        stopped, every = self.stopped(), self.store.query("SELECT total(every) FROM service")[0][0]
        found: dict[str, list[Finding]] = {}
        for finding in self.findings():
            found.setdefault(finding.machine, []).append(finding)
        rows = self.store.query("SELECT * FROM machines WHERE watched ORDER BY name")
        machines = [_status(dict(row), found.get(row["name"], []), stopped, every) for row in rows]
        return sorted(machines, key=lambda machine: (_URGENCY.index(machine.state), -machine.open_findings))

    def findings(self, ended: int = 0) -> list[Finding]:
        """The open ones, worst first; or else so many of those that ended last."""
        if ended:
            return self._findings("NOT open ORDER BY changed DESC, number DESC LIMIT ?", ended)
        found = self._findings("open AND machine IN (SELECT name FROM machines WHERE watched)")
        kinds = ("event", "notice", "condition")
        return sorted(found, key=lambda one: (one.is_shelved, bool(one.acknowledged), kinds.index(one.type), -one.size))

    def finding(self, number: int) -> Finding | None:
        return next(iter(self._findings("number = ?", number)), None)

    def unsent(self) -> tuple[int, float]:
        """How many messages are in the outbox, and for how many seconds the oldest has been."""
        ((count, oldest),) = self.store.query("SELECT count(*), min(queued) FROM outbox")
        return count, time.time() - oldest if count else 0.0

    def problems(self) -> list[str]:
        """The health check: all that keeps a fault from being found, or from being told."""
        if stopped := self.stopped():
            return [stopped]
        problems, (count, seconds) = (
            [f"{one.name}: {one.reason}" for one in self.machines() if one.reason],
            self.unsent(),
        )
        waited = f"{count:,} of the messages could not be sent, for up to {_span(seconds)}."
        return problems + [waited] * (seconds > 2 * _GRACE_SECONDS)

    def change(self, number: int, **fields: Any) -> None:
        """Set some of `acknowledged`, `shelved_until`, `verdict` and `note`. Earlier values stay in the history."""
        if fields.keys() - set(_ACTIONS) or fields.get("verdict", "") not in ("", *VERDICTS):
            raise TsadError(f"A finding takes {', '.join(_ACTIONS)}, and a verdict is one of {', '.join(VERDICTS)}.")
        with self.store.transaction() as connection:
            for name, value in fields.items():
                noted = f"INSERT INTO history SELECT number, ?, ?, {name}, ? FROM findings WHERE number = ?"
                connection.execute(noted, [time.time(), name, value, number])
                connection.execute(f"UPDATE findings SET {name} = ? WHERE number = ?", [value, number])

    def history(self, number: int) -> list[dict[str, Any]]:
        """Newest first. To undo one, `change` its `field` back to `old`."""
        return list(map(dict, self.store.query("SELECT * FROM history WHERE finding = ? ORDER BY rowid DESC", number)))

    def _findings(self, condition: str, *parameters: Any) -> list[Finding]:
        rows = self.store.query(
            f"SELECT {', '.join(Finding.__match_args__)} FROM findings WHERE {condition}", *parameters
        )
        found = (Finding(*row) for row in rows)
        return [replace(one, open=bool(one.open), details=json.loads(str(one.details))) for one in found]


def _status(row: dict[str, Any], findings: list[Finding], stopped: str, every: float) -> MachineStatus:
    last, now = row["last_row"] and pd.Timestamp(row["last_row"]), time.time()
    age = last and now - last.to_pydatetime(warn=False).timestamp()
    least_age = last and (age if last.tz else now - datetime.timestamp(last.tz_localize(UTC)) - _ZONE_SECONDS)
    blind = (one.sentence for one in findings if one.type == "notice" and one.details["kind"] in ("failure", "silent"))
    reason = stopped or next(blind, "")
    if not reason and last is None:
        reason = "No row has come yet."
    elif not reason and now - row["checked"] > 3 * every + _GRACE_SECONDS:
        reason = f"Its source has not answered for {_span(now - row['checked'])}."
    elif not reason and least_age > row["patience"]:
        reason = f"Its last row is {_span(age)} old." + " The service is catching up." * bool(row["behind"])
    state = "not monitored" if reason else row["state"]
    return MachineStatus(row["name"], state, reason, row["state"], last, age, len(findings))


def _span(seconds: float) -> str:
    return describe_rows(max(1, round(abs(seconds))), 10**9)
