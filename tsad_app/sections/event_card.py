"""The card that leads the Explain page: a sentence, a chart, the verdict, precedents and broken relations."""

from functools import partial
from typing import Any

import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import time_chart
from tsad_app.sections import verdict_history
from tsad_app.text import literal, sentence_html, telling_errors
from tsad_app.widgets import bound
from tsad_core import Result
from tsad_core.explain import Explanation
from tsad_core.figures import RowSpan, around, card_figure
from tsad_core.report import match_line, relation_line, span
from tsad_core.review import PARTLY_JUDGED, VERDICTS, Judgement, Review

VERDICT_HELP = "\n".join(f"- **{name.capitalize()}.** {meaning.help}" for name, meaning in VERDICTS.items())
_LONGEST_NOTE = 2000
_MOST_OTHERS = 4


def sentence(explanation: Explanation) -> None:
    st.html(sentence_html(explanation.sentence))


def chart(explanation: Explanation) -> None:
    time_chart(
        lambda rows: card_figure(explanation, rows, height=470 if len(explanation.named) > 1 else 400),
        explanation.result.data,
        key="card",
        rows=around(explanation),
        on_range=selection.select_rows,
        hint="Drag over any period to explain it.",
    )


def verdict(result: Result, review: Review, rows: RowSpan) -> None:
    """Saved at each change. A period that raised no alarm can be judged too, which adds a missed event."""
    (judgement,), key = review.judgements(result, [rows]), f"{selection.get('data')}-{rows}"
    own, note = judgement.own, _own_note(judgement)
    kinds = bound(f"verdict-{key}", (own and own.verdict) or None, partial(_save_kind, result, rows))
    notes = bound(f"note-{key}", note, partial(_save_note, result, rows, note))
    with st.container(border=True, gap="xsmall"):
        st.pills("**Verdict**", VERDICTS, format_func=str.capitalize, help=VERDICT_HELP, wrap=True, **kinds)
        st.text_input("Note", placeholder="Add a note", max_chars=_LONGEST_NOTE, label_visibility="collapsed", **notes)
        if result.alarm.iloc[slice(*rows)].any():
            st.caption(span(result, *rows))
        else:
            missed = own and own.missed
            st.caption("Kept as a missed event." if missed else "No alarm here. Call it a fault to add a missed event.")
        _other_verdicts(result, judgement)
        verdict_history.popover(result.data, rows)


def precedents(explanation: Explanation) -> None:
    help = "Earlier events in this data that blame the same sensors, and in which the first went the same way."
    with st.container(gap="xsmall"):
        st.markdown("**Similar earlier events**", help=f"{help} The closest of a like length is laid over the chart.")
        for match in explanation.similar:
            st.button(
                literal(match_line(explanation.result, match)),
                key=f"precedent-{match.event}",
                type="tertiary",
                wrap=True,
                on_click=selection.select_event,
                args=[explanation.result, match.event],
            )
        if not explanation.similar:
            st.caption("None in this data.")


def relations(explanation: Explanation) -> None:
    if explanation.relations is None:  # the model has no graph
        return
    help = "Links in the learned graph whose sensors keep in step when healthy. They are associations, not causes."
    with st.container(gap="xsmall"):
        st.markdown("**Relations that broke**", help=help)
        for relation in explanation.relations:
            st.markdown(literal(relation_line(relation)))
        if not explanation.relations:
            st.caption("None stands out.")


def _other_verdicts(result: Result, judgement: Judgement) -> None:
    if not judgement.others:
        return
    if judgement.name == PARTLY_JUDGED:
        st.markdown("**Partly judged.** These cover only some of it:")
    else:
        st.markdown("**Also judged here**" if judgement.own else "**Judged as part of another period**")
    shown = judgement.others[:_MOST_OTHERS]
    for other, rows in zip(shown, Review(shown).bounds(result.data).tolist(), strict=True):
        line = [other.verdict.capitalize(), span(result, *rows), other.note and f"“{other.note}”"]
        opening: dict[str, Any] = {"on_click": selection.select_rows, "args": [tuple(rows)]}
        st.button(literal(" · ".join(filter(None, line))), f"other-{other.key}", type="tertiary", wrap=True, **opening)
    if more := len(judgement.others) - len(shown):
        st.caption(f"The Review page has {more:,} more.")


@telling_errors()
def _save_kind(result: Result, rows: RowSpan, kind: str | None) -> None:
    verdicts.change(lambda review: review.editing(result, [rows], verdict=kind or ""))


@telling_errors()
def _save_note(result: Result, rows: RowSpan, shown: str, typed: str) -> None:
    def change(review: Review) -> Review:
        stored = _own_note(review.judgements(result, [rows])[0])
        return review.editing(result, [rows], note=verdicts.note_to_keep(stored, shown, typed))

    verdicts.change(change)


def _own_note(judgement: Judgement) -> str:
    return judgement.own.note if judgement.own else ""
