"""Every change to the verdicts, newest first, each with its Undo."""

from datetime import datetime, timedelta, timezone
from typing import Any

import pandas as pd
import streamlit as st

from tsad_app import verdicts
from tsad_app.text import literal
from tsad_app.widgets import paged
from tsad_core import Dataset
from tsad_core.figures import RowSpan, theme
from tsad_core.review import Change, Edit, Verdict

_CHANGES_A_PAGE, _EDITS_SHOWN = 6, 3


def popover(data: Dataset, rows: RowSpan | None = None, sensor: str = "") -> None:
    """`rows` narrows it to the changes that touched them, and `sensor` to those on its conditions."""
    history = verdicts.history()
    shown = [(at, change) for at, change in enumerate(history.changes) if not rows or change.touches(data, *rows)]
    shown = [one for one in shown if not sensor or any(edit.verdict.sensor == sensor for edit in one[1].edits)]
    undone, key = history.undone, f"history-{sensor}"
    look: dict[str, Any] = {"icon": ":material/history:", "type": "tertiary" if rows or sensor else "secondary"}
    with st.popover("History", disabled=not shown, key=key, **look):
        for number, change in paged(shown[::-1], _CHANGES_A_PAGE, f"{key}-page-{len(shown)}"):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False, width=560):
                st.markdown(_described(change), width="stretch")
                name, spent = "Undone" if number in undone else "Undo", number in undone
                st.button(
                    name,
                    f"undo-{number}{sensor and f'-{sensor}'}",
                    disabled=spent,
                    on_click=verdicts.undo,
                    args=[number],
                )


def _period(verdict: Verdict) -> str:
    first, last = (theme.moment(end if isinstance(end, int) else pd.Timestamp(end)) for end in verdict.key[:2])
    period = f"{verdict.sensor}, from {first}" if verdict.sensor else f"{first} to {last}"
    return period + f" in run {verdict.run}" * bool(verdict.run)


def _described(change: Change) -> str:
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    time = theme.moment(pd.Timestamp(datetime.fromisoformat(change.time).astimezone(zone)))
    lines = [literal(f"{_period(edit.verdict)}: {_difference(edit)}") for edit in change.edits[:_EDITS_SHOWN]]
    more = [f"and {len(change.edits) - _EDITS_SHOWN:,} more"] if len(change.edits) > _EDITS_SHOWN else []
    return "  \n".join([f"**{time}**" + " · an undo" * (change.undoes is not None), *lines, *more])


def _difference(edit: Edit) -> str:
    sides = (edit.before, edit.after)
    kinds = [one.verdict if one and one.verdict else "no verdict" for one in sides]
    notes = [f"“{one.note}”" if one and one.note else "no note" for one in sides]
    return ", ".join(f"{old} → {new}" for old, new in (kinds, notes) if old != new) or "whether it was missed"
