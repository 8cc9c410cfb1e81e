"""Add data, check how it was read, and say what healthy means."""

from functools import partial

import streamlit as st

from tsad_app import selection
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.sections import (
    adding,
    calculated_tags,
    fetching,
    healthy_data,
    overview,
    reading,
    sensor_health,
    setting_up,
)
from tsad_core.workspace import take_on_model_choices

if (selected := selection.dataset()) is None:
    adding.welcome()
    st.stop()

title, actions = st.columns([5, 6])
with title:
    heading("Data", "Check the file, and mark what is healthy.")
with actions, (buttons := st.container(horizontal=True, horizontal_alignment="right", key="page-actions")):
    adding.add_button()
fetching.watch()

if (model := selection.model()) and not model.dataset:  # no earlier file here says how its data is read
    with st.spinner("Reading the data"):
        take_on_model_choices(workspace(), selected.id, model.id)
entry, data, is_healthy = reading.shown_data(selected)

if choice := healthy_data.chosen(entry, data) if is_healthy else None:
    setting_up.open_if_new(choice)
proposal = choice and setting_up.proposed(choice)
with buttons:
    overview.next_step(selected, has_proposal=bool(proposal))
    if proposal:
        setting_up.accept_button(proposal)
overview.chart(entry, data, proposal or choice, is_proposal=bool(proposal))

sections = {}
if choice:
    sections["Healthy data"] = partial(healthy_data.controls, choice)
    sections["Sensor health"] = partial(sensor_health.table, choice)
    sections["Calculated tags"] = partial(calculated_tags.controls, choice)
    sections[setting_up.TAB] = partial(setting_up.suggestions, choice, proposal)
sections["How it was read"] = partial(reading.account, entry, data)
sections["Preview"] = partial(overview.preview, data)
sections["Files"] = partial(adding.files, selected, entry)
for tab, show in zip(st.tabs(list(sections), key="data-tab", on_change="rerun"), sections.values(), strict=True):
    if tab.open:
        with tab:
            show()
