"""Send the queued messages through Apprise. One leaves the outbox only after its recipient has taken it."""

import json
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

lazy from apprise import Apprise
lazy from apprise.attachment.memory import AttachMemory

from tsad_core.databases import with_environment
from tsad_core.errors import TsadError
from tsad_core.service.store import Store
lazy from tsad_core.service.chart import chart_png

log = logging.getLogger("tsad.service")

_FLOOD = 12  # more messages than this, at once or within _FLOOD_SECONDS, become one summary
_FLOOD_SECONDS = 300
_SUMMARY_SECONDS = 60  # between summaries, while a flood lasts
_LISTED = 40
_LONGEST_WAIT = 300  # seconds between tries


class Recipient:
    """One Apprise URL, and the (machine, position in its list) pairs that name it. The URL itself is never stored."""

    def __init__(self, url: str, label: str, dashboard: str) -> None:
        self.label, self._dashboard, self.names = label, dashboard, list[tuple[str, int]]()
        self._apprise = Apprise()
        if not self._apprise.add(with_environment(url)):
            raise TsadError(f"Apprise does not understand {label}. Its documentation has the form for each service.")
        self._takes_chart = url.lower().startswith("mailto")
        self._sent: deque[float] = deque(maxlen=_FLOOD)
        self._unrecorded: set[int] = set()  # sent, but still in the outbox because the disk was full
        self._failures, self._due = 0, 0.0

    def deliver(self, store: Store, at_once: bool = False) -> bool:
        """Send what is waiting, oldest first, if it is time to. Says whether nothing is left."""
        waiting = store.query(
            "SELECT * FROM outbox WHERE json_array(machine, recipient) IN (SELECT json(value) FROM json_each(?)) "
            "ORDER BY number",
            json.dumps(self.names, ensure_ascii=False),
        )
        self._unrecorded &= {message["number"] for message in waiting}
        waiting, now = [message for message in waiting if message["number"] not in self._unrecorded], time.monotonic()
        self._forget_sent(store)
        if not waiting or (now < self._due and not at_once):
            return not waiting
        floods = len(waiting) + sum(now - sent < _FLOOD_SECONDS for sent in self._sent) > _FLOOD
        for batch in [waiting] if floods else [[message] for message in waiting]:
            if not self.send(**self._summary(batch) if len(batch) > 1 else self._single(batch[0], store)):
                self._failures += 1
                self._due = time.monotonic() + min(2 ** min(self._failures, 10), _LONGEST_WAIT)
                log.warning("Could not send to %s. Messages wait in the outbox.", self.label)
                return False
            self._failures, self._due = 0, now + _SUMMARY_SECONDS * floods
            self._sent.extend([now] * min(len(batch), _FLOOD))
            self._unrecorded.update(message["number"] for message in batch)
            self._forget_sent(store)
        return True

    def send(self, title: str, body: str, tone: str = "info", chart: str | None = None) -> bool:
        """As plain text, which Apprise escapes for services that read Markdown or HTML."""
        picture = AttachMemory(chart_png(json.loads(chart)), "chart.png", "image/png") if chart else None
        return bool(self._apprise.notify(body, " ".join(title.split()), tone, body_format="text", attach=picture))

    def _single(self, message: sqlite3.Row, store: Store) -> dict[str, Any]:
        ((chart,),) = store.query("SELECT chart FROM findings WHERE number = ?", message["finding"])
        body = f"{message['machine']}: {message['body']}\n\n{self._dashboard}/live?finding={message['finding']}"
        chart = chart if self._takes_chart else None
        return {"title": message["title"], "body": body, "tone": message["tone"], "chart": chart}

    def _summary(self, messages: Sequence[sqlite3.Row]) -> dict[str, Any]:
        """Alarms come first, as the list may be cut short."""
        ranked = sorted(messages, key=lambda message: ("failure", "warning", "success").index(message["tone"]))
        machines = list(dict.fromkeys(message["machine"] for message in ranked))
        lines = [f"{message['title']}. {message['body']}" for message in ranked[:_LISTED]]
        lines += [f"And {len(ranked) - _LISTED:,} more."] * (len(ranked) > _LISTED)
        title = f"{machines[0] if len(machines) == 1 else f'{len(machines):,} machines'}: {len(messages):,} changes"
        return {"title": title, "body": "\n\n".join([f"{self._dashboard}/live", *lines]), "tone": ranked[0]["tone"]}

    def _forget_sent(self, store: Store) -> None:
        if not self._unrecorded:
            return
        try:
            with store.transaction() as connection:
                connection.executemany("DELETE FROM outbox WHERE number = ?", [[one] for one in self._unrecorded])
        except TsadError as error:
            log.warning("%s", error)
