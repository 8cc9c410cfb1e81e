"""A saved preparation of an earlier format, brought to today's."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tsad_core.prepare.kinds.counters import Counter
from tsad_core.prepare.kinds.shifts import Shifts
from tsad_core.prepare.kinds.tags import Tags
from tsad_core.prepare.off_rule import spelled_rule

_USUAL_RATES = 3  # standard deviations


def preparation_in_todays_format(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew of counters alone, and left the name in its off rule bare."""
    if "tags" in state:
        return state
    scaling, plan = dict(state["scaling"]), state["plan"]
    counts, reach = scaling.pop("is_counter"), _USUAL_RATES * scaling["scale"]
    scaling["least"] = np.where(counts, scaling["mean"] - reach, scaling["low"])
    scaling["most"] = np.where(counts, scaling["mean"] + reach, scaling["high"])
    tags = Tags({state["sensors"][at]: Counter() for at in np.flatnonzero(counts)}, {}, told_apart=False)
    plan = plan | {"off": plan["off"] and spelled_rule(plan["off"], None)}
    return state | {"plan": plan, "tags": tags.state(), "scaling": scaling, "shifts": asdict(Shifts.none())}
