"""Getting another kind of model that has learnt what the selected one did, for a page which that one can't fill."""

from dataclasses import asdict
from typing import IO, Any

import streamlit as st

from tsad_app import jobs, selection
from tsad_app.locations import workspace
from tsad_app.navigation import button_to
from tsad_app.text import literal
from tsad_app.uploads import take_upload
from tsad_app.widgets import select
from tsad_core import Dataset, Monitor
from tsad_core.models import MODELS
from tsad_core.prepare import Plan, span_rows
from tsad_core.workspace import DatasetEntry, take_on_model_choices


def healthy_data() -> DatasetEntry | None:
    """The selected model's, or else what the user has called healthy. Never the scored data as it comes."""
    datasets, model, scored = workspace().datasets, selection.model(), str(selection.get("data"))
    if own := datasets.find(model.dataset if model else None):
        return own
    said = datasets.healthy_for(scored)
    return said if said.id != scored or datasets.plan(scored).get("ranges") else None


def advice(kind: str, healthy: DatasetEntry | None) -> str:
    if healthy:
        return f"For this page, use {MODELS[kind].title} trained on {literal(healthy.name)}."
    return f"For this page, train {MODELS[kind].title} on this model's healthy data. Which data is that?"


def ask_for_healthy_data() -> None:
    datasets, scored = workspace().datasets, str(selection.get("data"))

    def choose(id: str) -> None:
        datasets.change(scored, healthy=id)

    def add(name: str, content: IO[bytes]) -> None:
        choose(datasets.add([(name, content)]).id)

    with st.container():
        if others := {entry.id: entry.name for entry in datasets.all() if entry.id != scored}:
            select("Healthy data in the workspace", others, None, choose, "models-healthy", index=None)
        take_upload("A file of healthy data", "upload-healthy-for-model", add)
        button_to("data", "Or mark healthy periods in this data")


def offer(kind: str, healthy: DatasetEntry, monitor: Monitor) -> None:
    """A button that switches to such a model, or trains one."""
    ready = [entry for entry in workspace().models.all() if (entry.kind, entry.dataset) == (kind, healthy.id)]
    if ready:
        label = f"Switch to {literal(ready[0].name)}"
        st.button(label, type="primary", on_click=selection.select_model, args=[ready[0].id])
    elif st.button(f"Train {MODELS[kind].title}", type="primary", icon=":material/model_training:"):
        take_on_model_choices(workspace(), healthy.id, str(selection.get("model")))
        inherited = inherited_plan(monitor, workspace().datasets.load(healthy.id))
        jobs.start_training(kind, healthy.id, **inherited | workspace().datasets.plan(healthy.id))
        st.rerun()


def inherited_plan(monitor: Monitor, healthy: Dataset) -> dict[str, Any]:
    """The model's off rule, step and the like. Its periods hold only where they name times that this data has."""
    usual, index = asdict(Plan()), healthy.frame.index
    plan = {name: value for name, value in asdict(monitor.preparation.plan).items() if value != usual[name]}
    for name in plan.keys() & {"ranges", "exclude"}:
        if not (healthy.has_time and monitor.step and span_rows(index, plan[name]).any()):
            del plan[name]
    return plan
