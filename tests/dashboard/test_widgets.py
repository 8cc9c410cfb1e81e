"""Widgets whose value is kept elsewhere."""

from streamlit.testing.v1 import AppTest

PAGE = """
import streamlit as st
from tsad_app.widgets import bound_list, select

store = st.session_state["store"]
select("Data", {"a": "Same name", "b": "Same name"}, store["data"], lambda id: store.update(data=id), "data")
muted = bound_list("muted", store["muted"], lambda edit: store.update(muted=edit(store["muted"])))
st.multiselect("Muted", list("xyz"), **muted)
"""


def opened(store):
    page = AppTest.from_string(PAGE, default_timeout=60)
    page.session_state["store"] = store
    return page.run()


def test_two_options_with_one_name_can_both_be_chosen():
    page = opened(store := {"data": "a", "muted": []})
    assert len(set(page.selectbox[0].options)) == 2
    page.selectbox[0].set_value("b").run()
    assert store["data"] == page.selectbox[0].value == "b"


def test_a_stale_list_adds_and_removes_only_what_was_touched():
    page = opened(store := {"data": "a", "muted": ["x"]})
    store.update(data="b", muted=["x", "y"])  # as another tab would
    page.multiselect[0].set_value(["z"]).run()
    assert store == {"data": "b", "muted": ["y", "z"]}
    assert (page.selectbox[0].value, page.multiselect[0].value) == ("b", ["y", "z"])
