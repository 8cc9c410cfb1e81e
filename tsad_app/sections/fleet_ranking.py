"""Fleet page: the counts by status, and the ranking."""

from datetime import datetime
from pathlib import Path

import pandas as pd
import streamlit as st

from tsad_app.locations import workspace
from tsad_app.text import literal
from tsad_core.figures import theme
from tsad_core.fleet import EXPLANATION, INDEX, STATUSES

_COLOURS = dict(zip(STATUSES, ("red", "orange", "violet", "yellow", "gray", "green"), strict=True))
_ROWS_IN_VIEW = 12


def how_to_start() -> None:
    with st.container(border=True, key="empty-fleet"):
        st.subheader("No fleet yet", anchor=False)
        st.markdown(
            "With many machines, train and score them all from the command line. Give it a folder with a file for "
            "each machine, or one file with an ID column."
        )
        results = workspace().root / "fleets" / "this-week"
        st.code(f'tsad fleet train healthy/ -o models/\ntsad fleet score models/ new/ -o "{results}"', "bash")
        st.markdown("The ranking then shows here, as do results in any folder given to **tsad \\-\\-folder**.")
        st.button("Look again", icon=":material/refresh:")


def chosen_results(fleets: list[Path]) -> Path:
    def named(results: Path) -> str:
        written = datetime.fromtimestamp((results / INDEX).stat().st_mtime)
        return f"{results.parent.name}/{results.name} · scored {theme.moment(pd.Timestamp(written).floor('min'))}"

    return st.selectbox(
        "Results", fleets, format_func=named, key="fleet", label_visibility="collapsed", persist_state="session"
    )


def counts(ranking: pd.DataFrame) -> None:
    for column, (status, meaning) in zip(st.columns(len(STATUSES)), STATUSES.items(), strict=True):
        column.metric(status.capitalize(), f"{(ranking['status'] == status).sum():,}", help=meaning)


def chosen_machine(results: Path, ranking: pd.DataFrame) -> dict:
    """Its row of the ranking, and whether it `failed`, which leaves nothing to open."""
    machine = st.selectbox(
        "Machine",
        ranking["machine"],
        key=f"machine-{results}",
        label_visibility="collapsed",
        width=280,
        persist_state="session",
    )
    row = ranking[ranking["machine"] == machine].iloc[0]
    return row.to_dict() | {"failed": bool(pd.isna(row["monitored"]))}


def table(results: Path, ranking: pd.DataFrame) -> None:
    def choose() -> None:
        for row, _ in st.session_state["ranking"]["selection"]["cells"]:
            st.session_state[f"machine-{results}"] = ranking["machine"].iloc[row]

    column = st.column_config
    st.dataframe(
        ranking.assign(
            status=[[status] for status in ranking["status"]],
            time_in_alarm=100 * ranking["time_in_alarm"],
            monitored=(100 * ranking["monitored"]) // 1,  # never rounded up to all of it
        ),
        key="ranking",
        on_select=choose,
        selection_mode="single-cell",
        height="content" if len(ranking) <= _ROWS_IN_VIEW else 440,
        placeholder="–",
        column_config={
            "rank": column.NumberColumn("Rank", width=48),
            "machine": column.TextColumn("Machine"),
            "status": column.MultiselectColumn(
                "Status", options=list(_COLOURS), color=list(_COLOURS.values()), width=135
            ),
            "conditions": column.NumberColumn("Conditions", help="Sensors that still read off at the end of the data."),
            "worst_condition": column.TextColumn("Worst condition", help="The largest, in multiples of its limit."),
            "condition_size": None,
            "events": column.NumberColumn("Events", help="Separate alarms in the scored data."),
            "time_in_alarm": column.ProgressColumn(
                "Time in alarm",
                help="Of the scored rows.",
                format="%.1f%%",
                min_value=0,
                max_value=100,
                color=theme.ALARM,
                width=130,
            ),
            "peak": column.NumberColumn(
                "Peak (×)", help="The highest score, as a multiple of the threshold.", format="compact"
            ),
            "sensors": column.TextColumn(
                "Most to blame", help="The sensors behind the alarm that is on, or else its longest event."
            ),
            "last_event": column.TextColumn("Last event", help="When the last event began."),
            "monitored": column.NumberColumn("Monitored", help="The running time that was scored.", format="%d%%"),
            "note": None,  # a cell would cut it off
        },
    )
    st.caption(EXPLANATION)


def notes(ranking: pd.DataFrame) -> None:
    """Why machines failed or were only partly monitored, in full. Those with the same note share a line."""
    machines = ranking.groupby("note", sort=False)["machine"].agg(", ".join)
    if len(machines):
        st.subheader("What was not monitored", anchor=False)
        st.markdown("\n".join(f"- **{literal(names)}**: {literal(note)}" for note, names in machines.items()))
