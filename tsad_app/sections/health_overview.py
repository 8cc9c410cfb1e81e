"""Health page: how the machine stands, its sensors by weeks, and its conditions."""

from functools import partial

import pandas as pd
import streamlit as st

from tsad_app import jobs, selection
from tsad_app.charts import time_chart
from tsad_app.downloads import table_downloads
from tsad_app.navigation import button_to
from tsad_app.prerequisites import empty_state
from tsad_app.sample import offer_months
from tsad_app.sections.tuning import tune
from tsad_app.text import literal, notice
from tsad_app.widgets import paged
from tsad_core import Monitor, Result, TsadError, exports
from tsad_core.engine import NO_CONDITIONS, Acceptance
from tsad_core.explain import explained_conditions, judged_unit, outlook_sentences
from tsad_core.figures import health_figure, theme
from tsad_core.plurals import counted
from tsad_core.prepare import listed
from tsad_core.report import condition_line, condition_summary, conditions_table
from tsad_core.review import Review

_SENSORS_AT_FIRST, _MOST_SENSORS = 12, 100
_CONDITIONS_A_PAGE = 4


def offer_retraining() -> None:
    if job := jobs.followed():
        jobs.watch(job.id)
        return
    with empty_state("This model has no conditions", NO_CONDITIONS):
        button_to("review", "Retrain it on Review", primary=True)
        button_to("train", "Train a new model")


def summary(result: Result) -> None:
    """What stands now, where trends are heading, and what could not be judged."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{literal(' '.join(condition_summary(result)))}**", width="stretch")
        button_to("detect", f"{counted(len(result.events), 'event')} on Detect")
        offer_months()
    if outlook := outlook_sentences(result):
        notice("\n".join(outlook))
    if len(messages := result.notices["message"]):
        notice(messages.iloc[0] + f" Detect lists {len(messages) - 1:,} more." * (len(messages) > 1), "warning")


def heatmap(result: Result, ranked: list[str]) -> None:
    shown, chart = ranked[:_SENSORS_AT_FIRST], st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(shown) < len(ranked) and st.toggle(f"All {len(ranked):,} sensors", key="all-sensors"):
            shown = paged(ranked, _MOST_SENSORS, "sensors-page")
        if drivers := result.monitor.drivers:
            st.caption(f"Load and weather, not judged: {literal(listed(drivers))}")

    def select(row: int, line: int) -> None:
        selection.select_sensor(shown[min(max(line, 0), len(shown) - 1)], row)

    with chart:
        draw = partial(health_figure, result, shown, selected=selection.sensor() or ranked[0])
        hint = "Strong colours are beyond the sensor's limit. Click a sensor for its card, below."
        time_chart(draw, result.data, key="health", on_cell=select, hint=hint)


def worst_conditions(result: Result, review: Review) -> None:
    help = (
        "A condition is one sensor reading off for a long time. Those that still stand come first, by size in limits."
    )
    st.markdown("**Conditions, worst first**", help=help)
    if not (conditions := explained_conditions(result, review)):
        st.caption("None in this data.")
    chosen = selection.condition(result)
    with st.container(gap="xsmall"):
        for one in paged(conditions, _CONDITIONS_A_PAGE, f"conditions-page-{len(conditions)}"):
            st.button(
                f"**{literal(one.sensor)}**  \n{literal(condition_line(one))}",
                key=f"listed-condition-{one.number}",
                type="secondary" if one.number == chosen else "tertiary",
                width="stretch",
                wrap=True,
                on_click=selection.select_sensor,
                args=[one.sensor, one.start],
            )


def accepted(result: Result) -> None:
    """What has been accepted as the new normal. Each sensor's latest can be taken back."""
    if not (acceptances := result.monitor.accepted):
        return
    st.subheader("Accepted as normal", anchor=False)
    latest = {one.sensor: at for at, one in enumerate(acceptances)}
    for at, one in enumerate(acceptances):
        size = f"{theme.signed(one.offset)} {judged_unit(result, result.monitor.sensors.index(one.sensor))}".strip()
        since = "in all rows" if one.since is None else f"from {theme.moment(pd.Timestamp(one.since))}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(literal(f"{one.sensor}: {size} {since}"), width="content")
            if latest[one.sensor] == at:
                revoke = partial(_without, one)
                st.button(
                    "Take back", f"revoke-{at}", type="tertiary", icon=":material/undo:", on_click=tune, args=[revoke]
                )


def downloads(result: Result, review: Review) -> None:
    with st.container(horizontal=True):
        table_downloads("Conditions", "conditions", lambda: conditions_table(result, review))
        table_downloads("Expected values", "expected", lambda: exports.expected_table(result))


def _without(acceptance: Acceptance, monitor: Monitor) -> Monitor:
    """Another tab may have taken it back already, or accepted more."""
    if [one for one in monitor.accepted if one.sensor == acceptance.sensor][-1:] != [acceptance]:
        raise TsadError(f"What is accepted for {acceptance.sensor} has changed in another tab. Nothing was taken back.")
    return monitor.revoking(acceptance.sensor)
