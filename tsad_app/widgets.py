"""Widgets for a value that is kept elsewhere, and for a long list.

Another tab may have changed that value since this one drew it, so a widget saves only what its user touched.
"""

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.text import telling_errors

type ListEdit = Callable[[Sequence[Any]], list[Any]]

_DATASETS_REMEMBERED = 2


def bound(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value`, and passes the user's changes to `save`."""
    return _bound(key, value, lambda _, after: save(after), operator.eq)


def bound_list(key: str, items: Sequence[Any], save: Callable[[ListEdit], object]) -> dict[str, Any]:
    """As `bound`, for a multiselect. `save` gets a function that makes the same additions and removals in any list."""

    def changed(before: list[Any], after: list[Any]) -> None:
        added, removed = [item for item in after if item not in before], [item for item in before if item not in after]
        save(lambda latest: [item for item in dict.fromkeys([*latest, *added]) if item not in removed])

    return _bound(key, list(items), changed, lambda one, other: set(one) == set(other))


def kept(name: str, default: Any) -> dict[str, Any]:
    """Keyword arguments for a widget whose JSON value stays in the workspace, through other pages and reloads."""
    preferences = workspace().preferences
    return bound(name, preferences.get(name, default), lambda value: preferences.update(name, lambda _: value, default))


def select(
    label: str, names: Mapping[Any, str], value: Any, save: Callable[[Any], object], key: str, **more: Any
) -> None:
    """A bound select box whose options may change. `names` gives each option's text."""
    names = _told_apart(names)  # the browser answers with a text
    binding = bound(f"{key}-{hash(tuple(names.items()))}", value, save)  # so other texts need another box
    st.session_state[binding["key"]] = value  # even if unchanged: on another page, it would start at its first option
    st.selectbox(label, names, format_func=names.__getitem__, **binding, **more)


def paged(items: list[Any], size: int, key: str) -> list[Any]:
    """The items of the chosen page, with a pager if there is more than one."""
    page = st.pagination(-(-len(items) // size), key=key) if len(items) > size else 1
    return items[(page - 1) * size :][:size]


def releasable(key: str, callback: Callable[[], None]) -> Callable[[], None]:
    """For a widget whose key names the data. Its callback, and all that it holds, is let go when the tab moves on.

    Streamlit would keep every key's callback for as long as the tab is open.
    """
    by_data, data = st.session_state.setdefault("tsad-callbacks", {}), selection.get("data")
    by_data[data] = by_data.pop(data, {})
    by_data[data][key] = callback
    for earlier in list(by_data)[:-_DATASETS_REMEMBERED]:
        del by_data[earlier]

    def call() -> None:
        if held := by_data.get(data, {}).get(key):
            held()

    return call


def _bound(
    name: str, value: Any, changed: Callable[[Any, Any], object], same: Callable[[Any, Any], bool]
) -> dict[str, Any]:
    """A value that changed by other means gets a new widget, or a late poll would bring the old one back as an edit."""
    key = f"{name}-{st.session_state.setdefault(f'{name}-version', 0)}"
    if key in st.session_state and not same(st.session_state[key], value):
        st.session_state[f"{name}-version"] += 1
        key = f"{name}-{st.session_state[f'{name}-version']}"
    if key not in st.session_state:
        st.session_state[key] = value

    @telling_errors()
    def on_change() -> None:
        nonlocal value
        before, value = value, st.session_state[key]
        if not same(value, before):  # a late poll also calls this, for a widget that has been replaced
            changed(before, value)

    return {"key": key, "on_change": releasable(key, on_change)}


def _told_apart(names: Mapping[Any, str]) -> dict[Any, str]:
    uses = Counter(names.values())
    return {option: text if uses[text] == 1 else f"{text} · {option}" for option, text in names.items()}
