"""The models in the workspace: use, download, upload and delete."""

import re
from datetime import datetime
from functools import partial
from typing import IO

import pandas as pd
import streamlit as st

from tsad_app import jobs, selection
from tsad_app.dialogs import close_dialog, open_dialog
from tsad_app.downloads import download_button
from tsad_app.locations import workspace
from tsad_app.navigation import button_to, go_to
from tsad_app.text import literal, notice, showing_errors, tell
from tsad_app.uploads import take_upload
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
            take_upload("A .tsad model file", "model-upload", _add_upload)
    if not entries:
        st.caption("None yet. Train one, or upload a model file.")
    for entry in paged(entries, _A_PAGE, "models"):
        _row(entry)


def just_trained() -> None:
    """The way on from a training that has just ended."""
    if (entry := selection.model()) and jobs.just_trained(entry.id):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{literal(entry.name)}** is trained.", width="stretch")
                button_to("detect", "See its events", primary=True)
            if notes := workspace().models.load(entry.id).provenance.notes:
                notice("\n".join(notes))


def _row(entry: ModelEntry) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"model-{entry.id}"):
        badge = " :blue-badge[:material/check: Selected]" if entry.id == selection.get("model") else ""
        st.markdown(f"**{literal(entry.name)}**{badge}  \n:small[:gray[{_described(entry)}]]", width="stretch")
        if entry.id == selection.get("model"):
            _notes(entry)
        if st.button("Use", key=f"use-{entry.id}", help="Select this model, and see its events on Detect."):
            selection.select_model(entry.id)
            go_to("detect")
        download_button(
            "Download",
            workspace().models.path(entry.id).read_bytes,
            re.sub(r"\W+", "-", entry.name).strip("-")[:80] + ".tsad",
            key=f"download-{entry.id}",
            help="The model file, with its alarm policy as you have tuned it.",
            icon=None,
        )
        asking = partial(open_dialog, "Delete this model?", partial(_confirm_deletion, entry))
        st.button("Delete", key=f"delete-{entry.id}", on_click=asking)


def _notes(entry: ModelEntry) -> None:
    """The model is opened only on request, as that may take seconds."""
    if (notes := st.popover("Training notes", key="training-notes", on_change="rerun")).open:
        with notes, showing_errors():
            notice("\n".join(workspace().models.load(entry.id).provenance.notes) or "Nothing was left out or changed.")


def _described(entry: ModelEntry) -> str:
    added = theme.moment(pd.Timestamp(datetime.fromisoformat(entry.added).astimezone().replace(second=0)))
    changed = [f"{name} {value}" for name, value in entry.keywords.items() if isinstance(value, int | float)]
    preset = [f"preset {entry.keywords['preset']}"] if "preset" in entry.keywords else []
    kind = MODELS[entry.kind].title if entry.kind in MODELS else entry.kind
    return literal(" · ".join([kind, f"{'trained' if entry.dataset else 'added'} {added}", *preset, *changed]))


def _confirm_deletion(entry: ModelEntry) -> None:
    st.markdown(f"**{literal(entry.name)}** and its tuning will be gone for good. Your data and verdicts stay.")
    with st.container(horizontal=True):
        if st.button("Delete the model", type="primary"):
            workspace().models.delete(entry.id)
            tell(f"Deleted {entry.name}.")
            close_dialog()
        if st.button("Keep it"):
            close_dialog()


def _add_upload(name: str, content: IO[bytes]) -> None:
    entry = workspace().models.add_file(name, content)
    selection.select_model(entry.id)
    tell(f"Added {entry.name}, and selected it.", "success")
