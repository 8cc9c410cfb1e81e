"""What the user says healthy means. A plan is plain JSON, and is saved with the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.prepare import formulas, timeline
from tsad_core.prepare.kinds.tag import KINDS
from tsad_core.prepare.names import positions, require
from tsad_core.prepare.off_rule import OffRule, spelled_rule
from tsad_core.prepare.placeholders import without_placeholders
from tsad_core.prepare.timeline import Span


@dataclass(frozen=True, kw_only=True)
class Plan:
    ranges: Sequence[Span] = ()  # healthy periods; none means all of the data
    exclude: Sequence[Span] = ()
    screen: bool = True  # also leave out short periods that look like faults
    off: str | None = None  # such as "speed < 200 for 30min"
    step: str | None = None  # resample to this, such as "10min"
    actions: dict[str, str] = field(default_factory=dict)  # by sensor, in place of its default; see health.ACTIONS
    kinds: dict[str, str] = field(default_factory=dict)  # by sensor, in place of the kind that is found; see KINDS
    calculated: dict[str, str] = field(default_factory=dict)  # more sensors, by name, such as "front - rear"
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
        for name, what in (("actions", "action"), ("kinds", "kind"), ("calculated", "formula")):
            if not isinstance(given := {} if getattr(self, name) is None else getattr(self, name), Mapping):
                raise TsadError(f"Give {name} as a dict of sensor and {what}, not {given!r}.")
            object.__setattr__(self, name, {str(sensor): str(value) for sensor, value in given.items()})
        for sensor, kind in self.kinds.items():
            if kind not in KINDS:
                raise TsadError(f"There is no kind {kind!r} for {sensor}. Choose one of {', '.join(KINDS)}.")
        drivers = [self.drivers] if isinstance(self.drivers, str) else () if self.drivers is None else self.drivers
        if not _is_list(drivers):
            raise TsadError(f"Give drivers as a list of sensors, not {drivers!r}.")
        object.__setattr__(self, "drivers", list(map(str, drivers)))
        object.__setattr__(self, "limits", checked_limits({} if self.limits is None else self.limits))
        if self.step is not None:
            object.__setattr__(self, "step", str(self.step))

    @property
    def off_rule(self) -> OffRule | None:
        """Of a plan that is `spelled`."""
        return OffRule.parse(self.off) if self.off else None

    def spelled(self, sensors: Sequence[str]) -> Self:
        """With each sensor named as the data spells it. One that is not there is refused."""
        known, calculated = list(sensors), {}
        for typed, text in self.calculated.items():
            if not (name := typed.strip()) or positions([name], known)[0] >= 0:
                raise TsadError(f"Give the calculated tag {name!r} a name that no other sensor has.")
            calculated[name] = formulas.parse(formulas.spelled(text, known, f"the formula of {name}")).text
            known.append(name)
        roles = {"actions": "an action", "kinds": "a kind", "limits": "a limit"}
        by_sensor: dict[str, Any] = {
            part: {require(name, known, role): value for name, value in getattr(self, part).items()}
            for part, role in roles.items()
        }
        drivers = dict.fromkeys(require(name, known, "a driver") for name in self.drivers)
        off = spelled_rule(self.off, known) if self.off else None
        return replace(self, off=off, calculated=calculated, drivers=list(drivers), **by_sensor)

    def left_out(self, data: Dataset, step: int | None) -> dict[str, np.ndarray]:
        """Flags for the rows that are not healthy, by reason. A row may have several reasons."""
        index, reasons = data.frame.index, {}
        if self.ranges:
            reasons["outside the healthy periods"] = ~timeline.span_rows(index, self.ranges)
        if self.exclude:
            reasons["excluded"] = timeline.span_rows(index, self.exclude)
        if self.off:
            rule = OffRule.parse(spelled_rule(self.off, data.sensors))
            readings = {name: without_placeholders(data.frame[name].to_numpy()) for name in rule.sensors}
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
