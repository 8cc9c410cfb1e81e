"""Data page: healthy periods, exclusions, the off rule and resampling, and how much data they leave."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app.locations import workspace
from tsad_app.plans import change_plan
from tsad_app.text import literal, notice, telling_errors
from tsad_app.widgets import bound
from tsad_core import Dataset, TsadError
from tsad_core.figures import RowSpan, theme
from tsad_core.ingest import read_time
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
                for at, end in enumerate(("from", "to")):
                    typed = bound(key + end, str(span[at]), partial(_edit_span, choice, kind, span, at))
                    st.text_input(f"{name} {end}", label_visibility="collapsed", **typed)
                remove: dict[str, Any] = {"on_click": _change_spans, "args": [choice, kind], "kwargs": {"remove": span}}
                st.button("Remove", key, type="tertiary", icon=":material/close:", **remove)
    whole = (0, len(choice.data))
    help = "Adds the whole recording as a healthy period, for you to type its ends."
    st.button("Type a period", help=help, icon=":material/add:", on_click=mark, args=[choice, "ranges", whole])


def _edit_span(choice: Choice, kind: str, old: list[Any], at: int, typed: str) -> None:
    time = read_time(typed, choice.data, end=at == 1)
    span = [*old[:at], _written(time) if isinstance(time, pd.Timestamp) else time, *old[at + 1 :]]
    span_rows(choice.data.frame.index[:1], [(span[0], span[1])])  # refuses one that ends before it starts
    _change_spans(choice, kind, add=span, remove=old)


@telling_errors()
def _change_spans(choice: Choice, kind: str, add: list[Any] | None = None, remove: list[Any] | None = None) -> None:
    def change(spans: list[list[Any]]) -> list[list[Any]]:
        if remove and remove not in spans:
            raise TsadError("That period was changed in another tab. It is shown as it stands now.")
        return sorted([*(span for span in spans if span not in (add, remove)), *filter(None, [add])])

    change_plan(choice.id, kind, change, [])


def _written(time: pd.Timestamp) -> str:
    """By the plant's wall clock, with an offset only in the second pass of an hour that comes twice."""
    return str(time if time.fold else time.tz_localize(None))


def _off_rule(choice: Choice) -> None:
    per_row = choice.step / _MINUTE if choice.step else 1
    unfinished = st.session_state.setdefault(f"off-unfinished-{choice.id}", {})  # until it has a sensor and a limit

    def parts_of(rule: OffRule | None) -> dict[str, Any]:
        return asdict(rule) if rule else {"sensor": None, "below": True, "limit": None, "hold": 0} | unfinished

    def save(part: str, value: Any) -> None:
        def change(text: str | None) -> str | None:
            parts = parts_of(OffRule.parse(text) if text else None) | {part: value}
            unfinished.clear()
            if parts["sensor"] is None or parts["limit"] is None:
                unfinished.update(parts)
                return None
            wait = f" for {parts['hold']}" if parts["hold"] else ""
            return f"{parts['sensor']} {'<' if parts['below'] else '>'} {parts['limit']:.12g}{wait}"

        change_plan(choice.id, "off", change)

    def save_wait(wait: float) -> None:
        save("hold", wait and (f"{wait:.10g}min" if choice.step else round(wait)))

    def binding(part: str) -> dict[str, Any]:
        return bound(f"off-{part}-{choice.id}", parts[part], partial(save, part))

    parts = parts_of(choice.rule)
    hold, unit = parts["hold"], choice.data.units.get(parts["sensor"] or "")
    wait = int(hold) * per_row if str(hold).isdigit() else nanoseconds(hold, "The wait") / _MINUTE
    st.markdown("**When the machine is off**", help="Off time is neither trained on nor scored, in any later file too.")
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.selectbox("Off while", choice.data.sensors, None, placeholder="Never", **binding("sensor"))
        idle, sides = parts["sensor"] is None, {True: "under", False: "over"}
        st.selectbox("is", sides, format_func=sides.__getitem__, width=95, disabled=idle, **binding("below"))
        number: dict[str, Any] = {"format": "%g", "width": 105, "disabled": idle}
        st.number_input(f"limit ({literal(unit)})" if unit else "limit", value=None, **number, **binding("limit"))
        label = f"and after ({'min' if choice.step else 'rows'})"
        st.number_input(label, 0.0, 1e6, step=1.0, **number, **bound(f"off-wait-{choice.id}", float(wait), save_wait))


def _resampling(choice: Choice, own: int) -> None:
    def save(step: str | None) -> None:
        if step and nanoseconds(step, "The step") <= own:
            raise TsadError(f"Choose a step longer than the data's own, {describe_rows(1, own)}.")
        workspace().datasets.update_plan(choice.id, step=step)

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
