"""Slow faults: every sensor by weeks, the conditions worst first, and one of them over its whole life."""

import streamlit as st

from tsad_app import verdicts
from tsad_app.layout import heading
from tsad_app.prerequisites import require_result
from tsad_app.sections import condition_card, health_overview
from tsad_core.figures import sensors_by_health

heading("Health", "Which sensors have read off for a long time, given load and weather.")
result = require_result()
if not result.monitor.has_conditions:
    health_overview.offer_retraining()
    st.stop()

review, ranked = verdicts.review(), sensors_by_health(result)
health_overview.summary(result)
sensors, conditions = st.columns([5, 2], gap="medium")
with sensors:
    health_overview.heatmap(result, ranked)
with conditions:
    health_overview.worst_conditions(result, review)

condition_card.any_sensor(result, review, ranked)
health_overview.accepted(result)
health_overview.downloads(result, review)
