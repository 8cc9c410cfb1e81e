"""Which sensors are forecast from which, and where attention went at one moment."""

import streamlit as st

from tsad_app.layout import event_picker, heading
from tsad_app.prerequisites import require_result, require_view
from tsad_app.sections import attention, graph
from tsad_core.explain import Moment
from tsad_core.models import HasGraph

heading("Graph", "Which sensors help to forecast which. A link is an association, not a cause.")
result = require_result()
require_view(result, HasGraph, "sensor graph")
view = graph.view_of(result)

with st.container(horizontal=True, horizontal_alignment="distribute"):
    event_picker(result)
    graph.condition_picker(result)
    graph.export_button(view)
focus = graph.focus_on(result)
moment = Moment.at(result, focus.row)

network, side = st.columns([2.35, 1])
with network:
    shown = graph.network(result, view, moment, focus)
with side:
    graph.moment_picker(result, focus)
    attention.neighbours(view, moment, focus)

over_time, changed = st.columns([1.45, 1], gap="medium")
with over_time:
    attention.over_time(result, view, focus)
with changed:
    attention.changes(result, focus, shown)

graph.forecasts(result, view, moment, focus)
attention.matrix(view, moment, focus, shown)
