"""Train page: which sensors are load and weather, and the lasting deviations that matter."""

from functools import partial

import streamlit as st

from tsad_app.locations import workspace
from tsad_app.plans import change_plan
from tsad_app.text import literal
from tsad_app.widgets import ListEdit, bound, bound_list, select
from tsad_core import TsadError
from tsad_core.workspace import DatasetEntry

_DRIVERS_HELP = "Load and weather, such as speed and outside air. They explain the others, and are never blamed."
_LIMITS_HELP = (
    "The lasting deviation that raises a condition, in the sensor's units. Empty is learnt from healthy data."
)


def form(healthy: DatasetEntry) -> None:
    """Both are kept with the healthy data."""
    plan, data = workspace().datasets.plan(healthy.id), workspace().datasets.load(healthy.id)
    drivers, limits, adding = plan.get("drivers", []), plan.get("limits", {}), f"limit-to-add-{healthy.id}"
    names = {name: " · ".join(filter(None, [name, data.descriptions.get(name)])) for name in [*data.sensors, *drivers]}

    def save_drivers(edit: ListEdit) -> None:
        if limited := [name for name in edit([]) if name in limits]:
            raise TsadError(f"{limited[0]} has a limit, and a driver can have none. Empty its limit first.")
        change_plan(healthy.id, "drivers", edit, [])

    def save_limit(sensor: str, limit: float | None) -> None:
        if limit is not None and limit <= 0:
            raise TsadError(f"The limit for {sensor} must be above 0. It holds both above and below.")
        given = {} if limit is None else {sensor: limit}
        change_plan(healthy.id, "limits", lambda old: {name: old[name] for name in old if name != sensor} | given, {})

    st.caption("Optional. They sharpen the search for slow faults, which the Health page shows.")
    left, right = st.columns(2)
    chosen = bound_list(f"drivers-{healthy.id}", drivers, save_drivers)
    left.multiselect("Drivers", names, format_func=names.__getitem__, placeholder="None", help=_DRIVERS_HELP, **chosen)
    with right:
        free = {name: text for name, text in names.items() if name not in drivers and name not in limits}
        add = partial(st.session_state.__setitem__, adding)
        select(
            "Set a limit for", free, None, add, "limited", index=None, placeholder="Choose a sensor", help=_LIMITS_HELP
        )
        for sensor in [*limits, *(name for name in free if name == st.session_state.get(adding))]:
            label = f"Limit for {literal(sensor)}" + (f" ({literal(unit)})" if (unit := data.units.get(sensor)) else "")
            typed = bound(f"given-limit-{sensor}", limits.get(sensor), partial(save_limit, sensor))
            st.number_input(label, value=None, format="%g", placeholder="Learnt", **typed)
