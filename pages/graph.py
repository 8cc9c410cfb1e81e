"""Which sensors are forecast from which, and where attention went at one moment."""

import streamlit as st

from tsad_app.layout import event_picker, heading
from tsad_app.prerequisites import require_result, require_view
from tsad_app.sections import graph
from tsad_core.explain import Moment
from tsad_core.models import HasGraph

heading("Graph", "Which sensors help to forecast which. A link is an association, not a cause.")
result = require_result()
require_view(result, HasGraph, "sensor graph")
view = graph.view_of(result)

with st.container(horizontal=True, horizontal_alignment="distribute"):
    event_picker(result)
    graph.export_button(view)
focus = graph.focus_on(result)
moment = Moment.at(result, focus.row)

network, side = st.columns([2.35, 1])
with network:
    shown = graph.network(view, moment, focus)
with side:
    graph.moment_picker(result, focus)
    graph.neighbours(view, moment, focus)

graph.forecasts(result, view, moment, focus)
graph.matrix(view, moment, focus, shown)
