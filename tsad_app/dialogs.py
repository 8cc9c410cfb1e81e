"""Dialogs that stay open until their user closes them. Streamlit's close at any rerun, such as the end of a job."""

from collections.abc import Callable
from typing import Any, NoReturn

import streamlit as st

_OPEN = "tsad-dialog"


def open_dialog(title: str, content: Callable[[], None], **look: Any) -> None:
    """For a button's `on_click`. `look` are keywords of `st.dialog`."""
    st.session_state[_OPEN] = title, content, look


def close_dialog() -> NoReturn:
    forget_dialog()
    st.rerun()


def forget_dialog() -> None:
    st.session_state.pop(_OPEN, None)


def show_dialog() -> None:
    if _OPEN in st.session_state:
        title, content, look = st.session_state[_OPEN]

        @st.dialog(title, on_dismiss=forget_dialog, **look)
        def dialog() -> None:
            content()

        dialog()
