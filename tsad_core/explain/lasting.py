"""Words for lasting deviations: their size, pace and dates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from tsad_core.engine.model import TrainedModel
from tsad_core.engine.scored import ScoredData
from tsad_core.explain.facts import unit_as_judged
from tsad_core.prepare.timeline import describe_rows

_DAY = pd.Timedelta("1D")
_PERIODS = {"a week": 7.0, "a day": 1.0, "an hour": 1 / 24, "a minute": 1 / 1440}  # in days


@dataclass(frozen=True)
class Wording:
    """The phrases for one sensor, as seen at the time or row `now`."""

    monitor: TrainedModel
    name: str
    unit: str
    now: Any

    @classmethod
    def of(cls, monitor: TrainedModel, sensor: str, now: Any, about: Any = None) -> Self:
        """`about` has the `units` and `descriptions`, if they are not to be those of the healthy data."""
        about = about or monitor.preparation
        name = f"{about.descriptions[sensor]} ({sensor})" if about.descriptions.get(sensor) else sensor
        return cls(monitor, name, unit_as_judged(monitor, about.units, monitor.sensors.index(sensor)), now)

    @classmethod
    def at_end(cls, result: ScoredData, sensor: str) -> Self:
        return cls.of(result.monitor, sensor, result.index[-1], result.data)

    @property
    def baseline(self) -> str:
        """What a lasting deviation is measured from. It completes "5 °C above …"."""
        if self.monitor.drivers:
            return "what load and weather explain"
        return "what the other sensors explain" if len(self.monitor.sensors) > 1 else "its healthy level"

    def amount(self, value: float) -> str:
        """Its size to two significant digits, but with every digit before the point."""
        size = abs(value)
        if not 1e-4 <= size < 1e12:
            return f"{size:.2g} {self.unit}".strip()
        return f"{size:,.{max(0, 1 - math.floor(math.log10(float(f'{size:.2g}'))))}f} {self.unit}".strip()

    def off(self, offset: float) -> str:
        return f"{self.amount(offset)} {'above' if offset > 0 else 'below'}"

    def when(self, place: Any) -> str:
        """With the time of day only where conditions are judged over hours, and the year if it is not that of now."""
        if not isinstance(place, pd.Timestamp):
            return f"row {place:.0f}"
        day = f"{place.day} {place.month_name()}" + f" {place.year}" * (place.year != self.now.year)
        window = (self.monitor.condition_window or 0) * (self.monitor.step or 0)
        return day if window > _DAY.value / 2 else f"{place:%H:%M} on {day}"

    def trend(self, fields: Mapping[str, Any]) -> str:
        """Such as ", growing by 0.8 °C a week", for the longest period that fits twice into the condition's life."""
        if fields["trend"] == "steady":
            return ""
        if isinstance(life := self.now - fields["onset"], pd.Timedelta):
            period = next((name for name, days in _PERIODS.items() if life >= 2 * days * _DAY), "a minute")
            return f", {fields['trend']} by {self.amount(fields['rate'] * _PERIODS[period])} {period}"
        rows = 10 ** math.floor(math.log10(max(1, life / 2)))
        return f", {fields['trend']} by {self.amount(fields['rate'] * rows)} in {describe_rows(rows, None)}"

    def sentence(self, fields: Mapping[str, Any], began: str = "") -> str:
        """From a condition's fields alone. `began` stands in for its onset."""
        began = began or self.when(fields["onset"])
        if pd.isna(fields["cleared"]):
            return (
                f"Since {began}, {self.name} has read {self.off(fields['offset'])} {self.baseline}{self.trend(fields)}."
            )
        ended = self.when(fields["cleared"])
        return (
            f"From {began}, {self.name} read up to {self.off(fields['peak'])} {self.baseline}. It was back by {ended}."
        )


def condition_sentence(monitor: TrainedModel, fields: Mapping[str, Any], now: Any = None) -> str:
    """A condition in an operator's words, where there is no result to explain it from, as in a stream.

    Args:
        monitor: The monitor that found it.
        fields: A row of `conditions`, or a line of `tsad watch`. Times may be ISO text.
        now: The latest row's time or number; by default, when the condition was raised.

    Example:
        condition_sentence(monitor, stream.conditions.iloc[0])
    """

    def place(given: Any) -> Any:
        return pd.Timestamp(given) if isinstance(given, str) else given

    placed = dict(fields) | {name: place(fields[name]) for name in ("onset", "raised", "cleared")}
    return Wording.of(monitor, fields["sensor"], placed["raised"] if now is None else place(now)).sentence(placed)
