"""Data page: what is odd about each sensor in the healthy data, and what will be done about it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app.plans import change_plan
from tsad_app.sections.healthy_data import Choice
from tsad_app.text import telling_errors
from tsad_app.widgets import releasable
from tsad_core.figures import sparkline, theme
from tsad_core.plurals import counted
from tsad_core.prepare import ACTIONS, FLAGS, KINDS, check_sensors, complete
from tsad_core.workspace import digest

_CHECKED_UNASKED = 5_000_000  # cells; more would slow every drag on the chart
_ROW_HEIGHT, _ROWS_IN_VIEW = 32, 12


def badge(choice: Choice) -> None:
    if choice.data.frame.size <= _CHECKED_UNASKED and (count := _checked(choice.key, choice)["Flags"].map(bool).sum()):
        label = f"{counted(count, 'sensor')} flagged"
        st.button(label, type="tertiary", icon=":material/flag:", on_click=_open_tab)


def table(choice: Choice) -> None:
    checked, key = _checked(choice.key, choice), f"health-{digest(choice.key)}"
    defaults = checked["Default"].to_dict()
    shown = checked.assign(Action=[choice.plan.actions.get(name, default) for name, default in defaults.items()])

    def edits() -> set[tuple[str, str, str]]:
        rows = st.session_state.get(key, {}).get("edited_rows", {})
        return {(checked.index[int(row)], *cell) for row, edit in rows.items() for cell in edit.items()}

    earlier = edits()  # the table reports every edit since it was first drawn

    @telling_errors()
    def save() -> None:
        for name, column, value in edits() - earlier:
            if column == "Kind":
                complete(
                    choice.read, replace(choice.plan, step=None, kinds={name: value})
                )  # refuses one that cannot be
            usual = defaults[name] if column == "Action" else None
            change_plan(choice.id, f"{column.lower()}s", partial(_with, name, None if value == usual else value), {})

    st.caption("Judged on the healthy rows, with the odd ones first. Click a kind or an action to change it.")
    described = ["Description"] if any(choice.data.descriptions.values()) else []
    st.data_editor(
        shown.reset_index(),
        key=key,
        on_change=releasable(key, save),
        hide_index=True,
        height=_ROW_HEIGHT * min(len(shown), _ROWS_IN_VIEW) + 38,
        row_height=_ROW_HEIGHT,
        column_order=["Sensor", *described, "Readings", "Range", "Missing", "Kind", "Flags", "Action"],
        disabled=["Sensor", *(name for name in shown if name not in ("Kind", "Action"))],
        column_config={
            "Readings": st.column_config.LineChartColumn(y_min=0, y_max=1, width=170, color=theme.ACCENT),
            "Range": st.column_config.TextColumn(help="Its lowest and highest healthy reading."),
            "Missing": st.column_config.TextColumn(help="The share of healthy rows in which it has no real reading."),
            "Kind": st.column_config.SelectboxColumn(options=list(KINDS), required=True, width=120),
            "Flags": st.column_config.ListColumn(help="Explained under the table."),
            "Action": st.column_config.SelectboxColumn(options=list(ACTIONS), required=True, width=100),
        },
    )
    raised = {flag for flags in checked["Flags"] for flag in flags}
    kinds, flags, meanings = st.columns(3, gap="large")
    kinds.caption("  \n".join(f"**{kind}**: {meaning}" for kind, meaning in KINDS.items()))
    flags.caption("  \n".join(f"**{flag}**: {FLAGS[flag][1]}" for flag in FLAGS if flag in raised) or "No flags.")
    meanings.caption("  \n".join(f"**{action}**: {meaning}" for action, meaning in ACTIONS.items()))


def _with(name: str, value: str | None, latest: dict[str, str]) -> dict[str, str]:
    return {sensor: chosen for sensor, chosen in (latest | {name: value}).items() if chosen}


def _open_tab() -> None:
    st.session_state["data-tab"] = "Sensor health"


@st.cache_resource(max_entries=4, show_spinner=False)
def _checked(key: str, _choice: Choice) -> pd.DataFrame:
    data, _, _, tags, _ = complete(_choice.read, replace(_choice.plan, actions={}))
    rows = []
    for name, health in check_sensors(data, _choice.healthy, tags).items():
        readings = data.frame[name].to_numpy()[_choice.healthy]
        real = pd.Series(readings).mask(np.isin(readings, health.sentinels))
        ends = " to ".join(dict.fromkeys(theme.number(end) for end in (real.min(), real.max())))
        rows.append(
            {
                "Sensor": name,
                "Description": data.descriptions.get(name, ""),
                "Readings": sparkline(real.to_numpy()),
                "Range": ", ".join(getattr(tags[name], "words", ())) or f"{ends} {data.units.get(name, '')}".strip(),
                "Missing": theme.percent(health.missing),
                "Kind": tags[name].kind,
                "Flags": list(health.flags),
                "Default": health.default_action,
            }
        )
    return pd.DataFrame(sorted(rows, key=lambda row: not row["Flags"] and row["Kind"] == "measurement")).set_index(
        "Sensor"
    )
