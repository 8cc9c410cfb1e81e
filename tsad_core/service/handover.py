"""Hand a machine over to a retrained model, without losing its open findings."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from tsad_core.engine import Stream
from tsad_core.engine.tables import Change
from tsad_core.live import Runner
from tsad_core.service import kept_rows
from tsad_core.service.findings import status_of, subject_of, type_of
from tsad_core.service.store import Store

_REPLAYED_ROWS = 20_000
_LEAST_ROWS = 100  # that the new model scores before it may end an event or a notice
_CONDITION_WINDOWS = 3  # likewise for a condition
_OVERRULED = "The retrained model does not find this, so it has been ended. It was: "


@dataclass
class Handover:
    """The new model goes over the kept rows in silence. What it then has open goes on as the same finding.

    What only the old one had open stays so, until the new one has seen enough rows to disagree.
    """

    waiting: dict[str, Any] = field(default_factory=dict)  # the "rows" seen, and findings "inherited" and "unreported"

    @classmethod
    def to(cls, stream: Stream, store: Store, machine: str, keep: int) -> Self:
        ((latest,),) = store.query("SELECT coalesce(max(stamp), 0) FROM rows WHERE machine = ?", machine)
        rows = kept_rows.between(store, machine, latest - keep, latest, _REPLAYED_ROWS)
        changes = stream.push(rows.reindex(columns=stream.monitor.preparation.inputs)).changes if len(rows) else []
        opened: dict[str, Change] = {}
        for change in changes:
            if status_of(change) == "open":
                opened[subject_of(change)] = change
            elif status_of(change) == "ended":
                opened.pop(subject_of(change), None)
        known = store.query("SELECT subject, details, sentence FROM findings WHERE machine = ? AND open", machine)
        inherited = {
            subject: json.loads(details) | {"status": "ended", "message": _OVERRULED + sentence}
            for subject, details, sentence in known
            if subject not in opened and json.loads(details).get("kind") not in ("failure", "silent")
        }
        return cls({"rows": len(rows), "inherited": inherited, "unreported": list(opened.values())})

    def changes(self, runner: Runner, news: list[Change], rows: int) -> list[Change]:
        """`news` from so many more rows, with those changes that the handover adds."""
        if not self.waiting:
            return news
        seen, model, taken_up = self.waiting["rows"] + rows, runner.stream.monitor, set(map(subject_of, news))
        left = {subject: one for subject, one in self.waiting["inherited"].items() if subject not in taken_up}
        needed = {"condition": _CONDITION_WINDOWS * (model.condition_window or 0)}
        due = [subject for subject, one in left.items() if seen >= needed.get(type_of(one), _LEAST_ROWS)]
        changes = [*self.waiting["unreported"], *(left.pop(subject) for subject in due), *news]
        self.waiting = {"rows": seen, "inherited": left, "unreported": []} if left else {}
        return changes
