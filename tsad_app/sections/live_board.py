"""The current state, score and top sensors of a feed, and its events so far."""

import time

import pandas as pd
import streamlit as st

from tsad_app import charts
from tsad_app.prerequisites import empty_state, require_result
from tsad_app.sections.live_feeds import TICK_SECONDS, Feed, Replay
from tsad_app.text import literal, notice
from tsad_core import Dataset
from tsad_core.figures import live_figure, theme
from tsad_core.live import Board
from tsad_core.prepare import describe_rows, listed

_MOST_LISTED, _MOST_NOTICES = 200, 4
_SIGNS = {"normal": "✓", "alarm": "▲", "standing": "◆", "off": "■", "no data": "?", "warming up": "…"}


def show(feed: Feed) -> None:
    st.fragment(_tick, run_every=TICK_SECONDS if feed.running else None)(feed)


def _tick(feed: Feed) -> None:
    if feed.running:
        feed.advance()
        if not feed.running:
            st.rerun()
    if feed.board.failure:
        notice(feed.board.failure, "error")
    for text in [*(one["message"] for one in feed.board.runner.notices[:_MOST_NOTICES]), *feed.board.losses]:
        notice(text, "warning")
    if feed.board.recent.empty:
        text = "Press Play to send the selected data through the model, row by row."
        with empty_state("No rows yet", text if isinstance(feed, Replay) else "Waiting for the file's first rows."):
            return
    _now(feed)
    chart, sensors = st.columns([5, 2], gap="medium")
    with chart:
        figure = live_figure(feed.board.monitor, feed.board.recent, feed.board.rows)
        charts.time_chart(lambda rows: figure, Dataset(feed.board.recent[["score"]]), key="live")
    with sensors:
        _top_sensors(feed.board)
    _events(feed)


def _now(feed: Feed) -> None:
    board, latest = feed.board, feed.board.recent.iloc[-1]
    state, threshold = latest["state"], theme.number(latest["threshold"])
    with st.container(horizontal=True, vertical_alignment="center", gap="large", border=True):
        tone, word = theme.STATE_COLOURS[state], f"{_SIGNS[state]} {state.capitalize()}"
        if state == "normal" and latest["score"] > latest["threshold"]:
            tone, word = theme.SELECTED, "△ High score<small>Too brief for an alarm so far</small>"
        if board.is_stale:
            tone, word = theme.STATE_COLOURS["no data"], f"? Not monitored<small>It was last {state}</small>"
        st.html(f'<div class="tsad-state" style="--tone: {tone}">{word}</div>', width=210)
        st.metric("Score", theme.number(latest["score"]), help=f"The threshold is {threshold}.", width=90)
        st.metric("Latest row", theme.moment(latest.name), help="The newest row that has been scored.", width=240)
        if isinstance(feed, Replay):
            st.metric(
                "Replayed", theme.percent(feed.source.given / len(feed.source.data)), help="Of the selected data."
            )
        else:
            waited = describe_rows(max(1, round(time.time() - board.runner.heard)), 10**9)
            st.metric("File last grew", f"{waited} ago", help="The state is only as fresh as the file.")


def _top_sensors(board: Board) -> None:
    st.markdown("**Most to blame**", help="Their shares of the latest score. Some lead even when all is well.")
    units = board.monitor.preparation.units
    with st.container(gap="xsmall"):
        for name, share, reading in (top := board.top_sensors()).itertuples():
            said = f"{name} reads {theme.number(reading, 4)} {units.get(name, '')}".strip()
            st.progress(min(float(share), 1.0), f"**{theme.percent(share)}** · {literal(said)}")
        if top.empty:
            st.caption("The latest row blames no sensor.")
        if board.unmonitored:
            st.caption(f"No usable reading: {literal(listed(board.unmonitored, 4))}")


def _events(feed: Feed) -> None:
    events = feed.board.events
    if isinstance(feed, Replay) and feed.board.runner.finished:
        _check_against_batch(events)
    if events.empty:
        st.caption("No events so far.")
        return
    table = [
        {
            "Event": event.Index,
            "Began": theme.moment(event.onset),
            "Alarm raised": theme.moment(event.raised),
            "Cleared": "Still on" if pd.isna(event.cleared) else theme.moment(_whole(event.cleared)),
            "Peak score": theme.number(event.peak),
            "Most to blame": ", ".join(event.sensors),
        }
        for event in events.iloc[::-1].head(_MOST_LISTED).itertuples()
    ]
    st.dataframe(pd.DataFrame(table), hide_index=True)


def _check_against_batch(events: pd.DataFrame) -> None:
    batch, rows = require_result().events, ["first_row", "last_row"]
    if len(batch) == max(events.index, default=0) and (batch.loc[events.index, rows] == events[rows]).all(axis=None):
        notice(f"The replay is over, with the same events as on the Detect page: {len(batch):,}.", "success")
    else:
        notice(f"The replay's events differ from the {len(batch):,} on the Detect page.", "warning")


def _whole(place: pd.Timestamp | float) -> pd.Timestamp | int:
    return place if isinstance(place, pd.Timestamp) else int(place)
