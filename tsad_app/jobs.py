"""Background jobs on the pages: start one, watch it, and take up its model when it is done."""

from typing import Any

import streamlit as st

from tsad_app import charts, selection
from tsad_app.locations import workspace
from tsad_app.text import literal, notice, tell
from tsad_core.figures import loss_figure
from tsad_core.prepare import describe_rows
from tsad_core.workspace import Job

_POLL_SECONDS = 0.5


def start_training(model: str = "auto", healthy: str | None = None, **keywords: Any) -> Job:
    """Train on `healthy` (by default the selected data's healthy data), score the selected data, and follow the job."""
    scored = str(selection.get("data"))
    job = workspace().train(healthy or workspace().datasets.healthy_for(scored).id, scored, model, **keywords)
    follow(job)
    return job


def follow(job: Job) -> None:
    """When this job ends, this tab selects its model, or is told why there is none. It holds through a reload."""
    selection.put(job=job.id)


def followed() -> Job | None:
    """The job that this tab is waiting for."""
    return workspace().jobs.find(selection.get("job"))


def take_up_finished() -> Job | None:
    """The followed job, once, if it has ended."""
    if not selection.get("job") or ((job := followed()) and job.live):
        return None
    selection.put(job=None)
    if job is None:
        return None
    st.session_state["tsad-ended"] = job.id
    if job.state == "cancelled":
        tell(f"{job.title} was cancelled. Nothing was saved.")
    elif job.state == "failed":
        tell(f"{job.title} failed. {job.error}", "error")
    elif "model" in job.outcome:
        selection.select_model(job.outcome["model"])
        st.toast(f"{literal(job.title)} is ready, and selected.", icon=":material/check:")
    return job


def watch_all() -> None:
    """Every live job, whoever started it; or how the last one failed, if this tab hasn't been told."""
    every = workspace().jobs.all()
    for job in every:
        if job.live:
            watch(job.id)
    if every and every[-1].state == "failed" and every[-1].id != st.session_state.get("tsad-ended"):
        notice(f"The last job, {every[-1].title}, failed. {every[-1].error}", "warning")


@st.fragment(run_every=_POLL_SECONDS)
def watch(id: str) -> None:
    """A live job's progress, time left, loss curve and Cancel. The whole page reruns when the job ends."""
    job = _still_live(id)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal(job.title)}**", width="stretch")
            st.button("Cancel", key=f"cancel-{id}", on_click=workspace().jobs.cancel, args=[id])
        _progress(job)
        if job.losses:
            charts.show(loss_figure(job.losses), key=f"losses-{id}")
        st.caption("This goes on in the background. You can leave the page, or reload it.")


def watch_briefly(id: str, page: str) -> None:
    """Only the progress, for the sidebar."""

    def poll() -> None:
        _progress(_still_live(id))

    poll.__qualname__ += page  # Streamlit knows a fragment by its name, and `go_to` must retire the old page's
    st.fragment(poll, run_every=_POLL_SECONDS)()


def _still_live(id: str) -> Job:
    if (job := workspace().jobs.find(id)) is None or not job.live:
        st.rerun()
    return job


def _progress(job: Job) -> None:
    left = "" if job.seconds_left is None else f" · about {describe_rows(max(1, round(job.seconds_left)), 10**9)} left"
    st.progress(min(job.done, 1.0), literal(job.stage) + left)
