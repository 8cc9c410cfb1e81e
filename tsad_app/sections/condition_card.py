"""A condition's card: its sentence, its sensor against what was expected, its limit, and what a person makes of it."""

from functools import partial

import numpy as np
import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.charts import time_chart
from tsad_app.sections import verdict_history
from tsad_app.sections.tuning import tune
from tsad_app.text import literal, sentence_html
from tsad_app.widgets import bound, select
from tsad_core import Monitor, Result, TsadError
from tsad_core.explain import ConditionExplanation, explained_conditions, judged_unit, sensor_sentence
from tsad_core.figures import RowSpan, deviation_figure, life, theme
from tsad_core.report import condition_line, condition_summary
from tsad_core.review import Review, about_sensor, noting

_LONGEST_NOTE = 2000
_MOST_STANDING = 4
_LIMIT_HELP = (
    "The lasting deviation that matters, above or below. It is saved with the model, and nothing is retrained."
)


def any_sensor(result: Result, review: Review, ranked: list[str]) -> None:
    """The selected sensor's card, whether or not it has a condition. It stays while its limit is dragged."""
    described = result.data.descriptions
    sensor = chosen if (chosen := selection.sensor()) in ranked else ranked[0]
    names = {name: f"{name} · {described[name]}" if described.get(name) else name for name in sorted(ranked)}
    select("Sensor", names, sensor, selection.select_sensor, "health-sensor", label_visibility="collapsed", width=380)
    number = selection.condition(result)
    _card(result, review, sensor, None if number is None else ConditionExplanation(result, number, review))


def one_of_all(result: Result, review: Review, rows: RowSpan | None = None) -> None:
    """A choice among the conditions, and its card. Those that stood during `rows` come first."""
    if not (conditions := explained_conditions(result, review)):
        return
    during = {one.number for one in conditions if rows and one.start < rows[1] and rows[0] < one.stop}
    ordered = {one.number: one for one in sorted(conditions, key=lambda one: one.number not in during)}
    names = {
        number: f"{one.sensor} {condition_line(one)}" + " · stood at this time" * (number in during)
        for number, one in ordered.items()
    }
    number = selection.condition(result) if selection.sensor() else None
    chosen = ordered[number] if number else next(iter(ordered.values()))

    def choose(number: int) -> None:
        selection.select_sensor(ordered[number].sensor, ordered[number].start)

    pressing = rows is None or bool(during) or conditions[0].is_open
    label = f"**Conditions**: {literal(' '.join(condition_summary(result)))}"
    if (box := st.expander(label, pressing, key=f"conditions-{pressing}", on_change="rerun")).open:
        with box:
            select("Condition", names, chosen.number, choose, "condition", label_visibility="collapsed", width=640)
            _card(result, review, chosen.sensor, chosen)


def standing(result: Result, review: Review, rows: RowSpan) -> None:
    """Beside an event's card: the conditions that it was judged on top of."""
    earlier = [one for one in explained_conditions(result, review) if one.facts["raised_row"] <= rows[0] < one.stop]
    if earlier:
        with st.container(gap="xsmall"):
            st.markdown("**Conditions that already stood**", help="Their cards are further down, and on Health.")
            for one in earlier[:_MOST_STANDING]:
                st.markdown(literal(f"{one.sensor}, since {one.wording.when(one.facts['onset'])}"))
            if len(earlier) > _MOST_STANDING:
                st.caption(f"And {len(earlier) - _MOST_STANDING:,} more.")


def _card(result: Result, review: Review, sensor: str, condition: ConditionExplanation | None) -> None:
    story, actions = st.columns([5, 2], gap="medium")
    with story:
        st.html(sentence_html(condition.sentence if condition else sensor_sentence(result, sensor)))
        _chart(result, sensor, condition)
    with actions:
        with st.container(border=True, gap="xsmall"):
            if condition:
                _confirm_and_note(condition)
            _other_notes(result, review, sensor, condition)
            verdict_history.popover(result.data, sensor=sensor)
        _limit(result, sensor)
        if condition and condition.is_open:
            _accept(condition)


def _chart(result: Result, sensor: str, condition: ConditionExplanation | None) -> None:
    if condition:
        side = condition.facts["peak"]
    else:
        side = (
            result.offsets_at(np.linspace(0, len(result.data) - 1, 500).astype(int))[sensor].agg(["min", "max"]).sum()
        )
    limit = float(np.copysign(result.monitor.limits[sensor], side))
    time_chart(
        lambda rows: deviation_figure(result, sensor, rows, dragged=limit, height=440),
        result.data,
        key="condition",
        rows=life(condition) if condition else None,
        threshold=limit,
        on_threshold=lambda level: _set_limit(sensor, abs(level)),
        hint="Drag the red line to change this sensor's limit.",
    )


def _confirm_and_note(condition: ConditionExplanation) -> None:
    own, key = next(iter(condition.verdicts), None), f"{selection.get('data')}-{condition.sensor}-{condition.start}"
    note = own.note if own else ""
    confirmed = bound(f"confirmed-{key}", bool(own and own.faulty), partial(_save_confirmation, condition))
    st.toggle("**Confirmed as a fault**", help="The report says so. The condition goes on standing.", **confirmed)
    notes = bound(f"condition-note-{key}", note, partial(_save_note, condition, note))
    st.text_input(
        "Note on the condition",
        placeholder="Note what was found, or planned",
        max_chars=_LONGEST_NOTE,
        label_visibility="collapsed",
        **notes,
    )


def _other_notes(result: Result, review: Review, sensor: str, condition: ConditionExplanation | None) -> None:
    """A new limit or an acceptance may remove a condition, but what was said of it stays in sight."""
    own = condition.verdicts[:1] if condition else []
    others = [one for one in about_sensor(review, result.data, sensor) if one not in own]
    if others:
        st.markdown("**Also said of this sensor**")
    elif not condition:
        st.caption("No notes on this sensor.")
    for one in others:
        began = theme.moment(result.index[one.bounds(result.data, slice(0, len(result.data)))[0]])
        st.caption(literal(" · ".join(filter(None, [f"From {began}", "Confirmed" * one.faulty, one.note]))))


def _limit(result: Result, sensor: str) -> None:
    monitor, unit = result.monitor, judged_unit(result, result.monitor.sensors.index(sensor))
    limit, label = monitor.limits[sensor], f"Limit ({literal(unit)})" if unit else "Limit"
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        typed = bound(f"limit-{sensor}", limit, partial(_set_limit, sensor))
        st.number_input(label, step=float(f"{limit / 10:.0e}"), format="%.3g", help=_LIMIT_HELP, **typed)
        learnt = sensor not in monitor.given_limits
        help = "Go back to the limit that was learnt from the healthy data."
        st.button(
            "Restore", icon=":material/undo:", help=help, disabled=learnt, on_click=_set_limit, args=[sensor, None]
        )


def _accept(condition: ConditionExplanation) -> None:
    result, offset = condition.result, float(condition.facts["offset"])
    since = result.index[condition.settled_at] if result.data.has_time else None
    reach = "in all rows, as this data has no times" if since is None else f"from {theme.moment(since)} on"

    def accepting(monitor: Monitor) -> Monitor:
        if monitor.accepted != result.monitor.accepted:  # offsets add up, so a stale one would count twice
            raise TsadError("Something was accepted or taken back in another tab. Look again, and then accept.")
        return monitor.accepting(condition.sensor, offset, since)

    def accept() -> None:
        selection.select_sensor(condition.sensor, condition.start)
        tune(accepting)

    st.button("Accept as the new normal", icon=":material/check:", width="stretch", on_click=accept)
    size = literal(f"{theme.signed(offset)} {condition.unit}".strip())
    st.caption(f"For a replaced sensor, say. The model then expects {size} {reach}. Health lets you take it back.")


def _set_limit(sensor: str, limit: float | None) -> None:
    if selection.sensor() != sensor:
        selection.select_sensor(sensor)
    tune(lambda monitor: monitor.limiting({sensor: limit}))


def _save_confirmation(condition: ConditionExplanation, confirmed: bool) -> None:
    aim = condition.result.data, condition.sensor, (condition.start, condition.stop)
    verdicts.change(lambda review: noting(review, *aim, verdict="fault" * confirmed))


def _save_note(condition: ConditionExplanation, shown: str, typed: str) -> None:
    aim = condition.result.data, condition.sensor, (condition.start, condition.stop)

    def change(review: Review) -> Review:
        stored = next((one.note for one in about_sensor(review, *aim)), "")
        return noting(review, *aim, note=verdicts.note_to_keep(stored, shown, typed))

    verdicts.change(change)
