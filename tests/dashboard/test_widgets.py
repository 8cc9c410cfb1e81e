"""Widgets whose value is kept elsewhere."""

import gc
import io
import weakref

from streamlit.testing.v1 import AppTest

from tests.plants import plant
from tsad_app.locations import SITE, workspace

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


def test_a_tab_lets_go_of_data_that_it_has_moved_on_from(tmp_path, monkeypatch):
    monkeypatch.setenv("TSAD_WORKSPACE", str(tmp_path))
    datasets, page, seen = workspace().datasets, AppTest.from_file(SITE / "pages" / "data.py", default_timeout=60), []
    for seed in range(7):
        id = datasets.add([("week.csv", io.BytesIO(plant(200, seed=seed).to_csv().encode()))]).id
        datasets.update_plan(id, ranges=[["2025-01-01 00:10:00", "2025-01-01 03:00:00"]])
        page.session_state["tsad-selection"] = {"data": id}
        page.session_state["data-tab"] = ["Healthy data", "Sensor health"][seed % 2]
        assert not page.run().exception
        seen.append(weakref.ref(datasets.load(id)))
    gc.collect()
    assert [data() is None for data in seen[:3]] == [True] * 3
