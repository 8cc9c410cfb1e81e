"""Train a model on healthy data, and keep the models."""

import streamlit as st

from tsad_app import jobs, selection
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.prerequisites import offer_data
from tsad_app.sections import drivers, repeating
from tsad_app.sections import training_form as form
from tsad_app.sections.model_list import just_trained, model_list
from tsad_app.text import literal, showing_errors
from tsad_core.models import MODELS

heading("Train", "A model learns what healthy looks like. The defaults suit most data.")

if selection.dataset() is None:
    offer_data()
else:
    left, right = st.columns([5, 9], gap="large")
    with left:
        model = form.model_picker()
    with right, showing_errors():
        healthy = form.healthy_picker()
        step = form.healthy_summary(healthy, model)
        chosen = form.chosen_settings(model)
        if st.button(f"Train {MODELS[model].title}", type="primary", icon=":material/play_arrow:", width="stretch"):
            jobs.start_training(model, healthy.id, **chosen)
            st.rerun()
        with st.container(key="optional-jobs"):
            jobs.watch_all()
            just_trained()

        if chosen:
            st.caption("Changed: " + literal(", ".join(f"{name} {value}" for name, value in chosen.items())))
        if (driving := st.expander("Drivers and limits", key="drivers", on_change="rerun")).open:
            with driving:
                drivers.form(healthy)
        if (settings := st.expander("Settings", key="settings", on_change="rerun")).open:
            with settings:
                form.settings_form(model, step)
        if (
            model in form.WITH_A_GRAPH
            and (prior := st.expander("Prior knowledge", key="prior", on_change="rerun")).open
        ):
            with prior:
                form.prior_form(healthy)
        with st.expander("Repeat in code"):
            repeating.training(healthy, {"model": model} | workspace().datasets.plan(healthy.id) | chosen)

model_list()
