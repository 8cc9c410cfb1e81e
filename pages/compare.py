"""Several models on the same data, always beside the PCA baseline."""

import streamlit as st

from tsad_app import verdicts
from tsad_app.layout import heading
from tsad_app.prerequisites import require_result
from tsad_app.sections import back_test, compare

heading("Compare", "Models on the same data, beside a simple baseline that any of them should beat.")
result = require_result()
labels = verdicts.labels(result.data)

with st.container(horizontal=True, vertical_alignment="bottom"):
    others = compare.choose_models()
    budget = compare.choose_budget(result, labels)
comparison = compare.comparison_of(result, others, labels, budget)

compare.headline(comparison)
compare.scores(comparison)
compare.metrics(comparison)
back_test.show(result, comparison)
compare.agreement(comparison)
