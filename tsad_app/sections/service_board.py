"""Live page: every machine that the service watches, and its findings, worst first."""

import html
import time
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from tsad_app import sample_service, selection
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.prerequisites import empty_state
from tsad_app.text import literal, notice, showing_errors
from tsad_app.widgets import bound, paged
from tsad_core.figures import theme
from tsad_core.plurals import counted
from tsad_core.prepare import describe_rows
from tsad_core.review import VERDICTS
from tsad_core.service import Finding, MachineStatus, Overview, open_finding

_REFRESH_SECONDS = 3
_MOST_TILES, _CARDS_A_PAGE, _ENDED_SHOWN = 24, 8, 80
_SHELF_HOURS = {"1 hour": 1, "8 hours": 8, "1 day": 24, "1 week": 168}
_BADGES = {"event": ("Alarm", "red"), "condition": ("Condition", "orange"), "notice": ("Not monitored", "violet")}


def records() -> Overview | None:
    """The service's, or else the sample's while this dashboard runs that."""
    root = workspace().root
    folders = [root, *[root / sample_service.FOLDER] * (root in sample_service.started)]
    return next((Overview(folder) for folder in folders if Overview.exists(folder)), None)


def show() -> None:
    if records() or workspace().root in sample_service.started:
        _board()
        return
    text = "`tsad service` watches your machines while no page is open, and sends messages. Its findings show here."
    with empty_state("The service has not run in this workspace", text):
        st.button("Try it on the sample", type="primary", on_click=sample_service.start, args=[workspace().root])
    st.code(f'tsad service plant.toml --workspace "{workspace().root}"', "bash")


@st.fragment(run_every=_REFRESH_SECONDS)
def _board() -> None:
    if (overview := records()) is None:
        st.caption("Training the sample's models. Its four pumps will be here in a moment.")
        return
    if stopped := overview.stopped():
        notice(f"{stopped} Nothing is being monitored.", "error")
    if (unsent := overview.unsent())[1] > 10 * _REFRESH_SECONDS:
        notice(f"{counted(unsent[0], 'message')} could not be sent, for up to {_span(unsent[1])}.", "warning")
    linked = st.query_params.get("finding", "")
    if linked.isdecimal() and len(linked) < 18 and (finding := overview.finding(int(linked))):
        _card(overview, finding, "linked")
    _machines(overview.machines(), stopped)
    findings = overview.findings()
    still, ended = st.tabs(["Open findings", "Ended"])
    for tab, listed, key in ((still, findings, "open"), (ended, overview.findings(_ENDED_SHOWN), "ended")):
        with tab:
            for finding in paged(listed, _CARDS_A_PAGE, f"{key}-findings"):
                _card(overview, finding, key)
            if not listed:
                st.caption("None.")


def _machines(machines: list[MachineStatus], stopped: str) -> None:
    def last_row(machine: MachineStatus) -> str:
        return "No row yet" if machine.age is None else f"Last row {_span(machine.age)} ago"

    def tile(machine: MachineStatus) -> str:
        colour = theme.STATE_COLOURS.get(machine.state, theme.STATE_COLOURS["no data"])
        name, state, reason = map(html.escape, (machine.name, _state_name(machine), machine.reason))
        said = f"<b>{name}</b>{state}<small>{last_row(machine)}</small>"
        return f'<div class="tsad-machine" style="--tone: {colour}" title="{reason}">{said}</div>'

    st.html(f'<div class="tsad-machines">{"".join(map(tile, machines[:_MOST_TILES]))}</div>')
    if len(machines) > _MOST_TILES:
        with st.expander(f"All {len(machines):,} machines"):
            rows = [(one.name, _state_name(one), last_row(one), one.open_findings, one.reason) for one in machines]
            st.dataframe(pd.DataFrame(rows, columns=["Machine", "State", "Age", "Open", "Why"]), hide_index=True)
    elif not stopped:
        for machine in (one for one in machines if one.reason):
            st.caption(literal(f"{machine.name}: {machine.reason}"))


def _card(overview: Overview, finding: Finding, place: str) -> None:
    key, change = f"{place}-{finding.number}", partial(overview.change, finding.number)
    label, colour = _BADGES[finding.type]
    with st.container(border=True, key=f"finding-{key}", gap="xsmall"):
        marks = [
            f":{colour}-badge[{label}]" if finding.open else ":gray-badge[Ended]",
            f"**{literal(finding.machine)}**",
        ]
        marks += [":gray-badge[Acknowledged]"] * bool(finding.acknowledged)
        marks += [f":gray-badge[Shelved for {_span((finding.shelved_until or 0) - time.time())}]"] * finding.is_shelved
        marks += [f":blue-badge[{finding.verdict.capitalize()}]"] * bool(finding.verdict)
        st.markdown(" ".join(marks))
        st.text(finding.sentence + (f"\nNote: {finding.note}" if finding.note else ""))
        with st.container(horizontal=True, gap="xsmall"):
            if finding.type != "notice" and st.button("Explain", f"explain-{key}", icon=":material/troubleshoot:"):
                with showing_errors():
                    _explain(overview, finding)
            if finding.open and not finding.acknowledged:
                st.button("Acknowledge", f"ack-{key}", on_click=lambda: change(acknowledged=time.time()))
            if finding.open:
                _shelving(finding, change, key)
            _judging(overview, finding, change, key)


def _shelving(finding: Finding, change: Any, key: str) -> None:
    if finding.is_shelved:
        st.button("Unshelve", f"unshelve-{key}", on_click=lambda: change(shelved_until=None))
        return
    with st.popover("Shelve", key=f"shelve-{key}", help="No message on this finding, unless it grows far worse."):
        for name, hours in _SHELF_HOURS.items():
            until = lambda hours=hours: change(shelved_until=time.time() + 3600 * hours)  # noqa: E731
            st.button(f"For {name}", f"shelve-{key}-{hours}", on_click=until, type="tertiary")


def _judging(overview: Overview, finding: Finding, change: Any, key: str) -> None:
    with st.popover("Verdict", key=f"judge-{key}"):
        verdict = bound(f"verdict-{key}", finding.verdict or None, lambda kind: change(verdict=kind or ""))
        st.pills("Verdict", list(VERDICTS), format_func=str.capitalize, **verdict)
        st.text_input("Note", **bound(f"note-{key}", finding.note, lambda note: change(note=note)))
        for last in overview.history(finding.number)[:1]:
            undo = partial(change, **{last["field"]: last["old"]})
            st.button(f"Undo the last change ({_span(time.time() - last['time'])} ago)", f"undo-{key}", on_click=undo)


def _explain(overview: Overview, finding: Finding) -> None:
    data, model = open_finding(workspace(), overview, finding)
    result = workspace().results.get(model, data)
    selection.select_dataset(data)
    selection.select_model(model)
    if finding.type == "condition":
        go_to("health")
    row = result.index.searchsorted(pd.Timestamp(finding.details["raised"]))
    selection.put(event=str(row), range=None)
    go_to("explain")


def _state_name(machine: MachineStatus) -> str:
    return {"standing": "Condition"}.get(machine.state, machine.state.capitalize())


def _span(seconds: float) -> str:
    return describe_rows(max(1, round(seconds)), 10**9)
