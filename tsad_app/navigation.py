"""The pages, and the ways between them."""

from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tsad_app import selection
from tsad_app.locations import SITE


@dataclass(frozen=True)
class Page:
    group: str
    icon: str


PAGES = {
    "data": Page("Set up", "table_chart"),
    "train": Page("Set up", "model_training"),
    "detect": Page("Find", "notifications_active"),
    "explain": Page("Find", "troubleshoot"),
    "graph": Page("Look inside", "hub"),
    "layers": Page("Look inside", "layers"),
    "embeddings": Page("Look inside", "scatter_plot"),
    "compare": Page("Look inside", "compare_arrows"),
    "review": Page("Operate", "fact_check"),
    "report": Page("Operate", "description"),
    "live": Page("Operate", "sensors"),
    "fleet": Page("Operate", "factory"),
}


def page(name: str) -> Any:
    """Streamlit's object for a page. Given an icon, it would fetch that from Google."""
    return st.Page(SITE / "pages" / f"{name}.py", title=name.capitalize(), url_path=name, default=name == "data")


def icon(name: str) -> str:
    return f":material/{PAGES[name].icon}:"


def go_to(name: str) -> NoReturn:
    """Open a page, keeping the selection. Not for use in a callback."""
    if context := get_script_run_ctx():
        # A poll that is still on its way names the old page, and would blank the new one. Unknown ones are dropped.
        context.fragment_storage.clear()
    st.switch_page(page(name), query_params=selection.as_query())


def button_to(name: str, label: str, primary: bool = False, **button: Any) -> None:
    """A button that opens a page."""
    if st.button(label, type="primary" if primary else "secondary", icon=icon(name), **button):
        go_to(name)
