"""Data page: sensors that are worked out from others."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from tsad_app.locations import workspace
from tsad_app.sections.healthy_data import Choice
from tsad_app.text import literal, telling_errors
from tsad_app.widgets import bound, releasable
from tsad_core.prepare import FUNCTIONS, Plan
from tsad_core.workspace import digest

_HELP = (
    f"Use `+ - * / ^`, brackets, comparisons and the functions {', '.join(FUNCTIONS)}. "
    "Put an awkward name between backticks."
)


def controls(choice: Choice) -> None:
    st.caption("A calculated tag is monitored like any sensor, and is worked out afresh in every later file.")
    for name, formula in choice.plan.calculated.items():
        key = f"calculated-{digest(choice.id, name)}"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(literal(name), width=200)
            typed = bound(key, formula, partial(_save, choice, name))
            st.text_input(f"Formula of {literal(name)}", label_visibility="collapsed", **typed)
            remove = releasable(f"remove-{key}", partial(_remove, choice, name))
            st.button("Remove", f"remove-{key}", type="tertiary", icon=":material/close:", on_click=remove)
    keys = [f"new-calculated-{part}-{choice.id}" for part in ("name", "formula")]

    @telling_errors()
    def add() -> None:
        name, formula = (st.session_state[key] for key in keys)
        _save(choice, name.strip() or formula.strip(), formula)
        st.session_state.update(dict.fromkeys(keys, ""))

    with st.form("calculated", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.text_input("Name", key=keys[0], placeholder="Rise", width=200)
        st.text_input("Formula", key=keys[1], placeholder="outlet - inlet", help=_HELP)
        st.form_submit_button("Add tag", icon=":material/add:", on_click=releasable(keys[0], add))


def _save(choice: Choice, name: str, formula: str) -> None:
    _change(choice, lambda plan: plan | {"calculated": plan.get("calculated", {}) | {name: formula.strip()}})


@telling_errors()
def _remove(choice: Choice, name: str) -> None:
    """With the choices that were made for it. A formula that needs it must go first."""

    def without(part: Any) -> Any:
        return (
            {key: value for key, value in part.items() if key != name}
            if isinstance(part, dict)
            else [key for key in part if key != name]
        )

    named = ("calculated", "kinds", "actions", "limits", "drivers")
    _change(choice, lambda plan: plan | {field: without(plan[field]) for field in named if field in plan})


def _change(choice: Choice, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    def checked(plan: dict[str, Any]) -> dict[str, Any]:
        changed = {field: value for field, value in change(plan).items() if value not in ({}, [])}
        Plan(**changed).spelled(choice.read.sensors)
        return changed

    workspace().datasets.update_document(choice.id, "plan", checked, {})
