"""One condition or event a screen, in large type, for a control room or a meeting."""

import html

import streamlit as st

from tsad_app import charts
from tsad_app.sections import report_cards
from tsad_app.text import sentence_html
from tsad_core import Result
from tsad_core.explain import ConditionExplanation, Explanation
from tsad_core.figures import card_figure, condition_figure
from tsad_core.report import chosen_conditions, chosen_explanations, condition_status, span, title
from tsad_core.review import Review

_SLIDE = "slide"


def is_on() -> bool:
    return st.query_params.get(_SLIDE, "").isdecimal()


def begin() -> None:
    _turn_to(1)


def show(result: Result, review: Review) -> None:
    events = chosen_explanations(result, review, report_cards.chosen(result, review))
    slides: list[ConditionExplanation | Explanation] = [*chosen_conditions(result, review), *events]
    if not slides:
        _turn_to(None)
        st.rerun()
    number = min(max(int(st.query_params[_SLIDE][:6]), 1), len(slides))
    explanation = slides[number - 1]
    if isinstance(explanation, ConditionExplanation):
        name, judged = f"Condition {explanation.number:,}", [condition_status(explanation), explanation.note]
        figure = condition_figure(explanation)
    else:
        name, judged = title(explanation), [explanation.judgement.name.capitalize(), explanation.judgement.note]
        figure = card_figure(explanation)
    facts = [name, span(result, explanation.start, explanation.stop), *filter(None, judged)]
    with st.container(key="presentation", height=700, border=False):
        st.html(
            f'<p class="tsad-slide-title">{html.escape(" · ".join(facts))}</p>' + sentence_html(explanation.sentence)
        )
        figure.update_layout(height=None, font_size=17, dragmode=False)
        charts.streamlit_chart(
            figure.update_traces(line_width=2, selector={"mode": "lines"}), key="slide", toolbar=False, height="stretch"
        )
    with st.container(key="slide-keys", horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        st.caption(f"{number} of {len(slides)}", width="content")
        for label, key, to in (("Back", "Left", number - 1), ("Next", "Right", number + 1), ("End", "Esc", None)):
            idle = to is not None and not 1 <= to <= len(slides)
            st.button(label, type="tertiary", shortcut=key, disabled=idle, on_click=_turn_to, args=[to])


def _turn_to(number: int | None) -> None:
    if number is None:
        st.query_params.pop(_SLIDE, None)
    else:
        st.query_params[_SLIDE] = str(number)
