"""The model at work on rows as they come: a replay of the selected data, or a file that is still being written."""

import streamlit as st

from tsad_app.layout import heading
from tsad_app.prerequisites import require_monitor
from tsad_app.sections import live_board, live_feeds

heading("Live", "Watch the model work on rows as they come.")
monitor = require_monitor()

with st.container(horizontal=True, vertical_alignment="center"):
    sources = {"Replay the data": live_feeds.replay, "Follow a file": live_feeds.follow}
    source = st.segmented_control(
        "Source", sources, default="Replay the data", required=True, key="live-source", label_visibility="collapsed"
    )
    feed = sources[source](monitor)

if feed is None:
    live_feeds.how_to_follow()
else:
    live_board.show(feed)
