"""Data page: the first screen, adding files, and the files behind the selected data."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tsad_app import selection
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.sample import sample_button
from tsad_app.text import literal, showing_errors, telling_errors
from tsad_app.widgets import select
from tsad_core.workspace import DatasetEntry

_FORMATS = "CSV or other text, Excel, Parquet or .npy, also zipped. Several files of one machine are joined in time."
_HEALTHY = "A time when the machine ran well. Without one, you mark the healthy periods on a chart."
_LABELS = "Known faults, as start and end times or one label a row. They check the alarms, and are never trained on."
_STEPS = {
    "Mark what is healthy": "Drag over the periods when the machine ran well, and leave out its shutdowns.",
    "Train a model": "It learns how the sensors behave together. You need no labels and no settings.",
    "Explain the events": "See which sensors left their pattern and when, in real units, and hand over a report.",
}


def welcome() -> None:
    heading("Data", "Find and explain anomalies in sensor data.")
    own, sample = st.columns([3, 2], gap="medium")
    with own.container(border=True, key="card-own", height="stretch"):
        st.subheader("Start with your own export", anchor=False)
        _form()
    with sample.container(border=True, key="card-sample", height="stretch"):
        st.subheader("Or see it work first", anchor=False)
        st.markdown(
            "A simulated pump and cooler with 20 sensors. One click trains on three healthy weeks, "
            "and shows the events in the two weeks after."
        )
        sample_button()
        st.space("xxsmall")
        for number, (title, text) in enumerate(_STEPS.items(), 1):
            st.markdown(f"**{number}. {title}**  \n:gray[{text}]")


def add_button() -> None:
    if st.button("Add data", icon=":material/add:"):
        _dialog()


def files(selected: DatasetEntry, shown: DatasetEntry) -> None:
    """The shown data's name and labels, and the selected data's separate healthy file."""
    datasets = workspace().datasets
    left, right = st.columns(2, gap="large")
    with left:
        key = f"name-{shown.id}"
        st.text_input("Name", shown.name, max_chars=100, key=key, on_change=_rename, args=[shown, key])
        st.caption("Read from " + ", ".join(literal(source["name"]) for source in shown.files))
        others = {entry.id: entry.name for entry in datasets.all() if entry.id != selected.id}
        separate = selected.healthy if selected.healthy in others else None
        select(
            f"Separate healthy data for {literal(selected.name)}",
            others,
            separate,
            telling_errors()(lambda id: datasets.change(selected.id, healthy=id)),
            "separate",
            index=None,
            help="Models are trained on this, and then score the data. Use Add data to bring in another file.",
            placeholder="None: train on its own healthy periods",
        )
        if st.button("Delete this data", icon=":material/delete:"):
            _confirm_deleting(shown)
    with right:
        if shown.labels_file:
            st.markdown(f"Labels come from {literal(shown.labels_file['name'])}.", help=_LABELS)
            st.button("Stop using these labels", on_click=drop_labels, args=[shown])
        elif labels := st.file_uploader("Labels file", key=_upload_key("later"), help=_LABELS):
            datasets.attach_labels(shown.id, (labels.name, labels))
            _forget_uploads()
            st.rerun()


@telling_errors()
def drop_labels(entry: DatasetEntry) -> None:
    workspace().datasets.attach_labels(entry.id, None)


@st.dialog("Add data", width="medium")
def _dialog() -> None:
    with _form():
        sample_button(primary=False)


def _form() -> DeltaGenerator:
    """Gives its row of buttons."""
    ways = ["Upload", "From a folder"]
    from_folder = workspace().folders and ways[1] == st.segmented_control(
        "Source", ways, default=ways[0], required=True, label_visibility="collapsed"
    )
    listed = workspace().sources.listed() if from_folder else None
    readings = _chooser("Sensor readings", "readings", listed)
    st.caption(_FORMATS)
    left, right = st.columns(2)
    with left:
        healthy = _chooser("Separate healthy file (optional)", "healthy", listed, _HEALTHY)
    labels = right.file_uploader("Labels file (optional)", key=_upload_key("labels"), help=_LABELS)
    buttons = st.container(horizontal=True, horizontal_alignment="distribute")
    if buttons.button("Open", type="primary", icon=":material/arrow_forward:", disabled=not readings):
        with showing_errors():
            _open(readings, healthy, (labels.name, labels) if labels else None)
            st.rerun()
    return buttons


def _chooser(label: str, name: str, listed: list[Path] | None, help: str | None = None) -> Sequence[Any]:
    if listed is None:
        return st.file_uploader(label, accept_multiple_files=True, key=_upload_key(name), help=help)
    return st.multiselect(label, listed, format_func=_short, help=help, placeholder="Choose files", select_all=False)


def _short(path: Path) -> str:
    """Its place under its named folder, with that folder's name if there are several."""
    folders = workspace().folders
    folder = next(folder for folder in folders if path.is_relative_to(folder))
    return str(path.relative_to(folder.parent if len(folders) > 1 else folder))


def _open(readings: Sequence[Any], healthy: Sequence[Any], labels: tuple[str, IO[bytes]] | None) -> None:
    datasets = workspace().datasets
    separate = _add(healthy) if healthy else None
    entry = _add(readings)
    if separate and separate.id != entry.id:
        datasets.change(entry.id, healthy=separate.id)
    if labels:
        datasets.attach_labels(entry.id, labels)
    selection.select_dataset(entry.id)
    _forget_uploads()


def _add(chosen: Sequence[Any]) -> DatasetEntry:
    if isinstance(chosen[0], Path):
        return workspace().datasets.add_paths(chosen)
    return workspace().datasets.add((upload.name, upload) for upload in chosen)


def _upload_key(name: str) -> str:
    return f"upload-{name}-{st.session_state.get('uploads-taken', 0)}"


def _forget_uploads() -> None:
    """Empty the boxes, and free the memory that Streamlit would hold for as long as the tab is open."""
    if context := get_script_run_ctx():
        held = (st.session_state.get(_upload_key(name)) for name in ("readings", "healthy", "labels", "later"))
        for uploads in filter(None, held):
            for upload in uploads if isinstance(uploads, list) else [uploads]:
                context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]
    st.session_state["uploads-taken"] = st.session_state.get("uploads-taken", 0) + 1


@telling_errors()
def _rename(entry: DatasetEntry, key: str) -> None:
    workspace().datasets.change(entry.id, name=st.session_state[key].strip() or entry.name)


@st.dialog("Delete this data?")
def _confirm_deleting(entry: DatasetEntry) -> None:
    st.markdown(
        f"{literal(entry.name)} leaves the workspace, with its healthy periods, verdicts and notes. This cannot be "
        "undone. Models trained on it stay, and so do your original files."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            st.rerun()
        if st.button("Delete for good", type="primary"):
            workspace().datasets.delete(entry.id)
            st.rerun()
