"""Background jobs on the pages: start one, watch it, and take up its model or its failure when it has ended."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from tsad_app import charts, selection
from tsad_app.locations import workspace
from tsad_app.text import literal, notice, tell, telling_errors
from tsad_core.figures import loss_figure
from tsad_core.plurals import counted
from tsad_core.prepare import describe_rows
from tsad_core.workspace import Job

_POLL_SECONDS = 0.5
_WATCHED, _DISMISSED = "tsad-watched", "dismissed failures"
_NEW_MODEL = "tsad-new-model"


def start_training(model: str = "auto", healthy: str | None = None, **keywords: Any) -> Job:
    """Train on `healthy` (by default the selected data's healthy data), score the selected data, and follow the job."""
    scored = str(selection.get("data"))
    job = workspace().train(healthy or workspace().datasets.healthy_for(scored).id, scored, model, **keywords)
    follow(job)
    return job


def follow(job: Job) -> None:
    """When this job ends, this tab gets its model, or is told why there is none. It holds through a reload."""
    _follow_only([*(other for other in _followed() if other.id != job.id), job])


def followed() -> Job | None:
    """The first live job that this tab is waiting for."""
    return next((job for job in _followed() if job.live), None)


def take_up_finished(arriving: bool) -> None:
    """Select a new model or data, never under the user's hands: on `arriving` at a page, or on one that waits."""
    if arriving:
        st.session_state.update({_WATCHED: False, _NEW_MODEL: None})
    free = arriving or st.session_state.get(_WATCHED) or selection.model() is None
    for job in _followed():
        if job.state == "cancelled":
            _unfollow(job)
            tell(f"{job.title} was cancelled. Nothing was saved.")
        elif job.state == "done" and (free or not job.outcome.keys() & {"model", "dataset"}):
            _use(job)


def just_trained(model: str) -> bool:
    """Whether this model was taken up since the tab came to this page."""
    return st.session_state.get(_NEW_MODEL) == model


def offer_finished() -> None:
    """For the sidebar: new models that `take_up_finished` has left waiting."""
    for job in _followed():
        if job.state == "done":
            with st.container(border=True, gap="xsmall"):
                st.markdown(f"{literal(job.title)} is ready.")
                st.button("Use it", f"use-job-{job.id}", type="primary", on_click=_use, args=[job])


def stay_with_model() -> None:
    """The user has picked a model by hand, which one that is waiting must not replace."""
    _follow_only([job for job in _followed() if job.state != "done"])


def show_failures(everyones: bool) -> None:
    """Each failed job of this tab, or of any, until someone dismisses it."""
    failed = [job for job in (workspace().jobs.all() if everyones else _followed()) if job.state == "failed"]
    for job in failed:
        if job.id not in workspace().preferences.get(_DISMISSED, []):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                notice(f"{job.title} failed. {job.error}", "error")
                st.button("Dismiss", f"dismiss-{job.id}", on_click=_dismiss, args=[job])


def watch_all() -> None:
    """Every live job, whoever started it."""
    for job in workspace().jobs.live():
        watch(job.id)


@st.fragment(run_every=_POLL_SECONDS)
def watch(id: str) -> None:
    """A live job's progress, time left, loss curve and Cancel. The whole page reruns when the job ends."""
    if id in _followed_ids():
        st.session_state[_WATCHED] = True
    job = _still_live(id)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal(job.title)}**", width="stretch")
            st.button("Cancel", key=f"cancel-{id}", on_click=workspace().jobs.cancel, args=[id])
        _progress(job)
        if job.losses:
            charts.show(loss_figure(job.losses), key=f"losses-{id}")
        st.caption("This goes on in the background. You can leave the page, or reload it.")


@st.fragment(run_every=_POLL_SECONDS)
def watch_briefly(id: str) -> None:
    """Only the progress, for the sidebar."""
    _progress(_still_live(id))


def _followed_ids() -> list[str]:
    return (selection.get("job") or "").split()


def _followed() -> list[Job]:
    return [job for id in _followed_ids() if (job := workspace().jobs.find(id))]


def _follow_only(jobs: Sequence[Job]) -> None:
    selection.put(job=" ".join(job.id for job in jobs))


def _unfollow(job: Job) -> None:
    _follow_only([other for other in _followed() if other.id != job.id])


def _use(job: Job) -> None:
    if workspace().models.find(job.outcome.get("model")):
        selection.select_model(job.outcome["model"])
        st.session_state[_NEW_MODEL] = job.outcome["model"]
        st.toast(f"{literal(job.title)} is ready, and selected.", icon=":material/check:")
    elif workspace().datasets.find(job.outcome.get("dataset")):
        selection.select_dataset(job.outcome["dataset"])
    elif "added" in job.outcome:
        st.toast(f"Added {counted(job.outcome['added'], 'newer row')}.", icon=":material/check:")
    _unfollow(job)


@telling_errors()
def _dismiss(job: Job) -> None:
    known = {other.id for other in workspace().jobs.all()}
    workspace().preferences.update(_DISMISSED, lambda ids: sorted(known & {*ids, job.id}), [])
    _unfollow(job)


def _still_live(id: str) -> Job:
    if (job := workspace().jobs.find(id)) is None or not job.live:
        st.rerun()
    return job


def _progress(job: Job) -> None:
    left = "" if job.seconds_left is None else f" · about {describe_rows(max(1, round(job.seconds_left)), 10**9)} left"
    st.progress(min(job.done, 1.0), literal(job.stage) + left)
