"""Pieces that give every page the same shape."""

from functools import partial

import streamlit as st

from tsad_app import selection
from tsad_app.widgets import bound
from tsad_core import Result
from tsad_core.figures import theme

_MOST_LISTED = 200


def heading(title: str, purpose: str) -> None:
    """The page's name and, beside it, one short line on what it is for."""
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.caption(purpose)


def event_picker(result: Result) -> None:
    """Previous, next and a list, for the event that all pages share. A dragged range shows in its place."""
    number, count, span = selection.event(result), len(result.events), selection.dragged(result)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if span:
            first, last = (theme.moment(result.data.frame.index[row]) for row in (span[0], span[1] - 1))
            st.markdown(f"Your range: **{first}** to **{last}**", width="content")
            st.button("Back to the events", on_click=selection.select_rows, args=[None], disabled=number is None)
        elif number is not None:
            _step_button(result, "Previous", number - 1, "chevron_left")
            nearby = result.events.loc[max(1, number - _MOST_LISTED // 2) :].iloc[:_MOST_LISTED]
            names = {
                event.Index: f"Event {event.Index:,} of {count:,} · {theme.moment(event.onset)}"
                + "".join(f" · {sensor}" for sensor in event.sensors[:1])
                for event in nearby.itertuples()
            }
            key = f"tsad-event-{hash(tuple(names.values()))}"  # the browser answers with a label, which may be stale
            st.session_state[key] = number  # even if unchanged: on another page, the list would start at its first
            st.selectbox(
                "Event",
                names,
                format_func=names.__getitem__,
                label_visibility="collapsed",
                width=380,
                **bound(key, number, partial(selection.select_event, result)),
            )
            _step_button(result, "Next", number + 1, "chevron_right")


def _step_button(result: Result, label: str, number: int, icon: str) -> None:
    possible = number in result.events.index
    st.button(
        label, icon=f":material/{icon}:", disabled=not possible, on_click=selection.select_event, args=[result, number]
    )
