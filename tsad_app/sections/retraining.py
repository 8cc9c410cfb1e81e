"""Drift, and retraining from the review, with the old and the new model side by side before the user switches."""

import pandas as pd
import streamlit as st

from tsad_app import charts, jobs, selection
from tsad_app.locations import workspace
from tsad_app.prerequisites import result_key, scored
from tsad_app.text import literal, notice, showing_errors, tell
from tsad_core import Monitor, Result
from tsad_core.evaluate import METRICS
from tsad_core.explain import drift
from tsad_core.figures import score_figure, theme
from tsad_core.prepare import describe_rows
from tsad_core.retraining import Lesson, before_and_after
from tsad_core.review import Review
from tsad_core.workspace import ModelEntry, latest_retraining, learnt_data, start_retraining

_MOST_DRIFTED = 8
_SLACK = 0.05  # of the rows: alarms that clear a little sooner or later are no loss
_DRIFT_HELP = (
    "Judged on the last third of the data, without confirmed faults and planned work. A sensor has drifted if its "
    "median is more than 1.5 standard deviations from its healthy mean, or a quarter of its readings are outside "
    "its healthy range."
)
_THRESHOLD_HELP = "A retraining moves the new threshold from its default as far as the old one was moved from its own."
_QUIET_HELP = (
    "Also learn the time with no alarm and no condition. It helps with drift, but a missed fault would be learnt too."
)


def drifted(result: Result, review: Review) -> None:
    st.subheader("Drift", anchor=False, help=_DRIFT_HELP)
    if (messages := drift(result, review)["message"]).empty:
        st.caption("No sensor has drifted from the training data.")
        return
    more = [f"So have {len(messages) - _MOST_DRIFTED:,} more."] if len(messages) > _MOST_DRIFTED else []
    notice("\n".join([*messages[:_MOST_DRIFTED], *more]), "warning")


def retrain(result: Result, review: Review) -> None:
    st.subheader("Retrain", anchor=False)
    old, data = workspace().models.entry(str(selection.get("model"))), str(selection.get("data"))
    job = latest_retraining(workspace(), old.id, data)
    if job and job.live:
        jobs.watch(job.id)
        return
    new = workspace().models.find(job.outcome.get("retrained") if job else None)
    if job and job.state == "failed":
        notice(job.error, "error")
    with showing_errors():
        _start(result, review, old, data, again=new is not None)
    if new:
        _compare(result, scored(new.id, data), review, new)


def _start(result: Result, review: Review, old: ModelEntry, data: str, again: bool) -> None:
    datasets = workspace().datasets
    if (healthy := datasets.find(old.dataset)) is None:
        label = "This model's healthy data is not in the workspace. Which data stands for it?"
        healthy = st.selectbox(label, datasets.all(), None, format_func=lambda entry: entry.name, width=520)
    if healthy is None:
        return
    said, controls = st.empty(), st.container(horizontal=True, vertical_alignment="center")
    button, key = controls.container(width="content"), f"quiet-{old.id}-{data}"
    quiet = controls.checkbox("Also learn the quiet time", key=key, help=_QUIET_HELP, persist_state="session")
    with st.spinner("Finding what there is to learn"):
        key = repr((result_key(), result.monitor.policy, datasets.key(healthy.id), review, quiet))
        added, dropped = _lesson(key, result, review, old.id, healthy.id, quiet) if review or quiet else (0, 0)
    more, less = (describe_rows(rows, result.monitor.step) for rows in (added, dropped))
    said.markdown(
        f"Trains the model again on what it has learnt from {literal(healthy.name)}"
        + f", plus {more} of this data" * bool(added)
        + f", without {less} judged abnormal" * bool(dropped)
        + ("." if result.monitor.has_conditions else ". That also lets it find conditions.")
        if (possible := bool(added or dropped or not result.monitor.has_conditions))
        else "There is nothing new to learn. Mark an event as a false alarm, or also learn the quiet time."
    )
    label, kind = ("Retrain again", "secondary") if again else ("Retrain from the verdicts", "primary")
    if button.button(label, type=kind, icon=":material/model_training:", disabled=not possible):  # type: ignore[arg-type]
        start_retraining(workspace(), old.id, healthy.id, data, quiet)
        st.rerun()


@st.cache_resource(max_entries=8, show_spinner=False)
def _lesson(key: str, _result: Result, _review: Review, model: str, healthy: str, quiet: bool) -> tuple[int, int]:
    lesson = Lesson.of(learnt_data(workspace(), model, healthy), _result, _review, quiet)
    return int(lesson.added.sum()), int(lesson.dropped.sum())


def _compare(old: Result, new: Result, review: Review, entry: ModelEntry) -> None:
    table, labels = before_and_after(old, new, review), review.labels(old.data)
    if losses := _losses(table):
        notice(" ".join(["The new model does worse against the labels and verdicts.", *losses]), "warning")
    for column, name, result in zip(st.columns(2), ("old", "new"), (old, new), strict=True):
        with column, st.container(border=True):
            st.markdown(f"**{name.capitalize()} model** · {_threshold(result.monitor)}", help=_THRESHOLD_HELP)
            _measures(table[name].to_dict())
            charts.show(score_figure(result, labels=labels, height=270), key=f"{name}-model")
    st.caption("The new model has learnt from this very history, so it may do less well on the next.")
    st.button("Switch to the new model", type="secondary" if losses else "primary", on_click=_switch, args=[entry])


def _threshold(monitor: Monitor) -> str:
    threshold, default = (theme.number(policy.threshold, 3) for policy in (monitor.policy, monitor.default_policy))
    return f"threshold {threshold}, " + ("its default" if threshold == default else f"moved from {default}")


def _losses(table: pd.DataFrame) -> list[str]:
    caught, now_caught = table.loc["faults caught"]
    losses = [f"It catches {now_caught:,.0f} of the faults, not {caught:,.0f}."] * bool(now_caught < caught)
    for measure, sign in (("recall", 1), ("false alarm rate", -1)):
        old, new = table.loc[measure]
        if sign * (old - new) > _SLACK:
            losses.append(f"Its {measure} is {theme.percent(new)}, not {theme.percent(old)}.")
    return losses


def _measures(counts: dict[str, float]) -> None:
    def of(part: str, whole: str) -> str:
        return f"{counts[part]:,.0f} of {counts[whole]:,.0f}"

    unjudged = f"{counts['events without a verdict']:,.0f} of them have no verdict."
    measures = (
        ("Events", f"{counts['events']:,.0f}", f"On this data. {unjudged}"),
        ("Faults caught", of("faults caught", "confirmed faults"), "Known from labels or verdicts."),
        ("False alarms", of("false alarms still raised", "known false alarms"), "Known ones that it still raises."),
    )
    shares = [
        (METRICS[metric][0], theme.percent(counts[row]), METRICS[metric][1])
        for metric, row in (("in_alarm", "time in alarm"), ("recall", "recall"), ("far", "false alarm rate"))
        if pd.notna(counts[row])
    ]
    with st.container(horizontal=True, gap="medium"):
        for label, value, help in (*measures, *shares):
            st.metric(label, value, help=help, width="content")


def _switch(entry: ModelEntry) -> None:
    selection.select_model(entry.id)
    tell(f"Switched to {entry.name}. The old model is still in the sidebar's list.", "success")
