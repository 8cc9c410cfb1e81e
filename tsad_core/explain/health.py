"""What can be said of slow faults apart from the conditions: trends towards a limit, and what could not be judged."""

import numpy as np

from tsad_core.engine.model import NO_CONDITIONS
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.lasting import Wording
from tsad_core.prepare.timeline import describe_rows


def unjudged(result: ScoredData) -> str:
    """Why nothing can be said of conditions; empty if something can."""
    if (window := result.monitor.condition_window) is None:
        return NO_CONDITIONS
    if len(result.conditions) or np.count_nonzero(~(result.rows.off | result.rows.no_data)) >= window:
        return ""
    needed = describe_rows(window, result.monitor.step)
    return f"The data is too short to show slow faults, which takes {needed} of running."


def outlook_sentences(result: ScoredData) -> list[str]:
    """When trends would reach the limits that the user set, soonest first."""
    said = []
    for row in result.outlook.sort_values("reaches").itertuples():
        words = Wording.at_end(result, row.Index)
        likeliest, earliest, latest = map(words.when, (row.reaches, row.earliest, row.latest))
        span = f" (between {earliest} and {latest})" * (earliest != latest)
        said.append(
            f"On its trend, {words.name} reaches its limit of {words.amount(row.limit)} around {likeliest}{span}."
        )
    return said


def sensor_sentence(result: ScoredData, sensor: str) -> str:
    """For a sensor without a condition: how far off it read at its last reading."""
    words, rows = Wording.at_end(result, sensor), result.rows
    last = np.flatnonzero(~(rows.off | rows.no_data | rows.missing[:, result.monitor.sensors.index(sensor)]))[-1:]
    if (offsets := result.offsets_at(last)[sensor].dropna()).empty:
        return f"{words.name} has too few readings to be judged."
    reads = f"{words.off(offsets.iloc[0])} {words.baseline}"
    return f"{words.name} has no condition. As of {words.when(result.index[last[0]])}, it reads {reads}."
