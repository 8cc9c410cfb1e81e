"""Slow faults on real machines: `python -m benchmarks.slow_faults DATA [--drivers] [--only running wear]`.

`auto` runs with its defaults and never sees a label. A sensor is *named* while it has a condition, or leads an event.
docs/benchmarks.md explains the folder and the columns.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tsad_core as tsad

_MOST_PLANTED = 6  # sensors of a machine
_DRIFT = (0.2, 0.6)  # shares of the recording between which a planted drift grows to one standard deviation
_OLD_FAULT = (0.3, 3)  # the share of the recording where it starts, and its standard deviations
_NEW_FAULTS = (0.6, 0.7, 0.8, 0.9)
_NEW_FAULT = (20, 4)  # rows, and standard deviations
_NEVER = 2.0  # the size that stands for a drift which is never named


def named(result: tsad.Result) -> pd.DataFrame:
    flags = result.standing.copy()
    for first, last, sensors in result.events[["first_row", "last_row", "sensors"]].to_numpy():
        flags.loc[flags.index[first : last + 1], sensors[0]] = True
    return flags


def drift(monitor: tsad.Monitor, rows: pd.DataFrame, sensor: str, size: float, usual: pd.DataFrame) -> dict[str, float]:
    """Plant a drift that grows to `size` and stays. `usual` flags what is named without it."""
    share = np.interp(np.arange(len(rows)) / len(rows), _DRIFT, (0, 1))
    flags = named(monitor.score(rows.assign(**{sensor: rows[sensor] + size * share})))
    added, grown = flags & ~usual, share == 1
    noticed = share[added[sensor].to_numpy() & (share > 0)]
    return {
        "held": flags.loc[grown, sensor].mean(),
        "size": noticed[0] if len(noticed) else _NEVER,
        "wrong": added.loc[grown, added.columns != sensor].any(axis=1).mean(),
    }


def on_top(monitor: tsad.Monitor, rows: pd.DataFrame, old: str, new: str, spread: pd.Series) -> float:
    """The share of short faults in one sensor that open their own event, while another stands far off."""
    rows, (length, size) = rows.copy(), _NEW_FAULT
    rows.loc[np.arange(len(rows)) > _OLD_FAULT[0] * len(rows), old] += _OLD_FAULT[1] * spread[old]
    starts = [int(share * len(rows)) for share in _NEW_FAULTS]
    for start in starts:
        rows.loc[rows.index[start : start + length], new] += size * spread[new]
    events = monitor.score(rows).events
    onsets = events.loc[events["sensors"].str[0] == new, "first_row"] if len(events) else pd.Series()
    return float(np.mean([onsets.between(start - 2, start + length - 1).any() for start in starts]))


def running(monitor: tsad.Monitor, healthy: pd.DataFrame, rows: pd.DataFrame, about: dict[str, Any]) -> pd.Series:
    result, spread = monitor.score(rows), healthy.std()
    usual, candidates = named(result), healthy.columns.drop(about["drivers"])
    planted = candidates[:: math.ceil(len(candidates) / _MOST_PLANTED)]
    trials = pd.DataFrame(
        drift(monitor, rows, sensor, spread[sensor] * (-1 if turn % 2 else 1), usual)
        | {"on top": on_top(monitor, rows, sensor, planted[turn - 1], spread)}
        for turn, sensor in enumerate(planted)
    )
    findings, months = len(result.events) + len(result.conditions), len(rows) / (30 * about["day"])
    untouched = {"a month": findings / months, "alarm": result.alarm.mean(), "named": usual.mean(axis=None)}
    return pd.concat([pd.Series(untouched), trials.mean()])


def wear(monitor: tsad.Monitor, healthy: pd.DataFrame, rows: pd.DataFrame, about: dict[str, Any]) -> pd.Series:
    def units() -> Iterator[pd.DataFrame]:
        for _, unit in rows.groupby("unit") if "unit" in rows else [(0, rows)]:
            result = monitor.score(unit[healthy.columns])
            flags = named(result)
            guilty = flags[about["guilty"]].any(axis=1) if "guilty" in about else np.nan
            told = result.alarm | flags.any(axis=1)
            yield pd.DataFrame({"label": unit["label"].to_numpy(), "told": told, "guilty": guilty}, dtype=float)

    shares = pd.concat(units()).groupby("label").mean().reindex([0, 1])
    return pd.Series({"covered": shares.at[1, "told"], "guilty": shares.at[1, "guilty"], "false": shares.at[0, "told"]})


def main() -> None:
    measures = {"running": running, "wear": wear}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--drivers", action="store_true", help="tell the model which sensors are load and weather")
    parser.add_argument("--only", nargs="+", default=list(measures), choices=measures)
    arguments = parser.parse_args()
    for kind in arguments.only:
        figures = {}
        for folder in sorted((arguments.data / "machines" / kind).iterdir()):
            healthy, rows = (pd.read_parquet(folder / name).astype(float) for name in ("train.parquet", "test.parquet"))
            about = json.loads((folder / "about.json").read_text("utf-8"))
            monitor = tsad.fit(healthy, drivers=about.get("drivers", []) if arguments.drivers else [])
            figures[folder.name] = measures[kind](monitor, healthy, rows, about)
        table = pd.DataFrame(figures).T
        print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
