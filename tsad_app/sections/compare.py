"""The parts of the Compare page."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tsad_app import charts, jobs, selection
from tsad_app.downloads import download_button
from tsad_app.locations import workspace
from tsad_app.navigation import button_to, go_to
from tsad_app.prerequisites import result_key, scored
from tsad_app.text import notice
from tsad_core import Result, TsadError
from tsad_core.evaluate import BASELINE, METRICS, Comparison, Truth, check_rows, compare, event_spans
from tsad_core.exports import table_bytes
from tsad_core.figures import curves_figure, scores_figure, theme
from tsad_core.workspace import ModelEntry, baseline_job, find_baseline

_BASELINE_NAME = "PCA baseline"
_BEST = theme.faded(theme.HEALTHY, 0.12)
_MOST_OTHERS = 4
_MOST_LISTED = 2000


def choose_models() -> list[ModelEntry]:
    """At first, the newest models of other kinds that learnt from the same data."""
    current = workspace().models.entry(str(selection.get("model")))
    others = {entry.id: entry for entry in workspace().models.all() if entry.id != current.id}
    if not others:
        button_to("train", "Train another model to compare")
        return []
    siblings = {entry.kind: id for id, entry in reversed(others.items()) if entry.dataset == current.dataset}
    chosen = st.multiselect(
        "Compare with",
        others,
        [id for kind, id in siblings.items() if kind not in (current.kind, BASELINE)][:2],
        format_func=lambda id: others[id].name,
        max_selections=_MOST_OTHERS,
        placeholder="Only the baseline",
        help="The baseline is PCA, trained on the same healthy rows as the model selected in the sidebar.",
    )
    return [others[id] for id in chosen]


def choose_budget(result: Result, labels: pd.Series | None) -> int | None:
    help = (
        "A model with a lower threshold catches more and raises more false events. With an equal budget, each "
        "threshold is set, without labels, to give at most the same number of events in this data."
    )
    options = ["Each model's own", "Equal budget"]
    own = len(event_spans(result))
    fair = options[1 if own and not Truth.of(result, labels).surveyed else 0]  # else the lowest threshold would win
    if st.segmented_control("Thresholds", options, default=fair, required=True, help=help) == options[0]:
        return None
    return st.number_input("Events for each model", 1, max(own, 100_000), max(own, 1), help=help, width=180)


def comparison_of(result: Result, others: list[ModelEntry], labels: pd.Series | None, budget: int | None) -> Comparison:
    """A model that can't be compared is left out, with a notice."""
    current, data = workspace().models.entry(str(selection.get("model"))), str(selection.get("data"))
    results, keys = {current.name: result}, [result_key()]
    for entry in others:
        try:
            check_rows({current.name: result, entry.name: (other := scored(entry.id, data))})
            results[entry.name] = other
            keys.append(workspace().results.key(entry.id, data))
        except TsadError as error:
            notice(f"{entry.name} is left out. {error}", "warning")
    if current.kind != BASELINE and (baseline := _baseline(current.id, data)):
        results[_BASELINE_NAME + " " * (_BASELINE_NAME in results)] = baseline
    marks = labels if labels is None else hashlib.sha1(labels.to_numpy(np.float32).tobytes()).hexdigest()
    key = repr((keys, [(name, one.monitor.policy) for name, one in results.items()], marks, budget))
    return _compared(key, results, labels, budget)


def headline(comparison: Comparison) -> None:
    """What the models agree on, in a sentence."""
    raised = comparison.agreement
    if raised.empty or len(comparison.results) < 2:
        return
    everyone = "both" if len(comparison.results) == 2 else f"all {len(comparison.results)}"
    alone = int((raised.sum(axis=1) == 1).sum())
    st.markdown(
        f"Periods with an event from {everyone} models: **{raised.all(axis=1).sum():,} of {len(raised):,}**. "
        f"From one alone: **{alone:,}**.",
        help="Of the periods in which at least one model has an event. Overlapping events make one.",
    )


def scores(comparison: Comparison) -> None:
    hint = "Each model has its own scale, so compare shapes and events, not heights."
    charts.time_chart(lambda rows: scores_figure(comparison, rows), comparison.first.data, key="scores", hint=hint)


def metrics(comparison: Comparison) -> None:
    labelled = comparison.truth.known.any()
    shown = next(iter(comparison.metrics.values()))
    meanings = "\n\n".join(f"**{metric.title}.** {METRICS[name][1]}" for name, metric in shown.items())
    st.subheader("Against the labels" if labelled else "Alarms", anchor=False, help=meanings)
    table, curves = st.columns([1.25, 1], gap="medium") if comparison.curves else (st.container(), None)
    with table:
        frame = comparison.table(text=True).set_axis(_short_names(comparison), axis=1).rename_axis("Metric")
        defined = comparison.table().notna().any(axis=1).to_numpy()  # the notes name the rest
        marks = np.where(comparison.leaders()[defined], f"font-weight: bold; background-color: {_BEST}", "")
        st.dataframe(frame[defined].style.apply(lambda _: marks, axis=None), height="content")
        if comparison.leaders().any():
            st.caption("The best of each row is in bold.")
    if curves:
        with curves:
            charts.show(curves_figure(comparison, _short_names(comparison)), "curves")
            st.caption("Lines try every threshold. Dots are the alarms as they stand.")
    extra = [] if labelled else ["Add labels, or give verdicts on events, to see which model is right."]
    if notes := comparison.notes + extra:
        notice("\n".join(notes))
    numbers = comparison.table().reset_index()
    download_button("Metrics as CSV", lambda: table_bytes(numbers), "metrics.csv")


def agreement(comparison: Comparison) -> None:
    if not len(findings := comparison.findings[:_MOST_LISTED]):
        return
    st.subheader("Who raised what", anchor=False)
    index, raised = comparison.first.data.frame.index, comparison.agreement[:_MOST_LISTED]
    table: dict[str, Any] = {
        "From": [theme.moment(place) for place in index[findings[:, 0]]],
        "To": [theme.moment(place) for place in index[findings[:, 1] - 1]],
        "Raised by": [f"{count} of {raised.shape[1]}" for count in raised.sum(axis=1)],
    }
    if comparison.truth.known.any():
        judged = comparison.truth.judge(findings)
        table["Label"] = np.select([judged == 1, judged == 0], ["Known fault", "Healthy"], "Unlabelled")
    ticks = raised.set_axis(_short_names(comparison), axis=1).map(lambda flag: "✓" if flag else "")
    cut = f" These are the first {_MOST_LISTED:,}." if len(comparison.findings) > _MOST_LISTED else ""
    st.caption(f"Select a row to open it on the Explain page.{cut}")
    frame = pd.concat([pd.DataFrame(table), ticks.rename(columns=lambda name: name + " " * (name in table))], axis=1)
    picked = st.dataframe(frame, hide_index=True, on_select="rerun", selection_mode="single-row")
    for row in picked["selection"]["rows"]:
        selection.select_rows(tuple(findings[row].tolist()))
        go_to("explain")


def _short_names(comparison: Comparison) -> list[str]:
    """Without the " on <data>" that default names share, if that still tells them apart."""
    short = [name.partition(" on ")[0] for name in comparison.results]
    return short if len(set(short)) == len(short) else list(comparison.results)


def _baseline(model: str, data: str) -> Result | None:
    """None while its job runs, or if there can be none. The page then says which."""
    if baseline := find_baseline(workspace(), model, data):
        return baseline
    if (job := baseline_job(workspace(), model, data)).live:
        jobs.watch(job.id)
    elif not (baseline := find_baseline(workspace(), model, data)):  # it may have just finished
        notice(f"There is no baseline. {job.outcome.get('why', job.error)}", "warning")
        if "why" not in job.outcome and st.button("Train the baseline"):
            baseline_job(workspace(), model, data, again=True)
            st.rerun()
    return baseline


@st.cache_resource(max_entries=4, show_spinner="Comparing")
def _compared(key: str, _results: dict[str, Result], _labels: pd.Series | None, budget: int | None) -> Comparison:
    comparison = compare(_results, _labels, budget) if budget else Comparison(dict(_results), _labels, None)
    _ = comparison.metrics  # under the spinner
    return comparison
