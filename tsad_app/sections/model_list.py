"""The models in the workspace: use, download, upload and delete."""

import re
from datetime import datetime

import pandas as pd
import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.text import literal, tell, telling_errors
from tsad_app.widgets import paged
from tsad_core.figures import theme
from tsad_core.models import MODELS
from tsad_core.workspace import ModelEntry

_A_PAGE = 8


def model_list() -> None:
    entries = workspace().models.all()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Your models", anchor=False)
        with st.popover("Upload a model", icon=":material/upload:"):
            st.file_uploader("A .tsad model file", key="model-upload", on_change=_add_upload)
    if not entries:
        st.caption("None yet. Train one, or upload a model file.")
    for entry in paged(entries, _A_PAGE, "models"):
        _row(entry)


def _row(entry: ModelEntry) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"model-{entry.id}"):
        badge = " :blue-badge[:material/check: Selected]" if entry.id == selection.get("model") else ""
        st.markdown(f"**{literal(entry.name)}**{badge}  \n:small[:gray[{_described(entry)}]]", width="stretch")
        if st.button("Use", key=f"use-{entry.id}", help="Select this model, and see its events on Detect."):
            selection.select_model(entry.id)
            go_to("detect")
        st.download_button(
            "Download",
            workspace().models.path(entry.id).read_bytes,
            re.sub(r"\W+", "-", entry.name).strip("-")[:80] + ".tsad",
            key=f"download-{entry.id}",
            help="The model file, with its alarm policy as you have tuned it.",
            on_click="ignore",
        )
        if st.button("Delete", key=f"delete-{entry.id}"):
            _confirm_deletion(entry)


def _described(entry: ModelEntry) -> str:
    added = theme.moment(pd.Timestamp(datetime.fromisoformat(entry.added).astimezone().replace(second=0)))
    changed = [f"{name} {value}" for name, value in entry.keywords.items() if isinstance(value, int | float)]
    preset = [f"preset {entry.keywords['preset']}"] if "preset" in entry.keywords else []
    kind = MODELS[entry.kind].title if entry.kind in MODELS else entry.kind
    return literal(" · ".join([kind, f"{'trained' if entry.dataset else 'added'} {added}", *preset, *changed]))


@st.dialog("Delete this model?")
def _confirm_deletion(entry: ModelEntry) -> None:
    st.markdown(f"**{literal(entry.name)}** and its tuning will be gone for good. Your data and verdicts stay.")
    with st.container(horizontal=True):
        if st.button("Delete the model", type="primary"):
            workspace().models.delete(entry.id)
            tell(f"Deleted {entry.name}.")
            st.rerun()
        if st.button("Keep it"):
            st.rerun()


@telling_errors()
def _add_upload() -> None:
    if upload := st.session_state["model-upload"]:
        entry = workspace().models.add_file(upload.name, upload)
        selection.select_model(entry.id)
        tell(f"Added {entry.name}, and selected it.", "success")
