"""Data page: rows from a database that whoever started the server has named."""

import shlex
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsad_app import jobs
from tsad_app.dialogs import close_dialog
from tsad_app.locations import databases, sources_file, workspace
from tsad_app.text import literal, showing_errors, telling_errors
from tsad_core.workspace import DatasetEntry, start_fetching, start_fetching_newer

_STEPS = (None, "1s", "10s", "1min", "5min", "10min", "15min", "1h")
_LISTS_KEPT_SECONDS = 60


def form() -> DeltaGenerator:
    """Gives its row of buttons."""
    machine, tags = None, []
    with showing_errors():
        with st.container(horizontal=True):
            source = st.selectbox("Source", databases(), key="fetch-source")
            if shared := databases()[source].id:
                machine = st.selectbox("Machine", _names(source, "machines"), key=f"fetch-machine-{source}")
        known = [] if shared and machine is None else _names(source, "tags", machine)
        prompt = f"Search {len(known):,} tags, or select all" if known else "It has no tags yet"
        tags = st.multiselect("Tags", known, key=f"fetch-tags-{source}", placeholder=prompt, select_all=True)
    first, last, pace = st.columns(3)
    since = first.date_input("From", None, "1971-01-01", key="fetch-since", help="Empty: from the first reading.")
    until = last.date_input("To", None, "1971-01-01", key="fetch-until", help="Empty: up to the newest reading.")
    step = pace.selectbox(
        "Step", _STEPS, format_func=lambda step: step or "As stored", key="fetch-step", help="Takes means this long."
    )
    if backwards := bool(since and until and since > until):
        st.caption("The period ends before it starts.")
    buttons = st.container(horizontal=True, horizontal_alignment="distribute")
    if buttons.button("Fetch", type="primary", icon=":material/download:", disabled=backwards or not tags):
        period = {"since": since and since.isoformat(), "until": until and until.isoformat()}
        with showing_errors():
            jobs.follow(start_fetching(workspace(), _file(), source, tags=tags, machine=machine, step=step, **period))
            close_dialog()
    return buttons


def newer_button(entry: DatasetEntry) -> None:
    named = entry.fetched["source"] in databases()
    help = f"From {literal(entry.fetched['source'])}" + ("." if named else ", which this server was not given.")
    st.button("Fetch newer rows", icon=":material/sync:", help=help, disabled=not named, on_click=_newer, args=[entry])


def watch() -> None:
    """The progress of each fetch, whoever started it."""
    for job in workspace().jobs.live():
        if "fetched" in job.arguments:
            jobs.watch(job.id)


def repeat(entry: DatasetEntry) -> None:
    """The command that writes the file which a recipe for this data reads."""
    if entry.fetched:
        query = dict(entry.fetched["query"])
        flags = [f"--tag={tag}" for tag in query.pop("tags", None) or ()]
        flags += [f"--{name}={value}" for name, value in query.items() if value]
        source = [(sources_file() or Path("plant.toml")).name, entry.fetched["source"]]
        st.caption("First fetch the rows:")
        st.code(shlex.join(["tsad", "fetch", *source, *flags, "-o", entry.files[0]["name"]]), "bash", wrap_lines=True)


@telling_errors()
def _newer(entry: DatasetEntry) -> None:
    jobs.follow(start_fetching_newer(workspace(), _file(), entry.id))


def _file() -> str:
    return str(sources_file())


@st.cache_data(ttl=_LISTS_KEPT_SECONDS, show_spinner="Asking the database")
def _names(source: str, of: str, machine: str | None = None) -> list[str]:
    return databases()[source].machines() if of == "machines" else databases()[source].tags(machine)
