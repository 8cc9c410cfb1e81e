"""Data page: a proposed set-up, to accept whole or in part."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from tsad_app import jobs
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.sections import healthy_data
from tsad_app.sections.healthy_data import Choice
from tsad_app.text import literal, notice
from tsad_app.widgets import bound, paged
from tsad_core import TsadError
from tsad_core.prepare import Plan
from tsad_core.proposal import Advice, Suggestion, advise
from tsad_core.workspace import digest

TAB = "Proposed set-up"
_PARTS = {"exclude": "Stretches that look unhealthy", "off": "Stops", "drivers": "Drivers", "kinds": "Kinds of tag"}
_HELP = {
    "exclude": "Left out of training, they are found when this file is scored. Most of it is taken as healthy.",
    "off": "Off time is neither trained on nor scored, in any later file too.",
    "drivers": "Load and weather. They explain the other sensors, and are never blamed.",
    "kinds": "Unticked, a tag is taken as a plain measurement. Sensor health offers the other kinds.",
}
_ADVISED_UNASKED = 2_000_000  # cells; more would hold up the page
_SHOWN = 6


def open_if_new(choice: Choice) -> None:
    """Lead with the proposal, once, for a file that has no choices and no model yet."""
    seen = st.session_state.setdefault("proposal-offered", set())
    if choice.id in seen:
        return
    seen.add(choice.id)
    is_new = choice.plan == Plan() and not any(model.dataset == choice.id for model in workspace().models.all())
    if is_new and not workspace().datasets.entry(choice.id).remembered:
        advice = choice.read.frame.size <= _ADVISED_UNASKED and _advice(choice)
        if isinstance(advice, Advice) and all(one.part == "kinds" for one in advice.suggestions):
            return
        if not isinstance(advice, TsadError):
            st.session_state["data-tab"] = TAB


def proposed(choice: Choice) -> Choice | None:
    """The healthy data as proposed, while the proposal is on show."""
    if st.session_state.get("data-tab") != TAB or not _is_ready(choice):
        return None
    if isinstance(advice := _advice(choice), TsadError):
        return None
    return healthy_data.under(choice.id, choice.read, advice.plan(_declined(choice, advice)), advice.telling_sensors)


def accept_button(proposal: Choice) -> None:
    help = "Keep the ticked suggestions, train a model on what they leave, and score this file with it."
    if st.button("Accept and train", type="primary", icon=":material/play_arrow:", help=help):
        _keep(proposal)
        jobs.start_training(healthy=proposal.id)
        go_to("train")


def suggestions(choice: Choice, proposal: Choice | None) -> None:
    was_ready = _is_ready(choice)
    with st.spinner("Looking for stops, drivers and unhealthy stretches", show_time=True):
        advice = _advice(choice)
    if isinstance(advice, TsadError):
        notice(advice, "warning")
        return
    if not was_ready or proposal is None:
        st.rerun()  # so that the chart shows it
    columns = st.columns(2, gap="large")
    for part, title in _PARTS.items():
        own = [one for one in advice.suggestions if one.part == part]
        with columns[part in ("drivers", "kinds")]:
            st.markdown(f"**{title}**", help=_HELP[part])
            for one in paged(own, _SHOWN, f"proposed-{part}"):
                _tick_box(choice, one)
            if not own:
                st.caption("As you set it." if part in advice.settled else advice.nothing(part))
    help = "Keep the ticked suggestions without training, so that you can change them under Healthy data."
    columns[0].button("Accept and edit", help=help, icon=":material/edit:", on_click=_edit, args=[proposal])


def _tick_box(choice: Choice, one: Suggestion) -> None:
    declined = st.session_state.setdefault(f"declined-{choice.id}", set())
    box = bound(
        f"suggestion-{digest(choice.id, one.title)}",
        one.title not in declined,
        lambda _: declined.symmetric_difference_update([one.title]),
    )
    st.checkbox(f"{literal(one.title)}  \n:small[:gray[{literal(one.reason)}]]", **box)


def _declined(choice: Choice, advice: Advice) -> list[Suggestion]:
    return [one for one in advice.suggestions if one.title in st.session_state.get(f"declined-{choice.id}", ())]


def _keep(proposal: Choice) -> None:
    """Only the proposed parts are stored, so that what another tab has set in the others stands."""
    default, parts = asdict(Plan()), (*_PARTS, "screen")
    taken: dict[str, Any] = {part: value for part in parts if (value := getattr(proposal.plan, part)) != default[part]}
    workspace().datasets.update_document(proposal.id, "plan", lambda plan: plan | taken, {})


def _edit(proposal: Choice) -> None:
    _keep(proposal)
    st.session_state["data-tab"] = "Healthy data"


def _key(choice: Choice) -> str:
    return digest(workspace().datasets.key(choice.id), asdict(choice.plan))


def _is_ready(choice: Choice) -> bool:
    return choice.read.frame.size <= _ADVISED_UNASKED or bool(_slot(_key(choice)))


def _advice(choice: Choice) -> Advice | TsadError:
    if not (slot := _slot(_key(choice))):
        try:
            slot.append(advise(choice.read, choice.plan))
        except TsadError as error:
            slot.append(error.with_traceback(None))
    return slot[0]


@st.cache_resource(max_entries=8, show_spinner=False)
def _slot(key: str) -> list[Advice | TsadError]:
    return []
