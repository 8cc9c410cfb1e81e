"""Data page: the first screen, adding files, and the files behind the selected data."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsad_app import selection
from tsad_app.dialogs import close_dialog, open_dialog
from tsad_app.layout import heading
from tsad_app.locations import databases, workspace
from tsad_app.sample import sample_button
from tsad_app.sections import fetching
from tsad_app.text import literal, showing_errors, telling_errors
from tsad_app.uploads import Upload, empty_box, take_upload, upload_box
from tsad_app.widgets import bound, select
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
    fetching.watch()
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
    opening = partial(open_dialog, "Add data", _dialog, width="medium")
    st.button("Add data", icon=":material/add:", on_click=opening)
    if (selected := selection.dataset()) and selected.fetched:
        fetching.newer_button(selected)


def files(selected: DatasetEntry, shown: DatasetEntry) -> None:
    """The shown data's name and labels, and the selected data's separate healthy file."""
    datasets = workspace().datasets
    left, right = st.columns(2, gap="large")
    with left:
        st.text_input("Name", max_chars=100, **bound(f"name-{shown.id}", shown.name, partial(_rename, shown)))
        origins = [shown.fetched["source"]] if shown.fetched else [file["name"] for file in shown.files]
        st.caption("Read from " + ", ".join(map(literal, origins)))
        others = {entry.id: entry.name for entry in datasets.all() if entry.id != selected.id}
        separate = selected.healthy if selected.healthy in others else None
        select(
            f"Separate healthy data for {literal(selected.name)}",
            others,
            separate,
            lambda id: datasets.change(selected.id, healthy=id),
            "separate",
            index=None,
            help="Models are trained on this, and then score the data. Use Add data to bring in another file.",
            placeholder="None: train on its own healthy periods",
        )
        asking = partial(open_dialog, "Delete this data?", partial(_confirm_deleting, shown))
        st.button("Delete this data", icon=":material/delete:", on_click=asking)
    with right:
        if shown.labels_file:
            st.markdown(f"Labels come from {literal(shown.labels_file['name'])}.", help=_LABELS)
            st.button("Stop using these labels", on_click=drop_labels, args=[shown])
        else:
            take_upload("Labels file", "upload-later", lambda *file: datasets.attach_labels(shown.id, file), _LABELS)


@telling_errors()
def drop_labels(entry: DatasetEntry) -> None:
    workspace().datasets.attach_labels(entry.id, None)


def _dialog() -> None:
    with _form():
        sample_button(primary=False)


def _form() -> DeltaGenerator:
    """Gives its row of buttons."""
    offered = {"Upload": True, "From a folder": workspace().folders, "From a database": databases()}
    ways = [way for way, possible in offered.items() if possible]
    way = ways[0]
    if len(ways) > 1:
        way = st.segmented_control("Add", ways, default=way, required=True, label_visibility="collapsed")
    if way == "From a database":
        return fetching.form()
    listed = workspace().sources.listed() if way == "From a folder" else None
    readings = _chooser("Sensor readings", "readings", listed)
    st.caption(_FORMATS)
    left, right = st.columns(2)
    with left:
        healthy = _chooser("Separate healthy file (optional)", "healthy", listed, _HEALTHY)
    with right:
        labels = upload_box("Labels file (optional)", "upload-labels", help=_LABELS)
    arrived = all(isinstance(file, Path) or file.ticket for file in [*readings, *healthy, *labels])
    buttons = st.container(horizontal=True, horizontal_alignment="distribute")
    if buttons.button("Open", type="primary", icon=":material/arrow_forward:", disabled=not (readings and arrived)):
        with showing_errors():
            _open(readings, healthy, labels)
            close_dialog()
    return buttons


def _chooser(label: str, name: str, listed: list[Path] | None, help: str | None = None) -> Sequence[Any]:
    if listed is None:
        return upload_box(label, f"upload-{name}", several=True, help=help)
    return st.multiselect(label, listed, format_func=_short, help=help, placeholder="Choose files", select_all=False)


def _short(path: Path) -> str:
    """Its place under its named folder, with that folder's name if there are several."""
    folders = workspace().folders
    folder = next(folder for folder in folders if path.is_relative_to(folder))
    return str(path.relative_to(folder.parent if len(folders) > 1 else folder))


def _open(readings: Sequence[Any], healthy: Sequence[Any], labels: list[Upload]) -> None:
    datasets = workspace().datasets
    separate = _add(healthy) if healthy else None
    entry = _add(readings)
    if separate and separate.id != entry.id:
        datasets.change(entry.id, healthy=separate.id)
    for upload in labels:
        with upload.open() as content:
            datasets.attach_labels(entry.id, (upload.name, content))
    selection.select_dataset(entry.id)
    for name in ("readings", "healthy", "labels"):
        empty_box(f"upload-{name}")


def _add(chosen: Sequence[Any]) -> DatasetEntry:
    if isinstance(chosen[0], Path):
        return workspace().datasets.add_paths(chosen)
    with ExitStack() as opened:
        return workspace().datasets.add((upload.name, opened.enter_context(upload.open())) for upload in chosen)


def _rename(entry: DatasetEntry, name: str) -> None:
    workspace().datasets.change(entry.id, name=name.strip() or entry.name)


def _confirm_deleting(entry: DatasetEntry) -> None:
    st.markdown(
        f"{literal(entry.name)} leaves the workspace, with its healthy periods, verdicts and notes. This cannot be "
        "undone. Models trained on it stay, and so do your original files."
    )
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            close_dialog()
        if st.button("Delete for good", type="primary"):
            workspace().datasets.delete(entry.id)
            close_dialog()
