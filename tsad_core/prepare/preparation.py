"""Everything between a Dataset and a detector, frozen at training so that new data gets the same treatment."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import gaps, names, timeline
from tsad_core.prepare.judging import Judging
from tsad_core.prepare.kinds.shifts import Shifts
from tsad_core.prepare.kinds.tag import Mark
from tsad_core.prepare.kinds.tags import Tags, with_columns
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.scaling import Scaling
from tsad_core.prepare.stuck import Stuck
from tsad_core.prepare.wandering import Wandered, Wandering, shifted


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
    references: np.ndarray  # these two turn values back into readings; see `Judging.in_units`
    settings: np.ndarray
    marks: np.ndarray | None = None  # (rows, sensors) a Mark or 0
    baseline: np.ndarray | None = None  # (rows, sensors) what is no news in the values, such as a standing condition

    @property
    def evident(self) -> np.ndarray:
        """(rows, sensors): true for a reading that is a finding in itself."""
        if self.marks is None:
            return np.zeros(self.values.shape, bool)
        return (self.marks != 0) & (self.marks != Mark.UNREFERENCED)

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
    tags: Tags
    scaling: Scaling
    shifts: Shifts
    wandering: Wandering
    stand_ins: gaps.StandIns
    units: dict[str, str]
    descriptions: dict[str, str]

    @cached_property
    def inputs(self) -> list[str]:
        """The model's sensors, and then any others that the off rule or a formula needs."""
        rule = self.plan.off_rule
        return self.tags.sources([*self.sensors, *(rule.sensors if rule else ())])

    @cached_property
    def logged(self) -> list[str]:
        """The inputs that data must bring, as they are not calculated."""
        return [name for name in self.inputs if name not in self.tags.calculated]

    @cached_property
    def judging(self) -> Judging:
        return Judging({name: self.tags[name] for name in self.sensors}, self.scaling, self.shifts)

    @cached_property
    def idle(self) -> np.ndarray:
        return idle_sensors(self.sensors, self.tags, self.scaling)

    @cached_property
    def lookback(self) -> int:
        """How many earlier rows a prepared row can depend on."""
        rule = self.plan.off_rule
        # Uneven times put up to twice the rows in the wait.
        wait = 2 * rule.hold_rows(self.step) + gaps.HELD_ROWS if rule else 0
        judged = self.scaling.stuck.lookback + self.judging.lookback
        return max(judged, wait) + self.wandering.lookback + gaps.LOOKBACK + 1

    def columns(self, given: Sequence[str], rename: Mapping[str, str]) -> dict[str, int]:
        """Where each logged input stands among the given names, if it does. `rename` maps those to the model's."""
        spelled = list(given)
        for at, name in zip(names.positions(rename, spelled), rename.values(), strict=True):
            sensor = names.require(name, self.logged, "a renamed column")
            if at >= 0 and sensor not in spelled:
                spelled[at] = sensor
        found = zip(self.logged, names.positions(self.logged, spelled), strict=True)
        columns = {name: at for name, at in found if at >= 0}
        self._check_enough(columns, given)
        return columns

    def named(self, data: Dataset, rename: Mapping[str, str]) -> Dataset:
        """Just the logged inputs, under the model's names."""
        found, given = self.columns(data.sensors, rename), data.sensors
        ours, sides = (
            {given[at]: name for name, at in found.items()},
            data.out_of_range if self.tags.told_apart else None,
        )
        named = replace(
            data,
            frame=data.frame.iloc[:, list(found.values())].set_axis(list(found), axis=1),
            units=data.units | self.units,
            descriptions=data.descriptions | self.descriptions,
            states={ours[name]: words for name, words in data.states.items() if name in ours},
            out_of_range=None if sides is None else sides.filter(list(ours)).rename(columns=ours),
        )
        return self.tags.without_error_words(named)

    def match(self, data: Dataset, rename: Mapping[str, str]) -> Dataset:
        """The data as the model sees it: under its names, held by kind, at its step, and with its calculated tags."""
        data = self.tags.held(self.named(data, rename), self.step)
        if timeline.is_finer(data, self.step):
            data = self.resampled(data)
        frame = data.frame
        return with_columns(
            data, self.tags.calculate(frame.columns, lambda name: self.real(name, frame[name].to_numpy()))
        )

    def resampled(self, data: Dataset) -> Dataset:
        """Placeholders go first: once in a mean, they would pass for readings."""
        assert self.step is not None
        columns = {name: data.frame[name].to_numpy() for name in data.sensors}
        real = {name: clean for name, column in columns.items() if (clean := self.real(name, column)) is not column}
        return self.tags.resampled(with_columns(data, real), self.step)

    def real(self, name: str, readings: np.ndarray) -> np.ndarray:
        """One input's readings with NaN for placeholders; the same array if it has none."""
        at, sentinels = self._positions.get(name), self.scaling.sentinels
        low, high = (0, 0) if at is None else (self.scaling.low[at], self.scaling.high[at])
        found = np.isin(readings, sentinels[(sentinels < low) | (sentinels > high)])
        return np.where(found, np.nan, readings) if found.any() else readings

    def in_units(self, values: np.ndarray, rows: PreparedRows, span: slice) -> np.ndarray:
        """The readings that standardised values for some of the rows stand for."""
        return self.judging.in_units(values, rows.references[span], rows.settings[span], rows.elapsed[span])

    def rows(
        self,
        readings: np.ndarray,
        sides: np.ndarray,
        clock: np.ndarray,
        starts: np.ndarray,
        *,
        fill: bool,
        muted: Collection[str] = (),
        before: Wandered | None = None,
        baseline_of: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> PreparedRows:
        """`readings` and their out-of-range `sides` have a column for each of `inputs`.

        `clock` counts steps, and `starts` flags where runs start.
        `baseline_of` is given the standardised values, and flags for the rows in which the machine runs and reports.
        """
        elapsed = elapsed_steps(clock, starts)
        values, frozen, marks, references, settings = self.judging.judged(readings, sides, elapsed)
        silenced, off = [self._positions[name] for name in muted], np.zeros(len(values), bool)
        values[:, silenced] = np.nan
        if rule := self.plan.off_rule:
            switches = {name: readings[:, self.inputs.index(name)] for name in rule.sensors}
            real = {name: np.where(np.isin(one, self.scaling.sentinels), np.nan, one) for name, one in switches.items()}
            off = rule.applies(real, clock, starts, self.step)
        if marks is not None:
            marks[off], marks[:, silenced] = 0, 0
        missing = np.isnan(values)
        no_data = (missing | self.idle).all(axis=1)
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
        return PreparedRows(
            values,
            *flags,
            history,
            elapsed,
            off,
            no_data,
            wandering,
            level,
            envelope,
            references,
            settings,
            marks,
            baseline,
        )

    def state(self) -> dict[str, Any]:
        return asdict(self) | {"tags": self.tags.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state["scaling"]["stuck"] = Stuck(**state["scaling"]["stuck"])
        parts: dict[str, type] = {"plan": Plan, "scaling": Scaling, "shifts": Shifts, "wandering": Wandering}
        built: dict[str, Any] = {
            name: kind(**state[name]) for name, kind in (parts | {"stand_ins": gaps.StandIns}).items()
        }
        built["tags"] = Tags.from_state(state["tags"])
        return cls(**state | built)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.sensors)}

    def _check_enough(self, found: Collection[str], given: Sequence[str]) -> None:
        needed = [name for name in self.tags.sources(self.sensors) if name not in self.tags.calculated]
        absent = [name for name in needed if name not in found]
        if len(absent) > len(needed) / 2:
            raise TsadError(
                f"The data lacks {len(absent)} of the model's {len(needed)} sensors: {names.listed(absent)}. "
                f"It has {names.listed(given)}. Choose another file or model, or map the renamed sensors."
            )


def idle_sensors(sensors: Sequence[str], tags: Tags, scaling: Scaling) -> np.ndarray:
    """Flags for those that are no sign of a live feed: constants, and tags that rest if others don't."""
    constant = scaling.low == scaling.high
    idle = constant | [tags[name].rests for name in sensors]
    return constant if idle.all() else idle


def elapsed_steps(clock: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Steps since the row before; NaN at the start of a run and after a gap."""
    elapsed = np.diff(clock, prepend=np.nan)
    return np.where(starts | (np.abs(elapsed) > timeline.LONGEST_SKIP), np.nan, elapsed)


def stretch_history(usable: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """How many rows before each lie in the same unbroken stretch of usable rows; -1 for the others."""
    return np.minimum(streak_lengths(usable) - 1, streak_lengths(~np.isnan(elapsed)))
