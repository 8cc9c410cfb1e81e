"""Data page: healthy periods, exclusions, the off rule and resampling, and how much data they leave."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app.locations import workspace
from tsad_app.text import literal, notice, telling_errors
from tsad_core import Dataset, TsadError
from tsad_core.figures import RowSpan, theme
from tsad_core.prepare import (
    LEAST_ROWS,
    OffRule,
    Plan,
    describe_rows,
    nanoseconds,
    require,
    span_rows,
    typical_step,
)
from tsad_core.workspace import DatasetEntry, digest

KINDS = {"ranges": "Healthy", "exclude": "Excluded"}
_STEPS = ("1s", "10s", "1min", "5min", "10min", "15min", "30min", "1h", "2h", "6h", "24h")
_MINUTE = 60 * 10**9


@dataclass(frozen=True, eq=False)
class Choice:
    """A dataset's plan, and what it leaves to train on."""

    id: str
    key: str  # changes whenever `healthy` or `data` may
    plan: Plan
    rule: OffRule | None
    data: Dataset  # at the plan's step
    step: int | None
    own_step: int | None
    left_out: dict[str, np.ndarray]
    healthy: np.ndarray


def chosen(entry: DatasetEntry, data: Dataset) -> Choice | None:
    """None, with the reason and a way out, if the plan no longer fits the way that the file is read."""
    datasets = workspace().datasets
    stored, reading = datasets.plan(entry.id), datasets.key(entry.id)
    plan, unfit = Plan(**stored), "step"
    try:
        resampled, step, own_step = _resampled(reading, plan.step, data)
        for unfit in ("off", "ranges", "exclude"):
            Plan(**{unfit: getattr(plan, unfit)}).left_out(resampled.take(slice(1)), step)
    except TsadError as error:
        notice(f"An earlier choice of healthy data no longer fits. {error}", "warning")
        if st.button("Drop that choice"):
            datasets.update_plan(entry.id, **{unfit: None})
            st.rerun()
        return None
    key = digest(reading, plan.step, plan.off, plan.ranges, plan.exclude)
    left_out = plan.left_out(resampled, step)
    healthy = ~np.any([np.zeros(len(resampled), bool), *left_out.values()], axis=0)
    rule = plan.off_rule
    rule = rule and OffRule(require(rule.sensor, data.sensors, "the off rule"), rule.below, rule.limit, rule.hold)
    return Choice(entry.id, key, plan, rule, resampled, step, own_step, left_out, healthy)


def mark(choice: Choice, kind: str, rows: RowSpan) -> None:
    """Add a dragged period to the plan's `ranges` or `exclude`."""
    index = choice.data.frame.index[rows[0] : rows[1]]
    span = [_written(index.min()), _written(index.max())] if choice.data.has_time else [rows[0], rows[1] - 1]
    _change_spans(choice, kind, add=span)


def amount_left(choice: Choice) -> None:
    left, total = int(choice.healthy.sum()), len(choice.healthy)
    length = f", {describe_rows(left, choice.step)}" if choice.step else ""
    counted, reasons = np.zeros(total, bool), []
    for why, flags in choice.left_out.items():
        if count := np.count_nonzero(flags & ~counted):
            reasons.append(f"{count:,} {why}")
        counted |= flags
    text = f"**{left:,} healthy rows** ({theme.percent(left / total)}{length})."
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
        _off_rule(choice)
        if choice.own_step:
            _resampling(choice, choice.own_step)


@st.cache_resource(max_entries=2, show_spinner="Resampling")
def _resampled(reading: str, step: str | None, _data: Dataset) -> tuple[Dataset, int | None, int | None]:
    return *Plan(step=step).resampled(_data), typical_step(_data)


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
                for end, value in zip(("from", "to"), span, strict=True):
                    edit: dict[str, Any] = {"on_change": _edit_span, "args": [choice, kind, span, key]}
                    st.text_input(f"{name} {end}", str(value), key=key + end, label_visibility="collapsed", **edit)
                remove: dict[str, Any] = {"on_click": _change_spans, "args": [choice, kind], "kwargs": {"remove": span}}
                st.button("Remove", key, type="tertiary", icon=":material/close:", **remove)
    whole = (0, len(choice.data))
    help = "Adds the whole recording as a healthy period, for you to type its ends."
    st.button("Type a period", help=help, icon=":material/add:", on_click=mark, args=[choice, "ranges", whole])


@telling_errors()
def _edit_span(choice: Choice, kind: str, old: list[Any], key: str) -> None:
    typed = [st.session_state[key + end].strip() for end in ("from", "to")]
    st.session_state[key + "from"], st.session_state[key + "to"] = map(str, old)  # should the new one be refused
    span_rows(choice.data.frame.index[:1], [(typed[0], typed[1])])
    span = [_written(pd.Timestamp(end), keep_zone=True) if choice.data.has_time else int(end) for end in typed]
    _change_spans(choice, kind, add=span, remove=old)


@telling_errors()
def _change_spans(choice: Choice, kind: str, add: list[Any] | None = None, remove: list[Any] | None = None) -> None:
    def change(plan: dict[str, Any]) -> dict[str, Any]:
        kept = [span for span in plan.get(kind, []) if span not in (add, remove)]
        return plan | {kind: sorted([*kept, *filter(None, [add])])}

    workspace().datasets.update_document(choice.id, "plan", change, {})


def _written(time: pd.Timestamp, keep_zone: bool = False) -> str:
    """By the plant's wall clock, with an offset only in the second pass of an hour that comes twice."""
    return str(time if keep_zone or time.fold else time.tz_localize(None))


def _off_rule(choice: Choice) -> None:
    rule, state = choice.rule, st.session_state
    keys = [f"off-{part}-{digest(choice.id, choice.plan.step)}" for part in ("sensor", "side", "limit", "wait")]
    per_row = choice.step / _MINUTE if choice.step else 1
    if keys[0] not in state:
        in_rows = rule is None or str(rule.hold).isdigit()
        hold = rule.hold if rule else 0
        wait = int(hold) * per_row if in_rows else nanoseconds(hold, "The wait") / _MINUTE
        values = (rule.sensor, "under" if rule.below else "over", rule.limit) if rule else (None, "under", None)
        state.update(zip(keys, (*values, float(wait)), strict=True))

    @telling_errors()
    def save() -> None:
        sensor, side, limit, wait = (state[key] for key in keys)
        hold = "" if not wait else f" for {wait:.10g}min" if choice.step else f" for {round(wait)}"
        text = sensor and limit is not None and f"{sensor} {'<' if side == 'under' else '>'} {limit:.12g}{hold}"
        workspace().datasets.update_plan(choice.id, off=text)

    st.markdown("**When the machine is off**", help="Off time is neither trained on nor scored, in any later file too.")
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        sensor = st.selectbox("Off while", choice.data.sensors, None, key=keys[0], on_change=save, placeholder="Never")
        unit = choice.data.units.get(sensor or "")
        shared: dict[str, Any] = {"on_change": save, "disabled": sensor is None}
        st.selectbox("is", ["under", "over"], key=keys[1], width=95, **shared)
        label = f"limit ({literal(unit)})" if unit else "limit"
        st.number_input(label, value=None, key=keys[2], format="%g", width=105, **shared)
        label = f"and after ({'min' if choice.step else 'rows'})"
        st.number_input(label, 0.0, 1e6, step=1.0, key=keys[3], format="%g", width=105, **shared)


def _resampling(choice: Choice, own: int) -> None:
    key, current = f"step-{choice.id}", choice.plan.step
    longer = [step for step in _STEPS if nanoseconds(step, "") > own]

    @telling_errors()
    def save() -> None:
        step, st.session_state[key] = st.session_state[key], current
        if step and nanoseconds(step, "The step") <= own:
            raise TsadError(f"Choose a step longer than the data's own, {describe_rows(1, own)}.")
        workspace().datasets.update_plan(choice.id, step=step)

    st.session_state[key] = current
    st.selectbox(
        "**Resample**",
        dict.fromkeys([*longer, *filter(None, [current])]),
        None,
        key=key,
        help="Train on means over a longer step. It calms noise and bridges short gaps, but blurs short faults.",
        on_change=save,
        placeholder=f"No: keep a row every {describe_rows(1, own)}",
        accept_new_options=True,
    )
