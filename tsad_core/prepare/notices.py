"""Instrument notices: one for each sensor that could not be monitored for a while."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import streak_lengths
from tsad_core.dataset import Dataset
from tsad_core.prepare.preparation import Preparation, PreparedRows
from tsad_core.prepare.timeline import describe_rows

_LEAST_DROPOUT_ROWS = 30
_NO_OFF_RULE = "Without it the off rule cannot be applied, and a shutdown will show as an event."
_MESSAGES = {
    "missing": "{sensor} is not in the data, so it was not monitored.",
    "empty": "{sensor} has no readings, so it was not monitored.",
    "frozen": "{sensor} repeats one value from {start}, and was not monitored for {length}.",
    "rounded": "{sensor} has too few decimals to show its moves, so for {length} it counted only when out of range.",
    "dropout": "{sensor} stops reporting at {start}, and was not monitored for {length}.",
}


def instrument_notices(
    data: Dataset, rows: PreparedRows, preparation: Preparation, muted: Collection[str]
) -> pd.DataFrame:
    notices, index, running = [], data.frame.index, ~rows.off & ~rows.no_data
    for at in np.flatnonzero(rows.missing.any(axis=0)):
        sensor = preparation.sensors[at]
        if sensor in muted:
            continue
        if sensor not in data.frame or (rows.missing[:, at].all() and not rows.frozen[:, at].any()):
            kind, out, lead = "empty" if sensor in data.frame else "missing", np.ones(len(data), bool), 0
        elif (out := rows.frozen[:, at] & ~rows.off).any():
            kind, lead = _stuck(data.frame[sensor].to_numpy(), out)
        else:
            kind, lead = "dropout", _LEAST_DROPOUT_ROWS - 1
            out = streak_lengths(rows.missing[:, at] & running) >= _LEAST_DROPOUT_ROWS
        if len(places := np.flatnonzero(out)):
            start, end = index[max(0, places[0] - lead)], index[places[-1]]
            count = int((rows.missing[:, at] & running).sum()) if kind == "dropout" else len(places)
            when = start if data.has_time else f"row {start}"
            message = _MESSAGES[kind].format(sensor=sensor, start=when, length=describe_rows(count, preparation.step))
            if kind in ("missing", "empty") and (rule := preparation.plan.off_rule) and rule.sensor == sensor:
                message += f" {_NO_OFF_RULE}"
            notices.append((sensor, kind, start, end, count, message))
    for sensor in set(preparation.inputs) - set(preparation.sensors) - set(data.sensors):
        message = f"{sensor} is not in the data. {_NO_OFF_RULE}"
        notices.append((sensor, "missing", index[0], index[-1], len(data), message))
    return pd.DataFrame(notices, columns=["sensor", "kind", "start", "end", "rows", "message"])


def _stuck(readings: np.ndarray, flagged: np.ndarray) -> tuple[str, int]:
    """Frozen or rounded, and for how many rows it had been so before it was noticed."""
    moves = np.diff(readings, prepend=np.nan) != 0
    if np.count_nonzero(moves & flagged) > 1:
        return "rounded", 0
    return "frozen", int(streak_lengths(~moves)[flagged.argmax()])
