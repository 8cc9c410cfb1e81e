"""What surrounds every page: the sidebar, the shared selection, and what is shown when something goes wrong."""

import gc
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import groupby

import streamlit as st

from tsad_app import access, dialogs, jobs, navigation, selection
from tsad_app.locations import STATIC, workspace
from tsad_app.text import notice, show_told, showing_errors
from tsad_app.widgets import select
from tsad_core import TsadError
from tsad_core.workspace import DatasetEntry, ModelEntry

_SCRIPT = (STATIC / "shell.js").read_text("utf-8")


def main() -> None:
    pages = {name: navigation.page(name) for name in navigation.PAGES}
    current = st.navigation(list(pages.values()), position="hidden")
    st.set_page_config(f"{current.title} · tsad", str(STATIC / "icon.svg"), "wide", initial_sidebar_state=250)
    st.html(STATIC / "style.css")
    script = _SCRIPT + "tsad.watchSignIn();" * access.sign_in_required()
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    st.logo(str(STATIC / "logo.svg"), size="large")
    if (arriving := navigation.arrive(current.title)) or navigation.is_leaving():
        dialogs.forget_dialog()
    dialogs.show_dialog()
    jobs.take_up_finished(arriving)
    selection.settle(waiting=jobs.followed() is not None)
    selection.write_address()
    with st.sidebar:
        _sidebar(pages)
    if navigation.is_leaving():
        navigation.leave()
        return
    with st.container(key="optional-told"):
        jobs.show_failures(everyones=current.title == "Train")
        show_told()
    try:
        with showing_errors():
            current.run()
    finally:
        _import_models_soon()


def show_failure(error: Exception) -> bool:
    """Stands in for Streamlit's traceback, which goes to the terminal only."""
    fault = "A fault in tsad stopped this page. Your work is saved. Reload the page; the terminal has the details."
    notice(error if isinstance(error, TsadError) else fault, "error")
    return True


def _sidebar(pages: dict[str, st.Page]) -> None:
    with st.container(gap="xsmall"):
        _picker("Data", workspace().datasets.all(), selection.select_dataset, "The recording that the pages show.")
        _picker("Model", workspace().models.all(), _pick_model, "The model that scores it.")
    with st.container(key="pages", gap=None):
        for group, names in groupby(pages, lambda name: navigation.PAGES[name].group):
            st.html(f'<div class="tsad-group">{group}</div>')
            for name in names:
                st.page_link(
                    pages[name], icon=navigation.icon(name), width="stretch", query_params=selection.as_query()
                )
    jobs.offer_finished()  # these come last, so that the links don't move as they come and go
    if (live := workspace().jobs.live()) and not navigation.is_leaving():
        jobs.watch_briefly(live[0].id)


def _pick_model(id: str) -> None:
    selection.select_model(id)
    jobs.stay_with_model()


def _picker(label: str, entries: Sequence[DatasetEntry | ModelEntry], save: Callable[[str], None], help: str) -> None:
    names, chosen = {entry.id: entry.name for entry in entries}, selection.get(label.lower())
    select(label, names, chosen, save, f"tsad-{label}", help=help, placeholder="None yet", disabled=not names)


@cache
def _import_models_soon() -> None:
    """These take seconds to import. Do that once the first page is on screen, before a model needs them."""

    def load() -> None:
        for module in ("torch", "numba", "networkx", "scipy.optimize"):
            with suppress(ImportError):  # the page that needs it says so
                import_module(module)
        gc.freeze()  # or each full collection would walk all these modules, and hold up a page

    timer = threading.Timer(1.0, load)
    timer.daemon = True
    timer.start()
