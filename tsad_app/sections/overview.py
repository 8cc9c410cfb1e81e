"""Data page: the chart, the preview and the next step."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from tsad_app import selection
from tsad_app.charts import time_chart
from tsad_app.locations import workspace
from tsad_app.navigation import button_to
from tsad_app.sections import healthy_data, sensor_health
from tsad_app.sections.healthy_data import Choice
from tsad_app.text import literal
from tsad_core import Dataset
from tsad_core.figures import healthy_shadings, label_shading, overview_figure, theme
from tsad_core.plurals import counted
from tsad_core.prepare import describe_rows, typical_step
from tsad_core.workspace import DatasetEntry, digest, has_sensors_of

_SHOWN_AT_FIRST, _MOST_SHOWN = 3, 8
_PREVIEW_ROWS, _PREVIEW_SENSORS = 200, 200


def next_step(selected: DatasetEntry, has_proposal: bool) -> None:
    """Train; or, for a later file of the machine that the selected model knows, go straight to its events."""
    model = selection.model()
    ready = model and model.dataset != selected.id and has_sensors_of(workspace(), selected.id, model.id)
    button_to("train", "Train a model", primary=not ready and not has_proposal)
    if model and ready:
        button_to("detect", "See its events", primary=True, help=f"Score it with {literal(model.name)}.")


def chart(entry: DatasetEntry, read: Dataset, choice: Choice | None, is_proposal: bool) -> None:
    """With a `choice` of healthy data, it is shaded on the chart, and dragging adds to it."""
    data, key = choice.data if choice else read, workspace().datasets.key(entry.id)
    rule, telling = (choice.plan.off_rule, choice.telling) if choice else (None, ())
    with st.container(horizontal=True, vertical_alignment="center"):
        sensors = st.multiselect(
            "Sensors on the chart",
            data.sensors,
            _first_sensors(data, telling),
            key=f"charted-{key}-{digest(telling, len(data.sensors))}",
            max_selections=_MOST_SHOWN,
            select_all=False,
            placeholder="Choose sensors to chart",
            label_visibility="collapsed",
            persist_state="session",
        )
        if choice:
            st.markdown("Drag to mark time as", width="content")
            marking = st.segmented_control(
                "Drag to mark time as",
                healthy_data.KINDS,
                default="ranges",
                required=True,
                format_func=healthy_data.KINDS.__getitem__,
                label_visibility="collapsed",
            )
    shadings = [] if data.labels is None else [label_shading(data.labels)]
    shadings = healthy_shadings(choice.healthy, choice.left_out) if choice else shadings
    time_chart(
        lambda rows: overview_figure(data, sensors, rows, shadings, rule),
        data,
        key="readings",
        on_range=partial(healthy_data.mark, choice, marking) if choice else None,
        hint=_summary(read) + " · read like an earlier file" * bool(entry.remembered),
    )
    if choice:
        with st.container(horizontal=True, vertical_alignment="center"):
            healthy_data.amount_left(choice, "As proposed: " * is_proposal)
            sensor_health.badge(choice)


def preview(data: Dataset) -> None:
    head = data.take(slice(_PREVIEW_ROWS))
    table = head.frame.iloc[:, :_PREVIEW_SENSORS].add_prefix("sensor ")  # so that no name is taken for the index's
    config = {
        f"sensor {name}": st.column_config.NumberColumn(
            f"{name} ({data.units[name]})" if data.units.get(name) else name,
            help=literal(data.descriptions[name]) if data.descriptions.get(name) else None,
            format="plain",
        )
        for name in data.sensors[:_PREVIEW_SENSORS]
    }
    for name, series in (("Label", head.labels), ("Run", head.runs)):
        if series is not None:
            table.insert(0, name, series.array)
    table.index = table.index.astype(str).rename("Time" if data.has_time else "Row")
    wide = f", and {_PREVIEW_SENSORS} of the sensors" if len(data.sensors) > _PREVIEW_SENSORS else ""
    st.caption(f"The first {len(head):,} rows as they were read{wide}. A dash is a missing reading.")
    st.dataframe(table, column_config=config, placeholder="–")


def _summary(data: Dataset) -> str:
    parts = [f"{len(data):,} rows", counted(len(data.sensors), "sensor")]
    if step := typical_step(data):
        first, last = theme.moment(data.frame.index.min()), theme.moment(data.frame.index.max())
        parts += [f"a row every {describe_rows(1, step)}", f"{first} to {last}"]
    if data.runs is not None:
        parts.append(f"{data.runs.nunique():,} runs")
    return " · ".join(parts + ([] if data.has_time else ["no time column"]))


def _first_sensors(data: Dataset, telling: Sequence[str]) -> list[str]:
    """The telling ones, then lively ones from across the file."""
    sample = data.frame.iloc[:: max(1, len(data) // 200)]
    distinct = sample.nunique()
    lively = list(distinct.index[distinct >= distinct.max() / 2])
    spread = [lively[at] for at in np.linspace(0, len(lively), _SHOWN_AT_FIRST, endpoint=False, dtype=int)]
    return list(dict.fromkeys([*telling, *spread]))[: min(max(_SHOWN_AT_FIRST, len(telling)), _MOST_SHOWN)]
