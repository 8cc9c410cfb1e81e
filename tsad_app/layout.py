"""Pieces that give every page the same shape."""

from functools import partial
from typing import Any

import streamlit as st

from tsad_app import selection
from tsad_app.widgets import select
from tsad_core import Result
from tsad_core.figures import theme

_MOST_LISTED = 200


def heading(title: str, purpose: str) -> None:
    """The page's name and, beside it, one short line on what it is for."""
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.caption(purpose)


def event_picker(result: Result) -> None:
    """Previous, next and a list, for the event that all pages share. A dragged period shows in its place."""
    number, count, span = selection.event(result), len(result.events), selection.dragged(result)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if span:
            first, last = (theme.moment(result.data.frame.index[row]) for row in (span[0], span[1] - 1))
            st.markdown(f"Your period: **{first}** to **{last}**", width="content")
            st.button("Back to the events", on_click=selection.select_rows, args=[None], disabled=number is None)
        elif number is not None:
            _step_button(result, "Previous", number - 1, "chevron_left")
            nearby = result.events.loc[max(1, number - _MOST_LISTED // 2) :].iloc[:_MOST_LISTED]
            names = {
                event.Index: f"Event {event.Index:,} of {count:,} · {theme.moment(event.onset)}"
                + "".join(f" · {sensor}" for sensor in event.sensors[:1])
                for event in nearby.itertuples()
            }
            save = partial(selection.select_event, result)
            select("Event", names, number, save, "tsad-event", label_visibility="collapsed", width=380)
            _step_button(result, "Next", number + 1, "chevron_right")


def event_columns(result: Result) -> dict[str, Any]:
    """How every table of events shows the columns that they share."""
    seconds = ":ss" if (result.monitor.step or 1) % (60 * 10**9) else ""
    return {
        "Event": st.column_config.NumberColumn(width=55, pinned=True, help="Numbered in order of time."),
        "Began": st.column_config.DatetimeColumn(format=f"D MMM YYYY HH:mm{seconds}", help="The first crossing.")
        if result.data.has_time
        else st.column_config.NumberColumn("First row", format="localized"),
        "Peak score": st.column_config.NumberColumn(format="%,.1f", help="The event's highest score."),
        "Most to blame": st.column_config.TextColumn(help="The sensors that add most to the score, in that order."),
    }


def _step_button(result: Result, label: str, number: int, icon: str) -> None:
    possible = number in result.events.index
    st.button(
        label, icon=f":material/{icon}:", disabled=not possible, on_click=selection.select_event, args=[result, number]
    )
