"""Every event with its verdict, verdicts for many at once, and their export and import."""

from dataclasses import dataclass
from functools import partial
from typing import IO

import pandas as pd
import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.downloads import download_button
from tsad_app.layout import event_columns
from tsad_app.navigation import button_to, go_to
from tsad_app.prerequisites import empty_state
from tsad_app.sections import verdict_history
from tsad_app.sections.event_card import VERDICT_HELP
from tsad_app.text import tell, telling_errors
from tsad_app.uploads import take_upload
from tsad_core import Result, exports
from tsad_core.report import lengths
from tsad_core.review import PARTLY_JUDGED, VERDICTS, Review, Verdict, read_verdicts

_ROW_PIXELS, _MOST_ROWS_SHOWN = 33, 8


@dataclass(frozen=True)
class _Line:
    """An event, or a verdict that is no event's own."""

    start: int
    stop: int
    event: int | None
    name: str  # of its verdict
    note: str
    verdict: Verdict | None = None  # if it is no event

    @property
    def waiting(self) -> bool:
        return self.event is not None and self.name not in VERDICTS


def progress(result: Result, review: Review) -> None:
    names = [judgement.name for judgement in review.judgements(result)]
    judged, partly = sum(name in VERDICTS for name in names), names.count(PARTLY_JUDGED)
    text = f"Events reviewed: {judged:,} of {len(names):,}" + f", and {partly:,} in part" * bool(partly)
    st.progress(judged / len(names) if names else 1.0, text)


def events(result: Result, review: Review) -> None:
    if not (lines := _lines(result, review)):
        with empty_state("No events to review", "No alarm was raised. To add a missed event, drag over its period."):
            button_to("detect", "Go to Detect", primary=True)
        return
    chosen = st.dataframe(
        _table(result, lines),
        key=f"review-{hash(tuple(lines))}",  # a selection must not outlive the lines that it was made on
        on_select="rerun",
        selection_mode="multi-row",
        hide_index=True,
        height=_ROW_PIXELS * (1 + min(len(lines), _MOST_ROWS_SHOWN)) + 3,
        row_height=_ROW_PIXELS,
        placeholder="–",
        column_config=event_columns(result) | {"Note": st.column_config.TextColumn(width=240)},
    )
    _actions(result, lines, [lines[row] for row in chosen["selection"]["rows"]])


def exchange(result: Result, review: Review) -> None:
    with st.container(horizontal=True, width="content"):
        verdict_history.popover(result.data)
        table = partial(exports.table_bytes, review.to_frame())
        download_button("Export verdicts", table, "verdicts.csv", disabled=not review)
        with st.popover("Import verdicts", icon=":material/upload:"):
            label = "A CSV or Excel file with the columns first, last, verdict and note"
            take_upload(label, "verdicts-file", lambda _, file: _import(result, file))


def _actions(result: Result, lines: list[_Line], chosen: list[_Line]) -> None:
    waiting = [line for line in lines if line.waiting]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        label = "Explain it" if len(chosen) == 1 else "Review the next" if waiting else "Explain the first"
        if st.button(label, type="primary" if waiting else "secondary", icon=":material/troubleshoot:"):
            line = (chosen if len(chosen) == 1 else waiting or lines)[0]
            if line.event:
                selection.select_event(result, line.event)
            else:
                selection.select_rows((line.start, line.stop))
            go_to("explain")
        st.space("stretch")
        st.markdown(f"Mark {len(chosen):,} as" if chosen else "Tick events to mark", help=VERDICT_HELP, width="content")
        for kind in VERDICTS:
            st.button(kind.capitalize(), disabled=not chosen, on_click=_mark, args=[result, chosen, kind])
        help = "Takes the verdicts away. Notes stay, and History can undo it."
        st.button("Clear", help=help, disabled=not chosen, on_click=_mark, args=[result, chosen, ""])


@telling_errors()
def _mark(result: Result, lines: list[_Line], kind: str) -> None:
    aims: list[Verdict | tuple[int, int]] = [line.verdict or (line.start, line.stop) for line in lines]
    verdicts.change(lambda review: review.editing(result, aims, verdict=kind))


def _import(result: Result, file: IO[bytes]) -> None:
    imported = read_verdicts(file, result.data)
    verdicts.change(lambda review: review.merging(result.data, imported.verdicts))
    outside = imported.outside(result.data)
    tell(f"Verdicts imported: {len(imported):,}." + f" Outside this data: {outside:,}." * bool(outside), "success")


def _lines(result: Result, review: Review) -> list[_Line]:
    judgements = review.judgements(result)
    lines = [_Line(one.start, one.stop, event, one.name, one.note) for event, one in enumerate(judgements, 1)]
    owned = {judgement.own for judgement in judgements}
    lines += [
        _Line(start, stop, None, verdict.verdict, verdict.note, verdict)
        for verdict, (start, stop) in zip(review.verdicts, review.bounds(result.data).tolist(), strict=True)
        if start < stop and verdict not in owned
    ]
    return sorted(lines, key=lambda line: line.start)


def _instead_of_blame(result: Result, line: _Line) -> str:
    """For a line that is no event: which events it overlaps."""
    first = result.events["last_row"].searchsorted(line.start) + 1
    last = result.events["first_row"].searchsorted(line.stop)
    if first > last:
        return "No alarm"
    return f"Overlaps event {first:,}" if first == last else f"Overlaps events {first:,} to {last:,}"


def _table(result: Result, lines: list[_Line]) -> pd.DataFrame:
    events = result.events.reindex([line.event or 0 for line in lines])
    began = result.data.frame.index[[line.start for line in lines]]
    return pd.DataFrame(
        {
            "Event": pd.array([line.event for line in lines], dtype="Int64"),
            "Began": began.tz_localize(None) if result.data.has_time else began,
            "Lasted": lengths(result, [line.start for line in lines], [line.stop for line in lines]),
            "Peak score": events["peak"].to_numpy(),
            "Most to blame": [
                ", ".join(blamed) if line.event else _instead_of_blame(result, line)
                for line, blamed in zip(lines, events["sensors"], strict=True)
            ],
            "Verdict": [line.name.capitalize() or None for line in lines],
            "Note": [line.note for line in lines],
        }
    )
