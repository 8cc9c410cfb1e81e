"""Data page: when the machine is off, as one limit or as a formula."""

from functools import partial
from typing import Any

import streamlit as st

from tsad_app.plans import change_plan
from tsad_app.text import literal
from tsad_app.widgets import bound
from tsad_core import Dataset, TsadError
from tsad_core.prepare import OffRule, Plan, nanoseconds, quoted

_MINUTE = 60 * 10**9
_HELP = (
    "Join tests with `and`, `or` and `not`, and end with a wait if the machine needs one: "
    '`speed < 200 and mode == "Idle" for 30min`. Put an awkward name between backticks.'
)


def controls(dataset: str, data: Dataset, step: int | None, off: str | None) -> None:
    """`data` is at the model's `step`, and `off` is the rule as that data spells it."""

    def parsed(text: str | None) -> OffRule | None:
        return Plan(off=text).spelled(data.sensors).off_rule

    def save_formula(text: str) -> None:
        if rule := parsed(text.strip()):
            rule.hold_rows(step)  # refuses a wait that makes no sense at this step
        change_plan(dataset, "off", lambda _: text.strip() or None)

    st.markdown("**When the machine is off**", help="Off time is neither trained on nor scored, in any later file too.")
    if (rule := parsed(off)) is None or rule.limit:
        _one_limit(dataset, data, step, rule)
    example = "speed < 200 and flow < 5 for 30min"
    st.text_input("As a formula", placeholder=example, help=_HELP, **bound(f"off-{dataset}", off or "", save_formula))


def _one_limit(dataset: str, data: Dataset, step: int | None, shown: OffRule | None) -> None:
    per_row = step / _MINUTE if step else 1
    unfinished = st.session_state.setdefault(f"off-unfinished-{dataset}", {})  # until it has a sensor and a limit

    def parts_of(rule: OffRule | None) -> dict[str, Any]:
        if rule is None:
            return {"sensor": None, "below": True, "value": None, "hold": 0} | unfinished
        if rule.limit is None:
            raise TsadError("The off rule was changed in another tab. It is shown as it stands now.")
        return rule.limit._asdict() | {"hold": rule.hold}

    def save(part: str, value: Any) -> None:
        def change(text: str | None) -> str | None:
            parts = parts_of(Plan(off=text).spelled(data.sensors).off_rule) | {part: value}
            unfinished.clear()
            if parts["sensor"] is None or parts["value"] is None:
                unfinished.update(parts)
                return None
            wait = f" for {parts['hold']}" if parts["hold"] else ""
            return f"{quoted(parts['sensor'])} {'<' if parts['below'] else '>'} {parts['value']:.12g}{wait}"

        change_plan(dataset, "off", change)

    def save_wait(wait: float) -> None:
        save("hold", wait and (f"{wait:.10g}min" if step else round(wait)))

    def binding(part: str) -> dict[str, Any]:
        return bound(f"off-{part}-{dataset}", parts[part], partial(save, part))

    parts = parts_of(shown)
    hold, unit = parts["hold"], data.units.get(parts["sensor"] or "")
    wait = int(hold) * per_row if str(hold).isdigit() else nanoseconds(hold, "The wait") / _MINUTE
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.selectbox("Off while", data.sensors, None, placeholder="Never", **binding("sensor"))
        idle, sides = parts["sensor"] is None, {True: "under", False: "over"}
        st.selectbox("is", sides, format_func=sides.__getitem__, width=95, disabled=idle, **binding("below"))
        number: dict[str, Any] = {"format": "%g", "width": 105, "disabled": idle}
        st.number_input(f"limit ({literal(unit)})" if unit else "limit", value=None, **number, **binding("value"))
        label = f"and after ({'min' if step else 'rows'})"
        st.number_input(label, 0.0, step=1.0, **number, **bound(f"off-wait-{dataset}", float(wait), save_wait))
