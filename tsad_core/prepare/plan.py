"""What the user says healthy means. A plan is plain JSON, and is saved with the model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Self

import numpy as np

from tsad_core.compute.streaks import streak_lengths
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import timeline
from tsad_core.prepare.gaps import HELD_ROWS
from tsad_core.prepare.health import without_placeholders
from tsad_core.prepare.names import require
from tsad_core.prepare.timeline import Span

_OFF_RULE = re.compile(
    r"(?P<sensor>.+)(?P<sign>[<>])\s*(?P<limit>[-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:\s+for\s+(?P<hold>.+))?"
)


@dataclass(frozen=True)
class OffRule:
    """The machine is off while a sensor is past a limit, and for a while after."""

    sensor: str
    below: bool
    limit: float
    hold: timeline.Duration = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _OFF_RULE.fullmatch(str(text).strip())):
            raise TsadError(f'Write the off rule like "speed < 200" or "speed < 200 for 30min", not {text!r}.')
        return cls(match["sensor"].strip(), match["sign"] == "<", float(match["limit"]), match["hold"] or 0)

    def hold_rows(self, step: int | None) -> int:
        return timeline.in_rows(self.hold, step, "the off rule's wait")

    def applies(self, readings: np.ndarray, clock: np.ndarray, starts: np.ndarray, step: int | None) -> np.ndarray:
        """Flags for the rows that are off. The wait never reaches into another run."""
        stopped = readings < self.limit if self.below else readings > self.limit
        skipped = streak_lengths(np.isnan(readings) & ~starts)  # a skipped reading or two doesn't restart the machine
        stopped = stopped[np.maximum(0, np.arange(len(clock)) - np.where(skipped <= HELD_ROWS, skipped, 0))]
        last = np.maximum.accumulate(np.where(stopped | starts, np.arange(len(clock)), 0))
        return stopped[last] & (clock - clock[last] <= self.hold_rows(step) + 1e-6)


@dataclass(frozen=True, kw_only=True)
class Plan:
    ranges: Sequence[Span] = ()  # healthy periods; none means all of the data
    exclude: Sequence[Span] = ()
    screen: bool = True  # also leave out short periods that look like faults
    off: str | None = None  # such as "speed < 200 for 30min"
    step: str | None = None  # resample to this, such as "10min"
    actions: dict[str, str] = field(default_factory=dict)  # by sensor, in place of its default; see health.ACTIONS
    drivers: Sequence[str] = ()  # load and weather: they explain the others, and are never blamed
    limits: dict[str, float] = field(default_factory=dict)  # by sensor, the lasting deviation that matters
    prior: Sequence[Sequence[str]] = ()  # (source, target): a listed target depends on its listed sources only
    groups: Sequence[Sequence[str]] = ()  # a listed sensor depends on its groups only

    def __post_init__(self) -> None:
        for name in ("ranges", "exclude", "prior", "groups"):
            given = getattr(self, name) or ()
            given = list(given) if _is_list(given) else given
            if not _is_list(given) or not all(map(_is_list, given)):
                raise TsadError(f"Give {name} as a list of {'lists' if name == 'groups' else 'pairs'}, not {given!r}.")
            object.__setattr__(self, name, [[_as_json(part) for part in item] for item in given])
        if not isinstance(self.actions, dict):
            raise TsadError(f"Give actions as a dict of sensor and action, not {self.actions!r}.")
        drivers = [self.drivers] if isinstance(self.drivers, str) else () if self.drivers is None else self.drivers
        if not _is_list(drivers):
            raise TsadError(f"Give drivers as a list of sensors, not {drivers!r}.")
        object.__setattr__(self, "drivers", list(map(str, drivers)))
        object.__setattr__(self, "limits", checked_limits({} if self.limits is None else self.limits))
        if self.step is not None:
            object.__setattr__(self, "step", str(self.step))

    @property
    def off_rule(self) -> OffRule | None:
        return OffRule.parse(self.off) if self.off else None

    def resampled(self, data: Dataset) -> tuple[Dataset, int | None]:
        """The data at the step that the model will have, and that step."""
        own = timeline.typical_step(data)
        if self.step is None:
            return data, own
        step = timeline.nanoseconds(self.step, "The step")
        if step == 0 or (own and step < own / timeline.STEP_TOLERANCE):
            raise TsadError(f"A step of {self.step} is finer than the data's own. Choose a longer one.")
        real = data.frame.apply(without_placeholders, raw=True)  # once in a mean, they would pass for readings
        return timeline.resample(replace(data, frame=real), step), step

    def left_out(self, data: Dataset, step: int | None) -> dict[str, np.ndarray]:
        """Flags for the rows that are not healthy, by reason. A row may have several reasons."""
        index, reasons = data.frame.index, {}
        if self.ranges:
            reasons["outside the healthy periods"] = ~timeline.span_rows(index, self.ranges)
        if self.exclude:
            reasons["excluded"] = timeline.span_rows(index, self.exclude)
        if rule := self.off_rule:
            readings = without_placeholders(data.frame[require(rule.sensor, data.sensors, "the off rule")].to_numpy())
            reasons["machine off"] = rule.applies(
                readings, timeline.clock(index, step), timeline.run_starts(data), step
            )
        if data.labels is not None:
            reasons["labelled faulty"] = data.labels.to_numpy() == 1
        return reasons

    def healthy_rows(self, data: Dataset, step: int | None) -> np.ndarray:
        return ~np.any([np.zeros(len(data), bool), *self.left_out(data, step).values()], axis=0)

    def candidates(self, sensors: list[str], used: list[str]) -> np.ndarray | None:
        """[i, j] is true if used sensor i may depend on used sensor j."""
        if not self.prior and not self.groups:
            return None
        if any(len(edge) != 2 for edge in self.prior):
            raise TsadError("Each edge of the prior knowledge needs two sensors: its source and its target.")
        place = {name: at for at, name in enumerate(sensors)}
        allowed = np.zeros((len(sensors), len(sensors)), bool)
        for edge in self.prior:
            source, target = (place[require(name, sensors, "the prior knowledge")] for name in edge)
            allowed[target, source] = True
        for group in self.groups:
            members = [place[require(name, sensors, "a group")] for name in group]
            allowed[np.ix_(members, members)] = True
        allowed[~allowed.any(axis=1)] = True
        np.fill_diagonal(allowed, False)
        kept = [place[name] for name in used]
        return allowed[np.ix_(kept, kept)]


def checked_limits(limits: object) -> dict[str, float]:
    if not isinstance(limits, Mapping):
        raise TsadError(f"Give limits as a dict of sensor and size, not {limits!r}.")
    for sensor, limit in limits.items():
        if not isinstance(limit, Real) or not 0 < float(limit) < np.inf:
            raise TsadError(f"The limit for {sensor} must be a number above 0, in its units, not {limit!r}.")
    return {str(sensor): float(limit) for sensor, limit in limits.items()}


def _is_list(given: object) -> bool:
    return np.iterable(given) and not isinstance(given, str)


def _as_json(part: object) -> int | str:
    return int(part) if isinstance(part, int | np.integer) else str(part)
