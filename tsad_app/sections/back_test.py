"""Compare's back-test: the maintenance log, the warning that each failure had, and what led to nothing."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import IO

import pandas as pd
import streamlit as st

from tsad_app import charts, selection
from tsad_app.downloads import table_downloads
from tsad_app.locations import workspace
from tsad_app.navigation import go_to
from tsad_app.text import literal, showing_errors, tell, telling_errors
from tsad_app.uploads import take_upload
from tsad_app.widgets import kept, paged
from tsad_core import Result
from tsad_core.evaluate import BackTest, Comparison, Failure, back_test, read_failures
from tsad_core.figures import back_test_figure
from tsad_core.ingest import read_time

_DOCUMENT = "failures"
_LISTED_A_PAGE = 8
_HELP = (
    "Give the dates on which the machine failed. Each event and condition that was raised before a failure, and was "
    "still on within the horizon before it, is a warning. Nothing is fitted on the log."
)
_SENSORS_HELP = "Names or patterns such as `Gen_*`, with commas between. Only findings that name one of them count."


def show(result: Result, comparison: Comparison) -> None:
    st.subheader("Against the maintenance log", anchor=False, help=_HELP)
    failures = [Failure(**entry) for entry in workspace().datasets.document(_data(), _DOCUMENT, [])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _adding(result)
        if not failures:
            st.caption("Add the dates of past failures, to see how much warning you would have had.")
            return
        _removing(failures)
        horizon = _horizon(result)
    with showing_errors():
        test = back_test(result, failures, horizon)
        st.markdown(f"**{test.summary[0]}** {' '.join(test.summary[1:])}")
        charts.time_chart(partial(back_test_figure, test, result.data), result.data, key="back-test")
        st.dataframe(test.failures_table(text=True), hide_index=True, placeholder="–")
        _led_to_nothing(test)
        _models(comparison, failures, horizon)
        with st.container(horizontal=True):
            table_downloads("Warnings", "warnings", test.failures_table)
            table_downloads("Findings", "findings", test.findings_table)


def _adding(result: Result) -> None:
    with st.popover("Import a log", icon=":material/upload:"):
        label = "A CSV or Excel file with a column of dates, and optionally component and sensors"
        take_upload(label, "log-file", lambda _, file: _import(result, file))
    with st.popover("Add a failure", icon=":material/add:"), st.form("failure", border=False):
        st.text_input("When it failed" if result.data.has_time else "The row at which it failed", key="failure-time")
        st.text_input("Component", key="failure-component", placeholder="Optional")
        st.text_input("Its sensors", key="failure-sensors", placeholder="Optional", help=_SENSORS_HELP)
        st.form_submit_button("Add to the log", type="primary", on_click=_add_typed, args=[result])


def _removing(failures: list[Failure]) -> None:
    with st.popover("Remove", icon=":material/close:"):
        for failure in paged(failures, _LISTED_A_PAGE, f"log-page-{len(failures)}"):
            label = literal(_described(failure))
            removing = partial(_remove, failure)
            st.button(label, f"remove-{failure}", icon=":material/close:", type="tertiary", on_click=removing)


def _horizon(result: Result) -> int | str | None:
    timed, binding = result.data.has_time, kept(f"horizon-{_data()}", None)
    label, least = ("Horizon (days)", 0.001) if timed else ("Horizon (rows)", 1.0)
    length = st.number_input(label, least, 1e5, None, 1.0, "%g", placeholder="Usual", width=150, **binding)
    return None if length is None else f"{length:f}D" if timed else round(length)


def _led_to_nothing(test: BackTest) -> None:
    if (findings := test.led_to_nothing).empty:
        return
    with st.expander(f"Findings that led to nothing: {len(findings):,}"):
        st.caption("Select a row to open it on the Explain page. The log may also lack a failure.")
        table = test.findings_table(text=True).loc[findings.index].drop(columns="Outcome")
        for row in st.dataframe(table, hide_index=True, on_select="rerun", selection_mode="single-row").selection.rows:
            selection.select_rows((int(findings["raised_row"].iloc[row]), int(findings["last_row"].iloc[row]) + 1))
            go_to("explain")


def _models(comparison: Comparison, failures: list[Failure], horizon: int | str | None) -> None:
    if len(comparison.results) > 1:
        st.caption("Every model, under the thresholds chosen above:")
        totals = {name: back_test(result, failures, horizon).totals for name, result in comparison.results.items()}
        st.dataframe(pd.DataFrame(totals).T.rename_axis("Model"))


def _import(result: Result, file: IO[bytes]) -> None:
    failures = read_failures(file, result.data)
    _add(result, failures)
    tell(f"Failures imported: {len(failures):,}.", "success")


@telling_errors()
def _add_typed(result: Result) -> None:
    failure = Failure(*(st.session_state[f"failure-{part}"].strip() for part in ("time", "component", "sensors")))
    time = read_time(str(failure.time), result.data)
    _add(result, [replace(failure, time=time if isinstance(time, int) else str(time))])
    st.session_state["failure-time"] = ""


def _add(result: Result, failures: list[Failure]) -> None:
    back_test(result, failures)  # refuses a sensor or a run that the data lacks
    _change(lambda log: list(dict.fromkeys([*log, *failures])))


@telling_errors()
def _remove(failure: Failure) -> None:
    _change(lambda log: [other for other in log if other != failure])
    tell(f"Removed from the log: {_described(failure)}")


def _described(failure: Failure) -> str:
    return " · ".join(filter(None, [str(failure.time), failure.component, *failure.sensors]))


def _change(how: Callable[[list[Failure]], list[Failure]]) -> None:
    def change(log: list[dict]) -> list[dict]:
        return [asdict(failure) for failure in how([Failure(**entry) for entry in log])]

    workspace().datasets.update_document(_data(), _DOCUMENT, change, [])


def _data() -> str:
    return str(selection.get("data"))
