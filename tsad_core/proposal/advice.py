"""Put the parts of a proposal together. What the user has already set stands, and is not proposed again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.prepare.completion import Completed, complete
from tsad_core.prepare.learning import LEAST_ROWS, Scaled, scale_healthy
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.screening import suspect_periods
from tsad_core.prepare.timeline import period_of
from tsad_core.proposal.drivers import explaining, named_drivers
from tsad_core.proposal.stops import find_stop
from tsad_core.proposal.stretches import unhealthy_stretches

_MOST_ROWS, _MOST_CELLS = 30_000, 600_000  # beyond these, rows are skipped
_LEAST_SEARCHED = (400, 10)  # rows, and rows for each sensor
_ARTICLES = {"angle": "an ", "counter": "a ", "state": "a ", "on change": "logged "}
_NOTHING = {
    "off": "No stops were found.",
    "drivers": "No sensor is named as load or weather and explains others.",
    "kinds": "Every tag is a plain measurement.",
    "exclude": "No stretch looks unhealthy.",
}


class Suggestion(NamedTuple):
    part: str  # the field of `Plan` that it adds to: "off", "drivers", "kinds" or "exclude"
    value: Any  # a rule, a sensor, a sensor's kind, or a period's first and last time
    sensor: str  # the one that shows it best
    reason: str

    @property
    def title(self) -> str:
        match self.part:
            case "off":
                return f"Off while {self.value}"
            case "drivers":
                return f"{self.sensor} is a driver"
            case "kinds":
                return f"{self.sensor} is {_ARTICLES.get(self.value, '')}{self.value}"
        return "Leave out {} to {}".format(*(f"row {end}" if isinstance(end, int) else end for end in self.value))


@dataclass(frozen=True, eq=False)
class Advice:
    given: Plan
    suggestions: list[Suggestion]
    settled: set[str]  # the parts that the user has set
    searched: bool  # whether there were rows enough to look for long unhealthy stretches

    @property
    def telling_sensors(self) -> list[str]:
        """The few that show the stops and the stretches."""
        return list(dict.fromkeys(one.sensor for one in self.suggestions if one.part in ("off", "exclude")))[:4]

    def nothing(self, part: str) -> str:
        """Why a part has no suggestion."""
        if part in ("drivers", "exclude") and not self.searched:
            return f"There are too few rows to look for {'drivers' if part == 'drivers' else 'long faults'}."
        return _NOTHING[part]

    def lines(self) -> list[str]:
        """All of it in words."""
        said = {
            part: [f"{one.title}. {one.reason}" for one in self.suggestions if one.part == part] for part in _NOTHING
        }
        open_parts = [part for part in _NOTHING if said[part] or part not in self.settled]
        return [line for part in open_parts for line in said[part] or [self.nothing(part)]]

    def plan(self, declined: Iterable[Suggestion] = ()) -> Plan:
        """What was given, with the suggestions that are not declined. A declined kind leaves a plain measurement."""
        declined, given = list(declined), self.given
        taken = {
            part: [one.value for one in self.suggestions if one.part == part and one not in declined]
            for part in ("off", "drivers", "exclude")
        }
        return replace(
            given,
            off=next(iter(taken["off"]), given.off),
            drivers=[*given.drivers, *taken["drivers"]],
            exclude=[*given.exclude, *taken["exclude"]],
            kinds=given.kinds | {one.sensor: "measurement" for one in declined if one.part == "kinds"},
            screen=False,  # what it would find is among the suggestions
        )


def advise(data: Dataset, given: Plan, settled: Iterable[str] = ()) -> Advice:
    """`settled` names parts that the user has set to nothing, such as an off rule of None."""
    completed, settled = (
        complete(data, given),
        {*settled, *(part for part in ("off", "drivers") if getattr(given, part))},
    )
    given, suggestions = completed.plan, list[Suggestion]()
    if "off" not in settled and (stopped := _with_off_rule(completed)):
        completed, suggestions = stopped[0], [stopped[1]]
    scaled = scale_healthy(completed)
    roles = {} if "drivers" in settled else named_drivers(scaled)
    drivers, stretches = _against_behaviour(scaled, roles, search="exclude" not in settled)
    if given.screen and "exclude" not in settled:
        if stretches:
            plan = replace(completed.plan, exclude=[*given.exclude, *(one.value for one in stretches)])
            scaled = scale_healthy(completed._replace(plan=plan))
        reason = "{} was briefly far from what the other sensors implied."
        stretches += [
            Suggestion("exclude", one[:2], one.sensor, reason.format(one.sensor)) for one in suspect_periods(scaled)
        ]
    tags = {name: scaled.tags[name] for name in scaled.health if name not in given.kinds}
    kinds = [Suggestion("kinds", tag.kind, name, tag.why) for name, tag in tags.items() if tag.kind != "measurement"]
    stretches.sort(key=lambda one: one.value)
    return Advice(
        given,
        [*suggestions, *drivers, *kinds, *stretches],
        settled | ({"kinds"} if given.kinds else set()),
        _can_search(scaled),
    )


def _with_off_rule(completed: Completed) -> tuple[Completed, Suggestion] | None:
    data, plan, step, *_ = completed
    rows = plan.healthy_rows(data, step)
    if rows.sum() < LEAST_ROWS or not (stop := find_stop(completed, rows)):
        return None
    plan = replace(plan, off=stop.rule)
    if plan.healthy_rows(data, step).sum() < LEAST_ROWS:
        return None
    return completed._replace(plan=plan), Suggestion("off", stop.rule, stop.sensor, stop.reason)


def _can_search(scaled: Scaled) -> bool:
    rows, sensors = scaled.values.shape
    return rows // _stride(scaled) >= max(_LEAST_SEARCHED[0], _LEAST_SEARCHED[1] * sensors)


def _stride(scaled: Scaled) -> int:
    return 1 + max(len(scaled.values) // _MOST_ROWS, scaled.values.size // _MOST_CELLS)


def _against_behaviour(
    scaled: Scaled, roles: dict[str, str], search: bool
) -> tuple[list[Suggestion], list[Suggestion]]:
    """The drivers that the data bears out, and the long unhealthy stretches."""
    sensors, stride = list(scaled.health), _stride(scaled)
    watched = ~np.isin(sensors, [*scaled.plan.drivers, *roles]) & ~scaled.states
    if not _can_search(scaled) or not watched.any():
        return [], []
    wall = scaled.index[::stride].tz_localize(None).as_unit("ns").asi8 if scaled.step else None
    found, behaviour = unhealthy_stretches(scaled.values[::stride], watched, scaled.step and scaled.step * stride, wall)
    drivers = [Suggestion("drivers", name, name, why) for name, why in explaining(roles, sensors, behaviour).items()]
    stretches = []
    for start, stop, at, offset in found if search else []:
        name, rows = sensors[at], scaled.rows[start * stride : stop * stride]
        size = f"{float(f'{abs(offset) * scaled.scaling.scale[at]:.2g}'):,g} {scaled.data.units.get(name, '')}".strip()
        did = "rose" if scaled.tags[name].kind == "counter" else "read"
        reason = f"{name} {did} about {size} {'more' if offset > 0 else 'less'} than the rest of the file would imply."
        stretches.append(Suggestion("exclude", period_of(scaled.data, rows[[0, -1]]), name, reason))
    return drivers, stretches
