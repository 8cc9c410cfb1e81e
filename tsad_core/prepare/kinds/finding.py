"""Tell each tag's kind from its healthy readings, unless the user has said."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.models.windows import in_blocks, spread_evenly
from tsad_core.prepare import timeline
from tsad_core.prepare.gaps import HELD_ROWS
from tsad_core.prepare.kinds import pace
from tsad_core.prepare.kinds.angles import find_angle
from tsad_core.prepare.kinds.counters import Counter, find_counter
from tsad_core.prepare.kinds.states import MOST_STATES, State, find_coded_state, state_of
from tsad_core.prepare.kinds.tag import Tag, words_of
from tsad_core.prepare.placeholders import without_placeholders

_GLANCE = (4000, 4)  # rows and blocks that show most tags to be plain measurements
_MIRRORED = 0.95  # correlation
_USUALLY_BEYOND = 0.005  # of the healthy rows


def find_tags(data: Dataset, rows: np.ndarray, given: Mapping[str, str], step: int | None) -> dict[str, Tag]:
    """A tag for each sensor, from the flagged rows. `given` has the user's kinds; `step` is the model's."""
    chosen = np.flatnonzero(rows)
    glance = in_blocks(chosen, *_GLANCE)
    own = timeline.typical_step(data.take(glance)) if step else None
    tags, declared = {}, {*data.on_change, *data.states}
    for name in data.sensors:
        column, kind = data.frame[name].to_numpy(), given.get(name)
        words = words_of(f"{name} {data.units.get(name, '')}")
        if kind == "measurement" or (kind is None and name not in declared and _is_lively(column, glance, words)):
            tags[name] = Tag()
        else:
            tags[name] = _find(
                data, name, without_placeholders(column[chosen]), words, kind, own and step and own / step
            )
    for name in _mirrors(data, spread_evenly(chosen, _GLANCE[0]), tags).difference(given):
        tags[name] = Tag(period=tags[name].period, hold=tags[name].hold)
    for name, sides in ({} if data.out_of_range is None else data.out_of_range).items():
        counts = {side: np.count_nonzero(sides.to_numpy()[chosen] == side) for side in (-1, 1)}
        usual = [side for side, count in counts.items() if count > max(2, _USUALLY_BEYOND * len(chosen))]
        tags[name] = replace(tags[name], usually_beyond=usual)
    return tags


def _is_lively(column: np.ndarray, glance: np.ndarray, words: set[str]) -> bool:
    """Quickly, and erring towards no: it moves both ways in many rows, and never wraps."""
    readings = column[glance]
    moves, seen = np.diff(readings), readings[~np.isnan(readings)]
    if min(np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)) <= 0.2 * len(moves):
        return False
    if seen.min() >= -180 and seen.max() <= 360 and _spans_a_turn(column):
        return False
    return find_angle(seen, words) is None


def _spans_a_turn(column: np.ndarray) -> bool:
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    return high - low > 320 or (high - low > 5.6 and -3.2 < low < high < 6.3)


def _find(data: Dataset, name: str, readings: np.ndarray, words: set[str], kind: str | None, row: float | None) -> Tag:
    """`row` is the length of the data's own step, in the model's steps."""
    seen = readings[~np.isnan(readings)]
    if not len(seen):
        return Tag()
    tag = _family(readings, seen, words, data.states.get(name, {}), kind)
    if isinstance(tag, State) and len(tag.values) > MOST_STATES:
        raise TsadError(f"{name} has {len(tag.values):,} values, and a state may have {MOST_STATES} at most.")
    found = pace.slow_pace(readings) if kind == "slow" else pace.find_pace(readings, isinstance(tag, Counter))
    if kind == "on change" or (kind != "slow" and name in data.on_change):
        found = pace.ON_CHANGE
    if isinstance(tag, State):  # logged in few rows, it is logged on change, or as good as that
        found = pace.ON_CHANGE if found.hold or len(seen) < len(readings) / 10 else pace.Pace(0, HELD_ROWS)
    period, hold = (length * (row or 1) for length in found)
    said = "It is logged only when it changes." if found == pace.ON_CHANGE else ""
    said = f"It has a new reading every {found.period:,.0f} rows." if period else said
    return replace(tag, period=period, hold=hold, why="As you set it." if kind else f"{tag.why} {said}".strip())


def _family(
    readings: np.ndarray, seen: np.ndarray, words: set[str], states: Mapping[str, float], kind: str | None
) -> Tag:
    if kind == "state" or (kind is None and states):
        return state_of(seen, states, "It is written in words.")
    if kind == "counter":
        return Counter()
    if kind is None:
        found = find_coded_state(readings, words) or find_counter(seen, words)
        return found or find_angle(seen, words) or Tag()
    return (kind == "angle" and find_angle(seen, words, is_certain=True)) or Tag()


def _mirrors(data: Dataset, rows: np.ndarray, tags: Mapping[str, Tag]) -> set[str]:
    """The flags that repeat a measurement, as a pump's status does its flow. They check it, so they may be at fault."""
    flags = [name for name, tag in tags.items() if isinstance(tag, State) and len(tag.values) == 2 and not tag.words]
    if not flags:
        return set()
    sample = data.frame.iloc[rows]
    measured = sample[[name for name, tag in tags.items() if tag.is_plain]]
    measured = measured.loc[:, measured.nunique() > 2]
    with np.errstate(all="ignore"):
        return {name for name in flags if (measured.corrwith(sample[name]).abs() > _MIRRORED).any()}
