"""Give the events their verdicts, see what has drifted, and retrain from what was learnt."""

import streamlit as st

from tsad_app import verdicts
from tsad_app.layout import heading
from tsad_app.prerequisites import require_result
from tsad_app.sections import condition_card, retraining, review_table

heading("Review", "Say what each event was, then let the model learn from it.")
result = require_result()
review = verdicts.review()

with st.container(horizontal=True, vertical_alignment="center", gap="large"):
    review_table.progress(result, review)
    review_table.exchange(result, review)
review_table.events(result, review)
condition_card.one_of_all(result, review)
retraining.drifted(result, review)
retraining.retrain(result, review)
