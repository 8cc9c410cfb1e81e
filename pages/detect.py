"""When the alarm went off: the score over time, and the threshold that turns it into events."""

import streamlit as st

from tsad_app import verdicts
from tsad_app.layout import heading
from tsad_app.prerequisites import require_data, require_result
from tsad_app.sections import coverage, events, repeating, tuning
from tsad_app.sections.score_chart import score_chart

heading("Detect", "When did the sensors stop looking like the healthy data?")
result = require_result(remedy=coverage.renaming)
labels = verdicts.labels(result.data)

with st.container(key="optional-warnings", gap="xsmall"):
    coverage.warnings(result)
weighing = st.session_state.get("compare-thresholds", False)
with st.container(horizontal=True, vertical_alignment="center", gap="small" if weighing else "medium"):
    events.figures(result, labels, every=weighing)
    st.space("stretch")
    help = "What each threshold would give, beside the chart, and more figures on the present one."
    st.toggle("Compare thresholds", key="compare-thresholds", help=help, persist_state="session")
score_chart(result, labels, tradeoffs=weighing)

names = ["Events", "Alarm policy", "Sensors", "Time monitored", "Repeat in code"]
listing, policy, sensors, time, code = st.tabs(names, key="detect-tab", on_change="rerun")
if listing.open:
    with listing:
        events.event_list(result, labels)
if policy.open:
    with policy:
        tuning.policy_form(result.monitor)
if sensors.open:
    with sensors:
        coverage.sensors(result, require_data())
if time.open:
    with time:
        coverage.states(result)
if code.open:
    with code:
        repeating.scoring(result.monitor)
