"""The tags of one machine, and how its readings become complete rows at the model's step."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tsad_core.dataset import Dataset
from tsad_core.plurals import counted
from tsad_core.prepare import formulas, timeline
from tsad_core.prepare.kinds.angles import Angle
from tsad_core.prepare.kinds.counters import Counter
from tsad_core.prepare.kinds.states import State
from tsad_core.prepare.kinds.tag import LastReading, Tag, Timing
from tsad_core.prepare.names import listed

_FAMILIES = {family.family: family for family in (Tag, Angle, Counter, State)}


@dataclass(frozen=True, eq=False)
class Tags:
    """Readings are held, then resampled, and then the calculated tags are worked out."""

    by_name: dict[str, Tag]
    calculated: dict[str, str]  # formulas, each of which may use those before it
    told_apart: bool = True  # a model of format 1 knows its counters, and nothing else of kinds

    def __getitem__(self, name: str) -> Tag:
        return self.by_name.get(name) or Tag()

    @cached_property
    def holding(self) -> dict[str, Tag]:
        return {name: tag for name, tag in self.by_name.items() if tag.hold and name not in self.calculated}

    def sources(self, names: Sequence[str]) -> list[str]:
        """The names, and then all that those among them are calculated from."""
        needed = dict.fromkeys(names)
        for name, text in reversed(self.calculated.items()):
            if name in needed:
                needed |= dict.fromkeys(formulas.parse(text).sensors)
        return list(needed)

    def narrowed(self, names: Sequence[str]) -> Self:
        """Without the tags that these have no need of."""
        needed = self.sources(names)
        calculated = {name: text for name, text in self.calculated.items() if name in needed}
        return replace(self, by_name={name: self[name] for name in needed}, calculated=calculated)

    def calculable(self, present: Collection[str]) -> dict[str, formulas.Formula]:
        """The calculated tags that have all their sources."""
        found: dict[str, formulas.Formula] = {}
        for name, text in self.calculated.items():
            if all(source in present or source in found for source in formulas.parse(text).sensors):
                found[name] = formulas.parse(text)
        return found

    def without_error_words(self, data: Dataset) -> Dataset:
        """A short file may hold nothing but "Fault" for a sensor that reads numbers. That is no state."""
        numeric = [name for name in data.states if name in data.frame and not getattr(self[name], "words", None)]
        if not numeric or not self.told_apart:
            return data
        frame = data.frame.copy(deep=False)
        for name in numeric:
            frame[name] = frame[name].mask(frame[name].isin([code for code in data.states[name].values() if code > 1]))
        return replace(data, frame=frame)

    def held(self, data: Dataset, step: int | None) -> Dataset:
        gapped = [name for name in self.holding if name in data.frame and data.frame[name].hasnans]
        if not gapped:
            return data
        timed, held, marked = step and data.has_time, {}, data.out_of_range
        ticks = data.frame.index.as_unit("ns").asi8 if timed else np.arange(len(data))
        timing = Timing(ticks, timeline.run_starts(data), step if step and timed else 1)
        for name in gapped:
            is_marked = marked is not None and name in marked
            sides = marked[name].to_numpy() if marked is not None and is_marked else np.zeros(len(data), np.int8)
            held[name], sides, _ = self[name].held(data.frame[name].to_numpy(), sides, timing, LastReading())
            if marked is not None and is_marked:
                marked = marked.copy(deep=False)
                marked[name] = sides
        filled = sum(np.count_nonzero(~np.isnan(held[name])) - data.frame[name].count() for name in gapped)
        note = f"Held the last reading of {listed(gapped)} in {counted(filled, 'blank cell')}."
        return replace(with_columns(data, held), out_of_range=marked, notes=(*data.notes, note))

    def resampled(self, data: Dataset, step: int) -> Dataset:
        special = {name: tag.binned for name, tag in self.by_name.items() if not tag.is_plain and self.told_apart}
        return timeline.resample(data, step, special)

    def calculate(self, present: Collection[str], real: Callable[[str], np.ndarray]) -> dict[str, np.ndarray]:
        """The calculated tags' readings. `real` gives a logged tag's, without placeholders."""
        made: dict[str, np.ndarray] = {}
        for name, formula in self.calculable(present).items():
            made[name] = formula(
                {source: made[source] if source in made else real(source) for source in formula.sensors}
            )
        return made

    def state(self) -> dict[str, Any]:
        by_name = {name: [tag.family, asdict(tag)] for name, tag in self.by_name.items() if tag != Tag()}
        return {"by_name": by_name, "calculated": self.calculated, "told_apart": self.told_apart}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        by_name = {name: _FAMILIES[family](**fields) for name, (family, fields) in state["by_name"].items()}
        return cls(by_name, state["calculated"], state["told_apart"])


def with_columns(data: Dataset, columns: Mapping[str, np.ndarray]) -> Dataset:
    if not columns:
        return data
    frame = data.frame.copy(deep=False)
    for name, readings in columns.items():
        frame[name] = readings
    return replace(data, frame=frame)
