"""Everything between a Dataset and a detector, frozen at training so that new data gets the same treatment."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.compute.threads import threaded_map
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import gaps, names, timeline
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.scaling import Scaling
from tsad_core.prepare.stuck import Stuck
from tsad_core.prepare.wandering import Wandered, Wandering, shifted

_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class PreparedRows:
    """A recording, ready for a detector."""

    values: np.ndarray  # (rows, sensors) standardised float32
    missing: np.ndarray  # (rows, sensors) no usable reading
    lost: np.ndarray  # (rows, sensors) missing, with no recent reading to stand in
    frozen: np.ndarray  # (rows, sensors) stuck at one value, or rounded too coarsely
    history: np.ndarray  # rows before each in its unbroken stretch; -1 outside any stretch
    elapsed: np.ndarray  # steps since the row before; NaN after a gap
    off: np.ndarray
    no_data: np.ndarray
    wandering: np.ndarray  # positions of the sensors whose level is free to wander
    level: np.ndarray  # (rows, wandering sensors) where they have wandered to
    envelope: np.ndarray  # as `Wandered.envelope`, after the last row
    baseline: np.ndarray | None = None  # (rows, sensors) what is no news in the values, such as a standing condition

    def steadied(self, start: int, stop: int) -> np.ndarray:
        """What a detector sees: the values, less their baseline and their wandering."""
        values = self.values[start:stop]
        return shifted(
            values if self.baseline is None else values - self.baseline[start:stop],
            self.wandering,
            -self.level[start:stop],
        )

    def since(self, first: int) -> Self:
        """Without the rows before `first`."""
        by_row = (
            name for name, part in vars(self).items() if part is not None and name not in ("wandering", "envelope")
        )
        return replace(self, **{name: getattr(self, name)[first:] for name in by_row})


@dataclass(frozen=True, eq=False)
class Preparation:
    sensors: list[str]
    step: int | None  # nanoseconds
    plan: Plan
    scaling: Scaling
    wandering: Wandering
    stand_ins: gaps.StandIns
    units: dict[str, str]
    descriptions: dict[str, str]

    @property
    def lookback(self) -> int:
        """How many earlier rows a prepared row can depend on."""
        rule = self.plan.off_rule
        # Uneven times put up to twice the rows in the wait.
        wait = 2 * rule.hold_rows(self.step) + gaps.HELD_ROWS if rule else 0
        return max(self.scaling.stuck.lookback, wait) + self.wandering.lookback + gaps.LOOKBACK + 1

    def match(self, data: Dataset, rename: Mapping[str, str]) -> Dataset:
        """The data at the model's step, under the model's names. `rename` maps the data's names to those."""
        spelled = data.sensors
        for at, name in zip(names.positions(rename, spelled), rename.values(), strict=True):
            sensor = names.require(name, self.inputs, "a renamed column")
            if at >= 0 and sensor not in spelled:
                spelled[at] = sensor
        found = {
            name: at for name, at in zip(self.inputs, names.positions(self.inputs, spelled), strict=True) if at >= 0
        }
        self._check_enough(found, data)
        frame = data.frame.iloc[:, list(found.values())].set_axis(list(found), axis=1)
        units, descriptions = data.units | self.units, data.descriptions | self.descriptions
        matched = replace(data, frame=frame, units=units, descriptions=descriptions)
        return timeline.at_step(matched, self.step, self.without_placeholders)

    @property
    def inputs(self) -> list[str]:
        """The model's sensors, and the off rule's if it is not one of them."""
        rule = self.plan.off_rule
        return self.sensors + ([rule.sensor] if rule and rule.sensor not in self.sensors else [])

    def rows(
        self,
        readings: np.ndarray,
        clock: np.ndarray,
        starts: np.ndarray,
        *,
        fill: bool,
        muted: Collection[str] = (),
        before: Wandered | None = None,
        baseline_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> PreparedRows:
        """`readings` has a column for each of `inputs`, `clock` counts steps; `starts` flags where runs start.

        `baseline_of` is given the standardised values, and flags for the rows in which the machine runs and reports.
        """
        elapsed = elapsed_steps(clock, starts)
        values, frozen = self._standardise(readings, elapsed)
        values[:, [self.sensors.index(name) for name in muted]] = np.nan
        off = np.zeros(len(values), bool)
        if rule := self.plan.off_rule:
            switch = readings[:, self.inputs.index(rule.sensor)]
            switch = np.where(np.isin(switch, self.scaling.sentinels), np.nan, switch)
            off = rule.applies(switch, clock, starts, self.step)
        missing = np.isnan(values)
        no_data = (missing | (self.scaling.low == self.scaling.high)).all(axis=1)
        history = stretch_history(~off & (streak_lengths(no_data) < timeline.LONGEST_SKIP - 1), elapsed)
        wandering, lost = self.wandering.sensors, missing
        baseline, fill = baseline_of(values, ~off & ~no_data) if baseline_of else None, fill and bool(missing.any())
        news = values - baseline if baseline is not None and (fill or len(wandering)) else values
        level, envelope = self.wandering.follow(news, history, before)
        if fill:
            steadied = shifted(news, wandering, -level)
            lost = self.stand_ins.fill(steadied, history)
            np.copyto(values, shifted(steadied, wandering, level), where=missing)
            if baseline is not None:
                np.add(values, baseline, out=values, where=missing)
        flags = missing, lost, frozen
        return PreparedRows(values, *flags, history, elapsed, off, no_data, wandering, level, envelope, baseline)

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state["scaling"]["stuck"] = Stuck(**state["scaling"]["stuck"])
        parts: dict[str, type] = {"plan": Plan, "scaling": Scaling, "wandering": Wandering, "stand_ins": gaps.StandIns}
        return cls(**state | {name: kind(**state[name]) for name, kind in parts.items()})

    def without_placeholders(self, data: Dataset) -> Dataset:
        frame, ranges = data.frame.copy(deep=False), zip(self.scaling.low, self.scaling.high, strict=True)
        healthy, sentinels = dict(zip(self.sensors, ranges, strict=True)), self.scaling.sentinels
        for name in data.sensors:
            low, high = healthy.get(name, (0, 0))
            if (found := np.isin(frame[name].to_numpy(), sentinels[(sentinels < low) | (sentinels > high)])).any():
                frame[name] = frame[name].mask(found)
        return replace(data, frame=frame)

    def _standardise(self, readings: np.ndarray, elapsed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A few sensors at a time, so that the float64 working copies stay small."""
        shape = (len(readings), len(self.sensors))
        values, frozen = np.empty(shape, np.float32, order="F"), np.empty(shape, bool, order="F")
        width = max(1, _BLOCK_CELLS // len(readings))
        blocks = [slice(first, min(first + width, shape[1])) for first in range(0, shape[1], width)]

        def fill(block: slice) -> None:
            values[:, block], frozen[:, block] = self.scaling.standardise(readings[:, block], elapsed, block)

        with threaded_map(_BLOCK_CELLS if len(blocks) > 1 else 0) as each:
            list(each(fill, blocks))
        return np.ascontiguousarray(values), frozen

    def _check_enough(self, found: Collection[str], data: Dataset) -> None:
        absent = [name for name in self.sensors if name not in found]
        if len(absent) > len(self.sensors) / 2:
            raise TsadError(
                f"The data lacks {len(absent)} of the model's {len(self.sensors)} sensors: {names.listed(absent)}. "
                f"It has {names.listed(data.sensors)}. Choose another file or model, or map the renamed sensors."
            )


def elapsed_steps(clock: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Steps since the row before; NaN at the start of a run and after a gap."""
    elapsed = np.diff(clock, prepend=np.nan)
    return np.where(starts | (np.abs(elapsed) > timeline.LONGEST_SKIP), np.nan, elapsed)


def stretch_history(usable: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """How many rows before each lie in the same unbroken stretch of usable rows; -1 for the others."""
    return np.minimum(streak_lengths(usable) - 1, streak_lengths(~np.isnan(elapsed)))
