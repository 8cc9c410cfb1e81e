"""The ways in which a sensor, or the whole machine, goes unmonitored, and the words for each."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from tsad_core.engine.model import TrainedModel
from tsad_core.findings.notices import Trouble
from tsad_core.prepare.kinds.tag import Mark
from tsad_core.prepare.preparation import PreparedRows
from tsad_core.prepare.timeline import describe_rows

_LEAST_BLIND = 30  # rows; a skipped sample or a short outage is no news
_BLIND_WINDOW = 48  # so that a sensor which slows to every third row is noticed
_STUCK_WINDOW = 10  # rows that a stuck sensor must move for
_NO_OFF_RULE = " Without it the off rule cannot be applied, and a shutdown will show as an event."
_MESSAGES = {
    "missing": "{sensor} is not in the data, so it {was} not monitored.",
    "empty": "{sensor} has no readings, so it {was} not monitored.",
    "frozen": "{sensor} repeats one value from {start}, and {was} not monitored{long}.",
    "rounded": "{sensor} has too few decimals to show its moves, so it {was} monitored only when out of range{long}.",
    "dropout": "{sensor} lacks most or all readings from {start}, and {was} not monitored{long}.",
    "unreferenced": "From {start}, {sensor} {was} not monitored{long}: its mode or leading angle is unknown.",
    "outside": "From {start}, the machine {was} running outside what was learnt{long}.",
    "unscored": "From {start}, rows are empty or too far apart, so the machine {was} not monitored{long}.",
}

type Readings = Callable[[int], tuple[np.ndarray, np.ndarray]]  # a sensor's stamps and readings, with earlier rows'


def troubles(
    model: TrainedModel,
    stamps: np.ndarray,
    rows: PreparedRows,
    score: np.ndarray,
    outside: np.ndarray,
    absent: Collection[str],
    readings: Readings,
    followed: Collection[str] = (),
) -> Iterator[Trouble]:
    """Rows in which the machine is off, or nothing reports, say nothing of one sensor, and don't end its notice."""
    on, warmup = ~rows.off, model.detector.warmup
    unscored = np.isnan(score) | np.isnan(rows.elapsed)
    yield Trouble("", "unscored", unscored[on], stamps[on], _LEAST_BLIND + warmup, _BLIND_WINDOW + warmup)
    yield Trouble("", "outside", outside[on], stamps[on])
    running = np.flatnonzero(on & ~rows.no_data)
    running_stamps, lacking = stamps[running], rows.missing.any(axis=0).tolist()
    for at, sensor in enumerate(model.preparation.inputs):
        is_modelled = at < len(lacking)
        if sensor in model.muted or not (sensor in absent or sensor in followed or (is_modelled and lacking[at])):
            continue
        yield Trouble(sensor, "missing", np.full(len(stamps), sensor in absent), stamps)
        if is_modelled and sensor not in absent:
            stuck, missing = rows.frozen[running, at], rows.missing[running, at]
            detail = partial(_how_stuck, model, readings, at, running - len(stamps))
            yield Trouble(sensor, "stuck", stuck, running_stamps, 1, _STUCK_WINDOW, detail)
            marks = np.zeros(len(running), np.int8) if rows.marks is None else rows.marks[running, at]
            if sensor in followed or marks.any():
                adrift = marks == Mark.UNREFERENCED
                yield Trouble(sensor, "unreferenced", adrift, running_stamps, _LEAST_BLIND, _BLIND_WINDOW)
            yield Trouble(
                sensor, "dropout", missing & ~stuck & (marks == 0), running_stamps, _LEAST_BLIND, _BLIND_WINDOW
            )


def message(model: TrainedModel, sensor: str, kind: str, start: Any, rows: int | None) -> str:
    """A notice in words. `rows` is how long it lasted, or None while it lasts."""
    text = _MESSAGES[kind].format(
        sensor=sensor,
        start=start if hasattr(start, "year") else f"row {start}",
        was="is" if rows is None else "was",
        long="" if rows is None else f" for {describe_rows(rows, model.step)}",
    )
    rule = model.preparation.plan.off_rule
    return text + _NO_OFF_RULE * bool(rule and sensor in rule.sensors and kind in ("missing", "empty", "dropout"))


def _how_stuck(model: TrainedModel, readings: Readings, sensor: int, rows: np.ndarray, at: int) -> tuple[str, int]:
    """Frozen, from its last move, or else rounded. `rows` count back from the end of the readings."""
    stamps, values = readings(sensor)
    stuck, row = model.preparation.scaling.stuck, len(values) + rows[at]
    same = values[max(0, row - stuck.lookback) : row + 1][::-1] == values[row]
    rested = (len(same) if same.all() else int(same.argmin())) - 1
    return (
        ("frozen", int(stamps[row - rested])) if rested >= stuck.frozen_after[sensor] else ("rounded", int(stamps[row]))
    )
