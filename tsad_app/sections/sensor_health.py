"""Data page: what is odd about each sensor in the healthy data, and what will be done about it."""

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app.plans import change_plan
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
    defaults, key = checked["Default"].to_dict(), f"health-{digest(choice.key)}"
    if absent := actions.keys() - defaults.keys():  # no longer read from the file
        change_plan(choice.id, "actions", lambda latest: {name: latest[name] for name in latest.keys() - absent}, {})
    shown = checked.assign(Action=[actions.get(name, default) for name, default in defaults.items()])

    def edits() -> dict[str, str]:
        rows = st.session_state.get(key, {}).get("edited_rows", {})
        return {checked.index[int(row)]: edit["Action"] for row, edit in rows.items()}

    earlier = edits()  # the table reports every edit since it was first drawn

    @telling_errors()
    def save() -> None:
        new = dict(edits().items() - earlier.items())

        def change(latest: dict[str, str]) -> dict[str, str]:
            return {name: action for name, action in (latest | new).items() if action and action != defaults.get(name)}

        change_plan(choice.id, "actions", change, {})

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
