"""The pages, and the ways between them."""

from dataclasses import dataclass
from typing import Any, NoReturn

import streamlit as st

from tsad_app import selection
from tsad_app.locations import SITE

_DESTINATION = "tsad-destination"
_ANSWER_AT_ONCE = "export default ({ setStateValue }) => setStateValue('ready', true);"


@dataclass(frozen=True)
class Page:
    group: str
    icon: str


PAGES = {
    "data": Page("Set up", "table_chart"),
    "train": Page("Set up", "model_training"),
    "health": Page("Find", "monitor_heart"),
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
    st.session_state[_DESTINATION] = name
    st.rerun()


def is_leaving() -> bool:
    return _DESTINATION in st.session_state


def leave() -> None:
    """End a run that has no polls, and change page when the browser answers it.

    A poll that was still on its way would name the old page, and blank the new one. The answer comes after them all.
    """
    with st.container(key="leaving"):
        answer = st.components.v2.component("answer", js=_ANSWER_AT_ONCE)(key="answer", on_ready_change=lambda: None)
    if answer.ready:
        st.switch_page(page(st.session_state.pop(_DESTINATION)), query_params=selection.as_query())


def arrive(title: str) -> bool:
    """Whether this is the first run since the tab came to this page."""
    if arriving := st.session_state.get("tsad-page") != title:
        st.session_state["tsad-page"] = title
        st.session_state.pop(_DESTINATION, None)
    return arriving


def button_to(name: str, label: str, primary: bool = False, **button: Any) -> None:
    """A button that opens a page."""
    if st.button(label, type="primary" if primary else "secondary", icon=icon(name), **button):
        go_to(name)
