"""Data page: what is odd about each sensor in the healthy data, and what will be done about it."""

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app.locations import workspace
from tsad_app.sections.healthy_data import Choice
from tsad_app.text import telling_errors
from tsad_core.figures import sparkline, theme
from tsad_core.plurals import counted
from tsad_core.prepare import ACTIONS, FLAGS, check_sensors
from tsad_core.workspace import digest

_CHECKED_UNASKED = 5_000_000  # cells; more would slow every drag on the chart
_ROW_HEIGHT, _ROWS_IN_VIEW = 32, 12


def badge(choice: Choice) -> None:
    if choice.data.frame.size <= _CHECKED_UNASKED and (count := _checked(choice.key, choice)["Flags"].map(bool).sum()):
        label = f"{counted(count, 'sensor')} flagged"
        st.button(label, type="tertiary", icon=":material/flag:", on_click=_open_tab)


def table(choice: Choice) -> None:
    checked, actions = _checked(choice.key, choice), choice.plan.actions
    if absent := [name for name in actions if name not in checked.index]:  # no longer read from the file
        actions = {name: action for name, action in actions.items() if name not in absent}
        workspace().datasets.update_plan(choice.id, actions=actions)
    shown = checked.assign(Action=[actions.get(name, default) for name, default in checked["Default"].items()])
    key = f"health-{digest(choice.key)}"

    @telling_errors()
    def save() -> None:
        edits = st.session_state[key]["edited_rows"]
        wanted = actions | {checked.index[int(row)]: edit["Action"] for row, edit in edits.items()}
        changed = {name: action for name, action in wanted.items() if action and action != checked["Default"][name]}
        workspace().datasets.update_plan(choice.id, actions=changed)

    st.caption("Judged on the healthy rows, with flagged sensors first. Click an action to change it.")
    described = ["Description"] if any(choice.data.descriptions.values()) else []
    st.data_editor(
        shown.reset_index(),
        key=key,
        on_change=save,
        hide_index=True,
        height=_ROW_HEIGHT * min(len(shown), _ROWS_IN_VIEW) + 38,
        row_height=_ROW_HEIGHT,
        column_order=["Sensor", *described, "Readings", "Range", "Missing", "Flags", "Action"],
        disabled=["Sensor", *(name for name in shown if name != "Action")],
        column_config={
            "Readings": st.column_config.LineChartColumn(y_min=0, y_max=1, width=170, color=theme.ACCENT),
            "Range": st.column_config.TextColumn(help="Its lowest and highest healthy reading."),
            "Missing": st.column_config.TextColumn(help="The share of healthy rows in which it has no real reading."),
            "Flags": st.column_config.ListColumn(help="Explained under the table."),
            "Action": st.column_config.SelectboxColumn(options=list(ACTIONS), required=True, width=100),
        },
    )
    raised = {flag for flags in checked["Flags"] for flag in flags}
    flags, meanings = st.columns(2, gap="large")
    flags.caption("  \n".join(f"**{flag}**: {FLAGS[flag][1]}" for flag in FLAGS if flag in raised) or "No flags.")
    meanings.caption("  \n".join(f"**{action}**: {meaning}" for action, meaning in ACTIONS.items()))


def _open_tab() -> None:
    st.session_state["data-tab"] = "Sensor health"


@st.cache_resource(max_entries=4, show_spinner=False)
def _checked(key: str, _choice: Choice) -> pd.DataFrame:
    data, rows = _choice.data, []
    for name, health in check_sensors(data.frame, _choice.healthy).items():
        readings = data.frame[name].to_numpy()[_choice.healthy]
        real = pd.Series(readings).mask(np.isin(readings, health.sentinels))
        ends = " to ".join(dict.fromkeys(theme.number(end) for end in (real.min(), real.max())))
        rows.append(
            {
                "Sensor": name,
                "Description": data.descriptions.get(name, ""),
                "Readings": sparkline(real.to_numpy()),
                "Range": f"{ends} {data.units.get(name, '')}".strip(),
                "Missing": theme.percent(health.missing),
                "Flags": list(health.flags),
                "Default": health.default_action,
            }
        )
    return pd.DataFrame(sorted(rows, key=lambda row: not row["Flags"])).set_index("Sensor")
