"""Every event with its verdict, verdicts for many at once, and their export and import."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.layout import event_columns
from tsad_app.navigation import button_to, go_to
from tsad_app.prerequisites import empty_state
from tsad_app.sections.event_card import VERDICT_HELP
from tsad_app.text import tell, telling_errors
from tsad_core import Result, exports
from tsad_core.report import lengths, verdict_name
from tsad_core.review import VERDICTS, Review, Verdict, read_verdicts

_ROW_PIXELS, _MOST_ROWS_SHOWN = 33, 8


@dataclass(frozen=True)
class _Line:
    start: int
    stop: int
    event: int | None  # None for a verdict on rows that raised no alarm
    verdict: Verdict | None


def progress(result: Result, review: Review) -> None:
    judged, count = int((review.events(result)["verdict"] != "").sum()), len(result.events)
    st.progress(judged / count if count else 1.0, f"Events reviewed: {judged:,} of {count:,}")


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
        table = exports.table_bytes(review.to_frame())
        icon = ":material/download:"
        st.download_button("Export verdicts", table, "verdicts.csv", on_click="ignore", icon=icon, disabled=not review)
        with st.popover("Import verdicts", icon=":material/upload:"):
            label = "A CSV file with the columns first, last, verdict and note"
            st.file_uploader(label, key="verdicts-file", on_change=_import, args=[result])


def _actions(result: Result, lines: list[_Line], chosen: list[_Line]) -> None:
    waiting = [line for line in lines if not line.verdict]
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
        for kind in (*VERDICTS, None):
            st.button((kind or "clear").capitalize(), disabled=not chosen, on_click=_mark, args=[result, chosen, kind])


@telling_errors()
def _mark(result: Result, lines: list[_Line], kind: str | None) -> None:
    """Notes are kept."""
    if kind is None:
        verdicts.change(lambda review: review.without(*(line.verdict for line in lines)))
        return
    given = []
    for line in lines:
        note, missed = line.verdict.note if line.verdict else "", not line.event and VERDICTS[kind].label == 1
        given.append(Verdict.on_rows(result.data, line.start, line.stop, kind, note, missed))
    verdicts.change(lambda review: review.revising(result.data, given))


@telling_errors()
def _import(result: Result) -> None:
    if (file := st.session_state["verdicts-file"]) is not None:
        imported = read_verdicts(file)
        verdicts.change(lambda review: review.adding(imported.verdicts))
        outside = imported.outside(result.data)
        tell(f"Verdicts imported: {len(imported):,}." + f" Outside this data: {outside:,}." * bool(outside), "success")


def _lines(result: Result, review: Review) -> list[_Line]:
    table = result.events
    spans = list(zip(table["first_row"].tolist(), (table["last_row"] + 1).tolist(), strict=True))
    judged = zip(spans, table.index, review.on(result.data, spans), strict=True)
    lines = [_Line(start, stop, event, verdict) for (start, stop), event, verdict in judged]
    lines += [_Line(start, stop, None, verdict) for verdict, start, stop in review.without_alarm(result)]
    return sorted(lines, key=lambda line: line.start)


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
                ", ".join(blamed) if isinstance(blamed, tuple) else "No alarm" for blamed in events["sensors"]
            ],
            "Verdict": [verdict_name(line.verdict) if line.verdict else None for line in lines],
            "Note": [line.verdict.note if line.verdict else "" for line in lines],
        }
    )
