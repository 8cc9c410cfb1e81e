"""Widgets for a value that is kept elsewhere, and for a long list."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def bound(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value`, and passes the user's changes to `save`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}


def select(
    label: str, names: Mapping[Any, str], value: Any, save: Callable[[Any], object], key: str, **more: Any
) -> None:
    """A bound select box whose options may change. `names` gives each option's text."""
    key = f"{key}-{hash(tuple(names.items()))}"  # the browser answers with a text, so other texts need another box
    st.session_state[key] = value  # even if unchanged: on another page, the box would start at its first option
    st.selectbox(label, names, format_func=names.__getitem__, **bound(key, value, save), **more)


def paged(items: list[Any], size: int, key: str) -> list[Any]:
    """The items of the chosen page, with a pager if there is more than one."""
    page = st.pagination(-(-len(items) // size), key=key) if len(items) > size else 1
    return items[(page - 1) * size :][:size]
