"""The card that leads the Explain page: a sentence, a chart, the verdict, precedents and broken relations."""

from typing import Any

import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import time_chart
from tsad_app.text import literal, sentence_html, telling_errors
from tsad_core.explain import Explanation
from tsad_core.figures import around, card_figure
from tsad_core.report import match_line, relation_line, span
from tsad_core.review import VERDICTS

VERDICT_HELP = "\n".join(f"- **{name.capitalize()}.** {meaning.help}" for name, meaning in VERDICTS.items())
_LONGEST_NOTE = 2000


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


def verdict(explanation: Explanation) -> None:
    """Saved at each change. A period that raised no alarm can be judged too, which adds a missed event."""
    own = f"{selection.get('data')}-{explanation.start}-{explanation.stop}"
    kind, note, given = f"verdict-{own}", f"note-{own}", explanation.verdict
    st.session_state[kind], st.session_state[note] = (given.verdict, given.note) if given else (None, "")
    saving: dict[str, Any] = {"on_change": _save, "args": [explanation, kind, note]}
    with st.container(border=True, gap="xsmall"):
        st.pills("**Verdict**", VERDICTS, format_func=str.capitalize, key=kind, help=VERDICT_HELP, wrap=True, **saving)
        st.text_input(
            "Note", key=note, placeholder="Add a note", max_chars=_LONGEST_NOTE, label_visibility="collapsed", **saving
        )
        if _raised_no_alarm(explanation):
            missed = given and given.missed
            st.caption("Kept as a missed event." if missed else "No alarm here. Call it a fault to add a missed event.")
        else:
            st.caption(span(explanation.result, explanation.start, explanation.stop))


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


@telling_errors()
def _save(explanation: Explanation, kind_key: str, note_key: str) -> None:
    """A note is never lost: without a verdict, it is kept as unsure."""
    note = st.session_state[note_key].strip()
    if (kind := st.session_state[kind_key] or ("unsure" if note else None)) is None:
        verdicts.change(lambda review: review.without(explanation.verdict))
        return
    missed = VERDICTS[kind].label == 1 and _raised_no_alarm(explanation)
    data, rows = explanation.result.data, (explanation.start, explanation.stop)
    verdicts.change(lambda review: review.judging(data, *rows, kind, note, missed))


def _raised_no_alarm(explanation: Explanation) -> bool:
    return not explanation.result.alarm.iloc[explanation.start : explanation.stop].any()
