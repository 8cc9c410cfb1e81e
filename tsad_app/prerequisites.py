"""What a page needs before it can show anything. Each function gives it, or shows the next step and ends the page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from tsad_app import jobs, other_model, selection
from tsad_app.locations import workspace
from tsad_app.navigation import button_to
from tsad_app.sample import sample_button
from tsad_app.text import notice
from tsad_core import Dataset, Monitor, Result, TsadError
from tsad_core.models import MODELS
from tsad_core.progress import Progress
from tsad_core.workspace import take_on_model_choices


@contextmanager
def empty_state(title: str, text: str) -> Iterator[None]:
    """Why there is nothing to show, in Markdown. Put the buttons that lead on inside the block."""
    with st.container(border=True, key=f"empty-{title}"):
        st.subheader(title, anchor=False)
        st.markdown(text)
        with st.container(horizontal=True):
            yield


def offer_data() -> None:
    with empty_state("No data yet", "Add a file of sensor readings, or see how it all works on a simulated plant."):
        sample_button()
        button_to("data", "Add your own data")


def require_data() -> Dataset:
    """The selected data, read as the selected model's healthy data was."""
    if (entry := selection.dataset()) is None:
        offer_data()
        st.stop()
    try:
        with st.spinner("Reading the data"):
            if model := selection.model():
                take_on_model_choices(workspace(), entry.id, model.id)
            return workspace().datasets.load(entry.id)
    except TsadError as error:
        notice(error, "error")
        button_to("data", "Settle this on the Data page")
        st.stop()


def require_monitor() -> Monitor:
    """The selected model, with its saved tuning. While this tab waits for its first, the page shows the training."""
    if (entry := selection.model()) is None:
        require_data()
        if job := jobs.followed():
            jobs.watch(job.id)
            st.stop()
        with empty_state("No model yet", "A model learns what healthy looks like, and then scores your data."):
            button_to("train", "Train a model", primary=True)
        st.stop()
    try:
        with st.spinner("Opening the model"):
            return workspace().models.load(entry.id)
    except TsadError as error:
        notice(f"{entry.name} won't open. {error}", "error")
        button_to("train", "Train or upload a model", primary=True)
        st.stop()


def require_result(remedy: Callable[[Monitor, Dataset], None] | None = None) -> Result:
    """The selected model's result on the selected data. `remedy` draws a further way out, should they not fit."""
    data, monitor = require_data(), require_monitor()
    try:
        return scored(str(selection.get("model")), str(selection.get("data")))
    except TsadError as error:
        notice(error, "error")
        with empty_state("This model can't score this data", "Choose another pair in the sidebar, or train a model."):
            button_to("train", "Train a model", primary=True)
        if remedy:
            remedy(monitor, data)
        st.stop()


def result_key() -> str:
    """Changes when the selected result's scores do, but not with the alarm policy."""
    return workspace().results.key(str(selection.get("model")), str(selection.get("data")))


def scored(model: str, dataset: str) -> Result:
    """Any model's result on any dataset, with a progress bar if it has to be worked out."""
    place, shown = st.empty(), [0.0]

    def show(progress: Progress) -> None:
        if shown[0] + 0.02 < progress.done < 1:
            shown[0] = progress.done
            place.progress(progress.done, "Scoring")

    try:
        return workspace().results.get(model, dataset, progress=show)
    finally:
        place.empty()


def require_view(result: Result, view: type, what: str, model: str = "auto") -> Any:
    """The detector that offers a view such as HasGraph. `what` completes "PCA has no …"."""
    if (member := result.monitor.offering(view)) is None:
        _offer_training(model, result.monitor, f"{MODELS[result.monitor.model].title} has no {what}")
        st.stop()
    return member


def _offer_training(model: str, monitor: Monitor, title: str) -> None:
    """An empty state whose button trains this kind of model as the selected one was trained, and selects it."""
    if job := jobs.followed():
        jobs.watch(job.id)
        return
    healthy = other_model.healthy_data()
    with empty_state(title, other_model.advice(model, healthy)):
        if healthy:
            other_model.offer(model, healthy, monitor)
        else:
            other_model.ask_for_healthy_data()
