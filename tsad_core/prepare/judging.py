"""From complete readings to the standardised values that models judge, and back, each tag by its kind."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsad_core.compute.threads import threaded_map
from tsad_core.prepare.kinds.shifts import Shifts
from tsad_core.prepare.kinds.tag import Mark, Tag
from tsad_core.prepare.scaling import Scaling

_BLOCK_CELLS = 1_000_000


class JudgedRows(NamedTuple):
    values: np.ndarray  # (rows, sensors) float32; NaN where there is nothing to judge
    frozen: np.ndarray  # (rows, sensors)
    marks: np.ndarray | None  # (rows, sensors) a Mark or 0; None if there are none
    references: np.ndarray  # (rows, tags that are not plain), as `Judged.reference`
    settings: np.ndarray  # (rows, any), as `Shifts.follow` gives them


@dataclass(frozen=True, eq=False)
class Judging:
    tags: dict[str, Tag]  # of the model's sensors, in order
    scaling: Scaling
    shifts: Shifts

    @cached_property
    def special(self) -> list[tuple[int, str, Tag]]:
        return [(at, name, tag) for at, (name, tag) in enumerate(self.tags.items()) if not tag.is_plain]

    @cached_property
    def stepwise(self) -> np.ndarray:
        return np.flatnonzero([tag.is_stepwise for tag in self.tags.values()])

    @cached_property
    def lookback(self) -> int:
        return self.shifts.lookback + max(tag.lookback for tag in self.tags.values())

    def judged(self, readings: np.ndarray, sides: np.ndarray, elapsed: np.ndarray) -> JudgedRows:
        """`sides` is 1 for a cell above its instrument's range, and -1 for one below. Further columns are ignored."""
        values, frozen = self._plain(readings)
        references, settings = np.empty((len(values), len(self.special))), np.empty((len(values), 0), np.float32)
        marks = np.zeros(values.shape, np.int8)
        real = {
            name: self.scaling.real(readings[:, at, None], slice(at, at + 1))[0][:, 0] for at, name, _ in self.special
        }
        is_marked = False
        for column, (at, name, tag) in enumerate(self.special):
            own = tag.judged(real[name], elapsed, real)
            values[:, at], references[:, column] = self.scaling.standardised(own.values, at), own.reference
            frozen[:, at] |= own.rounded
            if np.any(own.marks):
                marks[:, at], is_marked = own.marks, True
        if self.shifts.tags:
            given = [self.tags[name].settings(real[name]) for name in self.shifts.tags]
            settings, unknown = self.shifts.follow(given, elapsed)
            values -= settings @ self.shifts.gains
            if unknown is not None:
                unknown &= ~np.isnan(values)
                values[unknown], marks[unknown], is_marked = np.nan, Mark.UNREFERENCED, True
        if sides.any():
            for at, tag in enumerate(self.tags.values()):
                np.copyto(marks[:, at], sides[:, at], where=~np.isin(sides[:, at], [0, *tag.usually_beyond]))
            frozen &= marks == 0
            is_marked = True
        return JudgedRows(values, frozen, marks if is_marked else None, references, settings)

    def in_units(
        self, values: np.ndarray, references: np.ndarray, settings: np.ndarray, elapsed: np.ndarray
    ) -> np.ndarray:
        """The readings that standardised values stand for, in rows with these references and settings."""
        restored = (values + settings @ self.shifts.gains if self.shifts.tags else values) * self.scaling.scale
        restored += self.scaling.mean
        for column, (at, _, tag) in enumerate(self.special):
            restored[:, at] = tag.restored(restored[:, at], references[:, column], elapsed)
        return restored

    def _plain(self, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As if all were measurements. A few sensors at a time, so that the float64 working copies stay small."""
        shape = (len(readings), len(self.tags))
        values, frozen = np.empty(shape, np.float32, order="F"), np.empty(shape, bool, order="F")
        width = max(1, _BLOCK_CELLS // len(readings))
        blocks = [slice(first, min(first + width, shape[1])) for first in range(0, shape[1], width)]

        def fill(block: slice) -> None:
            real, frozen[:, block] = self.scaling.real(readings[:, block], block)
            values[:, block] = self.scaling.standardised(real, block)

        with threaded_map(_BLOCK_CELLS if len(blocks) > 1 else 0) as each:
            list(each(fill, blocks))
        return np.ascontiguousarray(values), frozen
