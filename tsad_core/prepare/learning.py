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
from tsad_core.prepare.completion import Completed
from tsad_core.prepare.health import SensorHealth, check_sensors, cleaned
from tsad_core.prepare.kinds.shifts import Shifts
from tsad_core.prepare.kinds.tag import Tag
from tsad_core.prepare.kinds.tags import Tags
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.preparation import Preparation, elapsed_steps, idle_sensors, stretch_history
from tsad_core.prepare.scaling import Scaling
from tsad_core.prepare.wandering import Wandering

LEAST_ROWS = 50
_SETTING_ALLOWANCE = 25.0  # in variance: no change between healthy states is then a surprise
_LEAST_TRAINING_WINDOWS = 10
_LEAST_HELD_OUT_WINDOWS = 5


class Scaled(NamedTuple):
    """The healthy rows of the sensors in use, standardised, with NaN for missing readings."""

    data: Dataset  # all of it, at the model's step
    plan: Plan  # with sensors named as the data spells them
    step: int | None
    health: dict[str, SensorHealth]
    tags: Tags
    scaling: Scaling
    shifts: Shifts
    rows: np.ndarray  # their positions in the data
    elapsed: np.ndarray
    values: np.ndarray

    @property
    def index(self) -> pd.Index:
        return self.data.frame.index[self.rows]

    @property
    def states(self) -> np.ndarray:
        """Flags for the sensors that only set what is normal. If there are no others, they are judged after all."""
        states = np.array([self.tags[name].kind == "state" for name in self.health])
        return states & ~(states | np.isin(list(self.health), list(self.plan.drivers))).all()

    @property
    def idle(self) -> np.ndarray:
        return idle_sensors(list(self.health), self.tags, self.scaling)


def scale_healthy(completed: Completed) -> Scaled:
    data, plan, step, tags, blanked = completed
    chosen = plan.healthy_rows(data, step)
    _check_rows(data, plan, step, int(chosen.sum()))
    health = check_sensors(data, chosen, tags, plan.actions)
    used = {name: one for name, one in health.items() if one.action != "ignore" and "empty" not in one.flags}
    if not used:
        raise TsadError("Every sensor is left out or empty, so there is nothing to learn. Use at least one.")

    elapsed = elapsed_steps(timeline.clock(data.frame.index, step), timeline.run_starts(data))
    elapsed = np.where(stretch_history(chosen, elapsed) > 0, elapsed, np.nan)[chosen]
    values = np.empty((len(elapsed), len(used)), np.float32, order="F")

    special: dict[str, tuple[Tag, np.ndarray]] = {}
    for name in sorted(used, key=lambda name: name not in plan.drivers):  # so that an angle follows a driver
        if not tags[name].is_plain:
            readings = cleaned(data.frame[name].to_numpy()[chosen], used[name])
            special[name] = tags[name].fitted(readings, elapsed, special), readings
    tags = replace(tags, by_name=tags.by_name | {name: tag for name, (tag, _) in special.items()})
    real = {name: readings for name, (_, readings) in special.items()}

    def scale(name: str, column: np.ndarray, into: np.ndarray) -> Scaling:
        tag, readings = tags[name], real[name] if name in real else cleaned(column[chosen], used[name])
        judged = readings if tag.is_plain else tag.judged(readings, elapsed, real).values
        own = Scaling.of(readings, judged, tag.can_stick and not tag.rests)
        into[:] = own.standardised(own.real(readings[:, None], slice(1))[0][:, 0] if tag.is_plain else judged, 0)
        return own

    with threaded_map(len(elapsed)) as each:
        scalings = list(each(scale, used, [data.frame[name].to_numpy() for name in used], values.T))
    scaling = Scaling.joined(scalings, [*blanked, *(value for sensor in used.values() for value in sensor.sentinels)])
    if not (scaling.low < scaling.high).any():
        raise TsadError("No sensor varies in the healthy data, so there is nothing to learn. Choose a livelier period.")

    values, settings = np.ascontiguousarray(values), {name: tags[name].settings(real[name]) for name in real}
    shifted = (scaling.low < scaling.high) & [name not in real or tags[name].kind != "state" for name in used]
    scaling, shifts = _take_out_shifts(values, scaling, settings, shifted, elapsed)
    return Scaled(data, plan, step, used, tags, scaling, shifts, np.flatnonzero(chosen), elapsed, values)


def learn_preparation(scaled: Scaled, *, fill: bool) -> tuple[Preparation, Healthy]:
    """The scaled values become the healthy rows, and are changed in place."""
    data, plan, step, used, tags, scaling, shifts, _, elapsed, values = scaled
    sensors = list(used)
    drifting = np.flatnonzero([sensor.action == "drifting" for sensor in used.values()])
    history = streak_lengths(~np.isnan(elapsed))
    wandering = Wandering.fit(values, history, drifting)
    values[:, wandering.sensors] -= wandering.follow(values, history).level
    stand_ins = gaps.StandIns.fit(values)
    tags = tags.narrowed([*sensors, *(rule.sensors if (rule := plan.off_rule) else ())])
    words = data.units, data.descriptions
    preparation = Preparation(sensors, step, plan, tags, scaling, shifts, wandering, stand_ins, *words)
    allowance = scaled.states * _SETTING_ALLOWANCE
    for at in preparation.judging.stepwise:  # on average, it is half a jump behind
        jumps = np.square(np.diff(values[:, at]))
        allowance[at] += jumps[jumps > 0].sum() / max(1, 2 * np.count_nonzero(jumps > 0))
    values, history = _usable_rows(values, elapsed, preparation, fill)
    return preparation, Healthy(values, history, plan.candidates(data.sensors, sensors), allowance)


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


def _take_out_shifts(
    values: np.ndarray, scaling: Scaling, settings: dict[str, np.ndarray], shifted: np.ndarray, elapsed: np.ndarray
) -> tuple[Scaling, Shifts]:
    """In place. Each sensor is then scaled by its spread within one mode."""
    shifts, spread = Shifts.fit(settings, values, shifted, elapsed)
    if not shifts.tags:
        return scaling, shifts
    recent, unknown = shifts.follow([settings[name] for name in shifts.tags], elapsed)
    values /= spread.astype(np.float32)
    values -= recent @ shifts.gains
    if unknown is not None:
        values[unknown] = np.nan
    scale = scaling.scale * spread
    least, most = (scaling.mean + scale * np.nan_to_num(end.reduce(values)) for end in (np.fmin, np.fmax))
    return replace(scaling, scale=scale, least=least, most=most), shifts


def _usable_rows(
    values: np.ndarray, elapsed: np.ndarray, preparation: Preparation, fill: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Drop rows with no data and, if nearly all are whole, those that would teach the model its own stand-ins."""
    keep = ~(np.isnan(values) | preparation.idle).all(axis=1)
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
