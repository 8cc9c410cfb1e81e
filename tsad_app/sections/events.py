"""Detect's figures and table of events, and their downloads."""

import pandas as pd
import streamlit as st

from tsad_app import selection, verdicts
from tsad_app.downloads import download_button, table_downloads
from tsad_app.layout import event_columns
from tsad_app.locations import workspace
from tsad_app.navigation import button_to, go_to
from tsad_core import Result, exports
from tsad_core.evaluate import Truth, alarm_metrics, alarm_totals, event_spans
from tsad_core.figures import theme
from tsad_core.findings import rate_period
from tsad_core.report import lengths

_JUDGED = ("caught", "false_events", "precision", "recall", "far")
_JUDGED_ON_FAULTS_ALONE = ("caught", "unlabelled_events", "recall")
_MOST_ROWS_SHOWN = 10
_LEAST_FOR_A_RATE = 1 / 7  # of its period: twenty minutes say nothing about a week


def figures(result: Result, labels: pd.Series | None, every: bool) -> None:
    """The alarm's totals and the faults caught; with `every`, also the rate and how true the alarm is."""
    totals, (rows, period) = alarm_totals(result), rate_period(result.monitor.step)
    judged = {} if labels is None else alarm_metrics(result, labels)
    shown = [(metric.title, metric.text, metric.help) for metric in totals.values() if metric.defined]
    if every and (periods := result.score.count() / rows) >= _LEAST_FOR_A_RATE:
        rate = theme.number(totals["events"].value / periods, 2)
        shown.insert(1, (f"Events {period}", rate, "Counted over the time that was scored."))
    names = _JUDGED if judged and judged["false_events"].defined else _JUDGED_ON_FAULTS_ALONE
    known = [judged[name] for name in (names if every else names[:1]) if judged and judged[name].defined]
    shown += [(metric.title, metric.text, metric.help) for metric in known]
    for title, text, help in shown:
        st.metric(title, text, help=help, width="content")
    if every and not known:
        st.caption("Give events a verdict on Explain, or add labels on Data, to see how many are true.", width=260)


def event_list(result: Result, labels: pd.Series | None) -> None:
    number, span = selection.event(result), selection.dragged(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        if span or number:
            button_to("explain", "Explain the selected period" if span else f"Explain event {number:,}", primary=True)
        st.caption("Or click any event below." if number else "No events at this threshold. Drag it down to see some.")
        _downloads(result)
    if number is None:
        return
    table = _table(result, labels)
    meaning = st.column_config.TextColumn(help="What the labels and verdicts say of these rows.")
    clicked = st.dataframe(
        table,
        key="events",
        height=38 + 35 * min(len(table), _MOST_ROWS_SHOWN),
        hide_index=True,
        on_select="rerun",
        selection_mode="single-cell",
        column_config=event_columns(result) | {"Label": meaning},
    ).selection.cells
    if clicked and clicked[0][0] < len(table):
        selection.select_event(result, int(table["Event"].iloc[clicked[0][0]]))
        go_to("explain")


def _table(result: Result, labels: pd.Series | None) -> pd.DataFrame:
    review, described = verdicts.review(), result.data.descriptions
    events, timed = review.events(result) if len(review) else result.events, result.data.has_time
    table = {
        "Event": events.index,
        "Began": events["onset"].dt.tz_localize(None) if timed else events["first_row"],
        "Lasted": lengths(result, events["first_row"].tolist(), (events["last_row"] + 1).tolist()),
        "Peak score": events["peak"],
        "Most to blame": [_named(names, described) for names in events["sensors"]],
    }
    if result.data.runs is not None:
        table["Run"] = result.data.runs.iloc[events["first_row"]].astype(str).to_numpy()
    if labels is not None:
        truth = pd.Series(Truth.of(result, labels).judge(event_spans(result)), events.index)
        table["Label"] = truth.map({1: "Known fault", 0: "Healthy"}).fillna("Unlabelled")
    if len(review):
        table["Verdict"] = events["verdict"].str.capitalize()
    return pd.DataFrame(table)


def _named(sensors: tuple[str, ...], descriptions: dict[str, str]) -> str:
    """There is room to describe only the first."""
    if not sensors or not descriptions.get(sensors[0]):
        return ", ".join(sensors)
    return ", ".join([f"{sensors[0]} ({descriptions[sensors[0]]})", *sensors[1:]])


def _downloads(result: Result) -> None:
    review, model = verdicts.review(), workspace().models.path(str(selection.get("model")))
    with st.popover("Download", icon=":material/download:"):
        plain = {"type": "tertiary", "icon": None}
        table_downloads("Events", "events", lambda: exports.events_table(review.events(result)), **plain)
        table_downloads("Scores", "scores", lambda: exports.row_table(result.to_frame()), **plain)
        download_button("The model, as tuned", model.read_bytes, "model.tsad", **plain)
