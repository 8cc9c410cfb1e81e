"""Words for a reading that is a finding in itself: beyond its instrument's range, or in a new state."""

from typing import NamedTuple

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.onset import Departure
from tsad_core.prepare.kinds.states import State
from tsad_core.prepare.kinds.tag import Mark
from tsad_core.prepare.names import listed

_SAID: dict[int, tuple[str, str]] = {  # the direction, and what the sensor did
    Mark.ABOVE_RANGE: ("high", "was above its instrument's range"),
    Mark.BELOW_RANGE: ("low", "was below its instrument's range"),
    Mark.NEW_STATE: ("new", "was in a state never seen before"),
}


class Evident(NamedTuple):
    departure: Departure
    did: str
    words: tuple[str, str]  # the reading, and the healthy ones


def evident(result: ScoredData, at: int, start: int, stop: int) -> Evident | None:
    """For the first such reading of one sensor in these rows."""
    if result.rows.marks is None or not (found := np.isin(result.rows.marks[start:stop, at], list(_SAID))).any():
        return None
    row, preparation, name = start + int(found.argmax()), result.monitor.preparation, result.monitor.sensors[at]
    marks, measured = result.rows.marks[: row + 1, at], float(result.data.frame[name].iloc[row])
    if isinstance(tag := preparation.tags[name], State):
        known = listed([f"“{tag.named(value, {})}”" for value in tag.values], 5)
        words = f"“{tag.named(measured, result.data.states.get(name, {}))}”", known
    else:
        unit, low, high = result.data.units.get(name, ""), preparation.scaling.low[at], preparation.scaling.high[at]
        bound = f"{'over' if marks[-1] > 0 else 'under'} {measured:g} {unit}".strip()
        words = "no number" if np.isnan(measured) else bound, f"{low:,.5g} to {high:,.5g} {unit}".strip()
    direction, did = _SAID[marks[-1]]
    return Evident(Departure(direction, row + 1 - int(streak_lengths(marks == marks[-1])[-1]), row), did, words)
