"""Data page: healthy periods, exclusions, the off rule and resampling, and how much data they leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from tsad_app.locations import workspace
from tsad_app.plans import add_periods, change_plan, written
from tsad_app.sections import off_rule
from tsad_app.text import notice, telling_errors
from tsad_app.widgets import bound, releasable
from tsad_core import Dataset, TsadError
from tsad_core.figures import RowSpan, theme
from tsad_core.ingest import read_time
from tsad_core.prepare import (
    LEAST_ROWS,
    Completed,
    Plan,
    complete,
    describe_rows,
    nanoseconds,
    span_rows,
    typical_step,
)
from tsad_core.workspace import DatasetEntry, digest

KINDS = {"ranges": "Healthy", "exclude": "Excluded"}
_STEPS = ("1s", "10s", "1min", "5min", "10min", "15min", "30min", "1h", "2h", "6h", "24h")
_CHECKED = ("calculated", "kinds", "actions", "drivers", "limits", "off", "step", "ranges", "exclude")


@dataclass(frozen=True, eq=False)
class Choice:
    """A dataset's plan, and what it leaves to train on."""

    id: str
    key: str  # changes whenever `healthy` or `data` may
    plan: Plan  # with sensors named as the data spells them
    read: Dataset
    data: Dataset  # as a model will see it
    step: int | None
    own_step: int | None
    left_out: dict[str, np.ndarray]
    healthy: np.ndarray
    telling: Sequence[str]  # the sensors to chart first


def chosen(entry: DatasetEntry, data: Dataset) -> Choice | None:
    """None, with the reason and a way out, if the plan no longer fits the way that the file is read."""
    stored = workspace().datasets.plan(entry.id)
    try:
        return under(entry.id, data, Plan(**stored))
    except TsadError:
        pass
    for field in (field for field in _CHECKED if field in stored):
        try:
            under(entry.id, data, Plan(**{name: stored[name] for name in ("calculated", field) if name in stored}))
        except TsadError as error:
            notice(f"An earlier choice of healthy data no longer fits. {error}", "warning")
            st.button("Drop that choice", on_click=_drop, args=[entry.id, field, data.sensors])
            return None
    return under(entry.id, data, Plan(**stored))


def under(dataset: str, read: Dataset, plan: Plan, telling: Sequence[str] = ()) -> Choice:
    """What a plan leaves of the dataset."""
    plan, reading = plan.spelled(read.sensors), workspace().datasets.key(dataset)
    shaping: dict[str, Any] = {"step": plan.step, "kinds": plan.kinds, "calculated": plan.calculated}
    (data, _, step, *_), own_step = _completed(digest(reading, shaping), Plan(**shaping), read)
    key, left_out = digest(reading, shaping, plan.off, plan.ranges, plan.exclude), plan.left_out(data, step)
    healthy = ~np.any([np.zeros(len(data), bool), *left_out.values()], axis=0)
    telling = telling or (plan.off_rule.sensors if plan.off_rule else ())
    return Choice(dataset, key, plan, read, data, step, own_step, left_out, healthy, telling)


def mark(choice: Choice, kind: str, rows: RowSpan) -> None:
    """Add a dragged period to the plan's `ranges` or `exclude`."""
    add_periods(choice.id, kind, choice.data, [rows])


def amount_left(choice: Choice, lead: str = "") -> None:
    left, total = int(choice.healthy.sum()), len(choice.healthy)
    length = f", {describe_rows(left, choice.step)}" if choice.step else ""
    counted, reasons = np.zeros(total, bool), []
    for why, flags in choice.left_out.items():
        if count := np.count_nonzero(flags & ~counted):
            reasons.append(f"{count:,} {why}")
        counted |= flags
    text = f"{lead}**{left:,} healthy rows** ({theme.percent(left / total)}{length})."
    text += f" Left out: {', '.join(reasons)}." if reasons else " Nothing is left out."
    text += f" :red[**Training needs at least {LEAST_ROWS}.**]" if left < LEAST_ROWS else ""
    help = "The rows that a model will learn from. A row that is left out for several reasons counts under the first."
    with st.container(key="amount-left"):
        st.markdown(text, help=help, width="content")


def controls(choice: Choice) -> None:
    periods, rules = st.columns(2, gap="large")
    with periods:
        _periods(choice)
    with rules:
        off_rule.controls(choice.id, choice.data, choice.step, choice.plan.off)
        if choice.own_step:
            _resampling(choice, choice.own_step)


@st.cache_resource(max_entries=2, show_spinner="Preparing the data")
def _completed(key: str, _plan: Plan, _data: Dataset) -> tuple[Completed, int | None]:
    return complete(_data, _plan), typical_step(_data)


def _drop(dataset: str, field: str, sensors: list[str]) -> None:
    """Of choices for each sensor, only those for sensors that are gone."""

    def kept(value: Any) -> Any:
        known = {*sensors, *workspace().datasets.plan(dataset).get("calculated", ())}
        if field not in ("kinds", "actions", "drivers", "limits") or known.issuperset(value):
            return None
        return (
            [name for name in value if name in known]
            if field == "drivers"
            else {name: value[name] for name in value if name in known}
        )

    change_plan(dataset, field, lambda value: (value and kept(value)) or None)


def _periods(choice: Choice) -> None:
    st.markdown(
        "**Periods**", help="Both ends are included. With no healthy period, all of the data counts as healthy."
    )
    if not choice.plan.ranges and not choice.plan.exclude:
        st.caption("All of the data counts as healthy. Drag on the chart to choose periods, or to exclude some.")
    for kind, name in KINDS.items():
        for span in getattr(choice.plan, kind):
            key = f"span-{digest(choice.id, kind, span)}"
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                st.markdown(name, width=65)
                for at, end in enumerate(("from", "to")):
                    typed = bound(key + end, str(span[at]), partial(_edit_span, choice, kind, span, at))
                    st.text_input(f"{name} {end}", label_visibility="collapsed", **typed)
                remove = releasable(key, partial(_change_spans, choice, kind, remove=span))
                st.button("Remove", key, type="tertiary", icon=":material/close:", on_click=remove)
    whole = (0, len(choice.data))
    help = "Adds the whole recording as a healthy period, for you to type its ends."
    st.button("Type a period", help=help, icon=":material/add:", on_click=mark, args=[choice, "ranges", whole])
    st.checkbox(
        "Also leave out short faults that training finds",
        help="A few faults in the healthy data would raise the threshold for every sensor. The proposal shows them.",
        **bound(
            f"screen-{choice.id}", choice.plan.screen, lambda on: change_plan(choice.id, "screen", lambda _: on, True)
        ),
    )


def _edit_span(choice: Choice, kind: str, old: list[Any], at: int, typed: str) -> None:
    time = read_time(typed, choice.data, end=at == 1)
    span = [*old[:at], written(time), *old[at + 1 :]]
    span_rows(choice.data.frame.index[:1], [(span[0], span[1])])  # refuses one that ends before it starts
    _change_spans(choice, kind, add=span, remove=old)


@telling_errors()
def _change_spans(choice: Choice, kind: str, add: list[Any] | None = None, remove: list[Any] | None = None) -> None:
    def change(spans: list[list[Any]]) -> list[list[Any]]:
        if remove and remove not in spans:
            raise TsadError("That period was changed in another tab. It is shown as it stands now.")
        return sorted([*(span for span in spans if span not in (add, remove)), *filter(None, [add])])

    change_plan(choice.id, kind, change, [])


def _resampling(choice: Choice, own: int) -> None:
    def save(step: str | None) -> None:
        if step and nanoseconds(step, "The step") <= own:
            raise TsadError(f"Choose a step longer than the data's own, {describe_rows(1, own)}.")
        change_plan(choice.id, "step", lambda _: step)

    longer = [step for step in _STEPS if nanoseconds(step, "") > own]
    st.selectbox(
        "**Resample**",
        dict.fromkeys([*longer, *filter(None, [choice.plan.step])]),
        None,
        help="Train on means over a longer step. It calms noise and bridges short gaps, but blurs short faults.",
        placeholder=f"No: keep a row every {describe_rows(1, own)}",
        accept_new_options=True,
        **bound(f"step-{choice.id}", choice.plan.step, save),
    )
