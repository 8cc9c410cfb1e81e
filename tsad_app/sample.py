"""The simulated plant that takes a newcomer from the first screen to its events, or to its slow faults."""

from typing import Any, NamedTuple

import streamlit as st

from tsad_app import jobs, selection
from tsad_app.locations import SITE, workspace
from tsad_app.navigation import go_to
from tsad_core.workspace import DatasetEntry, Workspace

OFF_RULE = "SI100 < 200 for 2h"


class Sample(NamedTuple):
    files: dict[str, str]  # the healthy file and the one to score, each with its name in the workspace
    plan: dict[str, Any]
    page: str  # where it opens


WEEKS = Sample(
    {"plant_healthy.csv": "Sample: healthy weeks", "plant_faults.csv": "Sample: weeks with faults"},
    {"off": OFF_RULE},
    "detect",
)
MONTHS = Sample(
    {"months_healthy.csv": "Sample: healthy months", "months_running.csv": "Sample: months of running"},
    {"off": OFF_RULE, "drivers": ["SI100", "TI200"]},
    "health",
)


def add_sample(into: Workspace, sample: Sample = WEEKS) -> tuple[DatasetEntry, DatasetEntry]:
    """The healthy data, with its plan, and the data with faults."""
    entries = []
    for file, name in sample.files.items():
        with (SITE / "sample_data" / file).open("rb") as content:
            entries.append(into.datasets.add([(file, content)], name))
    healthy, faults = entries
    into.datasets.update_document(healthy.id, "plan", lambda plan: plan or sample.plan)
    return healthy, into.datasets.change(faults.id, healthy=healthy.id)


def open_sample(sample: Sample) -> None:
    """Load it, train `auto` on it unless that is done already, and go to its page."""
    healthy, faults = add_sample(workspace(), sample)
    selection.select_dataset(faults.id)
    trained = [entry for entry in workspace().models.all() if (entry.dataset, entry.kind) == (healthy.id, "auto")]
    selection.select_model(trained[0].id if trained else None)
    if not trained:
        jobs.start_training("auto")
    go_to(sample.page)


def sample_button(primary: bool = True, key: str = "try-the-sample") -> None:
    help = "A simulated pump and cooler: trains on three healthy weeks, then finds the faults in the next two."
    kind = "primary" if primary else "secondary"
    with st.container(horizontal=True, width="content"):
        if st.button("Try the sample", key, help, type=kind, icon=":material/play_arrow:"):  # type: ignore[arg-type]
            open_sample(WEEKS)
        _months_button(f"{key}-months")


def offer_months() -> None:
    """Only while the sample's weeks are selected, which are too few for a slow fault."""
    if (entry := selection.dataset()) and entry.name in WEEKS.files.values():
        _months_button("try-months")


def _months_button(key: str) -> None:
    help = "The sample over half a year, with a season and a slowly failing bearing."
    if st.button("Try months of running", key, help, icon=":material/calendar_month:"):
        open_sample(MONTHS)
