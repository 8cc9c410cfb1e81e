"""From a Dataset and a plan to a frozen preparation and the healthy rows to train on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsad_core.compute.streaks import streak_lengths
from tsad_core.compute.threads import threaded_map
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.models.healthy import Healthy
from tsad_core.prepare import gaps, timeline
from tsad_core.prepare.health import SensorHealth, check_sensors, cleaned, placeholders
from tsad_core.prepare.names import require
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.preparation import Preparation, elapsed_steps, stretch_history
from tsad_core.prepare.scaling import Scaling
from tsad_core.prepare.wandering import Wandering

LEAST_ROWS = 50
MOST_SENSORS = 5000
_LEAST_TRAINING_WINDOWS = 10
_LEAST_HELD_OUT_WINDOWS = 5


class Scaled(NamedTuple):
    """The healthy rows of the sensors in use, standardised, with NaN for missing readings."""

    data: Dataset  # all of it, at the model's step
    plan: Plan  # with sensors named as the data spells them
    step: int | None
    health: dict[str, SensorHealth]
    scaling: Scaling
    index: pd.Index
    elapsed: np.ndarray
    values: np.ndarray


def scale_healthy(data: Dataset, plan: Plan) -> Scaled:
    if len(data.sensors) > MOST_SENSORS:
        raise TsadError(f"The data has {len(data.sensors):,} sensors; a model takes {MOST_SENSORS:,} at most.")
    blanked = (
        [value for name in data.sensors for value in placeholders(data.frame[name].to_numpy())] if plan.step else []
    )
    data, step = plan.resampled(data)
    chosen = plan.healthy_rows(data, step)
    _check_rows(data, plan, step, int(chosen.sum()))
    health = check_sensors(data.frame, chosen, plan.actions)
    used = {name: one for name, one in health.items() if one.action != "ignore" and "empty" not in one.flags}
    if not used:
        raise TsadError("Every sensor is left out or empty, so there is nothing to learn. Use at least one.")

    elapsed = elapsed_steps(timeline.clock(data.frame.index, step), timeline.run_starts(data))
    elapsed = np.where(stretch_history(chosen, elapsed) > 0, elapsed, np.nan)[chosen]
    values = np.empty((len(elapsed), len(used)), np.float32, order="F")

    def scale(column: np.ndarray, sensor: SensorHealth, into: np.ndarray) -> Scaling:
        readings = cleaned(column[chosen], sensor)
        own = Scaling.of(readings, elapsed, is_counter=sensor.action == "rate")
        into[:] = own.standardise(readings[:, None], elapsed, slice(1))[0][:, 0]
        return own

    with threaded_map(len(elapsed)) as each:
        scalings = list(each(scale, [data.frame[name].to_numpy() for name in used], used.values(), values.T))
    scaling = Scaling.joined(scalings, [*blanked, *(value for sensor in used.values() for value in sensor.sentinels)])
    if not (scaling.low < scaling.high).any():
        raise TsadError("No sensor varies in the healthy data, so there is nothing to learn. Choose a livelier period.")

    if rule := plan.off_rule:  # stored under the sensor's name as the data spells it
        plan = replace(plan, off=require(rule.sensor, data.sensors, "") + str(plan.off).strip()[len(rule.sensor) :])
    drivers = dict.fromkeys(require(name, data.sensors, "a driver") for name in plan.drivers)
    limits = {require(name, data.sensors, "a limit"): limit for name, limit in plan.limits.items()}
    plan = replace(plan, drivers=list(drivers), limits=limits)
    return Scaled(data, plan, step, used, scaling, data.frame.index[chosen], elapsed, np.ascontiguousarray(values))


def learn_preparation(scaled: Scaled, *, fill: bool) -> tuple[Preparation, Healthy]:
    """The scaled values become the healthy rows, and are changed in place."""
    data, plan, step, used, scaling, _, elapsed, values = scaled
    sensors = list(used)
    drifting = np.flatnonzero([sensor.action == "drifting" for sensor in used.values()])
    history = streak_lengths(~np.isnan(elapsed))
    wandering = Wandering.fit(values, history, drifting)
    values[:, wandering.sensors] -= wandering.follow(values, history).level
    stand_ins = gaps.StandIns.fit(values)
    preparation = Preparation(sensors, step, plan, scaling, wandering, stand_ins, data.units, data.descriptions)
    values, history = _usable_rows(values, elapsed, preparation, fill)
    return preparation, Healthy(values, history, plan.candidates(data.sensors, sensors))


def check_windows(healthy: Healthy, warmup: int, step: int | None) -> None:
    """Refuse healthy data in which too few of a detector's windows fit."""
    training, held_out = healthy.training_rows(warmup), healthy.held_out_rows(warmup)
    if len(training) >= _LEAST_TRAINING_WINDOWS and len(held_out) >= _LEAST_HELD_OUT_WINDOWS:
        return
    stretches = np.count_nonzero(healthy.history == 0)
    if stretches > 1:
        longer = f"resample to a longer step, such as {timeline.describe_rows(5, step)}, or " if step else ""
        raise TsadError(
            f"Gaps cut the healthy data into {stretches:,} stretches, and too few windows of {warmup + 1} rows fit. "
            f"Either {longer}choose a shorter window or longer healthy periods."
        )
    raise TsadError(
        f"{len(healthy.values):,} healthy rows are too few for windows of {warmup + 1} rows. "
        f"Give at least {max(LEAST_ROWS, 10 * (warmup + 1)):,} rows, or choose a shorter window."
    )


def _usable_rows(
    values: np.ndarray, elapsed: np.ndarray, preparation: Preparation, fill: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Drop rows with no data and, if nearly all are whole, those that would teach the model its own stand-ins."""
    scaling = preparation.scaling
    keep = ~(np.isnan(values) | (scaling.low == scaling.high)).all(axis=1)
    if fill:
        lost = preparation.stand_ins.fill(values, stretch_history(np.ones_like(keep), elapsed))
        whole = ~lost.any(axis=1)
        keep = whole if whole.mean() > 0.95 else ~lost.all(axis=1)
    else:
        keep |= np.roll(keep, 1)  # one skipped sample doesn't split a series
    history = stretch_history(keep, elapsed)
    return (values, history) if keep.all() else (values[keep], history[keep])


def _check_rows(data: Dataset, plan: Plan, step: int | None, left: int) -> None:
    if left >= LEAST_ROWS:
        return
    reasons = [f"{flags.sum():,} {reason}" for reason, flags in plan.left_out(data, step).items() if flags.any()]
    because = f" Of {len(data):,} rows, {', '.join(reasons)}." if reasons else ""
    raise TsadError(f"Too few healthy rows: training needs at least {LEAST_ROWS}, and there are {left}.{because}")
