"""What was and wasn't monitored: the states of time, instrument notices, muted and renamed sensors."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.prerequisites import result_key
from tsad_app.sections.tuning import tune
from tsad_app.text import literal, notice
from tsad_app.widgets import bound_list, paged, select
from tsad_core import Dataset, Monitor, Result
from tsad_core.figures import theme
from tsad_core.prepare import clock, describe_rows, listed, positions, run_starts, span_rows
from tsad_core.retraining import rows_in
from tsad_core.workspace import retraining_data

_FEW, _MOST_SHOWN, _NOTICES_A_PAGE = 3, 12, 5
_STATES = {
    "normal": "Scored, with no alarm and no condition.",
    "alarm": "Scored, and in alarm.",
    "standing": "Scored and not in alarm, while a sensor has a condition.",
    "off": "The machine was off, by the model's off rule. Not scored.",
    "no data": "Rows with too few readings, and gaps in time with no rows. Not scored.",
    "warming up": "Just after a start or a gap, before the model has enough rows. Not scored.",
}


def warnings(result: Result) -> None:
    """What the reader must know before trusting the chart."""
    model = selection.model()
    same_data, notices = model is not None and model.dataset == selection.get("data"), _notices(result_key(), result)
    if trained := _trained_share(result_key(), result, same_data):
        notice(
            f"{theme.percent(trained)} of these rows lie in the period that the model was trained on. "
            "They score lower than new data would, so the figures below flatter it.",
            "warning",
        )
    if muted := result.monitor.muted:
        st.caption(f":material/notifications_off: Muted, and so not monitored: {literal(listed(muted))}")
    if len(notices):
        more = f" See Sensors, below, for {len(notices) - 1:,} more." if len(notices) > 1 else ""
        notice(notices["message"].iloc[0] + more, "warning")


def states(result: Result) -> None:
    step, rows = result.monitor.step, result.state.value_counts(sort=False).astype(float)
    rows["no data"] += _rows_in_gaps(result)
    for column, (state, help) in zip(st.columns(len(_STATES)), _STATES.items(), strict=True):
        length = describe_rows(rows[state], step) if rows[state] else "none"
        column.metric(state.capitalize(), length, help=help)
        column.caption(f"{theme.percent(rows[state] / rows.sum())} of the time")


def sensors(result: Result, data: Dataset) -> None:
    monitor, (left, right) = result.monitor, st.columns(2, gap="large")
    described = result.data.descriptions
    left.multiselect(
        "Muted sensors",
        monitor.sensors,
        format_func=lambda name: f"{name} · {described[name]}" if described.get(name) else name,
        placeholder="None",
        help="A muted sensor is taken as missing: it raises no alarm, and its neighbours are not blamed.",
        **bound_list(
            f"muted-{selection.get('model')}",
            monitor.muted,
            lambda edit: tune(lambda monitor: monitor.muting(edit(monitor.muted))),
        ),
    )
    with left:
        renaming(monitor, data)
    with right:
        messages = _notices(result_key(), result)["message"]
        st.markdown("Instrument notices", help="Sensors that could not be monitored for a while. The rest still were.")
        if messages.empty:
            st.caption("None: no sensor was absent, frozen or silent for long.")
        for message in paged(list(messages), _NOTICES_A_PAGE, "notices"):
            notice(message, "warning")


def renaming(monitor: Monitor, data: Dataset) -> None:
    """For each of the model's sensors that the data lacks, a choice among the columns that the model doesn't know."""
    found = dict(zip(inputs := monitor.preparation.logged, positions(inputs, data.sensors), strict=True))
    known, columns = set(found.values()), {old: new for new, old in monitor.renames.items()}
    absent = [sensor for sensor, at in found.items() if at < 0]
    spare = [name for at, name in enumerate(data.sensors) if at not in known]
    if not spare or not absent:
        return
    help = "If the sensor was renamed, choose its new column. The model remembers it."
    with st.expander("Map renamed sensors", expanded=len(absent) <= _FEW, width=690):
        for sensor in paged(absent, _MOST_SHOWN, "renaming"):
            select(
                f"{literal(sensor)} is now called",
                {name: name for name in spare},
                columns.get(sensor) if columns.get(sensor) in spare else None,
                partial(_rename, sensor),
                f"rename-{sensor}",
                index=None,
                placeholder="Not in this data",
                help=help,
            )


def _rename(sensor: str, column: str | None) -> None:
    def change(monitor: Monitor) -> Monitor:
        others = {new: old for new, old in monitor.renames.items() if old != sensor}
        return monitor.renaming(others | ({} if column is None else {column: sensor}))

    tune(change)


def _rows_in_gaps(result: Result) -> float:
    steps = clock(result.data.frame.index, result.monitor.step)
    gaps = ~result.follows[1:] & ~run_starts(result.data)[1:]
    return float((steps[1:] - steps[:-1] - 1)[gaps].clip(0).sum())


@st.cache_resource(max_entries=16, show_spinner=False)
def _notices(key: str, _result: Result) -> pd.DataFrame:
    return _result.notices


@st.cache_resource(max_entries=16, show_spinner=False)
def _trained_share(key: str, _result: Result, same_data: bool) -> float:
    monitor, data = _result.monitor, _result.data
    if training := retraining_data(workspace(), str(selection.get("model"))):
        return float(rows_in(_result, training).mean())
    if not same_data and not (data.has_time and monitor.step):
        return 0
    trained = replace(monitor.preparation.plan, off=None).healthy_rows(data, monitor.step) & ~_result.rows.off
    if not same_data:
        trained &= span_rows(data.frame.index, [(monitor.provenance.start, monitor.provenance.end)])
    return float(trained.mean())
