"""The score over time, and the threshold that turns it into events."""

import streamlit as st

from tsad_app import verdicts
from tsad_app.layout import heading
from tsad_app.prerequisites import require_data, require_result
from tsad_app.sections import coverage, events, repeating, tuning
from tsad_app.sections.score_chart import score_chart

heading("Detect", "The higher the score, the less the sensors look like the healthy data.")
result = require_result(remedy=coverage.renaming)
labels = verdicts.labels(result.data)

with st.container(key="optional-warnings", gap="xsmall"):
    coverage.warnings(result)
events.figures(result, labels)
score_chart(result, labels)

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
