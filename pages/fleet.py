"""A fleet's machines by need of attention, and the way into any one of them."""

import streamlit as st

from tsad_app import selection
from tsad_app.layout import heading
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.sections import fleet_ranking
from tsad_app.text import literal
from tsad_core.fleet import featured_event, read_ranking
from tsad_core.workspace import find_fleets, open_machine

heading("Fleet", "Which of many machines needs attention first.")
if not (fleets := find_fleets(workspace())):
    fleet_ranking.how_to_start()
    st.stop()

results = fleet_ranking.chosen_results(fleets)
ranking = read_ranking(results)
fleet_ranking.counts(ranking)

with st.container(horizontal=True, vertical_alignment="center"):
    row = fleet_ranking.chosen_machine(results, ranking)
    if st.button("Open this machine", type="primary", icon=":material/arrow_forward:", disabled=row["failed"]):
        with st.spinner("Opening the machine"):
            data, model = open_machine(workspace(), results, row["machine"])
            result = workspace().results.get(model, data)
        selection.select_dataset(data)
        selection.select_model(model)
        if (event := featured_event(result)) is not None:
            selection.select_event(result, event)
        go_to("health" if row["status"] == "has conditions" else "detect")
    if isinstance(row["note"], str):
        st.caption(literal(row["note"]))
fleet_ranking.table(results, ranking)
fleet_ranking.notes(ranking)
