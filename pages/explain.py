"""One event, or any dragged period: the card that an operator reads, and then the evidence."""

import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.layout import event_picker, heading
from tsad_app.navigation import button_to
from tsad_app.prerequisites import empty_state, require_result
from tsad_app.sections import condition_card, event_card, evidence
from tsad_core.explain import Explanation

heading("Explain", "What happened, in the sensors' own units.")
result = require_result()
if (rows := selection.rows(result)) is None:
    condition_card.one_of_all(result, verdicts.review())
    with empty_state("No events to explain", "No alarm was raised. Lower the threshold, or drag over any period."):
        button_to("detect", "Go to Detect", primary=True)
    evidence.filled_readings(result)
    st.stop()

event = None if selection.dragged(result) else selection.event(result)
explanation = Explanation(result, *rows, event, verdicts.review())
event_picker(result)

story, judgement = st.columns([5, 2], gap="medium")
with story:
    event_card.sentence(explanation)
    event_card.chart(explanation)
with judgement:
    event_card.verdict(result, explanation.review, rows)
    event_card.precedents(explanation)
    event_card.relations(explanation)
    condition_card.standing(result, explanation.review, rows)

if explanation.sensors:
    evidence.blame(explanation)
    evidence.observed(explanation)
    evidence.look_alikes(explanation)
evidence.filled_readings(result)
condition_card.one_of_all(result, explanation.review, rows)

st.subheader("Look inside the model", anchor=False)
with st.container(horizontal=True):
    button_to("graph", "Attention in the graph")
    button_to("layers", "Errors by layer")
    button_to("embeddings", "Path through the embeddings")
