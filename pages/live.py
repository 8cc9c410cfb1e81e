"""What is happening now: the service's machines, a replay of the selected data, or a file that is being written."""

import streamlit as st

from tsad_app.layout import heading
from tsad_app.prerequisites import require_monitor
from tsad_app.sections import live_board, live_feeds, service_board
from tsad_app.widgets import kept

heading("Live", "Which machines need attention now.")
feeds = {"Replay the data": live_feeds.replay, "Follow a file": live_feeds.follow}

controls = st.container(horizontal=True, vertical_alignment="center")
if "finding" in st.query_params:  # a message's link
    view = "Service"
    controls.button("Close this finding", icon=":material/close:", on_click=st.query_params.clear)
else:
    usual = "Service" if service_board.records() else "Replay the data"
    choice = kept("live-view", usual)
    view = controls.segmented_control(
        "View", ["Service", *feeds], required=True, label_visibility="collapsed", **choice
    )

if view == "Service":
    service_board.show()
    st.stop()

monitor = require_monitor()
with controls:
    feed = feeds[view](monitor)
if feed is None:
    live_feeds.how_to_follow()
else:
    live_board.show(feed)
