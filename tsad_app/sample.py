"""The simulated plant that takes a newcomer from the first screen to its events."""

import streamlit as st

from tsad_app import jobs, selection
from tsad_app.locations import SITE, workspace
from tsad_app.navigation import go_to
from tsad_core.workspace import DatasetEntry, Workspace

OFF_RULE = "SI100 < 200 for 2h"


def add_sample(into: Workspace) -> tuple[DatasetEntry, DatasetEntry]:
    """The healthy weeks, with their off rule, and the weeks with faults."""
    entries = []
    for file, name in (
        ("plant_healthy.csv", "Sample: healthy weeks"),
        ("plant_faults.csv", "Sample: weeks with faults"),
    ):
        with (SITE / "sample_data" / file).open("rb") as content:
            entries.append(into.datasets.add([(file, content)], name))
    healthy, faults = entries
    into.datasets.update_document(healthy.id, "plan", lambda plan: plan or {"off": OFF_RULE})
    return healthy, into.datasets.change(faults.id, healthy=healthy.id)


def open_sample() -> None:
    """Load the sample, train `auto` on it unless that is done already, and go to Detect."""
    healthy, faults = add_sample(workspace())
    selection.select_dataset(faults.id)
    trained = [entry for entry in workspace().models.all() if (entry.dataset, entry.kind) == (healthy.id, "auto")]
    selection.select_model(trained[0].id if trained else None)
    if not trained:
        jobs.start_training("auto")
    go_to("detect")


def sample_button(primary: bool = True, key: str = "try-the-sample") -> None:
    help = "A simulated pump and cooler: trains on three healthy weeks, then finds the faults in the next two."
    kind = "primary" if primary else "secondary"
    if st.button("Try the sample", key, help, type=kind, icon=":material/play_arrow:"):  # type: ignore[arg-type]
        open_sample()
