"""Widgets that show a value which is kept elsewhere, such as in the workspace."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value`, and passes the user's changes to `save`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}
