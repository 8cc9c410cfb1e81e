"""Saved state of earlier formats, brought to today's."""

from typing import Any

import numpy as np

from tsad_core.engine.model import TrainedModel
from tsad_core.findings.events import EventBuilder, Trace
from tsad_core.findings.notices import NoticeBuilder


def stream_from_format_1(state: dict[str, Any], model: TrainedModel) -> dict[str, Any]:
    """It kept its last few rows, and beside them the open event's totals up to the event's last row."""
    engine = {name: state[name] for name in ("intake", "tail", "origin", "learner")}
    for block in (engine["tail"], engine["intake"]["held"]):
        block["sides"] = np.zeros(block["readings"].shape, np.int8)
    engine["intake"]["last"] = []
    engine["wandered"] = state["wandered"] and list(state["wandered"].values())
    tracker, event = state["tracker"], state["tracker"]["open"]
    events, count = model.event_builder(), len(tracker["recent"].get("score", ()))
    events.ended = tracker["count"] - bool(event)
    if count:
        stamps, score, follows = (tracker["recent"][name] for name in ("stamps", "score", "follows"))
        blame = tracker["recent"].get("blame", np.full((count, len(model.sensors)), np.nan, np.float32))
        events.kept = Trace(stamps, tracker["first"] + np.arange(count), score, follows, blame, score)
    if events.kept and event:
        _reopen(events, events.kept, event, tracker["active"])
    scored_rows = tracker["first"] + count
    return {"engine": engine, "events": events.state(), "notices": NoticeBuilder().state(), "scored_rows": scored_rows}


def _reopen(events: EventBuilder, recent: Trace, event: dict[str, Any], active: bool) -> None:
    """One row stands for the event, and the rows that count towards clearing it follow, with no blame of their own."""
    within = recent.numbers <= event["last_row"]
    holding = np.flatnonzero(~events.policy.below(recent.score))
    waited = len(recent.score) - 1 - holding.max(initial=-1) if active else events.policy.delays(events.step)[1] - 1
    count = 1 + min(waited, events.policy.delays(events.step)[1] - 1)
    blame = np.zeros((count, recent.blame.shape[1]), np.float32)
    blame[0] = np.nan if event["blame"] is None else event["blame"]
    score = np.r_[event["peak"], np.full(count - 1, -np.inf)]
    head = Trace(
        np.full(count, event["end"]), np.full(count, event["last_row"]), score, np.ones(count, bool), blame, score
    )
    events.kept = head.then(Trace(*(part[~within] for part in recent)))
    events.earlier = {name: event[name] for name in ("onset", "raised", "first_row", "peak_at")}
    size = float(np.nan_to_num(blame[0]).max())  # a sum over its rows, so no less than the worst of them
    events.told = {"row": event["last_row"], "size": size, "worst": size}
