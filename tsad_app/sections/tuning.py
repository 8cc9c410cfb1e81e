"""The alarm policy and the alarm budget. Every change is saved with the model at once."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import streamlit as st

from tsad_app import selection
from tsad_app.locations import workspace
from tsad_app.text import tell, telling_errors
from tsad_app.widgets import bound
from tsad_core import Monitor
from tsad_core.figures import time_unit
from tsad_core.findings import rate_period

BUDGET_HELP = "How many false events the operators will put up with. The threshold is set from held-out healthy data."
_DELAYS = {
    "on_delay": (
        "Raise after",
        "On-delay: the score must stay above the threshold this long before the alarm is raised.",
    ),
    "off_delay": (
        "Clear after",
        "Off-delay: the score must stay below the deadband this long before the alarm clears.",
    ),
    "merge": ("Merge within", "Alarms at most this far apart count as one event."),
}


@telling_errors()
def tune(change: Callable[[Monitor], Monitor]) -> None:
    workspace().models.tune(str(selection.get("model")), change)


def policy_form(monitor: Monitor) -> None:
    policy, columns = monitor.policy, iter(st.columns(6))

    def field(name: str, label: str, help: str, value: float, stored: Callable[[float], Any], **limits: Any) -> None:
        def save(typed: float) -> None:
            tune(lambda monitor: monitor.tuned(**{name: stored(typed)}))

        shown = float(f"{value:.12g}")  # 100 times 0.14 is not quite 14
        next(columns).number_input(label, help=help, **bound(f"policy-{name}", shown, save), **limits)

    threshold = {"step": float(f"{abs(policy.threshold) / 10 or 0.1:.0e}"), "format": "%.4g"}
    field("threshold", "Threshold", "A score above this counts towards an alarm.", policy.threshold, float, **threshold)
    help = "An alarm holds until the score falls this far below the threshold, so that it doesn't flicker."
    percent = {"min_value": 0.0, "max_value": 100.0, "step": 5.0, "format": "%g"}
    field("deadband", "Deadband (%)", help, 100 * policy.deadband, lambda typed: typed / 100, **percent)
    unit, size = time_unit(monitor.step)
    row = (monitor.step or 1) / size

    def duration(typed: float) -> int | str:
        return np.format_float_positional(typed, 6, trim="-") + unit if monitor.step else round(typed)

    for (name, (label, help)), rows in zip(_DELAYS.items(), policy.delays(monitor.step), strict=True):
        field(name, f"{label} ({unit})", help, rows * row, duration, min_value=0.0, step=row, format="%g")
    help = "A score this many times the threshold raises the alarm at once, without the wait."
    field("extreme", "At once above (×)", help, policy.extreme, float, min_value=1.0, step=1.0, format="%g")
    _budget_and_reset(monitor)


def _budget_and_reset(monitor: Monitor) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Alarm budget: false events {rate_period(monitor.step)[1]}"
        events = st.number_input(label, 0.01, 10_000.0, 2.0, 1.0, "%g", help=BUDGET_HELP, width=290)
        st.button("Set the threshold from it", on_click=_meet_budget, args=[monitor, events])
        st.space("stretch")
        default = monitor.default_policy
        st.button(
            "Restore the defaults",
            icon=":material/undo:",
            disabled=monitor.policy == default,
            on_click=tune,
            args=[lambda monitor: monitor.tuned(**asdict(default))],
        )


def _meet_budget(monitor: Monitor, events: float) -> None:
    budget = monitor.budget(events)
    tune(lambda monitor: monitor.tuned(threshold=budget.threshold))
    tell(budget.message, "success" if budget.supported else "warning")
