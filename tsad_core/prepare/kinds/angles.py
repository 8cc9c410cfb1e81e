"""Directions, in which 358° lies next to 2°."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from tsad_core.prepare.kinds.tag import Judged, Mark, Tag, bin_means

_NAMES = {"direction", "dir", "winddir", "wdir", "azimuth", "heading", "yaw", "windrichtung", "richtung"}
_OTHER_QUANTITIES = {"temp", "temperature", "speed", "rate", "current", "power", "torque", "pressure", "count", "std"}
_SEAM = 0.05  # of a turn, on either side of where the readings wrap
_LEAST_VALUES = 8
_FREE_ARC = 0.25  # of a turn; with so much never visited, there is a place to cut the circle
_FOLLOWING = 0.6  # its spread about the direction that it follows, as a share of its own


@dataclass(frozen=True, kw_only=True)
class Angle(Tag):
    """Judged by how far it points from `centre`, or from that far beside the angle that it `follows`.

    One that goes all round and follows none can be out of no range, so it is judged by its turn since the row before.
    """

    family: ClassVar[str] = "angle"
    pointed: ClassVar[str] = "pointed the wrong way"

    turn: float = 360
    start: float = 0  # the lowest reading of a turn
    centre: float | None = None
    follows: str | None = None

    @property
    def lookback(self) -> int:
        return 1

    def binned(self, readings: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        return self._within_turn(np.angle(bin_means(self._arrows(readings), firsts)) * self.turn / math.tau)

    def fitted(self, readings: np.ndarray, elapsed: np.ndarray, earlier: Mapping[str, tuple[Tag, np.ndarray]]) -> Self:
        leaders = {
            name: self._spread(readings - theirs)
            for name, (tag, theirs) in earlier.items()
            if isinstance(tag, Angle) and tag.turn == self.turn and tag.follows is None
        }
        leader = min(leaders, key=leaders.__getitem__, default=None)
        if leader and leaders[leader] < _FOLLOWING * self._spread(readings):
            return replace(self, follows=leader, centre=self._mean(readings - earlier[leader][1]))
        centre = self._mean(readings)
        reach = np.abs(self._shortest(readings - centre)) > self.turn * (1 - _FREE_ARC) / 2
        return replace(self, follows=None, centre=None if reach.any() else centre)

    def judged(self, readings: np.ndarray, elapsed: np.ndarray, others: Mapping[str, np.ndarray]) -> Judged:
        if self.centre is None:
            reference = np.where(np.isnan(elapsed), np.nan, np.r_[np.nan, readings[:-1]])
            return Judged(self._shortest(readings - reference), reference)
        reference = self.centre + (others[self.follows] if self.follows else np.zeros(len(readings)))
        marks = (np.isnan(reference) & ~np.isnan(readings)) * Mark.UNREFERENCED
        return Judged(self._shortest(readings - reference), reference, marks)

    def restored(self, values: np.ndarray, reference: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        return self._within_turn(reference + values)

    def settings(self, readings: np.ndarray) -> np.ndarray:
        if self.centre is not None:  # as a judged value, it explains the others already
            return super().settings(readings)
        arrows = self._arrows(readings)
        return np.column_stack([arrows.real, arrows.imag]).astype(np.float32)

    def _arrows(self, readings: np.ndarray) -> np.ndarray:
        return np.exp(1j * math.tau / self.turn * readings)

    def _mean_arrow(self, readings: np.ndarray) -> complex:
        seen = readings[~np.isnan(readings)]
        return complex(self._arrows(seen).mean()) if len(seen) else 0j

    def _mean(self, readings: np.ndarray) -> float:
        return float(np.angle(self._mean_arrow(readings))) * self.turn / math.tau

    def _spread(self, readings: np.ndarray) -> float:
        return math.sqrt(max(0, 1 - abs(self._mean_arrow(readings))))

    def _shortest(self, turns: np.ndarray) -> np.ndarray:
        return (turns + self.turn / 2) % self.turn - self.turn / 2

    def _within_turn(self, angles: np.ndarray) -> np.ndarray:
        return (angles - self.start) % self.turn + self.start


def find_angle(seen: np.ndarray, words: set[str], is_certain: bool = False) -> Angle | None:
    """From a tag's readings in time order, and the words of its name and unit."""
    low, high = float(seen.min()), float(seen.max())
    for turn in (360, math.tau):
        start = 0 if low >= 0 else -turn / 2
        if (
            low >= start - 1e-3
            and high <= start + turn + 1e-3
            and _wraps((seen - start) / turn if high - low > 0.9 * turn else seen[:0])
        ):
            return Angle(turn=turn, start=start, why="It passes smoothly from one end of a full turn to the other.")
    turn = math.tau if words & {"rad", "radians"} else 360
    angle = Angle(turn=turn, start=0 if low >= 0 else -turn / 2, why="Its name says that it is a direction.")
    is_named = bool(words & _NAMES) and not words & _OTHER_QUANTITIES
    fits = angle.start <= low and high <= angle.start + turn and high - low > turn / 36
    return angle if is_certain or (is_named and fits and len(np.unique(seen)) >= _LEAST_VALUES) else None


def _wraps(turns: np.ndarray) -> bool:
    """Its longest leaps cross the seam, with readings spread up to both sides. Switching on and off piles them up."""
    leaps = np.abs(np.diff(turns))
    crossings, halfway = int(np.sum(leaps > 0.8)), int(np.sum(np.abs(leaps - 0.5) < 0.1))
    if crossings < max(2, 2 * halfway):
        return False
    around = (turns + 0.5) % 1 - 0.5
    counts = np.histogram(around, 4, (-2 * _SEAM, 2 * _SEAM))[0].tolist()
    return min(counts) > 0.1 * max(counts)
